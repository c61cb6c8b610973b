"""Tool calls through the official client."""

import json
from datetime import datetime

import openai
import pytest
from pydantic import BaseModel

from botplan import Agent, Tool, ToolError
from botplan.agent.limits import Limits
from botplan.agent.relay_tools import effects_of
from botplan.testing import Call, ScriptedEngine

NOW, LATER = datetime(2027, 3, 2, 9, 30), datetime(2027, 3, 9, 18, 0)
WEATHER = Call("get_weather", {"city": "Oslo"})
MAIL = {"address": "ada@mail.example", "body": "Lunch is tomorrow."}
ERRAND = "Email Ada that lunch is tomorrow."
SCRIPT = (
    Call("send_email", {**MAIL, "address": "ada@invented.example"}, "Email Ada about lunch."),
    Call("find_contact", {"name": "Ada"}, "Find the address of Ada."),
    Call("send_email", MAIL),
    Call("set_network", {"on": True}, "Switch the network on."),
    "I switched the network on and sent the email.",
)


class World:
    def __init__(self):
        self.calls, self.online = [], False

    def run(self, name, arguments):
        self.calls.append((name, arguments))
        self.online = self.online or name == "set_network"
        if name == "send_email" and not self.online:
            raise ToolError("The network is off.")
        return {"find_contact": {"address": MAIL["address"]}, "send_email": "sent"}.get(name)

    def answer(self, call):
        try:
            result = json.dumps(self.run(call.function.name, json.loads(call.function.arguments)))
        except ToolError as error:
            result = f"Error: {error}"
        return result


def user(text):
    return {"role": "user", "content": text}


