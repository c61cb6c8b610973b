"""Puts the time in which the user types to use."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from botplan.agent.agent import Agent
from botplan.core.errors import BotplanError


@contextmanager
def reading_ahead(agent: Agent) -> Iterator[None]:
    """Read the agent's fixed prompt on another thread. What is read by the end stays in its cache."""
    is_over = threading.Event()

    def read() -> None:
        with suppress(BotplanError):  # the first request meets the same fault, and reports it
            for _ in agent.warm():
                if is_over.is_set():
                    break

    reader = threading.Thread(target=read, name="botplan-reading-ahead")
    reader.start()
    try:
        yield
    finally:
        is_over.set()
        reader.join()
