"""One query's environment. It ends the case as soon as the outcome is certain."""

import threading
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cached_property, partial
from typing import Any

from botplan.agent.planning.relevance import Relevance
from botplan.agent.planning.shortlist import Shortlist
from botplan.bench.restbench.data import Query, progress
from botplan.bench.restbench.replay import Replay
from botplan.core.errors import ToolError
from botplan.core.text import shorten, to_json
from botplan.sandbox.interface import BusMessage, ToolCall, ToolReply
from botplan.tools.tool import Tool

SPARE_CALLS = 2
RESULT_LENGTH = 900  # characters of JSON: about the 300 tokens that botplan's planner gets of a result
_SCHEMA_LENGTH = 1200
_CUTS = ((5, 200), (3, 100), (3, 40), (2, 40), (1, 40))  # items of a list, characters of a text


class QueryEnvironment:
    instructions = ""
    now = datetime(2025, 1, 15, 9, 0)

    def __init__(self, query: Query, tools: Sequence[Tool], replay: Replay) -> None:
        self._query = query
        self._replay = replay
        self._tools = {tool.name: tool for tool in tools}
        self.tools = [
            replace(tool, function=partial(self._call_by_keywords, tool), confirm=False) for tool in tools
        ]
        self.ended = threading.Event()
        self.transcript = [BusMessage(0, "user", "agent", query.text, ("user", "agent"))]
        self.message_of_call: list[int] = []  # for each call in the server's log
        self.bad_calls = 0

    @property
    def exhausted(self) -> bool:
        return self.ended.is_set()

    @cached_property
    def shortlist(self) -> list[Tool]:
        """For a strategy that shows whole schemas, and has no shortlist of its own."""
        return list(map(_compact, Shortlist(self._tools, Relevance(self._tools)).best(self._query.text)))

    def call_many(self, calls: Sequence[ToolCall]) -> list[ToolReply]:
        replies = []
        for call in calls:
            try:
                replies.append(ToolReply(cut(value := self._call(call)), True, value))
            except ToolError as error:
                replies.append(ToolReply(str(error), False))
        return replies

    def note_held(self, text: str) -> None:
        """A call that the agent wrote, and that never got here."""
        self.transcript.append(BusMessage(len(self.transcript), "system", "agent", text, ("agent",)))

    def _call_by_keywords(self, tool: Tool, /, **arguments: Any) -> Any:
        return self._call(ToolCall(tool.name, arguments))

    def _call(self, call: ToolCall) -> Any:
        if self.exhausted:
            raise ToolError("The case is over.")
        log, gold = self._replay.log, self._query.gold
        self._note(f"{call.name}({to_json(call.arguments)})", is_call=True)
        asked_at, logged = len(self.transcript) - 1, len(log)
        try:
            if call.name not in self._tools or not isinstance(call.arguments, Mapping):
                raise ToolError(f"There is no tool {call.name} that takes these arguments.")
            result = self._tools[call.name].invoke(call.arguments)
        except ToolError as error:
            self._note(str(error), failed=True)
            raise
        finally:
            self.message_of_call += [asked_at] * (len(log) - logged)
            self.bad_calls += len(log) == logged
            to_go = len(gold) - len(progress(gold, log))
            if not to_go or len(log) + to_go > len(gold) + SPARE_CALLS:
                self.ended.set()
        self._note(cut(result))
        return None if self.exhausted else result  # nobody should spend time on the last result

    def _note(self, text: str, is_call: bool = False, failed: bool = False) -> None:
        message = BusMessage(len(self.transcript), "agent", "environment", text, ("agent", "environment"))
        reply = replace(message, sender="environment", recipient="agent", failed=failed)
        self.transcript.append(message if is_call else reply)


def cut(result: Any) -> str:
    """The start of each list and text. Plain fields come first, so that ids and names survive."""
    for items, length in _CUTS:
        if len(text := to_json(_pruned(result, items, length, 3))) <= RESULT_LENGTH:
            break
    return shorten(text, RESULT_LENGTH)


def _pruned(value: Any, items: int, length: int, depth: int) -> Any:
    if isinstance(value, list):
        return [_pruned(item, items, length, depth - 1) for item in value[:items]]
    if isinstance(value, dict):
        keys = sorted(value, key=lambda key: isinstance(value[key], dict | list))
        kept = (key for key in keys if depth > 1 or not isinstance(value[key], dict | list))
        return {key: _pruned(value[key], items, length, depth - 1) for key in kept}
    return shorten(value, length) if isinstance(value, str) else value


def _compact(tool: Tool) -> Tool:
    """A very long schema loses its descriptions, as it does for botplan's translator."""
    if len(to_json(tool.parameters)) <= _SCHEMA_LENGTH:
        return tool
    properties = {
        name: {key: value for key, value in schema.items() if key != "description"}
        for name, schema in tool.parameters["properties"].items()
    }
    return replace(tool, parameters=tool.parameters | {"properties": properties})
