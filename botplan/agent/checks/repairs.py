"""A value that was seen, but as something else, is sent back with a hint."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import permutations
from typing import Any

from botplan.agent.checks.selection import doubt_about_query
from botplan.agent.checks.tracing import is_among
from botplan.agent.observer.findings import findings_in
from botplan.agent.planning.relevance import things
from botplan.agent.prompt.lines import in_words, listing, one_line
from botplan.agent.protocols import Ask, Confirm, Pass, SendBack, Verdict
from botplan.agent.records import Record, is_of_another_kind, lacking_words, records_in, unchanged_fields
from botplan.agent.seen import MOMENT, scalars
from botplan.agent.turn import Turn
from botplan.agent.values import Value, values_in
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Call, Reason
from botplan.core.words import keywords
from botplan.language import (
    amounts_of,
    counts_in,
    days_in,
    doubts_in,
    moments_named,
    percentages_in,
    picks_among,
    picks_by_day,
    picks_by_value,
    unit_of_time,
)
from botplan.language.acts import QUOTATION

_MOST_KINDS = 12


class Repairs:
    name = "repairs"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        records = list(records_in(turn.seen.steps))
        if tool.only_reads and not turn.sent_back(tool.name, Reason.SLIP) and (hint := _doubled(call, turn)):
            return SendBack(Reason.SLIP, hint)
        for value in [] if call.is_own else values_in(call.arguments, tool.parameters):
            places = [(r, key) for r in records for key, cell in r.fields.items() if _same(cell, value.value)]
            is_found = value.kind == "id" and bool(places) and str(value.value) not in turn.seen.typed
            hint = _misplaced(value, places, turn) if is_found else ""
            if value.kind == "number" and not call.derived:
                hint = _unchanged(value, call, turn) or _miscounted(value, turn)
            if is_found and not hint and not tool.only_reads and _picks_a_row(value, places, turn):
                chosen = places[-1][0]
                rivals = list(_rivals(chosen, records, call, turn))
                if _was_left_out([record for record, _ in places if record.step in turn.steps]):
                    hint = f"{value.value} is not among the rows that the query selected."
                elif sought := lacking_words(chosen, turn.steps, turn.seen):
                    hint = f"{value.value} has nothing to do with {to_json(sought)}."
                elif chosen.step in turn.steps and (day := _other_day(chosen, call, turn)):
                    hint = f"{value.value} is of {day}, and the request speaks of another day."
                elif chosen.step in turn.steps and (kind := _other_kind(chosen, records, call, turn)):
                    hint = f"{value.value} has the {kind}."
                elif better := [rival for rival, is_better in rivals if is_better]:
                    hint = f"the request's words fit {_shown(better[0])} better."
                elif (
                    rivals
                    and chosen.step in turn.steps
                    and len(turn.requests) == 1
                    and not picks_among(turn.asked, {*things(tool.name), *chosen.words})
                ):
                    found = "".join(map(_listed, [chosen, *(rival for rival, _ in rivals[:4])]))
                    more = f"and {len(rivals) - 4} more\n" * (len(rivals) > 4)
                    asking = f"I found more than one:\n{found}{more}Which one do you mean?"
                    return Ask(Reason.AMBIGUOUS, "several records fit.", (str(value.path[0]),), asking)
            if is_found and not hint and not tool.only_reads:
                is_a_row = _picks_a_row(value, places, turn)
                if is_a_row and (asking := doubt_about_query(places[-1][0], records, turn)):
                    return Confirm(Reason.SLIP, asking)
                if same := unchanged_fields(tool, call.arguments, turn.seen):
                    hint = f"that is the old {listing(same)} of {value.value}, so nothing would change."
            if hint and not turn.sent_back(tool.name, Reason.SLIP):
                return SendBack(Reason.SLIP, hint)
            if hint and not tool.only_reads:
                return Confirm(Reason.SLIP, hint[0].upper() + hint[1:])
        return Pass()


def _was_left_out(sightings: list[Record]) -> bool:
    """Fetching a row again does not undo a query that found no row to fit."""
    queried = [record for record in sightings if findings_in(record.step.observation).query]
    if not queried or queried[-1].is_selected:
        return False
    return queried[-1] is sightings[-1] or findings_in(queried[-1].step.observation).is_empty


def _picks_a_row(value: Value, places: list[tuple[Record, str]], turn: Turn) -> bool:
    """Not so an address that many rows share, or that a later look-up gave."""
    record, steps = places[-1][0], turn.seen.steps
    later = steps[next(at for at, step in enumerate(steps) if step is record.step) + 1 :]
    is_shared = any(other.rows is record.rows and other is not record for other, _ in places)
    return not is_shared and not any(
        str(value.value) in step.observation for step in later if not turn.is_write(step)
    )


def _same(cell: Any, value: Any) -> bool:
    return not isinstance(cell, dict | list) and str(cell) == str(value)


def _shown(record: Record) -> str:
    return shorten(to_json(record.fields), 200)


def _listed(record: Record) -> str:
    cells = (f"{in_words(key)} {cell}" for key, cell in record.fields.items() if [*scalars(cell)] == [cell])
    return f"- {shorten(one_line(', '.join(cells)), 200)}\n"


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


def _other_day(record: Record, call: Call, turn: Turn) -> str:
    """The record's day, if the request picks by a day and the record is of none of those."""
    own = [moment[:10] for cell in scalars(dict(record.fields)) for moment in MOMENT.findall(str(cell))]
    if not own or MOMENT.search(to_json(call.arguments)):  # the day may be the new value
        return ""
    text = QUOTATION.sub(" ", turn.asked)
    spans = [span for mention in days_in(text, turn.now) for span in mention.spans]
    is_in = any(str(first) <= day <= str(last) for day in own for first, last in spans)
    is_worded = not set(keywords(" ".join(moments_named(text, turn.now)))).isdisjoint(
        record.words.union(keywords(to_json(call.arguments)))
    )
    return "" if is_in or is_worded or not picks_by_day(text, turn.now) else own[0]


