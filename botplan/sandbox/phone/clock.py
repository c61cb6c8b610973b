"""Times, units and distances: tools that work with every switch off."""

from datetime import datetime, timedelta

from botplan.core.errors import ToolError
from botplan.sandbox.phone.fixtures import HOME_CITY, UNITS, city_named
from botplan.sandbox.phone.values import TIME_FORMAT, checked_point, format_time, kilometres, parse_time
from botplan.sandbox.toolkit import ToolGroup
from botplan.sandbox.wording import WEEKDAYS
from botplan.sandbox.world import Row, World

utilities = ToolGroup("utilities")


def _shown(moment: datetime) -> Row:
    return {"time": format_time(moment), "weekday": WEEKDAYS[moment.weekday()]}


@utilities.reads("Get the local date and time.")
def current_time(world: World) -> Row:
    return _shown(world.now)


@utilities.reads("Get the date and time in another city.", city="city name")
def time_in_city(world: World, city: str) -> Row:
    there = city_named(city)
    return _shown(world.now + timedelta(hours=there.utc_offset - HOME_CITY.utc_offset))


@utilities.reads("Get the day of the week of a date.", date="YYYY-MM-DD")
def weekday_of(world: World, date: str) -> Row:
    return {"weekday": WEEKDAYS[parse_time(date).weekday()]}


@utilities.reads(
    "Add days, hours or minutes to a time. Negative amounts go back.",
    time=TIME_FORMAT,
    days="days to add",
    hours="hours to add",
    minutes="minutes to add",
)
def add_to_time(world: World, time: str, days: int = 0, hours: int = 0, minutes: int = 0) -> Row:
    try:
        return _shown(parse_time(time) + timedelta(days=days, hours=hours, minutes=minutes))
    except OverflowError:
        raise ToolError("That is too far away.") from None


@utilities.reads(
    "Get the days, hours and minutes between two dates or times.",
    start=f"YYYY-MM-DD or {TIME_FORMAT}",
    end=f"YYYY-MM-DD or {TIME_FORMAT}",
)
def time_between(world: World, start: str, end: str) -> Row:
    span = abs(parse_time(end) - parse_time(start))
    return {"days": span.days, "hours": span.seconds // 3600, "minutes": span.seconds // 60 % 60}


@utilities.reads("Split a number of seconds into hours, minutes and seconds.", seconds="total seconds")
def split_seconds(world: World, seconds: int) -> Row:
    if seconds < 0:
        raise ToolError("The seconds cannot be negative.")
    return {"hours": seconds // 3600, "minutes": seconds // 60 % 60, "seconds": seconds % 60}


@utilities.reads(
    "Convert a length, weight, volume or temperature.",
    amount="the quantity",
    from_unit="unit to convert from",
    to_unit="unit to convert to",
)
def convert_units(world: World, amount: float, from_unit: str, to_unit: str) -> Row:
    def unit_named(name: str) -> tuple[str, float, float]:
        key = name.lower().replace("°", "").replace("degrees", "").strip()
        for names, unit in UNITS.items():
            if {key, key.removesuffix("s")} & set(names.split()):
                return unit
        raise ToolError(f"Unknown unit {name!r}.")

    kind, size, zero = unit_named(from_unit)
    other_kind, other_size, other_zero = unit_named(to_unit)
    if kind != other_kind:
        raise ToolError(f"Cannot convert a {kind} to a {other_kind}.")
    return {"amount": round((amount - zero) * size / other_size + other_zero, 2), "unit": to_unit}


@utilities.reads(
    "Get the kilometers between two coordinates.",
    from_latitude="of the start",
    from_longitude="of the start",
    to_latitude="of the end",
    to_longitude="of the end",
)
def distance_between(
    world: World, from_latitude: float, from_longitude: float, to_latitude: float, to_longitude: float
) -> Row:
    start, end = checked_point(from_latitude, from_longitude), checked_point(to_latitude, to_longitude)
    return {"km": round(kilometres(start, end), 1)}
