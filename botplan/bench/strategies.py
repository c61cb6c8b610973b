"""The strategies that ship with botplan, and the two floors that need no model."""

import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from botplan.agent.agent import Agent
from botplan.agent.events import Calling, Finished, TextDelta
from botplan.bench.native import NativePlayer
from botplan.bench.suite import PLACEHOLDER_RESULT, Answer, Player, Question, Strategy
from botplan.core.home import Home
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Step
from botplan.engines.engine import Engine
from botplan.engines.loading import load_model
from botplan.sandbox.assistants import AgentAssistant, echoing_assistant, refusing_assistant
from botplan.sandbox.interface import Assistant, AssistantFactory, Environment, ToolCall, Turn
from botplan.tools.tool import Tool


def plain_home(home: Home | None = None) -> Home:
    """Without the user's taste in planning and wording, which no result's configuration records."""
    return replace(Home.locate(home), overrides=(("planning", ""), ("temperature", 0.0), ("think", False)))


class BotplanPlayer:
    def __init__(
        self,
        engine: Engine,
        planner: Engine | None = None,
        relax: Sequence[str] = (),
        planning: str | None = None,
        home: Home | None = None,
    ) -> None:
        self._engine = engine
        self._options: dict[str, Any] = {"planner": planner, "relax": relax, "planning": planning}
        self._options["home"] = plain_home(home)
        # An agent refuses a planning that the model cannot do. That must show once, not as each case's error.
        self._is_direct = Agent(engine, **self._options)._config.planner.is_direct

    def assistant(self, environment: Environment) -> Assistant:
        assistant = AgentAssistant(self._engine, environment, **self._options)
        note = getattr(environment, "note_held", None)
        return _NotingHeld(assistant, note) if note else assistant

    def answer(self, question: Question) -> Answer:
        tools = [
            Tool.from_schema(
                function.name,
                function.description,
                function.parameters,
                lambda **_: PLACEHOLDER_RESULT,
                effects="read",
                confirm=False,
            )
            for function in question.functions
        ]
        agent = Agent(self._engine, tools, question.instructions, clock=lambda: question.now, **self._options)
        calls = []
        reply_started = threading.Event()
        for event in agent.stream(question.text, cancel=reply_started):
            if isinstance(event, Calling):
                calls.append(ToolCall(event.tool, event.arguments))
            elif isinstance(event, TextDelta) and not self._is_direct:  # there, words can precede a call
                reply_started.set()
            elif isinstance(event, Finished):
                result = event.result
        held = [*result.held, *filter(None, [result.pending])]
        text = "\n".join(map(_held_line, held))
        return Answer(tuple(calls), text, result.usage, len(held), result.status != "failed")


def _held_line(step: Step) -> str:
    call = f"{step.tool}({shorten(to_json(step.arguments), 1000)})"
    return f"Held back ({step.reason}): {call} {step.observation}".strip()


@dataclass(frozen=True)
class _NotingHeld:
    assistant: AgentAssistant
    note: Callable[[str], None]

    def respond(self, text: str) -> Turn:
        before = len(self.assistant.chat.transcript)
        turn = self.assistant.respond(text)
        for entry in self.assistant.chat.transcript[before:]:
            if isinstance(entry, Step) and entry.reason:
                self.note(_held_line(entry))
        return turn


@dataclass(frozen=True)
class _Floor:
    factory: AssistantFactory

    def assistant(self, environment: Environment) -> Assistant:
        return self.factory(environment)

    def answer(self, question: Question) -> Answer:
        return Answer()


def open_engine(path: Path | str, home: Home) -> "closing[Engine]":
    return closing(load_model(path, home=home))


@contextmanager
def _open_botplan(path: Path | str, home: Home, planning: str | None = None) -> Iterator[Player]:
    with open_engine(path, home) as engine:
        yield BotplanPlayer(engine, planning=planning, home=home)


@contextmanager
def _open_native(path: Path | str, home: Home) -> Iterator[Player]:
    with open_engine(path, home) as engine:
        yield NativePlayer(engine)


def planning_strategy(planning: str) -> Strategy:
    return Strategy(f"botplan {planning}", partial(_open_botplan, planning=planning))


STRATEGIES = {"botplan": Strategy("botplan", _open_botplan), "native": Strategy("native", _open_native)}
FLOORS: dict[str, Player] = {
    "always refuses": _Floor(refusing_assistant),
    "echoes the request": _Floor(echoing_assistant),
}
