"""The model judges a condition. Code sees to it that the model has looked first."""

import pytest

from botplan import ToolError
from botplan.testing import Call, NoTool, ScriptedEngine

LOOK = Call("get_plant", {"plant_id": "P-1"})
REMOVE = Call("remove_plant", {"plant_id": "P-1"})


@pytest.mark.parametrize(
    "request_", ["Remove P-1 if its price is over 10.", "Remove P-1 if its height is above 60 and below 70."]
)
def test_code_does_not_do_what_the_model_rightly_left(garden, planning, request_):
    result = garden.agent(ScriptedEngine(LOOK, "It stays."), planning=planning).run(request_)
    assert (garden.changes, result.status, result.text) == ([], "answered", "It stays.")


@pytest.mark.parametrize(
    "request_",
    [
        "Remove P-1 if it is shorter than 18.",
        "Remove P-1 if its height is above 10 and below 20.",
        "If P-1 looks sick, remove it.",
    ],
)
def test_code_does_not_stop_what_the_model_rightly_did(garden, planning, request_):
    result = garden.agent(ScriptedEngine(LOOK, REMOVE, "I removed it."), planning=planning).run(request_)
    assert (garden.changes, result.held, result.status) == ([("remove", "P-1")], [], "answered")


def test_a_write_before_the_look_up_is_sent_back(garden, planning):
    engine = ScriptedEngine(REMOVE, LOOK, REMOVE, "I removed it.")
    result = garden.agent(engine, planning=planning).run("Remove P-1 if its price is under 10.")
    assert [step.reason for step in result.held] == ["condition"]
    assert ([step.tool for step in result.steps], result.status) == (
        ["get_plant", "remove_plant"],
        "answered",
    )


def test_a_write_that_was_sent_back_and_rightly_given_up_is_no_failure(garden, planning):
    engine = ScriptedEngine(REMOVE, LOOK, "It costs only 4, so it stays.")
    result = garden.agent(engine, planning=planning).run("Remove P-1 if its price is over 10.")
    assert (garden.changes, result.status, result.text) == ([], "answered", "It costs only 4, so it stays.")


def test_a_model_that_will_not_look_needs_approval(garden, planning):
    result = garden.agent(ScriptedEngine(REMOVE, REMOVE), planning=planning).run("Remove P-1 if it is sick.")
    assert (garden.changes, result.pending.reason) == ([], "condition")


@pytest.mark.parametrize("request_", ["Delete U-1 if Bo agrees", "Unless Bo objects, delete U-1"])
def test_a_condition_that_no_tool_can_check_needs_approval(desk, planning, request_):
    desk.write("delete_user user_id")
    result = desk.run(request_, Call("delete_user", {"user_id": "U-1"}), planning=planning)
    assert (desk.calls, result.status, result.pending.reason) == ([], "needs_approval", "condition")
    assert "Bo" in result.text


def test_a_read_that_failed_checks_no_condition(desk, planning):
    desk.read("get_user user_id", ToolError("The database is down.")).write("delete_user user_id")
    look, delete = (Call(name, {"user_id": "U-1"}) for name in ("get_user", "delete_user"))
    desk.run("Delete U-1 if he is under 18", look, delete, delete, "Fine.", planning=planning)
    assert desk.calls == [("get_user", "U-1")]


def test_a_read_of_the_same_step_checks_no_condition(garden):
    engine = ScriptedEngine([LOOK, REMOVE], "It stays.")
    garden.agent(engine, planning="direct").run("Remove P-1 if its price is over 10.")
    assert garden.changes == []


def test_a_condition_outlives_a_question(garden):
    guessed = Call("get_rainfall", {"town": "unknown"})
    chat = garden.agent(ScriptedEngine(guessed, NoTool(), REMOVE, REMOVE)).chat()
    assert chat.send("if the rainfall is over 90, remove P-1").status == "needs_input"
    assert (chat.send("Bath").pending.reason, garden.changes) == ("condition", [])


def test_a_supposition_holds_no_read(garden):
    engine = ScriptedEngine(Call("get_rainfall", {"town": "Bath"}), "It is 28 mm.")
    assert garden.agent(engine).run("If I go to Bath, how much rain falls?").text == "It is 28 mm."


def test_a_failed_read_is_moot_once_another_settles_the_condition(garden):
    script = Call("get_plant", {"plant_id": "P-9"}), Call("find_plants", {"name": "basil"}), REMOVE
    result = garden.agent(ScriptedEngine(*script, "I removed it.")).run("Remove basil, or P-9, if we have it")
    assert (garden.changes, result.text) == ([("remove", "P-1")], "I removed it.")


def test_finding_an_address_does_not_check_a_condition(desk):
    desk.read("find_address name", "ada@mail.example").write("invite email")
    unknown, known = Call("invite", {"email": "unknown"}), Call("invite", {"email": "ada@mail.example"})
    script = unknown, Call("find_address", {"name": "Ada"}), known, known, "Invited."
    result = desk.run("If Ada missed the last meeting, invite her.", *script)
    assert (result.pending.reason, desk.called("invite")) == ("condition", [])


@pytest.mark.parametrize(
    ("verdicts", "changes", "held"),
    [(["yes"], 1, []), (["no"], 0, ["unmet"]), (["unknown"], 0, ["condition"])],
)
def test_a_profiled_model_is_asked_about_the_condition_alone(garden, small_model, verdicts, changes, held):
    engine = small_model(LOOK, REMOVE, "Its price is 4.", name="smollm3-3b", verdicts=verdicts)
    result = garden.agent(engine).run("Remove P-1 if its price is over 10.")
    assert (len(garden.changes), [step.reason for step in result.held]) == (changes, held)
    (asking,) = (prompt.messages[-1].content for prompt in engine.prompts if prompt.prefill == "Needed:")
    assert '"price": 4' in asking and "over 10" in asking


@pytest.mark.parametrize(
    ("request_", "options"),
    [
        ("Water P-1 if its price is over 10, otherwise remove it.", {}),
        ("Remove P-1 if its price is under 10.", {"relax": ["conditions"]}),
    ],
)
def test_no_verdict_is_asked_for_with_an_otherwise_or_when_relaxed(garden, small_model, request_, options):
    garden.agent(small_model(LOOK, REMOVE, "I removed it.", name="smollm3-3b"), **options).run(request_)
    assert garden.changes == [("remove", "P-1")]


def test_a_result_about_another_thing_does_not_settle_a_condition(desk):
    desk.read("find_pupil name", {"pupil_id": "P-1"}).read("find_lessons pupil", [])
    pause = Call("pause_pupil", {"pupil_id": "P-1"})
    script = [Call("find_pupil", {"name": "Ben"}), pause, Call("find_lessons", {"pupil": "Ben"}), pause]
    result = desk.write("pause_pupil pupil_id").run("If Ben has no lesson, pause him.", *script, "Done.")
    assert [step.reason for step in result.held] == ["condition"]
    assert [call[0] for call in desk.calls] == ["find_pupil", "find_lessons", "pause_pupil"]


def test_the_rest_of_a_request_goes_on_after_an_unmet_condition(garden, small_model):
    water = Call("water_plant", {"plant_id": "P-2", "millilitres": 50})
    engine = small_model(LOOK, REMOVE, water, "I watered P-2.", name="smollm3-3b", verdicts=["no"])
    garden.agent(engine).run("Remove P-1 if its price is over 10. Also water P-2 with 50 ml.")
    assert garden.changes == [("water", "P-2", 50)]
