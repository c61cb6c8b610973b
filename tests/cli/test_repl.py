"""The chat in a real pseudo-terminal."""

import os
import sys
import threading

import pexpect
import pytest

from botplan import Agent
from botplan.agent.store import ChatStore
from botplan.cli.display import Display
from botplan.cli.reading_ahead import reading_ahead
from botplan.core.transcript import Request, Step
from botplan.events import Reading
from botplan.testing import ScriptedEngine
from botplan.tools.builtin import builtin_tools

LAUNCHER = """
import time
import botplan.cli.assistant
from botplan.cli.main import main
from botplan.core.errors import CancelledError, EngineError
from botplan.events import Reading
from botplan.testing import Call, ScriptedEngine

class Engine(ScriptedEngine):
    def stream(self, prompt):
        if self.trouble and self.trouble[0] in prompt.messages[-1].content:
            if self.trouble.pop(0) == "break down":
                raise EngineError("The engine broke.")
            yield Reading(64, 640)
            while not prompt.should_stop():
                time.sleep(0.01)
            raise CancelledError
        return (yield from super().stream(prompt))

engine = Engine({script})
engine.trouble = ["count to 5000", "break down"]
botplan.cli.assistant.load_model = lambda *_, **__: engine
main()
"""
TOOL = '''
from botplan import tool
from botplan.core.home import Home

@tool(confirm=True)
def post(message: str):
    """Post a message."""
    with (Home.locate().root / "posted").open("a") as file:
        file.write(message)
'''
UP, ALT_ENTER = "\x1b[A", "\x1b\r"


class Terminal(pexpect.spawn):
    def enter(self, keys):
        self.expect_exact("Send a message")
        self.send(keys + "\r")

    def leave(self):
        self.expect_exact("Send a message")
        self.sendeof()
        self.expect(pexpect.EOF)
        self.close()
        assert self.exitstatus == 0


@pytest.fixture
def terminal():
    opened = []

    def start(script, *arguments):
        environment = os.environ | {"TERM": "xterm", "PROMPT_TOOLKIT_NO_CPR": "1", "PYTHONUTF8": "1"}
        command = ["-c", LAUNCHER.format(script=script), *arguments]
        opened.append(Terminal(sys.executable, command, env=environment, encoding="utf-8", timeout=60))
        return opened[-1]

    yield start
    for child in opened:
        child.close(force=True)


def requests_in(home):
    store = ChatStore(home / "chats.sqlite")
    return [entry.text for entry in store.load(store.list()[0].name) if isinstance(entry, Request)]


def test_ctrl_c_and_errors_end_only_the_turn(terminal, home):
    chat = terminal("'Hello there.'")
    chat.enter("count to 5000")
    chat.expect_exact("64/640 tokens")
    chat.sendintr()
    chat.expect_exact("Stopped")
    chat.enter("break down")
    chat.expect_exact("Error: The engine broke.")
    chat.expect_exact("Send a message")
    chat.sendintr()
    chat.expect_exact("Use Ctrl-D")
    chat.enter("hi")
    chat.expect_exact("Hello there.")
    chat.leave()
    assert requests_in(home)[0] == "count to 5000"


def test_several_lines_history_and_resuming(terminal, home):
    chat = terminal("'Fine.', 'Good.', 'Right.'")
    for keys, reply in [
        ('"""a\rb"""', "Fine."),
        (f"c{ALT_ENTER}d", "Good."),
        ("\x1b[200~e\rf\x1b[201~", "Right."),
    ]:
        chat.enter(keys)
        chat.expect_exact(reply)
    chat.leave()
    chat = terminal("'Again.'", "chat", "--resume")
    chat.expect_exact("Right.")
    chat.enter(UP)
    chat.expect_exact("Again.")
    chat.leave()
    assert requests_in(home) == ["a\nb", "c\nd", "e\nf", "e\nf"]


def test_only_a_yes_to_the_shown_call_approves_it(terminal, home, tmp_path):
    (tmp_path / "post.py").write_text(TOOL)
    script = "Call('post', {'message': 'one'}), Call('post', {'message': 'two'}), 'I posted it.'"
    chat = terminal(script, "--tools", str(tmp_path / "post.py"))
    chat.enter("Post one\ry")
    chat.expect_exact("message: one")
    chat.expect_exact("Allow?")
    chat.send("\r")
    chat.enter("Post two")
    chat.expect_exact("Allow?")
    chat.send("y\r")
    chat.expect_exact("I posted it.")
    chat.leave()
    assert (home / "posted").read_text() == "two"


def test_an_approval_shows_every_character(capsys):
    body = "x" * 500 + "\nto: b@example.org\r\x1b[1A\u200b"
    Display(None).whole_call(
        Step("", "send", {"to": "a@example.org", "body": body}, "Nobody gave\n  to: \x1b[2J")
    )
    assert capsys.readouterr().err.splitlines()[1:] == [
        "! Nobody gave\\n  to: \\x1b[2J",
        "  to: a@example.org",
        "  body: " + "x" * 500,
        "      │ to: b@example.org\\r\\x1b[1A\\u200b",
    ]


def test_a_dropped_or_typed_path_is_attached_after_one_yes(terminal, home, tmp_path):
    trip, diary = tmp_path / "my trip.md", tmp_path / "diary.txt"
    trip.write_text("Back on 9 May.")
    diary.write_text("Dear diary")
    chat = terminal("'On **9 May**.', 'No idea.', 'Still none.'")
    chat.enter(str(trip).replace(" ", "\\ "))
    chat.expect_exact("Attach?")
    chat.send("y\r")
    chat.expect_exact("takes along: my trip.md")
    chat.enter(f"When am I back, by '{trip}'?")
    chat.expect_exact("\x1b[1m9 May")
    chat.enter(f"What is in {diary}?")
    chat.expect_exact("Attach?")
    chat.send("n\r")
    chat.enter(f"And now, in {diary}?")
    chat.expect_exact("Still none.")
    chat.leave()
    store = ChatStore(home / "chats.sqlite")
    sent = [entry for entry in store.load(store.list()[0].name) if isinstance(entry, Request)]
    assert [[file.name for file in request.attachments] for request in sent] == [["my trip.md"], [], []]


def test_the_fixed_prompt_is_read_while_the_user_types_and_no_longer():
    batches, has_begun = [], threading.Event()

    class Endless(ScriptedEngine):
        has_logits = True

        def stream(self, prompt):
            while True:
                batches.append(threading.current_thread())
                has_begun.set()
                yield Reading(len(batches), 10**9)

    with reading_ahead(Agent(Endless(), builtin_tools())):
        assert has_begun.wait(60)
    assert batches[0] is not threading.current_thread()
    assert not batches[0].is_alive()
