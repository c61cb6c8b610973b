import os
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest

from botplan.core.errors import BotplanError
from botplan.search import readers
from botplan.search.index import list_indexes, open_index, remove_index, update_index, updating
from botplan.search.index.writing import IndexWriter

DYING_WRITER = """
import os, resource, signal, sys
from botplan.cli.main import main
from botplan.search.index.words import WordWriter

fate, commit, commits = sys.argv.pop(1), WordWriter.commit, []

def commit_and_die(self):
    commit(self)
    commits.append(self)
    if fate == str(len(commits)):
        os.kill(os.getpid(), signal.SIGKILL)

WordWriter.commit = commit_and_die
if fate == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))
main()
"""


def update_and_die(library, fate):
    command = [sys.executable, "-c", DYING_WRITER, fate, "index", "add", "lib", library.folder]
    return subprocess.run(command, capture_output=True, text=True)


def texts(library, query):
    return sorted(hit.text for hit in library.search(query, 50))


def test_only_what_changed_is_read_and_what_was_deleted_is_dropped(library):
    for name in ("kept", "edited", "deleted"):
        library.write(f"sub/{name}.txt", f"fruit {name}")
    library.write(".hidden/secret.txt", "fruit secret")
    library.add()
    index = open_index(library.home, "lib")
    assert len(index.search("fruit")) == 3
    library.write("sub/edited.txt", "fruit anew")
    (library.folder / "sub/deleted.txt").unlink()
    report = library.add()
    assert (report.files_read, report.files_unchanged, report.files_dropped) == (1, 1, 1)
    assert sorted(hit.text for hit in index.search("fruit")) == ["fruit anew", "fruit kept"]
    assert list_indexes(library.home)[0].passages == 2


def test_rows_that_move_keep_their_passages(library):
    library.write("a.jsonl", '{"text": "fruit one"}\n{"text": "fruit two"}\n{"text": "fruit two"}')
    library.add()
    library.write(
        "a.jsonl", '{"text": "new"}\n{"text": "newer"}\n{"text": "fruit two"}\n{"text": "fruit one"}'
    )
    report = library.add()
    assert (report.passages_added, report.passages_dropped) == (2, 1)
    assert {hit.text: hit.id for hit in library.search("fruit")} == {
        "fruit two": "a.jsonl:3",
        "fruit one": "a.jsonl:4",
    }


def test_other_paths_are_left_alone_until_all_are_checked(library):
    first, second = library.write("a/x.txt", "fruit a"), library.write("ab/x.txt", "fruit b")
    library.add(second.parent)
    second.unlink()
    library.add(first.parent)
    assert texts(library, "fruit") == ["fruit a", "fruit b"]
    update_index(library.home, "lib", progress=library)
    assert texts(library, "fruit") == ["fruit a"]


def test_an_absent_or_unmounted_folder_does_not_wipe_the_index(library):
    library.write("a.txt", "fruit")
    library.add()
    library.folder.rename(library.folder.with_name("elsewhere"))
    with pytest.raises(BotplanError, match="--prune"):
        library.add()
    update_index(library.home, "lib", progress=library)
    library.folder.mkdir()
    library.add()
    library.add()
    assert "not connected" in library.notes[-1]
    assert texts(library, "fruit") == ["fruit"]
    library.add(prune=True)
    assert texts(library, "fruit") == []


def test_an_unreadable_file_is_named_and_skipped(library):
    library.write("good.txt", "fruit")
    broken = library.write("broken.docx", "not a document")
    (library.folder / "loop").symlink_to(library.folder)
    os.mkfifo(library.folder / "pipe.txt")
    assert library.add().unreadable == [broken]
    assert "broken.docx" in library.notes[0]
    assert texts(library, "fruit") == ["fruit"]


def test_a_file_that_breaks_halfway_keeps_its_earlier_content(library, monkeypatch):
    library.rows({"a": "fruit old"})
    library.add()
    library.rows({"a": "fruit new"})
    read = readers.read_documents

    def breaking(path, warn):
        yield from read(path, warn)
        raise KeyError("parser fault")

    with monkeypatch.context() as patch:
        patch.setattr(readers, "read_documents", breaking)
        library.add()
    assert texts(library, "fruit") == ["fruit old"]
    library.add()
    assert texts(library, "fruit") == ["fruit new"]


