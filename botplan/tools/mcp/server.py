"""A declared server across its connections: calls, their time limit, and starting it again."""

import time
from collections import deque
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import anyio
from mcp import Client
from mcp.shared.exceptions import ConnectionClosedError, MCPError, SessionNotFoundError

from botplan.core.errors import BotplanError, ToolError, UnfinishedError
from botplan.tools.mcp.config import HttpTarget, Program, ServerEntry
from botplan.tools.mcp.connection import Connection, Listing, describe, never_connected, sign_in_failure
from botplan.tools.mcp.http import HttpLink
from botplan.tools.mcp.oauth import SignIn
from botplan.tools.mcp.results import short_error

MAX_RESTARTS = 3
RESTART_WINDOW_SECONDS = 300
_QUOTED_CHARACTERS = 140
_OLDER_TRANSPORT = (400, 404, 405)  # after these, the specification has a client try SSE


class McpServer:
    """Its methods run on the background loop."""

    def __init__(self, declaration: ServerEntry, sign_in: SignIn) -> None:
        self._sign_in = sign_in
        self.declaration = declaration
        self._label = f"the MCP server {declaration.name!r}"
        self._connection: Connection | None = None
        self._restarts: deque[float] = deque(maxlen=MAX_RESTARTS)
        self._is_closed = False

    async def start(self) -> Listing:
        try:
            return await self._connect()
        except BotplanError as error:
            link, target = self._connection and self._connection.link, self.declaration.target
            if not (isinstance(link, HttpLink) and isinstance(target, HttpTarget)) or self._is_closed:
                raise
            if target.is_sse or link.status not in _OLDER_TRANSPORT:
                raise
            self.declaration = replace(self.declaration, target=replace(target, is_sse=True))
            try:
                return await self._connect()
            except BotplanError:
                raise error from None

    async def _connect(self) -> Listing:
        self._connection = Connection(self.declaration, self._sign_in)
        await self._connection.started()
        return self._connection.listing

    async def close(self) -> None:
        self._is_closed = True
        if self._connection:
            await self._connection.stop()

    async def call(self, name: str, arguments: Mapping[str, Any], is_write: bool) -> dict[str, Any]:
        """The result as the server sent it. A call is sent again only if it is known not to have run."""
        for _ in range(2):
            connection, client = await self._connected()
            try:
                with anyio.fail_after(self.declaration.call_seconds):
                    return dict((await client.call_tool(name, dict(arguments))).structured_content)
            except SessionNotFoundError:
                await connection.stop()
            except TimeoutError:
                seconds = self.declaration.call_seconds
                raise self._unanswered(f"gave no answer in {seconds:g} s.", is_write) from None
            except Exception as error:
                raise await self._failure(connection, error, is_write) from None
        raise ToolError(f"{self._label} keeps dropping its session.")

    async def _connected(self) -> tuple[Connection, Client]:
        connection = self._connection
        assert connection is not None
        if connection.is_over:
            await connection.stop()
            if self._is_closed:
                raise ToolError(f"{self._label} has been closed.")
            if connection is self._connection:  # else another call has just restarted it
                self._count_restart()
                self._connection = Connection(self.declaration, self._sign_in)
            connection = self._connection
            assert connection is not None
        try:
            return connection, await connection.started()
        except BotplanError as error:
            raise ToolError(f"{self._label} is not available: {error}") from None

    def _count_restart(self) -> None:
        """Reconnecting to an address starts nothing, so only programs are bounded."""
        if not isinstance(self.declaration.target, Program):
            return
        now = time.monotonic()
        if len(self._restarts) == MAX_RESTARTS and now - self._restarts[0] < RESTART_WINDOW_SECONDS:
            raise ToolError(f"{self._label} keeps stopping, and is not restarted for a few minutes.")
        self._restarts.append(now)

    async def _failure(self, connection: Connection, error: Exception, is_write: bool) -> ToolError:
        link = connection.link
        if never_connected(error.__cause__) or sign_in_failure(error):  # so the call did not run
            await connection.stop()
            return ToolError(f"{self._label} is not available: {describe(error)}")
        if not isinstance(error, MCPError):
            return self._unanswered("gave an unusable answer.", is_write, describe(error))
        if not isinstance(error, ConnectionClosedError):
            if isinstance(link, HttpLink) and link.status >= 500:
                return self._unanswered("failed.", is_write, link.evidence())
            status = link.evidence() if isinstance(link, HttpLink) else ""
            return ToolError(f"{short_error(error.message)} {status}".strip())
        # Over streamable HTTP each call has a stream of its own, and the others may be well.
        if not (isinstance(link, HttpLink) and link.has_stream_per_call):
            await connection.stop()
        return self._unanswered("stopped before it answered.", is_write, link.evidence(_QUOTED_CHARACTERS))

    def _unanswered(self, what: str, is_write: bool, evidence: str = "") -> ToolError:
        if is_write:
            return UnfinishedError(
                f"{self._label} {what} The call may have had an effect. {evidence}".strip()
            )
        return ToolError(f"{self._label} {what} {evidence}".strip())
