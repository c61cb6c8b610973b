import json
import re
from datetime import datetime

import pytest
from chat_server import WAIT, Raw, Stream, delta, error, says
from hypothesis import given
from hypothesis import strategies as st

from botplan import Agent, tool
from botplan.bench.native import _NativeChat
from botplan.bench.suite import Function
from botplan.core.errors import OutputError
from botplan.engines.constraints import Choice, Json, Lark, Regex
from botplan.engines.engine import Message, Prompt
from botplan.engines.remote.checking import check
from botplan.engines.remote.faults import Fault
from botplan.engines.remote.patterns import gbnf, schema_pattern
from botplan.engines.remote.reply import Opening, ServerReply
from botplan.sandbox.interface import ToolCall, ToolReply

CITY = {
    "type": "object",
    "properties": {"city": {"type": "string", "minLength": 2}},
    "required": ["city"],
    "additionalProperties": False,
}
OSLO = '{"city": "Oslo"}'
STEPS = 'Task: Look.\nTool: look\nArguments:\n{}\nResult: {"sky": "grey"}\n'
ANSWERING = Prompt([], prefill=f"{STEPS}Answer:", stop=("\nTask:", "\nAnswer:"))


def kinds(server):
    formats = [body.get("response_format", {"type": "none"}) for body in server.bodies]
    return ["strict" if f.get("json_schema", {}).get("strict") else f["type"] for f in formats]


@pytest.mark.parametrize(
    "reply",
    [
        '{\n  "city": "Oslo"\n}\n',
        f"```json\n{OSLO}\n```",
        f"Sure! {OSLO} Anything else?",
        f'<think>Is it {{"city": "Bern"}}?</think>\n{OSLO}',
        f'Is it {{"city": "Bern"}}?\n</think>\n{OSLO}',
        f'Arguments:\n{OSLO}\nResult: {{"city": "Bern"}}',
        says("", reasoning_content=OSLO),
        says(OSLO + "\n\n", "length"),
        Stream([delta(content=OSLO), delta(content=" " * 100), WAIT]),
        Stream([delta(content=OSLO), "[DONE]", WAIT]),
        Raw({"choices": [{"message": {"content": [{"type": "text", "text": OSLO}]}}]}),
    ],
)
def test_json_is_found_wherever_a_server_puts_it(server, ask, reply):
    server.play(reply)
    completion = ask(constraint=Json(CITY), prefill="Tool: look\nArguments:\n")
    assert (completion.text, completion.finish) == (OSLO, "stop")
    assert server.bodies[0]["response_format"]["json_schema"]["schema"] == CITY
    assert "{city: string" in server.last_text()


def test_an_ignored_schema_is_retried_with_the_reason_and_all_attempts_are_counted(server, ask):
    usage = {"prompt_tokens": 20, "completion_tokens": 5}
    server.play(*(says(text, usage=usage) for text in ("It is Oslo.", '{"town": "Oslo"}', OSLO)))
    completion = ask(constraint=Json(CITY))
    assert (completion.text, completion.usage.tokens_read, completion.usage.tokens_generated) == (
        OSLO,
        60,
        15,
    )
    assert "not valid JSON" in server.last_text(1)
    assert "minLength" not in json.dumps(server.bodies[1]["response_format"])
    assert "town" in server.last_text(2)


def test_a_reply_that_stays_invalid_is_an_error_except_for_roles_that_check_it(server, engine, ask):
    server.respond = lambda body: '{"city": 7}'
    with pytest.raises(OutputError, match="no valid output in 3 attempts"):
        engine.generate("Where?", CITY)
    assert len(server.bodies) == 3
    assert ask(constraint=Json(CITY), role="translator").text == '{"city": 7}'
    server.play(says('{"city": "Os', "length"))
    assert ask(constraint=Json(CITY)).finish == "length"


def test_a_refused_schema_is_loosened_and_that_is_remembered_for_it_alone(server, ask):
    def respond(body):
        if "minLength" in json.dumps(body["response_format"]):
            return error(
                400, "Invalid schema for response_format: in 'temperature', minLength is not permitted"
            )
        return OSLO

    server.respond = respond
    loose = {**CITY, "properties": {"city": {"type": "string"}}}
    assert [ask(constraint=Json(schema)).text for schema in (CITY, CITY, loose)] == [OSLO] * 3
    assert kinds(server) == ["strict", "json_schema", "json_schema", "json_schema", "strict"]
    assert "temperature" in server.bodies[-1]


