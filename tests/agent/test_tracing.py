import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from opentelemetry import trace
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import SimpleSpanProcessor
from opentelemetry.sdk.trace.export.in_memory_span_exporter import InMemorySpanExporter
from opentelemetry.semconv._incubating.attributes import gen_ai_attributes

from botplan import Agent, BotplanError
from botplan.agent.session import Session
from botplan.engines.engine import Message, Prompt
from botplan.events import TextDelta
from botplan.testing import Call, ScriptedEngine

ASKING = "Get the weather in Tromsø."
FAMILY = {
    ("request", None),
    ("invoke_agent", "request"),
    ("chat scripted", "invoke_agent"),
    ("execute_tool get_weather", "invoke_agent"),
    ("query", "execute_tool get_weather"),
}


@pytest.fixture
def spans(monkeypatch):
    exporter, provider = InMemorySpanExporter(), TracerProvider(shutdown_on_exit=False)
    provider.add_span_processor(SimpleSpanProcessor(exporter))
    monkeypatch.setattr(trace, "get_tracer_provider", lambda: provider)  # the real setter works only once
    monkeypatch.delenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", raising=False)
    return exporter.get_finished_spans


def inside(name):
    return trace.get_tracer("application").start_as_current_span(name)


async def get_weather(city: str) -> str:
    with inside("query"):
        return "sleet, says sk-0123456789abcdef"


def forecaster():
    return Agent(ScriptedEngine(Call("get_weather", {"city": "Tromsø"}), "There is sleet."), [get_weather])


def family(spans):
    names = {span.context.span_id: span.name for span in spans}
    return {(span.name, span.parent and names[span.parent.span_id]) for span in spans}


def named(spans, name):
    return [span for span in spans() if span.name == name]


def test_a_run_its_model_calls_and_its_tools_make_one_tree_without_contents(spans):
    with inside("request"):
        result = forecaster().run(ASKING)
    assert family(spans()) == FAMILY
    (run,), calls = named(spans, "invoke_agent"), named(spans, "chat scripted")
    assert [call.attributes["botplan.role"] for call in calls[:2]] == ["planner", "translator"]
    written = sum(call.attributes["gen_ai.usage.output_tokens"] for call in calls)
    assert written == run.attributes["gen_ai.usage.output_tokens"] == result.usage.tokens_generated
    used = {name for span in spans() for name in span.attributes if not name.startswith("botplan.")}
    assert used <= {value for value in vars(gen_ai_attributes).values() if isinstance(value, str)}
    assert not [span for span in spans() if "Troms" in span.to_json() or "sleet" in span.to_json()]


def test_concurrent_async_runs_keep_to_their_own_traces(spans):
    async def request():
        with inside("request"):
            await forecaster().arun(ASKING)

    async def play():
        await asyncio.gather(request(), request(), request())

    asyncio.run(play())
    traces = {span.context.trace_id for span in spans()}
    assert [family([s for s in spans() if s.context.trace_id == one]) for one in traces] == [FAMILY] * 3


def test_a_stream_can_change_threads_and_is_no_parent_of_its_consumer(spans, caplog):
    events = forecaster().stream(ASKING)
    with inside("request"):
        event = next(events)
        while event:
            with inside("display"), ThreadPoolExecutor(1) as pool:
                event = pool.submit(next, events, None).result()
    assert family(spans()) == FAMILY | {("display", "request")}
    assert not caplog.records  # OpenTelemetry logs a context that it cannot detach


def test_a_closed_stream_ends_its_spans_without_an_error(spans):
    events = Agent(ScriptedEngine("Good morning to you.")).stream("Hello")
    next(event for event in events if isinstance(event, TextDelta))
    events.close()
    assert family(spans()) == {("invoke_agent", None), ("chat scripted", "invoke_agent")}
    assert all(span.status.is_ok for span in spans())


def test_failures_give_their_type_and_not_their_message(spans, desk):
    desk.read("get_news", KeyError("Tromsø")).run("Get the news.", Call("get_news"))
    with pytest.raises(BotplanError):  # the script has no reply
        Agent(ScriptedEngine()).run("Hello")
    assert {(span.name, span.attributes["error.type"]) for span in spans() if not span.status.is_ok} == {
        ("execute_tool get_news", "KeyError"),
        ("invoke_agent", "failed"),
        ("chat scripted", "EngineError"),
        ("invoke_agent", "EngineError"),
    }
    assert not [span for span in spans() if "Troms" in span.to_json()]


def test_contents_are_recorded_on_request_without_secrets(spans, monkeypatch):
    monkeypatch.setenv("OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT", "true")
    monkeypatch.setenv("WEATHER_KEY", "sk-0123456789abcdef")
    forecaster().run(ASKING)
    (tool,), reply = named(spans, "execute_tool get_weather"), named(spans, "chat scripted")[-1]
    assert json.loads(tool.attributes["gen_ai.tool.call.arguments"]) == {"city": "Tromsø"}
    assert json.loads(tool.attributes["gen_ai.tool.call.result"]) == "sleet, says [secret]"
    assert ASKING in reply.attributes["gen_ai.input.messages"]
    assert json.loads(reply.attributes["gen_ai.output.messages"]) == [
        {
            "role": "assistant",
            "parts": [{"type": "text", "content": "There is sleet."}],
            "finish_reason": "stop",
        }
    ]


def test_a_typed_output_is_a_model_call(spans):
    session = Session(60, None)
    assert session.generate(ScriptedEngine("14"), Prompt([Message("user", "How warm?")]), int).value == 14
    (call,) = spans()
    assert call.attributes["gen_ai.usage.output_tokens"] == session.usage.tokens_generated == 1
