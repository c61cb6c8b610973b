"""One GET request, within limits on time, size and redirects."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import httpx

from botplan.core.errors import BotplanError
from botplan.core.http_limits import Deadline, TooLargeError, read_body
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
    url = web_address(address)
    cookies = httpx.Cookies()  # some sites redirect until theirs comes back
    with Deadline(seconds) as deadline:
        for _ in range(MAX_REDIRECTS + 1):
            try:
                with _response(url, allow_private, cookies, deadline) as response:
                    if response.has_redirect_location:
                        url = web_address(response.headers["location"], url)
                        continue
                    reply = _reply(shown(url), response, max_bytes)
                    deadline.check()  # a body that the deadline cut short can look complete
                    return reply
            except TooLargeError:
                raise BotplanError(f"{shown(url)} is larger than the limit of {max_bytes:,} bytes.") from None
            except (httpx.HTTPError, httpx.InvalidURL, OSError, ValueError) as error:
                cause = error if deadline.remaining else f"it took more than {seconds:g} seconds"
                raise BotplanError(f"Cannot fetch {shown(url)}: {cause}.") from error
    raise BotplanError(f"{shown(web_address(address))} redirects more than {MAX_REDIRECTS} times.")


@contextmanager
def _response(
    url: httpx.URL, allow_private: bool, cookies: httpx.Cookies, deadline: Deadline
) -> Iterator[httpx.Response]:
    """Ask the first address that answers, under the host's name. A proxy is given the name itself."""
    proxy = proxy_for(url)
    if proxy and not allow_private:
        check_for_proxy(url, proxy)
    addresses = [url.host] if proxy else resolve(url, allow_private)
    named = httpx.Request("GET", url, headers=_HEADERS, cookies=cookies)
    with _transport(proxy) as transport:
        if url.userinfo:
            named = next(httpx.BasicAuth(url.username, url.password).auth_flow(named))
        for address in addresses:
            deadline.check()
            extensions = deadline.extensions(CONNECT_SECONDS)
            extensions["sni_hostname"] = None if proxy else url.raw_host.decode()  # a proxy has its own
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


def _reply(address: str, response: httpx.Response, max_bytes: int) -> HttpReply:
    if response.status_code not in (200, 203):
        raise RefusedError(address, response.status_code)
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    if media_type.startswith(_NEVER_TEXT):
        raise BotplanError(f"{address} is {media_type}, not a page, text or PDF.")
    if int(response.headers.get("content-length", 0)) > max_bytes:
        raise TooLargeError
    return HttpReply(address, media_type, response.charset_encoding, read_body(response, max_bytes))
