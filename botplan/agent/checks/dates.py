"""The dates and times that English text names, worked out by code: small models cannot count days."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from botplan.agent.checks.numbers import ORDINALS, in_digits

_WEEKDAYS = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"]
_MONTHS = ["jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec"]
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"(\d\d?)(?:st|nd|rd|th)?"
_YEAR = r"(?:,? (\d{4}))?"
MONTH = "(?i:" + _MONTH.removeprefix("(")
NAMED_DAY = (
    rf"(?:{MONTH} \d\d?(?:st|nd|rd|th)?|\d\d?(?:st|nd|rd|th)? (?:of )?{MONTH})(?:,? \d{{4}})?"
    rf"|{'|'.join(_WEEKDAYS)}|today|tomorrow|yesterday"
)
_NAMED_DAYS = {"day after tomorrow": 2, "day before yesterday": -2, "tomorrow": 1, "yesterday": -1}
_NAMED_DAYS |= dict.fromkeys(["today", "tonight", "this morning", "this afternoon", "this evening"], 0)
_SPAN = r"(\d{1,4}(?:\.\d+)?|an?) (minute|hour|day|week|month|year)s?"
_VAGUE_DAY = re.compile(
    r"\b(weekend|(?:next|last|this) (?:week|month|year)|(?:end|start|beginning) of|christmas|new year|easter"
    r"|halloween|the \d\d?(?:st|nd|rd|th)"
    r"|mañana|demain|morgen|domani|amanhã|завтра|hoy|heute|aujourd|сегодня)\b"
    r"|明天|今天|明日|今日"
)
_MOST_MOVED = 4
_WORDED_TIME = (
    r"\b(?:(?:half past|quarter past|quarter to) \d\d?(?: ?[ap]m| in the \w+)|\d\d?(?:[: ]\d\d)? ?[ap]m|noon"
    r"|\d\d?(?:[: ]\d\d)?(?: o'clock)? in the (?:morning|afternoon|evening))\b"
)
_PARTS_OF_DAY = {"morning": range(5, 12), "afternoon": range(12, 18), "evening": range(17, 23)}
_PARTS_OF_DAY |= {"tonight": range(18, 24), "lunch": range(11, 15)}


class Mention(NamedTuple):
    """Words that name a day, and what they can mean, likeliest first."""

    words: str
    days: list[date]
    at: time | None = None


def day_mentions(text: str, now: datetime) -> list[Mention]:
    plain = re.sub(
        rf"\b({'|'.join(ORDINALS)})(?= of {MONTH})", lambda m: str(ORDINALS[m[0]]), in_digits(text)
    )
    return list(_mentions(plain, now))


def _mentions(text: str, now: datetime) -> Iterator[Mention]:
    today = now.date()
    for match in re.finditer(rf"\b({'|'.join(_NAMED_DAYS)})\b", text):
        yield Mention(match[0], [today + timedelta(_NAMED_DAYS[match[0]])])
    for match in re.finditer(rf"\b(?:(next|last|this) )?({'|'.join(_WEEKDAYS)})\b", text):
        ahead = (_WEEKDAYS.index(match[2]) - today.weekday()) % 7
        offsets = {"last": [ahead - 7], "next": [ahead or 7, ahead + 7], "this": [ahead]}
        choices = offsets.get(match[1], [ahead or 7, ahead, ahead - 7, ahead + 7])
        yield Mention(match[0], [today + timedelta(offset) for offset in choices])
    for match in re.finditer(rf"\b(?:in {_SPAN}|{_SPAN} (from now|from today|ago))\b", text):
        amount, unit = match[1] or match[3], match[2] or match[4]
        with suppress(ValueError, OverflowError):
            count = float(amount if amount[0].isdigit() else 1) * (-1 if match[5] == "ago" else 1)
            moment = _shifted(now, count, unit)
            yield Mention(match[0], [moment.date()], moment.time() if unit in ("minute", "hour") else None)
    for match in re.finditer(rf"\b(?:{_MONTH} (?:the )?{_DAY}|{_DAY} (?:of )?{_MONTH})\b{_YEAR}", text):
        month, day = _MONTHS.index((match[1] or match[4])[:3]) + 1, int(match[2] or match[3])
        if days := _dated(today, match[5], [(month, day)]):
            yield Mention(match[0], days)
    for match in re.finditer(r"\b(\d\d?)[/.](\d\d?)[/.](\d{4})\b", text):
        first, second = int(match[1]), int(match[2])
        if days := _dated(today, match[3], [(first, second), (second, first)]):
            yield Mention("", days)  # no words: which of the two it means is not for code to hint


def _shifted(now: datetime, count: float, unit: str) -> datetime:
    if unit not in ("month", "year"):
        return now + timedelta(**{f"{unit}s": count})
    year, month = divmod(now.year * 12 + now.month - 1 + round(count * (12 if unit == "year" else 1)), 12)
    return now.replace(year, month + 1, min(now.day, calendar.monthrange(year, month + 1)[1]))


def _dated(today: date, year: str | None, readings: list[tuple[int, int]]) -> list[date]:
    days = []
    for candidate in [int(year)] if year else [today.year, today.year + 1, today.year - 1]:
        for month, day in readings:
            with suppress(ValueError):
                days.append(date(candidate, month, day))
    return days if year else sorted(days, key=lambda day: (day < today, abs(day - today)))


def names_a_vague_day(text: str) -> bool:
    """Whether the text points at a day that code cannot work out."""
    return bool(_VAGUE_DAY.search(text.lower()))


def mentioned_times(text: str) -> set[time]:
    text = in_digits(text)
    found = {time(hour) for word, hour in (("noon", 12), ("midnight", 0)) if re.search(rf"\b{word}", text)}
    clock = (
        r"(?P<lead>\b(?:at|to|from|until|till|by|past|for|and) )?(?<![\d:])(?P<hour>\d\d?)"
        r"(?:(?P<mark>[:.h ])(?P<minute>[0-5]\d))?(?!\d) ?(?P<half>[ap](?=\.?m\b)|o'clock)?"
    )
    for match in re.finditer(clock, text):
        hour, minute = int(match["hour"]), int(match["minute"] or 0)
        if hour > 23 or not (match["lead"] or match["half"] or match["mark"] in (":", "h")):
            continue
        before = text[max(0, match.start() - 8) : match.start("hour")]
        shifts = {"half past ": 30, "quarter past ": 15, "quarter to ": -15}
        minute += next((shift for words, shift in shifts.items() if before.endswith(words)), 0)
        either = [hour, hour + 12] if hour < 12 else [hour]
        if not match["half"] and (part := next((p for p in _PARTS_OF_DAY if p in text), None)):
            either = (
                [one for one in either if (one < 12) == (part == "morning")] if part != "lunch" else either
            )
        for reading in {"a": [hour % 12], "p": [hour % 12 + 12]}.get(match["half"], either):
            found.add(time(*divmod((reading * 60 + minute) % 1440, 60)))
    return found or {time(hour) for word, hours in _PARTS_OF_DAY.items() if word in text for hour in hours}


def spans(text: str, now: datetime) -> dict[str, str]:
    """How long a range of times or days is, and when so many nights end."""
    plain, found = in_digits(text), {}
    clock = r"(?:\d\d?(?::\d\d)?(?: ?[ap]m)?|noon)"
    if match := re.search(
        rf"\b(?:from|between) ({clock}) (?:to|until|till|and) ({clock})(?!\w| ?{MONTH})", plain
    ):
        half = "".join(re.findall(r" in the (?:morning|afternoon|evening)|tonight", plain)[:1])
        starts, ends = (mentioned_times(f"at {side}{half}") for side in match.groups())
        minutes = [
            (_minutes(end) - _minutes(start), start) for start in starts for end in ends if start < end
        ]
        is_clock = half or re.search(r"[:apn]", match[1] + match[2]) or day_mentions(text, now)
        if minutes and is_clock:
            length, start = min(minutes, key=lambda one: (one[0], one[1] < time(7), one[1]))
            found[match[0]] = f"{length} minutes from {start:%H:%M}"
    days = sorted({mention.days[0] for mention in day_mentions(text, now)})
    nights = re.search(r"\b(\d{1,3}) nights?\b", plain)
    if len(days) == 2 and re.search(r"\b(?:from|between)\b.* (?:to|until|till|through|and) ", plain):
        found["the time between"] = f"{(days[1] - days[0]).days} days"
    elif len(days) == 1 and nights and days[0].year < 9000:
        found[f"{nights[0]} later"] = str(days[0] + timedelta(int(nights[1])))
    return found


def moved(request: str, seen: str) -> dict[str, datetime]:
    """Where a request moves something by so much: each moment in `seen`, moved that far."""
    plain = in_digits(request)
    span = re.search(rf"\bby {_SPAN}|\b{_SPAN} (?:later|earlier|sooner)", plain)
    if not span:
        return {}
    amount, unit = span[1] or span[3], span[2] or span[4]
    sign = -1 if re.search(r"\b(?:earlier|sooner|forward|ahead|up)\b", plain) else 1
    found = {}
    for written in re.findall(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d)?", seen)[-_MOST_MOVED:]:
        with suppress(ValueError, OverflowError):
            count = float(amount if amount[0].isdigit() else 1) * sign
            found[written] = _shifted(datetime.fromisoformat(written), count, unit)
    return found


def _minutes(moment: time) -> int:
    return moment.hour * 60 + moment.minute


def date_hints(text: str, now: datetime, previous: str = "") -> str:
    """A note for the model, such as "tomorrow = 2027-03-02"; empty where the text names no day."""
    hints = {
        mention.words: f"{mention.days[0]}{f' {mention.at:%H:%M}' if mention.at else ''}"
        for mention in day_mentions(text, now)[:6]
        if mention.words
    }
    if not hints and (names_a_vague_day(text) or re.search(r"\d ?[ap]m\b|\d:\d\d", text.lower())):
        is_dated = re.search(r"\d{4}-\d\d-\d\d", f"{text} {previous}") or day_mentions(previous, now)
        hints = {} if is_dated and not names_a_vague_day(text) else {"today": str(now.date())}
    for match in list(re.finditer(_WORDED_TIME, in_digits(text)))[:4]:
        if len(readings := mentioned_times(f"at {match[0]}")) == 1:
            hints[match[0]] = f"{max(readings):%H:%M}"
    hints |= spans(text, now)
    return ", ".join(f"{words} = {value}" for words, value in hints.items())
