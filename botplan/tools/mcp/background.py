"""The servers on an event loop of their own, so that any thread can call them, even one that runs a loop."""

import asyncio
import atexit
import threading
from collections.abc import Coroutine, Mapping, Sequence
from concurrent.futures import CancelledError, wait
from typing import Any, TypeVar

from botplan.core.errors import BotplanError, ToolError
from botplan.tools.mcp.config import Declaration
from botplan.tools.mcp.connection import Listing
from botplan.tools.mcp.server import Server

T = TypeVar("T")

_CLOSE_SECONDS = 15
_WAKE_SECONDS = 0.2
_CLOSED = "the MCP servers have been closed."


class Background:
    def __init__(self, declarations: Sequence[Declaration]) -> None:
        self._servers = {declaration.name: Server(declaration) for declaration in declarations}
        self._loop = asyncio.new_event_loop()
        self._closing = asyncio.Event()
        self._lock = threading.RLock()
        self._is_closed = False
        self._thread = threading.Thread(target=self._work, name="botplan-mcp", daemon=True)
        self._thread.start()
        atexit.register(self.close)

    def start(self) -> list[Listing | BotplanError]:
        """Start all at once. For each server in turn: its tools, or why it has none."""

        async def attempt(server: Server) -> Listing | BotplanError:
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
        with self._lock:
            if not self._is_closed and self._thread.is_alive():
                self._loop.call_soon_threadsafe(self._closing.set)
            self._is_closed = True
        self._thread.join(_CLOSE_SECONDS)
        atexit.unregister(self.close)  # last, so that a close cut short by Ctrl-C is finished at exit

    def _wait_for(self, work: Coroutine[Any, Any, T]) -> T:
        with self._lock:
            if self._is_closed or not self._thread.is_alive():  # a forked process has no such thread
                work.close()
                raise ToolError(_CLOSED)
            future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            while not (future.done() or wait([future], _WAKE_SECONDS).done):
                pass  # one long wait would miss a signal that went to another thread, and Ctrl-C on Windows
            return future.result()
        except CancelledError:
            raise ToolError(_CLOSED) from None
        finally:
            future.cancel()  # if the wait was interrupted, this tells the server to stop

    def _work(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._until_closed())

    async def _until_closed(self) -> None:
        await self._closing.wait()
        await asyncio.gather(*(server.close() for server in self._servers.values()))
        if calls := asyncio.all_tasks() - {asyncio.current_task()}:
            await asyncio.wait(calls, timeout=1)  # they have lost their servers, and are about to say so
