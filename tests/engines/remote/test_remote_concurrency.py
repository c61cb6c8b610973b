import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

from chat_server import Raw, error

from botplan import Agent
from botplan.engines.engine import Message, Prompt
from botplan.engines.remote import transport


def test_concurrent_aruns_are_all_at_the_server_at_once(server, engine):
    runs = 110  # more than httpx's pool or asyncio's executor would allow
    together = threading.Barrier(runs, timeout=100)

    def respond(body):
        together.wait()
        return f"Echo {body['messages'][-1]['content'].split('Say ')[1].split()[0]}"

    async def run_all():
        agent = Agent(engine)
        return await asyncio.gather(*(agent.arun(f"Say n{n}") for n in range(runs)))

    server.respond = respond
    assert [result.text for result in asyncio.run(run_all())] == [f"Echo n{n}" for n in range(runs)]


def test_a_request_that_waits_for_a_slot_outlasts_the_timeout_while_others_are_answered(
    server, engine, monkeypatch
):
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(transport, "time", SimpleNamespace(monotonic=lambda: clock.now))
    queued, has_slot, polled = threading.Event(), threading.Event(), threading.Semaphore(0)

    def respond(body):
        if body["messages"][-1]["content"] == "Last":
            queued.set()
            has_slot.wait(100)
        return "Hi."

    server.respond = respond
    last = Prompt([Message("user", "Last")], should_stop=lambda: bool(polled.release()))
    with ThreadPoolExecutor(1) as pool:
        waiting = pool.submit(engine.complete, last)
        queued.wait(100)
        for _ in range(3):
            clock.now += 100
            engine.generate("Hello")
        while polled.acquire(blocking=False):
            pass
        was_waiting = polled.acquire(timeout=20) and polled.acquire(timeout=20)
        has_slot.set()
        assert (waiting.result().text, was_waiting) == ("Hi.", True)


def test_a_cache_that_the_slots_filled_together_is_tried_again(server, engine):
    server.play(error(500, "Context size has been exceeded.", type="server_error"), "Hi.")
    assert engine.generate("Hello") == "Hi."


def test_a_routers_model_has_the_context_of_a_slot_and_its_templates_abilities(server, connect):
    server.serve_models({"id": "a/b", "owned_by": "llamacpp", "context_length": 131072})
    assert connect().context_size == 4096
    facts = {"default_generation_settings": {"n_ctx": 512}, "chat_template_caps": {"supports_tools": False}}
    server.pages["/props?model=a%2Fb"] = Raw(facts)
    engine = connect()
    assert (engine.context_size, engine.can_call, engine.has_native_tools) == (512, False, False)


def test_a_server_that_leaves_calls_in_the_text_is_not_used_for_direct_planning(server, connect):
    server.serve_models({"id": "a", "owned_by": "llamacpp"})
    abilities = {"supports_tools": True, "supports_tool_calls": False}
    server.pages["/props?model=a"] = Raw({"chat_template_caps": abilities})
    engine = connect()
    assert (engine.can_call, engine.has_native_tools) == (False, True)
