"""Plain chat, models and error bodies."""

import json

import httpx
import openai
import pytest
from pydantic import BaseModel

from botplan.engines.engine import Completion
from botplan.server.request import MAX_BODY_BYTES, MAX_TEXT, MAX_TOOLS
from botplan.testing import Call

HI = [{"role": "user", "content": "Hi"}]
JSON = {"content-type": "application/json"}


def test_plain_chat_reaches_the_model_as_it_was_sent(serve):
    served = serve("Hello!")
    messages = [{"role": "system", "content": "Be kind."}, *HI, {"role": "assistant", "content": "Yes?"}, *HI]
    response = served.ask(messages, temperature=0.5, seed=7, max_tokens=9, user="ignored")
    assert (response.choices[0].message.content, response.model) == ("Hello!", "scripted")
    (prompt,) = served.engine.prompts
    assert [{"role": m.role, "content": m.content} for m in prompt.messages] == messages
    assert (prompt.temperature, prompt.seed, prompt.max_tokens) == (0.5, 7, 9)


def test_a_stream_of_two_choices_with_usage(serve):
    served = serve("One\u2028two END no", "Łódź 🦊")
    *chunks, last = served.ask("Hi", n=2, stop=["END"], stream=True, stream_options={"include_usage": True})
    choices = [chunk.choices[0] for chunk in chunks]
    said = ["".join(c.delta.content or "" for c in choices if c.index == index) for index in (0, 1)]
    assert said == ["One\u2028two", "Łódź 🦊"]
    assert [c.finish_reason for c in choices if c.finish_reason] == ["stop", "stop"]
    assert len({chunk.id for chunk in [*chunks, last]}) == 1
    assert (last.choices, last.usage.prompt_tokens, last.usage.completion_tokens) == ([], 1, 6)


def test_a_sampling_field_reaches_the_engine(serve):
    served = serve("Hello!")
    served.ask(
        "Hi",
        temperature=1,
        frequency_penalty=None,
        logit_bias={"7": -100},
        presence_penalty=1,
        extra_body={"top_k": 5},
    )
    assert served.engine.prompts[0].top_k == 5
    assert served.engine.prompts[0].adjustments.given == {"presence_penalty": 1, "logit_bias": {7: -100}}


@pytest.mark.parametrize("with_tools", [False, True])
@pytest.mark.parametrize(("end", "rest"), [("", " Rome."), (" ", "Rome.")])
def test_a_last_assistant_message_is_continued(serve, tools, with_tools, end, rest):
    served = serve(" Rome.")
    messages = [*HI, {"role": "assistant", "content": f"The capital of Italy is{end}"}]
    chunks = served.ask(messages, tools=tools * with_tools, stream=True)
    assert "".join(chunk.choices[0].delta.content or "" for chunk in chunks) == rest
    (prompt,) = served.engine.prompts
    assert (prompt.messages[-1].content, prompt.prefill) == ("Hi", "The capital of Italy is")


def test_after_a_finished_assistant_message_the_tools_get_their_turn(serve, tools):
    served = serve("", Call("get_weather", {"city": "Oslo"}))
    messages = [
        {"role": "user", "content": "Weather in Oslo?"},
        {"role": "assistant", "content": "Over to you."},
    ]
    assert served.ask(messages, tools=tools).choices[0].message.tool_calls[0].function.name == "get_weather"


@pytest.mark.parametrize("with_tools", [False, True])
def test_a_chat_that_outgrows_the_context_goes_on_and_says_so(serve, tools, with_tools):
    served, messages = serve(*["Noted."] * 16), [{"role": "system", "content": "Be kind."}]
    starts, notices = [], []
    for number in range(16):
        messages.append({"role": "user", "content": f"Part {number}: {'word ' * 240}"})
        response = served.ask(messages, tools=tools * with_tools)
        messages.append(response.choices[0].message)
        shown = [message.content for message in served.engine.prompts[-1].messages]
        assert shown[0].endswith("Be kind.")
        assert shown[-1].startswith(f"Part {number}:")
        starts.append(shown[1][:8])
        notices += getattr(response, "notices", [])
    assert 1 < len(set(starts)) <= 5  # the prompt's start moves seldom, so that it stays cached
    assert "outgrew the context" in notices[0]


def test_an_old_image_is_left_out(serve):
    served = serve("Hello!")
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 9_000_000}}
    earlier = {"role": "user", "content": [{"type": "text", "text": "Look."}, image]}
    *_, last = served.ask([earlier, *HI], stream=True)
    assert served.engine.prompts[0].messages[0].content == "Look.\n(An image was left out.)\n\nHi"
    assert "only text" in last.notices[0]


class City(BaseModel):
    name: str


def test_response_formats(serve):
    served = serve('{"name": 3}', '{"name": "Oslo"}', '{"a": 1}', "yes")
    parsed = served.client.chat.completions.parse(model="any", messages=HI, response_format=City)
    assert parsed.choices[0].message.parsed == City(name="Oslo")
    assert served.ask(HI, response_format={"type": "json_object"}).choices[0].message.content == '{"a": 1}'
    choice = {"type": "json_schema", "json_schema": {"name": "c", "schema": {"enum": ["yes", "no"]}}}
    assert served.ask(HI, response_format=choice).choices[0].message.content == '"yes"'


