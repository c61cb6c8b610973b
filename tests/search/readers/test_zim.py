from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import BotplanError
from botplan.search.zim import ZimArchive

writer = pytest.importorskip("libzim.writer")

PAGES = {
    "Otter": "Otters hunt fish in rivers.",
    "Grey heron": "The heron hunts fish in ponds.",
    "Granite": "Granite is a hard rock.",
}


class Page(writer.Item):
    def __init__(self, title, content, mimetype="text/html"):
        super().__init__()
        self.get_path = lambda: title.replace(" ", "_")
        self.get_title = lambda: title
        self.get_mimetype = lambda: mimetype
        self.get_contentprovider = lambda: writer.StringProvider(content)
        self.get_hints = lambda: {writer.Hint.FRONT_ARTICLE: mimetype == "text/html"}


def build(path, indexed):
    with writer.Creator(path).config_indexing(indexed, "eng").config_nbworkers(1) as creator:
        for title, text in PAGES.items():
            body = f'<div id="mw-content-text"><p>{text}<sup class="reference">[1]</sup></p></div>'
            creator.add_item(Page(title, f"<html><body>{body}</body></html>"))
        creator.add_item(Page("Holt", """<meta http-equiv="refresh" content="0;URL='./Otter#Homes'" />"""))
        creator.add_item(Page("style.css", "p {}", "text/css"))
        creator.add_redirection("Lutra", "Lutra", "Otter", {writer.Hint.FRONT_ARTICLE: True})
    return ZimArchive(path)


@pytest.fixture(scope="module")
def archive(tmp_path_factory):
    return build(tmp_path_factory.mktemp("zim") / "animals.zim", indexed=True)


def test_an_archive_gives_articles_and_redirects(archive):
    documents = list(archive.documents())
    assert {d.title: d.text for d in documents if d.text} == PAGES
    assert {d.title: d.redirects_to for d in documents if not d.text} == {"Lutra": "Otter", "Holt": "Otter"}


@pytest.mark.parametrize(
    ("query", "title"),
    [
        ("Which creature hunts fish in ponds?", "Grey heron"),
        ("hard rock ponds xyzzy", "Granite"),
        ("What is a lutra?", "Otter"),
        ("holt", "Otter"),
    ],
)
def test_search_backs_off_and_follows_titles(archive, query, title):
    assert archive.search(query, 2)[0].title == title


def test_nothing_is_found_for_unknown_words(archive):
    assert archive.search("xyzzy plugh", 5) == []


@given(st.text(st.characters(exclude_categories=())))
def test_any_query_is_safe(archive, query):
    assert "Granite" in [document.title for document in archive.search(f"granite {query}", 3)]


def test_threads_share_an_archive(archive):
    with ThreadPoolExecutor(4) as pool:
        assert {found[0].title for found in pool.map(archive.search, ["rivers"] * 20, [1] * 20)} == {"Otter"}


def test_without_an_index_titles_are_searched(tmp_path):
    archive = build(tmp_path / "a.zim", indexed=False)
    assert not archive.has_fulltext_index
    assert archive.search("where does the heron live", 3)[0].title == "Grey heron"


def test_a_damaged_archive_is_named(read):
    with pytest.raises(BotplanError, match=r"a\.zim is damaged"):
        read("a.zim", b"ZIM\x04" + bytes(200))


def test_a_real_archive_with_old_paths(public_data):
    archive = ZimArchive(public_data / "wikipedia" / "wikipedia_en_ray_charles_mini_2020-03.zim")
    best = archive.search("What disease made the singer lose his vision?", 3)[0]
    assert best.source == "https://en.wikipedia.org/wiki/Ray_Charles"
    assert "glaucoma" in best.text and "This article is issued from" not in best.text
    assert sum(document.text == best.text for document in archive.documents()) == 1


def test_a_real_archive_with_new_paths(public_data):
    archive = ZimArchive(public_data / "wikipedia" / "wikibooks_be_all_nopic_2017-02.zim")
    assert sum(1 for document in archive.documents() if document.text) == 66
    assert archive.search("Што такое індыйская кухня?", 1)[0].title == "Індыйская кухня"
