"""What code works out about dates, for the model to read. Small models cannot count days."""

import json
from collections.abc import Mapping
from datetime import date, datetime, time
from functools import lru_cache
from typing import Any

from dateutil.relativedelta import relativedelta

from botplan.agent.layouts import day_layout, laid_out
from botplan.agent.prompt.lines import parameter_schema
from botplan.agent.seen import MOMENT, Seen
from botplan.core.transcript import Request, Step
from botplan.core.words import words
from botplan.language import Days, days_in, durations_in, role_of_name, time_bounds_in, times_in, unit_of_time
from botplan.tools.tool import Tool

_MOST_MENTIONS = 6
_MOST_SHIFTED = 2
_SECONDS = {"second": 1, "minute": 60, "hour": 3600, "day": 86400}
_ANY_DAY = datetime(2001, 1, 1)


def may_take_a_date(tool: Tool) -> bool:
    """At any depth, or by a name. A reading too many costs only a few tokens."""
    described = json.dumps(tool.parameters)
    names = tool.parameters.get("properties", ())
    return any(mark in described for mark in ('"date', "YYYY")) or "moment" in map(role_of_name, names)


def is_a_date(name: str, schema: Mapping[str, Any]) -> bool:
    """By its format. A name alone says too little: `start` can be a place, and `day` a weekday."""
    is_text = schema.get("type") == "string" and "enum" not in schema
    has_format = schema.get("format") in ("date", "date-time") or "YYYY" in schema.get("description", "")
    return is_text and (has_format or "date" in words(name))


@lru_cache(maxsize=128)
def date_readings(request: Request, days: frozenset[date] = frozenset()) -> str:
    """Such as `tomorrow = 2026-05-05`. Of several readings, one that holds some of `days` is given."""
    now, readings = datetime.fromisoformat(request.sent_at), {}
    for mention in days_in(request.text, now):
        if not MOMENT.search(mention.words):
            readings[mention.words] = _span(*_likeliest(mention, days))
    bounds = [bound.words for bound in time_bounds_in(request.text, now)]
    for clock in times_in(MOMENT.sub(" ", request.text), now):
        if len(clock.times) == 1 and f"{clock.times[0]:%H:%M}" not in clock.words:
            readings[clock.words] = " ".join(
                [*filter(None, [readings.get(clock.words)]), f"{clock.times[0]:%H:%M}"]
            )
        elif len(clock.times) == 2 and (clock.times[0].hour > 12 or clock.words in bounds):
            # A small model takes "at 3" for 03:00, and overlooks "before 9".
            readings.setdefault(clock.words, " or ".join(f"{at:%H:%M}" for at in clock.times))
    return ", ".join([f"{said} = {reading}" for said, reading in readings.items()][:_MOST_MENTIONS])


def shifted_dates(request: Request, step: Step) -> str:
    """Where a length of time would move a result's dates. Which way is the model's to say."""
    seen, written = Seen([request, step], ""), MOMENT.findall(step.observation)
    if len(seen.durations) != 1 or len(written) != len(seen.moments) or len(written) > _MOST_SHIFTED:
        return ""
    notes = []
    for text, moment in zip(written, seen.moments, strict=True):
        for at, way in zip(seen.shifted([moment]), ("later", "earlier"), strict=False):
            moved = at.isoformat(text[10:11] or "T")[: len(text)]
            notes.append(f"{seen.durations[0].words} {way} than {text} is {moved}")
    return "; ".join(notes)


def other_end(seen: Seen, tool: Tool) -> str:
    """Where a tool takes two days, and the user gave one and a length. Which way is the model's to say."""
    dates = sum(is_a_date(name, parameter_schema(tool, name)) for name in tool.parameters["properties"])
    if dates < 2 or len(seen.durations) != 1 or len(seen.mentions) != 1:
        return ""
    (length,), (mention,) = seen.durations, seen.mentions
    if length.words in mention.words:  # as in "3 nights from Friday"
        if not (starts := days_in(mention.words.replace(length.words, ""), seen.now)):
            return ""
        mention = starts[0]
    (first, last), *_ = mention.spans
    ends = [moment.date() for moment in seen.shifted([datetime.combine(first, time(12))])]
    is_in_days = not (length.delta.hours or length.delta.minutes or length.delta.seconds)
    if first != last or mention.is_ambiguous or not (is_in_days and ends):
        return ""
    return f"{length.words} after {first} is {ends[0]}, and before it {ends[1]}"


def days_laid_out(seen: Seen, tool: Tool) -> str:
    """Such as `2026-05-08 as DD/MM/YYYY is 08/05/2026`."""
    layouts = {day_layout(parameter_schema(tool, name)) for name in tool.parameters["properties"]} - {""}
    days = (day for mention in seen.mentions if not mention.is_ambiguous for day in mention.spans[0])
    latest = [*dict.fromkeys(days)][-_MOST_MENTIONS:] if layouts else []
    return "; ".join(f"{day} as {one} is {laid_out(day, one)}" for one in sorted(layouts) for day in latest)


def lengths_in_units(text: str, tool: Tool) -> str:
    """Such as `1.5 hours = 90 minutes`, where a parameter has a unit of time."""
    notes = []
    for name in tool.parameters["properties"]:
        schema = parameter_schema(tool, name)
        unit = unit_of_time(name) or unit_of_time(schema.get("description", ""))
        if schema.get("type") in ("integer", "number") and unit in _SECONDS:
            for length in durations_in(text)[:_MOST_SHIFTED]:
                seconds = (_ANY_DAY + length.delta - _ANY_DAY).total_seconds()
                notes += [f"{length.words} = {seconds / _SECONDS[unit]:g} {unit}s"] * (
                    seconds < _SECONDS["day"]
                )
    return ", ".join(dict.fromkeys(notes))


def _likeliest(mention: Days, days: frozenset[date]) -> tuple[date, date]:
    """Over a table from years ago, "in March" is the latest March that it has."""
    spans = [*mention.spans]
    first, last = spans[0]
    if any(other.year != first.year and other.month == first.month for other, _ in spans):
        years = sorted({day.year for day in days}, reverse=True)
        spans += [(first + relativedelta(year=y), last + relativedelta(years=y - first.year)) for y in years]
    return next((span for span in spans if any(span[0] <= day <= span[1] for day in days)), spans[0])


def _span(first: date, last: date) -> str:
    return str(first) if first == last else f"{first} to {last}"
