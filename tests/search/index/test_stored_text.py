"""What an index's files hold after an update, a removal or damage."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from botplan.core.errors import BotplanError
from botplan.search.index import open_index, remove_index, sources, updating
from botplan.search.index.words import WordSearcher
from botplan.search.readers import text

WORD = "zqxjkv"


def traces(folder):
    """The word index keeps its terms in a form that a search of its bytes would miss, so it is asked."""
    found = [path.name for path in folder.rglob("*") if path.is_file() and WORD.encode() in path.read_bytes()]
    segments = {path.name.partition(".")[0] for path in (folder / "words").glob("*.term")}
    listed = (folder / "words/meta.json").read_text().replace("-", "")
    words = WordSearcher(folder / "words")
    return (
        found
        + [s for s in segments if s not in listed]
        + ["terms"] * (words.rarity(WORD) < words.rarity("absent"))
    )


@pytest.mark.parametrize("change", ["edit", "delete"])
def test_an_update_leaves_none_of_the_removed_words(library, change):
    library.rows({f"t{n}": f"fruit {n} " * 40 for n in range(50)})
    private = library.write(f"{WORD}/a.txt" if change == "delete" else "a.txt", f"fruit {WORD} " * 900)
    library.add()
    for n in range(3):  # further segments, which have nothing to erase
        library.add(library.write(f"{n}.txt", "other"))
    folder, index = library.home.indexes / "lib", open_index(library.home, "lib")
    assert {"catalog.sqlite", "terms"} <= set(traces(folder))
    shutil.rmtree(private.parent) if change == "delete" else private.write_text("plain")
    with closing(sqlite3.connect(folder / "catalog.sqlite")) as other:  # keeps the log from being deleted
        other.execute("SELECT * FROM state").fetchall()
        library.add()
        assert traces(folder) == []
    assert len(index.search("fruit", 100)) == 50
    assert index.search("fruit 17")[0].title == "t17"


def test_erasing_that_was_stopped_is_done_at_the_next_update(library, monkeypatch):
    library.rows({"a": "fruit", "b": WORD})
    library.add()
    library.rows({"a": "fruit"})
    with monkeypatch.context() as patch:
        patch.setattr(updating, "erase_deleted", lambda *_: None)
        library.add()
    assert traces(library.home.indexes / "lib")
    library.add()
    assert traces(library.home.indexes / "lib") == []


def test_removing_a_linked_index_empties_it_too(library, tmp_path):
    library.write("a.txt", WORD)
    library.add()
    link = library.home.indexes / "lib"
    link.symlink_to(link.rename(tmp_path / "drive"))
    remove_index(library.home, "lib")
    assert list((tmp_path / "drive").iterdir()) == [] and not link.is_symlink()


def test_what_an_older_reader_read_is_read_again_whatever_path_is_given(library, monkeypatch):
    library.write("old/a.txt", "rent 850")
    with monkeypatch.context() as patch:
        patch.setattr(sources, "_version", lambda path: "")  # as released
        patch.setattr(text, "unwrap", lambda _: "rent 800850")
        library.add(library.folder / "old")
    assert library.search("rent")[0].text == "rent 800850"
    assert library.add(library.write("b.txt", "other")).files_read == 2
    assert [hit.text for hit in library.search("rent")] == ["rent 850"]
    assert library.add().files_read == 0


@pytest.mark.parametrize(
    "part", ["catalog.sqlite", "*/meta.json", "*/*.idx", "*/*.term", "*/*.fast", "*/*norm"]
)
def test_damage_anywhere_is_harmless_or_named(library, part, capfd):
    library.rows({f"t{n}": f"fruit {n} " * 20 for n in range(5)})
    library.add()
    right, path = library.search("fruit 3"), next((library.home.indexes / "lib").glob(part))
    whole, places = path.read_bytes(), random.Random(part)
    used = [at for at, byte in enumerate(whole) if byte]
    for at in places.sample(used, 12):
        for damaged in (whole[:at] + b"\0" * 4 + whole[at + 4 :], whole[: at + 1][:-2] or b"x"):
            path.unlink()  # a thread of tantivy's may still have it mapped, and dies if it is cut short
            path.write_bytes(damaged)
            try:
                assert [hit.text for hit in library.search("fruit 3")] == [hit.text for hit in right]
            except BotplanError as error:
                assert "botplan index remove lib" in str(error) or "has lost its catalog" in str(error)
    assert "panicked" not in capfd.readouterr().err


@pytest.mark.parametrize("change", [(b"is 850", b"is 950"), (b"state (revision", b"state (revisiox")])
def test_an_update_does_not_call_a_damaged_index_ready(library, change):
    library.write("a.txt", "The rent is 850.")
    library.add()
    catalog = library.home.indexes / "lib/catalog.sqlite"
    catalog.write_bytes(catalog.read_bytes().replace(*change))
    for action in (library.add, lambda: library.search("rent")):
        with pytest.raises(BotplanError, match=r"is damaged.*botplan index remove lib"):
            action()
