"""A write waits if its row or its time lacks a detail of the request."""

import re

import pytest

from botplan.testing import Call, Pick

VISITS = [
    {"visit_id": "V-1", "start": "2027-03-05 08:00", "state": "booked"},
    {"visit_id": "V-2", "start": "2027-03-05 14:30", "state": "booked"},
    {"visit_id": "V-3", "start": "2027-02-24 11:00", "state": "missed"},
]
LIST = Call("list_visits", {})


@pytest.fixture
def clinic(desk):
    return desk.read("list_visits", VISITS).write("drop_visit visit_id").write("add_visit name start")


def drop(visit):
    return Call("drop_visit", {"visit_id": visit})


@pytest.mark.parametrize(("bound", "runs"), [("after 2 pm", 1), ("before 10 am", 0)])
def test_a_query_without_the_requests_time_is_sent_back_and_its_row_waits(clinic, bound, runs):
    query = Pick("SELECT * FROM result WHERE start = '2027-03-05'")
    result = clinic.run(f"Drop all visits on Friday {bound}", LIST, query, query, drop("V-2"), "Done.")
    assert re.search(r"start (<|>=) '2027-03-05 1[04]:00'", clinic.shown("observer"))
    assert len(clinic.called("drop_visit")) == runs
    assert (f'You said "{bound}", and this one is at 14:30' in result.text) == (not runs)


@pytest.mark.parametrize(
    ("request_", "runs"),
    [
        ("older than three weeks", 0),
        ("older than 3 days", 1),
        ("that I haven't opened in 3 days", 1),
        ("that I haven't opened in 3 weeks", 0),
        ("after Friday", 0),
        ("before Friday", 1),
        ("of last week", 1),
    ],
)
def test_a_period_that_no_search_had_waits(desk, request_, runs):
    desk.read("list_visits", VISITS[2:]).write("drop_visit visit_id")
    desk.run(f"Drop the visit {request_}", LIST, drop("V-3"), drop("V-3"), "Done.")
    assert len(desk.called("drop_visit")) == runs


def test_an_age_beyond_the_calendar_is_no_crash(desk):
    desk.read("list_visits", VISITS[2:]).write("drop_visit visit_id")
    assert desk.run("Drop the visit older than 9999999 days", LIST, drop("V-3"), "Done.").pending


@pytest.mark.parametrize(("state", "runs"), [("missed", 0), ("booked", 1)])
def test_a_kind_is_kept_beside_a_distant_negation(clinic, state, runs):
    request = f"We do not have room for them any more, so drop the first of the {state} visits"
    query = Pick("SELECT * FROM result ORDER BY start DESC LIMIT 1")
    result = clinic.run(request, LIST, query, drop("V-2"), "Done.")
    assert len(clinic.called("drop_visit")) == runs
    assert ('You said "missed", and this one has the state "booked"' in result.text) == (not runs)


@pytest.mark.parametrize(("when", "runs"), [("on Monday", 0), ("on Monday at 14:30", 1)])
def test_a_time_that_was_taken_from_another_row_waits(clinic, when, runs):
    add = Call("add_visit", {"name": "Ben", "start": "2027-03-08 14:30"})
    result = clinic.run(f"Add a visit for Ben {when}", LIST, add, add, "Done.")
    assert len(clinic.called("add_visit")) == runs
    assert ("You did not give the time 14:30" in result.text) == (not runs)


@pytest.mark.parametrize(("days", "runs"), [(10, 0), (3, 1)])
def test_a_row_in_the_period_that_was_to_have_none_waits(desk, small_model, days, runs):
    clinic = desk.read("find_visits name", VISITS[2:]).write("add_visit name start")
    add = Call("add_visit", {"name": "Ben", "start": "2027-03-08 09:00"})
    engine = small_model(
        Call("find_visits", {"name": "Ben"}), add, "Done.", name="smollm3-3b", verdicts=["yes"]
    )
    request = f"If Ben hasn't had a visit in the last {days} days, add a visit for Ben on Monday at 9 am"
    result = clinic.run(request, engine=engine)
    assert (len(clinic.called("add_visit")), "I found 2027-02-24" in result.text) == (runs, not runs)


@pytest.mark.parametrize(
    ("request_", "ending", "is_allowed"),
    [
        ("all visits on Friday after 2 pm", " LIMIT 1", False),
        ("the latest visit", " ORDER BY start DESC LIMIT 1", True),
        ("any 2 visits", " LIMIT 2", True),
        ("the first visit", " ORDER BY visit_id ASC LIMIT 1", False),
        ("the visit with the lowest id", " ORDER BY visit_id ASC LIMIT 1", True),
    ],
)
def test_a_query_is_cut_or_sorted_by_id_only_if_the_request_asks(clinic, request_, ending, is_allowed):
    clinic.run(f"Drop {request_}", Call("list_visits", {}, "Find the visit_id."), "None.")
    grammar = clinic.prompts("observer")[0].constraint.pattern
    assert bool(re.fullmatch(grammar, f" * FROM result{ending};")) == is_allowed


