import sys
from pathlib import Path

import pytest

from botplan import load_model
from botplan.engines.engine import Message, Prompt
from botplan.engines.remote import connection

sys.path.insert(0, str(Path(__file__).parent))
from chat_server import ChatServer


@pytest.fixture(autouse=True)
def no_keys_and_short_pauses(monkeypatch):
    for name in ("BOTPLAN_API_KEY", "BOTPLAN_API_URL", "OPENAI_API_KEY", "OLLAMA_HOST"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setattr(connection, "FIRST_PAUSE_SECONDS", 0.001)


@pytest.fixture
def server():
    server = ChatServer()
    yield server
    server.stop()


@pytest.fixture
def connect(server):
    engines = []

    def load(url=server.url, **options):
        engines.append(load_model(url, **options))
        return engines[-1]

    yield load
    for engine in engines:
        engine.close()


@pytest.fixture
def engine(connect):
    return connect()


@pytest.fixture
def ask(engine):
    return lambda text="Hello", **options: engine.complete(Prompt([Message("user", text)], **options))
