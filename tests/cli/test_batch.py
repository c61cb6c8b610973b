"""`run --file` with several workers, and going on from its results."""

import json
import re
import threading

import pytest

from botplan.core.errors import EngineError
from botplan.testing import Call, ScriptedEngine


@pytest.fixture
def requests(tmp_path):
    (tmp_path / "requests.txt").write_text("".join(f"Say item{n}\n\n" for n in range(1, 7)))
    return tmp_path / "requests.txt"


@pytest.fixture
def batch(botplan, monkeypatch, requests):
    """Runs the file on a model that echoes each request's number, once `before` has seen it."""

    def invoke(*arguments, before=lambda number: None):
        def stream(_engine, prompt):
            number = int(re.search(r"item(\d)", prompt.messages[-1].content)[1])
            asked.append(number)
            before(number)
            return played(ScriptedEngine(f"item{number}"), prompt)

        asked = []
        with monkeypatch.context() as patch:
            patch.setattr(ScriptedEngine, "stream", stream)
            result = botplan("run", "--no-tools", "--file", requests, *arguments)
        result.asked = sorted(asked)
        return result

    played = ScriptedEngine.stream
    return invoke


def texts(lines):
    return [json.loads(line)["text"] for line in lines.splitlines()]


ALL = [f"item{n}" for n in range(1, 7)]


def test_a_slow_request_holds_up_neither_the_others_nor_the_order(batch):
    last_has_begun = threading.Event()

    def before(number):
        if number == 6:
            last_has_begun.set()
        assert number > 1 or last_has_begun.wait(60)

    assert texts(batch("--workers", 2, before=before).stdout) == ALL


def test_as_many_requests_run_at_once_as_there_are_workers(batch):
    barrier, threads = threading.Barrier(3, timeout=60), set()
    batch("--workers", 3, before=lambda _: (threads.add(threading.get_ident()), barrier.wait()))
    assert len(threads) == 3


def test_a_second_run_does_only_what_failed_or_was_lost(batch, tmp_path):
    def before(number):
        if number == 2:
            raise EngineError("The server is down.")

    results = tmp_path / "results.jsonl"
    assert batch("--workers", 3, "--results", results, before=before).exit_code == 1
    assert results.stat().st_mode & 0o077 == 0
    results.write_bytes(results.read_bytes()[:-20])
    again = batch("--results", results)
    assert (again.exit_code, again.asked, again.stdout) == (0, [2, 6], "")
    assert texts(results.read_text()) == ALL


def test_a_request_that_broke_off_after_a_write_is_not_run_again(botplan, tmp_path):
    options = ["run", "--file", "-", "--results", tmp_path / "results.jsonl"]
    call, request = Call("remember", {"fact": "I like tea"}), "Remember that I like tea"
    botplan(*options, stdin=request, script=[call])
    again = botplan(*options, stdin=request, script=[call, "Noted."])
    assert (again.exit_code, again.engines[None].prompts) == (1, [])


@pytest.mark.parametrize("content", ["My notes", '{"number": 1, "request": "Another"}\n', "[1]\n"])
def test_a_file_that_holds_something_else_is_left_as_it_is(batch, tmp_path, content):
    (tmp_path / "mine").write_text(content)
    result = batch("--results", tmp_path / "mine")
    assert (result.exit_code, result.asked, (tmp_path / "mine").read_text()) == (2, [], content)
