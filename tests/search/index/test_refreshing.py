"""A search picks up what has changed in the indexed folders."""

import itertools
import warnings
from types import SimpleNamespace

import pytest

from botplan import search_tools
from botplan.search.index import refreshing, sources, updating
from botplan.search.index.folder import IndexFolder

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture
def find(library, monkeypatch):
    monkeypatch.setattr(refreshing, "_PAUSE", 0)
    library.write("boiler.txt", "The boiler is serviced in May.")
    library.add()
    tool = search_tools(offline=True)[0]
    return lambda query: [passage["text"] for passage in tool.invoke({"query": query})]


def ticking(monkeypatch, module, seconds):
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=itertools.count(0, seconds).__next__))


def test_edited_new_and_deleted_files_are_picked_up(library, find):
    boiler = library.write("boiler.txt", "The boiler is serviced in June.")
    assert find("boiler") == ["The boiler is serviced in June."]
    boiler.unlink()
    assert find("boiler") == []
    assert b"serviced" not in (library.home.indexes / "lib/catalog.sqlite").read_bytes()
    tool = search_tools(offline=True)[0]
    library.write("more/oven.txt", "The oven is new.")
    assert tool.invoke({"query": "oven"})[0]["text"] == "The oven is new."


def test_files_that_cannot_be_read_are_tried_once(library, find, monkeypatch):
    (library.folder / "photo.jpg").write_bytes(b"\xff\xd8\0\0\0\1" * 50)
    library.write("broken.docx", "Not a Word file.")
    with pytest.warns(UserWarning, match="broken.docx"):
        find("boiler")
    library.write("oven.txt", "The oven is new.")
    assert find("oven")
    monkeypatch.setattr(refreshing, "refresh", lambda *_: pytest.fail("nothing has changed"))
    assert find("boiler")


@pytest.mark.parametrize("leaves_a_folder", [False, True])
def test_an_unplugged_folder_loses_nothing(library, find, tmp_path, leaves_a_folder):
    library.folder.rename(tmp_path / "away")
    if leaves_a_folder:
        library.folder.mkdir()
        library.write(".DS_Store", "")
    assert find("boiler") == ["The boiler is serviced in May."]


def test_a_drive_inside_an_indexed_folder_is_not_taken_for_deleted(tmp_path):
    survey = sources.Survey({tmp_path: "1:1", tmp_path / "usb": "2:1", tmp_path / "old": "1:2"}, None, None)
    survey.visit(tmp_path)
    files = [tmp_path / "usb/a.txt", tmp_path / "old/a.txt"]
    assert survey.deleted(files, {tmp_path}, prune=False) == (files[1:], {tmp_path / "usb"})
    assert survey.deleted(files, {tmp_path}, prune=True) == (files, set())


def test_a_search_does_not_wait_for_another_writer(library, find):
    library.write("boiler.txt", "The boiler is serviced in June.")
    with IndexFolder(library.home.indexes, "lib").locked(library), pytest.warns(match="Another process"):
        assert find("boiler") == ["The boiler is serviced in May."]
    assert find("boiler") == ["The boiler is serviced in June."]


def test_an_index_that_cannot_be_written_is_still_searched(library, find):
    locks = library.home.indexes / ".locks"
    locks.rename(locks.with_name(".moved"))
    locks.touch()
    library.write("oven.txt", "The oven is new.")
    with pytest.warns(UserWarning, match="Cannot write the index"):
        assert find("boiler")


def test_what_takes_too_long_is_left_to_index_add_and_small_files_come_first(library, find, monkeypatch):
    library.rows({f"row{n}": f"Part {n}" for n in range(30)}, name="a.jsonl")
    library.write("oven.txt", "The oven is new.")
    ticking(monkeypatch, updating, 1)
    for _ in range(2):
        with pytest.warns(UserWarning, match="botplan index add lib"):
            assert find("oven")
    assert not library.titles("row29")
    library.add()
    assert find("row29") == ["Part 29"]


def test_a_huge_index_is_not_updated_by_a_search(library, find, monkeypatch):
    monkeypatch.setattr(refreshing, "MOST_PASSAGES", 0)
    assert find("boiler")
    library.write("oven.txt", "The oven is new.")
    with pytest.warns(UserWarning, match="behind its files"):
        assert not find("oven")


def test_a_slow_check_is_not_repeated_at_once(library, find, monkeypatch):
    monkeypatch.setattr(refreshing, "_PAUSE", 5)
    ticking(monkeypatch, refreshing, 1)
    find("boiler")
    library.write("oven.txt", "The oven is new.")
    assert [bool(find("oven")) for _ in range(5)] == [False] * 4 + [True]


@pytest.mark.parametrize("embed", [None, False])
def test_new_passages_get_vectors_if_the_index_has_them(library, models, embed):
    library.write("a.txt", "tree")
    library.add(embed=embed)
    library.write("b.txt", "car")
    with warnings.catch_warnings(action="ignore"):
        search_tools(offline=True)[0].invoke({"query": "tree"})
    assert library.titles("automobile") == (["b"] if embed is None else [])
