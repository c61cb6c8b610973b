"""The protocol's tool calls to and from text, which is how an engine's callers hold them."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import takewhile
from typing import Any

from botplan.core.text import to_json
from botplan.engines.engine import Message

_CALL = re.compile(r"^<tool_call>(\{.*\})</tool_call>$", re.MULTILINE)


class ToolFormat:
    def __init__(self, tools: Sequence[Mapping[str, Any]]) -> None:
        self._sent: dict[str, str] = {}
        for tool in tools:
            name = tool["function"]["name"]
            plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:56]  # all that OpenAI allows in a name
            self._sent[name] = f"{plain}_{len(self._sent)}" if plain in self._sent.values() else plain
        self.definitions = [
            {**tool, "function": {**tool["function"], "name": self._sent[tool["function"]["name"]]}}
            for tool in tools
        ]

    def as_text(self, calls: Iterable[tuple[str, str]]) -> str:
        """From each call's name and arguments."""
        names = {sent: name for name, sent in self._sent.items()}
        lines = []
        for name, arguments in calls:
            try:
                call = to_json({"name": names.get(name, name), "arguments": json.loads(arguments or "{}")})
            except (ValueError, RecursionError):
                call = f"{{{name}"  # unreadable, as it was
            lines.append(f"<tool_call>{call}</tool_call>")
        return "\n".join(lines)

    def turns(self, messages: Sequence[Message]) -> list[dict[str, Any]]:
        turns: list[dict[str, Any]] = []
        waiting: list[str] = []
        for index, message in enumerate(messages):
            turn: dict[str, Any] = {"role": message.role, "content": message.content}
            if message.role == "assistant" and self._sent:
                results = list(takewhile(lambda later: later.role == "tool", messages[index + 1 :]))
                calls = self._calls(message.content, index)
                if calls and len(calls) == len(results):
                    turn |= {"content": _CALL.sub("", message.content).strip(), "tool_calls": calls}
                    waiting = [call["id"] for call in calls]
            elif message.role == "tool" and waiting:
                turn["tool_call_id"] = waiting.pop(0)
            elif message.role == "tool":  # the server left the call as text, and knows no id for it
                turn = {"role": "user", "content": f"<tool_response>{message.content}</tool_response>"}
                if turns and turns[-1]["role"] == "user":
                    turn["content"] = f"{turns.pop()['content']}\n{turn['content']}"
            turns.append(turn)
        return turns

    def _calls(self, text: str, turn: int) -> list[dict[str, Any]]:
        try:
            return [
                {
                    "id": f"c{turn:04}n{number:03}",  # Mistral's templates want nine letters and digits
                    "type": "function",
                    "function": {
                        "name": self._sent.get(call["name"], call["name"]),
                        "arguments": to_json(call["arguments"]),
                    },
                }
                for number, call in enumerate(map(json.loads, _CALL.findall(text)))
            ]
        except (ValueError, LookupError, TypeError, RecursionError):
            return []
