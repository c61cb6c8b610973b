"""A scripted stand-in for a model, for testing an application's tools and flows without one."""

import re
import threading
from collections import deque
from collections.abc import Generator, Mapping
from dataclasses import dataclass, field
from typing import Any

from botplan.agent.moves import ANSWER
from botplan.agent.wording import NO_TOOL, in_words
from botplan.core.errors import CancelledError, ContextOverflowError, EngineError
from botplan.core.text import to_json
from botplan.core.usage import Usage
from botplan.engines.constraints import Json
from botplan.engines.engine import Completion, Engine, Prompt, Reading
from botplan.engines.recorded import RecordedEngine

__all__ = ["Call", "NoTool", "Pick", "RecordedEngine", "ScriptedEngine"]


@dataclass(frozen=True)
class Call:
    """The planner picks this tool, and the translator writes these arguments."""

    tool: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    task: str = ""


@dataclass(frozen=True)
class NoTool:
    """The planner finds no tool for the task."""

    task: str = ""


@dataclass(frozen=True)
class Pick:
    """The observer's query for a long result. Where none is scripted, code cuts the result by its words."""

    query: str


class ScriptedEngine(Engine):
    """Plays its script in order. A string is a reply, or the output of `generate`.

    The agent's checks apply as they do to a real model. When the agent takes up a call again, the next
    item gives the new arguments if it is a Call of that tool; otherwise the last ones are repeated.
    """

    name = "scripted"

    def __init__(self, *script: Call | NoTool | Pick | str, context_size: int = 4096) -> None:
        self.context_size = context_size
        self.prompts: list[Prompt] = []
        self._script = deque(script)
        self._latest: dict[str, Call] = {}
        self._planned: str | None = None
        self._lock = threading.Lock()

    def count_tokens(self, text: str) -> int:
        return (len(text) + 3) // 4

    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        read = self.count_tokens("".join(message.content for message in prompt.messages) + prompt.prefill)
        if read >= self.context_size:
            raise ContextOverflowError(
                f"The prompt is longer than the context of {self.context_size} tokens."
            )
        with self._lock:
            self.prompts.append(prompt)
            text = self._next_output(prompt)
        for piece in re.findall(r"\s*\S+|\s+", text):
            if prompt.should_stop():
                raise CancelledError
            yield piece
        return Completion(text, usage=Usage(tokens_read=read, tokens_generated=self.count_tokens(text)))

    def _next_output(self, prompt: Prompt) -> str:
        upcoming = self._script[0] if self._script else None
        if prompt.role == "planner":
            return to_json(self._plan(upcoming))
        if prompt.role == "observer":
            if not isinstance(upcoming, Pick):
                return ""
            self._script.popleft()
            return upcoming.query
        if prompt.role == "translator" and isinstance(prompt.constraint, Json):
            tool = prompt.constraint.label
            if self._planned != tool and isinstance(upcoming, Call) and upcoming.tool == tool:
                self._plan(upcoming)
            self._planned = None
            if tool in self._latest:
                return to_json(dict(self._latest[tool].arguments))
        while self._script and not isinstance(self._script[0], str):  # steps that the agent never got to
            self._script.popleft()
        if not self._script:
            raise EngineError(f"The script has nothing left for the {prompt.role}. Add a reply to it.")
        return str(self._script.popleft())

    def _plan(self, item: Call | NoTool | Pick | str | None) -> dict[str, str]:
        if isinstance(item, NoTool):
            self._script.popleft()
            return {"task": item.task, "tool": NO_TOOL}
        if not isinstance(item, Call):
            return {"task": "", "tool": ANSWER}
        self._script.popleft()
        self._latest[item.tool], self._planned = item, item.tool
        return {"task": item.task or f"Use {in_words(item.tool)}.", "tool": item.tool}
