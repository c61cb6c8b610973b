"""Saying that a reply is only one page of a list, where its headers alone tell that."""

import re
from typing import Any

import httpx

from botplan.tools.openapi.parsing import scalar
from botplan.tools.openapi.signature import Signature

_TOTAL_HEADER = re.compile(r"(x-(\w+-)?)?total(-(count|items|records|results))?|content-range")
_LINK = re.compile(r'<([^<>]*)>[^<]*?;\s*rel="?([^";,]*)', re.IGNORECASE)


def with_paging(content: Any, reply: httpx.Response, signature: Signature) -> Any:
    """A list that is known to be whole stays as it is."""
    if not isinstance(content, list | dict):
        return content
    links = {
        relation: address
        for address, relations in _LINK.findall(reply.headers.get("Link", ""))
        for relation in relations.lower().split()
    }
    total = _total(reply.headers)
    is_short = isinstance(content, list) and total is not None and total > len(content)
    facts: dict[str, Any] = {} if total is None else {"total_count": total}
    if "next" in links or is_short:
        facts["notes"] = "This is only one page. " + (
            f"There are {total} in all." if total else "More exist."
        )
    elif links.keys() & {"prev", "previous"}:
        facts["notes"] = "This is only the last page."
    elif isinstance(content, list):
        return content
    if arguments := _arguments_in(links.get("next", ""), reply.url, signature):
        facts["next_page"] = arguments
    return facts | (content if isinstance(content, dict) else {"items": content})


def _total(headers: httpx.Headers) -> int | None:
    counts = (value.rpartition("/")[2] for name, value in headers.items() if _is_total(name, value))
    return next((int(count) for count in counts if re.fullmatch(r"[0-9]{1,18}", count)), None)


def _is_total(name: str, value: str) -> bool:
    return bool(_TOTAL_HEADER.fullmatch(name)) and not value.startswith("bytes")


def _arguments_in(link: str, current: httpx.URL, signature: Signature) -> dict[str, Any]:
    """What the link changes. Only the tool's own arguments are read, since it may also hold a key."""
    query = httpx.QueryParams(link.partition("?")[2])
    return {
        name: text if signature.schema["properties"][name].get("type") == "string" else scalar(text)
        for name, parameter in signature.parameters.items()
        if parameter.place == "query" and name in signature.schema["properties"]
        if (text := query.get(parameter.name)) and text != current.params.get(parameter.name)
    }
