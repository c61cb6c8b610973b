"""Reading the values that the phone's tools are given."""

import math
import re
from collections.abc import Callable, Iterable
from datetime import datetime, time
from typing import TypeVar

from botplan.core.errors import ToolError
from botplan.sandbox.wording import stems

TIME_FORMAT = "YYYY-MM-DDTHH:MM"
_Item = TypeVar("_Item")
_FILLER = frozenset(stems("a an the my me to for of at in on about and is"))


def parse_time(text: str, day_default: time = time.min) -> datetime:
    """A local time. A zone is ignored, and a bare date stands for `day_default` on that day."""
    text = text.strip()
    try:
        moment = datetime.fromisoformat(text).replace(tzinfo=None)
    except ValueError:
        raise ToolError(f"Cannot read the time {text!r}. Write it as {TIME_FORMAT}.") from None
    if not 1980 <= moment.year <= 2050:
        raise ToolError("The year must be from 1980 to 2050.")
    return datetime.combine(moment, day_default) if len(text) <= len("YYYY-MM-DD") else moment


def format_time(moment: datetime) -> str:
    return moment.isoformat(timespec="minutes")


def parse_phone(text: str) -> str:
    digits = re.sub(r"[\s().+-]", "", text)
    if not re.fullmatch(r"[0-9]{7,15}", digits):
        raise ToolError(f"{text!r} is not a phone number.")
    return f"{digits[:3]}-{digits[3:]}" if len(digits) == 7 else digits


def filled(text: str, name: str) -> str:
    if not text.strip():
        raise ToolError(f"The {name} is empty.")
    return text.strip()


def parse_point(latitude: float | None, longitude: float | None) -> tuple[float, float] | None:
    if latitude is None and longitude is None:
        return None
    if latitude is None or longitude is None:
        raise ToolError("Give both latitude and longitude, or neither.")
    return checked_point(latitude, longitude)


def checked_point(latitude: float, longitude: float) -> tuple[float, float]:
    if not (abs(latitude) <= 90 and abs(longitude) <= 180):
        raise ToolError("Latitude must be within ±90 and longitude within ±180.")
    return latitude, longitude


def kilometres(start: tuple[float, float], end: tuple[float, float]) -> float:
    north, east, other_north, other_east = map(math.radians, (*start, *end))
    haversine = (
        math.sin((other_north - north) / 2) ** 2
        + math.cos(north) * math.cos(other_north) * math.sin((other_east - east) / 2) ** 2
    )
    return 2 * 6371 * math.asin(min(1.0, math.sqrt(haversine)))


def best_matches(
    query: str, items: Iterable[_Item], text_of: Callable[[_Item], str], *, every_word: bool = False
) -> list[_Item]:
    """The items that hold the most words of the query, allowing for endings and small typos."""
    from rapidfuzz.fuzz import ratio

    wanted = set(stems(query)) - _FILLER

    def hits(item: _Item) -> int:
        words = stems(text_of(item))
        return sum(any(ratio(one, word) > 80 for word in words) for one in wanted)

    counted = [(hits(item), item) for item in items]
    needed = len(wanted) if every_word else max((count for count, _ in counted), default=0)
    return [item for count, item in counted if count == needed > 0]
