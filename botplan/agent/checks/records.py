"""Values copied from the records in a result: the right field, and the right record."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from botplan.agent.checks import dates
from botplan.agent.checks.given import scalars
from botplan.agent.checks.sources import Sources
from botplan.core.transcript import Step
from botplan.core.words import keywords, words

Record = dict[str, Any]

_DEEPEST = 3
_MOST_RIVALS = 50
# Words that choose among records by something other than their text.
_OTHER_CRITERIA = re.compile(
    r"\d|\b(all|every\w*|each|both|and|any|other\w*|except|but|first|second|third|last|next|most|least|recent"
    r"|before|after|today|tomorrow|yesterday|\w+day|\w{3,}est)\b"
)
_TURNS_AROUND = re.compile(
    r"\b(not|no|other\w*|except|but|instead|without|before|after|all|every\w*|each)\b|n't"
)
_PRICE, _MOMENT = "price cost fare fee rate", "time date depart departs departure start due at created"
# What a superlative asks for: the least or the most of a field with one of these words in its name.
_EXTREMES = [
    (r"cheapest|cheaper|least expensive|lowest price", min, _PRICE),
    (r"most expensive|priciest", max, _PRICE),
    (r"earliest|oldest|soonest", min, _MOMENT),
    (r"latest|newest|most recent", max, _MOMENT),
    (r"shortest|fastest|quickest", min, "duration minutes hours length"),
    (r"longest", max, "duration minutes hours length"),
    (r"nearest|closest", min, "distance km miles"),
    (r"(?:best|highest|top)[ -]rated", max, "rating stars score"),
]


def with_matching_fields(
    arguments: dict[str, Any], steps: Iterable[Step], sources: Sources
) -> dict[str, Any]:
    """Where a record's id was given for a parameter that the record has a field for, use that field."""
    found = [record for step in steps if step.outcome == "ok" for record in records(step.result)]
    mended = dict(arguments)
    for name, value in arguments.items():
        if not isinstance(value, str) or "id" in words(name) or value.lower() in sources.said.lower():
            continue
        meant = {r[name] for r in found if r.get("id") == value and isinstance(r.get(name), str)}
        if len(meant) == 1:
            mended[name] = meant.pop()
    return mended


def with_the_right_record(call: Step, steps: Sequence[Step], request: str) -> dict[str, Any]:
    """Where a value comes from one record of a list and the request plainly picks another, use that one."""
    mended = dict(call.arguments)
    listing = next((step for step in reversed(steps) if step.outcome == "ok" and _rivals(step.result)), None)
    if listing is None:
        return mended
    rivals = _rivals(listing.result)
    taken = set(
        scalars([step.arguments for step in steps if step.tool == call.tool and step.outcome == "ok"])
    )
    for name, value in call.arguments.items():
        if type(value) not in (str, int) or set(keywords(str(value))) <= set(keywords(request)):
            continue
        holders = [(record, key) for record in rivals for key in (name, "id") if record.get(key) == value]
        if len(holders) != 1 or taken:
            continue
        chosen, key = holders[0]
        rest = {other: given for other, given in call.arguments.items() if other != name}
        meant = _meant(rivals, chosen, request, rest)
        mended[name] = meant.get(key, value)
    return mended


def _meant(rivals: list[Record], chosen: Record, request: str, other_arguments: dict[str, Any]) -> Record:
    plain = request.lower()
    if _TURNS_AROUND.search(plain):
        return chosen
    # What the call writes, such as a new name, says nothing about which record is to get it.
    written = " ".join(map(str, scalars(other_arguments)))
    said = {word for word in keywords(request) if not word.isdigit()}.difference(keywords(written))
    times = dates.mentioned_times(request) - dates.mentioned_times(written)
    fits = [
        said.intersection(keywords(text)) | times & dates.mentioned_times(text) for text in map(_text, rivals)
    ]
    best = [
        record for record, fit in zip(rivals, fits, strict=True) if not any(fit < other for other in fits)
    ]
    for pattern, extreme, names in _EXTREMES:
        keys = [key for key in chosen if not set(words(key)).isdisjoint(names.split())]
        if re.search(rf"\b(?:{pattern})\b", plain):
            kinds = {type(record.get(key)) for key in keys[:1] for record in best}
            is_ordered = bool(kinds) and (kinds <= {int, float} or all(_is_iso(r.get(keys[0])) for r in best))
            return (
                extreme([chosen] * (chosen in best) + best, key=lambda r: r[keys[0]])
                if is_ordered
                else chosen
            )
    return (
        best[0]
        if len(best) == 1 and not re.search(r"\b(?:first|second|third|last|next|\w{3,}est)\b", plain)
        else chosen
    )


def _is_iso(value: Any) -> bool:
    return isinstance(value, str) and bool(re.match(r"\d{4}-\d\d|\d\d:\d\d", value))


def _text(record: Record) -> str:
    return " ".join(map(str, scalars(record)))


def _rivals(result: Any) -> list[Record]:
    lists = [result, *result.values()] if isinstance(result, dict) else [result]
    items = next((items for items in lists if isinstance(items, list)), [])
    return items if 1 < len(items) <= _MOST_RIVALS and all(isinstance(item, dict) for item in items) else []


def doubtful_ids(
    arguments: dict[str, Any], steps: Iterable[Step], sources: Sources, is_wary: bool
) -> tuple[str, ...]:
    """Ids taken from a list in which another record fits the user's words as well as theirs, or better.

    `is_wary` counts it too if no record fits them at all.
    """
    if _OTHER_CRITERIA.search(sources.request.lower()):
        return ()
    lists = [step.result for step in steps if step.outcome == "ok" and isinstance(step.result, list)]
    said = set(keywords(sources.requested))
    doubtful = []
    for name, value in arguments.items():
        if "id" not in words(name) or set(keywords(str(value))) <= said:
            continue
        for found in lists[-1:]:
            fits = [
                (value in (record.get("id"), record.get(name)), said.intersection(keywords(_text(record))))
                for record in found[:_MOST_RIVALS]
                if isinstance(record, dict)
            ]
            chosen = next((fit for is_chosen, fit in fits if is_chosen), None)
            if chosen is not None and any(
                (fit or is_wary) and fit >= chosen for is_chosen, fit in fits if not is_chosen
            ):
                doubtful.append(name)
    return tuple(doubtful)


def records(data: Any, depth: int = 0) -> Iterator[Record]:
    if isinstance(data, dict):
        yield data
    if depth < _DEEPEST and isinstance(data, dict | list):
        for item in data.values() if isinstance(data, dict) else data:
            yield from records(item, depth + 1)