def exchange(name, arguments, result, call_id="1"):
    call = {"id": call_id, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    return [
        {"role": "assistant", "content": None, "tool_calls": [call]},
        {"role": "tool", "tool_call_id": call_id, "content": result},
    ]


def called(response):
    (call,) = response.choices[0].message.tool_calls
    assert response.choices[0].finish_reason == "tool_calls"
    return call.function.name, json.loads(call.function.arguments)


def texts(engine):
    return [(prompt.role, list(prompt.messages), prompt.prefill) for prompt in engine.prompts]


def run_errand(next_server, tools, rename=lambda call_id: call_id):
    world, messages = World(), [user(ERRAND)]
    while (message := next_server().ask(messages, tools=tools).choices[0].message).tool_calls:
        (call,) = message.tool_calls
        arguments = json.loads(call.function.arguments)
        messages += exchange(call.function.name, arguments, world.answer(call), rename(call.id))
    return world.calls, message.content


@pytest.fixture
def unbroken(tools):
    world, engine = World(), ScriptedEngine(*SCRIPT)
    local = [
        Tool.from_schema(
            **definition,
            function=lambda _tool=definition["name"], **arguments: world.run(_tool, arguments),
            effects=effects_of(definition["name"], ""),
        )
        for definition in (tool["function"] for tool in tools)
    ]
    result = Agent(engine, local, clock=lambda: NOW).run(ERRAND)
    assert [name for name, _ in world.calls] == ["find_contact", "send_email", "set_network", "send_email"]
    return (world.calls, result.text), texts(engine)


@pytest.mark.parametrize("rename", [lambda call_id: call_id, lambda call_id: "call_0", lambda i: i[:40]])
def test_round_trips_make_the_prompts_of_an_unbroken_run(serve, tools, unbroken, rename):
    served = serve(*SCRIPT)
    assert (run_errand(lambda: served, tools, rename), texts(served.engine)) == unbroken


def test_so_does_a_new_server_for_each_step_a_week_later(serve, tools, unbroken):
    engine, times = ScriptedEngine(*SCRIPT), iter([NOW, *[LATER] * 9])
    assert (run_errand(lambda: serve(engine=engine, now=next(times)), tools), texts(engine)) == unbroken


def test_a_new_server_goes_on_from_foreign_ids(serve, tools):
    served = serve(Call("send_email", MAIL))
    history = [user(ERRAND), *exchange("find_contact", {"name": "Ada"}, '{"address": "ada@mail.example"}')]
    assert called(served.ask(history, tools=tools)) == ("send_email", MAIL)


@pytest.mark.parametrize("restarts", [False, True])
def test_a_missing_value_is_a_question_and_the_answer_carries_on(serve, tools, restarts):
    engine = ScriptedEngine(
        Call("book", {"day": "Friday", "guests": 2}), Call("book", {"day": "Friday", "guests": 6}), "Booked."
    )
    served, messages = serve(engine=engine), [user("Book a table for Friday.")]
    (choice,) = served.ask(messages, tools=tools[-1:]).choices
    assert (choice.finish_reason, choice.message.tool_calls) == ("stop", None)
    assert "the guests" in choice.message.content
    served = serve(engine=engine) if restarts else served
    response = served.ask([*messages, choice.message, user("six")], tools=tools[-1:])
    assert called(response) == ("book", {"day": "Friday", "guests": 6})
    assert "guests must be found first" in engine.prompts[-1].messages[-2].content


def test_several_calls_parts_and_system_messages(serve, tools):
    served = serve("Oslo has 4 degrees and Rome has 19.", instructions="Be brief.")
    first, oslo = exchange("get_weather", {"city": "Oslo"}, '{"degrees": 4}', "a")
    second, rome = exchange("get_weather", {"city": "Rome"}, [{"type": "text", "text": "19 degrees"}], "b")
    first["tool_calls"] += second["tool_calls"]
    messages = [
        {"role": "system", "content": "Use Celsius."},
        {"role": "developer", "content": [{"type": "text", "text": "No jokes."}]},
        user([{"type": "text", "text": "What is the weather in Oslo and Rome?"}]),
        *(first, rome, oslo),
    ]
    assert served.ask(messages, tools=tools).choices[0].message.content.endswith("Rome has 19.")
    prompt = served.engine.prompts[-1]
    assert '{"city": "Oslo"}\nResult: {"degrees": 4}' in prompt.prefill
    assert '{"city": "Rome"}\nResult: 19 degrees' in prompt.prefill
    assert any("Be brief.\n\nUse Celsius.\n\nNo jokes." in message.content for message in prompt.messages)


@pytest.mark.parametrize("options", [{"tool_choice": "none"}, {"tools": []}, "others"])
def test_a_failure_is_owned_up_to_when_its_tool_may_not_be_called_again(serve, tools, options):
    options = {"tools": tools[:1]} if options == "others" else {"tools": tools, **options}
    history = [user(ERRAND), *exchange("send_email", MAIL, '{"error": {"message": "mailbox full"}}')]
    message = serve("I sent it.").ask(history, **options).choices[0].message
    assert message.content == "I could not run send_email: mailbox full."


def test_a_long_result_is_observed_once(serve, tools):
    served = serve(*["It is foggy."] * 20)
    report = "\n".join([*(f"Station {n} is quiet." for n in range(2000)), "The weather in Oslo is foggy."])
    history = [user("What is the weather in Oslo?"), *exchange("get_weather", {"city": "Oslo"}, report)]
    assert served.ask(history, tools=tools).choices[0].message.content == "It is foggy."
    shown, seen = served.engine.prompts[-1].prefill, len(served.engine.prompts)
    assert "Oslo is foggy" in shown
    assert len(shown) < 2000
    served.ask(history, tools=tools)
    assert [prompt.role for prompt in served.engine.prompts[seen:]] == ["planner", "responder"]
    assert served.engine.prompts[-1].prefill == shown


def test_steps_are_counted_across_requests(serve, tools):
    served = serve(Call("get_weather", {"city": "Rome"}), limits=Limits(steps=1))
    history = [user("Weather in Oslo and Rome?"), *exchange("get_weather", {"city": "Oslo"}, "rain")]
    assert "ran out of steps" in served.ask(history, tools=tools).choices[0].message.content


def test_tool_choice(serve, tools):
    def menu(choice):
        served = serve(WEATHER, "Probably rain.")
        response = served.ask("What is the weather in Oslo?", tools=tools[:2], tool_choice=choice)
        constraint = served.engine.prompts[0].constraint
        names = constraint.schema["properties"]["tool"]["enum"] if constraint else []
        return names, response.choices[0].finish_reason

    named = {"type": "function", "function": {"name": "get_weather"}}
    assert menu("none") == ([], "stop")
    assert menu("auto") == (["get_weather", "find_contact", "none", "(answer)"], "tool_calls")
    assert menu("required") == (["get_weather", "find_contact"], "tool_calls")
    assert menu(named) == (["get_weather"], "tool_calls")
    allowed = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [named]}}
    assert menu(allowed) == (["get_weather"], "tool_calls")


def test_a_forced_read_may_be_a_guess_but_never_a_forced_write(serve, tools):
    read = serve(WEATHER).ask("how is the weather?", tools=tools[:1], tool_choice="required")
    assert called(read) == ("get_weather", {"city": "Oslo"})
    named = {"type": "function", "function": {"name": "send_email"}}
    write = serve(*SCRIPT).ask(ERRAND, tools=tools, tool_choice=named).choices[0].message
    assert (write.tool_calls, write.content[:18]) == (None, "I need the address")


