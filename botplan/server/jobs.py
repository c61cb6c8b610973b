"""A bounded queue of requests, whose work runs on threads. Its methods belong to the event loop."""

import asyncio
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from botplan.core.errors import CancelledError
from botplan.server.completing import Update
from botplan.server.errors import RETRY_AFTER, ApiError

CAPACITY = 32
Work = Callable[[threading.Event], Iterator[Update]]


class Job:
    def __init__(self) -> None:
        self.cancel = threading.Event()
        self.updates: asyncio.Queue[Update | ApiError] = asyncio.Queue()

    def stop(self, why: ApiError) -> None:
        self.cancel.set()
        self.updates.put_nowait(why)


class Jobs:
    def __init__(self, workers: int = 1, capacity: int = CAPACITY) -> None:
        self._workers = workers
        self._capacity = capacity
        self._admitted: set[Job] = set()
        self._waiting: dict[Job, Work] = {}
        self._threads: set[threading.Thread] = set()
        self._is_closed = False

    def __len__(self) -> int:
        return len(self._admitted)

    @contextmanager
    def place(self) -> Iterator[Job]:
        """Leaving the block stops the job, whether it waits or runs."""
        if self._is_closed:
            raise _closing()
        if len(self._admitted) >= self._capacity:
            busy = f"The server already has {self._capacity} requests. Try again shortly."
            raise ApiError(busy, code="rate_limit_exceeded", status=429, headers=RETRY_AFTER)
        job = Job()
        self._admitted.add(job)
        try:
            yield job
        finally:
            job.cancel.set()
            self._admitted.discard(job)
            self._waiting.pop(job, None)

    def submit(self, job: Job, work: Work) -> None:
        self._waiting[job] = work
        self._advance()

    def close(self) -> None:
        self._is_closed = True
        for job in self._admitted:
            job.stop(_closing())

    def join(self) -> None:
        """After `close`, wait until no model is in use."""
        for thread in self._threads.copy():
            thread.join()

    def _advance(self, finished: threading.Thread | None = None) -> None:
        self._threads -= {finished}
        while self._waiting and len(self._threads) < self._workers:
            job = next(iter(self._waiting))
            work = self._waiting.pop(job)
            if not job.cancel.is_set():
                thread = threading.Thread(target=self._run, args=(job, work, asyncio.get_running_loop()))
                self._threads.add(thread)
                thread.start()

    def _run(self, job: Job, work: Work, loop: asyncio.AbstractEventLoop) -> None:
        def on_loop(action: Callable[..., None], argument: object) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(action, argument)

        try:
            for update in work(job.cancel):
                on_loop(job.updates.put_nowait, update)
        except BaseException as error:
            if not (isinstance(error, CancelledError) and job.cancel.is_set()):
                on_loop(job.updates.put_nowait, ApiError.of(error))
        finally:
            on_loop(self._advance, threading.current_thread())


def _closing() -> ApiError:
    return ApiError("The server is shutting down.", code="shutting_down", status=503, headers=RETRY_AFTER)