@pytest.mark.parametrize(
    ("value", "is_allowed"),
    [
        *(
            (value, True)
            for value in ("2027-03-08 09:00:00", "2027-03-08 09:00:00Z", "2027-03-08", "now", "")
        ),
        *((value, False) for value in ("2027-03-08T09:00:00", "2027-03-08 09:00")),
    ],
)
def test_a_moment_is_spelled_as_its_description_states(clinic, value, is_allowed):
    clinic.tools[2].parameters["properties"]["start"]["description"] = "As YYYY-MM-DD HH:MM:SS."
    add = Call("add_visit", {"name": "Ben", "start": "2027-03-08 09:00:00"})
    clinic.run("Add a visit for Ben on Monday at 9 am", add, "Done.")
    pattern = clinic.prompts("translator")[0].constraint.schema["properties"]["start"]["anyOf"][0]["pattern"]
    assert bool(re.search(pattern, value)) == is_allowed


@pytest.mark.parametrize(
    "request_",
    [
        "Drop Friday's visits but keep those before 10 am",
        "Drop all visits on Friday, except those before 10 am",
        "Drop all visits on Friday before 7 am or after 2 pm",
        "Drop the last visit on Friday, she can only come before 10 am",
        "Ben is ill today, so please drop the last visit",
    ],
)
def test_a_bound_or_kind_of_other_rows_holds_no_write(clinic, request_):
    query = Pick("SELECT * FROM result ORDER BY start DESC LIMIT 1" if "last" in request_ else "*")
    clinic.run(request_, LIST, query, drop("V-2"), "Done.")
    assert clinic.called("drop_visit") == [("V-2",)]
    assert not any("also says" in prompt.messages[-1].content for prompt in clinic.prompts("observer"))


@pytest.mark.parametrize(
    ("request_", "look", "instructions"),
    [
        ("Add a visit for Ben in a free slot on Monday", "list_slots", ""),
        ("Add a visit for Ben on Monday at the same time as on Friday", "list_visits", ""),
        ("Add a visit for Ben on Monday", "", "If no time is given, use 14:30. We close at 17:00."),
    ],
)
def test_a_time_that_is_offered_or_pointed_at_runs(clinic, request_, look, instructions):
    clinic.read("list_slots", [{"slot_id": f"S-{h}", "start": f"2027-03-08 {h}:30"} for h in (14, 15)])
    add = Call("add_visit", {"name": "Ben", "start": "2027-03-08 14:30"})
    clinic.run(request_, *[Call(look, {})] * bool(look), add, "Done.", instructions=instructions)
    assert clinic.called("add_visit") == [("Ben", "2027-03-08 14:30")]


@pytest.mark.parametrize(
    ("reply", "is_planned_alone"),
    [
        ("Yes, that's right. How long does it take?", True),
        ("That's right. Where is it?", True),
        ("Yes. Please give me the address.", True),
        ("Yes, but can you make it Tuesday?", False),
        ("Yes, but first tell me the price.", False),
        ("Okay, give me a minute to think about it.", False),
        ("Yes, let me know the price before you go ahead.", False),
        ("Yes, can we do Tuesday instead?", False),
        ("No. How long does it take?", False),
    ],
)
def test_a_yes_is_planned_before_the_question_that_follows_it(clinic, small_model, reply, is_planned_alone):
    engine = small_model("Shall I add a visit for Ben on Monday at 9 am?", name="smollm3-3b")
    chat = clinic.agent(engine=engine).chat()
    chat.send("Ben needs a visit on Monday at 9 am")
    engine._script.extend([Call("add_visit", {"name": "Ben", "start": "2027-03-08 09:00"}), "Done.", "Done."])
    engine.prompts.clear()
    chat.send(reply)
    first = engine.prompts[0]
    assert (reply not in first.messages[-1].content + first.prefill) == is_planned_alone


NOTES = [
    {"note_id": "N-1", "author": "kim.lee@example.org", "written": "2027-02-01 08:00"},
    {"note_id": "N-2", "author": "jo.dahl@example.org", "written": "2027-02-09 08:00"},
]


@pytest.mark.parametrize(
    ("request_", "is_doubted"),
    [
        ("Pin kim's latest note", True),
        ("Pin the latest note from Kim", True),
        ("Pin Jo's latest note", False),
        ("Pin the latest note for Kim", False),
        ('Pin the latest note as "Kim\'s idea"', False),
    ],
)
def test_a_row_of_somebody_else_than_was_named_waits(desk, request_, is_doubted):
    query = Pick("SELECT * FROM result ORDER BY written DESC LIMIT 1")
    desk.read("list_notes", NOTES).write("pin_note note_id")
    script = Call("list_notes", {}), *[query] * (1 + is_doubted), Call("pin_note", {"note_id": "N-2"})
    result = desk.run(request_, *script, "Done.")
    assert ("also says author = 'kim.lee@example.org'" in desk.shown("observer")) == is_doubted
    assert ('You said "kim"' in result.text, len(desk.called("pin_note"))) == (is_doubted, not is_doubted)
