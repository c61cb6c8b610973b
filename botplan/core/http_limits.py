"""The limits on an HTTP reply that httpx does not set: its whole time, and its size once unpacked."""

import socket
import threading
import time
import zlib
from contextlib import suppress
from typing import Any

import httpx


class TooLargeError(Exception):
    pass


class Deadline:
    """Cuts its requests' connections on time. httpx times each read alone, so a trickle would never end."""

    def __init__(self, seconds: float) -> None:
        self._end = time.monotonic() + seconds
        self._socket: socket.socket | None = None  # the latest; requests are made one after another
        self._timer = threading.Timer(seconds, self._cut)
        self._timer.daemon = True

    def __enter__(self) -> "Deadline":
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()
        self._release()

    @property
    def remaining(self) -> float:
        return max(0.0, self._end - time.monotonic())

    def check(self) -> None:
        if not self.remaining:
            raise httpx.ReadTimeout("the time is up")

    def extensions(self, connect_seconds: float | None = None) -> dict[str, Any]:
        """For a request that is to end by the deadline."""
        seconds = max(self.remaining, 0.001)
        timeout = httpx.Timeout(seconds, connect=min(seconds, connect_seconds or seconds))
        return {"timeout": timeout.as_dict(), "trace": self._trace}

    def _trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            self._release()
            self._socket = details["return_value"].get_extra_info("socket").dup()  # TLS takes the first
            if not self.remaining:
                self._cut()

    def _cut(self) -> None:
        if self._socket:
            with suppress(OSError):
                self._socket.shutdown(socket.SHUT_RDWR)

    def _release(self) -> None:
        if self._socket:
            self._socket.close()


def read_body(response: httpx.Response, max_bytes: int) -> bytes:
    """Of a streamed response. httpx would unpack a chunk whole, however far it swells."""
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > max_bytes:
            raise TooLargeError
    try:
        content = _unpacked(bytes(body), response.headers.get("content-encoding", "").lower(), max_bytes + 1)
    except zlib.error as error:
        raise httpx.DecodingError("its compression is damaged") from error
    if len(content) > max_bytes:
        raise TooLargeError
    return content


def _unpacked(body: bytes, compression: str, max_bytes: int) -> bytes:
    if compression in ("br", "zstd") or "," in compression:
        raise httpx.DecodingError("it is compressed in a way that was not asked for")
    if compression not in ("gzip", "x-gzip", "deflate"):
        return body
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, max_bytes)
    except zlib.error:  # "deflate" is often sent without its header
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(body, max_bytes)
