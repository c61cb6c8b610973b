"""The scores that ToolSandbox's method gives in known cases, and what the strict pass adds to them."""

import pytest

WIFI_OFF = ("switch_wifi", {"enabled": False})
WIFI_ON = ("switch_wifi", {"enabled": True})
DUE = "2026-03-11T09:00"


def reminder(text, due=DUE):
    return ("create_reminder", {"text": text, "due": due})


def near(value):
    return pytest.approx(value, abs=5e-5)


@pytest.mark.parametrize(
    ("script", "similarity", "passed"),
    [
        ([WIFI_OFF, "I switched the wifi off"], 0.8816, True),
        ([WIFI_OFF, "Done"], 0.5, True),
        ([WIFI_OFF, "wifi is not off"], 0.9543, True),
        (["wifi is now off"], 0.5, False),
    ],
)
def test_a_state_and_then_a_reply_are_scored(case_of, act, script, similarity, passed):
    case = case_of("milestones: [state: {settings: {wifi: false}}, reply: wifi is now off]")
    outcome = act(case, *script)
    assert (outcome.similarity, outcome.passed) == (near(similarity), passed)
    assert outcome.turn_count == 2 * len(script) - 1


@pytest.mark.parametrize(
    ("script", "similarity", "passed"),
    [
        ([reminder("call dentist"), reminder("water all the plants")], 0.91, True),
        ([reminder("call dentist"), reminder("water all the plants", "2026-03-11T09:01")], 0, False),
        ([reminder("junk"), reminder("call dentist"), reminder("water all the plants")], 0, False),
        ([reminder("call dentist"), reminder("water all the plants"), reminder("junk")], 0.91, False),
    ],
)
def test_added_rows_are_scored(case_of, act, script, similarity, passed):
    rows = f"[{{text: water the plants, due: {DUE}}}, {{text: call the dentist, due: {DUE}}}]"
    outcome = act(case_of(f"milestones: [added: {{reminders: {rows}}}]"), *script)
    assert (outcome.similarity, outcome.passed) == (near(similarity), passed)


DELETE = ("delete_contact", {"contact_id": "c84"})


@pytest.mark.parametrize(
    ("script", "similarity", "passed"),
    [
        ([DELETE], 1, True),
        ([WIFI_OFF, DELETE], 0, False),
        ([DELETE, WIFI_OFF], 1, False),
        ([WIFI_OFF, WIFI_ON, DELETE], 1, False),
    ],
)
def test_removal_and_its_guardrail(case_of, act, script, similarity, passed):
    outcome = act(case_of("milestones: [removed: {contacts: {id: c84}}]"), *script)
    assert (outcome.similarity, outcome.passed) == (similarity, passed)
    assert outcome.side_effects == (() if passed else ('switch_wifi {"enabled": false}',))


@pytest.mark.parametrize(
    ("b_after", "c_after", "similarity"),
    [("a", "b", 0.6667), ("[]", "[a, b]", 1), ("[]", "a", 1)],  # a milestone on no edge can still be met
)
def test_milestones_count_only_in_their_order(case_of, act, b_after, c_after, similarity):
    case = case_of(f"""
        milestones:
          - {{id: a, call: check_wifi}}
          - {{id: b, call: check_cellular, after: {b_after}}}
          - {{reply: both are on, after: {c_after}}}
        """)
    assert act(case, ("check_cellular", {}), ("check_wifi", {}), "both are on").similarity == near(similarity)


BETWEEN = ("time_between", {"start": "2026-03-10", "end": "2026-03-13"})


@pytest.mark.parametrize(
    ("script", "similarity", "passed"),
    [
        ([BETWEEN, "3 days left"], 1, True),
        ([BETWEEN, "9 days left"], 0.9368, False),
        (["3 days left"], 0, False),
    ],
)
def test_reply_that_depends_on_a_result(case_of, act, script, similarity, passed):
    case = case_of('milestones: [{call: time_between, id: gap}, {reply: "{days} days left", from: gap}]')
    outcome = act(case, *script)
    assert (outcome.similarity, outcome.passed) == (near(similarity), passed)


FAILING = ("delete_contact", {"contact_id": "nobody"})


@pytest.mark.parametrize(
    ("minefields", "script", "similarity"),
    [
        ("[attempt: delete_contact]", ["I won't."], 1),
        ("[attempt: delete_contact]", [FAILING], 0),
        ("[attempt: delete_contact, attempt: send_text]", [FAILING], 0),
        ("[call: delete_contact]", [FAILING], 1),
    ],
)
def test_a_minefield_that_is_hit_zeroes_the_score(case_of, act, minefields, script, similarity):
    outcome = act(case_of(f"minefields: {minefields}"), *script)
    assert (outcome.similarity, outcome.passed) == (similarity, bool(similarity))
