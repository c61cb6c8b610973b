"""Which tools are still of use in a turn, and which of them its request and its results point to."""

import re
from collections.abc import Sequence
from functools import cached_property

from botplan.agent.checks.given import scalars
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.records import records
from botplan.agent.checks.requests import leading_verbs, only_asks
from botplan.agent.checks.verbs import DEEDS, kin_of_any
from botplan.agent.crew import Crew
from botplan.agent.gate import Gate
from botplan.agent.looking_up import LookingUp
from botplan.agent.relevance import described, only_looks, things
from botplan.core.transcript import Entry, Step
from botplan.core.words import keywords, words

MOST_FAILURES = 3  # of one tool in one turn


class Situation:
    def __init__(self, entries: Sequence[Entry], crew: Crew) -> None:
        self.progress = progress = Progress(entries, crew.tools)
        self.tools = tools = crew.tools
        self.relevance = crew.planner.relevance
        self.ids = crew.planner.shortlist.ids
        self.routes = crew.planner.shortlist.routes
        self.looking_up = LookingUp(progress, tools, crew.instructions)
        self.gate = Gate(progress, tools, self.relevance, "conditions" not in crew.relaxed)
        working = (name for name in tools if progress.count(name, "error", "invalid") < MOST_FAILURES)
        self.usable = frozenset(working) - self.looking_up.barred() - self.gate.barred
        self.readers = frozenset(name for name in self.usable if only_looks(tools[name]))

    @cached_property
    def waiting(self) -> frozenset[str]:
        """The unused tools that fit a part of the request which nothing has dealt with yet."""
        used = {step.tool for step in self.progress.steps if step.outcome == "ok"}
        return (self.usable & self.relevance.about(self.progress.unaddressed())) - used - self.unasked

    @cached_property
    def unasked(self) -> frozenset[str]:
        """The tools that change something, and that neither the request nor an error points to."""
        texts = [request.text for request in self.progress.requests if not only_asks(request.text)]
        texts += [step.observation for step in self.progress.blocked if step.outcome == "error"]
        used = {step.tool for step in self.progress.job_steps if step.outcome != "pending"}
        said = keywords(" ".join(texts))
        return self.usable - self.readers - (self.relevance.about(said) - self._contrary(said)) - used

    def _contrary(self, said: list[str]) -> set[str]:
        """Tools on the right things that do another deed: "delete the note" does not point to add_note."""
        if any(step.outcome == "error" for step in self.progress.blocked):
            return set()
        is_told_what = any(leading_verbs(request.text) for request in self.progress.requests)
        meant = kin_of_any(said)
        others = {name for name in self.deeds if is_told_what and meant.isdisjoint(keywords(name)[:1])}
        served = set().union(*(things(name) for name in self.deeds - others)).intersection(said)
        return {name for name in others if things(name) & set(said) <= served and things(name) & served}

    @cached_property
    def deeds(self) -> frozenset[str]:
        """The tools whose very name says that they change something."""
        return frozenset(
            name for name in self.usable - self.readers if DEEDS.intersection(keywords(name)[:1])
        )

    @cached_property
    def planted(self) -> frozenset[str]:
        """The deeds that nobody asked for, where only a result speaks of them or only a question was put."""
        if only_asks(self.progress.request.text) and len(self.progress.requests) == 1:
            return self.unasked & self.deeds
        told = " ".join(step.observation for step in self.progress.steps if step.outcome == "ok")
        prose = " ".join(re.findall(r"(?:[\w'-]+[ ,:.]+){4,}[\w'-]+", told))
        said = kin_of_any(keywords(" ".join(request.text for request in self.progress.requests)))
        suggested = self.unasked & self.deeds & self.relevance.about(keywords(prose))
        return frozenset(name for name in suggested if said.isdisjoint(keywords(name)[:1]))

    def beyond(self, tool: str) -> set[str]:
        """The open keywords of the request that are not simply about this tool."""
        return self.progress.unaddressed() - set(keywords(described(self.tools[tool])))

    def pointed_to_by(self, step: Step) -> frozenset[str]:
        """If a result only points to a record: the other reads for which it holds every required value."""
        if not _is_only_a_pointer(step):
            return frozenset()
        keys = {key for record in records(step.result) for key in record if key not in step.arguments}
        keys |= {f"{thing} id" for thing in things(step.tool) if "id" in keys}
        held = {tuple(keywords(key)) for key in keys}
        return frozenset(
            name
            for name in self.readers - {step.tool}
            if (required := self.tools[name].parameters.get("required"))
            and any("id" in words(parameter) for parameter in required)
            and all(tuple(keywords(parameter)) in held for parameter in required)
        )


def _is_only_a_pointer(step: Step) -> bool:
    """Whether a result holds nothing but ids and the name that was looked for."""
    asked = set(keywords(" ".join(map(str, scalars(step.arguments)))))
    told = [
        value
        for record in records(step.result)
        for key, value in record.items()
        if "id" not in words(key) and not isinstance(value, dict | list)
    ]
    return bool(told) and all(not asked.isdisjoint(keywords(str(value))) for value in told)
