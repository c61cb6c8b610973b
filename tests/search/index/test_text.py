import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.search.language import may_be_english
from botplan.search.passages import PASSAGE_SIZE, sentences, split_passages
from botplan.search.terms import all_terms, terms

PROSE = st.lists(
    st.tuples(
        st.sampled_from(["Word ", "word", ". ", "\n", "\n\n", "字", "。", "Dr. ", "é?"]), st.integers(1, 400)
    )
).map(lambda runs: "".join(piece * count for piece, count in runs))


@pytest.mark.parametrize(
    "expected",
    [
        ["Dr. J. Smith paid 3.50 in the U.S. Senate.", 'He said "no."', "Why?"],
        ["Он ушёл в 1990 г. и не вернулся.", "Жаль!"],
        ["你好。", "再见！"],
        ["A line that\nwraps here.", "It ends.[1]", "Done"],
    ],
)
def test_text_is_split_into_sentences(expected):
    assert sentences(" ".join(expected)) == expected


@given(PROSE | st.text())
def test_splitting_loses_nothing_and_keeps_to_the_size(text):
    passages = split_passages(text)
    for pieces in (passages, sentences(text)):
        assert "".join("".join(pieces).split()) == "".join(text.split())
    assert all(0 < len(passage) <= PASSAGE_SIZE + 100 for passage in passages)


def test_a_heading_stays_with_its_section():
    first, second = "One thing. " * 80, "Another thing. " * 50
    assert split_passages(f"{first}\n\nHistory\n\n{second}") == [
        first.strip(),
        f"History\n\n{second.strip()}",
    ]


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("running cafés", "He runs a CAFE"),
        ("красная книга", "о красных книгах"),
        ("ёлка", "Елки"),
        ("北京", "我住在北京市"),
        ("猫", "我的猫很好"),
        ("서울", "서울에서 왔다"),
        ("ภาษา", "ภาษาไทย"),
        ("हिन्दी", "हिन्दी भाषा"),
        ("strasse file 12", "Straße ﬁ\u00adle １２"),
    ],
)
def test_terms_match_across_forms(query, text):
    assert terms(query)
    assert set(terms(query)) <= set(terms(text))


def test_common_words_are_left_out_unless_they_are_acronyms():
    assert terms("Who told us what the WHO is?") == ["told", "who"]


@given(st.text(st.characters()))
def test_any_text_has_terms_that_can_be_stored(text):
    assert all(term.encode() for term in all_terms(text))


@pytest.mark.parametrize(
    ("text", "english"),
    [
        ("Who directed Der Blaue Engel and when did he die?", True),
        ("van gogh paintings", True),
        ("Wie hoch ist der Eiffelturm?", False),
        ("¿Cuál es la capital de Perú?", False),
        ("Кто выиграл Super Bowl 50?", False),
        ("谁赢了 Super Bowl?", False),
    ],
)
def test_english_is_told_from_other_languages(text, english):
    assert may_be_english(text) is english
