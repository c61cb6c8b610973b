"""Agent frameworks in their default settings: all that they are told is the server's address."""

import asyncio
from typing import Literal

import agents
import pydantic_ai
import pytest
from langchain.agents import create_agent
from langchain_openai import ChatOpenAI
from pydantic import BaseModel

from botplan.testing import Call

ASK, REPLY = "What is the weather in Oslo?", "It is 4 degrees. Take a coat."
WEATHER = Call("get_weather", {"city": "Oslo"})


class Forecast(BaseModel):
    degrees: int


class City(BaseModel):
    name: str


class Sentiment(BaseModel):
    mood: Literal["good", "bad"]
    reason: str


@pytest.fixture(scope="module")
def run():
    """On one event loop, since openai-agents keeps its connections from run to run."""
    with asyncio.Runner() as runner:
        yield runner.run


@pytest.fixture
def calls():
    return []


@pytest.fixture
def get_weather(calls):
    def get_weather(city: str) -> dict:
        """Get the weather in a city."""
        calls.append(city)
        return {"degrees": 4}

    return get_weather


@pytest.fixture
def play(serve, monkeypatch):
    agents.set_trace_processors([])  # or its traces would go to OpenAI
    agents.set_tracing_disabled(True)
    monkeypatch.setenv("LANGSMITH_TRACING", "false")

    def start(*script):
        served = serve(*script)
        monkeypatch.setenv("OPENAI_BASE_URL", served.url)
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        return served.engine

    return start


class PydanticAi:
    async def run(self, text, tools, output=str):
        return (await pydantic_ai.Agent("openai:m", tools=tools, output_type=output).run(text)).output

    async def stream(self, text, tools):
        async with pydantic_ai.Agent("openai:m", tools=tools).run_stream(text) as result:
            return [piece async for piece in result.stream_text(delta=True, debounce_by=None)]


class OpenAiAgents:
    def agent(self, tools, output=None):
        return agents.Agent("Assistant", tools=[*map(agents.function_tool, tools)], output_type=output)

    async def run(self, text, tools, output=None):
        return (await agents.Runner.run(self.agent(tools, output), text)).final_output

    async def stream(self, text, tools):
        result = agents.Runner.run_streamed(self.agent(tools), text)
        events = [event.data async for event in result.stream_events() if event.type == "raw_response_event"]
        return [event.delta for event in events if event.type == "response.output_text.delta"]


class LangChain:
    def __init__(self, **options):
        self.options = options

    def agent(self, tools, output=None):
        return create_agent(
            ChatOpenAI(model="m", **self.options) if self.options else "openai:m",
            tools,
            response_format=output,
        )

    async def run(self, text, tools, output=None):
        state = self.agent(tools, output).invoke({"messages": [text]}, {"recursion_limit": 8})
        return state["structured_response"] if output else state["messages"][-1].text

    async def stream(self, text, tools):
        chunks = self.agent(tools).stream({"messages": [text]}, stream_mode="messages")
        return [chunk.text for chunk, source in chunks if source["langgraph_node"] == "model" and chunk.text]


every_client = pytest.mark.parametrize(
    "client",
    [PydanticAi(), OpenAiAgents(), LangChain(), LangChain(use_responses_api=True)],
    ids=["pydantic-ai", "openai-agents", "langchain", "langchain-responses"],
)


@every_client
def test_a_tool_runs_and_its_result_is_read_as_data(run, play, client, get_weather, calls):
    engine = play(WEATHER, REPLY)
    assert (run(client.run(ASK, [get_weather])), calls) == (REPLY, ["Oslo"])
    assert 'Result: {"degrees": 4}' in engine.prompts[-1].prefill


@every_client
def test_the_reply_streams(run, play, client, get_weather, calls):
    play(WEATHER, REPLY)
    pieces = run(client.stream(ASK, [get_weather]))
    assert (pieces, calls) == (["It is 4 degrees.", " Take a coat."], ["Oslo"])


@every_client
def test_typed_output_after_a_tool(run, play, client, get_weather, calls):
    play(WEATHER, '{"degrees": 4}')
    assert (run(client.run(ASK, [get_weather], Forecast)), calls) == (Forecast(degrees=4), ["Oslo"])


@every_client
@pytest.mark.parametrize("value", [Sentiment(mood="good", reason="They love it."), City(name="Oslo")])
def test_typed_output_without_tools(run, play, client, value):
    play(value.model_dump_json())
    assert run(client.run("I love it here, in Norway's capital.", [], type(value))) == value


def test_langchain_ends_with_its_typed_output_when_the_model_repeats_a_call(run, play, get_weather, calls):
    play(WEATHER, WEATHER, '{"degrees": 4}')
    assert (run(LangChain().run(ASK, [get_weather], Forecast)).degrees, calls) == (4, ["Oslo"])


def test_the_model_picks_among_pydantic_ais_output_types(run, play, get_weather):
    play(WEATHER, "final_result_Forecast", '{"degrees": 4}')
    assert run(PydanticAi().run(ASK, [get_weather], [City, Forecast])) == Forecast(degrees=4)


def test_the_model_hears_why_pydantic_ai_sent_an_answer_back(run, play):
    engine = play('{"name": "oslo"}', '{"name": "Oslo"}')
    agent = pydantic_ai.Agent("openai:m", output_type=City)

    @agent.output_validator
    def is_capitalised(city: City) -> City:
        if city.name.islower():
            raise pydantic_ai.ModelRetry("Start with a capital.")
        return city

    assert run(agent.run("Name Norway's capital.")).output == City(name="Oslo")
    assert "Start with a capital." in engine.prompts[-1].messages[-1].content


def test_the_model_hears_that_a_pydantic_ai_tool_failed(run, play):
    def send_email(address: str) -> str:
        """Send an email."""
        raise pydantic_ai.ModelRetry("The mailbox is full.")

    play(Call("send_email", {"address": "bo@mail.example"}), "I sent it.")
    reply = run(PydanticAi().run("Send an email to bo@mail.example.", [send_email]))
    assert reply.startswith("I could not run send_email: The mailbox is full.")


def test_an_openai_agents_handoff(run, play, get_weather, calls):
    play(Call("transfer_to_weather"), WEATHER, REPLY)
    expert = agents.Agent("weather", tools=[agents.function_tool(get_weather)])
    result = run(agents.Runner.run(agents.Agent("triage", handoffs=[expert]), ASK))
    assert (result.final_output, result.last_agent, calls) == (REPLY, expert, ["Oslo"])
