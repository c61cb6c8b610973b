"""Running a tool so that one that hangs, or exits, does not take the turn with it."""

import contextvars
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any

_POLL_SECONDS = 0.05


class AbandonedError(BaseException):
    """The tool had not returned when it had to stop. Not an Exception, so that the tool does not catch it."""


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
