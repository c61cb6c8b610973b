"""A server at an address, over streamable HTTP or the older SSE transport."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import httpx2
from mcp.client.sse import sse_client
from mcp.client.streamable_http import streamable_http_client

from botplan.core.secrets import keep_secrets
from botplan.tools.mcp.config import HttpTarget

MAX_EVENT_BYTES = 50_000_000  # the SDK's own limit of 1 MB is less than many results
_CONNECT_SECONDS = 10


class HttpLink:
    def __init__(self, address: HttpTarget, auth: httpx2.Auth | None) -> None:
        self._address = address
        self._auth = auth
        self.status = 0  # of the latest POST; the SDK does not pass it on
        self.has_stream_per_call = not address.is_sse

    @asynccontextmanager
    async def open(self) -> AsyncIterator[Any]:
        url = self._address.url
        if self._address.is_sse:
            async with sse_client(
                url, httpx_client_factory=self._client, max_sse_event_size=MAX_EVENT_BYTES
            ) as streams:
                yield streams
            return
        async with (
            self._client() as client,
            streamable_http_client(
                url, http_client=client, max_sse_event_size=MAX_EVENT_BYTES, keep_open_on_network_error=True
            ) as streams,
        ):
            yield streams

    def is_alive(self) -> bool:
        return True

    def evidence(self, length: int = 0) -> str:
        if self.status in (401, 403) and not self._auth:
            return f'It answered HTTP {self.status}: put a valid token in its "headers".'
        return f"It answered HTTP {self.status}." if self.status >= 400 else ""

    def _client(self, headers: Any = None, timeout: Any = None, auth: Any = None) -> httpx2.AsyncClient:
        return httpx2.AsyncClient(
            headers=self._address.headers,
            auth=self._auth,
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),  # each call has its own limit
            trust_env=not self._address.is_loopback,  # a proxy cannot reach this machine's servers
            event_hooks={"response": [self._note]},
        )

    async def _note(self, response: httpx2.Response) -> None:
        keep_secrets([("Authorization", response.request.headers.get("Authorization", ""))])
        if response.request.method == "POST" or self._address.is_sse:
            self.status = response.status_code