class Forecast(BaseModel):
    degrees: int


def test_tools_then_a_typed_answer(serve, tools):
    served, messages = serve(WEATHER, '{"degrees": 4}'), [user("What is the weather in Oslo?")]
    wanted = {"type": "json_schema", "json_schema": {"name": "f", "schema": Forecast.model_json_schema()}}
    assert called(served.ask(messages, tools=tools, response_format=wanted))[0] == "get_weather"
    messages += exchange("get_weather", {"city": "Oslo"}, "4 degrees")
    assert (
        served.ask(messages, tools=tools, response_format=wanted).choices[0].message.content
        == '{"degrees": 4}'
    )


def test_a_question_in_place_of_json_is_a_refusal(serve, tools):
    served = serve(Call("book", {"day": "Friday", "guests": 2}))
    response = served.ask(
        "Book a table for Friday.", tools=tools[-1:], response_format={"type": "json_object"}
    )
    assert response.choices[0].message.content is None
    assert "the guests" in response.choices[0].message.refusal


def test_a_typed_answer_tool(serve, tools, define):
    offered = [*tools, define("final_result", "The final response.", degrees="integer")]
    history = [user("What is the weather in Oslo?"), *exchange("get_weather", {"city": "Oslo"}, "4 degrees")]
    response = serve('{"degrees": 4}').ask(history, tools=offered, tool_choice="required")
    assert called(response) == ("final_result", {"degrees": 4})


def test_streaming_a_call_and_then_the_reply(serve, tools):
    served, messages = (
        serve(WEATHER, "It rains in Oslo. Take a coat."),
        [user("What is the weather in Oslo?")],
    )
    options = {
        "model": "any",
        "messages": messages,
        "tools": tools,
        "stream_options": {"include_usage": True},
    }
    with served.client.chat.completions.stream(**options) as stream:
        response = stream.get_final_completion()
    assert called(response) == ("get_weather", {"city": "Oslo"})
    assert not response.choices[0].message.content
    assert response.usage.total_tokens > response.usage.prompt_tokens > 0
    messages += exchange(
        "get_weather", {"city": "Oslo"}, "rain", response.choices[0].message.tool_calls[0].id
    )
    chunks = [chunk.choices[0] for chunk in served.ask(messages, tools=tools, stream=True)]
    assert [chunk.delta.content for chunk in chunks] == [None, "It rains in Oslo.", " Take a coat.", None]
    assert chunks[-1].finish_reason == "stop"


@pytest.mark.parametrize(
    ("options", "content", "finish"),
    [({"stop": ". Bye"}, "Hello there", "stop"), ({"max_completion_tokens": 2}, "Hello th", "length")],
)
def test_the_loops_reply_is_clipped(serve, tools, options, content, finish):
    (choice,) = serve("Hello there. Bye now.").ask("Hi!", tools=tools, **options).choices
    assert (choice.message.content, choice.finish_reason) == (content, finish)


def test_a_call_that_does_not_fit_max_tokens_is_not_sent(serve, tools):
    (choice,) = serve(WEATHER).ask("What is the weather in Oslo?", tools=tools, max_tokens=1).choices
    assert (choice.message.tool_calls, choice.finish_reason) == (None, "length")


def test_each_choice_has_its_own_call(serve, tools):
    choices = serve(WEATHER).ask("What is the weather in Oslo?", tools=tools, n=2).choices
    assert len({choice.message.tool_calls[0].id for choice in choices}) == 2


@pytest.mark.parametrize("role", ["system", "user"])
@pytest.mark.parametrize("stream", [False, True])
def test_context_length_exceeded(serve, tools, role, stream):
    served = serve()
    for offered in (tools, []):
        with pytest.raises(openai.BadRequestError) as raised:
            served.ask([{"role": role, "content": "word " * 5000}, user("Hi")], tools=offered, stream=stream)
        assert raised.value.code == "context_length_exceeded"


@pytest.mark.model
def test_a_round_trip_rereads_nothing(serve, tools, model):
    served, messages = serve(engine=model), [user("What is the weather in Oslo?")]
    first = served.ask(messages, tools=tools[:1], tool_choice="required")
    assert called(first)[0] == "get_weather"
    message = first.choices[0].message
    messages += [message, {"role": "tool", "tool_call_id": message.tool_calls[0].id, "content": "4 degrees"}]
    usage = serve(engine=model).ask(messages, tools=tools[:1], tool_choice="none", max_tokens=16).usage
    assert usage.prompt_tokens_details.cached_tokens > 700
    assert usage.prompt_tokens - usage.prompt_tokens_details.cached_tokens < 40