def _other_kind(record: Record, records: list[Record], call: Call, turn: Turn) -> str:
    """Where the request picks by a value that other rows of the list have, and this one has not."""
    rows = [other for other in records if other.rows is record.rows]
    for key, cell in record.fields.items():
        kinds = {other.fields[key] for other in rows if isinstance(other.fields.get(key), str)}
        if not isinstance(cell, str) or not 1 < len(kinds) <= min(_MOST_KINDS, len(rows) - 1):
            continue
        named = [kind for kind in sorted(kinds) if picks_by_value(turn.asked, kind)]
        is_own = set(keywords(" ".join(named))) <= record.words.union(keywords(to_json(call.arguments)))
        if named and cell not in named and not is_own:
            return f"{key} {to_json(cell)}, and the request says {to_json(named[0])}"
    return ""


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
    name = set(keywords(value.name))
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


def _rivals(chosen: Record, records: list[Record], call: Call, turn: Turn) -> Iterator[tuple[Record, bool]]:
    """The other rows of its list that the request's words fit as well, and whether they fit better."""
    steps = turn.job_steps
    tool = turn.tools[call.tool]
    others = [step.arguments for step in steps if step.outcome == "ok" and turn.is_write(step)]
    # The new values, as in "rename it to ...", say nothing of which record is meant.
    asked = set(keywords(turn.asked)) - set(keywords(f"{tool.name} {to_json([*call.arguments.values()])}"))
    own = asked & chosen.words
    for record in records:
        is_taken = any(_same(cell, used) for cell in record.ids for one in others for used in one.values())
        if record.rows is chosen.rows and record is not chosen and record.is_selected and not is_taken:
            named = asked & record.words
            if named >= own:
                yield record, named > own and not picks_among(turn.asked)
