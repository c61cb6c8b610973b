"""Doubts about the query that picked a write's row. No new try at the write could mend that query."""

from botplan.agent.observer.findings import findings_in
from botplan.agent.records import Record
from botplan.agent.seen import MOMENT
from botplan.agent.turn import Turn
from botplan.core.transcript import Step
from botplan.language import words_for_a_rank
from botplan.tables import Query, QueryError, parse_query
from botplan.tables.mentions import Mentions


def doubt_about_query(record: Record, records: list[Record], turn: Turn) -> str:
    """For the user. Empty if there is none."""
    step, findings = record.step, findings_in(record.step.observation)
    if not (findings.query and step in turn.steps) or findings.is_empty:
        return ""
    try:
        query = parse_query(findings.query)
    except QueryError:  # a line of the result itself
        return ""
    if unspoken := _unspoken_test(query, step, turn):
        return f"I picked the rows with {unspoken}, which you did not say."
    if query.summaries or not any(str(cell) in findings.answer for cell in record.ids[:1]):
        return ""
    selected = sum(other.rows is record.rows and other.is_selected for other in records)
    if not findings.is_whole or selected > turn.config.limits.steps:
        return f"My query matched more rows than I can go through: {query.text}."
    ranks = [] if query.order or selected < 2 else words_for_a_rank(turn.asked, turn.now)
    ranks = [word for word in ranks if word not in " ".join([*record.fields, *record.words]).lower()]
    return f'You said "{ranks[0]}", and I did not sort the {selected} rows that fit.' if ranks else ""


def _unspoken_test(query: Query, step: Step, turn: Turn) -> str:
    said = Mentions(f"{turn.seen.spoken} {step.task}")
    others = " ".join(other.observation for other in turn.done if other is not step)
    for test in (test for test in query.where.conditions if test.operator in ("=", "!=", "IN")):
        worded = (text for text in test.values if any(map(str.isalpha, text)) and not MOMENT.match(text))
        if not all(said.has_any(text) or text in f"{others} true false" for text in worded):
            return test.text
    return ""
