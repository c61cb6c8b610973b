"""An agent's fixed parts: each role's view, and what the roles work with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from botplan.agent.checks.sources import Sources
from botplan.agent.limits import Limits
from botplan.agent.view import Page, View
from botplan.core.errors import BotplanError
from botplan.core.transcript import Entry, Step
from botplan.engines.engine import Engine
from botplan.tools.tool import Tool

CHECKS = ("sources", "suitability", "conditions", "repairs", "replies", "steering")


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
    relaxed: frozenset[str] = frozenset()

    @classmethod
    def of(
        cls,
        engines: Sequence[Engine],
        tools: Mapping[str, Tool],
        instructions: str,
        limits: Limits,
        approve: Callable[[Step], Any] | None = None,
        relaxed: Iterable[str] = (),
    ) -> "Crew":
        """`engines` are the planner's, translator's, observer's and responder's."""
        views = {engine: View(engine, tools, instructions.strip(), limits) for engine in set(engines)}
        planner, translator, observer, responder = (views[engine] for engine in engines)
        return cls(
            planner,
            translator,
            observer,
            responder,
            tools,
            instructions,
            limits,
            approve,
            checks_named(relaxed),
        )

    @property
    def views(self) -> list[View]:
        """One for each model that follows the conversation."""
        return list(dict.fromkeys([self.planner, self.translator, self.responder]))

    @property
    def observation_tokens(self) -> int:
        return min(view.observation_tokens for view in (self.observer, *self.views))

    def sources(self, page: Page, entries: Sequence[Entry], lenient: bool, tool: str = "") -> Sources:
        """What a model no longer sees, it cannot have copied."""
        return Sources(entries[page.first_entry :], self.instructions, lenient, tool)

    @property
    def judge(self) -> Engine:
        """For small questions. A tuned planner knows its own prompt alone."""
        return (self.translator if self.planner.engine.is_tuned else self.planner).engine

    @property
    def steers(self) -> bool:
        """A model without odds is mostly a large one behind a server, and is left to plan for itself."""
        return self.planner.engine.has_logits and "steering" not in self.relaxed


def checks_named(names: Iterable[str]) -> frozenset[str]:
    chosen = frozenset([names] if isinstance(names, str) else names)
    if unknown := [name for name in chosen if name not in (*CHECKS, "all")]:
        raise BotplanError(
            f"There is no check {unknown[0]!r} to relax. Choose from: {', '.join(CHECKS)}, all."
        )
    return frozenset(CHECKS) if "all" in chosen else chosen
