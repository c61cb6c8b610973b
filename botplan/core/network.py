"""What every HTTP client here needs. httpx is imported only when it is used."""

import ipaddress
import math
from collections.abc import Mapping
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING

from botplan.core.errors import BotplanError
from botplan.core.text import printable, shorten

if TYPE_CHECKING:
    import ssl

    import httpx

_LONGEST_WAIT = 1e9


def is_loopback(host: str | None) -> bool:
    """Names are not looked up: whoever owns one can point it anywhere."""
    try:
        return (host or "").lower() == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def proxy_for(url: "httpx.URL") -> str | None:
    """The proxy that the environment or the system names for an address. None can reach this machine."""
    from urllib.request import getproxies, proxy_bypass

    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or is_loopback(url.host) or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def web_address(written: str, base: "httpx.URL | None" = None) -> "httpx.URL":
    """Parse an http or https address, which may be relative to `base`."""
    import httpx

    try:
        url = base.join(written.strip()) if base else httpx.URL(written.strip())
        if url.scheme in ("http", "https") and url.host and 0 < (url.port or 1) < 2**16:
            return url
    except (httpx.InvalidURL, ValueError):
        pass
    without_keys = shorten(printable(written.partition("?")[0].rpartition("@")[2]), 200)
    raise BotplanError(f"{without_keys!r} is not a web address. Write it as https://HOST/PATH.")


def retry_after(headers: Mapping[str, str]) -> float | None:
    """Seconds, from a header that holds a number or a date."""
    from email.utils import parsedate_to_datetime

    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        text = headers.get(name, "")
        try:
            seconds = float(text) * unit
        except ValueError:
            try:
                moment = parsedate_to_datetime(text)
                seconds = (moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
            except (ValueError, OverflowError):
                continue
        if math.isfinite(seconds):
            return min(max(0.0, seconds), _LONGEST_WAIT)
    return None


@cache
def certificates() -> "ssl.SSLContext":
    """Loading them takes a while, so all clients share them."""
    import httpx

    return httpx.create_ssl_context()
