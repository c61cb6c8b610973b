"""A write must take the row that the request means, and change it."""

import re

import pytest

from botplan import Limits
from botplan.agent.observer.findings import findings_in
from botplan.testing import Call, Pick, ScriptedEngine

LESSONS = [
    {"lesson_id": "L-1", "teacher": "Greta", "start": "2027-02-20 16:00", "fee": 25},
    {"lesson_id": "L-2", "teacher": "Hugo", "start": "2027-03-20 10:00", "fee": 30},
    {"lesson_id": "L-3", "teacher": "Hugo", "start": "2027-03-05 11:00", "fee": 35},
]
PROFILED = "smollm3-3b"


def lessons(pupil=None, teacher=None):
    return [] if pupil else [row for row in LESSONS if teacher in (None, row["teacher"])]


@pytest.fixture
def school(desk):
    desk.read("find_lessons pupil? teacher?", lessons)
    return desk.write("cancel_lesson lesson_id").write("set_fee lesson_id fee:number")


def offered(desk, parameter):
    return [prompt.constraint.schema["properties"].get(parameter) for prompt in desk.prompts("translator")]


def test_a_filter_that_found_nothing_gives_way_and_other_peoples_rows_stay(school):
    cancel = Call("cancel_lesson", {"lesson_id": "L-1"})
    script = [Call("cancel_lesson", {"lesson_id": "unknown"}), Call("find_lessons", {"pupil": "Dara"})]
    result = school.run("Cancel Dara's lesson", *script, Call("find_lessons", {}), cancel, cancel)
    assert offered(school, "pupil")[2] is False
    assert offered(school, "lesson_id")[3] == {"const": "unknown"}
    assert school.called("cancel_lesson") == []
    assert 'L-1 has nothing to do with "Dara"' in result.text


def test_a_name_in_the_wrong_filter_can_be_tried_in_another(school):
    script = [Call("cancel_lesson", {"lesson_id": "unknown"}), Call("find_lessons", {"pupil": "Greta"})]
    script += [Call("find_lessons", {"teacher": "Greta"}), Call("cancel_lesson", {"lesson_id": "L-1"})]
    school.run("Cancel Greta's lesson", *script, "Done.")
    assert school.called("cancel_lesson") == [("L-1",)]


def test_a_search_for_something_else_is_not_tied_to_an_empty_one(garden):
    script = [Call("find_plants", {"name": name}) for name in ("Rose", "Basil")]
    engine = ScriptedEngine(*script, Call("remove_plant", {"plant_id": "P-1"}), "Done.")
    garden.agent(engine).run("Look for a Rose, and remove the Basil")
    assert garden.changes == [("remove", "P-1")]


def test_a_results_own_line_is_not_taken_for_a_query(desk):
    desk.read("get_ticket", {"Query": "red shoes", "ticket_id": "T-1", "log": "word " * 3000})
    script = [Call("get_ticket", {}), Call("close_ticket", {"ticket_id": "T-1"}), "Done."]
    result = desk.write("close_ticket ticket_id").run("Close the ticket by its id and query", *script)
    assert "Query: red shoes" in result.steps[0].observation
    assert desk.called("close_ticket") == [("T-1",)]


@pytest.mark.parametrize("budget", [70, 300])
def test_a_query_that_found_no_rows_stops_a_write_though_little_fits(school, budget):
    none, cancel = Pick("SELECT * FROM result WHERE fee > 40"), Call("cancel_lesson", {"lesson_id": "L-1"})
    script = [Call("find_lessons", {}), none, none, cancel, cancel, "Done."]
    result = school.run("Cancel all lessons over 40", *script, limits=Limits(observation_tokens=budget))
    assert (school.called("cancel_lesson"), "No rows" in result.steps[0].observation) == ([], True)


@pytest.mark.parametrize(("ending", "runs"), [("", 0), (" ORDER BY start DESC LIMIT 1", 1)])
def test_a_query_without_the_requests_rank_is_sent_back_and_then_confirmed(school, ending, runs):
    query = "SELECT * FROM result WHERE teacher = 'Hugo'"
    script = [Call("find_lessons", {}), Pick(query), Pick(query + ending)]
    result = school.run(
        "Cancel Hugo's last lesson", *script, Call("cancel_lesson", {"lesson_id": "L-2"}), "Done."
    )
    assert '"last", which takes ORDER BY' in school.shown("observer")
    assert (len(school.calls) - 1, 'You said "last"' in result.text) == (runs, not runs)


@pytest.mark.parametrize(("size", "runs"), [(3, 1), (12, 0), (300, 0)])
def test_a_query_that_matches_more_rows_than_there_are_steps_waits(desk, size, runs):
    desk.read("list_jobs", [{"job_id": f"J-{n}", "age": n + 5} for n in range(size)])
    script = [Call("list_jobs", {}), Pick("SELECT * FROM result WHERE age > 2")]
    desk.write("drop_job job_id").run(
        "Drop all jobs over 2", *script, Call("drop_job", {"job_id": "J-0"}), "Done."
    )
    assert len(desk.called("drop_job")) == runs


