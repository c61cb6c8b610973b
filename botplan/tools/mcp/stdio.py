"""A server as a child process: its stderr is kept from the terminal, and nothing it starts outlives it."""

import os
import signal
import threading
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from typing import Any

import anyio
import psutil
from mcp import StdioServerParameters
from mcp.client.stdio import stdio_client

from botplan.core.errors import BotplanError
from botplan.tools.mcp.config import Program
from botplan.tools.mcp.reporting import brief

_KEPT_BYTES = 16_384
_QUOTED_CHARACTERS = 500
_MARK = "BOTPLAN_MCP_PROCESS"
_POLL_SECONDS = 0.02
_POLLS = 25


class StdioLink:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._process: psutil.Process | None = None
        self._stderr = b""

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        """The SDK gives the process a session of its own, which the terminal's Ctrl-C does not reach."""
        program, mark = self._program, uuid.uuid4().hex
        parameters = StdioServerParameters(
            command=program.command, args=list(program.args), env=program.env | {_MARK: mark}, cwd=program.cwd
        )
        reading, writing = os.pipe()
        reader = threading.Thread(target=self._keep_stderr, args=(reading,), daemon=True)
        reader.start()
        async with AsyncExitStack() as stack:
            stack.push_async_callback(self._clean_up, reader)
            with os.fdopen(writing, "w") as stderr:
                try:
                    streams = await stack.enter_async_context(stdio_client(parameters, stderr))
                except OSError as error:
                    fix = 'Install it, or give its full path as "command".'
                    raise BotplanError(f"cannot run {program.command!r}: {error.strerror}. {fix}") from error
            for _ in range(3):  # a process shows no environment while it is being loaded
                self._process = _child_marked(mark)
                if self._process:
                    break
                with anyio.CancelScope(shield=True):
                    await anyio.sleep(_POLL_SECONDS)
            yield streams

    def is_alive(self) -> bool:
        """A child that holds the pipes open hides a server's death from the SDK."""
        process = self._process
        try:
            return process is None or (process.is_running() and process.status() != psutil.STATUS_ZOMBIE)
        except psutil.NoSuchProcess:
            return False

    def evidence(self, length: int = _QUOTED_CHARACTERS) -> str:
        text = brief(self._stderr.decode(errors="replace"), _KEPT_BYTES * 4)
        return f"Its stderr ends: {'…' if len(text) > length else ''}{text[-length:]}" if text else ""

    def _keep_stderr(self, descriptor: int) -> None:
        with os.fdopen(descriptor, "rb", buffering=0) as pipe:
            while chunk := pipe.read(_KEPT_BYTES):
                self._stderr = (self._stderr + chunk)[-_KEPT_BYTES:]

    async def _clean_up(self, reader: threading.Thread) -> None:
        with anyio.CancelScope(shield=True):
            # The SDK ends the process group only if the server itself will not leave.
            if self._process and os.name == "posix":
                with suppress(ProcessLookupError, PermissionError):
                    os.killpg(self._process.pid, signal.SIGTERM)
                    for _ in range(_POLLS):
                        await anyio.sleep(_POLL_SECONDS)
                        os.killpg(self._process.pid, 0)
                    os.killpg(self._process.pid, signal.SIGKILL)
            for _ in range(_POLLS):
                if reader.is_alive():
                    await anyio.sleep(_POLL_SECONDS)


def _child_marked(mark: str) -> psutil.Process | None:
    """The SDK does not tell which process it started."""
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if child.environ().get(_MARK) == mark:
                return child
    return None
