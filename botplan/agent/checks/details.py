"""Details of a request that a write's row does not show. The model saw no better row, so the user decides."""

from collections import Counter
from datetime import time

from botplan.agent.observer.findings import findings_in
from botplan.agent.planning.relevance import things
from botplan.agent.prompt.lines import in_words, parameter_schema
from botplan.agent.records import Record
from botplan.agent.seen import MOMENT, WHOLE_DAY
from botplan.agent.turn import Turn
from botplan.agent.values import Value
from botplan.core.text import to_json
from botplan.core.transcript import Call
from botplan.core.words import keywords, words
from botplan.language import (
    days_in,
    doubts_in,
    may_pick_by_value,
    order_in,
    periods_in,
    picks_by_owner,
    sole_time_bound,
    time_bounds_in,
    times_in,
    unit_of_time,
)
from botplan.language.acts import QUOTATION

_MOST_KINDS = 12


def overlooked_detail(record: Record, records: list[Record], call: Call, turn: Turn) -> str:
    """Empty if there is none."""
    if record.step not in turn.steps:
        return ""
    is_conditional = "condition" in (doubt.kind for doubt in doubts_in(turn.asked))
    when = "" if is_conditional else _other_time(record, call, turn) or _unused_period(record, call, turn)
    return when or _lacking_kind(record, records, call, turn) or _other_owner(record, records, call, turn)


def borrowed_time(value: Value, records: list[Record], call: Call, turn: Turn) -> str:
    """Where nobody gave a time, a model takes one from any row, or from the opening hours."""
    at = value.value[11:16] if value.kind == "moment" else ""
    if at in ("", *WHOLE_DAY) or times_in(turn.seen.spoken.removeprefix(turn.standing), turn.now):
        return ""
    having = [(record, moment[:10]) for record in records for moment in record.moments if moment[11:16] == at]
    sizes = Counter(id(record.rows) for record in records if record.is_selected) if having else {}
    named = {str(first) for mention in days_in(turn.asked, turn.now) for first, _ in mention.spans}
    for record, day in having:
        is_target = not {*map(str, record.ids)}.isdisjoint(map(str, call.arguments.values()))
        is_alone = record.is_selected and sizes[id(record.rows)] == 1
        is_a_vacancy = not record.ids or things(record.step.tool).isdisjoint(things(call.tool))
        if is_target or is_alone or (is_a_vacancy if day == value.value[:10] else day in named):
            return ""
    hours = {f"{bound.at:%H:%M}" for bound in time_bounds_in(turn.standing, turn.now)}
    return (
        f"You did not give the time {at}." if having or (at in hours and at not in turn.seen.results) else ""
    )


def kinds_beside(record: Record, key: str, records: list[Record]) -> set[str]:
    """The values of a column that sorts the rows of the record's list into a few kinds."""
    rows = [other for other in records if other.rows is record.rows]
    kinds = {other.fields[key] for other in rows if isinstance(other.fields.get(key), str)}
    return kinds if 1 < len(kinds) <= min(_MOST_KINDS, len(rows) - 1) else set()


def _other_time(record: Record, call: Call, turn: Turn) -> str:
    clocks = [moment[11:16] for moment in record.moments if moment[11:16] not in ("", "00:00")]
    if not clocks:
        return ""
    if any(map(MOMENT.search, map(str, call.arguments.values()))):  # the bound may be on the new value
        return ""
    bound = sole_time_bound(turn.asked, turn.now)
    if not bound or any(bound.admits(time(int(at[:2]) % 24, int(at[3:]) % 60)) for at in clocks):
        return ""
    return f'You said "{bound.words}", and this one is at {clocks[0]}.'


def _unused_period(record: Record, call: Call, turn: Turn) -> str:
    """A bound such as "older than three weeks", which no search or query had."""
    mentions = periods_in(order_in(QUOTATION.sub(" ", turn.asked)), turn.now)
    if not (mentions and record.moments):
        return ""
    steps = (f"{to_json(step.arguments)} {findings_in(step.observation).query}" for step in turn.job_steps)
    used = f"{' '.join(steps)} {to_json(call.arguments)}"
    named = set(filter(str.isalpha, keywords(" ".join(mention.words for mention in mentions))))
    is_a_length = any(unit_of_time(name) for step in turn.job_steps for name in step.arguments)  # "days": 21
    is_in = record.days_within([span for mention in mentions for span in mention.spans])
    if is_in or is_a_length or MOMENT.search(used) or named.intersection([*record.words, *keywords(used)]):
        return ""
    return (
        f'You said "{mentions[0].words}", and I did not filter by a date. This one is of {record.moments[0]}.'
    )


def _other_owner(record: Record, records: list[Record], call: Call, turn: Turn) -> str:
    """The request names the person whose row it wants, and only other rows of the list have that person."""
    own, asked = {*words(to_json([record.fields, call.arguments]))}, set(words(turn.asked))
    rows = [other for other in records if other.rows is record.rows]
    for key, cell in record.fields.items():
        beside = {str(other.fields.get(key)) for other in rows}
        named = sorted(one for one in beside if "@" in one and asked.intersection(words(one)[:1]))
        owners = [words(one)[0] for one in named if picks_by_owner(turn.asked, one)]
        if owners and own.isdisjoint(owners):
            return f"You said {to_json(owners[0])}, and this one has the {in_words(key)} {to_json(cell)}."
    return ""


def _lacking_kind(record: Record, records: list[Record], call: Call, turn: Turn) -> str:
    """Also a kind that only the search's schema lists, since no row that it found has it."""
    reader, order = turn.tools.get(record.step.tool), order_in(turn.asked)
    own = record.words.union(keywords(f"{call.tool} {to_json(call.arguments)}"))
    filters = reader.parameters["properties"] if reader else {}
    for key, cell in record.fields.items():
        if not isinstance(cell, str):
            continue
        listed = parameter_schema(reader, key).get("enum", ()) if reader and key in filters else ()
        kinds = {kind for kind in listed if isinstance(kind, str)} | kinds_beside(record, key, records)
        named = [kind for kind in sorted(kinds) if may_pick_by_value(order, kind)]
        if named and cell in kinds - {*named} and not set(keywords(" ".join(named))) <= own:
            return f"You said {to_json(named[0])}, and this one has the {in_words(key)} {to_json(cell)}."
    return ""
