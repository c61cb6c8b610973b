import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.bench.dialects import Parsed, parse_output
from botplan.bench.suite import Function
from botplan.sandbox.interface import ToolCall

PROPERTIES = {"room": {"type": "string"}, "on": {"type": "boolean"}}
FUNCTIONS = [Function("home.lamp", "", {"properties": PROPERTIES}), Function("ping", "", {})]
ARGUMENTS = '{"room": "12", "on": true}'
CALL = '{"name": "home.lamp", "arguments": ' + ARGUMENTS + "}"
LAMP = ToolCall("home.lamp", {"room": "12", "on": True})


@pytest.mark.parametrize(
    "output",
    [
        f"<tool_call>[{CALL}]</tool_call>",
        f"Sure, I'll do that.\n<tool_call>\n{CALL}\n</tool_call>",
        f'<tool_call>[{CALL}, {{"name": "home.lamp", "argum',
        f"```json\n{CALL}\n```",
        f"[TOOL_CALLS][{CALL}]",
        f"[TOOL_CALLS]home.lamp[ARGS]{ARGUMENTS}",
        "<|python_tag|>" + CALL.replace("arguments", "parameters"),
        f"<function=home.lamp>{ARGUMENTS}</function>",
        "<function=home.lamp>\n<parameter=room>\n12\n</parameter>\n<parameter=on>\nTrue\n</parameter></function>",
        '<function name="home.lamp"><param name="room">12</param><param name="on">true</param></function>',
        '<|tool_call_start|>[home.lamp(room="12", on=True)]<|tool_call_end|>',
        "```tool_code\nhome.lamp('12', on=true)\n```",
        "{'name': 'home.lamp', 'arguments': {'room': '12', 'on': True,}}",
        json.dumps({"tool_calls": [{"function": {"name": "home.lamp", "arguments": ARGUMENTS}}]}),
        f'<think>Perhaps {{"name": "ping"}}</think>{CALL}',
    ],
)
def test_a_call_is_read_in_each_dialect(output):
    assert parse_output(output, FUNCTIONS) == Parsed((LAMP,))


def test_several_calls_keep_their_order_and_unknown_names():
    output = f'<tool_call>{{"name": "ping"}}</tool_call><tool_call>{CALL}; {{"name": "x", "arguments": null}}'
    assert parse_output(output, FUNCTIONS).calls == (ToolCall("ping", {}), LAMP, ToolCall("x", {}))


@pytest.mark.parametrize("text", ["It is on.", "Sure (really)", "42", 'Found {"name": "Ada"}', "ping"])
def test_words_are_not_calls(text):
    assert parse_output(text, FUNCTIONS) == Parsed(text=text)


def test_an_empty_list_is_no_call_and_a_broken_call_is_no_reply():
    assert parse_output("<tool_call>[]</tool_call>", FUNCTIONS) == Parsed()
    assert parse_output("No (sorry).\n<tool_call>[]</tool_call>", FUNCTIONS) == Parsed(text="No (sorry).")
    assert parse_output('<tool_call>[{"name": "ping", "arguments": {', FUNCTIONS) == Parsed(malformed=True)


VALUES = st.recursive(st.text() | st.integers() | st.booleans(), lambda inner: st.lists(inner, max_size=3))


@given(st.dictionaries(st.text(), VALUES, max_size=3))
def test_any_arguments_survive(arguments):
    output = f"<tool_call>{json.dumps([{'name': 'ping', 'arguments': arguments}])}</tool_call>"
    assert parse_output(output, FUNCTIONS).calls == (ToolCall("ping", arguments),)


@given(
    st.lists(st.sampled_from([*"{}[]()\"',:=\\\0 ", "ping", "name", "<tool_call>", CALL, "<function=", "1j"]))
)
def test_any_output_gives_calls_or_words_but_not_both(pieces):
    parsed = parse_output("".join(pieces), FUNCTIONS)
    assert bool(parsed.calls) + bool(parsed.text) + parsed.malformed <= 1
