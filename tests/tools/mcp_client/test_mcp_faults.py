"""Against server processes that misbehave."""

import asyncio
import json
import os
import signal
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest

from botplan import Agent
from botplan.agent.execution import AbandonedError, run_until
from botplan.core.errors import BotplanError, ToolError, UnfinishedError
from botplan.testing import Call, ScriptedEngine
from botplan.tools.mcp import mcp_tools

pytest.importorskip("mcp")
SCRIPT = str(Path(__file__).with_name("plain_server.py"))


def plain(*modes, **fields):
    return {"command": sys.executable, "args": ["-S", SCRIPT, *modes], **fields}


@contextmanager
def running(trust=(), reserved=(), **servers):
    with mcp_tools({"mcpServers": servers}, trust=trust, reserved=reserved) as tools:
        yield {tool.name: tool for tool in tools}


def eventually(condition):
    for _ in range(2000):
        if condition():
            return True
        time.sleep(0.01)
    return False


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.fixture(scope="module")
def tools():
    with running(trust=["plain"], plain=plain(env={"SERVICE_KEY": "key-of-the-service"})) as tools:
        yield tools


def test_pages_approval_and_equal_names(tmp_path):
    first, second = plain("meet", "1", cwd=tmp_path), plain("meet", "2", cwd=tmp_path)
    with running(trust="b", reserved=["a_die"], a=first, b=second) as tools:
        assert len(tools) == 16
        assert [tools[name].invoke({})["modes"][1] for name in ("a_state", "b_state")] == ["1", "2"]
        assert (tools["a_state"].effects, tools["a_state"].confirm) == ("read", False)
        assert (tools["a_die_2"].effects, tools["a_die_2"].confirm) == ("write", True)
        assert (tools["b_die"].effects, tools["b_die"].confirm) == ("write", False)


def test_the_user_chooses_among_a_servers_tools():
    chosen = plain(includeTools=["s*", "die", "stat"], disabledTools=["spawn"])
    with pytest.warns(match="no tool 'stat'. It has .*state"), running(a=chosen) as tools:
        assert set(tools) == {"state", "die"}


def test_a_bad_tool_costs_only_itself():
    with pytest.warns(UserWarning) as caught, running(odd=plain("odd")) as tools:
        assert list(tools)[:3] == ["say_hello_", "bare", "state"] and len(tools) == 10
        assert tools["say_hello_"].invoke({})["name"] == "say hello!"
        assert tools["bare"].confirm
    said = "\n".join(str(warning.message) for warning in caught)
    assert all(word in said for word in ("'dangling'", "'listed'", "'scalar'", "no name", "'bare' twice"))


def test_a_list_without_end_is_cut():
    with pytest.warns(match="cut at"), running(a=plain("endless"), b=plain("circular")) as tools:
        assert list(tools) == [*(f"tool{number}" for number in range(100)), "state"]


def test_a_server_that_does_not_start_costs_only_its_tools(capfd, tmp_path):
    servers = {
        "crashing": plain("crash", env={"SERVICE_KEY": "key-that-is-refused"}),
        "missing": {"command": str(tmp_path / "absent")},
        "mute": plain("mute", startupTimeout=0.3),
        "good": plain(),
    }
    before = set(psutil.Process().children())
    with pytest.warns(UserWarning) as caught, running(**servers) as tools:
        assert len(tools) == 8
        assert len(set(psutil.Process().children()) - before) == 1
    crashing, missing, mute = (str(warning.message) for warning in caught)
    assert crashing.endswith(r"\x1b[2Jthe key [secret] was refused") and len(crashing) < 700
    assert "cannot run" in missing and "absent" in missing
    assert "no answer in 0.3 s" in mute
    assert capfd.readouterr() == ("", "")


def test_a_server_gets_its_own_variables_and_the_model_no_secret(monkeypatch):
    monkeypatch.setenv("UNRELATED", "1")
    with running(plain=plain(env={"SERVICE_KEY": "key-of-the-service"})) as tools:
        env = tools["state"].invoke({})["env"]
        assert env["SERVICE_KEY"] == "key-of-the-service" and "UNRELATED" not in env
        model = ScriptedEngine(Call("state"), "Fine.")
        step = Agent(model=model, tools=[tools["state"]]).run("Show the state").steps[0]
    assert step.result["env"]["SERVICE_KEY"] == "[secret]"


def test_odd_results_and_protocol_errors(tools):
    assert tools["reply"].invoke({"content": [{"type": "video", "uri": "v:1"}]}) == {
        "type": "video",
        "uri": "v:1",
    }
    assert tools["reply"].invoke({"structuredContent": [1, 2]}) == [1, 2]
    with pytest.raises(ToolError, match=r"^no such folder$"):
        tools["refuse"].invoke({})
    with pytest.raises(ToolError, match=r"^channel_not_found$"):
        tools["reply"].invoke({"structuredContent": {"ok": False, "error": "channel_not_found"}})


