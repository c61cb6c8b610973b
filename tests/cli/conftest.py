import pytest
from click.testing import CliRunner

from botplan.cli.main import main
from botplan.core.errors import ModelError
from botplan.testing import ScriptedEngine


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """The assistant has a web search unless it is told otherwise, and a real model might use it."""
    monkeypatch.setenv("BOTPLAN_OFFLINE", "1")


@pytest.fixture
def botplan(monkeypatch):
    """Runs the command on a model that follows `script`. The models that it loaded are in `.engines`."""

    def invoke(*arguments, script=(), stdin=None):
        def load_model(name, home):
            if name == "missing":
                raise ModelError("There is no such model.")
            engine = engines[name] = ScriptedEngine(*(script[name] if isinstance(script, dict) else script))
            return engine

        engines = {}
        monkeypatch.setattr("botplan.cli.assistant.load_model", load_model)
        result = CliRunner().invoke(main, list(map(str, arguments)), input=stdin, catch_exceptions=False)
        result.engines = engines
        return result

    return invoke
