"""Queueing streams for one model."""

import threading
import time
from collections.abc import Callable, Generator
from typing import TypeVar

from botplan.core.errors import CancelledError

_Item = TypeVar("_Item")
_End = TypeVar("_End")
_PATIENCE_SECONDS = 0.25


class Turnstile:
    """Lets one stream run at a time, and keeps the model with it for as long as it is being consumed.

    A plain lock held across yields would hang everyone behind a consumer that pauses, or that calls the
    model itself. So a stream left idle loses its place, and must be able to take up its work again.
    """

    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._owner: object = None
        self._idle_since: float | None = 0.0

    def admit(
        self, work: Generator[_Item, None, _End], should_stop: Callable[[], bool]
    ) -> Generator[_Item, None, _End]:
        try:
            while True:
                self._enter(work, should_stop)
                try:
                    item = next(work)
                except StopIteration as end:
                    result: _End = end.value
                    return result
                finally:
                    self._idle_since = time.monotonic()
                yield item
        finally:
            with self._changed:
                if self._owner is work:
                    self._owner = None
                    self._changed.notify_all()

    def _enter(self, work: object, should_stop: Callable[[], bool]) -> None:
        with self._changed:
            while self._owner not in (None, work) and not self._owner_has_stalled():
                if should_stop():
                    raise CancelledError
                self._changed.wait(_PATIENCE_SECONDS / 5)
            self._owner, self._idle_since = work, None

    def _owner_has_stalled(self) -> bool:
        idle_since = self._idle_since
        return idle_since is not None and time.monotonic() - idle_since > _PATIENCE_SECONDS
