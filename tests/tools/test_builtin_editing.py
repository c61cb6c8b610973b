import codecs
import os
import stat

import pytest

from botplan import Agent, BotplanError, ToolError
from botplan.core.transcript import Step
from botplan.testing import Call, ScriptedEngine
from botplan.tools.builtin import backups, builtin_tools, calculate, editing_tools
from botplan.tools.builtin.editing import diff_for, revert


@pytest.fixture
def notes(tmp_path):
    folder = tmp_path / "notes"
    (folder / "2027").mkdir(parents=True)
    (folder / "todo.txt").write_text("milk\neggs\n")
    (tmp_path / "diary.txt").write_text("private")
    (folder / "link.txt").symlink_to(tmp_path / "diary.txt")
    (folder / "dangling.txt").symlink_to(tmp_path / "new.txt")
    (folder / "door").symlink_to(tmp_path)
    return folder


@pytest.fixture
def tools(notes):
    return editing_tools([notes])


def ran(tool, **arguments):
    return Step("", tool.name, arguments, result=tool.invoke(arguments))


def test_no_folder_means_no_tools():
    assert editing_tools([]) == []


def test_the_assistant_waits_for_approval_before_it_writes(notes):
    call = Call("append_to_file", {"path": "todo.txt", "text": "bread"})
    chat = Agent(ScriptedEngine([call, "Added."]), builtin_tools([notes])).chat()
    assert chat.send("Add bread to todo.txt").status == "needs_approval"
    assert (notes / "todo.txt").read_text() == "milk\neggs\n"
    assert chat.send("yes").status == "answered"
    assert (notes / "todo.txt").read_text() == "milk\neggs\nbread\n"


@pytest.mark.parametrize("name", ["2027/plan.md", "notes/2027/plan.md", "{}/2027/plan.md"])
def test_a_new_file_is_private_and_can_be_taken_back(notes, tools, name):
    step = ran(tools[0], path=name.format(notes), text="Plan")
    made = notes / "2027/plan.md"
    assert (step.result, made.read_text()) == ("Created 2027/plan.md.", "Plan\n")
    assert stat.S_IMODE(made.stat().st_mode) == 0o600
    assert revert(tools[0], step) == "Removed 2027/plan.md."
    assert not made.exists()


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("mark", "encoding"),
    [(b"", "utf-8"), (codecs.BOM_UTF8, "utf-8"), (codecs.BOM_UTF16_BE, "utf-16-be"), (b"", "cp1252")],
)
def test_a_file_keeps_its_mode_encoding_and_line_ends(notes, tools, mark, encoding, end):
    def stored(*lines):
        return mark + end.join(lines).encode(encoding)

    write, append, replace = tools
    path = notes / "todo.txt"
    path.write_bytes(stored("Müller;12,50 €", "Köhler", "Schäfer"))
    path.chmod(0o640)
    append("todo", "Weiß\nJäger")
    replace("todo.txt", "Köhler\nSchäfer", "Bär\nGröße")
    replace("todo.txt", "Weiß", "")
    assert path.read_bytes() == stored("Müller;12,50 €", "Bär", "Größe", "Jäger", "")
    write("todo.txt", "für\nspäter")
    assert path.read_bytes() == stored("für", "später", "")
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


def test_words_that_occur_twice_are_replaced_only_if_all_are_meant(notes, tools):
    (notes / "todo.txt").write_text("Bob (1)\nBob (1)")
    with pytest.raises(ToolError, match="2 times"):
        tools[2]("todo.txt", "Bob (1)", "Rob")
    tools[2]("todo.txt", "Bob (1)", r"\1", everywhere=True)
    assert (notes / "todo.txt").read_text() == "\\1\n\\1"


@pytest.mark.parametrize(
    "name", ["../diary.txt", "link.txt", "dangling.txt", "door/new.txt", "2027/../../new.txt", ".env", ".a/b"]
)
def test_nothing_is_written_outside_the_folder_or_hidden(notes, tools, name):
    for tool in tools[:2]:
        with pytest.raises(ToolError, match="hidden or outside"):
            tool(name, "text")
    assert (notes.parent / "diary.txt").read_text() == "private"
    assert not (notes.parent / "new.txt").exists()


