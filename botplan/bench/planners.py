"""botplan's agent with another model as its planner."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol

from botplan.agent.agent import Agent
from botplan.agent.responder import OUT_OF
from botplan.bench.strategies import open_engine
from botplan.bench.suite import Answer, Player, Question, Strategy
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.engines.engine import Engine
from botplan.models.info import file_sha256
from botplan.models.store import ModelFile
from botplan.sandbox.interface import Assistant, Environment, Turn
from botplan.tools.tool import Tool


class Scene(Protocol):
    """The part of an environment that an agent is made from."""

    @property
    def tools(self) -> Sequence[Tool]: ...

    @property
    def instructions(self) -> str: ...

    @property
    def now(self) -> datetime: ...


class PlannedAssistant:
    """Calls that need approval get it."""

    def __init__(self, scene: Scene, model: Engine, planner: Engine) -> None:
        tools, now = scene.tools, scene.now
        agent = Agent(
            model, tools, scene.instructions, planner=planner, approve=lambda _: True, clock=lambda: now
        )
        self.chat = agent.chat()

    def respond(self, text: str) -> Turn:
        result = self.chat.send(text)
        ran_out = result.status == "failed" and OUT_OF in result.text
        return Turn(result.text, result.usage, len(result.held), finished=not ran_out)


@dataclass(frozen=True)
class _PlannedPlayer:
    model: Engine
    planner: Engine

    def assistant(self, environment: Environment) -> Assistant:
        return PlannedAssistant(environment, self.model, self.planner)

    def answer(self, question: Question) -> Answer:
        raise BotplanError("Only the sandbox takes another planner.")


@contextmanager
def _open(planner_path: Path, path: Path | str, home: Home) -> Iterator[Player]:
    with open_engine(path, home) as model:
        if planner_path == path:
            yield _PlannedPlayer(model, model)
        else:
            with open_engine(planner_path, home) as planner:
                yield _PlannedPlayer(model, planner)


def planner_strategy(planner: ModelFile, home: Home) -> Strategy:
    version = file_sha256(planner.path, home)[:16]
    return Strategy(f"planned by {planner.name}", partial(_open, planner.path), version)
