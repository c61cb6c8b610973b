"""examples/service.py under uvicorn on loopback, with a scripted model."""

import asyncio
import gc
import json
import re
import runpy
import socket
import sqlite3
import threading
import time
from contextlib import closing
from pathlib import Path

import httpx
import pytest
import uvicorn

from botplan import Chat
from botplan.core.errors import CancelledError
from botplan.testing import Call, ScriptedEngine

SERVICE = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "service.py"))
ITEMS = {"ada": "lamp", "bo": "kettle"}


class Clerk(ScriptedEngine):
    """Scripts each prompt anew, so that runs can overlap. It replies with every item that it was shown."""

    def __init__(self):
        super().__init__()
        self.stopped = []

    def stream(self, prompt):
        asked = [message.content for message in prompt.messages if message.role == "user"][-1]
        if prompt.messages[-1].role == "user":
            order = re.search(r"Cancel order (\d+)", asked)
            line = Call("cancel_order", {"order_id": int(order[1])}) if order else Call("list_orders")
        else:
            shown = " ".join(message.content for message in prompt.messages)
            line = (
                f"You have: {' and '.join(item for item in ITEMS.values() if item in shown) or 'news'}. Bye."
            )
        completion = yield from ScriptedEngine(line).stream(prompt)
        if "at length" in asked and not completion.calls:
            until(prompt.should_stop)
            self.stopped.append(True)
            raise CancelledError
        return completion


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Shop:
    def __init__(self, url, database, clerk):
        self.url, self.database, self.clerk = url, database, clerk

    def client(self, user):
        headers = {"Authorization": f"Bearer {user}-token"}
        return httpx.AsyncClient(
            base_url=self.url, headers=headers, verify=False, trust_env=False, timeout=60
        )

    async def send(self, user, chat, text, drop=False):
        lines = []
        async with (
            self.client(user) as client,
            client.stream("POST", f"/chats/{chat}/messages", json={"text": text}) as response,
        ):
            async for line in response.aiter_lines():
                lines.append(json.loads(line))
                if drop:
                    break
        return lines

    async def approve(self, user, chat, revision, allowed=True):
        async with self.client(user) as client:
            return await client.post(
                f"/chats/{chat}/approval", json={"allowed": allowed, "revision": revision}
            )

    def sql(self, statement):
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            return connection.execute(statement).fetchall()


@pytest.fixture
def shop(tmp_path, home):
    (home / "botplan.toml").write_text('planning = "direct"\n')
    database, clerk = str(tmp_path / "shop.sqlite"), Clerk()
    server = uvicorn.Server(uvicorn.Config(SERVICE["create_app"](clerk, database), log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        yield Shop(f"http://127.0.0.1:{listener.getsockname()[1]}", database, clerk)
        server.should_exit = True
        thread.join()


def test_of_many_approvals_at_once_one_runs_the_call(shop):
    shop.sql("CREATE TABLE changes (id)")
    shop.sql("CREATE TRIGGER counting AFTER UPDATE ON orders BEGIN INSERT INTO changes VALUES (new.id); END")

    async def play():
        *_, paused = await shop.send("ada", "help", "Cancel order 1042.")
        assert paused["pending"] == {"tool": "cancel_order", "arguments": {"order_id": 1042}}
        revision = paused["revision"]
        assert (await shop.approve("eve", "help", revision)).status_code == 401
        assert (await shop.approve("bo", "help", revision)).status_code == 409
        assert (await shop.approve("ada", "help", revision - 1)).status_code == 409
        assert shop.sql("SELECT id FROM changes") == []
        return await asyncio.gather(*(shop.approve("ada", "help", revision) for _ in range(8)))

    responses = sorted(asyncio.run(play()), key=lambda response: response.status_code)
    assert [response.status_code for response in responses] == [200] + [409] * 7
    assert responses[0].json()["status"] == "answered"
    assert shop.sql("SELECT id FROM changes") == [(1042,)]


def test_a_refusal_or_another_users_order_changes_nothing(shop):
    async def play(user, allowed):
        *_, paused = await shop.send(user, "help", "Cancel order 1042.")
        return (await shop.approve(user, "help", paused["revision"], allowed)).json()

    assert asyncio.run(play("ada", False))["status"] == "declined"
    asyncio.run(play("bo", True))
    assert "You have no order 1042" in shop.sql("SELECT history FROM chats WHERE user = 'bo'")[0][0]
    assert shop.sql("SELECT status FROM orders") == [("packing",)] * 2


def test_an_empty_message_gets_an_error(shop):
    assert asyncio.run(shop.send("ada", "help", " ")) == [{"error": "The request is empty. Give it as text."}]


def test_twenty_clients_of_which_half_drop_see_only_their_own_data_and_leave_nothing_behind(shop):
    async def visit(user, chat, drop):
        lines = await shop.send(user, chat, f"List my orders{' at length' * drop}.", drop)
        assert lines[0] == {"delta": f"You have: {ITEMS[user]}."}
        if not drop:
            assert lines[-1]["text"] == "".join(line["delta"] for line in lines[:-1])

    async def crowd(number):
        # Both users have chats of the same names.
        await asyncio.gather(*(visit(user, f"{number}-{n}", n % 2) for user in ITEMS for n in range(10)))

    def busy():
        return [thread for thread in threading.enumerate() if "AnyIO" not in thread.name]  # FastAPI's pool

    def live_chats():
        return sum(type(one) is Chat for one in gc.get_objects())

    threads, before, objects = len(busy()), live_chats(), []
    for number in range(3):
        asyncio.run(crowd(number))
        until(lambda: len(busy()) <= threads)
        gc.collect()
        objects.append(len(gc.get_objects()))

    assert len(shop.clerk.stopped) == 30
    assert objects[-1] - objects[1] < 1500
    # An idle thread of FastAPI's pool can hold the last thing that it made.
    assert live_chats() - before <= 20
    chats = shop.sql("SELECT user, history FROM chats")
    endings = [json.loads(history)["entries"][-1]["status"] for _, history in chats]
    assert sorted(endings) == ["answered"] * 30 + ["cancelled"] * 30
    assert all(
        [item for item in ITEMS.values() if item in history] == [ITEMS[user]] for user, history in chats
    )
