"""Tool calls through the official client."""

import json
from datetime import datetime

import openai
import pytest
from llguidance import LLMatcher, LLTokenizer
from pydantic import BaseModel

from botplan import Agent, BotplanError, Tool, ToolError
from botplan.agent.config import ReplyStyle
from botplan.agent.limits import Limits
from botplan.engines.grammar import compile_constraint
from botplan.server.completing import Completer
from botplan.server.offers import effects_of
from botplan.testing import Call, NoTool, ScriptedEngine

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
            confirm=False,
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
        *(Call("book", {"day": "Friday", "guests": guests}) for guests in ("unknown", 6)), "Booked."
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

    weather = named("get_weather")
    assert menu("none") == ([], "stop")
    assert menu("auto") == (["get_weather", "find_contact", "none", "(answer)"], "tool_calls")
    assert menu("required") == (["get_weather", "find_contact"], "tool_calls")
    assert menu(weather) == (["get_weather"], "tool_calls")
    allowed = {"type": "allowed_tools", "allowed_tools": {"mode": "required", "tools": [weather]}}
    assert menu(allowed) == (["get_weather"], "tool_calls")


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
    served = serve(Call("book", {"day": "Friday", "guests": "unknown"}))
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


BOOKING = {"day": "Friday", "guests": 2}
CITIES = [Call("get_weather", {"city": city}) for city in ("Oslo", "Rome")]


def named(name):
    return {"type": "function", "function": {"name": name}}


def doubted(served, tools, **options):
    """A conversation that ends with the server's question."""
    messages = [user("Book a table for Friday.")]
    (choice,) = served.ask(messages, tools=tools[-1:], **options).choices
    assert choice.message.tool_calls is None
    return [*messages, {"role": "assistant", "content": choice.message.content}]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("keeps_ids", [False, True])
def test_a_doubt_is_a_question_and_a_yes_yields_the_call(serve, tools, restarts, keeps_ids):
    engine = ScriptedEngine(Call("book", BOOKING), "Booked.")
    first = serve(engine=engine)
    messages = [*doubted(first, tools), user("Yes, please.")]
    assert messages[1]["content"] == 'Nobody gave guests 2. May I run book(day="Friday", guests=2)?'
    served, asked = serve(engine=engine) if restarts else first, len(engine.prompts)
    response = served.ask(messages, tools=tools[-1:])
    assert (called(response), len(engine.prompts)) == (("book", BOOKING), asked)
    call_id = response.choices[0].message.tool_calls[0].id if keeps_ids else "1"
    messages += exchange("book", BOOKING, "booked", call_id)
    assert served.ask(messages, tools=tools[-1:]).choices[0].message.content == "Booked."
    assert engine.prompts[-1].messages[-1].content.startswith("Book a table for Friday.")
    assert ("nobody gave" in engine.prompts[-1].prefill) != restarts


@pytest.mark.parametrize("restarts", [False, True])
def test_a_no_refuses_the_call_and_other_words_are_a_new_request(serve, tools, restarts):
    engine = ScriptedEngine(*[Call("book", BOOKING)] * 2, Call("book", {**BOOKING, "guests": 5}))
    first = serve(engine=engine)
    messages, served = doubted(first, tools), serve(engine=engine) if restarts else first
    refused = served.ask([*messages, user("No.")], tools=tools[-1:]).choices[0].message
    assert (refused.tool_calls, refused.content) == (None, "I did not run book, since it was not approved.")
    changed = served.ask([*messages, user("Yes, but book it for 5.")], tools=tools[-1:])
    assert called(changed) == ("book", {**BOOKING, "guests": 5})


@pytest.mark.parametrize("case", ["clipped", "unanswered", "not offered"])
def test_only_a_yes_to_the_whole_question_approves_a_call_that_is_on_offer(serve, tools, case):
    served = serve(Call("book", BOOKING), "As you wish.")
    messages = doubted(served, tools, **({"max_tokens": 8} if case == "clipped" else {}))
    messages += [user("yes")] * (case != "unanswered")
    choice = "none" if case == "not offered" else "auto"
    message = served.ask(messages, tools=tools[-1:], tool_choice=choice).choices[0].message
    assert (message.tool_calls, message.content) == (None, "As you wish.")


def test_a_yes_counts_although_the_system_message_has_changed(serve, tools):
    """Open WebUI can put the passages that it finds for each message there."""
    served = serve(Call("book", BOOKING))
    messages = [{"role": "system", "content": "The menu."}, *doubted(served, tools), user("Yes")]
    assert called(served.ask(messages, tools=tools[-1:])) == ("book", BOOKING)


def test_a_negated_write_is_a_streamed_question(serve, define):
    offered = [define("delete_note", "Delete a note.", title="string")]
    served = serve(Call("delete_note", {"title": "taxes"}))
    chunks = [
        c.choices[0].delta for c in served.ask("Don't delete the note taxes", tools=offered, stream=True)
    ]
    assert not any(delta.tool_calls for delta in chunks)
    assert "".join(delta.content or "" for delta in chunks).endswith('May I run delete_note(title="taxes")?')


