"""What code decides about the next step, before the planner is asked."""

from dataclasses import replace

from botplan.agent.checks.conditions import Finding
from botplan.agent.checks.requests import (
    follows_up,
    is_a_pleasantry,
    is_question,
    only_asks,
    only_gives_a_value,
    verdict_in,
)
from botplan.agent.checks.review import IN_DOUBT, UNMET
from botplan.agent.going_on import GoingOn
from botplan.agent.looking_up import GUESSED
from botplan.agent.moves import EAGER, KEEN, NEUTRAL, Brief, Plan, Stop
from botplan.agent.recovery import Recovery
from botplan.agent.situation import Situation
from botplan.agent.wording import as_task, one_line
from botplan.core.transcript import Step
from botplan.core.words import keywords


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

    def _opening(self) -> Brief | Plan | Stop:
        now, progress = self._now, self._progress
        text = progress.request.text
        if (
            progress.job_steps
            and progress.job_steps[-1].observation.startswith(IN_DOUBT)
            and now.gate.guarded
        ):
            verdict = verdict_in(text)
            if verdict is not None:
                return self._deed() if verdict else Stop()
        if self._steers and is_a_pleasantry(text):
            return Stop()
        asked_for = next((step for step in reversed(progress.job_steps) if step.missing), None)
        if self._steers and asked_for and only_gives_a_value(text):
            first = next(step for step in progress.job_steps if step.missing)
            if (waiting := first if progress.is_write(first) else asked_for).tool in now.usable:
                return Plan(waiting.task, waiting.tool)
        if now.gate.is_waiting and not now.gate.follows_a_deed:
            return self._check()
        if brief := now.looking_up.opening(now.usable):
            return brief
        if self._steers and follows_up(text) and (again := self._last_used()):
            return Brief(now.usable, KEEN, favoured=again)
        best_fit = max(now.relevance.scores(keywords(text)).values())
        unasked = now.deeds if only_asks(text) and len(progress.all_requests) == 1 else frozenset()
        return self._held_to_the_gate(
            Brief(now.usable, KEEN if best_fit >= 1 else EAGER, unasked=unasked, unpointed=now.unasked)
        )

    def _last_used(self) -> frozenset[str]:
        used = [step.tool for step in self._progress.all_steps if step.outcome == "ok"]
        return self._now.usable.intersection(used[-1:])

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
        going_on = GoingOn(now, self._steers)
        if self._steers and (others := going_on.where_else_to_look(last)):
            return Brief(others, 0.0, last.task, may_decline=any(now.ids.needs[name] for name in others))
        # A read that failed while the condition was checked is moot once another has settled it.
        is_moot = not any(progress.is_write(step) or step.missing for step in progress.blocked) and (
            bool(now.gate.guarded) and now.gate.finding is not None and now.gate.finding.holds is not None
        )
        if progress.blocked and not is_moot and (latest := progress.blocked[-1]).tool in now.usable:
            return self._held_to_the_gate(Recovery(now).resume(latest, last))
        if not now.gate.is_waiting:
            return going_on.after(last)
        if takers := now.pointed_to_by(last):
            return Brief(takers, 0.0, last.task, may_decline=False)
        return now.gate.finding or self._check()
