"""All that the loop knows of planners and checks."""

from collections.abc import Generator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from botplan.agent.events import Event
from botplan.core.transcript import Call, Reason

if TYPE_CHECKING:
    from botplan.agent.speaking import Speech
    from botplan.agent.turn import Turn


@dataclass(frozen=True)
class Answer:
    """No more calls. `unserved` is a task for which the planner found no tool."""

    unserved: str | None = None
    speech: "Speech | None" = None  # where the planner's own output was the reply


class Planner(Protocol):
    def next(self, turn: "Turn") -> Generator[Event, None, list[Call] | Answer]: ...


@dataclass(frozen=True)
class Pass:
    pass


@dataclass(frozen=True)
class SendBack:
    """The model reads `why` and decides again. `missing` are the parameters to look up."""

    reason: Reason
    why: str
    missing: tuple[str, ...] = ()
    guessed: tuple[str, ...] = ()


@dataclass(frozen=True)
class Ask:
    """The turn ends with a question for these parameters' values."""

    reason: Reason
    why: str
    missing: tuple[str, ...]
    question: str


@dataclass(frozen=True)
class Confirm:
    """The call runs exactly as shown, if the user agrees."""

    reason: Reason
    why: str = ""


Verdict = Pass | SendBack | Ask | Confirm


class Check(Protocol):
    name: str

    def review(self, call: Call, turn: "Turn") -> Verdict: ...
