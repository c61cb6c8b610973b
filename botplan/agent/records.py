"""The records that results have shown, and what kind of thing their ids stand for."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import takewhile
from typing import Any

from botplan.agent.observer.findings import findings_in
from botplan.agent.planning.relevance import acts_of
from botplan.agent.seen import MOMENT, Seen, scalars
from botplan.agent.values import is_an_id
from botplan.core.text import to_json
from botplan.core.transcript import Step
from botplan.core.words import keywords
from botplan.tools.tool import Tool

_MOST_ROWS = 2_000
_DEEPEST = 4


@dataclass(eq=False)
class Record:
    step: Step
    fields: Mapping[str, Any]
    place: str  # the key that it, or its list, stands under
    rows: object  # the list that it is a row of, else itself

    @cached_property
    def ids(self) -> list[Any]:
        return [cell for key, cell in self.fields.items() if is_an_id(key, {})]

    @cached_property
    def is_selected(self) -> bool:
        """False if the model's own query over the result picked other rows, or none."""
        findings = findings_in(self.step.observation)
        if findings.is_empty and self.ids:
            return False
        if not (findings.is_whole and self.ids):
            return True
        answer = findings.answer
        keys = [key for key in self.fields if is_an_id(key, {})]
        lists_rows = any(f'"{key}"' in answer for key in keys)
        return not lists_rows or to_json(self.ids[0]) in re.findall(r'"[^"]*"|[\d.]+', answer)

    @cached_property
    def moments(self) -> list[str]:
        return [moment for cell in scalars(dict(self.fields)) for moment in MOMENT.findall(str(cell))]

    def days_within(self, spans: Sequence[tuple[date, date]]) -> list[str]:
        days = (moment[:10] for moment in self.moments)
        return [day for day in days if any(str(first) <= day <= str(last) for first, last in spans)]

    @cached_property
    def words(self) -> set[str]:
        return set(keywords(" ".join(cell for cell in scalars(dict(self.fields)) if isinstance(cell, str))))


def records_in(steps: Iterable[Step]) -> Iterator[Record]:
    for step in steps:
        yield from _records(step, step.result, "", None, 0)


def filters_in_vain(tool: str, steps: Iterable[Step]) -> dict[str, str]:
    """The names and words, by parameter, with which this tool found nothing."""
    empty = (step for step in steps if step.tool == tool and step.outcome == "ok" and step.result == [])
    given = ((name, value) for step in empty for name, value in step.arguments.items())
    return {name: v for name, v in given if isinstance(v, str) and keywords(v) and not MOMENT.match(v)}


def lacking_words(record: Record, steps: list[Step], seen: Seen) -> str:
    """What an earlier search of the same tool looked for in vain, if this row has no word of it either.

    A search that puts other words into the same filter is for something else.
    """
    earlier = takewhile(lambda step: step is not record.step, steps)
    sought = filters_in_vain(record.step.tool, earlier) if record.step in steps else {}
    given_up = (text for name, text in sought.items() if name not in record.step.arguments)
    said = (text for text in given_up if seen.keywords.intersection(keywords(text)))
    return next((text for text in said if record.words.isdisjoint(keywords(text))), "")


def unchanged_fields(tool: Tool, arguments: Mapping[str, Any], seen: Seen) -> list[str]:
    """The new values of a write, if the model copied them all from the very record that it is to change."""
    ids = {name: value for name, value in arguments.items() if is_an_id(name, {})}
    new = {name: value for name, value in arguments.items() if name not in ids}
    records = [r for r in records_in(seen.steps) if ids and r.ids[:1] == [*ids.values()][:1]]
    is_copy = bool(records) and all(records[-1].fields.get(name) == value for name, value in new.items())
    is_own = all(set(keywords(str(value))).isdisjoint(keywords(seen.typed)) for value in new.values())
    return [*new] if is_copy and is_own and "change" in acts_of(tool) else []


def is_of_another_kind(parameter: str, key: str, record: Record, tools: Mapping[str, Tool]) -> bool:
    """Whether some tool takes this field as the id of something else: an invoice's id is no customer's."""
    wanted = set(keywords(parameter)[:-1])
    offered = set(keywords(key)[:-1] or keywords(record.place) or keywords(record.step.tool))
    if not wanted or wanted & offered or keywords(key)[-1:] != keywords(parameter)[-1:]:
        return False
    if not keywords(key)[:-1] and wanted & set(keywords(record.step.tool)):
        return False
    taken = (keywords(name) for tool in tools.values() for name in tool.parameters["properties"])
    return any(parts[-1:] == keywords(key)[-1:] and offered.intersection(parts[:-1]) for parts in taken)


def _records(step: Step, value: Any, place: str, rows: object, depth: int) -> Iterator[Record]:
    if isinstance(value, list) and depth < _DEEPEST:
        for item in value[:_MOST_ROWS]:
            yield from _records(step, item, place, value, depth + 1)
    elif isinstance(value, dict) and depth < _DEEPEST:
        yield Record(step, value, place, value if rows is None else rows)
        for key, item in value.items():
            yield from _records(step, item, key, None, depth + 1)
