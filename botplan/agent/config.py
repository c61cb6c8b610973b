"""An agent's fixed parts: each role's view, and what the roles work with."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from botplan.agent.checks import checks_without, relaxable
from botplan.agent.limits import Limits
from botplan.agent.planning.direct import DirectPlanner
from botplan.agent.planning.stepwise import StepwisePlanner
from botplan.agent.prompt.view import View
from botplan.agent.protocols import Check, Planner
from botplan.core.errors import BotplanError
from botplan.core.transcript import Step
from botplan.engines.engine import Engine
from botplan.models.profiles import profile_of
from botplan.tools.tool import Tool

PLANNERS: dict[str, Planner] = {"stepwise": StepwisePlanner(), "direct": DirectPlanner()}


@dataclass(frozen=True)
class ReplyStyle:
    """How replies are written. Plans and calls are always greedy."""

    temperature: float = 0.0
    thinks: bool = False
    top_p: float | None = None
    seed: int = 0


@dataclass(frozen=True)
class AgentConfig:
    planner: View
    translator: View
    observer: View
    responder: View
    tools: Mapping[str, Tool]
    instructions: str
    limits: Limits
    planning: Planner
    checks: Sequence[Check]
    relaxed: frozenset[str]
    approve: Callable[[Step], Any] | None
    style: ReplyStyle

    @classmethod
    def of(
        cls,
        engines: Sequence[Engine],
        tools: Mapping[str, Tool],
        instructions: str,
        limits: Limits,
        *,
        approve: Callable[[Step], Any] | None = None,
        relax: Iterable[str] = (),
        planning: str | None = None,
        style: ReplyStyle = ReplyStyle(),
        facts: Callable[[], list[str]] = list,
    ) -> "AgentConfig":
        """`engines` are the planner's, translator's, observer's and responder's."""
        relaxed, name = relaxable(relax), _planning(planning, engines)
        views = {
            e: View(e, tools, instructions.strip(), limits, name == "direct", facts) for e in set(engines)
        }
        planner, translator, observer, responder = (views[engine] for engine in engines)
        return cls(
            planner,
            planner if name == "direct" else translator,
            observer,
            responder,
            tools,
            instructions,
            limits,
            PLANNERS[name],
            checks_without(relaxed),
            relaxed,
            approve,
            style,
        )

    @property
    def views(self) -> list[View]:
        """One for each model that follows the conversation."""
        return list(dict.fromkeys([self.planner, self.translator, self.responder]))

    @property
    def observation_tokens(self) -> int:
        return min(view.observation_tokens for view in (self.observer, *self.views))


def _planning(chosen: str | None, engines: Sequence[Engine]) -> str:
    planner, translator, *_ = engines
    if not chosen:
        is_possible = planner.can_call and translator is planner and not planner.is_tuned
        return profile_of(planner.name).planning if is_possible else "stepwise"
    if chosen not in PLANNERS:
        raise BotplanError(f"There is no planning {chosen!r}. Choose from: {', '.join(PLANNERS)}.")
    if chosen == "direct" and not planner.can_call:
        raise BotplanError(
            f"{planner.name} has no tool format that botplan or its server can follow. Use stepwise "
            "planning, or a model that was trained for tools."
        )
    return chosen
