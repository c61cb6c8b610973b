"""A shop's assistant as a web service: two users, streamed replies, and approval in a later request.

    pip install fastapi
    python examples/service.py [MODEL]

docs/applications.md shows the requests to send. The data is kept in shop.sqlite, in the working folder.
"""

import json
import logging
import sqlite3
import sys
from collections.abc import AsyncIterator
from contextlib import aclosing, closing
from dataclasses import dataclass
from typing import Annotated, Any

import uvicorn
from fastapi import Body, Depends, FastAPI, HTTPException
from fastapi.responses import StreamingResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer

from botplan import Agent, BotplanError, Chat, Deps, Result, ToolError, tool
from botplan.events import Finished, TextDelta

USERS = {"ada-token": "ada", "bo-token": "bo"}  # put your own sign-in here
TABLES = """
CREATE TABLE IF NOT EXISTS orders (id INTEGER PRIMARY KEY, user TEXT, item TEXT, status TEXT);
CREATE TABLE IF NOT EXISTS chats (user TEXT, name TEXT, revision INTEGER, history TEXT, UNIQUE (user, name));
INSERT OR IGNORE INTO orders VALUES (1042, 'ada', 'lamp', 'packing'), (2077, 'bo', 'kettle', 'packing');
"""


@dataclass(frozen=True)
class Customer:
    name: str
    database: str

    def query(self, statement: str, **values: Any) -> list[sqlite3.Row]:
        """Run SQL in which :user is this customer."""
        with closing(sqlite3.connect(self.database, timeout=30)) as connection, connection:
            connection.row_factory = sqlite3.Row
            return connection.execute(statement, {**values, "user": self.name}).fetchall()


@tool(effects="read")
def list_orders(customer: Deps[Customer]) -> list[sqlite3.Row]:
    """List the user's orders."""
    return customer.query("SELECT id AS order_id, item, status FROM orders WHERE user = :user")


@tool(confirm=True)
def cancel_order(customer: Deps[Customer], order_id: int) -> str:
    """Cancel an order."""
    cancel = "UPDATE orders SET status = 'cancelled' WHERE user = :user AND id = :id RETURNING id"
    if not customer.query(cancel, id=order_id):
        raise ToolError(f"You have no order {order_id}.")
    return "cancelled"


class StoredChat:
    """One row of `chats`. Only a writer that has seen its latest revision can save it."""

    def __init__(self, agent: Agent, customer: Customer, name: str) -> None:
        self.customer, self.name = customer, name
        rows = customer.query("SELECT * FROM chats WHERE user = :user AND name = :name", name=name)
        self.revision = rows[0]["revision"] if rows else 0
        self.chat: Chat = agent.chat(history=rows[0]["history"] if rows else None, save=self.save)

    def save(self, history: str) -> None:
        """botplan calls this before a tool runs, so of two approvals the second stops here."""
        write = """INSERT INTO chats VALUES (:user, :name, 1, :history) ON CONFLICT (user, name)
            DO UPDATE SET revision = revision + 1, history = :history WHERE revision = :seen RETURNING 1"""
        if not self.customer.query(write, name=self.name, history=history, seen=self.revision):
            raise HTTPException(409, "Another request has changed this chat.")
        self.revision += 1

    def summary(self, result: Result) -> dict[str, Any]:
        call = result.pending and {"tool": result.pending.tool, "arguments": result.pending.arguments}
        return {"status": result.status, "text": result.text, "pending": call, "revision": self.revision}


def create_app(model: Any = None, database: str = "shop.sqlite") -> FastAPI:
    with closing(sqlite3.connect(database)) as connection:
        connection.executescript(TABLES)
    agent, app = Agent(model, [list_orders, cancel_order]), FastAPI()

    def open_chat(
        name: str, bearer: Annotated[HTTPAuthorizationCredentials, Depends(HTTPBearer())]
    ) -> StoredChat:
        if bearer.credentials not in USERS:
            raise HTTPException(401, "Unknown token.")
        return StoredChat(agent, Customer(USERS[bearer.credentials], database), name)

    @app.post("/chats/{name}/messages")
    async def send(
        stored: Annotated[StoredChat, Depends(open_chat)], text: Annotated[str, Body(embed=True)]
    ) -> StreamingResponse:
        async def lines() -> AsyncIterator[str]:
            try:
                async with aclosing(stored.chat.astream(text, deps=stored.customer)) as events:
                    async for event in events:
                        if isinstance(event, TextDelta):
                            yield json.dumps({"delta": event.text}) + "\n"
                        elif isinstance(event, Finished):
                            yield json.dumps(stored.summary(event.result)) + "\n"
            except (BotplanError, HTTPException) as error:  # the response's status has been sent
                yield json.dumps({"error": str(error)}) + "\n"

        return StreamingResponse(lines(), media_type="application/x-ndjson")

    @app.post("/chats/{name}/approval")
    async def approve(
        stored: Annotated[StoredChat, Depends(open_chat)],
        allowed: Annotated[bool, Body()],
        revision: Annotated[int, Body()],
    ) -> dict[str, Any]:
        # The revision ties the approval to the call that the user was shown.
        if not stored.chat.pending or revision != stored.revision:
            raise HTTPException(409, "That call no longer awaits approval.")
        return stored.summary(await stored.chat.aapprove(allowed, deps=stored.customer))

    return app


if __name__ == "__main__":
    logging.basicConfig()  # shows the tracebacks of tools that fail
    uvicorn.run(create_app(sys.argv[1] if len(sys.argv) > 1 else None))
