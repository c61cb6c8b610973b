"""The checks leave correct work alone, and can be relaxed where they do not."""

from pathlib import Path
from typing import Literal

import pytest

from botplan import Agent, BotplanError, tool
from botplan.sandbox import load_cases, play
from botplan.sandbox.assistants import botplan_assistant
from botplan.testing import Call, ScriptedEngine

DEV = Path(__file__).parents[2] / "benchmarks" / "everyday_dev"
CASES = [
    case
    for paths in ([DEV], None)
    for case in load_cases(paths, "dev")
    if case.variant == "all_tools" and not any(isinstance(s, str) for s in case.definition.solution[:-1])
]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.scenario)
def test_a_reference_solution_runs_untouched(case):
    solution = case.definition.solution
    script = [step if isinstance(step, str) else Call(step.name, step.arguments) for step in solution]
    outcome = play(case, botplan_assistant(ScriptedEngine(*script, "Done.", context_size=16384)))
    assert outcome.failures == ()
    assert outcome.steps - outcome.bad_steps == sum(isinstance(step, Call) for step in script)


@pytest.mark.parametrize(
    ("request_", "arguments"),
    [
        ("How far is Austin?", {"city": "Austin", "state": "TX"}),
        ("How far is the Big Apple?", {"city": "New York", "state": "NY"}),
    ],
)
def test_a_read_may_infer(request_, arguments):
    @tool(effects="read")
    def distance(city: str, state: str) -> int:
        return 12

    result = Agent(ScriptedEngine(Call("distance", arguments), "12 km."), [distance]).run(request_)
    assert [step.arguments for step in result.steps] == [arguments]


@pytest.mark.parametrize(
    ("request_", "status"), [("I'm freezing", "answered"), ("Set the mode", "needs_input")]
)
def test_a_choice_needs_only_something_to_be_inferred_from(request_, status):
    def set_mode(mode: Literal["heat", "cool"]) -> str:
        return "set"

    assert (
        Agent(ScriptedEngine(Call("set_mode", {"mode": "heat"}), "Fine."), [set_mode]).run(request_).status
        == status
    )


WATER = Call("water_plant", {"plant_id": "P-1", "millilitres": 2})


@pytest.mark.parametrize(
    ("check", "request_", "script", "strict"),
    [
        ("sources", "Water P-1.", [WATER], []),
        ("repairs", "Water P-1 with 2 litres.", [WATER], [("water", "P-1", 2000)]),
        (
            "conditions",
            "Water P-1 with 2 ml if its price is over 9",
            [Call("get_plant", {"plant_id": "P-1"}), WATER],
            [],
        ),
    ],
)
def test_a_relaxed_check_lets_the_call_through(garden, check, request_, script, strict):
    garden.agent(ScriptedEngine(*script, "Fine.")).run(request_)
    assert garden.changes == strict
    for relax in ([check], "all"):
        garden.changes.clear()
        garden.agent(ScriptedEngine(*script, "Fine."), relax=relax).run(request_)
        assert garden.changes == [("water", "P-1", 2)]


def test_a_relaxed_reply_is_the_models_own(garden):
    script = [Call("get_plant", {"plant_id": "P-1"}), "It is 4.7 inches."]
    assert "4.7" not in garden.agent(ScriptedEngine(*script)).run("How tall is P-1?").text
    assert garden.agent(ScriptedEngine(*script), relax=["replies"]).run("How tall is P-1?").text == script[1]


def test_an_unknown_check_is_named(garden):
    with pytest.raises(BotplanError, match=r"no check 'values'.*sources"):
        garden.agent(ScriptedEngine(), relax=["values"])
