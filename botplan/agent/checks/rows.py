"""Whether the row that a write takes is the one that the request means."""

from collections.abc import Iterator
from typing import Any

from botplan.agent.checks.details import kinds_beside, overlooked_detail
from botplan.agent.checks.selection import doubt_about_query
from botplan.agent.observer.findings import findings_in
from botplan.agent.planning.relevance import things
from botplan.agent.prompt.lines import in_words, one_line
from botplan.agent.protocols import Ask, Confirm
from botplan.agent.records import Record, lacking_words
from botplan.agent.seen import MOMENT, scalars
from botplan.agent.turn import Turn
from botplan.agent.values import Value
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Call, Reason
from botplan.core.words import keywords
from botplan.language import (
    days_in,
    moments_named,
    picks_among,
    picks_by_day,
    picks_by_value,
)
from botplan.language.acts import QUOTATION

_MOST_LISTED = 4


def doubt_about_row(
    value: Value, places: list[tuple[Record, str]], records: list[Record], call: Call, turn: Turn
) -> str | Ask | Confirm:
    """A hint for the model, which is empty if the row fits, or else what only the user can settle."""
    if not _picks_a_row(value, places, turn):
        return ""
    chosen = places[-1][0]
    is_fresh = chosen.step in turn.steps
    if _was_left_out([record for record, _ in places if record.step in turn.steps]):
        return f"{value.value} is not among the rows that the query selected."
    if sought := lacking_words(chosen, turn.steps, turn.seen):
        return f"{value.value} has nothing to do with {to_json(sought)}."
    if is_fresh and (day := _other_day(chosen, call, turn)):
        return f"{value.value} is of {day}, and the request speaks of another day."
    if is_fresh and (kind := _other_kind(chosen, records, call, turn)):
        return f"{value.value} has the {kind}."
    rivals = list(_rivals(chosen, records, call, turn))
    if better := [rival for rival, is_better in rivals if is_better]:
        return f"the request's words fit {_shown(better[0])} better."
    is_open = bool(rivals) and is_fresh and len(turn.requests) == 1
    if is_open and not picks_among(turn.asked, {*things(call.tool), *chosen.words}):
        found = "".join(map(_listed, [chosen, *(rival for rival, _ in rivals[:_MOST_LISTED])]))
        more = f"and {len(rivals) - _MOST_LISTED} more\n" * (len(rivals) > _MOST_LISTED)
        asking = f"I found more than one:\n{found}{more}Which one do you mean?"
        return Ask(Reason.AMBIGUOUS, "several records fit.", (str(value.path[0]),), asking)
    doubt = doubt_about_query(chosen, records, turn) or overlooked_detail(chosen, records, call, turn)
    return Confirm(Reason.SLIP, doubt) if doubt else ""


def _picks_a_row(value: Value, places: list[tuple[Record, str]], turn: Turn) -> bool:
    """Not so an address that many rows share, or that a later look-up gave."""
    record, steps = places[-1][0], turn.seen.steps
    later = steps[next(at for at, step in enumerate(steps) if step is record.step) + 1 :]
    is_shared = any(other.rows is record.rows and other is not record for other, _ in places)
    return not is_shared and not any(
        str(value.value) in step.observation for step in later if not turn.is_write(step)
    )


def _was_left_out(sightings: list[Record]) -> bool:
    """Fetching a row again does not undo a query that found no row to fit."""
    queried = [record for record in sightings if findings_in(record.step.observation).query]
    if not queried or queried[-1].is_selected:
        return False
    return queried[-1] is sightings[-1] or findings_in(queried[-1].step.observation).is_empty


def _shown(record: Record) -> str:
    return shorten(to_json(record.fields), 200)


def _listed(record: Record) -> str:
    cells = (f"{in_words(key)} {cell}" for key, cell in record.fields.items() if [*scalars(cell)] == [cell])
    return f"- {shorten(one_line(', '.join(cells)), 200)}\n"


def _other_day(record: Record, call: Call, turn: Turn) -> str:
    """The record's day, if the request picks by a day and the record is of none of those."""
    if not record.moments or MOMENT.search(to_json(call.arguments)):  # the day may be the new value
        return ""
    text = QUOTATION.sub(" ", turn.asked)
    spans = [span for mention in days_in(text, turn.now) for span in mention.spans]
    is_worded = not set(keywords(" ".join(moments_named(text, turn.now)))).isdisjoint(
        record.words.union(keywords(to_json(call.arguments)))
    )
    if record.days_within(spans) or is_worded or not picks_by_day(text, turn.now):
        return ""
    return record.moments[0][:10]


def _other_kind(record: Record, records: list[Record], call: Call, turn: Turn) -> str:
    """Where the request picks by a value that other rows of the list have, and this one has not."""
    for key, cell in record.fields.items():
        kinds = kinds_beside(record, key, records) if isinstance(cell, str) else set()
        named = [kind for kind in sorted(kinds) if picks_by_value(turn.asked, kind)]
        is_own = set(keywords(" ".join(named))) <= record.words.union(keywords(to_json(call.arguments)))
        if named and cell not in named and not is_own:
            return f"{key} {to_json(cell)}, and the request says {to_json(named[0])}"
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
        is_taken = any(holds(cell, used) for cell in record.ids for one in others for used in one.values())
        if record.rows is chosen.rows and record is not chosen and record.is_selected and not is_taken:
            named = asked & record.words
            if named >= own:
                yield record, named > own and not picks_among(turn.asked)


def holds(cell: Any, value: Any) -> bool:
    return not isinstance(cell, dict | list) and str(cell) == str(value)
