import json

import pytest

from botplan import Agent, BotplanError, tool
from botplan.testing import Call, ScriptedEngine


@tool(effects="read")
def locate(parcel: str) -> str:
    return "Київ\u2028\x1b[2J"


def records(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_every_role_is_logged_a_line_each_and_later_runs_are_added(tmp_path):
    log = tmp_path / "logs" / "run.jsonl"
    for _ in range(2):
        engine = ScriptedEngine(Call("locate", {"parcel": "P7"}), "It is in Київ.")
        Agent(engine, [locate], log=log).run("Where is P7?")
    logged = records(log)
    assert [r["role"] for r in logged] == ["planner", "translator", "planner", "responder"] * 2
    assert logged[1]["output"] == '{"parcel": "P7"}'
    assert logged[1]["messages"][-1] == {"role": "user", "content": "Where is P7?"}
    assert {r["version"] for r in logged} == {1}
    assert "Київ" in log.read_text()
    assert "\x1b" not in log.read_text()
    assert log.stat().st_mode & 0o077 == 0


def test_a_secret_that_the_user_pastes_stays_out_of_the_log(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOP_API_KEY", "sk-0123456789")
    Agent(ScriptedEngine("It is."), log=tmp_path / "log").run("Is sk-0123456789 a key?")
    assert records(tmp_path / "log")[0]["messages"][-1]["content"] == "Is [secret] a key?"


def test_a_fault_of_the_engine_is_logged(tmp_path):
    with pytest.raises(BotplanError):
        Agent(ScriptedEngine(), log=tmp_path / "log").run("Hello")
    assert records(tmp_path / "log")[-1]["finish"] == "error"


def test_a_log_that_cannot_be_written_is_refused_before_any_work(tmp_path):
    with pytest.raises(BotplanError, match="Cannot write the log"):
        Agent(ScriptedEngine(), log=tmp_path)
