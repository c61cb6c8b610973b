"""One GET request, within limits on time, size and redirects."""

import socket
import threading
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import httpx

from botplan.core.errors import BotplanError
from botplan.core.network import certificates, proxy_for, web_address
from botplan.search.web.addresses import check_for_proxy, resolve, shown

MAX_REDIRECTS = 5
CONNECT_SECONDS = 4.0  # for each of a host's addresses
_HEADERS = {
    "user-agent": "Mozilla/5.0 (compatible; botplan)",
    "accept": "text/html, application/xhtml+xml, text/*;q=0.9, application/pdf;q=0.8, */*;q=0.5",
    "accept-encoding": "gzip",
    "accept-language": "*",
}
_NEVER_TEXT = ("image/", "video/", "audio/", "font/")


@dataclass(frozen=True)
class HttpReply:
    address: str  # after any redirects
    media_type: str
    charset: str | None
    body: bytes


class RefusedError(BotplanError):
    """The server answered with an error."""

    def __init__(self, address: str, status: int) -> None:
        super().__init__(f"{address} answered HTTP {status}.")
        self.status = status


def fetch(address: str, allow_private: bool, seconds: float, max_bytes: int) -> HttpReply:
    url, deadline = web_address(address), time.monotonic() + seconds
    cookies = httpx.Cookies()  # some sites redirect until theirs comes back
    for _ in range(MAX_REDIRECTS + 1):
        try:
            with _response(url, allow_private, cookies, deadline) as response:
                if response.has_redirect_location:
                    url = web_address(response.headers["location"], url)
                    continue
                reply = _reply(shown(url), response, max_bytes)
                _remaining(deadline)  # a body that the deadline cut short can look complete
                return reply
        except (httpx.HTTPError, httpx.InvalidURL, zlib.error, OSError, ValueError) as error:
            is_late = time.monotonic() >= deadline
            cause = f"it took more than {seconds:g} seconds" if is_late else error
            raise BotplanError(f"Cannot fetch {shown(url)}: {cause}.") from error
    raise BotplanError(f"{shown(web_address(address))} redirects more than {MAX_REDIRECTS} times.")


def _remaining(deadline: float) -> float:
    if (seconds := deadline - time.monotonic()) <= 0:
        raise TimeoutError
    return seconds


@contextmanager
def _response(
    url: httpx.URL, allow_private: bool, cookies: httpx.Cookies, deadline: float
) -> Iterator[httpx.Response]:
    """Ask the first address that answers, under the host's name. A proxy is given the name itself."""
    proxy = proxy_for(url)
    if proxy and not allow_private:
        check_for_proxy(url, proxy)
    addresses = [url.host] if proxy else resolve(url, allow_private)
    named = httpx.Request("GET", url, headers=_HEADERS, cookies=cookies)
    with _transport(proxy) as transport, _Watchdog(deadline) as watchdog:
        if url.userinfo:
            named = next(httpx.BasicAuth(url.username, url.password).auth_flow(named))
        for address in addresses:
            seconds = _remaining(deadline)
            extensions = {
                "sni_hostname": None if proxy else url.raw_host.decode(),  # an https proxy has its own
                "timeout": httpx.Timeout(seconds, connect=min(seconds, CONNECT_SECONDS)).as_dict(),
                "trace": watchdog.trace,
            }
            pinned = url.copy_with(host=address)
            try:
                response = transport.handle_request(
                    httpx.Request("GET", pinned, headers=named.headers, extensions=extensions)
                )
            except (httpx.ConnectError, httpx.ConnectTimeout):
                if address == addresses[-1]:
                    raise
            else:
                response.request = named
                cookies.extract_cookies(response)
                yield response
                return


def _transport(proxy: str | None) -> httpx.HTTPTransport:
    try:
        return httpx.HTTPTransport(verify=certificates(), proxy=proxy)
    except ImportError:
        raise BotplanError("A SOCKS proxy is set. To use it, run: pip install socksio") from None
    except (ValueError, httpx.InvalidURL):  # the message would show its password
        raise BotplanError(
            "HTTPS_PROXY, HTTP_PROXY or ALL_PROXY is not a proxy's address. Write it as http://HOST:PORT."
        ) from None


class _Watchdog:
    """Cuts the connection at the deadline. httpx times each read alone, so a trickle would never end."""

    def __init__(self, deadline: float) -> None:
        self._sockets: list[socket.socket] = []
        self._timer = threading.Timer(_remaining(deadline), self._cut)
        self._timer.daemon = True

    def __enter__(self) -> "_Watchdog":
        self._timer.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._timer.join()
        for connection in self._sockets:
            connection.close()

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith(".connect_tcp.complete"):
            self._sockets.append(
                details["return_value"].get_extra_info("socket").dup()
            )  # TLS takes the first

    def _cut(self) -> None:
        for connection in self._sockets:
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)


def _reply(address: str, response: httpx.Response, max_bytes: int) -> HttpReply:
    if response.status_code not in (200, 203):
        raise RefusedError(address, response.status_code)
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type.startswith(_NEVER_TEXT):
        raise BotplanError(f"{address} is {media_type}, not a page, text or PDF.")
    too_large = BotplanError(f"{address} is larger than the limit of {max_bytes:,} bytes.")
    if int(response.headers.get("content-length", 0)) > max_bytes:
        raise too_large
    body = bytearray()
    for chunk in response.iter_raw():
        body += chunk
        if len(body) > max_bytes:
            raise too_large
    content = _unpacked(bytes(body), response.headers.get("content-encoding", "").lower(), max_bytes + 1)
    if len(content) > max_bytes:
        raise too_large
    return HttpReply(address, media_type, response.charset_encoding, content)


def _unpacked(body: bytes, compression: str, max_bytes: int) -> bytes:
    if compression in ("br", "zstd"):
        raise ValueError(f"it came compressed as {compression}, which was not asked for")
    if compression not in ("gzip", "x-gzip", "deflate"):
        return body
    try:
        return zlib.decompressobj(zlib.MAX_WBITS | 32).decompress(body, max_bytes)
    except zlib.error:  # "deflate" is often sent without its header
        return zlib.decompressobj(-zlib.MAX_WBITS).decompress(body, max_bytes)
