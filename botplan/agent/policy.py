"""What code decides about the next step, before any model is asked."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from botplan.agent.checks.progress import Progress
from botplan.agent.checks.provenance import is_free_text
from botplan.agent.limits import Limits
from botplan.agent.planner import Brief
from botplan.agent.wording import parameter_schema
from botplan.core.transcript import Step
from botplan.core.words import words
from botplan.tools.tool import Tool

MOST_FAILURES = 3  # of one tool in one turn
MOST_LOOKUPS = 2  # for one tool's values
_READING_VERBS = frozenset(
    {"get", "find", "search", "list", "look", "lookup", "read", "fetch", "query", "check", "show", "resolve"}
)


@dataclass(frozen=True)
class Redo:
    """Take up a step again: with the same arguments, or with a new translation."""

    step: Step
    same_arguments: bool = False


@dataclass(frozen=True)
class Stop:
    reason: Literal["finished", "no_tool", "out_of_steps", "out_of_time", "cancelled"] = "finished"
    task: str = ""


def next_move(progress: Progress, tools: Mapping[str, Tool], limits: Limits) -> Brief | Redo | Stop:
    last, blocked = progress.last, progress.blocked
    usable = frozenset(name for name in tools if progress.count(name, "error", "invalid") < MOST_FAILURES)
    if not usable:
        return Stop()
    if last is None:
        return Brief(usable)
    if last.outcome in ("denied", "unknown") or (last.outcome == "invalid" and last.missing):
        return Stop()
    if last.outcome == "unsourced":
        return _look_up(last, progress, tools)
    if last.outcome in ("error", "invalid"):
        if progress.count(last.tool, "error", "invalid", "repeated") == 1:
            return Redo(last)
        return Brief(usable)
    if last.outcome == "repeated":
        return _after_repeat(last, progress, usable)
    if blocked and (latest := blocked[-1]).tool in usable:
        if latest.outcome == "unsourced":
            return Redo(latest)
        if latest.outcome == "error" and progress.is_write(last):
            return Redo(latest, same_arguments=True)
    return Brief(
        usable, threshold=0.0 if progress.open_parts() and len(progress.steps) < limits.steps else 0.5
    )


def _after_repeat(last: Step, progress: Progress, usable: frozenset[str]) -> Brief | Stop:
    """A repeat mostly means that the work is done, unless something is known to be open."""
    if sum(step.outcome == "repeated" for step in progress.steps) > 1:
        return Stop()
    if any(step.outcome == "error" for step in progress.blocked):
        return Brief(usable - {last.tool})
    return Stop()


def _look_up(step: Step, progress: Progress, tools: Mapping[str, Tool]) -> Brief | Stop:
    name = step.missing[0]
    waiting = {blocked.tool for blocked in progress.blocked}
    sources = frozenset(
        tool.name
        for tool in tools.values()
        if tool.name not in waiting
        and (tool.effects == "read" or _READING_VERBS.intersection(words(tool.name)))
    )
    tries = progress.count(step.tool, "unsourced")
    if not sources or tries > MOST_LOOKUPS or len(waiting) > MOST_LOOKUPS:
        return Stop()
    if is_free_text(name, parameter_schema(tools[step.tool], name)):
        return Stop()
    return Brief(sources, threshold=0.0, task_start=f"Find the {name}")
