"""What can be decided about a turn's next step."""

from dataclasses import dataclass
from typing import Any, Literal

ANSWER = "(answer)"  # no tool can have this name
# The least odds of another task at which the planner is asked for one.
KEEN, EAGER, NEUTRAL, WARY, RELUCTANT = 0.01, 0.1, 0.4, 0.7, 0.93


@dataclass(frozen=True)
class Brief:
    """What code has decided about a step that the planner is to plan."""

    allowed: frozenset[str]
    threshold: float = 0.5  # 0 insists on a task
    task_start: str = ""
    unasked: frozenset[str] = frozenset()  # allowed, but nothing in the request points to them
    favoured: frozenset[str] = frozenset()  # they suit the request, whatever words their descriptions have
    may_decline: bool = True
    unpointed: frozenset[str] = frozenset()  # like `unasked`, but the task may yet point to them
    fallback: "Brief | None" = None  # for when the planner finds no tool


@dataclass(frozen=True)
class Plan:
    task: str
    tool: str  # a tool's name, ANSWER or NO_TOOL
    arguments: dict[str, Any] | None = None  # known already, so that no translator is needed
    confidence: float | None = None  # the planner's odds that a tool is needed at all, if it was asked


@dataclass(frozen=True)
class Stop:
    reason: Literal["finished", "no_tool", "out_of_steps", "out_of_time", "cancelled"] = "finished"
    task: str = ""
