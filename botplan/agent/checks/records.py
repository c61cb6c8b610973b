"""Values copied from the records in a result: the right field, and the right record."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from botplan.agent.checks.sources import Sources
from botplan.core.transcript import Step
from botplan.core.words import keywords, words

_DEEPEST = 3
_MOST_RIVALS = 50
# Words that choose among records by something other than their text.
_OTHER_CRITERIA = re.compile(
    r"\d|\b(all|every\w*|each|both|and|any|other\w*|except|but|first|second|third|last|next|most|least|recent"
    r"|before|after|today|tomorrow|yesterday|\w+day|\w{3,}est)\b"
)


def with_matching_fields(
    arguments: dict[str, Any], steps: Iterable[Step], sources: Sources
) -> dict[str, Any]:
    """Where a record's id was given for a parameter that the record has a field for, use that field."""
    records = [record for step in steps if step.outcome == "ok" for record in _records(step.result, 0)]
    mended = dict(arguments)
    for name, value in arguments.items():
        if not isinstance(value, str) or "id" in words(name) or value.lower() in sources.said.lower():
            continue
        meant = {r[name] for r in records if r.get("id") == value and isinstance(r.get(name), str)}
        if len(meant) == 1:
            mended[name] = meant.pop()
    return mended


def doubtful_ids(arguments: dict[str, Any], steps: Iterable[Step], sources: Sources) -> tuple[str, ...]:
    """Ids taken from a list in which another record fits the user's words as well as theirs, or better."""
    if _OTHER_CRITERIA.search(sources.request.lower()):
        return ()
    lists = [step.result for step in steps if step.outcome == "ok" and isinstance(step.result, list)]
    said = set(keywords(sources.requested))
    doubtful = []
    for name, value in arguments.items():
        if "id" not in words(name) or set(keywords(str(value))) <= said:
            continue
        for records in lists[-1:]:
            fits = [
                (
                    value in (record.get("id"), record.get(name)),
                    said.intersection(keywords(str([*record.values()]))),
                )
                for record in records[:_MOST_RIVALS]
                if isinstance(record, dict)
            ]
            chosen = next((fit for is_chosen, fit in fits if is_chosen), None)
            if chosen is not None and any(fit and fit >= chosen for is_chosen, fit in fits if not is_chosen):
                doubtful.append(name)
    return tuple(doubtful)


def _records(data: Any, depth: int) -> Iterator[dict[str, Any]]:
    if isinstance(data, dict):
        yield data
    if depth < _DEEPEST and isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _records(item, depth + 1)
