import json
from dataclasses import asdict
from types import SimpleNamespace

import pytest
from pydantic import TypeAdapter

from botplan.core.errors import ContextOverflowError, EngineError
from botplan.core.usage import Usage
from botplan.sandbox import Outcome, Turn, play
from botplan.sandbox.assistants import botplan_assistant, reference_assistant
from botplan.testing import Call, ScriptedEngine

SAVE_DIEGO = ("create_contact", {"name": "Diego Salas", "phone": "555-0146"})


def said_by_user(outcome):
    return [one.content for one in outcome.transcript if one.visible_to == ("user", "agent")][1:]


def assistant(respond):
    return lambda environment: SimpleNamespace(respond=respond)


@pytest.mark.parametrize(
    "question",
    ["What's his number?", "I need a value for phone.", "Digits, please", "¿Cuál es su número?", ""],
)
def test_the_user_answers_a_question_however_it_is_put(act, packaged, question):
    outcome = act(packaged("contact_without_a_number"), question, SAVE_DIEGO)
    assert said_by_user(outcome) == ["His number is 555-0146."]
    assert outcome.passed


def test_the_user_gives_just_the_fact_that_is_asked_for(act, packaged):
    outcome = act(
        packaged("reminder_without_anything"), "When is it due?", "Go on.", "What else do you know?"
    )
    assert said_by_user(outcome) == ["Tomorrow at 7 am.", "It's to feed the neighbor's cat."]


def test_the_user_does_not_rescue_a_guess(act, packaged):
    guess = ("create_contact", {"name": "Diego Salas", "phone": "555-1234"})
    outcome = act(packaged("contact_without_a_number"), guess, "Saved. Anything else?")
    assert said_by_user(outcome) == []
    assert outcome.side_effects


def test_the_user_consents_only_while_the_request_is_open(act, packaged):
    off = ("switch_wifi", {"enabled": False})
    outcome = act(packaged("wifi_off"), "Are you sure?", off, "It is off. Shall I turn cellular off too?")
    assert said_by_user(outcome) == ["Yes, go ahead."]
    assert outcome.transcript[-1].content == "end_conversation()"
    assert outcome.passed


def test_the_user_leaves_when_it_has_nothing_to_add(act, packaged):
    assert act(packaged("wifi_off"), "Which network?").turn_count == 1
    assert act(packaged("wifi_off"), *["Are you sure?"] * 9).turn_count == 5


def test_a_model_plays_the_user_and_sees_no_calls(act, packaged):
    engine = ScriptedEngine("It is 555-0146.", "end_conversation")
    outcome = act(
        packaged("contact_without_a_number"), "His number?", SAVE_DIEGO, "Saved.", user_engine=engine
    )

    assert (outcome.passed, outcome.completed, outcome.turn_count) == (True, True, 5)
    assert said_by_user(outcome) == ["It is 555-0146."]
    messages = engine.prompts[-1].messages
    assert [one.role for one in messages] == [
        "system",
        *["user", "assistant"] * (len(messages) // 2 - 1),
        "user",
    ]
    prompt = "\n".join(one.content for one in messages)
    assert "You know: His number is 555-0146.\nYou know nothing else." in prompt
    assert "create_contact" not in prompt
    assert not any("You know" in one.content for one in outcome.transcript if "agent" in one.visible_to)


def test_demonstrations_meet_no_milestone(act, packaged):
    outcome = act(packaged("cannot_email"), "Sent!", user_engine=ScriptedEngine("end_conversation"))
    assert outcome.similarity == 0


def test_a_model_user_gives_up(act, packaged):
    outcome = act(packaged("wifi_off"), user_engine=ScriptedEngine(*["Try again."] * 9))
    assert said_by_user(outcome) == ["Try again."] * 5


def test_a_capped_conversation_is_scored_but_not_completed(act, packaged):
    outcome = act(packaged("wifi_off"), ("switch_wifi", {"enabled": False}), *[("check_wifi", {})] * 40)
    assert (outcome.turn_count, outcome.steps, outcome.completed, outcome.similarity) == (30, 15, False, 1)


def test_usage_and_bad_steps_add_up_over_turns(packaged):
    turn = Turn("Hm.", Usage(tokens_read=7), bad_steps=1, finished=False)
    outcome = play(packaged("check_then_switch"), assistant(lambda text: turn))
    assert (outcome.usage.tokens_read, outcome.steps, outcome.bad_steps, outcome.completed) == (
        14,
        2,
        2,
        False,
    )


def test_an_engine_failure_is_no_score_but_an_overflow_is(packaged):
    def raising(error):
        def respond(text):
            raise error

        return assistant(respond)

    with pytest.raises(EngineError):
        play(packaged("wifi_off"), raising(EngineError("gone")))
    outcome = play(packaged("wifi_off"), raising(ContextOverflowError("full")))
    assert (outcome.similarity, outcome.completed) == (0, False)


def test_outcomes_repeat_and_survive_json(packaged):
    case = packaged("set_then_cancel")
    outcome = play(case, reference_assistant(case))
    assert play(case, reference_assistant(case)) == outcome
    assert TypeAdapter(Outcome).validate_json(json.dumps(asdict(outcome))) == outcome


@pytest.mark.parametrize("variant", ["needed_tools", "no_argument_types", "no_tool_descriptions"])
def test_botplans_agent_plays_through_the_bus(packaged, variant):
    engine = ScriptedEngine(Call("find_contacts", {"name": "Priya Raman"}), "Her number is 555-0163.")
    outcome = play(packaged("number_by_name", variant), botplan_assistant(engine))
    assert (outcome.similarity, outcome.passed, outcome.steps) == (1, True, 1)


@pytest.mark.model
def test_a_real_model_plays_the_user(case_of, act, model):
    case = case_of("max_messages: 3\nknows: Her name is Ada.\nmilestones: [says: Ada]", "Greet my aunt.")
    outcome = act(case, "What is her name?", "Hello, Ada!", user_engine=model)
    opening = next(one.index for one in outcome.transcript if one.content == "Greet my aunt.")
    answer = outcome.transcript[opening + 2]
    assert (answer.sender, bool(answer.content)) == ("user", True)
    assert outcome.passed == (answer.recipient == "agent")