def test_a_server_without_schemas_is_asked_in_words(server, ask):
    server.play(
        error(400, "'response_format' of type 'json_schema' is not supported with this model."),
        Raw({"error": "'response_format.type' must be 'text'"}, 400),
        OSLO,
        "[1]",
    )
    assert ask(constraint=Json(CITY)).text == OSLO
    assert ask(constraint=Json({"type": "array"})).text == "[1]"
    assert kinds(server) == ["strict", "json_object", "none", "none"]


def test_a_value_that_is_no_object_travels_in_one(server, engine):
    server.play('{"answer": [1, 2]}', "[3]", '{"answer": "B204"}')
    assert [engine.generate("List.", list[int]) for _ in range(2)] == [[1, 2], [3]]
    assert engine.generate("Code?", re.compile(r"B\d{3}")) == "B204"
    schema = server.bodies[-1]["response_format"]["json_schema"]["schema"]
    assert schema["properties"]["answer"]["pattern"] == "^B[0-9]{3}$"


@pytest.mark.parametrize("reply", ['{"answer": "tea"}', "tea", '"tea"', "**Tea**.", "Drink: tea"])
def test_a_choice_comes_back_as_its_option_with_probabilities(server, ask, reply):
    server.play("milk", reply)
    completion = ask(constraint=Choice((" tea\n", " teak\n")), prefill="Drink:")
    assert (completion.text, completion.probabilities) == (" tea\n", {" tea\n": 1, " teak\n": 0})


@pytest.mark.parametrize(
    "reply", ["SELECT a;", " a;", "a;", "```sql\nSELECT a;\n```", '{"answer": "SELECT a;"}']
)
def test_a_pattern_continues_its_prefill(server, ask, reply):
    server.play("SELECT c;", reply)
    assert ask(constraint=Regex(" [ab];"), prefill="SELECT").text == " a;"


def test_a_lark_grammar_is_described_and_checked(server, ask):
    server.play("(()", "(())\n")
    assert ask(constraint=Lark('start: "(" start? ")"')).text == "(())"
    assert 'start: "("' in server.last_text(0)
    assert "does not accept" in server.last_text()


def test_servers_get_their_own_constraint_fields(server, connect):
    server.respond = lambda body: "a"
    for owner in ("vllm", "llamacpp"):
        server.serve_models({"id": "tiny", "owned_by": owner})
        engine = connect()
        for output in (["a", "b"], re.compile("a+"), Lark('start: "a"')):
            assert engine.generate("Pick.", output) == "a"
    assert [body.get("structured_outputs") or body.get("grammar") for body in server.bodies] == [
        *({"choice": ["a", "b"]}, {"regex": "a+"}, {"grammar": 'start: "a"'}),
        *('root ::= "a" | "b"', 'root ::= ("a" +)', None),
    ]


@given(st.data(), st.sampled_from([r"^B\d{3}$", r"(?:a|b\.)+?-\w", r"a.\s[\d\-x]{1,2}|\(", r"[^a-c]\/\x41?"]))
def test_a_respelled_pattern_allows_nothing_new(data, pattern):
    respelled = schema_pattern(pattern)
    assert re.fullmatch(pattern, data.draw(st.from_regex(respelled, fullmatch=True)))
    assert not re.search(r"\\[dws.]|\(\?", respelled)


@pytest.mark.parametrize("pattern", ["(?!-)a", r"\bx", r"(a)\1", "a$|^b", r"\p{L}", "(?i)a", ""])
def test_other_patterns_are_left_to_validation(pattern):
    assert schema_pattern(pattern) == gbnf(pattern) == ""


@given(
    st.sampled_from(
        [
            "",
            "Answer: ",
            "\n**Answer:** ",
            f"{STEPS}Answer: ",
            "Task: Rest.\nTool: none\nAnswer:\n",
            "<think>Hm.</think> Answer: ",
        ]
    ),
    st.sampled_from(["It is grey.", "An", "Answers vary.", "<b>Grey</b>", "A <think> tag."]),
    st.integers(1, 9),
)
def test_thoughts_and_echoes_are_stripped_however_the_text_is_split(start, answer, size):
    opening, text = Opening(ANSWERING, starts_in_thought=False), start + answer
    pieces = [opening.add(text[at : at + size]) for at in range(0, len(text), size)]
    assert "".join(pieces) + opening.flush() == answer


