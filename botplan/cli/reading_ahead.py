"""Reads the fixed prompt before a request needs it: while the user types, or as a model is installed."""

import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from botplan.agent.agent import Agent
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.engines.loading import load_model
from botplan.models.progress import StderrProgress
from botplan.tools.builtin.calculator import calculate


def cache_demonstrations(model: str | Path, home: Home) -> None:
    """They open every agent's prompt, whatever its tools, and are most of a first request's wait."""
    with (
        closing(load_model(model, home=home)) as engine,
        StderrProgress().task("Reading the planner's examples, so that the first request need not") as update,
    ):
        for reading in Agent(engine, [calculate], home=home).warm():
            update(reading.done / reading.total)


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
