"""Runs a turn in view of the user, who can stop it with Ctrl-C."""

import signal
import threading
from collections.abc import Generator, Iterator
from contextlib import contextmanager
from typing import Protocol

from botplan.agent.chat import Chat
from botplan.agent.events import Event, Finished, TextDelta
from botplan.agent.result import Result
from botplan.cli.display import Display


class Start(Protocol):
    def __call__(self, *, cancel: threading.Event) -> Generator[Event, None, None]: ...


def follow(start: Start, display: Display, approving: Chat | None = None) -> Result:
    """Show the events of the stream that `start` opens with a cancel flag, and return its result.

    The caller asks about the pending calls of `approving` itself, so the agent's question is left out.
    """
    result = None
    with _cancelling_on_interrupt() as cancel:
        events = start(cancel=cancel)
        try:
            display.progress()
            for event in events:
                if isinstance(event, Finished):
                    result = event.result
                if not (isinstance(event, TextDelta) and approving and approving.pending):
                    display.show(event)
        finally:
            events.close()
            display.settle(is_paused=bool(approving and approving.pending))
    assert result is not None
    return result


@contextmanager
def _cancelling_on_interrupt() -> Iterator[threading.Event]:
    """The first Ctrl-C asks the turn to stop where it safely can; a second one interrupts it."""
    cancel = threading.Event()

    def interrupt(*_signal: object) -> None:
        if cancel.is_set():
            raise KeyboardInterrupt
        cancel.set()

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield cancel
    finally:
        signal.signal(signal.SIGINT, previous)
