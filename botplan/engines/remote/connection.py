"""A server with its keys: requests are tried again, a bounded number of times, while that can help."""

import random
import time
from collections.abc import Callable, Generator
from contextlib import closing
from functools import partial
from itertools import count
from typing import TypeVar

from botplan.core.errors import CancelledError, EngineError
from botplan.core.settings import RemoteSettings
from botplan.core.text import short_line
from botplan.engines.engine import Reading, outcome_of
from botplan.engines.remote.faults import Fault
from botplan.engines.remote.keys import KeyRing
from botplan.engines.remote.transport import POLL_SECONDS, Event, Transport, UnreachableError
from botplan.models.address import Address

ATTEMPTS = 5  # and one more for each further key
FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 60.0

T = TypeVar("T")
Events = Generator[Event, None, None]


class ServerConnection:
    def __init__(self, address: Address, settings: RemoteSettings) -> None:
        self._address = address
        self._keys = KeyRing(address, settings.key_env)
        self._transport = Transport(address, settings.timeout_seconds)
        self._has_answered = False  # until then, a refused connection is taken for a wrong URL

    def ask(self, path: str, body: Event | None = None) -> Event:
        """A GET, or with a body a POST, whose reply is one object."""

        def only_event(events: Events) -> Generator[Reading | str, None, Event]:
            yield from ()
            return next(iter(list(events)), {})

        return outcome_of(self.exchange(path, body, only_event, lambda: False))

    def exchange(
        self,
        path: str,
        body: Event | None,
        read: Callable[[Events], Generator[Reading | str, None, T]],
        should_stop: Callable[[], bool],
    ) -> Generator[Reading | str, None, T]:
        """Yield what `read` makes of the reply. Once it has yielded text, a fault is final."""
        send = partial(self._transport.events, path, body)
        attempts, pause = ATTEMPTS + len(self._keys) - 1, 0.0
        for attempt in count(1):
            key, rest = self._keys.take()
            self._pause(max(pause, rest), should_stop)
            has_spoken = False
            try:
                with closing(send(key, should_stop)) as events, closing(read(events)) as reading:
                    while True:
                        piece = next(reading)
                        has_spoken |= isinstance(piece, str)
                        yield piece
            except StopIteration as end:
                self._has_answered = True
                result: T = end.value
                return result
            except Fault as fault:
                if has_spoken:
                    raise EngineError(f"The reply broke off. {self.explain(fault)}") from None
                wanted = self._pause_after(fault, key, attempt)
                if wanted is None or attempt == attempts:
                    raise
                pause = wanted
        raise AssertionError

    def explain(self, fault: Fault) -> str:
        url = self._address.url
        said = self.clean(fault.message).rstrip(".")
        if isinstance(fault, UnreachableError):
            return f"Cannot reach {url} ({said}). Check the URL, and that the server is running."
        if fault.refuses_key:  # what it said is left out, since servers quote parts of the key
            lack = "has no quota left" if fault.status in (402, 429) else "is missing or was refused"
            return (
                f"The key for {url} {lack} (status {fault.status}). Put a valid one in {self._keys.source}."
            )
        status = f" with status {fault.status}" if fault.status not in (0, 200) else ""
        fix = " Try again later, or add keys." if fault.is_limit else ""
        if fault.is_crowded:
            fix = " Its slots share one context: start it with --parallel N, or send fewer requests at once."
        return f"{url} failed{status}: {said}.{fix}"

    def clean(self, text: str) -> str:
        """A server's words, made fit to show."""
        return short_line(self._keys.blank(text), 300)

    def close(self) -> None:
        self._transport.close()

    def _pause_after(self, fault: Fault, key: str, attempt: int) -> float | None:
        """None where another attempt cannot help."""
        backoff = FIRST_PAUSE_SECONDS * 2 ** min(attempt - 1, ATTEMPTS) * random.uniform(1, 1.25)
        wanted = backoff if fault.retry_after is None else fault.retry_after
        if fault.refuses_key:
            return 0.0 if self._keys.drop(key) else None
        if fault.is_limit:
            self._keys.rest(key, wanted)
            return 0.0
        if isinstance(fault, UnreachableError) and not self._has_answered:
            return None
        if fault.status == 200 and not self._has_answered:  # such as a web page at the wrong path
            return None
        return wanted if fault.may_pass else None

    def _pause(self, seconds: float, should_stop: Callable[[], bool]) -> None:
        if seconds > LONGEST_PAUSE_SECONDS:
            raise EngineError(
                f"{self._address.url} takes no request for the next {seconds:,.0f} s. "
                f"Try again then, or add keys to {self._keys.source}."
            )
        end = time.monotonic() + seconds
        while (left := end - time.monotonic()) > 0:
            if should_stop():
                raise CancelledError
            time.sleep(min(left, POLL_SECONDS))
