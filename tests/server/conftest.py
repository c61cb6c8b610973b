import threading
import time
from datetime import datetime

import httpx
import openai
import pytest

from botplan.core.errors import CancelledError
from botplan.engines.engine import Completion, Engine
from botplan.server.completing import Completer
from botplan.server.jobs import Jobs
from botplan.server.listening import Server, base_url, listen
from botplan.testing import ScriptedEngine

NOW = datetime(2027, 3, 2, 9, 30)


def function(name, description, /, **parameters):
    schema = {
        "type": "object",
        "properties": {key: {"type": kind} for key, kind in parameters.items()},
        "required": list(parameters),
    }
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


class Served:
    """A server on a free loopback port, and the official client for it."""

    def __init__(self, engine, key=None, now=NOW, workers=1, capacity=32, embedder=None, **options):
        self.engine = engine
        self.jobs = Jobs(workers, capacity)
        completer = Completer([engine] * 4, clock=lambda: now, **options)
        self.server = Server(completer, engine.name, self.jobs, key, embedder)
        listener = listen("127.0.0.1", 0, key)
        self.url, self.port = base_url(listener), listener.getsockname()[1]
        self.client = openai.OpenAI(base_url=self.url, api_key=key or "unused", max_retries=0)
        self.thread = threading.Thread(target=self.server.serve_on, args=(listener,))
        self.thread.start()

    def ask(self, messages, **options):
        messages = [{"role": "user", "content": messages}] if isinstance(messages, str) else messages
        return self.client.chat.completions.create(model="any", messages=messages, **options)

    def post(self, **options):
        return httpx.post(f"{self.url}/chat/completions", timeout=60, **options)

    def wait_for_requests(self, count):
        wait_until(lambda: len(self.jobs) == count)


class Gated(Engine):
    """Says one word, then waits for its gate to open, and echoes the last message."""

    name, context_size = "gated", 4096

    def __init__(self):
        self.gate, self.entered, self.cancelled = threading.Event(), threading.Event(), threading.Event()
        self.asked = []

    def count_tokens(self, text):
        return len(text) // 4

    def stream(self, prompt):
        text = prompt.messages[-1].content
        self.asked.append(text)
        yield "Echo:"
        self.entered.set()
        while not self.gate.wait(0.01):
            if prompt.should_stop():
                self.cancelled.set()
                raise CancelledError
        yield f" {text}"
        return Completion(f"Echo: {text}")


@pytest.fixture
def serve(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    started = []

    def start(*script, engine=None, **options):
        started.append(Served(engine or ScriptedEngine(*script), **options))
        return started[-1]

    yield start
    for served in started:
        served.server.should_exit = True
    for served in started:
        served.client.close()
        served.thread.join()


@pytest.fixture
def gated():
    return Gated()


@pytest.fixture
def define():
    return function


@pytest.fixture
def tools():
    return [
        function("get_weather", "Get the weather in a city.", city="string"),
        function("find_contact", "Look up a person's address.", name="string"),
        function("send_email", "Send an email.", address="string", body="string"),
        function("set_network", "Switch the network on or off.", on="boolean"),
        function("book", "Book a table.", day="string", guests="integer"),
    ]
