"""The time here and elsewhere, and sums with dates."""

from datetime import date, datetime
from typing import Literal

from dateutil.relativedelta import relativedelta

from botplan.core.errors import ToolError
from botplan.tools.builtin.zones import find_zone
from botplan.tools.tool import tool


@tool(effects="read")
def current_time(place: str = "") -> str:
    """Tell today's date and the time now, here or in another place.

    Args:
        place: a city, country or time zone; leave out for here
    """
    zone = find_zone(place)
    now = datetime.now(zone)
    where = f" in {place.strip()}" if zone else ""
    # The zone is named so that a namesake, such as the other Córdoba, shows in the reply.
    if zone and str(zone).lower() != place.strip().lower():
        where += f" ({zone})"
    return f"{now:%H:%M} on {_worded(now.date())}{where}"


@tool(effects="read")
def find_date(
    start: date | None = None,
    amount: int = 0,
    unit: Literal["days", "weeks", "months", "years"] = "days",
    direction: Literal["after", "before"] = "after",
) -> str:
    """Find a date's weekday, or the date some time before or after it.

    Args:
        start: leave out for today
    """
    from dateutil.relativedelta import relativedelta

    start = start or date.today()
    if direction == "before":
        amount = -abs(amount)
    spans = {"days": (0, 1), "weeks": (0, 7), "months": (1, 0), "years": (12, 0)}
    months, days = spans[unit]
    try:
        found = start + relativedelta(months=months * amount, days=days * amount)
    except (OverflowError, ValueError):
        raise ToolError("That date is outside the years 1 to 9999.") from None
    if not amount:
        return f"{start} is a {start:%A}"
    # The sum is restated so that a start or a direction that the model got wrong shows in the reply.
    return f"{_count(abs(amount), unit)} {'after' if amount > 0 else 'before'} {start} is {_worded(found)}"


@tool(effects="read")
def days_between(*, start: date | None = None, end: date) -> str:
    """Count the days until a date, or between two dates.

    Args:
        start: leave out for today
    """
    today = date.today()
    first, last = sorted((start or today, end))
    counted = f"{_count((last - first).days, 'days')} from {first} to {last}"
    if last != today or end >= today:
        return counted
    # Asked for the days until a birthday, a model writes this year's even when it is over.
    yearly = (end + relativedelta(year=year) for year in (today.year, today.year + 1))
    again = next(day for day in yearly if day >= today)
    left = _count((again - today).days, "days")
    return f"{counted}, so that day is past. It comes again on {again}, in {left}"


def _worded(day: date) -> str:
    return f"{day:%A}, {day}"


def _count(amount: int, plural: str) -> str:
    return f"{amount} {plural[:-1] if amount == 1 else plural}"
