from datetime import datetime

import pytest

from botplan.bench.native import NativePlayer
from botplan.core.errors import ContextOverflowError, EngineError
from botplan.core.usage import Usage
from botplan.engines.engine import Completion, Engine
from botplan.sandbox.interface import ToolCall, ToolReply
from botplan.tools.tool import as_tool

CALL = '<tool_call>[{"name": "lamp", "arguments": {"room": "hall"}}]</tool_call>'
NO_CALL = "<tool_call>[]</tool_call>"


def lamp(room: str) -> str:
    """Switch a lamp on."""


class Room:
    tools = (as_tool(lamp),)
    instructions = "Ask when unsure."
    now = datetime(2031, 3, 4, 9, 30)
    exhausted = False

    def __init__(self):
        self.batches = []

    def call_many(self, calls):
        self.batches.append(list(calls))
        return [
            ToolReply("lit" if call.name == "lamp" else "no such tool", call.name == "lamp") for call in calls
        ]


class Outputs(Engine):
    def __init__(self, *outputs, has_native_tools=False):
        self.outputs, self.prompts, self.has_native_tools = list(outputs), [], has_native_tools

    def stream(self, prompt):
        self.prompts.append(prompt)
        output = self.outputs.pop(0)
        if isinstance(output, Exception):
            raise output
        yield output
        return Completion(output, usage=Usage(tokens_read=10))

    def count_tokens(self, text):
        return len(text)


def start(*outputs, **options):
    engine, room = Outputs(*outputs, **options), Room()
    return NativePlayer(engine).assistant(room), engine, room


def test_results_are_fed_back_under_the_card_prompt_and_history_only_grows():
    assistant, engine, room = start("Which room?", CALL + '{"name": "x", "arguments": {}}', "It is on.")
    assert assistant.respond("Light, please").text == "Which room?"
    turn = assistant.respond("The hall")
    assert (turn.text, turn.usage.tokens_read, turn.finished) == ("It is on.", 20, True)
    assert room.batches == [[ToolCall("lamp", {"room": "hall"}), ToolCall("x", {})]]
    first, second, last = engine.prompts
    assert (first.messages, second.messages) == (last.messages[:2], last.messages[:4])
    assert all(words in first.messages[0].content for words in ("Switch a lamp", "Ask when unsure", "2031"))
    assert (
        "<tool_response>lit</tool_response>\n<tool_response>Error: no such tool" in last.messages[-1].content
    )
    assert (last.constraint, last.native_tools) == (None, [])


def test_a_template_with_its_own_tool_format_is_used():
    assistant, engine, _ = start(CALL, "It is on.", has_native_tools=True)
    assistant.respond("Light the hall")
    prompt = engine.prompts[-1]
    assert prompt.native_tools[0]["function"]["name"] == "lamp"
    assert "<tools>" not in prompt.messages[0].content
    assert [message.role for message in prompt.messages] == ["system", "user", "assistant", "tool"]


def test_the_model_gets_another_try_after_a_broken_call_or_no_words():
    assistant, _, room = start('<tool_call>[{"name": ', CALL, NO_CALL, "It is on.")
    turn = assistant.respond("Light the hall")
    assert (turn.text, turn.bad_steps, len(room.batches)) == ("It is on.", 1, 1)


def test_a_loop_ends_at_the_step_limit():
    assistant, _, room = start(*[CALL] * 20)
    assert not assistant.respond("Light the hall").finished
    assert len(room.batches) == 8


def test_an_overflow_is_a_failure_and_an_engine_error_is_not():
    assistant, engine, _ = start(ContextOverflowError("too long"), EngineError("broken"))
    assert not assistant.respond("Light the hall").finished
    with pytest.raises(EngineError):
        assistant.respond("Try again")
    assert [message.role for message in engine.prompts[-1].messages] == ["system", "user"]
