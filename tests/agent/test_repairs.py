from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan.agent.checks.dates import date_hints
from botplan.agent.checks.records import with_the_right_record
from botplan.agent.checks.units import in_own_units
from botplan.core.transcript import Step

NOW = datetime(2027, 3, 2, 9, 30)
SLOTS = [
    {"slot_id": "s1", "person": "Ada", "start": "09:00", "price": 30},
    {"slot_id": "s2", "person": "Bo", "start": "16:00", "price": 20},
    {"slot_id": "s3", "person": "Bo", "start": "11:00", "price": 25},
]


@pytest.mark.parametrize(
    ("request_", "chosen", "meant"),
    [
        ("Drop Ada's slot", "s2", "s1"),
        ("Drop the 4 pm slot", "s1", "s2"),
        ("Take the cheapest slot", "s1", "s2"),
        ("Take Bo's earliest slot", "s1", "s3"),
        ("Drop Bo's slot", "s3", "s3"),
        ("Drop the slot that is not Ada's", "s2", "s2"),
        ("Drop s3, which Ada asked about", "s3", "s3"),
        ("Drop the slot after Ada's", "s3", "s3"),
    ],
)
def test_the_record_that_the_request_picks_is_used(request_, chosen, meant):
    listed = Step("", "list_slots", {}, result=SLOTS)
    assert with_the_right_record(Step("", "drop", {"slot_id": chosen}), [listed], request_) == {
        "slot_id": meant
    }


def test_a_new_value_does_not_pick_a_record():
    call = Step("", "reassign", {"slot_id": "s2", "person": "Ada"})
    assert (
        with_the_right_record(call, [Step("", "list_slots", {}, result=SLOTS)], "Give it to Ada")
        == call.arguments
    )


@pytest.mark.parametrize(
    ("request_", "told", "written", "meant"),
    [
        ("half a litre", "In millilitres or grams.", 0.5, 500),
        ("for two hours", "In minutes.", 2, 120),
        ("a coil of 50mH", "In henries.", 50000000, 0.05),
        ("1.2 kg", "In kg or grams.", 1.2, 1.2),
        ("1.2 kg", "How much.", 1.2, 1.2),
        ("60 km in 2 hours", "In metres per second.", 60, 60),
        ("30 minutes, in 2 hours", "In minutes.", 30, 30),
    ],
)
def test_an_amount_is_put_in_the_parameters_unit(request_, told, written, meant):
    assert in_own_units({"size": written}, {"size": {"description": told}}, request_) == {"size": meant}


@settings(max_examples=50, derandomize=True, deadline=None)
@given(
    st.integers(1, 999), st.sampled_from([("kg", "grams", 1000), ("hours", "minutes", 60), ("m", "cm", 100)])
)
def test_a_conversion_is_made_once(amount, units):
    said, wanted, factor = units
    for written in (amount, amount * factor):
        assert in_own_units({wanted: written}, {wanted: {}}, f"use {amount} {said}") == {
            wanted: amount * factor
        }


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("Friday from nine to eleven in the morning", "120 minutes from 09:00"),
        ("from 2 pm to 3:30 pm", "90 minutes from 14:00"),
        ("on the first of May at a quarter to nine in the evening", "= 20:45"),
        ("on the first of May", "2027-05-01"),
        ("three nights from May 30", "3 nights later = 2027-06-02"),
        ("from May 3 to May 6", "3 days"),
    ],
)
def test_code_works_out_times_and_lengths(text, hint):
    assert hint in date_hints(text, NOW)


def test_an_answer_with_a_time_does_not_move_the_day_to_today():
    assert "today" not in date_hints("at 13:15", NOW, previous="Book it on June 10")
