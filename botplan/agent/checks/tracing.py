"""Tracing a call's values to what was seen."""

import math
import re
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from botplan import language
from botplan.agent.seen import CLOCK, WHOLE_DAY, Seen
from botplan.agent.values import ADDRESS, Value, is_an_id
from botplan.core.text import to_json
from botplan.core.transcript import Call
from botplan.core.words import keywords, words

_TIMESTAMPS = range(10**9, 4 * 10**9)
_LONGEST_ABBREVIATION = 4
_MONTH = 30  # days, as people count one
_WITH_A_REGION = re.compile(r"[a-z], [A-Z]{2}\b")  # an example such as "Austin, TX" asks the model to add one
_REGION = re.compile(r"[A-Z][^\W\d]*( [A-Z][^\W\d]*)?")


def is_traced(value: Value, call: Call, seen: Seen) -> bool:
    written = str(value.value).strip()
    match value.kind:
        case "choice":
            return True
        case "text":
            return all(map(seen.quotes, ADDRESS.findall(written)))
        case "number":
            return _number_is_traced(value, call, seen)
        case "moment" if value.spelling and seen.quotes(value.spelling):
            return True
        case "moment":
            with suppress(ValueError, OverflowError):
                return _moment_is_traced(datetime.fromisoformat(written), seen)
        case "clock":  # without am or pm, a tool reads the earlier one
            readings = [at for mention in language.times_in(written, seen.now) for at in mention.times]
            return bool(readings) and min(readings) in seen.times
        case "name":
            return _name_is_traced(written, value, seen)
    if value.role == "email" and "@" not in written:
        return False
    is_phone_number = re.fullmatch(r"\+?[\d ().-]{7,}", written) and seen.has_phone_number(written)
    is_in_words = isinstance(value.value, int) and value.value in language.numbers_in(seen.typed)
    return bool(seen.quotes(written) or is_phone_number or is_in_words or _is_respelled(value, seen))


def _is_respelled(value: Value, seen: Seen) -> bool:
    """What only looks like a code: a day as 07-10-2027, or a column's name as engine_size."""
    written = str(value.value)
    if is_an_id(value.name, value.schema):
        return False
    days = [mention for mention in language.days_in(written, seen.now) if mention.words == written]
    is_a_day = any(seen.has_day(first) for mention in days for first, _ in mention.spans)
    return is_a_day or (written.replace("_", "").isalpha() and seen.quotes(written.replace("_", " ")))


def has_any_like(value: Value, seen: Seen) -> bool:
    """Whether anything of this value's kind was given, from which a model could have derived it."""
    match value.kind:
        case "number":
            return bool(seen.numbers)
        case "clock":
            return bool(seen.times)
        case "moment":
            return seen.has_days and not (CLOCK.search(value.value) and not seen.times)
    return True


def is_among(number: float, numbers: set[Decimal]) -> bool:
    return any(math.isclose(abs(number), known, rel_tol=1e-12) for known in numbers)


def _number_is_traced(value: Value, call: Call, seen: Seen) -> bool:
    if isinstance(value.value, int) and abs(value.value) >= 2**53:  # floats no longer tell neighbours apart
        return seen.quotes(str(value.value)) or _is_derived(value, call, seen)
    number = float(value.value)
    if number == 1 and not seen.results and language.is_one_by_article(seen.spoken):
        # "A coffee" is one of the call's coffees, but "a table" is not one guest.
        counted = keywords(" ".join(label for _, label in language.counts_in(seen.spoken)))
        return not set(counted).isdisjoint(keywords(to_json(call.arguments)))
    if is_among(number, seen.numbers | {round(known, 2) for known in seen.numbers if known < 10**15}):
        return True
    if _is_derived(value, call, seen):
        return True
    if not number.is_integer():
        return False
    if int(number) in _TIMESTAMPS:
        return _moment_is_traced(datetime.fromtimestamp(number, seen.now.tzinfo), seen)
    unit = language.unit_of_time(value.name)
    if unit in ("hour", "minute", "second"):
        minutes = {at.hour * 60 + at.minute for at in seen.times}
        length = number * {"hour": 60, "minute": 1, "second": 1 / 60}[unit]  # from one time to another
        return any(getattr(at, unit) == number for at in seen.times) or any(
            m + length in minutes for m in minutes
        )
    days = [*seen.single_days, *(first for mention in seen.mentions for first, _ in mention.spans)]
    if unit == "day" and any(
        abs((day - to).days) == abs(number) for day in days for to in [seen.now.date(), *days]
    ):
        return True
    lengths = [(last - first).days + 1 for one in seen.mentions for first, last in one.spans if first < last]
    if unit == "day" and any(
        number in (length, round(length / _MONTH) * _MONTH or length) for length in lengths
    ):
        return True
    return unit is not None and any(getattr(day, unit) == number for day in days)


def _is_derived(value: Value, call: Call, seen: Seen) -> bool:
    """One operand must have been seen. Constants are the model's to bring."""
    expressions = " ".join(expression for result, expression in call.derived if result == value.value)
    return any(is_among(float(operand), seen.numbers) for operand in re.findall(r"[\d.]+", expressions))


def _moment_is_traced(moment: datetime, seen: Seen) -> bool:
    """With an offset, either its digits or the same instant on the user's clock must fit."""
    for reading in (moment, moment.astimezone(seen.now.tzinfo)) if moment.tzinfo else (moment,):
        at = reading.time().replace(second=0, microsecond=0)
        if seen.has_day(reading.date()) and (f"{at:%H:%M}" in WHOLE_DAY or at in seen.times):
            return True
    return False


def _name_is_traced(name: str, value: Value, seen: Seen) -> bool:
    if seen.quotes(name) or (keywords(name) and seen.keywords.issuperset(keywords(name))):
        return True
    place, _, region = name.partition(", ")
    if _REGION.fullmatch(region) and _WITH_A_REGION.search(str(value.schema.get("description", ""))):
        return 2 * len(seen.keywords.intersection(keywords(place))) > len(keywords(place))
    if len(name) > _LONGEST_ABBREVIATION:
        return False
    initials = "".join(word[0] for word in words(seen.text) if word[0].isalpha())
    return name.upper() in map(str.upper, language.codes_in(seen.text)) or (
        name.isupper() and name.lower() in initials
    )
