"""One HTTP request, read as JSON events. It runs on an event loop, where a wait can be cut short."""

import asyncio
import json
import queue
import time
from collections.abc import AsyncIterator, Callable, Generator
from contextlib import suppress
from typing import Any

import httpx

from botplan.core.errors import CancelledError, EngineError, ModelError
from botplan.core.event_loops import background_loop
from botplan.core.network import retry_after
from botplan.core.text import to_json
from botplan.engines.remote.faults import Fault
from botplan.models.address import Address

MAX_REPLY_BYTES = 50_000_000
POLL_SECONDS = 0.05
_CONNECT_SECONDS = 10.0
_LINGER_SECONDS = 0.25

Event = dict[str, Any]
DONE: Event = {"object": "end of stream"}


class UnreachableError(Fault):
    pass


class Transport:
    def __init__(self, address: Address, timeout_seconds: float) -> None:
        self._origin = address.origin
        self._timeout = timeout_seconds
        self._loop = background_loop()
        try:
            self._client = httpx.AsyncClient(
                base_url=address.origin,
                timeout=httpx.Timeout(None, connect=min(_CONNECT_SECONDS, timeout_seconds)),
                limits=httpx.Limits(max_connections=None),  # the callers' threads are the limit
                follow_redirects=False,
                trust_env=not address.is_loopback,  # a proxy would take local traffic off the machine
            )
        except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
            raise ModelError(
                f"Cannot set up a connection to {address.origin} ({type(error).__name__}). "
                "Check the URL, and the proxy and certificate variables of the environment."
            ) from None
        self._is_closed = False
        self._heard_at = 0.0  # by any request

    def events(
        self, path: str, body: Event | None, key: str, should_stop: Callable[[], bool]
    ) -> Generator[Event, None, None]:
        """Each event of a stream, or a plain reply as the only one. Leaving early drops the connection."""
        self._check(should_stop)
        inbox: queue.SimpleQueue[Event | Exception | None] = queue.SimpleQueue()
        work = asyncio.run_coroutine_threadsafe(self._deliver(path, body, key, inbox.put), self._loop)
        try:
            is_queued = True
            while (item := self._next(inbox, should_stop, is_queued)) is not None:
                if isinstance(item, Exception):
                    raise item
                self._heard_at, is_queued = time.monotonic(), False
                yield item
        finally:
            work.cancel()

    def close(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            asyncio.run_coroutine_threadsafe(self._client.aclose(), self._loop)

    def _check(self, should_stop: Callable[[], bool]) -> None:
        if should_stop():
            raise CancelledError
        if self._is_closed:
            raise ModelError(f"The model at {self._origin} was closed. Load it again with load_model.")

    def _next(
        self,
        inbox: "queue.SimpleQueue[Event | Exception | None]",
        should_stop: Callable[[], bool],
        is_queued: bool,
    ) -> Event | Exception | None:
        """A request that waits for a slot does not time out while the server answers the others."""
        started = time.monotonic()
        while time.monotonic() < max(started, self._heard_at if is_queued else 0) + self._timeout:
            self._check(should_stop)
            try:
                return inbox.get(timeout=POLL_SECONDS)
            except queue.Empty:
                continue
        raise EngineError(
            f"{self._origin} sent nothing for {self._timeout:g} s. If it is only slow, raise "
            "timeout_seconds in its [[remote]] table of botplan.toml."
        )

    async def _deliver(
        self, path: str, body: Event | None, key: str, put: Callable[[Event | Exception | None], None]
    ) -> None:
        headers = {"Authorization": f"Bearer {key}"} if key else {}
        if body is not None:
            headers["Content-Type"] = "application/json"
        try:
            method, content = ("GET", None) if body is None else ("POST", to_json(body).encode())
            async with self._client.stream(method, path, content=content, headers=headers) as response:
                await _read(response, put)
        except (httpx.ConnectError, httpx.ConnectTimeout) as error:
            put(UnreachableError(str(error) or "no answer"))
        except httpx.HTTPError as error:
            put(Fault(f"the connection broke ({str(error) or type(error).__name__})"))
        except Exception as error:
            put(error)
        else:
            put(None)


async def _read(response: httpx.Response, put: Callable[[Event], None]) -> None:
    status = response.status_code
    if 300 <= status < 400:
        target = response.headers.get("location", "").partition("?")[0]
        raise Fault(f"it redirects to {target}, and no redirect is followed. Give the final URL", status)
    if status == 200 and "event-stream" in response.headers.get("content-type", ""):
        with suppress(TimeoutError):
            async with asyncio.timeout(None) as limit:
                async for data in _stream_data(_lines(response)):
                    put(DONE if data == b"[DONE]" else _event(data))
                    if data == b"[DONE]":  # reading to the end keeps the connection, if an end comes
                        limit.reschedule(asyncio.get_running_loop().time() + _LINGER_SECONDS)
        return
    if status == 200 and "ndjson" in response.headers.get("content-type", ""):
        async for line in _lines(response):
            if line:
                put(_event(line))
        return
    whole = b"\n".join([line async for line in _lines(response)])
    if status != 200:
        raise Fault.of(_parsed(whole) or response.reason_phrase, status, retry_after(response.headers))
    put(_event(whole))


async def _lines(response: httpx.Response) -> AsyncIterator[bytes]:
    """Not httpx's own, which also ends a line at a U+2028 inside a JSON string."""
    size, start = 0, bytearray()
    async for chunk in response.aiter_bytes():
        size += len(chunk)
        if size > MAX_REPLY_BYTES:
            raise EngineError(f"{response.url.host} sent more than {MAX_REPLY_BYTES:,} bytes in one reply.")
        *ends, rest = chunk.split(b"\n")
        for end in ends:
            yield bytes(start + end).removesuffix(b"\r")
            start.clear()
        start += rest
    yield bytes(start)


async def _stream_data(lines: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    data: list[bytes] = []
    async for line in lines:
        field, _, value = line.removeprefix(b"\xef\xbb\xbf").partition(b":")
        if field == b"data" and value.strip():
            data.append(value.strip())
        elif field == b"error":  # older llama-servers
            raise Fault.of(_parsed(value), 200)
        elif not line and data:
            yield b"\n".join(data)
            data = []
    if data:
        yield b"\n".join(data)


def _event(data: bytes) -> Event:
    event = _parsed(data)
    if not isinstance(event, dict):
        raise Fault("its reply is not a JSON object, so it may not be an OpenAI-compatible server", 200)
    if event.get("error") or event.get("object") == "error":
        raise Fault.of(event, 200)
    return event


def _parsed(data: bytes) -> Any:
    text = data.decode("utf-8-sig", "replace").strip()
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return "" if text.startswith("<") else text  # a proxy's page says no more than its status
