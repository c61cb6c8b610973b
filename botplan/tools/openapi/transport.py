"""One HTTP exchange, bounded in time and size, that never leaves its origin."""

import time
from contextlib import closing

import httpx

from botplan import __version__
from botplan.core.errors import ToolError, UnfinishedError
from botplan.core.http_limits import Deadline, TooLargeError, read_body
from botplan.core.network import certificates, is_loopback, retry_after

READING_METHODS = ("GET", "HEAD", "OPTIONS")
_MOST_REDIRECTS = 5
_MOST_RETRIES = 2
_FIRST_PAUSE = 0.5


def is_same_site(start: httpx.URL, other: httpx.URL) -> bool:
    """The same origin, or its upgrade to https."""
    is_upgrade = (start.scheme, other.scheme, start.port) == ("http", "https", None)
    return (start.host, start.port) == (other.host, other.port) and (
        start.scheme == other.scheme or is_upgrade
    )


def exchange(
    request: httpx.Request, seconds: float, max_bytes: int, kept_query: dict[str, str] | None = None
) -> httpx.Response:
    """The last reply, whatever its status. `kept_query` is added again after a redirect."""
    is_read = request.method in READING_METHODS
    request.read()  # so that it can be sent again
    request.headers.update({"Accept-Encoding": "gzip", "User-Agent": f"botplan/{__version__}"})
    redirects = retries = 0
    with (
        httpx.Client(verify=certificates(), trust_env=not is_loopback(request.url.host)) as client,
        Deadline(seconds) as deadline,
    ):
        while True:
            try:
                reply = _send(client, request, deadline, max_bytes)
            except (httpx.HTTPError, httpx.InvalidURL, TooLargeError) as error:
                was_sent = not isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
                is_late = isinstance(error, httpx.TimeoutException) or not deadline.remaining
                host = request.url.host
                late = f"{host} did not answer within {seconds:g} seconds."
                cause = late if is_late else _explain(error, host, max_bytes)
                if was_sent and not is_read:
                    raise UnfinishedError(f"{cause} It may have taken effect.") from None
                raise ToolError(cause) from None
            if reply.has_redirect_location and (is_read or reply.status_code in (307, 308)):
                redirects += 1
                if redirects > _MOST_REDIRECTS:
                    raise ToolError("The server redirects in a circle.")
                request = _redirected(request, reply.headers["Location"], kept_query or {})
                continue
            pause = _pause_before_retry(reply, is_read, retries)
            if pause is None or pause >= deadline.remaining:
                return reply
            retries += 1
            time.sleep(pause)


def _pause_before_retry(reply: httpx.Response, is_read: bool, retries: int) -> float | None:
    """A write is sent again only when the server says that it refused it, and when to come back."""
    if retries == _MOST_RETRIES or reply.status_code not in ((429, 502, 503, 504) if is_read else (429,)):
        return None
    asked = retry_after(reply.headers)
    return _FIRST_PAUSE * 2**retries if asked is None and is_read else asked


def _send(client: httpx.Client, request: httpx.Request, deadline: Deadline, max_bytes: int) -> httpx.Response:
    request.extensions |= deadline.extensions()
    with closing(client.send(request, stream=True)) as reply:
        content = read_body(reply, max_bytes)
    deadline.check()  # a body that the deadline cut short can look complete
    reply.headers.pop("Content-Encoding", None)
    return httpx.Response(reply.status_code, headers=reply.headers, content=content, request=request)


def _redirected(request: httpx.Request, location: str, kept_query: dict[str, str]) -> httpx.Request:
    url = request.url.join(location)
    if not is_same_site(request.url, url):
        raise ToolError(
            f"The server redirects to another site, {url.netloc.decode()}, which is not followed."
        )
    url = url.copy_merge_params(kept_query) if kept_query else url
    return httpx.Request(request.method, url, headers=request.headers, content=request.content or None)


def _explain(error: Exception, host: str, max_bytes: int) -> str:
    """httpx's own messages can quote the address or a header, and with them a key."""
    if isinstance(error, TooLargeError):
        return f"The reply is larger than {max_bytes:,} bytes. Ask for less."
    if isinstance(error, httpx.DecodingError):
        return f"The reply cannot be read: {error}."
    if isinstance(error, httpx.ConnectError):
        is_untrusted = "CERTIFICATE" in str(error)
        return f"The certificate of {host} is not trusted." if is_untrusted else f"Cannot connect to {host}."
    return f"The exchange with {host} broke off ({type(error).__name__})."
