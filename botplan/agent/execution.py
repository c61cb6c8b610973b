"""Running a tool so that one that hangs, or exits, does not take the turn with it."""

import contextvars
import logging
import signal
import threading
import time
import traceback
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

from botplan.core.errors import ToolError
from botplan.core.secrets import for_logging
from botplan.core.text import printable

_POLL_SECONDS = 0.05
_logger = logging.getLogger("botplan.tools")
_logger.addHandler(logging.NullHandler())  # else Python would print errors to the user's terminal


class AbandonedError(BaseException):
    """The tool had not returned when it had to stop. Not an Exception, so that the tool does not catch it."""


def log_exception(tool: str, error: BaseException) -> None:
    """As text, since a handler that got the exception itself would print its secrets."""
    level = logging.INFO if isinstance(error, ToolError) else logging.ERROR
    if _logger.isEnabledFor(level):
        text = printable(for_logging("".join(traceback.format_exception(error))))
        _logger.log(level, "The tool %s raised an exception.\n%s", tool, text.rstrip())


def run_until(action: Callable[[], Any], seconds: float, should_stop: Callable[[], bool]) -> Any:
    deadline = time.monotonic() + seconds

    def is_over() -> bool:
        return should_stop() or time.monotonic() > deadline

    on_main_thread = threading.current_thread() is threading.main_thread()
    if on_main_thread and hasattr(signal, "SIGALRM") and signal.getsignal(signal.SIGALRM) == signal.SIG_DFL:
        return _run_here(action, is_over)
    return _run_beside(action, is_over)


def _run_here(action: Callable[[], Any], is_over: Callable[[], bool]) -> Any:
    """On the caller's thread, where objects such as SQLite connections were made. A signal interrupts it."""
    done = threading.Event()
    thread = threading.get_ident()

    def interrupt(number: int, frame: object) -> None:
        if not done.is_set():
            raise AbandonedError

    def watch() -> None:
        while not done.wait(_POLL_SECONDS):
            if is_over():
                signal.pthread_kill(thread, signal.SIGALRM)
                done.wait(1)  # time for the tool's own cleanup

    watcher = threading.Thread(target=watch, daemon=True)
    signal.signal(signal.SIGALRM, interrupt)
    try:
        watcher.start()
        return action()
    finally:
        done.set()
        watcher.join()
        signal.signal(signal.SIGALRM, signal.SIG_DFL)


def _run_beside(action: Callable[[], Any], is_over: Callable[[], bool]) -> Any:
    """On a thread of its own, which is left behind if it does not end."""
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(action())
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=contextvars.copy_context().run, args=(work,), daemon=True).start()
    while not wait([outcome], _POLL_SECONDS).done:
        if is_over():
            raise AbandonedError
    return outcome.result()
