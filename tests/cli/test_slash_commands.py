"""Undoing, retrying, thinking, memory and the choice of tools, on a piped chat."""

import sys

import pytest

from botplan import Result
from botplan.cli.display import Display
from botplan.core.transcript import Reason, Step
from botplan.events import Finished, Observed, TextDelta
from botplan.testing import Call

TOOLS = '''
from botplan import tool
from botplan.core.home import Home

@tool(effects="write")
def ring_bell():
    """Ring the bell."""
    with (Home.locate().root / "rung").open("a") as file:
        file.write("x")
    return "rung"

@tool(effects="read")
def get_order(order_id: int):
    """Look an order up."""
    if order_id == 13:
        raise OSError("the shop is closed")
    return "shipped"
'''
RING = [Call("ring_bell"), "I rang the bell."]
APPEND = [Call("append_to_file", {"path": "todo.txt", "text": "eggs"}), "I added eggs."]


@pytest.fixture(autouse=True)
def tools(home):
    (home / "tools").mkdir()
    (home / "tools" / "mine.py").write_text(TOOLS)


@pytest.fixture
def todo(tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "todo.txt").write_text("milk\n")
    return tmp_path / "notes" / "todo.txt"


def replies(result):
    return [prompt for prompt in result.engines[None].prompts if prompt.role == "responder"]


def test_a_file_write_shows_its_diff_and_is_undone_in_a_later_run(botplan, todo):
    options = ["--name", "list", "--allow", todo.parent]
    result = botplan(*options, stdin="Add eggs to todo.txt\ny\n", script=APPEND)
    assert "  │  milk\n  │ +eggs\n" in result.stderr
    assert todo.read_text() == "milk\neggs\n"
    result = botplan(*options, stdin="/undo\n/undo\nHello\n", script=["Hi."])
    assert todo.read_text() == "milk\n"
    assert "no message yet" in result.stderr
    assert "eggs" not in str(replies(result)[-1].messages)


def test_undo_says_what_it_cannot_take_back(botplan, todo):
    options = ["--name", "list", "--allow", todo.parent]
    botplan(*options, stdin="Add eggs to todo.txt\ny\n", script=APPEND)
    todo.write_text("my own edit\n")
    result = botplan(*options, stdin="Ring the bell\n/undo\n/undo\n", script=RING)
    assert "Cannot take back ring_bell()" in result.stderr
    assert "has changed since" in result.stderr
    assert todo.read_text() == "my own edit\n"


def test_retry_replaces_the_reply_and_keeps_the_attachment(botplan, todo):
    result = botplan("-a", todo, stdin="A poem\n/retry\nThanks\n", script=["Roses.", "Violets.", "Welcome."])
    assert [prompt.temperature for prompt in replies(result)] == [0, 0.7, 0]
    last = str(replies(result)[-1].messages)
    assert ["Roses" in last, "Violets" in last, "milk" in last] == [False, True, True]


def test_retry_after_a_refused_message_leaves_the_turn_before_it(botplan):
    result = botplan(stdin=f"Hello\n{'word ' * 20_000}\n/retry\n", script=["Hi.", "Hi again."])
    assert (result.stdout, result.stderr.count("Error:")) == ("Hi.\n", 2)


@pytest.mark.parametrize(("answer", "rung"), [("n", "x"), ("y", "xx")])
def test_retry_asks_before_it_may_repeat_a_write(botplan, home, answer, rung):
    botplan(stdin=f"Ring the bell\n/retry\n{answer}\n", script=RING * 2)
    assert (home / "rung").read_text() == rung


def test_a_retried_file_edit_is_made_once(botplan, todo):
    botplan("--allow", todo.parent, stdin="Add eggs to todo.txt\ny\n/retry\ny\ny\n", script=APPEND * 2)
    assert todo.read_text() == "milk\neggs\n"


def test_thinking_is_turned_on_and_off_within_a_chat(botplan):
    result = botplan(stdin="I am Zelda\n/think\nTwo\n/think off\nThree\n", script=["A.", "B.", "C."])
    assert [bool(prompt.think_tokens) for prompt in replies(result)] == [False, True, False]
    assert "Zelda" in str(replies(result)[-1].messages)


def test_a_fact_is_remembered_in_later_runs(botplan):
    script = [Call("remember", {"fact": "I am allergic to walnuts"}), "Noted."]
    botplan("run", "Remember that I am allergic to walnuts", script=script)
    result = botplan("--no-tools", stdin="/memory\nA cake?\n", script=["Lemon."])
    assert "- I am allergic to walnuts" in result.stderr
    assert "walnuts" in str(replies(result)[-1].messages)


def test_tools_are_chosen_within_a_chat(botplan):
    lines = "Ring the bell\n/tools off\nHello\n/tools only get_* calculate\n/tools off nope\n/tools\n"
    result = botplan(stdin=lines, script=[*RING, "Hi."])
    last = str(replies(result)[-1].messages)
    assert ("I rang the bell." in last, "get_order" in last) == (True, False)
    assert "No tool is named 'nope'" in result.stderr
    rows = {tuple(line.split()[:2]) for line in result.stderr.splitlines()}
    assert {("ring_bell", "off"), ("remember", "off"), ("get_order", "reads"), ("calculate", "reads")} <= rows


def test_no_tools_loads_none_until_they_are_asked_for(botplan, home):
    (home / "tools" / "broken.py").write_text("def oops(:\n")
    result = botplan("run", "Hello", "--no-tools", script=["Hi."])
    assert (result.stderr, [prompt.role for prompt in result.engines[None].prompts]) == ("", ["responder"])
    botplan("--no-tools", stdin="/tools on\nRing the bell\n", script=RING)
    assert (home / "rung").exists()


def test_a_call_that_the_model_mends_is_shown_once(botplan):
    script = [Call("get_order", {"order_id": "x"}), Call("get_order", {"order_id": 42}), "It has shipped."]
    result = botplan("run", "Where is order 42?", script=script)
    assert (result.stderr.count("get_order"), result.stderr.count("●")) == (1, 1)


@pytest.mark.parametrize("reason", sorted(set(Reason) - {Reason.REPEATED, Reason.DENIED}))
def test_a_call_that_stays_held_is_explained_after_the_reply(capsys, reason):
    held = Step("", "pay", {}, "For the model.", reason.outcome, missing=("order_id",), reason=reason)
    display = Display(sys.stderr)
    for event in (Observed(held), TextDelta("Sorry."), Finished(Result("Sorry.", "answered"))):
        display.show(event)
    reply, explained = capsys.readouterr().err.splitlines()
    assert (reply, explained.partition(":")[0]) == ("Sorry.", "pay did not run")
    assert "For the model" not in explained


def test_a_failed_call_shows_its_cause_and_what_to_do_next(botplan):
    failed = botplan("run", "Where is order 13?", script=[Call("get_order", {"order_id": 13}), "It failed."])
    assert "the shop is closed" in failed.stderr
    assert "then ask again" in failed.stderr
