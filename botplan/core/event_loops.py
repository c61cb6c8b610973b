"""The event loops on which synchronous code runs async work."""

import asyncio
import atexit
import contextvars
import inspect
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Any

_CLEANUP_SECONDS = 1.0
_loop_in_use = threading.Lock()
# Set under `arun`, so that async tools run on the loop that their clients and locks belong to.
callers_loop: contextvars.ContextVar[asyncio.AbstractEventLoop] = contextvars.ContextVar("callers_loop")


def background_loop() -> asyncio.AbstractEventLoop:
    """For botplan's own connections. A user's coroutine never runs here, since it might block them all."""
    return _loop_of_process(os.getpid())  # a forked process does not inherit the thread


@cache
def _loop_of_process(_: int) -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="botplan-background", daemon=True).start()
    return loop


def run_to_end(pending: Any) -> Any:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a synchronous run inside a notebook or a coroutine, whose own loop is blocked meanwhile
        pool = ThreadPoolExecutor(1)
        try:
            return pool.submit(contextvars.copy_context().run, _wait_here, pending).result()
        finally:
            pool.shutdown(wait=False)
    if loop := callers_loop.get(None):
        return asyncio.run_coroutine_threadsafe(_finish(pending), loop).result()
    return _wait_here(pending)


def _wait_here(pending: Any) -> Any:
    if not _loop_in_use.acquire(blocking=False):
        return asyncio.run(_finish(pending))
    try:
        return _run_on_kept_loop(_finish(pending))
    finally:
        _loop_in_use.release()


async def _finish(pending: Any) -> Any:
    return [item async for item in pending] if inspect.isasyncgen(pending) else await pending


@cache
def _kept_loop() -> asyncio.AbstractEventLoop:
    """One loop for call after call, because a tool's client or connection pool is bound to its first."""
    loop = asyncio.new_event_loop()
    atexit.register(lambda: loop.is_running() or loop.close())
    return loop


def _run_on_kept_loop(work: Coroutine[Any, Any, Any]) -> Any:
    loop = _kept_loop()
    task = loop.create_task(work)
    try:
        return loop.run_until_complete(task)
    finally:
        if task.cancel():  # it was interrupted, and must not wake up during some later call
            loop.run_until_complete(asyncio.wait([task], timeout=_CLEANUP_SECONDS))
