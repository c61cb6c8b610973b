"""The runner's two seams: a suite sets and scores cases, and a strategy answers them."""

import hashlib
import json
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Protocol

from botplan.core.home import Home
from botplan.core.usage import Usage
from botplan.engines.engine import Engine
from botplan.sandbox.interface import Assistant, Environment, Outcome, ToolCall


@dataclass(frozen=True)
class Item:
    """A case as the runner knows it."""

    id: str
    fingerprint: str  # changes with anything in the case that could change its result
    group: str  # cases of one group, such as a scenario's variants, are not independent
    categories: tuple[str, ...]
    variant: str = ""
    tools: tuple[str, ...] = ()


@dataclass(frozen=True)
class Function:
    name: str
    description: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True)
class Question:
    """One request whose answer is the calls that it leads to."""

    text: str
    functions: tuple[Function, ...]
    instructions: str
    now: datetime


@dataclass(frozen=True)
class Answer:
    calls: tuple[ToolCall, ...] = ()
    text: str = ""  # whatever else is worth showing in the transcript
    usage: Usage = field(default_factory=Usage)
    bad_steps: int = 0
    finished: bool = True


# What a strategy's tools return where only the calls are scored.
PLACEHOLDER_RESULT = "Done."


class Player(Protocol):
    """A strategy with its model loaded."""

    def assistant(self, environment: Environment) -> Assistant: ...

    def answer(self, question: Question) -> Answer: ...


@dataclass(frozen=True)
class Strategy:
    """`open` runs in another process, so it must be a function that can be imported there."""

    name: str
    open: Callable[[Any, Home], AbstractContextManager[Player]]  # given a file's Path, or a server's URL
    version: str = ""  # of any code outside botplan


class Suite(Protocol):
    """Suites are sent to another process, which loads their cases again."""

    @property
    def name(self) -> str: ...

    @property
    def scope(self) -> str:
        """Which of its cases, in a few words."""

    @property
    def stateful(self) -> bool:
        """Whether similarity, side effects and turns mean anything beside the pass rate."""

    def items(self) -> Sequence[Item]: ...

    def play(self, item: Item, player: Player, user: Engine | None = None) -> Outcome: ...


def digest(*parts: Any) -> str:
    return hashlib.sha256(json.dumps(parts, default=str).encode()).hexdigest()[:16]
