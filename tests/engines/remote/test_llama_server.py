import re
import shutil
import subprocess
import time
from contextlib import closing

import pytest

from botplan import Agent, Limits, load_model, tool
from botplan.core.errors import ContextOverflowError, ModelError
from botplan.engines.remote.tokens import few_tokens, many_tokens

pytestmark = pytest.mark.model
KEY = "key-of-the-test-server"


@pytest.fixture(scope="module")
def llama_server(request, tmp_path_factory):
    if not (program := shutil.which("llama-server")):
        pytest.skip("llama-server is not on PATH")
    log = tmp_path_factory.mktemp("llama-server") / "log"
    options = f"--host 127.0.0.1 --port 0 -t 1 -tb 1 -c 1024 -np 1 --api-key {KEY}".split()
    command = [program, "-m", request.getfixturevalue("model_path"), *options]
    with log.open("w") as file, subprocess.Popen(command, stdout=file, stderr=file) as process:
        try:
            while not (found := re.search(r"listening on (http://\S+)\n", log.read_text(errors="replace"))):
                assert process.poll() is None, log.read_text(errors="replace")
                time.sleep(0.05)
            yield found[1]
        finally:
            process.kill()


@pytest.fixture
def served(llama_server, monkeypatch):
    monkeypatch.setenv("BOTPLAN_API_KEY", f"a-wrong-key,{KEY},another-wrong-key")
    monkeypatch.setenv("BOTPLAN_API_URL", llama_server)
    with closing(load_model(llama_server)) as engine:
        yield engine


def test_the_server_is_discovered_and_its_faults_are_understood(served, llama_server):
    assert (served.context_size, served.has_native_tools) == (1024, False)
    with pytest.raises(ContextOverflowError):
        served.generate("word " * 1500)
    with pytest.raises(ModelError, match="does not serve"):
        load_model(f"{llama_server}#another")


def test_the_server_enforces_schemas_choices_and_patterns(served):
    code = {"type": "string", "pattern": r"^B\d{2}\.$"}
    schema = {"type": "object", "properties": {"code": code}, "required": ["code"]}
    assert re.fullmatch(r"B\d\d\.", served.generate("Make up a code.", schema, max_tokens=16)["code"])
    assert served.generate("Name a city.", ["Łódź", 'the "Big" Apple']) in ("Łódź", 'the "Big" Apple')
    assert re.fullmatch(r"\(\d{2}\)|x-\w", served.generate("Go.", re.compile(r"\(\d{2}\)|x-\w")))


def test_a_turn_runs_through_the_server_and_its_prefix_stays_cached(served):
    @tool(effects="read")
    def get_weather(city: str):
        """Get the weather in a city."""
        return {"celsius": 17}

    agent = Agent(served, [get_weather], limits=Limits(steps=1, reply_tokens=24))
    result = agent.run("What is the weather in Oslo?")
    assert result.text
    assert result.usage.tokens_cached > 100


@pytest.mark.parametrize(
    "text",
    [
        "The committee unanimously postponed its decision until Wednesday, and I don't know why.",
        '[{"id": 90210, "email": "ines.okoro@example.org", "paid": 1234.50, "at": "2026-03-01T09:30:00Z"}]',
        "Завтра в Москве ожидается небольшой дождь, а послезавтра потеплеет.",
        "明天北京有小雨，后天天气转暖。",
        "Die Straßenbahnhaltestelle liegt gegenüber dem Rathaus.",
    ],
)
def test_the_estimates_lie_on_either_side_of_a_real_count(model, text):
    assert few_tokens(text) <= model.count_tokens(text) <= many_tokens(text) <= 2 * model.count_tokens(text)
