"""Waiting for async work in synchronous code. Most runs have none, and so do not import asyncio."""

import inspect
from typing import Any


def wait_for(pending: Any) -> Any:
    """The result of an awaitable, the items of an async generator, or any other value as it is."""
    if not (inspect.isawaitable(pending) or inspect.isasyncgen(pending)):
        return pending
    from botplan.core.event_loops import run_to_end

    return run_to_end(pending)