ANY_JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=5),
    lambda inner: (
        st.lists(inner, max_size=2)
        | st.dictionaries(
            st.sampled_from(["delta", "message", "content", "tool_calls", "function", "error"]), inner
        )
    ),
    max_leaves=6,
)


@given(ANY_JSON, st.text('{}[]"`:city<think>/ \n', max_size=30))
def test_no_reply_is_too_odd_to_read(value, text):
    reply = ServerReply()
    assert isinstance(reply.add({"choices": [value], "usage": value}), str)
    assert isinstance(Fault.of(value, 400).message, str)
    checked = check(Json(CITY), text, "Arguments:", is_wrapped=False)
    assert checked.fault or json.loads(checked.text)["city"]


def test_a_model_that_thinks_its_limit_away_is_given_room(server, ask):
    server.play(says("", "length", reasoning_content="Let me see"), "<think>a\nb</think>\n\nYes.\nMore")
    assert ask(max_tokens=10, stop=("\n",)).text == "Yes."
    assert server.bodies[1]["max_tokens"] > 1000
    assert "stop" not in server.bodies[1]


def test_a_thought_without_its_opening_tag_is_held_back_from_then_on(server, engine, ask):
    server.play("Hm.\n</think>\n\nYes.", "Hm.\n</think>\n\nNo.", "Plain.")
    assert ask().text == "Yes."
    assert "".join(engine.stream(Prompt([Message("user", "Again?")]))) == "No."
    assert ask().text == "Plain."


def test_the_agent_runs_on_a_server_that_cannot_continue_a_turn(server, engine):
    @tool(effects="read")
    def get_weather(city: str):
        """Get the weather in a city."""
        return {"celsius": 17}

    plans = iter(
        [{"task": "Get the weather in Oslo.", "tool": "get_weather"}, {"task": "", "tool": "(answer)"}]
    )

    def respond(body):
        roles = [message["role"] for message in body["messages"]]
        assert roles == ["system", *["user", "assistant"] * (len(roles) // 2 - 1), "user"]
        request = body["messages"][-1]["content"]
        if "next step" in request:
            return json.dumps(next(plans))
        return OSLO if "Arguments:" in request else "Answer: It is 17 degrees.\nTask: Get more."

    server.respond = respond
    result = Agent(engine, [get_weather]).run("What is the weather in Oslo?")
    assert (result.text, result.status) == ("It is 17 degrees.", "answered")
    assert result.steps[0].arguments == {"city": "Oslo"}
    assert server.bodies[-1]["messages"][-2]["content"].endswith('Result: {"celsius": 17}')


@pytest.mark.parametrize(
    "probed", [error(400, "tiny does not support tools"), says("Hi", usage={"prompt_tokens": 30})]
)
def test_a_server_that_refuses_or_drops_tools_has_no_native_format(server, engine, probed):
    server.play(probed)
    assert not engine.has_native_tools


def test_the_native_baseline_uses_the_servers_tool_calls(server, engine):
    def part(index, **function):
        return delta(tool_calls=[{"index": index, "function": function}])

    calls = [
        part(0, name="math_double", arguments='{"n"'),
        part(0, arguments=": 2}"),
        part(1, name="math_double"),
    ]
    server.play(says("Hi", usage={"prompt_tokens": 260}), Stream([*calls, delta("tool_calls")]), "It is 4.")
    chat = _NativeChat(engine, [Function("math.double", "Double.", {})], "", datetime(2026, 1, 1))
    chat.tell("Double 2.")
    assert chat.speak().calls == (ToolCall("math.double", {"n": 2}), ToolCall("math.double", {}))
    chat.report([ToolReply(ok=True, text="4"), ToolReply(ok=False, text="n is missing")])
    assert chat.speak().text == "It is 4."
    *_, called, first, second = server.bodies[-1]["messages"]
    assert [call["id"] for call in called["tool_calls"]] == [first["tool_call_id"], second["tool_call_id"]]
    assert called["tool_calls"][0]["function"] == {"name": "math_double", "arguments": '{"n": 2}'}
    assert server.bodies[-1]["tools"][0]["function"]["name"] == "math_double"
