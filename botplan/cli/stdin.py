"""What is piped in beside a request.

A slow producer and a pipe that was only left open look the same from the reading end. They differ in who
holds the other end: a pipeline's earlier command, or the program that started botplan.
"""

import os
import select
import sys
from collections.abc import Callable
from contextlib import suppress
from io import UnsupportedOperation
from pathlib import Path

from botplan.core.errors import BotplanError

MAX_PIPED_BYTES = 100_000_000
PATIENCE_SECONDS = 2.0


def read_stdin() -> bytes:
    data = sys.stdin.buffer.read(MAX_PIPED_BYTES + 1)
    if len(data) > MAX_PIPED_BYTES:
        raise BotplanError(f"The piped input is larger than the limit of {MAX_PIPED_BYTES:,} bytes.")
    return data


def piped_bytes(tell: Callable[[str], None]) -> bytes | None:
    """All of stdin, or None if it is open but idle."""
    if sys.stdin is None or sys.stdin.isatty():
        return b""
    if sys.stdin.seekable():  # part of the way through a file, it belongs to a shell's `while read`
        return b"" if sys.stdin.buffer.tell() else read_stdin()
    if not _is_readable(PATIENCE_SECONDS):
        if _has_producer():
            tell("Waiting for the piped input…")
        elif not _is_readable(0):  # a producer may have ended just now
            tell(f"Nothing came on stdin in {PATIENCE_SECONDS:g} s, so it is left out. To wait for it: -a -")
            return None
    return read_stdin()


def refuse_late_input() -> None:
    """A script must not take the reply for an answer about input that the model never saw."""
    if _is_readable(0) and sys.stdin.buffer.read(1):
        raise BotplanError("Input came on stdin after the request had begun without it. To wait for it: -a -")


def _is_readable(seconds: float) -> bool:
    if sys.platform == "win32":  # its select takes only sockets
        return True
    try:
        return bool(select.select([sys.stdin], [], [], seconds)[0])
    except UnsupportedOperation:
        return True


def _has_producer() -> bool:
    import psutil

    lineage = {os.getpid(), *(parent.pid for parent in psutil.Process().parents())}
    if writers := _writers():
        return not writers & lineage
    # Where there is no /proc: a typed pipeline is the terminal's foreground job, led by its first command.
    with suppress(OSError):
        return os.tcgetpgrp(sys.stderr.fileno()) == os.getpgrp() not in lineage
    return False


def _writers() -> set[int]:
    """The processes of this session that hold the writing end of stdin."""
    pipe, found = f"pipe:[{os.fstat(sys.stdin.fileno()).st_ino}]", set()
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):  # it has ended, or is another user's
            if os.getsid(int(process.name)) == os.getsid(0) and any(
                _writes(link, pipe) for link in (process / "fd").iterdir()
            ):
                found.add(int(process.name))
    return found


def _writes(link: Path, pipe: str) -> bool:
    try:
        return str(link.readlink()) == pipe and bool(link.lstat().st_mode & 0o200)
    except FileNotFoundError:
        return False
