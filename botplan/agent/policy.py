"""What code decides about the next step, before any model is asked."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from botplan.agent.checks.progress import Progress
from botplan.agent.checks.provenance import is_free_text
from botplan.agent.checks.verbs import READING, kin_of_any
from botplan.agent.planner import Brief, Plan
from botplan.agent.relevance import Relevance, described
from botplan.agent.wording import parameter_schema
from botplan.core.transcript import Step
from botplan.core.words import keywords, words
from botplan.tools.tool import Tool

MOST_FAILURES = 3  # of one tool in one turn
MOST_LOOKUPS = 2  # for one tool's values
# The least odds of another task at which the planner is asked for one.
_EAGER, _NEUTRAL, _RELUCTANT = 0.1, 0.4, 0.9
_CONDITION = re.compile(r"\b(if|unless|provided|in case)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Stop:
    reason: Literal["finished", "no_tool", "out_of_steps", "out_of_time", "cancelled"] = "finished"
    task: str = ""


class Policy:
    def __init__(self, progress: Progress, tools: Mapping[str, Tool], relevance: Relevance) -> None:
        self._progress = progress
        self._tools = tools
        self._relevance = relevance
        self._usable = frozenset(
            name for name in tools if progress.count(name, "error", "invalid") < MOST_FAILURES
        )

    def next_move(self) -> Brief | Plan | Stop:
        progress, last = self._progress, self._progress.last
        if not self._usable:
            return Stop()
        if last is None:
            fits = self._relevance.matching(keywords(progress.request.text))
            return Brief(self._usable, _EAGER if fits else _NEUTRAL)
        if last.outcome in ("denied", "unknown") or (last.outcome == "invalid" and last.missing):
            return Stop()
        if last.outcome == "ok":
            return self._after_success(last)
        if last.outcome == "unsourced":
            return Stop() if progress.is_stray(last) else self._look_up(last)
        setbacks = progress.count(last.tool, "error", "invalid", "repeated")
        failure = next((step for step in progress.blocked if step.tool == last.tool), None)
        if last.outcome != "repeated" and setbacks == 1 and self._tools[last.tool].parameters["properties"]:
            return Plan(last.task, last.tool)
        if failure and progress.count(last.tool, "repeated") < 2:
            others = self._usable - {last.tool}
            remedies = others.intersection(self._relevance.matching(keywords(failure.observation)))
            return Brief(
                others if last.outcome == "repeated" else self._usable, _EAGER if remedies else _NEUTRAL
            )
        # A repeat mostly means that the work is done, unless a part of the request is still open.
        if sum(step.outcome == "repeated" for step in progress.steps) == 1 and (waiting := self.waiting()):
            return Brief(waiting, _NEUTRAL)
        return Stop()

    def waiting(self) -> frozenset[str]:
        """The unused tools that fit a part of the request which nothing has dealt with yet."""
        used = {step.tool for step in self._progress.steps if step.outcome == "ok"}
        return self._usable.intersection(self._relevance.matching(self._progress.unaddressed())) - used

    def _after_success(self, last: Step) -> Brief | Plan:
        progress = self._progress
        if progress.blocked and (latest := progress.blocked[-1]).tool in self._usable:
            if latest.outcome == "unsourced":
                return Plan(latest.task, latest.tool)
            if latest.outcome == "error" and progress.is_write(last):
                return Plan(latest.task, latest.tool, latest.arguments)
            return Brief(self._usable, _NEUTRAL)
        asked = {word for request in progress.requests for word in keywords(request.text)}
        pointed_at = set(self._relevance.matching(asked | kin_of_any(asked)))
        unasked = frozenset(n for n in self._usable - pointed_at if self._tools[n].effects == "write")
        if progress.open_parts():
            threshold = 0.0
        elif self.waiting():
            threshold = _NEUTRAL if _CONDITION.search(progress.request.text) else _EAGER
        else:
            threshold = _RELUCTANT if progress.is_write(last) or not progress.unaddressed() else _NEUTRAL
        return Brief(self._usable, threshold, unasked=unasked)

    def _look_up(self, step: Step) -> Brief | Stop:
        name, tool = step.missing[0], self._tools[step.tool]
        schema = parameter_schema(tool, name)
        waiting = {blocked.tool for blocked in self._progress.blocked}
        if self._progress.count(step.tool, "unsourced") > MOST_LOOKUPS or len(waiting) > MOST_LOOKUPS:
            return Stop()
        # A look-up that itself lacks a value is mostly a wrong turn, unless that value is an id.
        if is_free_text(name, schema) or (len(waiting) > 1 and "id" not in words(name)):
            return Stop()
        readers = {
            other.name
            for other in self._tools.values()
            if other.effects == "read" or not READING.isdisjoint(keywords(other.name))
        }
        if not self._progress.unaddressed() - set(keywords(described(tool))):  # nothing to search by
            readers &= set(self._relevance.matching(keywords(name)))
        readers = readers.intersection(self._usable) - waiting
        return Brief(frozenset(readers), 0.0, f"Find the {name}") if readers else Stop()
