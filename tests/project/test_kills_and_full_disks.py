"""Kills, full disks, crowds and unruly tools, met by the real command in a process of its own.

Those of downloads, indexes, benchmarks and tuning stand with their packages' tests.
"""

import gc
import json
import subprocess
import sys
import tracemalloc

import pytest

from botplan import Agent, BotplanError, Tool
from botplan.agent.store import ChatStore
from botplan.core.transcript import Request, Step
from botplan.testing import Call, ScriptedEngine

LAUNCHER = """
import botplan.cli.assistant
from botplan.cli.main import main
from botplan.testing import Call, ScriptedEngine
botplan.cli.assistant.load_model = lambda *_, **__: ScriptedEngine(*{script})
{before}
main()
"""
# A write past this size then fails as it does on a full disk.
FULL_DISK = """
import resource, signal
signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size}))
"""
TOOLS = '''
import os, signal, subprocess, sys
from botplan import tool

@tool(confirm=False)
def pay():
    """Pay the bill."""
    os.kill(os.getpid(), signal.SIGKILL)

@tool(effects="read")
def chatter():
    """Get the gossip."""
    print("from Python")
    subprocess.run([sys.executable, "-c", "print('from a child')"])
    return "rumours"

@tool(effects="read")
def leave():
    """Get the news."""
    sys.exit(3)

@tool(effects="read")
def records():
    """Get the records."""
    return "record " * 15_000_000

@tool
def export():
    """Export the records."""
    return ["record " * 15_000] * 1_000

@tool(effects="read")
def report():
    """Get the report."""
    return "report " * 100_000
'''


@pytest.fixture
def botplan(home):
    (home / "tools").mkdir()
    (home / "tools" / "unruly.py").write_text(TOOLS)

    def start(script, *arguments, before=""):
        command = [
            sys.executable,
            "-c",
            LAUNCHER.format(script=script, before=before),
            *arguments,
            "--offline",
        ]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, text=True, **pipes)

    return start


def ended(process, typed=""):
    out, err = process.communicate(typed, timeout=120)
    assert "Traceback" not in err
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def saved(home, name="day"):
    return ChatStore(home / "chats.sqlite").load(name)


def requests(home):
    return [entry.text for entry in saved(home) if isinstance(entry, Request)]


def test_a_chat_killed_in_a_call_keeps_its_turns_and_knows_of_the_call(botplan, home):
    killed = ended(botplan("['Hello.', Call('pay')]", "chat", "--name", "day"), "hi\nPay the bill\n")
    assert killed.returncode == -9
    assert ended(botplan("['Again.']", "chat", "--resume"), "hi again\n").stdout == "Again.\n"
    assert requests(home) == ["hi", "Pay the bill", "hi again"]
    (call,) = (entry for entry in saved(home) if isinstance(entry, Step))
    assert "may have had an effect" in call.observation


def test_a_full_disk_is_named_and_costs_no_earlier_turn(botplan, home):
    ended(botplan("['Hello.']", "chat", "--name", "day"), "hi\n")
    full = FULL_DISK.format(size=(home / "chats.sqlite").stat().st_size + 20_000)
    run = ended(botplan("[Call('report'), 'A report.']", "chat", "--resume", before=full), "Get the report\n")
    assert run.returncode == 1
    assert "disk has room" in run.stderr
    assert ended(botplan("['Again.']", "chat", "--resume"), "hi again\n").returncode == 0
    assert requests(home) == ["hi", "Get the report", "hi again"]


def test_two_processes_on_one_chat_lose_no_turn(botplan, home):
    both = {who: botplan("['Hello.'] * 15", "chat", "--name", "day") for who in ("ann", "bob")}
    for who, process in both.items():
        process.stdin.write("".join(f"hi {who} {number}\n" for number in range(15)))
        process.stdin.flush()
    assert [ended(process).returncode for process in both.values()] == [0, 0]
    assert sorted(requests(home)) == sorted(f"hi {who} {number}" for who in both for number in range(15))


def test_what_a_tool_prints_stays_out_of_the_result(botplan):
    run = ended(botplan("[Call('chatter'), 'Only rumours.']", "run", "Get the gossip", "--json"))
    assert json.loads(run.stdout)["text"] == "Only rumours."
    assert "from Python" in run.stderr
    assert "from a child" in run.stderr


def test_a_tool_that_exits_does_not_end_the_chat(botplan):
    run = ended(botplan("[Call('leave'), 'Hello.']", "chat"), "Get the news\nhi\n")
    assert (run.returncode, run.stdout.splitlines()[-1]) == (0, "Hello.")
    assert "SystemExit" in run.stdout


@pytest.mark.parametrize(("tool", "outcome"), [("records", "error"), ("export", "ok")])
def test_a_result_of_100_mb_is_refused_and_not_stored(botplan, home, tool, outcome):
    ended(botplan(f"[Call('{tool}'), 'It was too long.']", "chat", "--name", "day"), f"{tool} please\n")
    step = saved(home)[1]
    assert (step.outcome, step.result) == (outcome, None)
    assert "the limit is 50,000,000" in step.observation
    assert (home / "chats.sqlite").stat().st_size < 100_000


def test_a_schema_nested_1000_deep_is_refused():
    schema = {"type": "string"}
    for _ in range(1000):
        schema = {"type": "object", "properties": {"inner": schema}}
    with pytest.raises(BotplanError, match="nested more than"):
        Tool.from_schema("deep", "", schema, print)


def test_500_requests_leave_memory_flat():
    def double(number: int) -> int:
        return 2 * number

    script = ([Call("double", {"number": n}), f"It is {2 * n}."] for n in range(100, 600))
    engine = ScriptedEngine(*(item for pair in script for item in pair))
    agent, held = Agent(engine, [double]), []
    try:
        for number in range(100, 600):
            assert agent.run(f"Double {number}").text == f"It is {2 * number}."
            engine.prompts.clear()
            if number == 399:  # by now the bounded caches are full
                tracemalloc.start()
            if number in (499, 599):
                gc.collect()
                held.append(tracemalloc.get_traced_memory()[0])
    finally:
        tracemalloc.stop()
    assert held[1] - held[0] < 200_000
