"""Asking seldom: keyless engines shut out a client that asks too often."""

import threading
import time
from collections.abc import Callable
from math import ceil

from botplan.core.recent import Recent
from botplan.search.web.providers import MisconfiguredError, Unavailable, WebResult

PAUSE_SECONDS = 2.0
FIRST_REST_SECONDS = 15.0
LONGEST_REST_SECONDS = 300.0
FRESH_SECONDS = 900.0
MAX_REMEMBERED = 64


class PacedProvider:
    """Spaces queries out, tries a failed one once more, and then rests for ever longer."""

    def __init__(self, ask: Callable[[str], list[WebResult]]) -> None:
        self._ask = ask
        self._recent = Recent[list[WebResult]](MAX_REMEMBERED, FRESH_SECONDS)
        self._turn = threading.Lock()
        self._next_query = self._rest_ends = float("-inf")
        self._rest = 0.0
        self._failure = ""

    def results(self, query: str) -> list[WebResult]:
        key = query.casefold()
        with self._turn:
            if (results := self._recent.get(key)) is None:
                results = self._asked_or_resting(query)
                self._recent.put(key, results)
            return results

    def _asked_or_resting(self, query: str) -> list[WebResult]:
        if time.monotonic() >= self._rest_ends:
            for _ in range(1 if self._rest else 2):
                try:
                    results = self._asked(query)
                except MisconfiguredError:
                    raise
                except Unavailable as error:
                    self._failure = str(error)
                else:
                    self._rest = 0.0
                    return results
            self._rest = min(self._rest * 2 or FIRST_REST_SECONDS, LONGEST_REST_SECONDS)
            self._rest_ends = time.monotonic() + self._rest
        raise Unavailable(f"{self._failure} Try again in {ceil(self._rest_ends - time.monotonic())} seconds.")

    def _asked(self, query: str) -> list[WebResult]:
        time.sleep(max(0.0, self._next_query - time.monotonic()))
        try:
            return self._ask(query)
        finally:
            self._next_query = time.monotonic() + PAUSE_SECONDS
