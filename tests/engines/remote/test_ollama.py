"""The mock's replies have the shapes that Ollama 0.24 sends."""

import json
import subprocess
import sys

import pytest
from chat_server import Raw, error

from botplan import Agent, BotplanError, tool
from botplan.core.errors import ContextOverflowError, EngineError, ModelError
from botplan.models.address import Address


def lines(*messages, ending=True):
    events = [{"message": {"role": "assistant", "content": "", **m}, "done": False} for m in messages]
    events += [{"done": True, "done_reason": "stop", "prompt_eval_count": 900, "eval_count": 3}] * ending
    return Raw(
        "".join(json.dumps(e) + "\n" for e in events), headers={"Content-Type": "application/x-ndjson"}
    )


@pytest.fixture
def ollama(server, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", f"0.0.0.0:{server.server_port}")
    server.serve_models({"id": "tiny:latest", "owned_by": "library"}, {"id": "big:8b", "owned_by": "library"})
    server.pages["/api/show"] = Raw({"capabilities": ["completion", "tools", "thinking"]})
    running = [{"name": "big:8b", "context_length": 64}, {"name": "tiny:latest", "context_length": 8192}]
    server.pages["/api/ps"] = Raw({"models": running})
    server.respond = lambda body: lines({"content": "Hi."}) if body["messages"] else Raw({"done": True})
    return server


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("", "http://127.0.0.1:11434"),
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":9000", "http://127.0.0.1:9000"),
        (' "gpu-box" ', "http://gpu-box:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::1]:9000", "http://[::1]:9000"),
        ("https://gpu-box/llm/", "https://gpu-box/llm"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(monkeypatch, host, url):
    monkeypatch.setenv("OLLAMA_HOST", host)
    assert str(Address.parse("Ollama:hf.co/a/b:Q4")) == f"{url}#hf.co/a/b:Q4"


def test_a_faulty_ollama_host_is_named(monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", "gpu-box:port")
    with pytest.raises(ModelError, match="OLLAMA_HOST is faulty"):
        Address.parse("ollama:tiny")


def test_the_context_is_asked_for_and_the_served_one_is_used(ollama, connect, home):
    assert connect("ollama:tiny").context_size == 8192
    assert "num_ctx" not in ollama.bodies[-1]["options"]
    (home / "botplan.toml").write_text("context_size = 32768")
    engine = connect("ollama:tiny")
    assert (engine.context_size, engine.generate("Hello")) == (8192, "Hi.")
    assert [body["options"]["num_ctx"] for body in ollama.bodies[-2:]] == [32768, 32768]


def test_a_prompt_that_does_not_fit_is_refused_and_never_cut(ollama, connect):
    engine = connect("ollama:tiny")
    ollama.play(Raw({"error": "the input length exceeds the context length"}, 400))
    with pytest.raises(ContextOverflowError, match="raise context_size"):
        engine.generate("Hello")
    assert (ollama.bodies[-1]["truncate"], ollama.bodies[-1]["shift"]) == (False, False)


def test_thinking_is_off_unless_asked_for_and_possible(ollama, connect):
    engine = connect("ollama:tiny")
    ollama.play(lines({"content": "Hi."}), lines({"thinking": "Hm."}, {"content": "Hi."}))
    assert [engine.generate("Hello", think_tokens=tokens) for tokens in (0, 50)] == ["Hi.", "Hi."]
    assert [body["think"] for body in ollama.bodies[-2:]] == [False, True]
    ollama.pages["/api/show"] = Raw({"capabilities": ["completion"]})
    connect("ollama:tiny").generate("Hello", think_tokens=50)
    assert ollama.bodies[-1]["think"] is False


def test_behind_a_proxy_for_v1_alone_thinking_is_still_off(ollama, connect):
    ollama.pages["/api/show"] = error(404, "no such page")
    ollama.play("Hi.")
    assert connect("ollama:tiny").generate("Hello") == "Hi."
    assert (ollama.paths[-1], ollama.bodies[-1]["reasoning_effort"]) == ("/v1/chat/completions", "none")


def test_an_api_that_is_failing_is_not_taken_for_a_missing_one(ollama, connect):
    ollama.pages["/api/show"] = Raw({"error": "out of order"}, 503)
    with pytest.raises(ModelError, match="out of order"):
        connect("ollama:tiny")


def test_a_schema_is_sent_as_the_format_and_a_broken_stream_is_a_fault(ollama, connect):
    engine = connect("ollama:tiny")
    ollama.play(lines({"content": '{"n": '}, {"content": "2}"}), lines({"content": "Hi"}, ending=False))
    assert engine.generate("Two?", {"type": "object", "properties": {"n": {"type": "integer"}}}) == {"n": 2}
    assert list(ollama.bodies[-1]["format"]["properties"]) == ["n"]
    with pytest.raises(EngineError, match="broke off"):
        engine.generate("Hello")


def test_direct_planning_uses_ollamas_tool_calls(ollama, connect):
    @tool(effects="read")
    def get_weather(city: str):
        """Get the weather in a city."""
        return {"celsius": 17}

    agent = Agent(connect("ollama:tiny"), [get_weather], planning="direct")
    call = {"function": {"index": 0, "name": "get_weather", "arguments": {"city": "Oslo"}}}
    ollama.play(lines({"tool_calls": [call]}), lines({"content": "It is 17 degrees."}))
    assert agent.run("What is the weather in Oslo?").text == "It is 17 degrees."
    *_, called, result = ollama.bodies[-1]["messages"]
    assert called["tool_calls"][0]["function"]["arguments"] == {"city": "Oslo"}
    assert (result["role"], result["tool_name"]) == ("tool", "get_weather")
    ollama.pages["/api/show"] = Raw({"capabilities": ["completion"]})
    with pytest.raises(BotplanError, match="no tool format"):
        Agent(connect("ollama:tiny"), [get_weather], planning="direct")


def test_a_model_that_ollama_lacks_names_the_command_that_fetches_it(ollama, connect):
    ollama.pages["/api/show"] = Raw({"error": "model 'tinz' not found"}, 404)
    with pytest.raises(ModelError, match="ollama pull tinz"):
        connect("ollama:tinz")


def test_a_server_needs_no_llama_cpp_python(ollama, tmp_path, monkeypatch):
    (tmp_path / "llama_cpp.py").write_text("raise ImportError('not installed')")
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    program = f"""
import sys
sys.path.insert(0, {str(tmp_path)!r})
from botplan import Agent
from botplan.cli.main import main
print(Agent("ollama:tiny").run("Hello").text)
main(["doctor", "-m", "ollama:tiny"])
"""
    ollama.respond = lambda body: lines({"content": "true" if "format" in body else "Hi."})
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stdout[:3]) == (0, "Hi."), run.stderr
    assert "only models on a server" in run.stdout
