"""An engine whose every prompt and output is added to a JSON Lines file."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import asdict
from datetime import datetime
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.private import append
from botplan.core.secrets import for_logging
from botplan.core.text import json_line
from botplan.engines.engine import Completion, Engine, Message, Prompt, Reading, ToolCall

FORMAT_VERSION = 1


class LoggedEngine(Engine):
    def __init__(self, engine: Engine, path: str | os.PathLike[str]) -> None:
        self._engine = engine
        self._path = Path(path).expanduser().absolute()
        self.name, self.context_size = engine.name, engine.context_size
        self.has_logits, self.is_tuned = engine.has_logits, engine.is_tuned
        self.has_native_tools, self.can_call = engine.has_native_tools, engine.can_call
        self._append("")

    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        ending: dict[str, Any] = {"finish": "interrupted"}
        output = ""
        try:
            with closing(self._engine.stream(prompt)) as stream:
                while True:
                    item = next(stream)
                    output += item if isinstance(item, str) else ""
                    yield item
        except StopIteration as end:
            completion: Completion = end.value
            output = completion.text
            ending = {
                "finish": completion.finish,
                "odds": {**completion.probabilities},
                "usage": asdict(completion.usage),
            } | _calls(completion.calls)
            return completion
        except BotplanError as error:
            ending = {"finish": "error", "error": str(error)}
            raise
        finally:
            self._record(prompt, {"output": output, **ending})

    def count_tokens(self, text: str) -> int:
        return self._engine.count_tokens(text)

    def remember(self, messages: Sequence[Message]) -> None:
        self._engine.remember(messages)

    def close(self) -> None:
        self._engine.close()

    def _record(self, prompt: Prompt, outcome: dict[str, Any]) -> None:
        record = {
            "version": FORMAT_VERSION,
            "time": datetime.now().astimezone().isoformat(timespec="milliseconds"),
            "role": prompt.role,
            "model": self.name,
            "messages": [{"role": m.role, "content": m.content} | _calls(m.calls) for m in prompt.messages],
            "prefill": prompt.prefill,
            **outcome,
        }
        self._append(json_line(for_logging(record)) + "\n")

    def _append(self, text: str) -> None:
        try:
            append(self._path, text.encode())
        except OSError as error:
            raise BotplanError(f"Cannot write the log {self._path}: {error.strerror}.") from error


def _calls(calls: Sequence[ToolCall]) -> dict[str, Any]:
    return {"calls": [*map(asdict, calls)]} if calls else {}
