"""The servers on the background loop, so that any thread can call them, even one that runs a loop."""

import asyncio
import atexit
import os
import threading
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import Future, wait
from typing import Any, TypeVar

from botplan.core.errors import BotplanError, ToolError
from botplan.core.event_loops import background_loop
from botplan.tools.mcp.config import ServerEntry
from botplan.tools.mcp.connection import Listing
from botplan.tools.mcp.oauth import SignIn
from botplan.tools.mcp.server import McpServer

T = TypeVar("T")

_CLOSE_SECONDS = 15
_WAKE_SECONDS = 0.2


class ServerPool:
    def __init__(self, declarations: Sequence[ServerEntry], sign_in: SignIn) -> None:
        self._servers = {declaration.name: McpServer(declaration, sign_in) for declaration in declarations}
        self._loop = background_loop()
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._closing: Future[None] | None = None
        atexit.register(self.close)

    def start(self) -> list[Listing | BotplanError]:
        """Start all at once. For each server in turn: its tools, or why it has none."""

        async def attempt(server: McpServer) -> Listing | BotplanError:
            try:
                return await server.start()
            except BotplanError as error:
                return error

        async def start_all() -> list[Listing | BotplanError]:
            return await asyncio.gather(*map(attempt, self._servers.values()))

        return self._wait_for(start_all())

    def call(self, server: str, tool: str, arguments: Mapping[str, Any], is_write: bool) -> dict[str, Any]:
        return self._wait_for(self._servers[server].call(tool, arguments, is_write))

    def close(self) -> None:
        if self._process != os.getpid():  # a forked process, whose parent owns the servers
            return
        with self._lock:
            self._closing = self._closing or asyncio.run_coroutine_threadsafe(self._close_all(), self._loop)
        wait([self._closing], _CLOSE_SECONDS)
        atexit.unregister(self.close)  # last, so that a close cut short by Ctrl-C is finished at exit

    async def _close_all(self) -> None:
        await asyncio.gather(*(server.close() for server in self._servers.values()))

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._closing or self._process != os.getpid():
                work.close()
                raise ToolError("the MCP servers have been closed.")
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            while not (future.done() or wait([future], _WAKE_SECONDS).done):
                pass  # one long wait would miss a signal that went to another thread, and Ctrl-C on Windows
            return future.result()
        finally:
            future.cancel()  # if the wait was interrupted, this tells the server to stop
