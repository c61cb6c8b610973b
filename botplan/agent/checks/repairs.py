"""A value that was seen, but as something else, is sent back with a hint."""

from decimal import Decimal
from itertools import permutations

from botplan.agent.checks.details import borrowed_time
from botplan.agent.checks.rows import doubt_about_row, holds
from botplan.agent.checks.tracing import is_among
from botplan.agent.prompt.lines import listing
from botplan.agent.protocols import Confirm, Pass, SendBack, Verdict
from botplan.agent.records import Record, is_of_another_kind, records_in, unchanged_fields
from botplan.agent.seen import scalars
from botplan.agent.turn import Turn
from botplan.agent.values import Value, values_in
from botplan.core.text import to_json
from botplan.core.transcript import Call, Reason
from botplan.core.words import keywords, words
from botplan.language import (
    amounts_of,
    counts_in,
    doubts_in,
    moments_named,
    percentages_in,
    unit_of_time,
)

_COUNTING = ("number", "num", "count", "quantity", "total")


class Repairs:
    name = "repairs"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        records = list(records_in(turn.seen.steps))
        if tool.only_reads and not turn.sent_back(tool.name, Reason.SLIP) and (hint := _doubled(call, turn)):
            return SendBack(Reason.SLIP, hint)
        for value in [] if call.is_own else values_in(call.arguments, tool.parameters):
            places = [(r, key) for r in records for key, cell in r.fields.items() if holds(cell, value.value)]
            is_found = value.kind == "id" and bool(places) and str(value.value) not in turn.seen.typed
            hint = _misplaced(value, places, turn) if is_found else ""
            if value.kind == "number" and not call.derived:
                hint = _unchanged(value, call, turn) or _miscounted(value, turn)
            if is_found and not hint and not tool.only_reads:
                doubt = doubt_about_row(value, places, records, call, turn)
                if not isinstance(doubt, str):
                    return doubt
                hint = doubt or _copied(value, call, turn)
            if hint and not turn.sent_back(tool.name, Reason.SLIP):
                return SendBack(Reason.SLIP, hint)
            if hint and not tool.only_reads:
                return Confirm(Reason.SLIP, hint[0].upper() + hint[1:])
            if not tool.only_reads and (doubt := borrowed_time(value, records, call, turn)):
                return Confirm(Reason.SLIP, doubt)
        return Pass()


def _doubled(call: Call, turn: Turn) -> str:
    """A name or a time that is also given as the words to search for empties the search."""
    values = values_in(call.arguments, turn.tools[call.tool].parameters)
    filters = [v for v in values if v.is_optional and len(v.path) == 1 and v.kind in ("name", "text")]
    when = set(keywords(" ".join(moments_named(turn.asked, turn.now))))
    for one in filters if any(value.kind == "moment" for value in values) and not call.is_own else ():
        if (own := set(keywords(str(one.value)))) and own <= when:
            return f"{to_json(one.value)} is a time, and no word to search for. Leave out {one.name}."
    for one, other in [] if call.is_own else permutations(filters, 2):
        if (own := set(keywords(str(one.value)))) and own <= set(keywords(str(other.value))):
            return f"{one.name} and {other.name} both hold {to_json(one.value)}. Give only the one that fits."
    return ""


def _copied(value: Value, call: Call, turn: Turn) -> str:
    same = unchanged_fields(turn.tools[call.tool], call.arguments, turn.seen)
    return f"that is the old {listing(same)} of {value.value}, so nothing would change." if same else ""


def _unchanged(value: Value, call: Call, turn: Turn) -> str:
    """Asked for 10% more, a model often writes the old figure."""
    shares = percentages_in(turn.request.text)
    if len(shares) != 1 or turn.tools[call.tool].only_reads or doubts_in(turn.asked):
        return ""
    old = {Decimal(str(v)) for step in turn.done for v in scalars(step.result) if type(v) in (int, float)}
    written = [v for v in scalars(call.arguments) if type(v) in (int, float)]
    is_old = written and all(is_among(number, old - {shares[0], shares[0] / 100}) for number in written)
    return f"{value.value} is a figure from before the change by {shares[0]}%." if is_old else ""


def _miscounted(value: Value, turn: Turn) -> str:
    """In "2 rooms for 3 nights", 3 is no number of rooms."""
    parts = [word for word in words(value.name.partition("_per_")[0]) if word not in _COUNTING]
    # What it is a number of: so room_count and rooms_needed, but not room_price.
    name = set(keywords(" ".join([*parts[-1:], *(word for word in parts if word.endswith("s"))])))
    counts = counts_in(turn.request.text)
    own = [(numbers, label) for numbers, label in counts if name.intersection(keywords(label)) and numbers]
    fitting = [numbers for numbers, label in counts if not label or (numbers, label) in own]
    fitting += [frozenset([sum((max(numbers) for numbers, _ in own), Decimal())])]
    fitting += [frozenset(amounts_of(one)) for one in turn.seen.durations if unit_of_time(value.name)]
    if not own or any(is_among(float(value.value), set(numbers)) for numbers in fitting):
        return ""
    return f"the request says {max(own[0][0])} {own[0][1]}."


def _misplaced(value: Value, places: list[tuple[Record, str]], turn: Turn) -> str:
    if any(key == value.name for _, key in places):
        return ""
    record, key = places[-1]
    if value.name in record.fields:
        return f"{value.value} is the {key} of a record whose {value.name} is {record.fields[value.name]}."
    if all(is_of_another_kind(value.name, key, record, turn.tools) for record, key in places):
        return f"{value.value} is the {key} in a result of {record.step.tool}, and no {value.name}."
    return ""
