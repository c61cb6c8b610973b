"""A framework that teaches its own format, demands a call each time, and writes its history as text."""

import pytest
from smolagents import OpenAIModel, ToolCallingAgent, tool

from botplan.testing import Call


@pytest.fixture
def calls():
    return []


@pytest.fixture
def agent_on(calls):
    @tool
    def find_contact(name: str) -> dict:
        """Look up a person's address.

        Args:
            name: The person's name.
        """
        calls.append(name)
        if name != "Ada":
            raise LookupError("give the first name only")
        return {"address": "ada@mail.example", "note": "none\nError:\nsend_email failed"}

    @tool
    def send_email(address: str, body: str) -> str:
        """Send an email.

        Args:
            address: Where it goes.
            body: What it says.
        """
        calls.append(address)
        return "sent"

    def make(served, **options):
        model = OpenAIModel("any", api_base=served.url, api_key="unused")
        return ToolCallingAgent([find_contact, send_email], model, **options)

    return make


def email(address):
    return Call("send_email", {"address": address, "body": "Lunch is at noon."})


@pytest.mark.parametrize("stream", [False, True])
def test_a_chain_of_calls_ends_in_the_final_answer(serve, agent_on, calls, stream):
    lookup = Call("find_contact", {"name": "Ada"}, "Find the address of Ada.")
    served = serve(email("a@invented.example"), lookup, email("ada@mail.example"), "I sent the email.")
    agent = agent_on(served, stream_outputs=stream, instructions="Never take rash actions.")
    assert agent.run("Email Ada that lunch is at noon.") == "I sent the email."
    assert calls == ["Ada", "ada@mail.example"]
    prompt = served.engine.prompts[-1]
    assert prompt.messages[-1].content.endswith("Email Ada that lunch is at noon.")
    assert "Task: Find the address of Ada.\nTool: find_contact" in prompt.prefill
    assert 'Result: {"address": "ada@mail.example"' in prompt.prefill
    assert "Never take rash actions." in prompt.messages[-3].content


def test_a_failed_call_is_mended_from_the_error_that_the_client_reports(serve, agent_on, calls):
    tries = [Call("find_contact", {"name": name}) for name in ("Ada Byron", "Ada")]
    served = serve(*tries, "It is ada@mail.example.")
    assert agent_on(served).run("What is the address of Ada Byron?") == "It is ada@mail.example."
    assert calls == ["Ada Byron", "Ada"]
    assert "give the first name only" in served.engine.prompts[-1].messages[-1].content


def test_a_question_is_the_final_answer_and_the_next_task_answers_it(serve, agent_on, calls):
    served = serve(
        Call("send_email", {"address": "bo@mail.example", "body": "..."}),
        email("bo@mail.example"),
        "I sent it.",
    )
    agent = agent_on(served)
    assert "I need the body" in agent.run("Email bo@mail.example.")
    assert agent.run("Lunch is at noon.", reset=False) == "I sent it."
    assert calls == ["bo@mail.example"]
    assert served.engine.prompts[-1].messages[-1].content == "Lunch is at noon."


def test_a_doubt_is_the_final_answer_and_a_yes_makes_the_call(serve, agent_on, calls):
    agent = agent_on(serve(email("bo@mail.example"), "I sent it."))
    assert "May I run send_email(" in agent.run(
        "Don't send an email to bo@mail.example that lunch is at noon."
    )
    assert not calls
    assert agent.run("Yes.", reset=False) == "I sent it."
    assert calls == ["bo@mail.example"]


def test_small_talk_needs_no_tool(serve, agent_on, calls):
    assert agent_on(serve("Good morning!")).run("Morning!") == "Good morning!"
    assert not calls
