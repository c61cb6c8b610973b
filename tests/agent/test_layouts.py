"""Days are written, and checked, as a parameter's description lays them out."""

import random
import re
from datetime import date, timedelta

import pytest

from botplan.agent.layouts import day_layout, in_iso, laid_out, stated_pattern
from botplan.testing import Call


def described(desk, description):
    desk.write("book_room day")
    desk.tools[0].parameters["properties"]["day"]["description"] = description
    return desk


@pytest.mark.parametrize("layout", ["DD/MM/YYYY", "mm-dd-yyyy", "DD.MM.YYYY", "YYYYMMDD", "YYYY/MM/DD"])
def test_any_day_fits_its_layouts_pattern_and_is_read_back(layout):
    schema, draw = {"description": f"The day, as {layout}."}, random.Random(0)
    for day in (date(1950, 1, 1) + timedelta(draw.randrange(40_000)) for _ in range(200)):
        written, pattern = laid_out(day, day_layout(schema)), stated_pattern(schema, is_required=False)
        assert re.search(pattern, written) and not re.search(pattern, str(day))
        assert in_iso(written, schema) == str(day)


@pytest.mark.parametrize(
    "description",
    [
        "YYYY-MM-DD",
        "DD/MM/YYYY or YYYY-MM-DD",
        "DD/MM/YYYY or a weekday",
        "DD/MM/YYYY at HH:MM",
        "YYYYMMDD-NNN",
        "",
    ],
)
def test_a_description_without_one_plain_layout_leaves_the_day_free(description):
    assert not stated_pattern({"description": description}, is_required=True)


@pytest.mark.parametrize(
    ("written", "status"), [("05/03/2027", "answered"), ("03/05/2027", "needs_approval")]
)
def test_the_model_is_told_the_layout_and_a_swapped_day_does_not_run(desk, written, status):
    result = described(desk, "As DD/MM/YYYY.").run(
        "Book a room for Friday", Call("book_room", {"day": written}), "Done."
    )
    assert "Note: 2027-03-05 as DD/MM/YYYY is 05/03/2027." in desk.shown("translator")
    assert (result.status, desk.calls) == (status, [("book_room", written)] * (status == "answered"))


@pytest.mark.parametrize(
    ("request_", "is_told"),
    [
        ("Book 3 nights starting Friday", True),
        ("Book it for 3 days on 5 March", True),
        ("Book 3 hours on Friday", False),
        ("Book it in 3 days", False),
    ],
)
def test_the_other_end_of_a_stay_is_worked_out(desk, request_, is_told):
    call = Call("book_room", {"start_date": "2027-03-05", "end_date": "2027-03-08"})
    desk.write("book_room start_date end_date").run(request_, call, "Done.")
    note = " after 2027-03-05 is 2027-03-08, and before it 2027-03-02."
    shown = desk.prompts("translator")[0].prefill
    assert (note in shown, "and before it" in shown) == (is_told, is_told)


@pytest.mark.parametrize(
    ("period", "days", "held"),
    [
        ("next month", 30, 0),
        ("this month", 30, 0),
        ("last week", 7, 0),
        ("last week", 30, 1),
        ("Friday", 30, 1),
    ],
)
def test_a_periods_length_is_a_source_for_a_number_of_days(desk, period, days, held):
    call = Call("list_gigs", {"days": days})
    assert len(desk.read("list_gigs days?:integer").run(f"Gigs {period}", call, "None.").held) == held


def test_a_day_that_the_user_typed_in_the_tools_layout_runs(desk):
    described(desk, "YYYYMMDD").run(
        "Book a room for 20270403", Call("book_room", {"day": "20270403"}), "Done."
    )
    assert desk.called("book_room") == [("20270403",)]


def test_more_can_follow_a_day():
    pattern = stated_pattern({"description": "Days as DD/MM/YYYY, between commas."}, is_required=True)
    assert re.search(pattern, "05/03/2027, 06/03/2027")
