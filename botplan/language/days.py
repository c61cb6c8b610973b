"""The days that a text can mean."""

from calendar import monthrange
from collections.abc import Callable, Iterable
from datetime import date, datetime, timedelta
from functools import lru_cache, partial
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from botplan.language.numbers import with_durations
from botplan.language.tokens import Found, has, matches, rewrite

Span = tuple[date, date]
_Rule = tuple[str, Callable[[date, Found], list[Span]]]
_MONTH = "(month | short_month (stop (?= day | year))?)"
_JOINED = f"(?<! month | short_month | day) (day joint {_MONTH} | {_MONTH} joint day)"
_WEEKDAY = "((weekday | short_weekday) comma? on?)"
_YEAR = "((comma | of)? year | of? relative)?"
_DAY = "(the? day nth? (?! nth | period | oclock | unit | counted))"
_NTH = "(the day nth | day (?! stop) nth | the (?= ordinal) day (?= link | until | and | (?! word)))"
_SHIFTED = "(the? (relative | shift unit))"
_NO_END = "(?<! (weekday | day nth?) until the?)"


class Days(NamedTuple):
    words: str
    spans: tuple[Span, ...]
    is_ambiguous: bool = False


def days_in(text: str, now: datetime) -> list[Days]:
    """One item for each mention, and for each end of a range. Readings come likeliest first."""
    return list(_days_in(text, now.date()))


@lru_cache(maxsize=128)
def _days_in(text: str, today: date) -> list[Days]:
    tokens = with_durations(text)
    months = [found["month"][0] for *_, found in matches("(in | of | day nth?) month | month day", tokens)]
    rules: list[_Rule] = [
        ("(?! fraction word) stamp | (?<= on | from | until) stamp | (?<= on | the) dotted nth", _stamped),
        (f"{_WEEKDAY}? {_JOINED} ((joint | dash | comma)? year | joint minute)", _dated),
        (f"{_WEEKDAY}? {_DAY} of? {_MONTH} (?! day nth) {_YEAR}", _dated),
        (f"(year unit)? {_WEEKDAY}? {_MONTH} {_DAY} {_YEAR}", _dated),
        (f"{_DAY} of {_SHIFTED} | relative comma? on? {_NTH}", _within),
        ("(today | weekday) in duration | duration (from | after)? today | duration from weekday", _counted),
        ("(in | ago_before) duration | duration (ago | later)", partial(_in, has(tokens, "not_since"))),
        (f"weekday (of|in)? {_SHIFTED} | {_SHIFTED} (comma|on)? weekday | (?=shift) weekday", _within),
        (
            f"(edge of?)? ({_SHIFTED} (?! hyphen) | the? shift? weekend shift_after?) | edge of the unit",
            _period,
        ),
        (f"(edge of? | in | shift | from | until) month year? | {_MONTH} of? year | shift duration", _period),
        ("today | shift period | now (?= until)", _counted),
    ]
    weekday = partial(_weekday, has(tokens, "earlier"))
    bare: list[_Rule] = [
        (f"{_DAY} (?= until days)", partial(_range_end, -1)),
        (f"(?<= days until) (weekday (?! {_NTH}) | {_DAY})", partial(_range_end, 0)),
        (f"{_NO_END} {_WEEKDAY}? {_NTH} (?! unit | counted)", partial(_nth, months[:1])),
        (f"{_NO_END} (shift? weekday shift_after? | (shift | (?<= on|from)) short_weekday)", weekday),
    ]
    for pattern, read in rules + bare + bare:  # a range's end can be read only after its start
        tokens = rewrite(tokens, pattern, "days", partial(read, today))
    return [_mention(text[t.start : t.end], t.tags["days"]) for t in tokens if "days" in t.tags]


def _mention(words: str, spans: list[Span]) -> Days:
    is_stamp = not words.strip("0123456789/.-") and not words.isdecimal()
    return Days(words, tuple(dict.fromkeys(spans)), is_stamp and len({day.month for day, _ in spans}) > 1)


def _single(days: Iterable[date]) -> list[Span]:
    return [(day, day) for day in days]


def _moved(day: date, delta: relativedelta) -> date:
    return day + relativedelta(years=delta.years, months=delta.months, days=delta.days)


def _nearest(today: date, spans: list[Span]) -> list[Span]:
    """The coming one, then the past one."""
    return [span for span in spans if span[1] >= today][:1] + [span for span in spans if span[1] < today][-1:]


def _yearly(today: date, month: int, day: int, years: list[int]) -> list[Span]:
    near = years or range(today.year - 4, today.year + 5)
    days = (date(y, month, day) for y in near if 0 < month < 13 and 0 < day <= monthrange(y, month)[1])
    return _nearest(today, _single(days))


def _monthly(start: date, day: int, steps: Iterable[int]) -> list[Span]:
    days = (start + relativedelta(months=step, day=day) for step in steps)
    return _single(each for each in days if each.day == day)