@pytest.mark.parametrize(
    ("fate", "survivor"), [("1", "fruit old"), ("2", "fruit new"), ("full", "fruit old")]
)
def test_a_kill_or_a_full_disk_leaves_the_last_good_index(library, fate, survivor):
    library.rows({"a": "fruit old"})
    library.add()
    library.rows({"a": "fruit new"} | {f"t{n}": f"filler{n} " * 30 for n in range(400)})
    result = update_and_die(library, fate)
    assert result.returncode == (2 if fate == "full" else -9)
    assert ("disk has room" in result.stderr) == (fate == "full")
    assert texts(library, "fruit") == [survivor]
    library.rows({"b": "other", "a": "fruit last"})
    library.add()
    assert texts(library, "fruit filler1 new") == ["fruit last"]


def test_a_killed_first_build_is_no_index_and_can_be_repeated(library):
    library.write("a.txt", "fruit")
    update_and_die(library, "1")
    assert list_indexes(library.home) == []
    library.add()
    assert texts(library, "fruit") == ["fruit"]


def test_a_long_build_resumes_from_its_checkpoint(library, monkeypatch):
    library.rows({f"t{n}": "fruit" for n in range(5)})
    monkeypatch.setattr(updating, "CHECKPOINT", 3)
    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(IndexWriter, "finish_file", lambda *_: sys.exit())
        library.add()
    assert len(texts(library, "fruit")) == 3
    assert library.add().passages_added == 2
    assert len(texts(library, "fruit")) == 5


def test_searching_works_at_each_step_of_an_update(library, monkeypatch):
    library.rows({"a": "fruit old"})
    library.add()
    library.rows({"a": "fruit new"})
    seen, commit = [], IndexWriter._commit_both

    def watched(writer):
        seen.append(texts(library, "fruit"))
        commit(writer)
        seen.append(texts(library, "fruit"))

    monkeypatch.setattr(IndexWriter, "_commit_both", watched)
    library.add()
    assert seen == [["fruit old"]] + 3 * [["fruit new"]]


def test_writers_take_turns(library):
    paths = [library.write(f"{n}.txt", f"fruit {n}") for n in range(3)]
    with ThreadPoolExecutor(3) as pool:
        list(pool.map(library.add, paths))
    assert len(texts(library, "fruit")) == 3


@pytest.mark.parametrize("part", ["catalog.sqlite", "words/meta.json", "words/*.idx", "words/*.term"])
def test_a_damaged_index_says_what_to_do(library, part):
    library.write("a.txt", "fruit")
    library.add()
    next((library.home.indexes / "lib").glob(part)).write_bytes(b"junk" * 50)
    with pytest.raises(BotplanError, match="botplan index remove lib"):
        library.search("fruit")
    with pytest.raises(BotplanError, match="botplan index remove lib"):
        library.add()
    remove_index(library.home, "lib")
    library.add()
    assert texts(library, "fruit") == ["fruit"]


def test_a_newer_format_is_left_alone(library):
    library.write("a.txt", "fruit")
    library.add()
    with closing(sqlite3.connect(library.home.indexes / "lib/catalog.sqlite")) as database:
        database.execute("PRAGMA user_version = 99")
    for action in (library.add, lambda: library.search("fruit")):
        with pytest.raises(BotplanError, match="newer botplan"):
            action()
    with pytest.warns(UserWarning, match="newer botplan"):
        assert list_indexes(library.home) == []


@pytest.mark.parametrize("name", ["", ".", "..", "../out", "a/b", "a\\b", ".locks", "x\n", "x" * 200])
def test_a_name_stays_inside_the_folder(library, name):
    for action in (open_index, remove_index, lambda home, name: update_index(home, name, [library.folder])):
        with pytest.raises(BotplanError, match="cannot name an index"):
            action(library.home, name)


def test_a_folder_that_is_no_index_is_never_touched(library):
    library.write("a.txt", "fruit")
    own = shutil.copytree(library.folder, library.home.indexes / "lib")
    for action in (library.add, lambda: remove_index(library.home, "lib")):
        with pytest.raises(BotplanError):
            action()
    assert [path.name for path in own.iterdir()] == ["a.txt"]