def test_an_optional_value_that_the_model_insists_on_is_kept(serve, define):
    offered = define("find_flights", "Find flights.", city="string", airline="string")
    offered["function"]["parameters"]["required"] = ["city"]
    call = Call("find_flights", {"city": "Oslo", "airline": "Widerøe"})
    assert called(serve(call).ask("Find flights to Oslo.", tools=[offered])) == (call.tool, call.arguments)


@pytest.mark.parametrize("planning", ["stepwise", "direct"])
@pytest.mark.parametrize("is_named", [False, True])
@pytest.mark.parametrize(
    ("request_", "call"),
    [
        ("how is the weather?", WEATHER),
        (ERRAND, SCRIPT[0]),
        ("Don't book a table for Friday.", Call("book", BOOKING)),
    ],
)
def test_a_forced_call_is_a_call_whatever_the_checks_find(serve, tools, request_, call, is_named, planning):
    served = serve(call, "I would rather not.", planning=planning)
    response = served.ask(request_, tools=tools, tool_choice=named(call.tool) if is_named else "required")
    assert (called(response), response.choices[0].message.content) == ((call.tool, call.arguments), None)


def test_a_forced_call_keeps_to_its_schema(serve, tools):
    served = serve(Call("book", {**BOOKING, "guests": "unknown"}), json.dumps(BOOKING))
    assert (
        called(served.ask("Book a table for Friday.", tools=tools, tool_choice=named("book")))[1] == BOOKING
    )
    assert "unknown" not in json.dumps(served.engine.prompts[-1].constraint.schema)


@pytest.mark.parametrize("relax", [frozenset(), frozenset(["sources"])])
@pytest.mark.parametrize("planning", ["stepwise", "direct"])
def test_a_forced_call_never_holds_the_placeholder(serve, tools, planning, relax):
    tries = [json.dumps({"city": city}) for city in ("Unknown", "Uppsala")]
    script = [Call("get_weather", {"city": "unknown"}), *["Which city?"] * (planning == "direct"), *tries]
    served = serve(*script, planning=planning, relax=relax)
    response = served.ask("How is the weather?", tools=tools[:1], tool_choice="required")
    assert called(response) == ("get_weather", {"city": "Uppsala"})
    grammar = compile_constraint(served.engine.prompts[-1].constraint)
    for city, is_writable in (("Uppsala", True), ("unknown", False), ("UNKNOWN city", False)):
        matcher = LLMatcher(LLTokenizer("byte"), grammar, log_level=0)
        assert matcher.consume_tokens(list(json.dumps({"city": city}).encode())) == is_writable


def test_unknown_is_a_value_where_the_user_or_the_schema_gives_it(serve, tools, define):
    listing = define("set_state", "Set the state.", state="string")
    listing["function"]["parameters"]["properties"]["state"]["enum"] = ["on", "unknown"]
    for tool, request_, call in [
        (tools[1], 'Find the contact "unknown".', Call("find_contact", {"name": "unknown"})),
        (listing, "Set the state.", Call("set_state", {"state": "unknown"})),
    ]:
        assert called(serve(call).ask(request_, tools=[tool], tool_choice="required"))[1] == call.arguments


def test_a_doubted_write_is_not_sent_where_a_typed_answer_can_end_the_turn(serve, tools, define):
    offered = [tools[-1], define("final_result", "The final response.", booked="boolean")]
    served = serve(Call("book", BOOKING), '{"booked": false}')
    response = served.ask("Don't book a table for 2 on Friday.", tools=offered, tool_choice="required")
    assert called(response) == ("final_result", {"booked": False})
    assert "May I run book(" in response.choices[0].message.content
    assert "May I run book(" in served.engine.prompts[-1].messages[-1].content


@pytest.mark.parametrize("script", [[], [NoTool("Create a workout plan.")]])
def test_tools_do_not_change_the_answer_to_a_request_that_needs_none(serve, tools, script):
    plan = "Monday: run 5 km.\nTuesday: I have booked no class, so rest."
    served = serve(*script, plan, plan)
    replies = [
        served.ask("Create a workout plan", tools=offered).choices[0].message for offered in (tools, [])
    ]
    assert [reply.content for reply in replies] == [plan, plan]
    with_tools, without = served.engine.prompts[-2:]
    assert with_tools.max_tokens == without.max_tokens
    assert [m.content.partition("\n")[0] for m in with_tools.messages] == ["Create a workout plan"]


def test_a_call_is_forced_after_a_result_and_past_the_last_step(serve, tools):
    history = [user("Weather in Oslo and Rome?"), *exchange("get_weather", {"city": "Oslo"}, "rain")]
    for served in (serve('{"city": "Rome"}'), serve(CITIES[1], limits=Limits(steps=1))):
        response = served.ask(history, tools=tools[:1], tool_choice="required")
        assert called(response) == ("get_weather", {"city": "Rome"})


