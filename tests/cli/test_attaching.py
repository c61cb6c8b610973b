"""Files, piped text and typed paths."""

import json
import os
import subprocess
import sys

import pytest

from botplan.cli.paths import files_in
from botplan.testing import Call, Pick

ECHOING = """
import sys
import botplan.cli.assistant, botplan.cli.stdin
from botplan.cli.main import main
from botplan.testing import ScriptedEngine

class Engine(ScriptedEngine):
    def stream(self, prompt):
        self.__init__("Seen." if "9 May" in str(prompt.messages) else "Unseen.")
        return super().stream(prompt)

botplan.cli.stdin.PATIENCE_SECONDS = 0
botplan.cli.assistant.load_model = lambda *_, **__: Engine()
{extra}
main(["run", "When am I back?", "--no-tools"])
"""
PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}


def command(extra=""):
    return [sys.executable, "-c", ECHOING.format(extra=extra)]


def last_prompt(result):
    return str(result.engines[None].prompts[-1].messages)


@pytest.fixture
def trip(tmp_path):
    (tmp_path / "my trip.md").write_text("Back on 9 May.")
    return tmp_path / "my trip.md"


def test_files_and_piped_text_reach_the_model(botplan, trip):
    result = botplan("run", "When?", "-a", trip, stdin="Zimmer für Zoë".encode("utf-16"), script=["In May."])
    assert result.stdout == "In May.\n"
    assert "Back on 9 May." in last_prompt(result)
    assert "Zimmer für Zoë" in last_prompt(result)


@pytest.mark.parametrize(
    ("arguments", "stdin", "message"),
    [
        (["run", "hi", "-a", "nowhere.txt"], None, "nowhere.txt"),
        (["chat", "-a", "nowhere.txt"], None, "nowhere.txt"),
        (["run", "hi"], b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(200), "stdin is not"),
        (["run", "hi", "-a", "-"], "", "stdin is empty"),
        (["run", "-a", "-"], "hi", "cannot be both"),
        (["chat", "-a", "-"], "hi", "botplan run"),
    ],
)
def test_what_cannot_be_attached_is_refused_before_a_model_loads(botplan, arguments, stdin, message):
    result = botplan(*arguments, stdin=stdin)
    assert (result.exit_code, result.engines) == (2, {})
    assert message in result.stderr


def test_an_idle_stdin_is_not_waited_for():
    reading, writing = os.pipe()
    done = subprocess.run(command(), stdin=reading, timeout=120, check=False, **PIPES)
    os.close(reading), os.close(writing)
    assert (done.returncode, done.stdout) == (0, "Unseen.\n")
    assert "-a -" in done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="a script's pipeline is recognized through /proc")
def test_a_pipelines_slow_producer_is_waited_for():
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as producer:
        run = subprocess.Popen(command(), stdin=producer.stdout, **PIPES)
        assert "Waiting" in run.stderr.readline()
        producer.stdin.write(b"Back on 9 May.")
    assert run.communicate(timeout=120)[0] == "Seen.\n"


def test_input_that_came_too_late_is_an_error(botplan, monkeypatch):
    monkeypatch.setattr("botplan.cli.run.piped_bytes", lambda tell: None)
    result = botplan("run", "When?", stdin="Back on 9 May.", script=["Today."])
    assert (result.exit_code, "after the request had begun" in result.stderr) == (2, True)


def test_the_rest_of_a_file_that_a_shell_loop_reads_is_left_alone(trip):
    with trip.open("rb", buffering=0) as file:
        file.seek(2)
        assert subprocess.run(command(), stdin=file, check=True, **PIPES).stdout == "Unseen.\n"
        assert file.tell() == 2


def test_a_chat_sends_a_file_with_the_next_message_only(botplan, trip):
    result = botplan(stdin=f"/attach {trip}\n/attach nowhere.md\nWhen?\nSure?\n", script=["In May.", "Yes."])
    assert "Cannot read nowhere.md" in result.stderr
    assert last_prompt(result).count("Back on 9 May.") == 1
    assert "9 May" not in last_prompt(botplan("-a", trip, stdin="/attach off\nWhen?\n", script=["No idea."]))


def test_a_piped_chat_never_attaches_a_path_by_itself(botplan, trip):
    assert "9 May" not in last_prompt(botplan(stdin=f"Read '{trip}'\nyes\n", script=["No.", "Fine."]))


@pytest.mark.parametrize(
    ("message", "is_alone"),
    [
        ("{0}/my trip.md", True),
        ("'{0}/my trip.md' ", True),
        ("What's in {0}/my\\ trip.md?", False),
        ('Sum up "~/my trip.md", please', False),
        ("(see file://{0}/my%20trip.md)", False),
        ("Read `my trip.md` and other.md", False),
    ],
)
def test_a_path_is_found_however_it_was_written(trip, monkeypatch, message, is_alone):
    monkeypatch.setenv("HOME", str(trip.parent))
    monkeypatch.chdir(trip.parent)
    files, is_all = files_in(message.format(trip.parent))
    assert ([file.absolute() for file in files], is_all) == ([trip], is_alone)


def test_words_and_folders_are_not_taken_for_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "notes").touch()
    assert files_in(f"My notes in {tmp_path} and/or ~nobody/x.md \0/ {'a' * 5000}.txt") == ([], False)


def test_the_query_over_a_table_is_shown_whole(botplan, tmp_path):
    (tmp_path / "costs.csv").write_text("kind,amount\n" + "food,2\nrent,5\n" * 500)
    script = [Call("read_file", {"path": "costs.csv"}), Pick("SUM(amount) FROM result WHERE kind = 'food'")]
    result = botplan("run", "Add up the food in costs.csv", "--allow", tmp_path, script=[*script, "1000."])
    query, found = result.stderr.partition("  Query: ")[2].splitlines()[:2]
    assert query == "SELECT SUM(amount) FROM result WHERE kind = 'food'"
    assert json.loads(found.removeprefix("  → ")) == [{"SUM(amount)": 1000}]
