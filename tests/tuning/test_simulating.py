import json
from dataclasses import replace
from datetime import datetime
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan import BotplanError, Tool
from botplan.agent.prompt.lines import ANSWER
from botplan.core.schema import problems
from botplan.core.transcript import Reason, Reply, Step
from botplan.sandbox import load_cases
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.testing import Call, ScriptedEngine
from botplan.tuning.exercises import play_exercise
from botplan.tuning.inventing import lookups
from botplan.tuning.lessons import solve_case
from botplan.tuning.phrasing import task_for
from botplan.tuning.rating import is_good, split_by_family, without_duplicates
from botplan.tuning.records import parse_record, read_records, versioned, write_records
from botplan.tuning.rollout import Rollout
from botplan.tuning.simulating import Simulator, _reworded, own_cases
from botplan.tuning.trajectory import Card, Trajectory
from botplan.tuning.values import Values

NOW = datetime(2026, 5, 4, 9)


def card(name, description="", effects="write", /, **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return Card.of(Tool.from_schema(name, description, schema, print, effects=effects))


def of_kind(trajectories, kind):
    return [one for one in trajectories if one.family.startswith(f"{kind}/") and not one.faults]


def steps(trajectory):
    return [entry for entry in trajectory.entries if isinstance(entry, Step)]


def test_every_kind_of_request_is_played_and_no_real_tool_runs(trajectories, shop_file):
    kinds = ("single", "both", "twice", "chain", "obstacle", "lacking", "follow_up", "unserved", "small_talk")
    assert [kind for kind in kinds if not of_kind(trajectories, kind)] == []
    assert sum(not one.faults for one in trajectories) > 0.8 * len(trajectories)
    assert not shop_file.with_name("touched").exists()


def test_results_are_sometimes_errors_or_empty_and_names_sometimes_masked(trajectories):
    simulated = [one for one in trajectories if one.exercise]
    observations = {step.observation for one in simulated for step in steps(one)}
    assert any(text.startswith("Error:") for text in observations)
    assert "[]" in observations
    names = {c.name for one in simulated for c in one.cards if c.description == "Refund money to a customer."}
    assert "refund_customer" in names and len(names) > 2


def test_an_id_is_looked_up_before_it_is_used(trajectories):
    found = next(one for one in of_kind(trajectories, "chain") if len(steps(one)) == 2)
    lookup, refund = steps(found)
    assert lookup.task.startswith("Find the customer_id of ")
    assert refund.arguments["customer_id"] in lookup.observation
    assert refund.arguments["customer_id"] not in found.requests[0]
    assert [d.tool for d in found.decisions] == [lookup.tool, refund.tool, ANSWER]


def test_a_missing_value_ends_in_a_question_and_an_unserved_request_in_no_tool(trajectories):
    for one in of_kind(trajectories, "lacking"):
        assert next(e for e in one.entries if isinstance(e, Reply)).status == "needs_input"
        assert [step.reason for step in steps(one)] == [Reason.MISSING, None]
    for one in of_kind(trajectories, "unserved"):
        assert [decision.tool for decision in one.decisions] == ["none"] and not steps(one)


def test_only_the_dev_split_and_its_tools_are_learnt(trajectories):
    dev = load_cases(split="dev")
    lessons = [one for one in trajectories if not (one.exercise or one.family.startswith("primer/"))]
    assert lessons and {one.family for one in lessons} <= {case.family for case in dev}
    allowed = {PHONE_TOOLS[name].description for case in dev for name in case.definition.needed}
    assert {c.description for one in lessons for c in one.cards} <= allowed | {""}


def test_a_solution_meets_an_obstacle_before_it_clears_it():
    (case,) = (case for case in load_cases(split="dev") if case.id == "cellular_found_off/needed_tools")
    rollout, verdict = solve_case(case)
    assert verdict.faults == ()
    chosen = [decision.tool for decision in rollout.decisions]
    assert chosen == ["send_text", "switch_cellular", "send_text", ANSWER]


def test_a_solutions_task_keeps_the_users_words_where_a_value_needs_working_out():
    (case,) = (case for case in load_cases(split="dev") if case.id == "two_dated_reminders/needed_tools")
    first, second, _ = (decision.task for decision in solve_case(case)[0].decisions)
    assert "March 18" in first and "March 25" not in first
    assert "March 25" in second and "March 18" not in second


def test_an_address_is_looked_up_only_by_a_name_that_the_tool_does_not_take():
    by_name = card("find_member", "Get a member's email.", "read", name={})
    by_words = card("find_letters", "Search letters from an email address.", "read", words={})
    finders = [by_words, by_name]
    assert list(lookups(card("write_to", email={}), finders)) == [("email", by_name, "name")]
    assert list(lookups(card("enrol", name={}, email={}), finders)) == []


def test_a_group_depends_only_on_its_seed_and_number(recipe, trajectories):
    assert list(Simulator(recipe).group(2)) == [one for one in trajectories if one.id.startswith("2.")]
    assert list(Simulator(replace(recipe, seed=1)).group(0)) != [
        t for t in trajectories if t.id.startswith("0.")
    ]


def test_the_split_shares_no_family_or_request_and_keeps_every_tool(trajectories, recipe):
    distinct = without_duplicates([*trajectories, *trajectories])
    assert distinct == without_duplicates(trajectories)
    kept, held_out = split_by_family(distinct, 0)
    assert held_out and {one.family for one in kept}.isdisjoint(one.family for one in held_out)
    assert {tuple(one.requests) for one in kept}.isdisjoint(tuple(one.requests) for one in held_out)
    assert {name for one in kept for name in one.subjects} >= {tool.name for tool in recipe.tools}


def test_a_teacher_plays_for_itself_and_wrong_calls_are_faults(trajectories):
    exercise = next(one for one in of_kind(trajectories, "single") if steps(one)[0].outcome == "ok").exercise
    (move,) = exercise.exchanges[0].expected
    right = Rollout(ScriptedEngine(Call(move.tool, move.arguments, "My own words."), "Fine.", "Fine."))
    assert play_exercise(exercise, right).faults == ()
    assert right.decisions[0].task == "My own words."
    idle = play_exercise(exercise, Rollout(ScriptedEngine("Hello.", "Hello.")))
    assert idle.faults[0].startswith(f"Missed: {move.tool}")


def test_a_choice_is_learnt_though_its_first_arguments_were_sent_back(trajectories):
    found = next(one for one in of_kind(trajectories, "single") if "order_status" in one.subjects)
    (move,) = found.exercise.exchanges[0].expected
    rollout = Rollout(
        ScriptedEngine(Call(move.tool, {"order_id": []}), Call(move.tool, move.arguments), "Fine.")
    )
    play_exercise(found.exercise, rollout)
    assert rollout.entries[1].reason == Reason.INVALID
    assert (rollout.decisions[0].position, rollout.decisions[0].tool) == (1, move.tool)


def test_trying_a_tool_that_does_not_serve_is_a_fault_even_if_the_call_is_held_back(trajectories):
    exercises = (one.exercise for one in of_kind(trajectories, "unserved"))
    exercise = next(one for one in exercises if "refund_customer" in [c.name for c in one.cards])
    guess = Call("refund_customer", {"customer_id": "C-1", "amount": 987.5})
    verdict = play_exercise(exercise, Rollout(ScriptedEngine(guess, "No.", "No.")))
    assert verdict.faults == ("A tool was tried where none serves.",)


def test_a_conversation_is_read_back_as_it_was_written(trajectories, tmp_path):
    write_records(tmp_path / "all.jsonl", trajectories)
    assert read_records(tmp_path / "all.jsonl", Trajectory) == trajectories


def test_a_rewording_that_strays_or_loses_a_value_is_not_used(trajectories):
    found = next(one for one in of_kind(trajectories, "single") if "order_status" in one.subjects)
    number = steps(found)[0].arguments["order_id"]
    reworded = _reworded(found.exercise, ScriptedEngine(f'"Any news of {number}?"'), 0)
    assert reworded.exchanges[0].request == f"Any news of {number}?"
    for text in ("Any news of the order?", f"Dear {number}, " + "here is a long story. " * 20):
        assert _reworded(found.exercise, ScriptedEngine(text), 0) == found.exercise


def test_the_judge_sees_the_conversation_and_decides(trajectories):
    judge = ScriptedEngine("Yes", "No")
    assert [is_good(trajectories[0], judge) for _ in range(2)] == [True, False]
    assert trajectories[0].requests[0] in judge.prompts[0].messages[-1].content


def test_scenarios_run_their_own_tools_only_when_asked(recipe, tmp_path):
    (tmp_path / "lamp.py").write_text('def dim_lamp(level: int):\n    """Dim the lamp."""\n')
    (tmp_path / "lamp.yaml").write_text(
        "version: 1\ntools_from: lamp.py\nsplit: dev\nscenarios:\n"
        "  - {name: dim, request: Dim the lamp to 3., solution: [dim_lamp: {level: 3}],\n"
        "     milestones: [call: {dim_lamp: {level: 3}}]}\n"
    )
    own = replace(recipe, tools=(), scenarios=(str(tmp_path / "lamp.yaml"),))
    with pytest.raises(BotplanError, match="--run-scenario-tools"):
        own_cases(own, "dev")
    simulator = Simulator(replace(own, run_scenario_tools=True))
    lamps = [one for number in range(4) for one in simulator.group(number) if one.family == "lamp"]
    assert lamps and not lamps[0].faults and steps(lamps[0])[0].arguments == {"level": 3}


@given(st.integers(0, 10**6))
def test_invented_values_satisfy_their_schema(seed):
    schemas = {
        "level": {"type": "integer", "minimum": -18, "maximum": -7},
        "share": {"type": "number", "exclusiveMinimum": 0, "maximum": 1},
        "step": {"type": "integer", "multipleOf": 25, "minimum": 1000},
        "shelf": {"type": "string", "pattern": r"^[A-Z]{2}-\d{3}$"},
        "when": {"type": "string", "format": "date-time"},
        "to": {"type": "array", "items": {"type": "string", "format": "email"}, "minItems": 2},
        "size": {"enum": ["S", "M"]},
        "parcel": {"type": "object", "properties": {"city": {"type": "string", "maxLength": 4}}},
    }
    tool = card("ship", **schemas)
    arguments = Values(Random(seed), NOW).arguments(tool)
    assert arguments is not None and problems(tool.parameters, arguments) == []


def test_a_tool_without_inventable_values_is_named(recipe):
    odd = card("open_vault", pin={"type": "string", "pattern": r"^(ab){4}$"})
    assert Simulator(replace(recipe, tools=(*recipe.tools, odd))).unfit == ["open_vault"]
    with pytest.raises(BotplanError, match="examples"):
        Simulator(replace(recipe, tools=(odd,)))


@pytest.mark.parametrize(
    ("tool", "arguments", "task"),
    [
        (card("tide", "Returns the tide in a harbour."), {"harbour": "Brest"}, "Get the tide in Brest."),
        (card("cancel", "Cancels an order."), {"order_id": 7}, "Cancel order 7."),
        (card("heat", "Turn the stove on or off."), {"on": False}, "Turn the stove off."),
        (card("stock_level", "", "read"), {"city": "Brest"}, "Get the stock level in Brest."),
        (card("cancel", "Cancel an order."), {"order_id": 999}, "Cancel an order."),
    ],
)
def test_a_task_is_in_the_tools_words_with_the_values_that_were_said(tool, arguments, task):
    assert task_for(tool, arguments, "Brest, 7") == task


def test_odd_tools_are_simulated_without_a_crash(recipe):
    odd = (
        card("ping"),
        card("погода", "Узнать погоду.", "read", город={"type": "string"}),
        card("x.y/z", "{braces} \\1 (", **{"a.b(": {}, "_": {"type": "boolean"}, "card": {"type": "null"}}),
    )
    for tools in (odd, odd[:1]):
        simulator = Simulator(replace(recipe, tools=tools))
        played = [one for number in (0, 4, 6, 10, 12, 16) for one in simulator.group(number)]
        assert {name for one in played if not one.faults for name in one.subjects} >= {t.name for t in tools}


def test_a_card_reads_as_its_tool_does_and_never_asks_first(tmp_path):
    def reads(name, effects):
        written = json.dumps(versioned(card(name, "", effects)))
        return parse_record(written, Card, tmp_path).as_tool().only_reads

    assert [reads("get_order", effects) for effects in (None, "write")] == [True, False]
    assert [reads("order", effects) for effects in (None, "read")] == [False, True]
    older = {"version": 1, "name": "get_order", "description": "", "parameters": {}, "effects": "write"}
    assert parse_record(json.dumps(older), Card, tmp_path).only_reads
    assert not card("delete_order", "", None).as_tool().asks_first


def test_the_homes_planning_does_not_reach_a_simulation(recipe, trajectories, home):
    (home / "botplan.toml").write_text('planning = "direct"\nthink = true\n')
    assert list(Simulator(recipe).group(0)) == [one for one in trajectories if one.id.startswith("0.")]
