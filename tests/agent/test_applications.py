"""Deps, a history kept by the application, and tools' exceptions."""

import asyncio
import copy
import dataclasses
import inspect
import json
import logging
import pickle
import subprocess
import sys
import threading
import traceback

import pytest
from pydantic import TypeAdapter

from botplan import Agent, BotplanError, Deps, Result, ToolError, tool
from botplan.testing import Call, ScriptedEngine

PAY = Call("pay", {"euros": 5})


@dataclasses.dataclass
class Wallet:
    owner: str = "Zenobia"
    paid: list = dataclasses.field(default_factory=list)


@tool(confirm=True)
def pay(wallet: Deps[Wallet], euros: int) -> str:
    """Pay an amount."""
    wallet.paid.append(euros)
    return "paid"


def paying(*script, **options):
    return Agent(ScriptedEngine(*script), [pay], **options)


def paused(*script, request="Pay 5 euros.", **options):
    chat = paying(*script or [PAY], **options).chat()
    assert chat.send(request, deps=Wallet()).status == "needs_approval"
    return chat


def finish(outcome):
    async def drain():
        return [event async for event in outcome][-1].result

    if hasattr(outcome, "__aiter__") or inspect.iscoroutine(outcome):
        return asyncio.run(outcome if inspect.iscoroutine(outcome) else drain())
    return outcome if isinstance(outcome, Result) else list(outcome)[-1].result


@pytest.mark.parametrize("method", ["run", "stream", "arun", "astream"])
def test_deps_reach_the_tool_and_no_prompt(method, planning):
    agent, wallet = paying(PAY, "Done.", approve=lambda step: True, planning=planning), Wallet()
    result = finish(getattr(agent, method)("Pay 5 euros.", deps=wallet))
    assert (wallet.paid, result.steps[0].arguments) == ([5], {"euros": 5})
    prompts = repr(agent.model.prompts).lower()
    assert "euros" in prompts and "wallet" not in prompts and "zenobia" not in prompts


@pytest.mark.parametrize("method", ["approve", "stream_approval", "aapprove", "astream_approval"])
def test_a_pending_call_is_approved_elsewhere_with_the_deps_given_there(method):
    history, wallet = paused().to_json(), Wallet()
    assert "Zenobia" not in history
    chat = paying("Done.").chat(history=history)
    assert finish(getattr(chat, method)(deps=wallet)).text == "Done."
    assert (wallet.paid, chat.pending) == ([5], None)


def test_missing_deps_are_an_error_before_anything_changes():
    chat = paused()
    before = chat.to_json()
    for attempt in (chat.approve, lambda: chat.send("yes"), lambda: chat.send("Pay 6 euros.")):
        with pytest.raises(BotplanError, match=r"pay has a Deps parameter"):
            attempt()
    assert chat.to_json() == before


def test_a_model_cannot_write_the_deps(planning):
    forged, wallet = Call("pay", {"euros": 5, "wallet": {"owner": "Bo"}}), Wallet()
    agent = paying(forged, PAY, "Done.", approve=lambda step: True, planning=planning)
    result = agent.run("Pay 5 euros.", deps=wallet)
    assert (wallet.paid, [step.arguments for step in result.steps]) == ([5], [{"euros": 5}])


@pytest.mark.parametrize("form", [str, str.encode, json.loads])
def test_a_history_comes_back_whole(form, tmp_path):
    (tmp_path / "bills.txt").write_text("Zoë is owed money. 😀", encoding="utf-8")
    chat = paying([PAY, Call("pay", {"euros": 7})], planning="direct").chat()
    chat.send("Pay 5 euros and pay 7 euros.", attach=[tmp_path / "bills.txt"], deps=Wallet())
    resumed = paying().chat(history=form(chat.to_json()))
    assert resumed.pending.following[0].arguments == {"euros": 7}
    assert resumed.transcript == chat.transcript
    assert resumed.transcript[0].attachments == chat.transcript[0].attachments != ()
    assert resumed.to_json() == chat.to_json()


def test_a_resumed_approval_gives_the_typed_output_that_is_asked_for_again():
    chat = paying("5").chat(history=paused().to_json())
    assert chat.approve(output=int, deps=Wallet()).output == 5


def entries(*listed):
    return json.dumps({"version": 1, "entries": listed})


REQUEST = {"kind": "request", "text": "Hi", "sent_at": "2027-03-02T09:30:00"}
STEP = {"kind": "step", "task": "", "tool": "pay", "arguments": {}, "outcome": "pending"}


