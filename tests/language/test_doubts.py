import re
import tomllib
from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan import language
from botplan.language import (
    acts_in,
    claims_in,
    clauses,
    doubts_in,
    is_known,
    is_refusal,
    kind_of_act,
    verdict_in,
)
from botplan.language.lexicon import FOLDER, LANGUAGES, lexicon
from botplan.language.tokens import LONGEST_TEXT


@pytest.mark.parametrize(
    "text",
    [
        "Don't delete the note taxes",
        "Do not, whatever happens, delete the note",
        "Don't move, rename or delete the note",
        "I don't want you to remove it",
        "Lösche die Notiz nicht",
        "Ne supprime pas la note",
        "No borres la nota",
        "Non cancellare la nota",
        "Verwijder de notitie niet",
        "Não apague a nota",
        "Notu silme",
        "不要删除笔记",
    ],
)
def test_a_negation_holds_the_act_that_it_negates(text):
    doubt = doubts_in(text)[0]
    assert doubt.kind == "negation" and "delete" in acts_in(doubt.clause) and is_known(text)


@pytest.mark.parametrize(
    ("text", "kind", "clause"),
    [
        ("Pay Bo, but don't send the receipt", "negation", "don't send the receipt"),
        ("Don't water the plants", "negation", "Don't water the plants"),
        ("Delete it. Actually, don't.", "negation", "don't"),
        ("Did you delete it?", "question", "Did you delete it?"),
        ("Thanks. How do I delete a note", "question", "How do I delete a note"),
        ("OK. Is it safe to delete it?", "question", "Is it safe to delete it?"),
        ("Hast du die Notiz gelöscht?", "question", "Hast du die Notiz gelöscht?"),
        ("Delete U-1 if Bo agrees", "condition", "Delete U-1 if Bo agrees"),
        ("Delete U-1. But only if Bo agrees.", "condition", "Delete U-1. But only if Bo agrees"),
        ("Book a table, and if it rains, cancel the trip", "condition", "if it rains, cancel the trip"),
    ],
)
def test_doubts(text, kind, clause):
    assert doubts_in(text) == [(kind, clause)]


@pytest.mark.parametrize(
    "text",
    [
        "Can you delete it?",
        "Delete it if possible",
        "Don't forget to pay Bo",
        "No, make it 3 people",
        "Yes. Do they have wifi?",
        "Sí, bórrala",
        'Send "don\'t delete it" to Bo',
        "Email Bo saying don't cancel if it rains",
        "Tell Bo that I won't pay",
        "Add a note: don't delete anything",
    ],
)
def test_no_doubt(text):
    assert doubts_in(text) == []


def test_a_request_is_split_before_each_further_verb():
    text = "Please, add milk, eggs and tea and then email Bo. What is the time?"
    assert clauses(text) == ["Please, add milk, eggs and tea", "email Bo", "What is the time?"]


@pytest.mark.parametrize(
    "text", ["Не удаляй", "Nie usuwaj notatki o podatkach", "Ta inte bort anteckningen", "メモを削除しないで"]
)
def test_a_language_without_a_file_is_unknown(text):
    assert not is_known(text)


def test_a_text_past_the_limit_is_read_at_its_ends_and_is_not_known():
    text = "Don't pay. " + "and so on " * (LONGEST_TEXT // 10) + ". Don't send it."
    assert [doubt.clause for doubt in doubts_in(text)] == ["Don't pay", "Don't send it"]
    assert not is_known(text) and is_known("42") and is_known("")


@pytest.mark.parametrize(
    ("verdict", "texts"),
    [
        (True, ["Yes, go ahead", "y", "ja", "oui, merci", "好的"]),
        (False, ["no thanks", "Nein", "never mind"]),
        (None, ["yes but make it 5", "yes, don't", "not ok", "ok?", "thanks", ""]),
    ],
)
def test_verdicts(verdict, texts):
    assert {text: verdict_in(text) for text in texts} == dict.fromkeys(texts, verdict)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        ("read", ["get_send_status", "github_list_issues", "web_search", "searchContacts", "email_search"]),
        ("read", ["Returns the forecast. Deletes nothing.", "Correctly extracted `Person`."]),
        ("write", ["check_in", "get_or_create_user", "run_command", "book_flight"]),
        ("irreversible", ["find_and_delete_duplicates", "purge_list", "email.send_email", "lösche_notiz"]),
        ("irreversible", ["Finds and deletes old files."]),
        (None, ["frobnicate", "order_status", "public_holidays", "silver_price", ""]),
    ],
)
def test_kinds_of_act(kind, names):
    assert {name: kind_of_act(name) for name in names} == dict.fromkeys(names, kind)


def test_a_noun_is_no_act():
    assert acts_in("delete_email") == acts_in("I removed your order") == {"delete"}


@pytest.mark.parametrize(
    ("claims", "sentences"),
    [
        ({"delete"}, ["It has been deleted", "Done! Note deleted.", "Ich habe sie gelöscht.", "已删除笔记"]),
        ({"send"}, ["I sent it", "I've sent it, shall I delete it?"]),
        ({"create", "send"}, ["I've booked it and emailed Bo"]),
        (
            set(),
            ["I will delete it", "I haven't sent it", "Was it sent?", "If I deleted it, it would be gone"],
        ),
        (set(), ["Bo sent you an email", "It was sent by Bo", "I found 3 emails sent to Bo"]),
    ],
)
def test_claims(claims, sentences):
    assert {sentence: claims_in(sentence) for sentence in sentences} == dict.fromkeys(sentences, claims)


def test_refusals():
    assert all(map(is_refusal, ["I can't", "Sorry, I have no tool for it", "I wasn't able to", "No puedo"]))
    assert not is_refusal("I sent it")


@pytest.mark.parametrize("code", LANGUAGES)
def test_every_class_in_a_file_is_described(code):
    page = (FOLDER / "README.md").read_text(encoding="utf-8")
    classes = tomllib.loads((FOLDER / f"{code}.toml").read_text(encoding="utf-8"))
    assert classes.keys() <= set(re.findall(r"`(\w+)`", page))


WORDS = sorted({key for code in LANGUAGES for key in lexicon(code) if "*" not in key})
DIGITS = st.text("0123456789.,:/-' ", max_size=11) | st.integers(0, 10**30).map(str)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from(WORDS) | DIGITS | st.text(max_size=3), max_size=8).map(" ".join))
def test_any_text_is_read_and_quoted_as_it_stands(text):
    now = datetime(2027, 1, 31, 9)
    days = language.days_in(text, now)
    mentions = [*days, *language.times_in(text, now), *language.durations_in(text)]
    quoted = [
        *(each.words for each in mentions),
        *(doubt.clause for doubt in doubts_in(text)),
        *clauses(text),
    ]
    assert all(words in text for words in quoted)
    assert all(first <= last for each in days for first, last in each.spans)
    assert all(number.is_finite() for number in language.numbers_in(text))