def test_a_model_that_would_answer_picks_the_forced_call_among_the_tools(serve, tools):
    served = serve("It is cold.", WEATHER, json.dumps(WEATHER.arguments), planning="direct")
    response = served.ask("What is the weather in Oslo?", tools=tools, tool_choice="required")
    assert called(response) == ("get_weather", {"city": "Oslo"})


def test_a_tool_that_is_ruled_out_is_sent_back(serve, tools):
    served = serve(Call("find_contact", {"name": "Oslo"}), WEATHER, planning="direct")
    response = served.ask("What is the weather in Oslo?", tools=tools, tool_choice=named("get_weather"))
    assert called(response) == ("get_weather", {"city": "Oslo"})


@pytest.mark.parametrize("stream", [False, True])
def test_the_calls_of_one_step_go_out_together(serve, tools, stream):
    served = serve([*CITIES, CITIES[0]], "Rain in both.", planning="direct")
    options = {"model": "any", "messages": [user("Weather in Oslo and Rome?")], "tools": tools}
    if stream:
        with served.client.chat.completions.stream(**options) as events:
            calls = events.get_final_completion().choices[0].message.tool_calls
    else:
        calls = served.client.chat.completions.create(**options).choices[0].message.tool_calls
    assert [json.loads(call.function.arguments) for call in calls] == [call.arguments for call in CITIES]
    assert len({call.id for call in calls}) == 2


@pytest.mark.parametrize(
    ("second", "options"),
    [(Call("book", BOOKING), {}), (CITIES[1], {"limits": Limits(steps=1)})],
)
def test_a_call_that_would_be_held_does_not_go_along(serve, tools, second, options):
    served = serve([WEATHER, second], planning="direct", **options)
    response = served.ask("Get the weather in Oslo and Rome, and book a table for Friday.", tools=tools)
    assert called(response) == ("get_weather", {"city": "Oslo"})


@pytest.mark.parametrize("result", ["rain", "Error: no such city"])
def test_without_parallel_calls_the_rest_of_the_step_follows_a_success(serve, tools, result):
    options, messages = {"tools": tools, "parallel_tool_calls": False}, [user("Weather in Oslo and Rome?")]
    first = serve(CITIES, planning="direct").ask(messages, **options)
    messages += exchange(*called(first), result, first.choices[0].message.tool_calls[0].id)
    served = serve("There is none.", planning="direct")
    response = served.ask(messages, **options)
    if result == "rain":
        assert (called(response), served.engine.prompts) == (("get_weather", {"city": "Rome"}), [])
    else:
        assert response.choices[0].message.tool_calls is None


def test_a_write_under_a_condition_does_not_follow_a_result_that_the_model_never_saw(serve, tools):
    served = serve([WEATHER, Call("book", BOOKING)], "It rains.", planning="direct")
    options = {"tools": tools, "parallel_tool_calls": False}
    messages = [user("If it is sunny in Oslo, book a table for 2 on Friday.")]
    messages += exchange(*called(served.ask(messages, **options)), "rain")
    assert served.ask(messages, **options).choices[0].message.content == "It rains."


def test_a_direct_reply_is_written_once_under_max_tokens(serve, tools):
    served = serve("Hello there.", planning="direct")
    assert served.ask("Hi!", tools=tools, max_tokens=50).choices[0].message.content == "Hello there."
    assert len(served.engine.prompts) == 1


@pytest.mark.parametrize("with_tools", [False, True])
def test_replies_take_the_requests_temperature_else_the_servers(serve, tools, with_tools):
    served = serve("Hello.", "Hello.", style=ReplyStyle(0.3, thinks=True))
    for options, temperature in (({}, 0.3), ({"temperature": 0.9}, 0.9)):
        served.ask("Hi!", tools=tools * with_tools, **options)
        assert (served.engine.prompts[-1].temperature, served.engine.prompts[-1].think_tokens) == (
            temperature,
            1024,
        )
    assert not any(prompt.temperature for prompt in served.engine.prompts if prompt.role == "planner")


@pytest.mark.parametrize("planning", ["stepwise", "direct"])
def test_the_loops_reply_takes_the_sampling_fields(serve, tools, planning):
    served = serve("Hello.", planning=planning)
    served.ask("Hi!", tools=tools, temperature=1, top_p=0.5, seed=7, extra_body={"top_k": 9})
    prompt = served.engine.prompts[-1]
    assert (prompt.temperature, prompt.top_p, prompt.top_k, prompt.seed) == (1, 0.5, 9, 7)


def test_a_planning_that_the_model_cannot_do_fails_at_the_start(gated):
    with pytest.raises(BotplanError, match="no tool format"):
        Completer([gated] * 4, planning="direct")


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
