"""A deed under a condition waits until a result has shown whether the condition holds."""

from collections.abc import Mapping
from datetime import datetime
from functools import cached_property

from botplan.agent.checks.conditions import Condition, Finding, condition_in, finding_for
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.requests import asks_for_words, only_gives_a_value, verdict_in
from botplan.agent.checks.review import IN_DOUBT, UNMET
from botplan.agent.checks.verbs import DEEDS, READING
from botplan.agent.relevance import Relevance, only_looks
from botplan.agent.wording import as_task
from botplan.core.transcript import Step
from botplan.core.words import keywords
from botplan.tools.tool import Tool

_MOST_CHECKS = 3
_WORKING_OUT = READING.union(keywords("calculate compute convert solve estimate determine work"))


class Gate:
    """`guarded` are the tools that the condition governs; none if there is no condition."""

    def __init__(
        self, progress: Progress, tools: Mapping[str, Tool], relevance: Relevance, is_on: bool
    ) -> None:
        self._progress = progress
        writers = frozenset(name for name, tool in tools.items() if not only_looks(tool))
        # The condition outlives a question to the user, unless their answer begins something else.
        asking = (r.text for r in reversed(progress.requests[1:]) if not _only_answers(r.text))
        request = next(asking, progress.requests[0].text)
        found = condition_in(request) if is_on and 0 < len(writers) < len(tools) else None
        self.condition = found or Condition("", "")
        deeds = keywords(f"{self.condition.deed} {self.condition.otherwise}")
        by_verb = {name for name in writers if set(keywords(name)[:1]) & set(deeds)} if found else set()
        named = writers & (by_verb or relevance.about(deeds))
        is_a_deed = not _is_for_words(self.condition.deed) and (named or not DEEDS.isdisjoint(deeds))
        self.is_named = bool(named)
        self.guarded = (named or writers) if is_a_deed else frozenset()

        before = request.partition(self.condition.deed or "\0")[0] if found else ""
        # "Print it. If the kiosk is off, switch it on": the first deed is what shows whether it is.
        self.follows_a_deed = any(
            {*keywords(name)[:1]} & {*keywords(before)[:2]} for name in writers - self.guarded
        )

    @cached_property
    def is_waiting(self) -> bool:
        """Whether the deed has been neither begun nor called off."""
        return bool(self.guarded) and not any(step.tool in self.guarded for step in self._progress.job_steps)

    @cached_property
    def barred(self) -> frozenset[str]:
        is_off = any(step.observation.startswith(UNMET) for step in self._progress.job_steps)
        return self.guarded if is_off and not self.condition.otherwise else frozenset()

    @cached_property
    def finding(self) -> Finding | None:
        """From the latest result that bears on the condition."""
        now = datetime.fromisoformat(self._progress.request.sent_at)
        steps = (step for step in reversed(self._progress.job_steps) if step.outcome in ("ok", "error"))
        telling = (step for step in steps if step.outcome == "error" or not self._progress.is_write(step))
        return next(filter(None, (finding_for(self.condition.test, step, now) for step in telling)), None)

    @property
    def may_check(self) -> bool:
        steps = self._progress.steps
        return len(steps) < 2 * _MOST_CHECKS and all(step.outcome != "repeated" for step in steps)

    def allows(self, finding: Finding) -> bool | None:
        return None if finding.holds is None else finding.holds != self.condition.is_inverted

    def objection(self, tool: str) -> Step | None:
        """For a planner that goes ahead although code can see that the condition does not hold."""
        is_the_deed = self.is_waiting and tool in self.guarded and not self.condition.otherwise
        finding = self.finding if is_the_deed else None
        return self.refusal(finding) if finding and self.allows(finding) is False else None

    def doubt(self, finding: Finding) -> Step:
        why = f'{IN_DOUBT} "{self.condition.test}" holds. I found: {finding.evidence}'
        return Step(as_task(self.condition.deed), min(self.guarded), {}, why, "denied")

    def refusal(self, finding: Finding) -> Step:
        why = f"{UNMET} ({finding.evidence.rstrip('.')})."
        return Step(as_task(self.condition.deed), min(self.guarded), {}, why, "denied")


def _only_answers(text: str) -> bool:
    return only_gives_a_value(text) or verdict_in(text) is not None


def _is_for_words(deed: str) -> bool:
    """ "If a loaf costs 3, work out ten" supposes something; it does not wait for it."""
    is_for_text = asks_for_words(deed) and DEEDS.isdisjoint(keywords(deed)[:1])
    return (
        is_for_text or deed.lower().startswith("tell me") or not _WORKING_OUT.isdisjoint(keywords(deed)[:1])
    )
