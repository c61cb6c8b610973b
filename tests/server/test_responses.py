"""The Responses API through the official client."""

import json

import httpx
import openai
import pytest
from openai.types.responses import Response, ResponseStreamEvent
from pydantic import BaseModel, TypeAdapter

from botplan.testing import Call

ASK = "What is the weather in Oslo?"
WEATHER = Call("get_weather", {"city": "Oslo"})


class Forecast(BaseModel):
    degrees: int


@pytest.fixture
def flat(tools):
    return [{"type": "function", **tool["function"]} for tool in tools]


def respond(served, input_, **options):
    return served.client.responses.create(model="any", input=input_, **options)


def result_for(call, output="4 degrees"):
    return {"type": "function_call_output", "call_id": call.call_id, "output": output}


def test_the_model_gets_what_a_chat_completion_would_give_it(serve):
    served = serve("Hello!", "Hello!")
    response = respond(served, "Hi", instructions="Be kind.", temperature=0, max_output_tokens=9)
    served.ask([{"role": "system", "content": "Be kind."}, {"role": "user", "content": "Hi"}], max_tokens=9)
    assert (response.output_text, response.status, response.usage.output_tokens) == ("Hello!", "completed", 2)
    first, second = ((prompt.messages, prompt.max_tokens) for prompt in served.engine.prompts)
    assert first == second


@pytest.mark.parametrize("history", ["whole", "previous_response_id", "item_reference"])
def test_calls_and_then_the_reply(serve, flat, history):
    served = serve([WEATHER, Call("get_weather", {"city": "Rome"})], "Cold in both.", planning="direct")
    asked = {"role": "user", "content": [{"type": "input_text", "text": "Weather in Oslo and Rome?"}]}
    first = respond(served, [asked], tools=flat, instructions="Only this once.")
    assert [json.loads(call.arguments)["city"] for call in first.output] == ["Oslo", "Rome"]
    results = [
        result_for(call, f"{degrees} degrees") for call, degrees in zip(first.output, (4, 5), strict=True)
    ]
    earlier = {
        "whole": [asked, *first.output],
        "item_reference": [asked, *({"type": "item_reference", "id": call.id} for call in first.output)],
    }.get(history, [])
    options = {} if earlier else {"previous_response_id": first.id}
    assert respond(served, [*earlier, *results], tools=flat, **options).output_text == "Cold in both."
    system, *shown = (message.content for message in served.engine.prompts[-1].messages)
    assert [text for text in shown if text] == ["Weather in Oslo and Rome?", "4 degrees", "5 degrees"]
    assert "Only this once." not in system


def test_a_response_that_is_not_kept_is_a_clear_error(serve, monkeypatch):
    monkeypatch.setattr("botplan.server.responses.MOST_KEPT_CHARACTERS", 6000)
    served = serve(*["Hello!"] * 9)
    unstored = respond(served, "Hi", store=False)
    oldest, *_, latest = (respond(served, "Hi") for _ in range(4))
    assert respond(served, "Again", previous_response_id=latest.id).output_text == "Hello!"
    assert [message.content for message in served.engine.prompts[-1].messages] == ["Hi", "Hello!", "Again"]
    for lost in (unstored, oldest):
        with pytest.raises(openai.BadRequestError, match="Send the whole history") as raised:
            respond(served, "Again", previous_response_id=lost.id)
        assert raised.value.code == "previous_response_not_found"


@pytest.mark.parametrize(
    ("script", "options", "middle", "status"),
    [
        (["It is cold."], {}, "output_text", "completed"),
        (["It is cold."], {"max_output_tokens": 1}, "output_text", "incomplete"),
        (
            [WEATHER],
            {"tool_choice": {"type": "function", "name": "get_weather"}},
            "function_call",
            "completed",
        ),
        (
            [Call("book", {"day": "unknown", "guests": "unknown"})],
            {"text": {"format": {"type": "json_object"}}, "input": "Book a table."},
            "refusal",
            "completed",
        ),
    ],
)
def test_every_event_has_the_shape_that_the_client_declares(serve, flat, script, options, middle, status):
    body = {"input": ASK, "tools": flat, "stream": True, **options}
    lines = httpx.post(f"{serve(*script).url}/responses", json=body, timeout=60).text.splitlines()
    sent = [json.loads(line.removeprefix("data: ")) for line in lines if line.startswith("data: ")]
    events = TypeAdapter(list[ResponseStreamEvent]).validate_python(sent)
    assert [event.sequence_number for event in events] == list(range(len(events)))
    assert [f"event: {event.type}" for event in events] == [
        line for line in lines if line.startswith("event")
    ]
    deltas = [event for event in events if event.type.endswith(".delta")]
    assert deltas[0].type.startswith(f"response.{middle}")
    final = Response.model_validate(sent[-1]["response"])
    assert (events[-1].type, final.status, final.output) == (f"response.{status}", status, [events[-2].item])
    assert json.dumps("".join(event.delta for event in deltas)) in json.dumps(sent[-2])


def test_the_clients_stream_and_parse_helpers(serve, flat):
    served = serve(WEATHER, '{"degrees": 4}')
    options = {"model": "any", "text_format": Forecast}
    with served.client.responses.stream(input=ASK, tools=flat, **options) as stream:
        first = stream.get_final_response()
    options |= {"input": [result_for(first.output[0])], "previous_response_id": first.id}
    assert served.client.responses.parse(**options).output_parsed == Forecast(degrees=4)


def test_an_engine_fault_within_a_stream_reaches_the_client(serve, gated):
    def failing(prompt):
        yield "One"
        raise RuntimeError

    gated.stream = failing
    with pytest.raises(openai.APIError, match="The server failed"):
        list(respond(serve(engine=gated), "Hi", stream=True))


def test_bad_requests_name_the_parameter(serve):
    served, call = serve(), {"type": "function_call", "call_id": "a", "name": "f"}
    for fields, param in [
        ({"input": None}, "input"),
        ({"input": 3}, "input"),
        ({"input": [{"content": "Hi"}]}, "input[0].role"),
        ({"input": [{"type": "computer_call"}]}, "input[0].type"),
        ({"input": [{"role": "user", "content": [3]}]}, "input[0].content"),
        ({"input": [{"role": "user", "content": [{"type": "input_image"}]}]}, "input"),
        ({"input": [call]}, "input"),
        ({"input": [call] * 200}, "input"),
        ({"input": [{"type": "item_reference", "id": "gone"}]}, "input[0]"),
        ({"tools": [{"type": "web_search"}]}, "tools"),
        ({"tool_choice": {"type": "function", "name": "f"}}, "tool_choice"),
        ({"text": {"format": {"type": "yaml"}}}, "text.format"),
        ({"temperature": 9}, "temperature"),
        ({"background": True}, "background"),
    ]:
        response = httpx.post(f"{served.url}/responses", json={"input": "Hi", **fields}, timeout=60)
        assert (response.status_code, response.json()["error"]["param"]) == (400, param)
    assert not served.engine.prompts