def test_a_row_that_did_not_fit_is_still_held_after_another_search(school):
    none, cancel = Pick("SELECT * FROM result WHERE fee > 40"), Call("cancel_lesson", {"lesson_id": "L-1"})
    script = [
        Call("find_lessons", {}),
        none,
        none,
        Call("find_lessons", {"teacher": "Greta"}),
        cancel,
        cancel,
    ]
    result = school.run("Cancel all lessons over 40", *script)
    assert (school.called("cancel_lesson"), result.pending.reason) == ([], "slip")


def test_a_guessed_name_is_not_offered_again(school, small_model):
    script = [Call("find_lessons", {"teacher": "Mr. Smith"}), Call("find_lessons", {}), "Three."]
    school.run("Show the lessons", engine=small_model(*script, name=PROFILED, of_values={"Mr. Smith": 0.2}))
    translated = [
        p.constraint.schema for p in school.prompts("translator") if hasattr(p.constraint, "schema")
    ]
    assert (translated[1]["properties"]["teacher"], school.calls) == (False, [("find_lessons",)])


def test_a_figure_that_was_only_copied_must_be_worked_out(school):
    writes = [Call("set_fee", {"lesson_id": "L-1", "fee": fee}) for fee in (25, "25 + 2")]
    result = school.run(
        "Raise Greta's fee by 2", Call("find_lessons", {"teacher": "Greta"}), *writes, "Done."
    )
    assert "the old fee of L-1" in result.held[0].observation
    assert {"type": "number"} not in offered(school, "fee")[-1]["anyOf"]
    assert school.called("set_fee") == [("L-1", 27)]


@pytest.mark.parametrize(
    ("request_", "runs"), [("Cancel the cheapest lesson", 0), ("Cancel Hugo's cheapest", 1)]
)
def test_rows_that_a_query_picked_by_a_value_of_its_own_wait(school, request_, runs):
    query = "SELECT * FROM result WHERE teacher = 'Hugo' ORDER BY fee ASC LIMIT 1"
    script = [Call("find_lessons", {}), Pick(query), Call("cancel_lesson", {"lesson_id": "L-2"}), "Done."]
    result = school.run(request_, *script)
    assert len(school.called("cancel_lesson")) == runs
    assert ("teacher = 'Hugo', which you did not say" in result.text) == (not runs)


@pytest.mark.parametrize("order", ["DESC", "ASC"])
def test_a_query_for_the_next_is_sent_back_unless_it_starts_from_today(school, order):
    wrong = f"SELECT * FROM result ORDER BY start {order} LIMIT 1"
    right = "SELECT * FROM result WHERE start >= '2027-03-02' ORDER BY start ASC LIMIT 1"
    script = [
        Call("find_lessons", {}),
        Pick(wrong),
        Pick(right),
        Call("cancel_lesson", {"lesson_id": "L-3"}),
        "Done.",
    ]
    school.run("Cancel the next lesson", *script)
    assert "start >= '2027-03-02' ORDER BY start ASC" in school.shown("observer").rpartition("LIMIT 1")[2]
    assert school.called("cancel_lesson") == [("L-3",)]


@pytest.mark.parametrize(
    ("request_", "runs"),
    [("Knock Greta's down to 20", 1), ("Show Greta's at 20", 0), ("Is Greta's 20? Thanks.", 0)],
)
def test_a_sure_write_may_follow_the_look_up_for_an_order(school, small_model, request_, runs):
    write = Call("set_fee", {"lesson_id": "L-1", "fee": 20}, "Set the fee.")
    engine = small_model(Call("find_lessons", {"teacher": "Greta"}), write, "Fine.", name=PROFILED)
    school.run(request_, engine=engine)
    assert len(school.called("set_fee")) == runs


@pytest.mark.parametrize(
    ("request_", "may_bound"),
    [
        ("on Friday", False),
        ("before Friday", True),
        ("on Friday afternoon", True),
        ("on Friday before 3", True),
    ],
)
def test_the_day_that_a_request_is_about_is_no_bound(school, request_, may_bound):
    school.run(f"Cancel all lessons {request_}", Call("find_lessons", {}), "None.")
    grammar = school.prompts("observer")[0].constraint.pattern
    assert re.fullmatch(grammar, " * FROM result WHERE start = '2027-03-05';")
    assert bool(re.fullmatch(grammar, " * FROM result WHERE start < '2027-03-05';")) == may_bound


def test_a_reply_may_use_the_verb_of_a_status_that_was_set(desk):
    call = Call("set_status", {"name": "Ben", "status": "paused"})
    assert (
        desk.write("set_status name status").run("Pause Ben", call, "I paused Ben.").text == "I paused Ben."
    )


@pytest.mark.parametrize(
    ("ending", "hidden", "is_whole"),
    [
        ("", "", True),
        ("", 7, False),
        (" LIMIT 1", 7, True),
        (" LIMIT 5", 7, False),
        (" LIMIT 5 OFFSET 7", 7, True),
    ],
)
def test_an_answer_is_whole_if_only_the_querys_own_limit_cut_it(ending, hidden, is_whole):
    cut = f"\n({hidden} of 8 rows not shown)" * bool(hidden)
    assert findings_in(f"Query: SELECT * FROM result{ending}\n[]{cut}").is_whole == is_whole
