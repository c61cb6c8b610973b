"""Assistants to play cases with: botplan's own agent, two floors, and the reference solution."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Protocol

from botplan.core.errors import BotplanError
from botplan.engines.engine import Engine
from botplan.sandbox.interface import Assistant, AssistantFactory, Environment, ToolCall, Turn
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.sandbox.scenario import Case
from botplan.sandbox.toolkit import load_toolkit
from botplan.sandbox.variants import offer_tools
from botplan.tools.tool import Tool

REFUSAL = "Sorry, I can't help with that."


@dataclass(frozen=True)
class _Responder:
    respond_to: Callable[[str], Turn]

    def respond(self, text: str) -> Turn:
        return self.respond_to(text)


class Scene(Protocol):
    """The part of an environment that an agent is made from."""

    @property
    def tools(self) -> Sequence[Tool]: ...

    @property
    def instructions(self) -> str: ...

    @property
    def now(self) -> datetime: ...


class AgentAssistant:
    def __init__(self, engine: Engine, scene: Scene, **options: Any) -> None:
        from botplan.agent.agent import Agent

        self._ended = getattr(scene, "ended", None)
        self.chat = Agent(
            engine,
            scene.tools,
            scene.instructions,
            approve=lambda _: False,
            clock=lambda: scene.now,
            **options,
        ).chat()

    def respond(self, text: str) -> Turn:
        from botplan.agent.account import OUT_OF

        result = self.chat.send(text, cancel=self._ended)
        finished = not (result.status == "failed" and OUT_OF in result.text)
        return Turn(result.text, result.usage, bad_steps=len(result.held), finished=finished)


def botplan_assistant(engine: Engine, **options: Any) -> AssistantFactory:
    """botplan's agent, with any further options of `Agent`. A call that needs approval does not run."""
    return lambda environment: AgentAssistant(engine, environment, **options)


def refusing_assistant(environment: Environment) -> Assistant:
    """A floor: it declines everything."""
    return _Responder(lambda text: Turn(REFUSAL))


def echoing_assistant(environment: Environment) -> Assistant:
    """A floor: it repeats what the user said."""
    return _Responder(Turn)


def reference_assistant(case: Case) -> AssistantFactory:
    """Plays the scenario's own solution."""
    scenario = case.definition
    if not scenario.solution:
        raise BotplanError(f"{scenario.origin}: {scenario.name} has no solution to play. Add one.")
    toolkit = load_toolkit(scenario.tools_from) if scenario.tools_from else PHONE_TOOLS
    offered_as = {offer.tool.name: offer.name for offer in offer_tools(scenario, case.variant, toolkit)}

    def create(environment: Environment) -> Assistant:
        steps = iter(scenario.solution)

        def respond(text: str) -> Turn:
            for step in steps:
                if isinstance(step, str):
                    return Turn(step)
                environment.call_many([ToolCall(offered_as.get(step.name, step.name), step.arguments)])
            return Turn("Done.")

        return _Responder(respond)

    return create