@pytest.mark.parametrize(
    ("history", "cause"),
    [
        ("", "not JSON"),
        ('{"version": 1, "entr', "not JSON"),
        (b"\xff\x00\xff", "not JSON"),
        pytest.param("[" * 100_000, "not JSON", id="deep"),
        ('[{"role": "user", "content": "Hi"}]', "to_json"),
        (7, "to_json"),
        ('{"version": 2}', "newer botplan"),
        ('{"version": 1, "entries": 3}', "to_json"),
        (entries(3), "entry 1"),
        (entries({"kind": "song"}), "entry 1"),
        (entries(REQUEST | {"text": 5}), "entry 1.*text"),
        (entries(REQUEST | {"sent_at": "noon"}), "entry 1"),
        (entries(REQUEST, STEP | {"arguments": []}), "entry 2.*arguments"),
        (entries(REQUEST, STEP | {"outcome": "great"}), "entry 2.*outcome"),
        (entries(STEP), "begin with a request"),
    ],
)
def test_a_bad_history_is_refused_with_its_cause(history, cause):
    with pytest.raises(BotplanError, match=cause):
        paying().chat(history=history)


def test_a_chat_is_kept_in_one_place():
    with pytest.raises(BotplanError, match="either a name"):
        paying().chat("trip", history=entries())


def test_a_call_is_saved_as_started_before_it_runs_and_does_not_run_if_that_fails():
    history, wallet, saved = paused().to_json(), Wallet(), []

    async def save(text):
        saved.append((json.loads(text)["entries"][1]["outcome"], len(wallet.paid)))

    def refuse(text):
        raise LookupError("someone else was first")

    with pytest.raises(LookupError):
        paying("Done.").chat(history=history, save=refuse).approve(deps=wallet)
    asyncio.run(paying("Done.").chat(history=history, save=save).aapprove(deps=wallet))
    assert (saved[0], saved[-1]) == (("unknown", 0), ("ok", 1))


def test_an_undo_is_saved():
    saved = []
    assert paying().chat(history=paused().to_json(), save=saved.append).undo()
    assert paying().chat(history=saved[-1]).transcript == []


def test_a_cancelled_task_ends_after_its_turn_is_closed(monkeypatch):
    monkeypatch.setattr("botplan.agent.aio._ENDING_SECONDS", 60)
    started, release = threading.Event(), threading.Event()

    def get_news() -> str:
        started.set()
        return release.wait()

    chat = Agent(ScriptedEngine(Call("get_news")), [get_news]).chat()

    async def play():
        task = asyncio.create_task(chat.asend("Get the news."))
        await asyncio.to_thread(started.wait)
        task.cancel()
        await asyncio.wait([task])
        release.set()
        return chat.transcript[-1]

    assert asyncio.run(play()).status == "cancelled"


class OddError(Exception):
    def __init__(self, *, code):  # so it can be neither copied nor unpickled
        super().__init__(f"code {code} for sk-0123456789abcdef\x1b[2J")


def test_a_tools_exception_is_on_the_step_and_in_the_log_without_secrets(desk, caplog, monkeypatch):
    monkeypatch.setenv("SHOP_TOKEN", "sk-0123456789abcdef")
    error = OddError(code=7)
    chat = desk.read("get_news", error).agent(Call("get_news"), "It failed.").chat("news")
    result = chat.send("Get the news.")
    assert result.steps[0].exception is error
    assert traceback.extract_tb(error.__traceback__)[-1].name == "function"
    (record,) = caplog.records
    assert (record.name, record.levelname) == ("botplan.tools", "ERROR")
    assert (
        "Traceback" in caplog.text and "conftest.py" in caplog.text and "code 7 for [secret]" in caplog.text
    )
    assert "sk-0123" not in caplog.text + chat.to_json() and "\x1b[2J" not in caplog.text
    assert "Traceback" not in chat.to_json() + repr(desk.engine.prompts)
    assert pickle.loads(pickle.dumps(result)) == copy.deepcopy(result) == result
    assert json.loads(TypeAdapter(Result).dump_json(result)) == json.loads(
        json.dumps(dataclasses.asdict(result))
    )


@pytest.mark.parametrize(
    ("error", "outcome", "level"), [(ToolError("No."), "error", "INFO"), (TimeoutError(), "unknown", "ERROR")]
)
def test_a_refusal_and_a_lost_answer_keep_their_exception_too(desk, caplog, error, outcome, level):
    caplog.set_level(logging.INFO, "botplan.tools")
    step = desk.write("add_note", error).run("Add a note.", Call("add_note"), "It failed.").steps[0]
    assert (step.outcome, step.exception, caplog.records[0].levelname) == (outcome, error, level)


def test_by_default_no_traceback_is_printed_and_opentelemetry_is_not_loaded():
    program = """
import sys
from botplan import Agent
from botplan.testing import Call, ScriptedEngine
def get_news(): return 1 / 0
result = Agent(ScriptedEngine(Call("get_news"), "It failed."), [get_news]).run("Get the news.")
print(repr(result.steps[0].exception), [name for name in sys.modules if "opentelemetry" in name])
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (run.stdout, run.stderr) == ("ZeroDivisionError('division by zero') []\n", "")
