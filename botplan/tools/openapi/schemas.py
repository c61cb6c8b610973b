"""A spec's schemas as the small, self-contained ones that a tool needs."""

from collections import deque
from typing import Any

from botplan.core.schema.combining import DEFINITIONS
from botplan.core.schema.patterns import FORMATS, pattern_fault
from botplan.tools.openapi.naming import first_sentence
from botplan.tools.openapi.parsing import scalar
from botplan.tools.openapi.spec import Node, Spec, as_list, as_mapping, as_text, is_true

MAX_DEFINITIONS = 40  # for one tool. Further ones take any value, and the API is left to check it.
_DESCRIPTION_LENGTH = 90
_ONE_SCHEMA = ("items", "additionalProperties", "not", "if", "then", "else")
_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_NUMBERS_AND_FLAGS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "nullable"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_KEPT = ("type", "enum", "const", "default", "required", "dependentRequired")


class Bundle:
    """Rewrites the schemas of one request, and gathers what they refer to."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._names: dict[str, str] = {}
        self._waiting: deque[str] = deque()
        self._definitions: Node = {}

    def definitions(self) -> Node:
        while self._waiting:
            reference = self._waiting.popleft()
            self._definitions[self._names[reference]] = self.rewrite(self._spec.target(reference))
        return self._definitions

    def rewrite(self, source: Any) -> Any:
        if not isinstance(source, dict):
            return _unquoted(source)
        node = {key: source[key] for key in _KEPT if key in source}
        node |= {key: _unquoted(source[key]) for key in _NUMBERS_AND_FLAGS if key in source}
        for key in _ONE_SCHEMA + _SCHEMA_LISTS:
            if isinstance(source.get(key), list):
                node[key] = [self.rewrite(part) for part in source[key]]
            elif key in source:
                node[key] = self.rewrite(source[key])
        if "oneOf" in node and "anyOf" not in node:  # branches often differ only by a discriminator
            node["anyOf"] = node.pop("oneOf")
        if not isinstance(node.get("required", []), list):
            del node["required"]
        if isinstance(source.get("properties"), dict):
            self._add_properties(node, source["properties"])
        if isinstance(source.get("$ref"), str):
            node |= self._reference(source["$ref"])
        if description := first_sentence(as_text(source.get("description")), _DESCRIPTION_LENGTH):
            node["description"] = description
        if as_text(source.get("format")) in FORMATS:
            node["format"] = source["format"]
        if (pattern := source.get("pattern")) and isinstance(pattern, str) and not pattern_fault(pattern):
            node["pattern"] = pattern
        if is_true(source.get("x-nullable")):
            node["nullable"] = True
        return _with_typed_values(node)

    def is_file(self, schema: Any) -> bool:
        node = self._spec.follow(schema)
        return any(
            part.get("type") == "file"
            or part.get("format") == "binary"
            or part.get("contentMediaType") == "application/octet-stream"
            for part in (node, self._spec.follow(node.get("items")))
        )

    def _add_properties(self, node: Node, properties: Node) -> None:
        node["properties"] = {}
        for name, schema in properties.items():
            is_required = name in node.get("required", ())
            if is_true(self._spec.follow(schema).get("readOnly")):
                node["required"] = [other for other in node.get("required", ()) if other != name]
            elif self.is_file(schema):
                if is_required:
                    raise FileNeededError
            elif is_required or not is_true(as_mapping(schema).get("deprecated")):
                node["properties"][name] = self.rewrite(schema)

    def _reference(self, reference: str) -> Node:
        if reference not in self._names:
            if len(self._names) == MAX_DEFINITIONS:
                return {}
            name = "".join(c for c in reference.rpartition("/")[2] if c.isascii() and c.isalnum())
            taken = not name or name in self._names.values()
            self._names[reference] = f"{name}_{len(self._names)}" if taken else name
            self._waiting.append(reference)
        return {"$ref": DEFINITIONS + self._names[reference]}


class FileNeededError(Exception):
    def __str__(self) -> str:
        return "it uploads a file, which a model cannot write."


def _unquoted(value: Any) -> Any:
    return scalar(value) if isinstance(value, str) else value


def _with_typed_values(node: Node) -> Node:
    """Specs quote numbers, and YAML leaves the quotes off text that looks like one."""
    if node.get("type") in ("integer", "number", "boolean"):
        typed = _unquoted
    elif node.get("type") == "string":
        typed = _as_string
    else:
        return node
    if "default" in node:
        node["default"] = typed(node["default"])
    if as_list(node.get("enum")):
        node["enum"] = [typed(value) for value in node["enum"]]
    return node


def _as_string(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int | float) else value
