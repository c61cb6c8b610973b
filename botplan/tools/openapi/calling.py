"""Calling an operation, and wording what came back."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import httpx

from botplan.core.errors import BotplanError, ToolError, UnfinishedError
from botplan.core.network import retry_after
from botplan.core.secrets import without_secrets
from botplan.core.text import short_line
from botplan.tools.failures import failure_in
from botplan.tools.openapi.credentials import ApiToken, Security
from botplan.tools.openapi.encoding import encode, escaped
from botplan.tools.openapi.operations import Operation, is_json
from botplan.tools.openapi.paging import with_paging
from botplan.tools.openapi.signature import Signature
from botplan.tools.openapi.transport import READING_METHODS, exchange

MAX_RESPONSE_BYTES = 10_000_000
_DETAIL_LENGTH = 180
_INCONCLUSIVE = (302, 500, 502, 504)  # these do not say that a write was refused
_MESSAGE_KEY = re.compile(r"(?i)message|msg|detail|error|description|reason|title")
_PLACE_KEYS = ("loc", "field", "param", "parameter")


@dataclass(frozen=True)
class ApiServer:
    url: httpx.URL
    token: ApiToken | None = None
    timeout_seconds: float = 30


def call(
    server: ApiServer,
    operation: Operation,
    signature: Signature,
    security: Security,
    arguments: Mapping[str, Any],
) -> Any:
    parts = encode(operation.path, signature, arguments)
    secret_query = {}
    try:
        credentials = list(server.token.values(security)) if server.token else []
    except BotplanError as error:
        raise ToolError(str(error)) from None
    for slot, value in credentials:
        if slot.place == "header":
            parts.headers[slot.name] = value
        elif slot.place == "cookie":
            parts.cookies.append(f"{slot.name}={value}")
        else:
            secret_query[slot.name] = value
            parts.query.append(f"{escaped(slot.name)}={escaped(value)}")
    if parts.cookies:
        parts.headers["Cookie"] = "; ".join(parts.cookies)
    base, _, own_query = server.url.raw_path.decode().partition("?")
    query = "&".join(filter(None, [own_query, *parts.query]))
    try:
        url = server.url.copy_with(
            raw_path=f"{base.rstrip('/')}{parts.path}{'?' * bool(query)}{query}".encode()
        )
    except httpx.InvalidURL:
        raise ToolError("The values are too long for an address.") from None
    headers = {"Accept": "application/json, */*;q=0.5", **parts.headers}
    request = httpx.Request(
        operation.method, url, headers=[(k.encode(), v.encode()) for k, v in headers.items()], **parts.body
    )
    reply = exchange(request, server.timeout_seconds, MAX_RESPONSE_BYTES, secret_query)
    if reply.is_success or reply.status_code == httpx.codes.SEE_OTHER:
        content = _content(reply)
        if cause := failure_in(content, may_be_a_document=operation.method in READING_METHODS):
            raise ToolError(short_line(without_secrets(cause), _DETAIL_LENGTH))
        return with_paging(content, reply, signature)
    complaint = _complaint(reply, has_token=bool(credentials))
    if operation.method not in READING_METHODS and reply.status_code in _INCONCLUSIVE:
        raise UnfinishedError(f"{complaint} It may have taken effect.")
    raise ToolError(complaint)


def _content(reply: httpx.Response) -> Any:
    if not reply.content.strip():
        return {"location": reply.headers["Location"]} if "Location" in reply.headers else None
    kind = reply.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    if is_json(kind) or reply.content.lstrip()[:1] in b"{[":
        with suppress(ValueError, RecursionError):
            return json.loads(reply.text.removeprefix("\ufeff"))
    if kind.startswith("text/") or not re.search("[\0\ufffd]", reply.text[:1000]):
        return reply.text
    return f"A file of {len(reply.content):,} bytes ({kind or 'unknown type'}), which cannot be shown."


def _complaint(reply: httpx.Response, has_token: bool) -> str:
    status = reply.status_code
    texts = dict.fromkeys(_messages(without_secrets(_content(reply)), 0))
    detail = short_line("; ".join(texts), _DETAIL_LENGTH).rstrip(".")
    if status == httpx.codes.UNAUTHORIZED:
        advice = "The token was refused." if has_token else "This needs a token, and none is set."
    elif (seconds := retry_after(reply.headers)) is not None:
        advice = f"Try again in {math.ceil(seconds)} seconds."
    else:
        advice = ""
    heading = f"HTTP {status} {httpx.codes.get_reason_phrase(status)}".strip()
    return f"{heading}{': ' * bool(detail)}{detail}. {advice}".strip()


def _messages(data: Any, depth: int) -> Iterator[str]:
    """The sentences in an error's body, whichever of the usual shapes it has."""
    if isinstance(data, str):
        if data.lstrip().startswith("<"):
            title = re.search(r"(?i)<(?:title|message)>([^<]*)", data)
            data = title[1] if title else ""
        if data.strip():
            yield data[:1000].strip().rstrip(".")
    elif depth < 4 and isinstance(data, list):
        for item in data[:3]:
            yield from _messages(item, depth + 1)
    elif depth < 4 and isinstance(data, dict):
        place = next((data[key] for key in _PLACE_KEYS if data.get(key)), "")
        place = place[-1] if isinstance(place, list) else place
        known = [key for key in data if _MESSAGE_KEY.search(key) and data[key]]
        for key in known or list(data)[:3]:  # the others are mostly the names of faulty fields
            label = place if known else key
            yield from (f"{label}: {text}" if label else text for text in _messages(data[key], depth + 1))
