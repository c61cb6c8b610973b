"""What a request still leaves to do after a call that succeeded."""

import re
from dataclasses import replace

from botplan.agent.checks.given import scalars
from botplan.agent.checks.requests import (
    asks_again,
    asks_for_words,
    clauses,
)
from botplan.agent.checks.verbs import READING
from botplan.agent.further_calls import FurtherCalls
from botplan.agent.moves import EAGER, KEEN, NEUTRAL, RELUCTANT, WARY, Brief, Plan
from botplan.agent.relevance import options
from botplan.agent.routing import Routing
from botplan.agent.situation import Situation
from botplan.agent.wording import as_task
from botplan.core.transcript import Step
from botplan.core.words import keywords

_EMPTY_WORDS = READING.union(keywords("give tell know"))
_CONDITION = re.compile(r"\b(if|unless|provided|in case)\b", re.IGNORECASE)


class GoingOn:
    def __init__(self, situation: Situation, steers: bool) -> None:
        self._now = situation
        self._progress = situation.progress
        self._steers = steers

    def after(self, last: Step) -> Brief | Plan:
        now, progress = self._now, self._progress
        further = FurtherCalls(progress, now.tools)
        if not self._steers:
            return self._further_brief(last, further)
        if plan := Routing(now).next_step() or further.next_read():
            return plan
        if (takers := now.pointed_to_by(last)) and now.waiting <= now.readers and self._asks_for_more(last):
            return Brief(takers, 0.0, "Get the", may_decline=False)
        brief = self._further_brief(last, further)
        has_changed = any(step.outcome == "ok" and progress.is_write(step) for step in progress.steps)
        return replace(
            brief, allowed=brief.allowed - (now.unasked & now.deeds if has_changed else now.planted)
        )

    def where_else_to_look(self, last: Step) -> frozenset[str]:
        """After a search that found nothing: the reads that know its word, or take it as an id."""
        now, sought = self._now, " ".join(map(str, scalars(last.arguments)))
        if last.result not in ([], {}) or self._progress.is_write(last) or now.ids.needs.get(last.tool):
            return frozenset()
        untried = now.readers - {step.tool for step in self._progress.steps}
        is_an_id = any(given.kind == "code" for given in self._progress.given.used_by(last.arguments))
        knowing = (name for name in untried if {*keywords(sought)} & {*keywords(options(now.tools[name]))})
        return frozenset(name for name in untried if is_an_id and now.ids.needs[name]).union(knowing)

    def _asks_for_more(self, last: Step) -> bool:
        """Whether the request has words that neither a call nor this result has dealt with."""
        return not self._progress.unaddressed() <= {*keywords(last.observation), *_EMPTY_WORDS}

    def _further_brief(self, last: Step, further: FurtherCalls) -> Brief:
        now, progress = self._now, self._progress
        planned = (
            s for s in progress.steps if s.outcome == "ok" and (progress.is_write(s) or not self._steers)
        )
        if any(map(further.has_listed_sibling, planned)):
            threshold = 0.0
        elif (chain := self._next_in_chain(last)) and now.waiting <= now.readers:
            return Brief(now.usable - {last.tool}, KEEN, "Get the", now.unasked, favoured=chain)
        elif asked_for := self._reads_within_reach():
            return Brief(asked_for, KEEN)
        elif part := self._open_part():
            return part
        elif further.may_have_sibling(last):
            threshold = EAGER
        elif now.waiting:
            threshold = NEUTRAL if _CONDITION.search(progress.request.text) else EAGER
        else:
            threshold = RELUCTANT if progress.is_write(last) or not progress.unaddressed() else WARY
        return Brief(now.usable, threshold, unasked=now.unasked)

    def _open_part(self) -> Brief | None:
        """A further clause that asks for the same again, or has an untouched name or id."""
        now, progress = self._now, self._progress
        untold = progress.untold_values
        done = [step for step in progress.steps if step.outcome == "ok"]
        for position, (start, clause) in list(enumerate(clauses(progress.request.text)))[1:]:
            inside = [given for given in progress.given.all if start <= given.start < start + len(clause)]
            named = [given for given in inside if given.kind in ("code", "name")]
            if any(step.task == as_task(clause) for step in progress.steps):
                continue
            if (
                self._steers
                and asks_again(clause)
                and len(done) <= position
                and not progress.is_write(done[-1])
            ):
                return Brief(now.readers, 0.0, as_task(clause), favoured=frozenset([done[-1].tool]))
            if named and set(named) <= set(untold):
                has_an_id = any(given.kind == "code" for given in named)
                allowed = now.readers if asks_for_words(clause) else now.usable
                by_id = frozenset(name for name in allowed - now.unasked if has_an_id and now.ids.needs[name])
                return Brief(allowed, EAGER, as_task(clause), now.unasked, by_id) if allowed else None
        is_open = any(given.kind in ("code", "name") for given in untold) and not now.waiting
        is_open = is_open and not FurtherCalls(progress, now.tools).may_have_sibling(done[-1])
        return Brief(now.usable - now.unasked, NEUTRAL) if is_open else None

    def _next_in_chain(self, last: Step) -> frozenset[str]:
        """The unused reads that take the id just found, if the request asks for more than was shown."""
        if not self._asks_for_more(last):
            return frozenset()
        used = {step.tool for step in self._progress.steps}
        return self._now.readers & self._now.ids.users_of(last.tool) - used

    def _reads_within_reach(self) -> frozenset[str]:
        """The reads that the request points to and whose ids are at hand, unless it asks for a change too."""
        now = self._now
        supplied = {name for step in self._progress.steps for name in now.ids.users_of(step.tool)}
        return now.waiting & supplied if supplied and now.waiting <= now.readers else frozenset()
