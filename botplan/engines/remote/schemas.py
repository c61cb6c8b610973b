"""A schema as servers can take it. What is left out here is still described in the prompt, and validated."""

from collections.abc import Callable, Mapping
from typing import Any

from botplan.engines.remote.patterns import schema_pattern

Node = dict[str, Any]

WRAPPER = "answer"
_BY_NAME = ("properties", "$defs", "patternProperties")
_IN_LIST = ("anyOf", "oneOf", "allOf", "prefixItems")
_SINGLE = ("items", "additionalProperties")
_STRUCTURE = ("type", "properties", "required", "enum", "const", "anyOf", "$ref", "$defs", *_SINGLE)
_LONGEST_COUNT = 500  # llama-server spells a bound out as that many rules, and gives up at 2,000


def portable(schema: Mapping[str, Any]) -> Node:
    def change(node: Node) -> Node:
        pattern = node.pop("pattern", "")
        if pattern.startswith("^") and pattern.endswith("$") and (respelled := schema_pattern(pattern)):
            node["pattern"] = respelled
        return {
            key: value
            for key, value in node.items()
            if not key.startswith("x-") and not (key in ("maxLength", "maxItems") and value > _LONGEST_COUNT)
        }

    return _rebuilt(schema, change)


def structure_only(schema: Mapping[str, Any]) -> Node:
    def change(node: Node) -> Node:
        if "oneOf" in node:
            node.setdefault("anyOf", node["oneOf"])
        if "prefixItems" in node or (node.get("type") == "array" and "items" not in node):
            node["items"] = {}
        if "patternProperties" in node:
            node["additionalProperties"] = True
        return {key: value for key, value in node.items() if key in _STRUCTURE}

    return _rebuilt(schema, change)


def wrapped(schema: Mapping[str, Any]) -> Node:
    """OpenAI takes nothing but an object at the top."""
    inner = {key: value for key, value in schema.items() if key != "$defs"}
    outer = {"type": "object", "properties": {WRAPPER: inner}, "required": [WRAPPER]}
    definitions = {"$defs": schema["$defs"]} if "$defs" in schema else {}
    return {**outer, "additionalProperties": False, **definitions}


def suits_strict_mode(schema: Mapping[str, Any]) -> bool:
    """OpenAI enforces only a schema whose objects are closed and have no optional key."""
    return all(
        node.get("additionalProperties") is False
        and set(node.get("required", ())) == set(node.get("properties", ()))
        for node in _nodes(schema)
        if node.get("type") == "object" or "properties" in node
    )


def _rebuilt(schema: Mapping[str, Any], change: Callable[[Node], Node]) -> Node:
    def part(value: Any) -> Any:
        return _rebuilt(value, change) if isinstance(value, Mapping) else value

    node = dict(schema)
    for key, value in schema.items():
        if key in _BY_NAME:
            node[key] = {name: part(item) for name, item in value.items()}
        elif key in _IN_LIST:
            node[key] = [part(item) for item in value]
        elif key in _SINGLE:
            node[key] = part(value)
    return change(node)


def _nodes(schema: Mapping[str, Any]) -> list[Node]:
    found: list[Node] = []

    def note(node: Node) -> Node:
        found.append(node)
        return node

    _rebuilt(schema, note)
    return found