def test_calls_from_threads_and_from_a_running_loop(tools):
    def echo(number):
        return tools["state"].invoke({"self": number})["arguments"]["self"]

    async def in_a_loop():
        with running(inner=plain()) as inner:
            return echo(5), inner["state"].invoke({})["name"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(echo, range(40))) == list(range(40))
    assert asyncio.run(in_a_loop()) == (5, "state")


def test_an_interrupted_call_is_cancelled_and_the_server_lives_on(tools):
    before = tools["state"].invoke({})
    with pytest.raises(AbandonedError):
        run_until(lambda: tools["hang"].invoke({}), 60, lambda: "hang" in tools["state"].invoke({})["calls"])
    assert eventually(lambda: len(tools["state"].invoke({})["cancelled"]) > len(before["cancelled"]))
    assert tools["state"].invoke({})["pid"] == before["pid"]


def test_a_write_that_times_out_is_possibly_done():
    with running(trust=["slow"], slow=plain(timeout=0.2)) as tools:
        with pytest.raises(ToolError, match=r"no answer in 0\.2 s\.$") as read:
            tools["wait"].invoke({})
        assert not isinstance(read.value, UnfinishedError)
        result = Agent(model=ScriptedEngine(Call("hang"), "Done."), tools=[tools["hang"]]).run("Hang it up")
    assert [step.outcome for step in result.steps] == ["unknown"]


def test_a_server_that_dies_is_restarted_within_a_bound(monkeypatch):
    with running(frail=plain()) as tools:
        with pytest.raises(
            UnfinishedError, match=r"'frail' stopped .* may have had an effect.*out of memory$"
        ):
            tools["die"].invoke({})
        with ThreadPoolExecutor(4) as pool:
            (pid,) = set(pool.map(lambda _: tools["state"].invoke({})["pid"], range(4)))
        os.kill(pid, signal.SIGKILL)
        assert eventually(lambda: is_gone(pid))
        assert tools["state"].invoke({})["pid"] != pid  # a death between calls costs no call
        for _ in range(2):
            with pytest.raises(ToolError, match="stopped before it answered"):
                tools["fall"].invoke({})
        with pytest.raises(ToolError, match="keeps stopping"):
            tools["state"].invoke({})
        monkeypatch.setattr("botplan.tools.mcp.server.RESTART_WINDOW_SECONDS", 0)
        assert tools["state"].invoke({})["calls"] == ["state"]


def test_a_death_is_noticed_although_a_child_holds_the_pipes():
    with running(parent=plain()) as tools:
        child = tools["spawn"].invoke({})["child"]
        with pytest.raises(ToolError, match="stopped before it answered"):
            tools["fall"].invoke({})
        assert eventually(lambda: is_gone(child))


def test_closing_ends_calls_and_leaves_no_process():
    with ThreadPoolExecutor(1) as pool:
        with running(a=plain(), b=plain("stubborn")) as tools:
            states = [tools[name].invoke({}) for name in ("a_spawn", "b_spawn")]
            pending = pool.submit(tools["a_hang"].invoke, {})
            assert eventually(lambda: "hang" in tools["a_state"].invoke({})["calls"])
        assert isinstance(pending.exception(), UnfinishedError)
    assert eventually(lambda: all(is_gone(state[key]) for state in states for key in ("pid", "child")))
    with pytest.raises(ToolError, match="closed"):
        tools["a_state"].invoke({})


PROGRAM = """
import os, signal, sys, threading, time
from botplan.tools.mcp import mcp_tools
signal.signal(signal.SIGINT, signal.default_int_handler)
tools = {tool.name: tool for tool in mcp_tools(sys.argv[1])}
first = tools["spawn"].invoke({})
def press_ctrl_c():
    while "hang" not in tools["state"].invoke({})["calls"]:
        time.sleep(0.01)
    os.killpg(os.getpid(), signal.SIGINT)
threading.Thread(target=press_ctrl_c).start()
try:
    tools["hang"].invoke({})
except KeyboardInterrupt:
    print(first["pid"], tools["state"].invoke({})["pid"], first["child"])
"""


def test_servers_survive_ctrl_c_but_not_the_interpreter(tmp_path):
    path = tmp_path / "mcp.json"
    path.write_text(json.dumps({"mcpServers": {"plain": plain()}}))
    command = [sys.executable, "-W", "error", "-c", PROGRAM, str(path)]
    done = subprocess.run(command, capture_output=True, text=True, start_new_session=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, "")
    before, after, child = map(int, done.stdout.split())
    assert before == after
    assert eventually(lambda: is_gone(before) and is_gone(child))


def test_a_missing_extra_gives_its_install_command(monkeypatch):
    monkeypatch.setitem(sys.modules, "mcp", None)
    assert not mcp_tools({"mcpServers": {}})
    with pytest.raises(BotplanError, match=r'pip install "\.\[mcp\]"'):
        mcp_tools({"mcpServers": {"plain": plain()}})
