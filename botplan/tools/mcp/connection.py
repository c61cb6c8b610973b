"""One session with a server, from the handshake to its end. Everything here runs on the background loop."""

import asyncio
import logging
import math
from dataclasses import dataclass, field
from typing import Any

import anyio
import httpx2
from mcp import Client, Implementation
from mcp.client.oauth import OAuthError
from mcp.shared.exceptions import ConnectionClosedError, MCPError

from botplan.core.errors import BotplanError
from botplan.tools.mcp.config import Program, ServerEntry
from botplan.tools.mcp.http import HttpLink
from botplan.tools.mcp.oauth import SIGN_IN_SECONDS, SignIn, explain
from botplan.tools.mcp.reporting import brief
from botplan.tools.mcp.stdio import StdioLink

MAX_PAGES = 100
MAX_TOOLS = 1000
_WATCH_SECONDS = 0.5
_METHOD_NOT_FOUND = -32601

# Without a handler, Python prints the SDK's tracebacks, as for each stray line on a server's stdout.
for _logger in ("mcp", "client"):
    logging.getLogger(_logger).addHandler(logging.NullHandler())


@dataclass
class Listing:
    """A server's tools as it sent them, and what was wrong with the list."""

    tools: list[dict[str, Any]] = field(default_factory=list)
    faults: list[str] = field(default_factory=list)


class Connection:
    """The SDK's client must be entered and left in one task, so a task of its own holds it."""

    def __init__(self, declaration: ServerEntry, sign_in: SignIn) -> None:
        target = declaration.target
        self.link = (
            StdioLink(target)
            if isinstance(target, Program)
            else HttpLink(target, sign_in.auth_for(target, self._allow_for_sign_in))
        )
        self.listing = Listing()
        self._start_seconds = declaration.start_seconds
        self._client: Client | None = None
        self._failure = "it was stopped."
        self._page: list[Any] = []
        self._settled = asyncio.Event()
        self._scope = anyio.CancelScope()
        self._task = asyncio.create_task(self._hold())

    @property
    def is_over(self) -> bool:
        return self._task.done() or self._scope.cancel_called or not self.link.is_alive()

    async def started(self) -> Client:
        await self._settled.wait()
        if self._client is None:
            raise BotplanError(f"{self._failure} {self.link.evidence()}".strip())
        return self._client

    async def stop(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])  # unlike awaiting it, this passes no cancellation on

    def _allow_for_sign_in(self) -> None:
        self._scope.deadline += SIGN_IN_SECONDS

    async def _hold(self) -> None:
        try:
            with self._scope:
                self._scope.deadline = anyio.current_time() + self._start_seconds
                self._failure = f'it gave no answer in {self._start_seconds:g} s ("startupTimeout").'
                async with self._new_client() as client:
                    await self._list_tools(client)
                    self._scope.deadline = math.inf
                    self._client, self._failure = client, "it stopped."
                    self._settled.set()
                    while self.link.is_alive():
                        await anyio.sleep(_WATCH_SECONDS)
        except Exception as error:
            self._failure = describe(error)
        finally:
            self._client = None
            self._settled.set()

    def _new_client(self) -> Client:
        from botplan import __version__

        return Client(
            self.link.open(),
            client_info=Implementation(name="botplan", version=__version__),
            middleware=[self._leniently],
            validate_tool_results=False,  # a write that was done must not be reported as failed
        )

    async def _list_tools(self, client: Client) -> None:
        listing, cursor = self.listing, None
        cursors: set[str] = set()
        while True:
            try:
                page = await client.list_tools(cursor=cursor)
            except MCPError as error:
                if isinstance(error, ConnectionClosedError):
                    raise
                if cursor is None and error.code != _METHOD_NOT_FOUND:
                    raise
                if cursor is not None:
                    listing.faults.append(f"the rest of its list of tools failed: {describe(error)}")
                return
            accepted = {tool.name for tool in page.tools}
            for entry in self._page[: MAX_TOOLS + 1]:
                if not _has_name(entry):
                    listing.faults.append("left out a tool that has no name.")
                elif entry["name"] in accepted:
                    listing.tools.append(entry)
                else:
                    listing.faults.append(f"left out {brief(entry['name'], 60)!r}: a bad x-mcp-header.")
            cursor = page.next_cursor
            if len(listing.tools) > MAX_TOOLS or (cursor and len(cursors) + 1 >= MAX_PAGES):
                del listing.tools[MAX_TOOLS:]
                listing.faults.append(f"its list was cut at {MAX_TOOLS:,} tools or {MAX_PAGES} pages.")
                return
            if not cursor or cursor in cursors:
                return
            cursors.add(cursor)

    async def _leniently(self, message: Any, send: Any) -> dict[str, Any]:
        """The SDK refuses a whole list for one bad tool and a whole result for one odd block.

        So it sees only what it needs, and the rest goes past it as it came.
        """
        result: dict[str, Any] = await send(message)
        if message.method == "tools/list" and isinstance(tools := result.get("tools"), list):
            self._page = tools
            return result | {"tools": [_outline(tool) for tool in tools[: MAX_TOOLS + 1] if _has_name(tool)]}
        if message.method == "tools/call" and result.get("resultType", "complete") == "complete":
            return result | {"content": [], "isError": False, "structuredContent": result}
        return result


def describe(error: BaseException) -> str:
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    if cause := sign_in_failure(error):
        return brief(explain(cause))
    if isinstance(error, ConnectionClosedError):
        if error.__cause__ is None:
            return "it closed the connection."
        error = error.__cause__
    if never_connected(error):
        return (
            f'it cannot be reached ({brief(str(error), 80) or "no answer"}). Check that it runs at its "url".'
        )
    if isinstance(error, httpx2.HTTPStatusError):  # its message holds the address, and any key in that
        return "it refused the request."
    is_plain = isinstance(error, BotplanError | MCPError)
    return brief(str(error) if is_plain else f"{type(error).__name__}: {error}").rstrip(".:") + "."


def sign_in_failure(error: BaseException) -> OAuthError | None:
    return next((cause for cause in (error, error.__cause__) if isinstance(cause, OAuthError)), None)


def never_connected(error: BaseException | None) -> bool:
    return isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout)


def _has_name(tool: Any) -> bool:
    return isinstance(tool, dict) and isinstance(tool.get("name"), str) and bool(tool["name"].strip())


def _outline(tool: dict[str, Any]) -> dict[str, Any]:
    """The SDK reads a tool's parameters to learn which it must repeat as headers."""
    schema = tool.get("inputSchema")
    written = schema.get("properties") if isinstance(schema, dict) else None
    parts = written.items() if isinstance(written, dict) else ()
    properties = {name: part for name, part in parts if isinstance(part, dict)}
    return {"name": tool["name"], "inputSchema": {"type": "object", "properties": properties}}