def test_the_home_is_written_only_in_a_folder_of_it_that_is_allowed(home):
    (home / "notes").mkdir()
    write = editing_tools([home.parent, home / "notes"])[0]
    with pytest.raises(ToolError, match="botplan's home"):
        write("home/tools/more.py", "print()")
    assert write("notes/a.txt", "text").startswith("Created")


@pytest.mark.parametrize(
    ("name", "data", "text", "cause"),
    [
        ("a.pdf", b"%PDF-1.4", "x", "not a plain text file"),
        ("a", b"\x89PNG\r\n\x1a\n\0\0\0\r", "x", "not a plain text file"),
        ("a.txt", "Müller;12,50 €\n".encode("cp1252"), "Київ", "cp1252, which has no 'К'"),
        ("a.txt", b"key=abcdefgh\n", "key=[secret]", "would be lost"),
        ("a.txt", b"x\n", "x", "already"),
    ],
)
def test_a_write_that_would_spoil_a_file_is_refused(notes, tools, name, data, text, cause):
    (notes / name).write_bytes(data)
    with pytest.raises(ToolError, match=cause):
        tools[0](name, text)
    with pytest.raises(ToolError, match=cause):
        diff_for(tools[0], {"path": name, "text": text})
    assert (notes / name).read_bytes() == data


def test_what_is_no_writable_file_is_refused(notes, tools):
    (notes / "todo.txt").chmod(0o400)
    os.mkfifo(notes / "pipe")
    causes = {"todo.txt": "read-only", "pipe": "ordinary", "": "ordinary", "x" * 300: "too long"}
    for name, cause in (causes | {"new.docx": "plain text", "todo.txt/a": "Not a directory"}).items():
        with pytest.raises(ToolError, match=cause):
            tools[0](name, "text")


def test_the_diff_shows_the_change_and_makes_none(notes, tools):
    diff = diff_for(tools[2], {"path": "todo", "old_text": "eggs", "new_text": "\x1b[2Jtea"})
    assert diff == "--- todo.txt\n+++ todo.txt\n@@ -1,2 +1,2 @@\n milk\n-eggs\n+\\x1b[2Jtea"
    assert (notes / "todo.txt").read_text() == "milk\neggs\n"


def test_other_tools_have_no_diff_and_no_way_back():
    assert diff_for(calculate, {"expression": "1"}) is None
    assert revert(calculate, ran(calculate, expression="1")) is None


def test_writes_are_taken_back_last_first_also_after_a_restart(notes, tools):
    steps = [ran(tools[0], path="todo.txt", text=text) for text in ("a", "b", "a")]
    write = editing_tools([notes])[0]
    with pytest.raises(BotplanError, match="changed since"):
        revert(write, steps[1])
    for step, before in zip(reversed(steps), ["b\n", "a\n", "milk\neggs\n"], strict=True):
        assert revert(write, step) == "Put todo.txt back as it was."
        assert (notes / "todo.txt").read_text() == before


def test_a_file_that_the_user_changed_since_is_left_alone(notes, tools, home):
    step = ran(tools[1], path="todo.txt", text="tea")
    (notes / "todo.txt").write_text("mine")
    with pytest.raises(BotplanError, match="changed since"):
        revert(tools[1], step)
    assert (notes / "todo.txt").read_text() == "mine"
    [copy] = home.glob("backups/*/todo.txt")
    assert copy.read_text() == "milk\neggs\n"
    assert not any(path.stat().st_mode & 0o077 for path in (copy, copy.parent, copy.parent.parent))


def test_only_the_latest_backups_are_kept(tools, home, monkeypatch):
    monkeypatch.setattr(backups, "MAX_KEPT", 2)
    for text in "abcd":
        tools[0]("todo.txt", text)
    assert sorted(path.read_text() for path in home.glob("backups/*/*")) == ["b\n", "c\n"]
