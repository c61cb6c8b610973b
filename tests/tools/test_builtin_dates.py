import re
from datetime import UTC, date, datetime, timedelta

import pytest

from botplan import ToolError
from botplan.tools.builtin import builtin_tools, current_time, days_between, find_date
from botplan.tools.builtin.zones import find_zone


def test_the_built_in_tools_read_or_ask_first_and_are_described_in_a_line(tmp_path):
    tools = builtin_tools([tmp_path])
    assert len(tools) == 9
    assert all(
        (t.effects == "read" or t.confirm) and "\n" not in t.description and len(t.description) < 90
        for t in tools
    )


@pytest.mark.parametrize(
    ("arguments", "result"),
    [
        ({"start": "2027-07-04"}, "2027-07-04 is a Sunday"),
        (
            {"start": "2028-01-31", "amount": 1, "unit": "months"},
            "1 month after 2028-01-31 is Tuesday, 2028-02-29",
        ),
        (
            {"start": "2027-01-01", "amount": 2, "direction": "before", "unit": "weeks"},
            "2 weeks before 2027-01-01 is Friday, 2026-12-18",
        ),
    ],
)
def test_a_date_is_worked_out(arguments, result):
    assert find_date.invoke(arguments) == result


def test_a_date_beyond_the_calendar_is_refused():
    with pytest.raises(ToolError, match="outside the years"):
        find_date(amount=10**20)


def test_days_between_in_either_order_and_from_today():
    assert days_between.invoke({"start": "2028-03-01", "end": "2028-02-01"}).startswith("29 days")
    assert days_between(end=date.today() + timedelta(days=1)).startswith("1 day from")


@pytest.mark.parametrize(
    ("place", "hours"),
    [
        ("Tokyo", 9),
        ("asia/tokyo", 9),
        ("Japan", 9),
        ("Germany", 1),
        ("São Paulo", -3),
        ("New York, USA", -5),
        ("Lyon, France", 1),
        ("Atlanta, Georgia", -5),
        ("Tbilisi, Georgia", 4),
        ("Paris, Texas", -6),
        ("El Paso, Texas, USA", -7),
        ("London, Ontario", -5),
        ("London, UK", 0),
        ("Washington, DC", -5),
        ("Mumbai", 5.5),
        ("PST", -8),
        ("UTC", 0),
        ("GMT-3:30", -3.5),
    ],
)
def test_places_have_their_zones(place, hours):
    assert datetime(2027, 1, 15, tzinfo=UTC).astimezone(find_zone(place)).utcoffset() == timedelta(
        hours=hours
    )


@pytest.mark.parametrize(
    ("place", "reason"),
    [
        ("Atlantis", "Unknown"),
        ("New Orleans, LA", "Unknown"),
        ("Georgia", "several"),
        ("Smallville, Georgia", "several"),
        ("Portland, USA", "several"),
        ("Las Palmas, Spain", "several"),
        ("Bouvet Island", "Unknown"),
        ("Australia", "several"),
        ("../x", "Unknown"),
    ],
)
def test_a_doubtful_place_is_not_guessed(place, reason):
    with pytest.raises(ToolError, match=reason):
        current_time(place)


def test_the_time_here_and_elsewhere():
    assert current_time().endswith(f"on {date.today():%A, %Y-%m-%d}")
    assert current_time("Cordoba").endswith("in Cordoba (America/Cordoba)")
    assert current_time("UTC").endswith(f"{datetime.now(UTC).date()} in UTC")


def test_a_day_that_is_past_comes_with_its_next_anniversary():
    answer = days_between(end=date.today() - timedelta(days=10))
    assert re.fullmatch(
        r"10 days from .*, so that day is past. It comes again on .*, in 35[4-6] days", answer
    )
