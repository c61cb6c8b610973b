from datetime import datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan import ToolError, tool
from botplan.agent.checks.conditions import Condition, condition_in, finding_for
from botplan.core.transcript import Step
from botplan.testing import Call, NoTool, ScriptedEngine

NOW = datetime(2027, 3, 2, 9, 30)
LOOK = Call("get_plant", {"plant_id": "P-1"})
REMOVE = Call("remove_plant", {"plant_id": "P-1"})


@pytest.mark.parametrize(
    ("text", "condition"),
    [
        ("If it rains, shut the roof.", Condition("it rains", "shut the roof")),
        ("Shut the roof, but only if it rains.", Condition("it rains", "Shut the roof")),
        ("Shut the roof unless it is dry", Condition("it is dry", "Shut the roof", is_inverted=True)),
        ("Look at it and buy one if it is under $1,200.", Condition("it is under $1,200", "buy one")),
        ("Is it dry? If not, shut the roof.", Condition("Is it dry", "shut the roof", is_inverted=True)),
        ("See whether it is dry. If so, open up.", Condition("it is dry", "open up")),
        ("If it rains, shut it, otherwise open it.", Condition("it rains", "shut it", "open it")),
        ("Check if it rains.", None),
        ("Shut the roof if you can.", None),
        ("Ask Bo if he is coming.", None),
        ("Tell Bo that I will come if it rains.", None),
        ('Send "call me if it rains" to Bo', None),
    ],
)
def test_a_condition_is_told_from_its_deed(text, condition):
    assert condition_in(text) == condition


@pytest.mark.parametrize(
    ("test", "result", "holds"),
    [
        ("it is taller than 50", {"height": 60}, True),
        ("it costs less than 10", {"height": 6, "price": 19}, False),
        ("it is under $20", {"height": 60, "price": 19}, True),
        ("it is not above twenty", {"price": 19}, True),
        ("it is 19 or more", {"price": 19}, True),
        ("it is below zero", "It is -3 degrees.", True),
        ("we have under 1 litre", {"quantity": 900, "unit": "ml"}, True),
        ("there are at least 3", [{"a": "x"}, {"a": "y"}], False),
        ("it has expired", {"expires": "2027-03-01"}, True),
        ("it is due before Friday", {"due": "2027-03-09"}, False),
        ("it is indoors", {"indoors": False}, False),
        ("it isn't indoors", {"indoors": False}, True),
        ("it is raining", {"sky": "rain"}, True),
        ("it is raining", {"sky": "no rain"}, None),
        ("it is over 30", {"height": 60, "age": 2}, None),
    ],
)
def test_code_reads_what_a_result_says_of_a_test(test, result, holds):
    assert finding_for(test, Step("", "look", {}, str(result), result=result), NOW).holds is holds


def test_a_figure_of_another_kind_is_no_evidence():
    assert finding_for("we have under 900 ml", Step("", "look", {}, "", result={"celsius": 21}), NOW) is None


@settings(max_examples=60, derandomize=True, deadline=None)
@given(
    st.integers(-500, 500), st.integers(0, 500), st.sampled_from(["above", "below", "at least", "at most"])
)
def test_a_comparison_agrees_with_arithmetic(value, bound, words):
    truth = {
        "above": value > bound,
        "below": value < bound,
        "at least": value >= bound,
        "at most": value <= bound,
    }
    condition = condition_in(f"Open the roof only if the level is {words} {bound}.")
    assert (
        finding_for(condition.test, Step("", "look", {}, result={"level": value}), NOW).holds is truth[words]
    )


def test_a_deed_whose_condition_is_false_does_not_run_whatever_the_model_wants(garden):
    engine = ScriptedEngine(LOOK, REMOVE, "I removed it.")
    result = garden.agent(engine).run("Remove P-1 if its price is over 10.")
    assert (garden.changes, result.status) == ([], "answered")
    assert result.text == "I did not remove P-1, since the condition does not hold (price is 4)."


def test_a_deed_whose_condition_is_true_runs_though_a_small_model_would_answer(garden, small_model):
    engine = small_model(LOOK, REMOVE, "I removed it.", confidence=0.001)
    garden.agent(engine).run("Remove P-1 if its price is under 10.")
    assert garden.changes == [("remove", "P-1")]


@pytest.mark.parametrize(("yes", "changes"), [(0.9, [("remove", "P-1")]), (0.1, [])])
def test_the_model_judges_what_code_cannot(garden, small_model, yes, changes):
    engine = small_model(LOOK, REMOVE, "I removed it.", verdicts=[{"Yes": yes, "No": 1 - yes}])
    garden.agent(engine).run("Remove P-1 if it looks sick.")
    assert garden.changes == changes


@pytest.mark.parametrize(("answer", "changes"), [("yes", [("remove", "P-1")]), ("no", [])])
def test_a_condition_that_stays_in_doubt_is_left_to_the_user(garden, small_model, answer, changes):
    engine = small_model(LOOK, REMOVE, "Fine.", verdicts=[{"Yes": 0.5, "No": 0.5}])
    chat = garden.agent(engine).chat()
    result = chat.send("Remove P-1 if it looks sick.")
    assert (garden.changes, result.status) == ([], "needs_input")
    assert "it looks sick" in result.text
    chat.send(answer)
    assert garden.changes == changes


def test_a_condition_outlives_a_question(garden):
    guessed, told = (Call("get_rainfall", {"town": town}) for town in ("?", "Bath"))
    chat = garden.agent(ScriptedEngine(guessed, NoTool(), told, REMOVE, "Fine.")).chat()
    assert chat.send("if the rainfall is over 90, remove P-1").status == "needs_input"
    assert chat.send("Bath").text.startswith("I did not remove P-1")
    assert garden.changes == []


def test_a_condition_that_no_tool_can_check_needs_approval(garden):
    result = garden.agent(ScriptedEngine(NoTool(), REMOVE)).run("Remove P-1 if Bo agrees.")
    assert (garden.changes, result.status, result.pending.tool) == ([], "needs_approval", "remove_plant")


def test_the_other_branch_is_taken(garden):
    water = Call("water_plant", {"plant_id": "P-1", "millilitres": 50})
    engine = ScriptedEngine(LOOK, water, "I watered it.")
    result = garden.agent(engine).run("If P-1 costs over 10, remove it, otherwise water it with 50 ml.")
    assert (garden.changes, result.status) == ([("water", "P-1", 50)], "answered")


def test_a_supposition_is_no_condition(garden):
    engine = ScriptedEngine(Call("get_rainfall", {"town": "Bath"}), "It is 28 mm.")
    assert garden.agent(engine).run("If I go to Bath, how much rain falls?").text == "It is 28 mm."


def test_a_failed_read_is_moot_once_another_settles_the_condition(garden):
    @tool(effects="read")
    def get_rainfall():
        raise ToolError("The gauge is broken.")

    garden.get_rainfall = get_rainfall
    plant = {"plant_id": "P-1"}
    engine = ScriptedEngine(
        Call("get_rainfall"), Call("get_plant", plant), Call("remove_plant", plant), "I removed it."
    )
    result = garden.agent(engine).run("Remove P-1 if its price is under 10")
    assert [step.tool for step in result.steps] == ["get_rainfall", "get_plant", "remove_plant"]
    assert result.text == "I removed it."
