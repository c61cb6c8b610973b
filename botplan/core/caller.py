"""Running a user's coroutine from the synchronous loop."""

import contextvars
import inspect
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# Set under `arun`, so that async tools run on the loop that their clients and locks belong to.
event_loop: "contextvars.ContextVar[AbstractEventLoop]" = contextvars.ContextVar("event_loop")


def awaited(value: Any) -> Any:
    """The result of an awaitable, the items of an async generator, or any other value as it is."""
    if not (inspect.isawaitable(value) or inspect.isasyncgen(value)):
        return value
    import asyncio
    from concurrent.futures import ThreadPoolExecutor

    async def finish() -> Any:
        return [item async for item in value] if inspect.isasyncgen(value) else await value

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:  # a synchronous run inside a notebook or a coroutine
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(contextvars.copy_context().run, asyncio.run, finish()).result()
    if loop := event_loop.get(None):
        return asyncio.run_coroutine_threadsafe(finish(), loop).result()
    return asyncio.run(finish())
