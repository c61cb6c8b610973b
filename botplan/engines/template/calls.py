"""The form of a model's tool calls, where it is a name and then the arguments as JSON."""

import json
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from botplan.core.text import to_json
from botplan.engines.prompts import ToolCall
from botplan.engines.template.running import ANSWER, LATER, TAG, USER, Template, Turn, between, turn

# These stand in a format's texts for what can vary.
GAP, ID = "\x00", "\x01"
VARYING = {GAP: r"[ \n]", ID: "[A-Za-z0-9]{9}"}

_NAME, _RESULT = "probe_tool", "ProbeResultText"
_PARAMETERS = {"type": "object", "properties": {"key": {"type": "string", "description": "A key."}}}
PROBE_TOOLS = [
    {"type": "function", "function": {"name": _NAME, "description": "A tool.", "parameters": _PARAMETERS}}
]
_PROBE_CALL = re.compile(rf'{_NAME}(.*?)\{{\s*"key":\s*"value"\s*\}}', re.DOTALL)
_EXAMPLE = re.compile(r'(<(\w+)>\s*\{"name": )<[^<>]*>(, "arguments": )<[^<>]*>(\}\s*</\2>)')
_LIST = re.compile(r"(<[^<>\s]+>) followed by a JSON list")


@dataclass(frozen=True)
class CallFormat:
    """opening NAME middle ARGUMENTS (separator NAME middle ARGUMENTS)* closing"""

    opening: str
    middle: str
    separator: str  # none: one call to a turn
    closing: str
    is_described_only: bool = False  # the template tells the model of it, but does not write past calls

    @property
    def marker(self) -> str:
        """What tells a call from text. Nothing, where a call is bare JSON."""
        if tag := TAG.match(self.opening):
            return tag[0]
        return "" if self.opening.startswith(("{", "[")) else self.opening

    def write(self, calls: Iterable[tuple[str, Any]]) -> str:
        bodies = (spelled(name) + self.middle + to_json(arguments) for name, arguments in calls)
        return self.opening + self.separator.replace(GAP, "\n").join(bodies) + self.closing

    def read(self, text: str, names: Collection[str]) -> tuple[ToolCall, ...]:
        """The whole calls in a text that was written under this format's grammar."""
        by_spelling = {spelled(name): name for name in names}
        named = f"({'|'.join(map(re.escape, by_spelling))}){_pattern(self.middle)}"
        head, later_head = (re.compile(_pattern(start) + named) for start in (self.opening, self.separator))
        calls, position = [], 0
        with suppress(ValueError, RecursionError):
            while match := head.match(text, position):
                arguments, position = json.JSONDecoder().raw_decode(text, match.end())
                calls.append(ToolCall(by_spelling[match[1]], arguments))
                head = later_head
        return tuple(calls)


def spelled(name: str) -> str:
    return to_json(name)[1:-1]


def call_id(message: int, number: int) -> str:
    return f"c{message % 10_000:04}n{number:03}"  # Mistral's templates want nine letters and digits


def listed_calls(calls: Sequence[tuple[str, Any]], message: int) -> list[dict[str, Any]]:
    return [
        {"id": call_id(message, number), "type": "function", "function": {"name": name, "arguments": values}}
        for number, (name, values) in enumerate(calls)
    ]


def lists_tools(template: Template) -> bool:
    return _NAME in template.probe([turn("user", USER)], tools=PROBE_TOOLS)


def call_format_of(template: Template, end: str) -> CallFormat | None:
    """`end` is the marker that ends an assistant's turn."""
    plain = template.probe(_chat(turn("assistant", ANSWER)), tools=PROBE_TOOLS)
    start = (between(plain, USER, ANSWER) or "").rstrip()
    written = [_written_turn(template, count) for count in (2, 1)]
    if not any(_NAME in text for text in written):
        return _described(plain + template.probe([turn("user", USER)], tools=PROBE_TOOLS))
    for text in written:
        body, is_ended, _ = text.removeprefix(start).partition(end)
        parts = _PROBE_CALL.split(body.strip())
        if not (text.startswith(start) and is_ended and len(parts) in (3, 5)) or _NAME in "".join(parts):
            continue
        opening, middle, closing = parts[0], parts[1], parts[-1]
        found = CallFormat(
            opening, middle, _loosened(parts[2], opening, closing) * (len(parts) == 5), closing
        )
        if opening and middle and len(set(parts[1::2])) == 1 and (found.marker or not found.separator):
            return found
    return None


def _chat(*turns: Turn) -> list[Turn]:
    return [turn("user", USER), *turns, turn("user", LATER)]


def _written_turn(template: Template, count: int) -> str:
    calls = listed_calls([(_NAME, {"key": "value"})] * count, 0)
    results = [turn("tool", _RESULT, tool_call_id=call["id"], name=_NAME) for call in calls]
    turns = _chat(turn("assistant", "", tool_calls=calls), *results, turn("assistant", ANSWER))
    text = between(template.probe(turns, tools=PROBE_TOOLS), USER, _RESULT) or ""
    return re.sub("|".join(call["id"] for call in calls), ID, text)


def _described(instructions: str) -> CallFormat | None:
    if example := _EXAMPLE.search(instructions):
        opening, closing = f'{example[1]}"', example[4]
        return CallFormat(opening, f'"{example[3]}', closing + GAP + opening, closing, is_described_only=True)
    if listing := _LIST.search(instructions):
        opening = f'{listing[1]}[{{"name": "'
        return CallFormat(opening, '", "arguments": ', '}, {"name": "', "}]", is_described_only=True)
    return None


def _loosened(separator: str, opening: str, closing: str) -> str:
    """A model that spaces its calls otherwise than the template must still be able to make the next."""
    is_repeat = closing and separator.removeprefix(closing).removesuffix(opening).strip() == ""
    return closing + GAP + opening if is_repeat else separator


def _pattern(text: str) -> str:
    return re.escape(text).replace(GAP, VARYING[GAP] + "{0,2}").replace(ID, VARYING[ID])
