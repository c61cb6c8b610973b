"""A call's single values, and what kind each is by its schema and its shape."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, Literal, NamedTuple

from botplan.agent.layouts import in_iso
from botplan.agent.seen import MOMENT
from botplan.core.schema import resolve
from botplan.core.words import words
from botplan.language import role_of_name

LONGEST_NAME = 6  # words
UNKNOWN = "unknown"  # what a model writes for a value that it does not have
ADDRESS = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://[^\s\"']*[^\s\"'.,)]")
# One word that is no word of a language: it has a digit, or a mark inside it.
CODE = re.compile(r"(?=\S*(?:\d|\w[@_./\\:]\w|[/\\]\w))\S+")
FILE_NAME = re.compile(r"(?<![\w@./-])[\w-]{2,}\.[a-z]{2,4}(?![\w@/]|\.\w)")

Kind = Literal["choice", "id", "number", "moment", "clock", "name", "text"]
Path = tuple[str | int, ...]

_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?|\d\d? ?[ap]m", re.IGNORECASE)
_NUMERAL = re.compile(r"-?\d{1,15}(\.\d+)?")
_ID_FORMATS = ("email", "uuid", "uri", "path", "file-path", "directory-path", "hostname", "ipv4", "ipv6")
_FIELD_NAMES = ("field", "field_name", "column", "attribute", "property")


class Value(NamedTuple):
    path: Path
    value: Any
    schema: Mapping[str, Any]
    is_optional: bool  # it, or something around it, can be left out
    is_listed: bool
    field: str = ""  # that it is to be the new value of
    spelling: str = ""  # in the call, of a day that has another layout there

    @property
    def name(self) -> str:
        return self.field or next((part for part in reversed(self.path) if isinstance(part, str)), "")

    @property
    def role(self) -> str | None:
        return role_of(self.name, self.schema)

    @property
    def kind(self) -> Kind:
        value, role = self.value, self.role
        if self.is_listed or isinstance(value, bool):
            return "choice"
        if isinstance(value, str) and MOMENT.match(value) and len(value.split()) <= 2 and role != "prose":
            return "moment" if re.fullmatch(rf"{MOMENT.pattern}(\.\d+)?(Z|[-+][\d:]+)?", value) else "id"
        if role == "email" or is_an_id(self.name, self.schema):
            return "id"
        if not isinstance(value, str):
            return "number"
        if role == "prose":
            return "text"
        if _CLOCK.fullmatch(value):
            return "clock"
        if _NUMERAL.fullmatch(value):
            return "number"
        if CODE.fullmatch(value) and not re.search(r"[*^=(]", value):
            return "id"
        parts = value.split()
        is_proper = bool(parts) and parts[0][0].isupper() and not parts[-1][0].islower()
        is_short = len(parts) <= LONGEST_NAME and not re.search(r"[.!?]$|\n", value)
        return "name" if role == "name" or (is_proper and is_short) else "text"


def role_of(name: str, schema: Mapping[str, Any]) -> str | None:
    """By its name, or by a description such as "The recipient's email address"."""
    about = words(str(schema.get("description", "")))
    is_an_address = schema.get("format") == "email" or (
        about[-2:] == ["email", "address"] and "or" not in about
    )
    return role_of_name(name) or ("email" if is_an_address else None)


def is_an_id(name: str, schema: Mapping[str, Any]) -> bool:
    """Also an address or a path: a value that is of no use unless it is exact."""
    return role_of_name(name) in ("id", "path", "email", "phone") or schema.get("format") in _ID_FORMATS


def values_in(arguments: Mapping[str, Any], schema: Mapping[str, Any]) -> list[Value]:
    """Without nulls and defaults, which need no source. A day in another layout is given in ISO's."""
    values = _values(dict(arguments), schema, schema, (), False)
    return [
        value._replace(field=field_set_by(str(value.path[0]), arguments)) for value in values if value.path
    ]


def field_set_by(parameter: str, arguments: Mapping[str, Any]) -> str:
    """In update(field="owner_email", new_value=…), the new value is an email address."""
    fields = (cell for name, cell in arguments.items() if name in _FIELD_NAMES and isinstance(cell, str))
    return next(fields, "") if words(parameter)[-1:] == ["value"] else ""


def _values(value: Any, schema: Any, root: Mapping[str, Any], path: Path, optional: bool) -> Iterator[Value]:
    node = resolve(schema, root) if isinstance(schema, Mapping) else {}
    union = [*node.get("anyOf", ()), *node.get("oneOf", ())]
    options = [node, *(resolve(option, root) for option in union if isinstance(option, Mapping))]
    if "default" in node and node["default"] == value:
        return
    if isinstance(value, dict):
        node = next((o for o in options if value.keys() <= o.get("properties", {}).keys()), node)
        for key, item in value.items():
            inner = node.get("properties", {}).get(key, node.get("additionalProperties"))
            may_go = key in node.get("properties", {}) and key not in node.get("required", ())
            yield from _values(item, inner, root, (*path, key), optional or may_go)
    elif isinstance(value, list):
        node = next((o for o in options if "items" in o or "prefixItems" in o), node)
        positional = node.get("prefixItems", [])
        for index, item in enumerate(value):
            inner = positional[index] if index < len(positional) else node.get("items")
            yield from _values(item, inner, root, (*path, index), optional)
    elif value is not None:
        is_listed = any(value in option.get("enum", ()) or value == option.get("const") for option in options)
        found = Value(path, value, node, optional, is_listed)
        is_text = isinstance(value, str) and not is_an_id(found.name, node)
        day = in_iso(value, node) if is_text else value
        yield found if day == value else found._replace(value=day, spelling=value)
