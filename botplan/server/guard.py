"""Who may use the server: programs on this machine or with the key, and never a web page."""

import hashlib
import hmac
import re

from starlette.datastructures import Headers

from botplan.core.network import is_loopback
from botplan.server.errors import ApiError

_HOST = re.compile(r"(?:\[([0-9a-fA-F:.]+)\]|([^:]+))(?::\d+)?")


def check_caller(headers: Headers, key: str | None) -> None:
    if "origin" in headers or headers.get("sec-fetch-site", "none") != "none":
        raise ApiError("Requests from web pages are refused.", code="origin_not_allowed", status=403)
    if key is None:
        # A page whose own name was pointed at this machine is still known by that name.
        host = _HOST.fullmatch(headers.get("host", ""))
        if not host or not is_loopback(host[1] or host[2]):
            why = "Without a key, the server answers only to localhost or a loopback address."
            raise ApiError(why, code="host_not_allowed", status=403)
        return
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if not hmac.compare_digest(_digest(given.strip()), _digest(key)) or scheme.lower() != "bearer":
        raise ApiError(
            "The API key is missing or wrong. Send it as 'Authorization: Bearer KEY'.",
            code="invalid_api_key",
            status=401,
            headers={"WWW-Authenticate": "Bearer"},
        )


def check_content_type(headers: Headers) -> None:
    """A page's form can send any body, but not under this type."""
    if headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise ApiError("Send the body as Content-Type: application/json.", code="invalid_type", status=415)


def _digest(key: str) -> bytes:
    """Of equal length, so that the comparison does not give the key's away."""
    return hashlib.sha256(key.encode()).digest()
