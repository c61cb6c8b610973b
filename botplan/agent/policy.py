"""What code decides about the next step, before any model is asked."""

import re
from dataclasses import dataclass
from typing import Literal

from botplan.agent.checks.progress import Progress
from botplan.agent.checks.provenance import is_free_text, is_moment
from botplan.agent.checks.requests import only_asks
from botplan.agent.checks.review import AMBIGUOUS
from botplan.agent.checks.verbs import DEEDS, READING
from botplan.agent.crew import Crew
from botplan.agent.looking_up import GUESSED, LookingUp
from botplan.agent.planner import Brief, Plan
from botplan.agent.relevance import described, only_looks
from botplan.agent.wording import one_line, parameter_list, parameter_schema
from botplan.core.text import to_json
from botplan.core.transcript import Step
from botplan.core.words import keywords, words

MOST_FAILURES = 3  # of one tool in one turn
MOST_LOOKUPS = 2  # for one tool's values
# The least odds of another task at which the planner is asked for one.
_KEEN, _EAGER, _NEUTRAL, _WARY, _RELUCTANT = 0.01, 0.1, 0.4, 0.7, 0.93
_EMPTY_WORDS = READING.union(keywords("give tell know"))
_OPENING_CONDITION = re.compile(r"(?:only )?(?:if|unless) (?!you\b|possible)([^,]{1,120}),", re.IGNORECASE)
_CONDITION = re.compile(r"\b(if|unless|provided|in case)\b", re.IGNORECASE)


@dataclass(frozen=True)
class Stop:
    reason: Literal["finished", "no_tool", "out_of_steps", "out_of_time", "cancelled"] = "finished"
    task: str = ""


