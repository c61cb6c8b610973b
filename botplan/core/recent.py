"""A small cache in memory."""

import math
import threading
import time
from collections import OrderedDict
from typing import Generic, TypeVar

_Value = TypeVar("_Value")


class Recent(Generic[_Value]):
    """The most recently used values, while they are fresh. Safe to share between threads."""

    def __init__(self, size: int, fresh_seconds: float = math.inf) -> None:
        self._size = size
        self._fresh_seconds = fresh_seconds
        self._values: OrderedDict[str, tuple[float, _Value]] = OrderedDict()
        self._lock = threading.Lock()

    def get(self, key: str) -> _Value | None:
        with self._lock:
            if key not in self._values or time.monotonic() - self._values[key][0] >= self._fresh_seconds:
                return None
            self._values.move_to_end(key)
            return self._values[key][1]

    def put(self, key: str, value: _Value) -> None:
        with self._lock:
            self._values[key] = time.monotonic(), value
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
