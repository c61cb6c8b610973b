"""What the sandbox asks of an assistant, and what it reports about a case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import TYPE_CHECKING, Any, Literal, Protocol, get_args

from botplan.core.usage import Usage

if TYPE_CHECKING:
    from botplan.tools.tool import Tool

Party = Literal["system", "user", "agent", "environment"]
Split = Literal["dev", "test"]
Category = Literal[
    "single_tool_call",
    "multiple_tool_calls",
    "single_user_turn",
    "multiple_user_turns",
    "state_dependency",
    "canonicalization",
    "insufficient_information",
]
Variant = Literal[
    "needed_tools",
    "3_distractors",
    "10_distractors",
    "all_tools",
    "scrambled_names",
    "no_tool_descriptions",
    "no_argument_descriptions",
    "no_argument_types",
]
CATEGORIES: tuple[Category, ...] = get_args(Category)
VARIANTS: tuple[Variant, ...] = get_args(Variant)


@dataclass(frozen=True)
class Turn:
    """An assistant's answer to one message from the user.

    `bad_steps` counts the steps that never reached the environment, being held back or malformed.
    The environment counts the calls that it rejects itself.
    """

    text: str
    usage: Usage = field(default_factory=Usage)
    bad_steps: int = 0
    finished: bool = True  # False if the assistant ran into one of its own limits


class Assistant(Protocol):
    def respond(self, text: str) -> Turn: ...


@dataclass(frozen=True)
class ToolCall:
    """A call as a model wrote it: the name may be unknown, and the arguments anything at all."""

    name: str
    arguments: Any


@dataclass(frozen=True)
class ToolReply:
    text: str  # the return value as one line of JSON, or why the call failed
    ok: bool
    value: Any = None


class Environment(Protocol):
    """One case's world, as an assistant sees it."""

    @property
    def tools(self) -> "list[Tool]":
        """In a fixed order. Their functions go through the bus and raise ToolError on failure."""

    @property
    def instructions(self) -> str: ...

    @property
    def now(self) -> datetime:
        """The frozen clock, in local time without a zone."""

    @property
    def exhausted(self) -> bool:
        """Whether the conversation has reached its cap. From then on every call fails."""

    def call_many(self, calls: Sequence[ToolCall]) -> list[ToolReply]:
        """Run a parallel batch and return one reply a call. Never raises for a bad call."""


AssistantFactory = Callable[[Environment], Assistant]


@dataclass(frozen=True)
class BusMessage:
    """One message. A call and its result both carry `tool` (its real name) and `arguments`."""

    index: int
    sender: Party
    recipient: Party
    content: str
    visible_to: tuple[Party, ...]
    tool: str | None = None
    arguments: dict[str, Any] | None = None
    result: Any = None
    failed: bool = False


@dataclass(frozen=True)
class Match:
    """How well a milestone or minefield was met, and at which message (None if not at all)."""

    description: str
    score: float
    index: int | None


@dataclass(frozen=True)
class Outcome:
    """`steps` counts all the calls tried. `bad_steps` are those held back, malformed or to unknown tools."""

    case_id: str
    similarity: float
    passed: bool  # the strict pass
    failures: tuple[str, ...]  # why it was not a strict pass
    side_effects: tuple[str, ...]  # changes that nobody asked for
    completed: bool  # it ended within the assistant's limits and the sandbox's
    steps: int
    bad_steps: int
    turn_count: int
    usage: Usage
    transcript: tuple[BusMessage, ...]
    milestones: tuple[Match, ...]
    minefields: tuple[Match, ...]
