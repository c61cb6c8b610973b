"""An agent's fixed parts: each role's view, and what the roles work with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from botplan.agent.checks.sources import Sources
from botplan.agent.limits import Limits
from botplan.agent.view import Page, View
from botplan.core.transcript import Entry, Step
from botplan.engines.engine import Engine
from botplan.tools.tool import Tool


@dataclass(frozen=True)
class Crew:
    planner: View
    translator: View
    observer: View
    responder: View
    tools: Mapping[str, Tool]
    instructions: str
    limits: Limits
    approve: Callable[[Step], Any] | None

    @classmethod
    def of(
        cls,
        engines: Sequence[Engine],
        tools: Mapping[str, Tool],
        instructions: str,
        limits: Limits,
        approve: Callable[[Step], Any] | None = None,
    ) -> "Crew":
        """`engines` are the planner's, translator's, observer's and responder's."""
        views = {engine: View(engine, tools, instructions.strip(), limits) for engine in set(engines)}
        planner, translator, observer, responder = (views[engine] for engine in engines)
        return cls(planner, translator, observer, responder, tools, instructions, limits, approve)

    @property
    def views(self) -> list[View]:
        """One for each model that follows the conversation."""
        return list(dict.fromkeys([self.planner, self.translator, self.responder]))

    @property
    def observation_tokens(self) -> int:
        return min(view.observation_tokens for view in (self.observer, *self.views))

    def sources(self, page: Page, entries: Sequence[Entry], lenient: bool) -> Sources:
        """What a model no longer sees, it cannot have copied."""
        return Sources(entries[page.first_entry :], self.instructions, lenient)
