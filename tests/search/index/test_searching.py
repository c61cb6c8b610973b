from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.search.index import list_indexes, open_index
from botplan.search.index.ranking import Stages

DUMP = """<mediawiki xmlns="http://www.mediawiki.org/xml/export-0.10/"><siteinfo><sitename>Wikipedia</sitename>
</siteinfo><page><title>Big Apple</title><ns>0</ns><id>1</id><redirect title="New York" />
<revision><text>#REDIRECT [[New York]]</text></revision></page>
<page><title>New York</title><ns>0</ns><id>2</id><revision><text>A city on a bay.</text></revision></page>
<page><title>Fruit</title><ns>0</ns><id>3</id><revision><text>A big apple is one.</text></revision></page>
</mediawiki>"""


def test_each_language_finds_its_own(library):
    library.rows({"a": "Cats sleep all day.", "b": "Кошки спят весь день.", "c": "猫整天都在睡觉。"})
    library.add()
    assert [library.titles(query) for query in ("sleeping cat", "кошка", "睡觉")] == [["a"], ["b"], ["c"]]
    assert library.titles("zebra") == []


def test_a_query_of_common_words_alone(library):
    library.rows({"Hamlet": "To be, or not to be.", "Other": "Nothing here."})
    library.add()
    assert library.titles("to be or to be") == ["Hamlet"]


def test_any_query_is_safe(library, models):
    library.rows({"Cats": "Cats sleep."})
    library.add()
    index = open_index(library.home, "lib")

    @settings(suppress_health_check=list(HealthCheck))
    @given(st.text(st.characters()) | st.text("\"'()[]{}:^*~\\-+ AND\0%", max_size=20))
    def check(noise):
        index.search(noise)
        assert index.search(f"cats {noise}")[0].title == "Cats"

    check()
    assert index.search("cats \ud800 " + "x " * 100_000, k=10**9)[0].title == "Cats"


def test_a_redirect_is_an_alias(library):
    library.write("wiki.xml", DUMP)
    library.add()
    assert library.titles("big apple") == ["New York", "Fruit"]
    assert "New York" in library.titles("Which river flows past the Big Apple?")
    assert [(info.kind, info.documents) for info in list_indexes(library.home)] == [("wikipedia", 2)]


def test_the_second_hop_follows_the_title_that_the_question_points_to(library):
    fillers = {f"Other {n}": "A film whose director was born somewhere." for n in range(8)}
    film = "A film starring Bo Lind, who sings in it all the way through. Its director is Ana Ruiz."
    library.rows({"Red Dust": film, "Bo Lind": "From Oslo.", "Ana Ruiz (artist)": "From Lima."} | fillers)
    library.add()
    index, question = open_index(library.home, "lib"), "Where was the director of Red Dust born?"
    titles = [hit.title for hit in index.search(question)]
    assert titles[0] == "Red Dust"
    assert "Ana Ruiz (artist)" in titles
    assert "Bo Lind" not in titles
    assert "Ana Ruiz (artist)" not in [hit.title for hit in index.search(question, stages=Stages(hop=False))]


def test_the_reranker_reorders_and_reads_on_in_the_best_document(library, models):
    opening = "The bridge toll is explained below. " + "Filler words go here. " * 42
    library.rows({"Guide": f"{opening}\n\nHere is the answer, {'five coins, ' * 9}no more.", "B": "Toll."})
    library.add(embed=False)
    hits = library.search("bridge toll price", k=2)
    assert any("the answer" in hit.text for hit in hits)
    assert hits[0].score > hits[1].score


def test_english_models_keep_out_of_other_languages(library, models):
    library.rows({"a": "Кошки спят весь день.", "b": "Die Katze ist auf dem Dach und schläft."})
    library.add()
    assert library.titles("кошка") + library.titles("Katze") == ["a", "b"]
    assert models.embedded == models.scored == []


def test_threads_share_an_index(library, models):
    library.rows({f"t{n}": f"word{n} here" for n in range(20)})
    library.add()
    index = open_index(library.home, "lib")
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(lambda n: index.search(f"word{n}")[0].id, range(20)))
    assert found == [f"t{n}" for n in range(20)]


@pytest.mark.parametrize(
    ("file", "query", "title"),
    [
        ("enwiki-table-markup.xml.bz2", "Academy Award for production design", "Academy Award"),
        ("bgwiki-shortened.xml.bz2", "Кога е въведен григорианският календар?", "Григориански календар"),
        ("wikipedia_en_ray_charles_mini_2020-03.zim", "Who wrote Hit the Road Jack?", "Hit the Road Jack"),
        ("wikibooks_be_all_nopic_2017-02.zim", "кава", "Кава"),
    ],
)
def test_articles_are_found_in_real_wikipedia_files(library, public_data, file, query, title):
    library.add(public_data / "wikipedia" / file)
    assert title.lower() in library.titles(query)[0].lower()
    assert list_indexes(library.home)[0].kind == "wikipedia"


def test_a_zim_file_is_searched_in_place(library, public_data):
    path = library.folder / "ray.zim"
    path.write_bytes((public_data / "wikipedia/wikipedia_en_ray_charles_mini_2020-03.zim").read_bytes())
    assert library.add().passages_added == 0
    assert library.titles("Ray Charles")
    path.unlink()
    with pytest.raises(BotplanError, match=r"ray\.zim.*put it back"):
        library.search("Ray Charles")


def test_a_zim_file_and_other_sources_are_ranked_together(library, public_data):
    library.rows({"Road": "Jack took a walk.", "Albedo": "Fresh snow has a high albedo."})
    library.add(library.folder, public_data / "wikipedia/wikipedia_en_ray_charles_mini_2020-03.zim")
    assert library.titles("who wrote hit the jack")[0] == "Hit the Road Jack"
    assert library.titles("Is fresh snow high?")[0] == "Albedo"
