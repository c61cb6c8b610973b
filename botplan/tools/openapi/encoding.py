"""Arguments as the parts of a request. Every value is escaped, so that it stays a value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import quote

from botplan.core.errors import ToolError
from botplan.core.text import to_json, well_formed
from botplan.tools.openapi.operations import FORM, MULTIPART, PLACEHOLDER, Body, Parameter, is_json
from botplan.tools.openapi.signature import Signature

_SEPARATORS = {"spaceDelimited": "%20", "pipeDelimited": "%7C", "tabDelimited": "%09"}
_PATH_PUNCTUATION = "/:@!$&'()*+,;=%"
Given = list[tuple[Parameter, Any]]


@dataclass
class Parts:
    path: str = ""
    query: list[str] = field(default_factory=list)  # escaped, each as name=value
    cookies: list[str] = field(default_factory=list)  # likewise
    headers: dict[str, str] = field(default_factory=dict)
    body: dict[str, Any] = field(default_factory=dict)  # keywords for httpx.Request


def encode(template: str, signature: Signature, arguments: Mapping[str, Any]) -> Parts:
    values = {**signature.presets, **arguments}
    parts, in_path, in_body = Parts(), {}, []
    for name, parameter in signature.parameters.items():
        value = values.get(name)
        if parameter.place in ("field", "body") and name in values:
            in_body.append((parameter, value))
        elif value is None:
            if parameter.required:
                raise ToolError(f"{name} is required.")
        elif parameter.place == "path":
            in_path[parameter.name] = _in_path(parameter, value)
        elif parameter.place == "header":
            parts.headers[parameter.name] = _in_header(name, parameter, value)
        else:
            (parts.query if parameter.place == "query" else parts.cookies).extend(_pairs(parameter, value))
    path, _, fixed_query = template.partition("#")[0].partition("?")
    parts.path = "/".join(_segment(segment, in_path) for segment in path.split("/"))
    parts.query[:0] = [_segment(fixed_query, in_path)] if fixed_query else []
    if signature.body and (in_body or signature.body.required):
        _add_body(parts, signature.body, in_body)
    return parts


def escaped(value: Any) -> str:
    return quote(_text(value), safe="")


def _text(value: Any) -> str:
    if isinstance(value, float) and value.is_integer() and abs(value) < 2**53:
        value = int(value)
    return well_formed(value) if isinstance(value, str) else to_json(value)


def _items(parameter: Parameter, value: Any, write: Any = escaped) -> list[str]:
    if parameter.style == "json":
        return [write(to_json(value))]
    if isinstance(value, dict):
        joint = "=" if parameter.explode else ","
        return [f"{write(key)}{joint}{write(item)}" for key, item in value.items()]
    return [write(item) for item in (value if isinstance(value, list) else [value])]


def _pairs(parameter: Parameter, value: Any) -> list[str]:
    name = escaped(parameter.name)
    if parameter.style == "deepObject":
        return list(_bracketed(name, value))
    items = _items(parameter, value)
    if parameter.explode:
        is_named = isinstance(value, dict) and parameter.style != "json"
        return items if is_named else [f"{name}={item}" for item in items]
    return [f"{name}={_SEPARATORS.get(parameter.style, ',').join(items)}"] if items else []


def _bracketed(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _bracketed(f"{name}%5B{escaped(key)}%5D", item)
    elif value is not None:
        yield f"{name}={escaped(value)}"


def _in_path(parameter: Parameter, value: Any) -> str:
    if parameter.keeps_slashes:
        return quote(_text(value).strip("/"), safe="/")
    if parameter.style == "matrix":
        return ";" + ";".join(_pairs(parameter, value))
    if parameter.style == "label":
        return "." + ("." if parameter.explode else ",").join(_items(parameter, value))
    return _SEPARATORS.get(parameter.style, ",").join(_items(parameter, value))


def _segment(template: str, values: Mapping[str, str]) -> str:
    pieces = PLACEHOLDER.split(template)
    filled = "".join(
        values[piece] if index % 2 else quote(piece, safe=_PATH_PUNCTUATION)
        for index, piece in enumerate(pieces)
    )
    # Servers and proxies take even an escaped ".." for a step up, and some do so after unescaping a slash.
    if len(pieces) > 1 and (not filled or {".", ".."} & set(re.split("/|%2F|%5C", filled))):
        raise ToolError(f'{pieces[1]} cannot be empty, nor hold "." or ".." as a part of a path.')
    return filled


def _in_header(name: str, parameter: Parameter, value: Any) -> str:
    text = ",".join(_items(parameter, value, _text)).strip(" ")
    if re.search(r"[\x00-\x1f\x7f]", text):
        raise ToolError(f"{name} must be one line of text.")
    return text


def _add_body(parts: Parts, body: Body, given: Given) -> None:
    whole = [value for parameter, value in given if parameter.place == "body"]
    if is_json(body.media_type):
        content = to_json(whole[0] if whole else {parameter.name: value for parameter, value in given})
    elif body.media_type not in (FORM, MULTIPART):
        content = _text(whole[0]) if whole else ""
    else:
        if whole and not isinstance(whole[0], dict):
            raise ToolError("body must be an object.")
        fields = [(Parameter(name, "field"), value) for name, value in whole[0].items()] if whole else given
        fields = [(parameter, value) for parameter, value in fields if value is not None]
        if body.media_type == MULTIPART:
            parts.body = {"files": [part for pair in fields for part in _form_parts(*pair)]}
            return
        content = "&".join(pair for parameter, value in fields for pair in _pairs(parameter, value))
    parts.headers["Content-Type"] = body.media_type
    parts.body = {"content": content.encode()}


def _form_parts(parameter: Parameter, value: Any) -> Iterator[tuple[str, tuple[None, str, str | None]]]:
    if isinstance(value, list) and not parameter.explode:
        value = ",".join(map(_text, value))
    for item in value if isinstance(value, list) else [value]:
        yield parameter.name, (None, _text(item), "application/json" if isinstance(item, dict) else None)