def _stamped(today: date, found: Found) -> list[Span]:
    parts = (found["stamp"] + found["dotted"])[0]
    a, b, *rest = map(int, parts)
    if len(parts[0]) > 2 or (rest and len(parts[2]) % 2):
        return _single([date(a, b, *rest)]) if len(parts[0]) == 4 else []
    years, orders = [y + 2000 * (y < 100) for y in rest], [(b, a), (a, b)][: 1 if found["dotted"] else 2]
    spans = [span for month, day in orders for span in _yearly(today, month, day, years)]
    return sorted(spans, key=lambda span: (span[0] < today, abs(span[0] - today)))


def _dated(today: date, found: Found) -> list[Span]:
    years = found["year"] + [today.year + steps for unit, steps in found["relative"] if unit == "years"]
    years += [2000 + short for short in found["minute"]]  # a number below 60
    spans = _yearly(today, int((found["month"] + found["short_month"])[0]), found["day"][0], years)
    return sorted(spans, key=lambda span: span[0].weekday() not in found["weekday"])


def _shifted(found: Found) -> tuple[str, int]:
    steps = int([*found["shift_after"], *found["shift"], 0][0])
    return found["relative"][0] if found["relative"] else ([*found["unit"], "weeks"][0], steps)


def _within(today: date, found: Found) -> list[Span]:
    unit, steps = _shifted(found)
    if found["day"]:
        return _monthly(today, found["day"][0], [steps] if unit == "months" else [])
    day = today + timedelta(int(found["weekday"][0]) - today.weekday(), weeks=steps)
    return [(day, day)] if unit == "weeks" else []


def _nth(named_months: list[int], today: date, found: Found) -> list[Span]:
    day = found["day"][0]
    named = [span for month in named_months for span in _yearly(today, month, day, [])[:1]]
    on_weekday = [span for span in _monthly(today, day, range(12)) if span[0].weekday() in found["weekday"]]
    return named + on_weekday[:1] + sorted(_monthly(today, day, (0, 1)), key=lambda span: span[0] < today)


def _range_end(side: int, today: date, found: Found) -> list[Span]:
    others = [first for first, _ in found["days"][0]]
    if found["weekday"]:
        return _single(d + relativedelta(days=1, weekday=int(*found["weekday"])) for d in (*others, today))
    return [_nearest(day, _monthly(day, found["day"][0], range(-2, 3)))[side] for day in others]


def _counted(today: date, found: Found) -> list[Span]:
    delta = sum(found["duration"], relativedelta()) * (-1 if found["ago"] or found["ago_before"] else 1)
    day = _moved(today + timedelta(int(sum(found["today"] + found["shift"]))), delta)
    days = [day + timedelta(int(weekday) - day.weekday()) for weekday in found["weekday"]]
    days += [_moved(today + relativedelta(weekday=int(weekday)), delta) for weekday in found["weekday"]]
    return _single(days or [day]) if not delta or delta.days or delta.months or delta.years else []


def _in(looks_back: bool, today: date, found: Found) -> list[Span]:
    """ "No word in 3 weeks" counts back."""
    spans = _counted(today, found)
    return _single(today - (day - today) for day, _ in spans if looks_back and found["in"]) + spans


def _weekday(looks_back: bool, today: date, found: Found) -> list[Span]:
    in_week, steps = int((found["weekday"] + found["short_weekday"])[0]) - today.weekday(), _shifted(found)[1]
    coming = in_week % 7
    offsets = {1: [coming or 7, in_week + 7], -1: [coming - 7, in_week - 7], 0: [coming, coming or 7]}[steps]
    return _single(today + timedelta(days) for days in offsets + [coming - 7] * (looks_back and not steps))


def _period(today: date, found: Found) -> list[Span]:
    unit, steps = _shifted(found)
    if found["duration"]:
        first, last = sorted([today, _moved(today, found["duration"][0] * steps)])
        return [(first, last)] * (first < last)
    if months := found["month"] + found["short_month"]:
        firsts = [date(y, int(months[0]), 1) for y in found["year"] or range(today.year - 1, today.year + 2)]
        spans = _nearest(today, [(first, first + relativedelta(day=31)) for first in firsts])[:: steps or 1]
    elif unit == "weeks":
        monday = today - timedelta(today.weekday(), weeks=-steps)
        spans = [(monday + timedelta(5 * len(found["weekend"])), monday + timedelta(6))]
    elif size := {"months": 1, "years": 12}.get(unit):
        first = today + relativedelta(months=size * steps - (today.month - 1) % size, day=1)
        spans = [(first, first + relativedelta(months=size, days=-1))]
    else:
        return []
    # The start, middle or end of a span is that very day, or else the part around it.
    parts = [part for at in map(float, found["edge"]) for part in ((at, at), (at * 0.6, at * 0.6 + 0.4))]
    return [(a + (b - a) * low, a + (b - a) * high) for a, b in spans for low, high in parts or [(0, 1)]]
