"""A write under a condition waits until a result could show that the condition holds."""

from botplan.agent.account import sentence
from botplan.agent.checks.consent import doubts_about
from botplan.agent.planning.relevance import is_named_by, nouns
from botplan.agent.protocols import Confirm, Pass, SendBack, Verdict
from botplan.agent.records import records_in
from botplan.agent.turn import Turn
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Call, Reason, Step
from botplan.core.words import keywords
from botplan.language import Doubt, days_in, durations_in, is_negative


class Conditions:
    name = "conditions"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        conditions = [] if tool.only_reads else doubts_about(call, turn, "condition")
        verdict, finding = call.verdict
        if verdict == "no":
            why = sentence(f"condition does not hold: {finding}")
            if turn.sent_back(tool.name, Reason.UNMET):
                return Confirm(Reason.UNMET, f"The {why}")
            return SendBack(Reason.UNMET, f"the {why}")
        if verdict == "yes" and (day := _day_against(conditions, turn)):
            return Confirm(
                Reason.CONDITION, f'You wrote "{shorten(conditions[0].clause, 200)}", and I found {day}.'
            )
        if not conditions or (verdict != "unknown" and is_looked_into(call, conditions, turn)):
            return Pass()
        condition = shorten(conditions[0].clause, 200)
        can_look = any(turn.tools[name].only_reads for name in turn.usable)
        if can_look and not turn.sent_back(tool.name, Reason.CONDITION):
            return SendBack(Reason.CONDITION, f'check the condition first: "{condition}".')
        return Confirm(Reason.CONDITION, f'I could not check the condition: "{condition}".')


def _day_against(conditions: list[Doubt], turn: Turn) -> str:
    """A day that a look-up found in the period that was to have none. Small models misread dates."""
    clauses = " ".join(condition.clause for condition in conditions)
    mentions = days_in(turn.asked, turn.now) * is_negative(clauses)
    periods = [mention.spans[0] for mention in mentions if durations_in(mention.words)]  # "the last 10 days"
    past = [(first, last) for first, last in periods if first < last and first < turn.now.date()]
    if not past:
        return ""
    reads = [step for step in turn.job_steps if step.outcome == "ok" and not turn.is_write(step)]
    selected = (record for record in records_in(reads) if record.is_selected)
    return next((day for record in selected for day in record.days_within(past)), "")


def is_looked_into(call: Call, conditions: list[Doubt], turn: Turn) -> bool:
    """Whether a result that the model had seen could show that they hold."""
    clauses = " ".join(condition.clause for condition in conditions)
    later = turn.entries[call.written_at :] if call.written_at else []
    # Another write's error tells too: "Print it. If the kiosk is off, switch it on."
    telling = [
        step
        for step in turn.job_steps
        if step.outcome == ("error" if turn.is_write(step) else "ok") and step.tool != call.tool
        if not any(step is unseen for unseen in later) and not _only_finds_a_value(step, clauses, turn)
    ]
    # A member's record says nothing of "if she has no loans", where another tool finds loans.
    shown = keywords(" ".join([call.tool, *(f"{step.tool} {step.observation}" for step in telling)]))
    unread = nouns(clauses).difference(shown)
    readers = (name for name in turn.usable if turn.tools[name].only_reads)
    is_elsewhere = any(is_named_by(unread, name) for name in readers)
    return bool(telling) and not (is_elsewhere and not turn.sent_back(call.tool, Reason.CONDITION))


def _only_finds_a_value(step: Step, condition: str, turn: Turn) -> bool:
    """A look-up for a missing id or address, whose result has none of the condition's other words."""
    steps = turn.job_steps
    place = next(place for place, other in enumerate(steps) if other is step)
    if not (place and steps[place - 1].missing):
        return False
    sought = keywords(f"{to_json(step.arguments)} {' '.join(steps[place - 1].missing)}")
    return set(keywords(condition)).difference(sought).isdisjoint(keywords(step.observation))
