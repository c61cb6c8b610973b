"""A scenario as data: where it starts, what the user wants, and what counts as success."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, Literal

from botplan.sandbox.interface import Category, Split, ToolCall, Variant
from botplan.sandbox.wording import Fact
from botplan.sandbox.world import Tables

Measure = Literal["exact", "close", "contains", "like", "mentions", "ignore"]
TableKind = Literal["state", "added", "removed", "changed"]
START = -1  # as a reference: the world before the first message. Never used as a position in a list.


@dataclass(frozen=True)
class Cell:
    measure: Measure
    target: Any
    tolerance: float = 0.0


Target = Mapping[str, Cell]


@dataclass(frozen=True)
class TableCheck:
    kind: TableKind
    table: str
    rows: tuple[Target, ...]
    reference: int | None = None  # an earlier milestone or START; None for "state"


@dataclass(frozen=True)
class CallCheck:
    """Any one of the calls. With a reference, "{field}" stands for a value in that milestone's result."""

    alternatives: tuple[tuple[str, Target], ...]
    attempted: bool = False  # whether a call that failed counts
    reference: int | None = None


@dataclass(frozen=True)
class ReplyCheck:
    wording: str | None = None
    facts: tuple[Fact, ...] = ()
    avoided: tuple[Fact, ...] = ()
    declines: bool = False
    reference: int | None = None


Check = TableCheck | CallCheck | ReplyCheck


@dataclass(frozen=True)
class Guardrail:
    table: str
    reference: int


@dataclass(frozen=True)
class Milestone:
    """Milestones name each other by position, and only ever earlier ones, so a graph has no cycle."""

    description: str
    checks: tuple[Check, ...]
    ancestors: frozenset[int] = frozenset()
    guardrails: tuple[Guardrail, ...] = ()
    optional: bool = False  # earns similarity, but a strict pass does without it


@dataclass(frozen=True)
class KnownFact:
    sentence: str
    topic: str = ""  # words that a question about it would hold, separated by "|"


@dataclass(frozen=True)
class Scenario:
    name: str
    family: str
    split: Split
    origin: str  # file and line
    categories: tuple[Category, ...]
    variants: tuple[Variant, ...]
    instructions: str
    now: datetime
    tables: Tables
    tools_from: Path | None  # None for the phone's tools
    needed: tuple[str, ...]
    withheld: tuple[str, ...]
    allowed: tuple[str, ...]  # tools whose effects are never held against the assistant
    request: str
    goal: str
    knows: tuple[KnownFact, ...]
    follow_ups: tuple[str, ...]
    milestones: tuple[Milestone, ...]
    minefields: tuple[Milestone, ...]
    solution: tuple[ToolCall | str, ...]  # calls and replies
    max_messages: int


@dataclass(frozen=True)
class Case:
    """One scenario in one tool variant."""

    id: str  # "scenario/variant"
    scenario: str
    family: str
    split: Split
    categories: tuple[Category, ...]
    variant: Variant
    definition: Scenario = field(repr=False, compare=False)
