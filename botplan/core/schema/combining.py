"""References, allOf and unions, worked out into plain schemas."""

import math
from collections.abc import Mapping
from typing import Any

from botplan.core.schema.patterns import matches

DEFINITIONS = "#/$defs/"
TYPES = ("string", "integer", "number", "boolean", "null", "array", "object")
ANNOTATIONS = frozenset({"title", "description", "default", "examples", "$defs"})

Node = dict[str, Any]

_HINTS = {
    "object": ("properties", "required", "additionalProperties", "patternProperties", "minProperties"),
    "array": ("items", "prefixItems", "minItems", "maxItems"),
    "string": ("pattern", "minLength", "maxLength", "format"),
    "number": ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"),
}
_LOWER = ("minimum", "exclusiveMinimum", "minLength", "minItems", "minProperties")
_UPPER = ("maximum", "exclusiveMaximum", "maxLength", "maxItems", "maxProperties")
_OBJECT_SHAPE = ("properties", "patternProperties", "additionalProperties")
_ARRAY_SHAPE = ("prefixItems", "items")
_CONDITION = ("if", "then", "else")


def resolve(node: Any, root: Mapping[str, Any]) -> Node:
    """Follow references, allOf and optional wrappers, keeping the outermost description and default."""
    plain = inline(node, root) or {}
    for keyword in ("anyOf", "oneOf"):
        branches = [branch for branch in plain.get(keyword, ()) if not _is_null(branch)]
        if len(branches) == 1:
            outer = {key: value for key, value in plain.items() if key != keyword}
            return merge(outer, resolve(branches[0], root)) or {}
    if isinstance(plain.get("type"), list) and len(kept := [t for t in plain["type"] if t != "null"]) == 1:
        plain["type"] = kept[0]
    return plain


def _is_null(node: Any) -> bool:
    return isinstance(node, Mapping) and node.get("type") == "null"


def inline(node: Any, root: Mapping[str, Any]) -> Node | None:
    """Fold a node's `$ref` and `allOf` into it, or return None if nothing can satisfy it.

    An `allOf` remains only for the keywords that two parts both use and that cannot be joined.
    """
    if not isinstance(node, Mapping):
        return {} if node else None
    plain: Node | None = {key: value for key, value in node.items() if key not in ("$ref", "allOf", "$defs")}
    parts = list(node.get("allOf", ()))
    if "$ref" in node:
        parts.insert(0, root["$defs"][node["$ref"].removeprefix(DEFINITIONS)])
    for part in parts:
        other = inline(part, root)
        if plain is None or other is None:
            return None
        # What counts as unevaluated depends on a keyword's neighbours, so such a part is also kept whole.
        if set(plain) - ANNOTATIONS and any(key.startswith("unevaluated") for key in other):
            other = {**other, "allOf": [*other.get("allOf", ()), {"not": {"not": part}}]}
        plain = merge(plain, other)
    return plain


def types_of(node: Mapping[str, Any]) -> list[str]:
    """The declared types, else those that the keywords speak of. Empty means any."""
    if "type" in node:
        return [node["type"]] if isinstance(node["type"], str) else list(node["type"])
    return [name for name, hints in _HINTS.items() if any(hint in node for hint in hints)]


def property_schema(node: Mapping[str, Any], name: str) -> Any:
    """All that an object's schema asks of the value under one key."""
    parts = [part for pattern, part in node.get("patternProperties", {}).items() if matches(pattern, name)]
    if name in node.get("properties", {}):
        parts.insert(0, node["properties"][name])
    return both(*parts) if parts else node.get("additionalProperties", True)


def both(*parts: Any) -> Any:
    kept: list[Any] = []
    for part in parts:
        for piece in part["allOf"] if isinstance(part, dict) and list(part) == ["allOf"] else [part]:
            if piece is False:
                return False
            if piece is not True and piece != {} and piece not in kept:
                kept.append(piece)
    return {"allOf": kept} if len(kept) > 1 else kept[0] if kept else {}


def merge(first: Node, second: Node) -> Node | None:
    """The schema of the values that satisfy both, or None if their types rule that out."""
    merged = {**first, **{key: value for key, value in second.items() if key not in first}}
    leftover = [*first.get("allOf", ()), *second.get("allOf", ())]
    if "type" in first and "type" in second:
        types = _common_types(types_of(first), types_of(second))
        if not types:
            return None
        merged["type"] = types if len(types) > 1 else types[0]
    if any(key in first for key in _OBJECT_SHAPE) and any(key in second for key in _OBJECT_SHAPE):
        leftover += _merge_objects(merged, first, second)
    if any(key in first for key in _ARRAY_SHAPE) and any(key in second for key in _ARRAY_SHAPE):
        _merge_arrays(merged, first, second)
    if "if" in first and "if" in second:
        leftover.append({key: second[key] for key in _CONDITION if key in second})
        merged = {key: value for key, value in merged.items() if key in first or key not in _CONDITION}
    for key, value in second.items():
        if key not in first or key in ANNOTATIONS or first[key] == value:
            continue
        if key in _LOWER or key in _UPPER:
            merged[key] = (max if key in _LOWER else min)(first[key], value)
        elif key == "required":
            merged[key] = list(dict.fromkeys([*first[key], *value]))
        elif key == "multipleOf" and isinstance(value, int) and isinstance(first[key], int):
            merged[key] = math.lcm(first[key], value)
        elif key not in ("type", "allOf", *_OBJECT_SHAPE, *_ARRAY_SHAPE, *_CONDITION):
            leftover.append({key: value})
    if leftover:
        merged["allOf"] = leftover
    return merged


def _common_types(first: list[str], second: list[str]) -> list[str]:
    def allows(types: list[str], name: str) -> bool:
        return name in types or (name == "integer" and "number" in types)

    return [name for name in dict.fromkeys(first + second) if allows(first, name) and allows(second, name)]


def _merge_objects(merged: Node, first: Node, second: Node) -> list[Node]:
    names = {**first.get("properties", {}), **second.get("properties", {})}
    if names:
        merged["properties"] = {n: both(property_schema(first, n), property_schema(second, n)) for n in names}
    if "additionalProperties" in merged:
        further = both(first.get("additionalProperties", True), second.get("additionalProperties", True))
        merged["additionalProperties"] = further
    if first.get("patternProperties") == second.get("patternProperties"):
        return []
    # Which keys count as additional now differs between the two, so each keeps its own say.
    shapes = [{key: side[key] for key in _OBJECT_SHAPE if key in side} for side in (first, second)]
    merged["patternProperties"] = {
        **second.get("patternProperties", {}),
        **first.get("patternProperties", {}),
    }
    return [{"not": {"not": shape}} for shape in shapes if list(shape) != ["properties"]]


def _merge_arrays(merged: Node, first: Node, second: Node) -> None:
    def item(node: Node, index: int) -> Any:
        leading = node.get("prefixItems", ())
        return leading[index] if index < len(leading) else node.get("items", True)

    length = max(len(node.get("prefixItems", ())) for node in (first, second))
    if length:
        merged["prefixItems"] = [both(item(first, index), item(second, index)) for index in range(length)]
    merged["items"] = both(item(first, length), item(second, length))