@pytest.mark.parametrize("finish", ["length", "stop"])
def test_json_that_is_cut_ends_for_its_length_and_invalid_json_is_a_refusal(serve, gated, finish):
    def unfinished(prompt):
        yield '{"a":'
        return Completion('{"a":', finish=finish)

    gated.stream = unfinished
    (choice,) = serve(engine=gated).ask(HI, response_format={"type": "json_object"}).choices
    assert (choice.finish_reason, bool(choice.message.refusal)) == (finish, finish == "stop")
    assert not choice.message.content


def test_models(serve):
    served = serve()
    assert [model.id for model in served.client.models.list()] == ["scripted"]
    assert served.client.models.retrieve("scripted").owned_by == "botplan"
    with pytest.raises(openai.NotFoundError, match="only the model"):
        served.client.models.retrieve("other")
    with pytest.raises(openai.NotFoundError, match="There is no POST"):
        served.client.moderations.create(input="Hi")
    assert httpx.get(f"{served.url}/chat/completions").status_code == 405


def test_bad_requests_name_the_parameter(serve, tools):
    call = {"role": "assistant", "tool_calls": [{"id": "a", "function": {"name": "f", "arguments": "{}"}}]}
    result = {"role": "tool", "tool_call_id": "a", "content": "1"}
    broken = {"name": "f", "parameters": {"properties": {"a": {"$ref": "#/nowhere"}}}}
    served = serve()
    for fields, param in [
        ({"messages": None}, "messages"),
        ({"messages": []}, "messages"),
        ({"messages": [{"role": "robot"}]}, "messages[0].role"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "messages"),
        ({"messages": [{"role": "user", "content": [{"type": "text"}]}]}, "messages[0].content"),
        ({"messages": [{"role": "user", "content": "a" * (MAX_TEXT + 1)}]}, "messages"),
        ({"messages": [*HI, result]}, "messages[1].role"),
        ({"messages": [*HI, call]}, "messages[1].tool_calls"),
        ({"messages": [*HI, call, result, result]}, "messages[1]"),
        ({"messages": [*HI, *[call, result] * 129]}, "messages"),
        ({"max_tokens": 0}, "max_tokens"),
        ({"n": 100}, "n"),
        ({"logprobs": True}, "logprobs"),
        ({"tools": tools * MAX_TOOLS}, "tools"),
        ({"tools": tools[:1] * 2}, "tools[1].function.name"),
        ({"tools": [{"type": "function", "function": {"name": "a b"}}]}, "tools[0].function.name"),
        ({"tools": [{"type": "function", "function": broken}]}, "tools"),
        ({"tool_choice": "required"}, "tool_choice"),
        ({"tool_choice": "function"}, "tool_choice"),
        ({"tools": tools, "tool_choice": {"type": "function", "function": {"name": "f"}}}, "tool_choice"),
        ({"response_format": {"type": "json_schema"}}, "response_format.json_schema"),
        (
            {"response_format": {"type": "json_schema", "json_schema": {"schema": broken["parameters"]}}},
            "response_format",
        ),
    ]:
        response = served.post(json={"messages": HI, **fields})
        error = response.json()["error"]
        assert (response.status_code, error["type"], error["param"]) == (400, "invalid_request_error", param)
    assert not served.engine.prompts


def test_bodies_that_cannot_be_read(serve):
    served = serve("Hello!")
    nested = json.dumps({"messages": HI})[:-1] + ', "x": ' + "[" * 70 + "]" * 70 + "}"
    for body in (b"", b"[]", b"\xff", b"[" * 100_000, nested):
        assert served.post(content=body, headers=JSON).json()["error"]["code"] == "invalid_json"
    for body in (b" " * (MAX_BODY_BYTES + 1), iter([b" " * 1_000_000] * 33)):
        assert served.post(content=body, headers=JSON).status_code == 413
    odd = b'\xef\xbb\xbf{"messages": [{"role": "user", "content": "\\ud800"}], "tools": null}'
    assert served.post(content=odd, headers=JSON).status_code == 200


def test_an_engine_fault_before_and_within_a_stream(serve):
    served = serve("Only one.")
    with pytest.raises(openai.APIError, match="nothing left") as within:
        list(served.ask(HI, n=2, stream=True))
    assert within.value.code == "engine_error"
    with pytest.raises(openai.InternalServerError):
        served.ask(HI, stream=True)


@pytest.mark.model
@pytest.mark.filterwarnings("ignore:The output ran out of tokens")
def test_a_real_model_keeps_to_max_tokens_and_json(serve, model):
    served = serve(engine=model)
    response = served.ask("Tell me a long story.", max_tokens=5)
    assert (response.choices[0].finish_reason, response.usage.completion_tokens) == ("length", 5)
    response = served.ask(
        "Give the name of Norway's capital as JSON.", response_format={"type": "json_object"}, max_tokens=60
    )
    assert isinstance(json.loads(response.choices[0].message.content), dict)
