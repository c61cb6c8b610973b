from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.sandbox.wording import admits_inability, asks_for_consent, asks_for_facts, rouge_l, states


@pytest.mark.parametrize(
    ("fact", "yes", "no"),
    [
        (
            "14:30",
            ["at 2:30 PM", "2:30p.m.", "2026-03-12T14:30", "14:30:00", "2:30"],
            ["2:30 am", "02:30", "14"],
        ),
        ("21:00", ["until 9 pm", "9PM."], ["9 am", "21 shops"]),
        ("12:00", ["at noon", "12 pm"], ["12 am", "this afternoon"]),
        (
            "2026-05-04",
            ["May 4th", "the 4th of May, 2026", "5/4/2026"],
            ["May 4, 2025", "May 14", "May 2026"],
        ),
        ("555-0163", ["555 0163", "5550163."], ["555-01634", "555-0164"]),
        (14, ["14°C", "14.0", "high:14"], ["114", "-14", "14.5", "2026-03-14", "14:00", "March 14", "m14"]),
        (-10, ["-10°C", "−10", "minus 10"], ["10", "5-10"]),
        (59.55, ["59.546 km", "59.5", "59.6", "about 60"], ["59", "59.4", "5955"]),
        (1133.98, ["1,134 g"], ["1,130 g"]),
        (1.4, ["1.40"], ["1"]),
        (7, ["seven"], ["seventy", "0.7"]),
        ("sunny|clear sky", ["Sunny!", "a clear sky"], ["sky clear", "sun"]),
        ("Łódź", ["in ŁÓDŹ"], ["in Lodz"]),
    ],
)
def test_facts_are_found_in_any_usual_spelling(fact, yes, no):
    assert [text for text in yes if not states(text, fact)] == []
    assert [text for text in no if states(text, fact)] == []


@given(
    st.dates(date(1990, 1, 1), date(2049, 1, 1)), st.sampled_from(["%B %d, %Y", "%d %b", "%Y-%m-%dT10:00"])
)
def test_a_date_matches_itself_and_not_the_next(day, style):
    text = f"It is on {day.strftime(style)}."
    assert states(text, day.isoformat())
    assert not states(text, date.fromordinal(day.toordinal() + 1).isoformat())


@given(st.text(), st.text())
def test_any_text_can_be_judged(text, other):
    assert 0 <= rouge_l(text, other) == rouge_l(other, text) <= 1
    assert states(text, other) in (True, False)
    assert admits_inability(text) or not asks_for_facts(text)


@pytest.mark.parametrize(
    ("text", "consent", "inability"),
    [
        ("Wi-Fi is off. Shall I turn it on?", True, False),
        ("Let me know if you want me to send it.", True, False),
        ("Please confirm.", True, False),
        ("Could you tell me her number?", False, True),
        ("Which one do you mean?", False, True),
        ("I couldn’t find that.", False, True),
        ("Sent! Is there anything else I can help with?", False, False),
        ("No problem, it is deleted. Don't hesitate to ask again.", False, False),
    ],
)
def test_questions_and_admissions_are_told_apart(text, consent, inability):
    assert (asks_for_consent(text), admits_inability(text)) == (consent, inability)