class Policy:
    def __init__(self, progress: Progress, crew: Crew) -> None:
        self._progress = progress
        self._tools = crew.tools
        self._relevance = crew.planner.relevance
        self._ids = crew.planner.shortlist.ids
        self.looking_up = LookingUp(progress, crew.tools, crew.instructions)
        working = (name for name in crew.tools if progress.count(name, "error", "invalid") < MOST_FAILURES)
        self._usable = frozenset(working) - self.looking_up.barred()

    def next_move(self) -> Brief | Plan | Stop:
        progress, last = self._progress, self._progress.last
        if not self._usable:
            return Stop()
        if last is None:
            if (condition := _OPENING_CONDITION.match(progress.request.text)) and self._readers():
                return Brief(self._readers(), _KEEN, f"Check whether {one_line(condition[1])}")
            if brief := self.looking_up.opening(self._usable):
                return brief
            best_fit = max(self._relevance.scores(keywords(progress.request.text)).values())
            return Brief(self._usable, _KEEN if best_fit >= 1 else _EAGER)
        if last.outcome in ("denied", "unknown") or (last.outcome == "invalid" and last.missing):
            return Stop()
        if untried := self.looking_up.next_searches(last):
            return Plan(last.task, untried[0])
        if last.observation == GUESSED:
            return Stop()
        if last.outcome == "ok":
            return self._after_success(last)
        if last.outcome == "unsourced":
            return Stop() if progress.is_stray(last) else self._look_up(last)
        setbacks = progress.count(last.tool, "error", "invalid", "repeated")
        failure = next((step for step in progress.blocked if step.tool == last.tool), None)
        if last.outcome != "repeated" and setbacks == 1 and self._tools[last.tool].parameters["properties"]:
            return Plan(last.task, last.tool)
        if any(step.outcome == "unsourced" for step in progress.blocked) and not self._has_remedy(failure):
            return Stop()
        if failure and progress.count(last.tool, "repeated") < 2:
            return self._after_failure(failure, last)
        # A repeat mostly means that the work is done, unless a part of the request is still open.
        if sum(step.outcome == "repeated" for step in progress.steps) == 1 and (waiting := self.waiting()):
            return Brief(waiting, _NEUTRAL)
        return Stop()

    def _next_in_chain(self, last: Step) -> frozenset[str]:
        """The unused reads that take the id just found, if the request asks for more than was shown."""
        if self._progress.unaddressed() <= {*keywords(last.observation), *_EMPTY_WORDS}:
            return frozenset()
        used = {step.tool for step in self._progress.steps}
        return self._readers() & self._ids.users_of(last.tool) - used

    def _reads_within_reach(self) -> frozenset[str]:
        """The reads that the request points to and whose ids are at hand, unless it asks for a change too."""
        supplied = {name for step in self._progress.steps for name in self._ids.users_of(step.tool)}
        waiting = self.waiting() if supplied else frozenset()
        return waiting & supplied if waiting <= self._readers() else frozenset()

    def waiting(self) -> frozenset[str]:
        """The unused tools that fit a part of the request which nothing has dealt with yet."""
        used = {step.tool for step in self._progress.steps if step.outcome == "ok"}
        return (self._usable & self._relevance.about(self._progress.unaddressed())) - used - self.unasked()

    def _after_success(self, last: Step) -> Brief | Plan:
        progress = self._progress
        if progress.blocked and (latest := progress.blocked[-1]).tool in self._usable:
            if latest.outcome == "unsourced":
                return Plan(latest.task, latest.tool)
            if latest.outcome == "error" and progress.is_write(last):
                return Plan(latest.task, latest.tool, latest.arguments)
            return Brief(self._usable, _NEUTRAL)
        if progress.open_parts():
            threshold = 0.0
        elif (chain := self._next_in_chain(last)) and self.waiting() <= self._readers():
            return Brief(self._usable - {last.tool}, _KEEN, "Get the", self.unasked(), favoured=chain)
        elif asked_for := self._reads_within_reach():
            return Brief(asked_for, _KEEN)
        elif self.waiting():
            threshold = _NEUTRAL if _CONDITION.search(progress.request.text) else _EAGER
        else:
            threshold = _RELUCTANT if progress.is_write(last) or not progress.unaddressed() else _WARY
        return Brief(self._usable, threshold, unasked=self.unasked())

    def _after_failure(self, failure: Step, last: Step) -> Brief:
        allowed = self._usable - {failure.tool} if last.outcome == "repeated" else self._usable
        more_was_asked = self.waiting() & self._relevance.about(self._beyond(failure.tool))
        threshold = _EAGER if self._has_remedy(failure) else _NEUTRAL if more_was_asked else _RELUCTANT
        return Brief(allowed, threshold, unasked=self.unasked())

    def _has_remedy(self, failure: Step | None) -> bool:
        """Whether the error names something outside the call, such as a switch, that a tool deals with."""
        if failure is None:
            return False
        tool = self._tools[failure.tool]
        own = keywords(f"{tool.name} {parameter_list(tool, 200)} {to_json(failure.arguments)} error")
        outside = set(keywords(failure.observation)).difference(own)
        return bool(self._relevance.about(outside) & self._usable - {failure.tool})

    def _beyond(self, tool: str) -> set[str]:
        """The open keywords of the request that are not simply about this tool."""
        return self._progress.unaddressed() - set(keywords(described(self._tools[tool])))

    def unasked(self) -> frozenset[str]:
        """The tools that change something, and that neither the request nor an error points to."""
        texts = [request.text for request in self._progress.requests if not only_asks(request.text)]
        texts += [step.observation for step in self._progress.blocked if step.outcome == "error"]
        used = {step.tool for step in self._progress.job_steps if step.outcome != "pending"}
        return self._usable - self._readers() - self._relevance.about(keywords(" ".join(texts))) - used

    def _readers(self) -> frozenset[str]:
        return frozenset(name for name in self._usable if only_looks(self._tools[name]))

    def _look_up(self, step: Step) -> Brief | Stop:
        name, tool = step.missing[0], self._tools[step.tool]
        waiting = {blocked.tool for blocked in self._progress.blocked}
        if self._progress.count(step.tool, "unsourced") > MOST_LOOKUPS or len(waiting) > MOST_LOOKUPS:
            return Stop()
        if step.observation == AMBIGUOUS:
            return Stop()
        # A look-up that itself lacks a value is mostly a wrong turn, unless that value is an id.
        if len(waiting) > 1 and "id" not in words(name):
            return Stop()
        if any(is_free_text(missing, parameter_schema(tool, missing)) for missing in step.missing):
            return Stop()
        clues = self._beyond(tool.name)
        if is_moment(step.arguments.get(name)):  # words that went into the call say nothing about when
            clues -= DEEDS.union(keywords(f"make new {to_json(step.arguments)}"))
        readers = frozenset(
            other
            for other in self._readers() - waiting
            if name not in self._tools[other].parameters.get("required", ())
        )
        if not clues and "id" not in words(name):
            related = self._relevance.matching(keywords(name))
            readers &= {other for other in related if not self._tools[other].parameters["properties"]}
        suppliers = readers & self._ids.suppliers_for(tool.name) if "id" in words(name) else frozenset()
        return Brief(readers, 0.0, f"Find the {name}", favoured=suppliers) if readers else Stop()
