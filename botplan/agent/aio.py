"""The synchronous loop, seen from asyncio."""

import asyncio
import contextvars
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Iterator
from contextlib import suppress

from botplan.agent.events import Event, Finished
from botplan.agent.result import Result
from botplan.core.event_loops import callers_loop

_ENDING_SECONDS = 1.0


async def in_background(start: Callable[[threading.Event], Iterator[Event]]) -> AsyncGenerator[Event, None]:
    """Run a turn on a thread of its own. Cancelling the task, or leaving the iteration, cancels the turn."""
    loop = asyncio.get_running_loop()
    queue: asyncio.Queue[Event | BaseException | None] = asyncio.Queue()
    cancel, ended = threading.Event(), asyncio.Event()

    def put(item: Event | BaseException | None) -> None:
        with suppress(RuntimeError):  # the loop has closed
            loop.call_soon_threadsafe(queue.put_nowait, item)

    def work() -> None:
        callers_loop.set(loop)
        try:
            for event in start(cancel):
                put(event)
        except BaseException as error:
            put(error)
        put(None)
        with suppress(RuntimeError):
            loop.call_soon_threadsafe(ended.set)

    threading.Thread(target=contextvars.copy_context().run, args=(work,)).start()
    try:
        while (item := await queue.get()) is not None:
            if isinstance(item, BaseException):
                raise item
            yield item
    finally:
        cancel.set()
        with suppress(TimeoutError):  # so that the caller finds the history closed and saved
            await asyncio.wait_for(ended.wait(), _ENDING_SECONDS)


async def result_of(events: AsyncIterator[Event]) -> Result:
    (result,) = [event.result async for event in events if isinstance(event, Finished)]
    return result
