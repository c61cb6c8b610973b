"""A small cache in memory."""

import math
import threading
import time
from typing import Generic, TypeVar

from cachetools import TTLCache

_Value = TypeVar("_Value")


class Recent(Generic[_Value]):
    """The most recently used values, while they are fresh. Safe to share between threads."""

    def __init__(self, size: int, fresh_seconds: float = math.inf) -> None:
        self._values: TTLCache[str, _Value] = TTLCache(size, fresh_seconds, lambda: time.monotonic())
        self._lock = threading.Lock()

    def get(self, key: str) -> _Value | None:
        with self._lock:
            return self._values.get(key)

    def put(self, key: str, value: _Value) -> None:
        with self._lock:
            self._values[key] = value
