"""What code decides about the next step, before the planner is asked."""

import re
from dataclasses import replace

from botplan.agent.checks.conditions import Finding
from botplan.agent.checks.given import scalars
from botplan.agent.checks.requests import (
    asks_again,
    asks_for_words,
    clauses,
    is_question,
    only_asks,
    only_gives_a_value,
)
from botplan.agent.checks.review import UNMET
from botplan.agent.checks.verbs import READING
from botplan.agent.further_calls import FurtherCalls
from botplan.agent.looking_up import GUESSED
from botplan.agent.moves import EAGER, KEEN, NEUTRAL, RELUCTANT, WARY, Brief, Plan, Stop
from botplan.agent.recovery import Recovery
from botplan.agent.relevance import options
from botplan.agent.routing import Routing
from botplan.agent.situation import Situation
from botplan.agent.wording import as_task, one_line
from botplan.core.transcript import Step
from botplan.core.words import keywords

_EMPTY_WORDS = READING.union(keywords("give tell know"))
_CONDITION = re.compile(r"\b(if|unless|provided|in case)\b", re.IGNORECASE)


class Policy:
    """With `steers`, code also takes the decisions that only a small local model needs taken for it."""

    def __init__(self, situation: Situation, steers: bool) -> None:
        self._now = situation
        self._progress = situation.progress
        self._steers = steers

    def next_move(self) -> Brief | Plan | Stop | Finding:
        """A Finding is to be judged if need be, and given to `after_finding`."""
        now, last = self._now, self._progress.last
        if not now.usable:
            return Stop()
        if last is None:
            return self._opening()
        if last.observation.startswith(UNMET):
            return self._after_refusal()
        if last.outcome in ("denied", "unknown") or (last.outcome == "invalid" and last.missing):
            return Stop()
        if untried := now.looking_up.next_searches(last):
            return Plan(last.task, untried[0])
        if last.observation == GUESSED:
            return Stop()
        if last.outcome == "ok":
            return self._after_success(last)
        if now.gate.is_waiting and last.outcome == "error" and now.gate.finding:
            return now.gate.finding
        return self._held_to_the_gate(Recovery(now).after_setback(last))

    def after_finding(self, finding: Finding) -> Brief | Step:
        """The deed, or the record that it is not to be done."""
        gate = self._now.gate
        allowed = gate.allows(finding)
        if allowed:
            return self._deed()
        if not self._steers:
            return Brief(self._now.usable, NEUTRAL)
        return gate.doubt(finding) if allowed is None else gate.refusal(finding)

    def _deed(self) -> Brief:
        gate = self._now.gate
        return Brief(gate.guarded, 0.0, as_task(gate.condition.deed), may_decline=not gate.is_named)

    def _opening(self) -> Brief | Plan:
        now, progress = self._now, self._progress
        text = progress.request.text
        asked_for = next((step for step in reversed(progress.job_steps) if step.missing), None)
        if self._steers and asked_for and only_gives_a_value(text):
            first = next(step for step in progress.job_steps if step.missing)
            if (waiting := first if progress.is_write(first) else asked_for).tool in now.usable:
                return Plan(waiting.task, waiting.tool)
        if now.gate.is_waiting and not now.gate.follows_a_deed:
            return self._check()
        if brief := now.looking_up.opening(now.usable):
            return brief
        best_fit = max(now.relevance.scores(keywords(text)).values())
        unasked = now.deeds if only_asks(text) and len(progress.all_requests) == 1 else frozenset()
        return self._held_to_the_gate(
            Brief(now.usable, KEEN if best_fit >= 1 else EAGER, unasked=unasked, unpointed=now.unasked)
        )

    def _check(self) -> Brief:
        """Where no read can show whether the condition holds, the deed is left to the user's approval."""
        now, test = self._now, one_line(self._now.gate.condition.test)
        if not now.gate.may_check or not now.readers:
            return self._deed()
        # A test that names nothing else is about the thing that the deed is done to.
        subjects = set() if now.relevance.about(keywords(test)) & now.readers else now.gate.guarded
        wanted = set().union(*(now.ids.needs[name] for name in subjects))
        favoured = frozenset(name for name in now.readers if now.ids.needs[name] & wanted)
        task = f"{as_task(test)[:-1]}?" if is_question(test) else f"Check whether {test}"
        return Brief(now.readers, 0.0, task, favoured=favoured, fallback=self._deed())

    def _held_to_the_gate(self, move: Brief | Plan | Stop) -> Brief | Plan | Stop:
        now = self._now
        if not isinstance(move, Brief) or not now.gate.is_waiting:
            return move
        allowed = move.allowed - now.gate.guarded if now.gate.follows_a_deed else move.allowed & now.readers
        return replace(move, allowed=allowed) if allowed else Stop()

    def _after_refusal(self) -> Brief | Stop:
        now, otherwise = self._now, self._now.gate.condition.otherwise
        if otherwise:
            return Brief(now.usable, 0.0, as_task(otherwise))
        return Brief(rest, NEUTRAL) if (rest := now.waiting - now.readers) else Stop()

    def _after_success(self, last: Step) -> Brief | Plan | Stop | Finding:
        now, progress = self._now, self._progress
        if self._steers and (elsewhere := self._where_else_to_look(last)):
            return Brief(elsewhere, 0.0, last.task)
        if progress.blocked and (latest := progress.blocked[-1]).tool in now.usable:
            return self._held_to_the_gate(Recovery(now).resume(latest, last))
        takers = now.takers_of(last) if now.is_only_a_pointer(last) else frozenset()
        if now.gate.is_waiting:
            if takers:
                return Brief(takers, 0.0, last.task, may_decline=False)
            return now.gate.finding or self._check()
        further = FurtherCalls(progress, now.tools)
        if self._steers and (plan := Routing(now).next_step() or further.next_read()):
            return plan
        if takers and self._steers and now.waiting <= now.readers and self._asks_for_more(last):
            return Brief(takers, 0.0, "Get the", may_decline=False)
        brief = self._further_brief(last, further)
        has_changed = any(step.outcome == "ok" and progress.is_write(step) for step in progress.steps)
        barred = now.unasked & now.deeds if has_changed else now.planted
        return replace(brief, allowed=brief.allowed - barred) if self._steers else brief

    def _where_else_to_look(self, last: Step) -> frozenset[str]:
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
