"""A schema as a list of plain alternatives, with its unions and conditions multiplied out."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from botplan.core.schema.combining import ANNOTATIONS, Node, inline, merge

MAX_PRODUCT = 64
_BRANCHING = ("anyOf", "oneOf", "if", "then", "else", "dependentRequired", "dependentSchemas")


def alternatives(node: Any, root: Mapping[str, Any], skipped: Callable[[str], None]) -> list[Node]:
    """Together they allow all that the node allows. They allow more where `skipped` is told a keyword."""
    plain = inline(node, root)
    if plain is None or plain.get("not") in (True, {}):
        return []
    if "const" in plain or "enum" in plain:  # each listed value is simply validated
        return [plain]
    found = [{key: value for key, value in plain.items() if key not in (*_BRANCHING, "allOf")}]
    leftovers = plain.get("allOf", ())
    if kept := [part for part in leftovers if not any(key in part for key in _BRANCHING)]:
        found[0]["allOf"] = kept
    if _absences(plain, root) is not None:
        del found[0]["not"]
    for part in (plain, *leftovers):
        for keyword, choices in _clauses(part, root):
            if choices is None:
                skipped(keyword)
                continue
            options = [option for choice in choices for option in alternatives(choice, root, skipped)]
            if len(found) > 1 and len(options) > 1 and len(found) * len(options) > MAX_PRODUCT:
                skipped(keyword)
                continue
            merged = (merge(left, right) for left in found for right in options)
            found = [option for option in merged if option is not None and not _forbids_required(option)]
    return found


def _forbids_required(node: Node) -> bool:
    properties = node.get("properties", {})
    return node.get("type") == "object" and any(
        properties.get(key) is False for key in node.get("required", ())
    )


def _clauses(node: Node, root: Mapping[str, Any]) -> Iterator[tuple[str, list[Any] | None]]:
    """Each clause lists schemas of which one must hold; None stands for a clause that has no such list."""
    if "anyOf" in node:
        yield "anyOf", node["anyOf"]
    if "oneOf" in node:
        yield "oneOf", _exclusive(node["oneOf"], root)
    if "if" in node:
        unmet = _negation(node["if"], root)
        met = {"allOf": [node["if"], node.get("then", True)]}
        yield "if", None if unmet is None else [met, {"allOf": [{"anyOf": unmet}, node.get("else", True)]}]
    for key, names in node.get("dependentRequired", {}).items():
        yield "dependentRequired", [_without(key), {"required": [key, *names]}]
    for key, schema in node.get("dependentSchemas", {}).items():
        yield "dependentSchemas", [_without(key), {"allOf": [{"required": [key]}, schema]}]
    if (absences := _absences(node, root)) is not None:
        yield "not", absences


def _absences(node: Node, root: Mapping[str, Any]) -> list[Node] | None:
    """The ways to satisfy a `not` that forbids keys."""
    forbidden = node.get("not")
    return _negation(forbidden, root) if isinstance(forbidden, dict) and "required" in forbidden else None


def _exclusive(branches: list[Any], root: Mapping[str, Any]) -> list[Any]:
    """Branches that only require keys rule each other out. Any other overlap is validated later."""
    keyed = all(isinstance(branch, dict) and set(branch) - ANNOTATIONS == {"required"} for branch in branches)
    if not keyed or len(branches) > 8:
        return branches
    refusals = [{"anyOf": _negation(branch, root)} for branch in branches]
    return [{"allOf": [branch, *refusals[:i], *refusals[i + 1 :]]} for i, branch in enumerate(branches)]


def _negation(node: Any, root: Mapping[str, Any]) -> list[Node] | None:
    """The ways in which an object can fail a condition on its keys and their constant values."""
    plain = inline(node, root)
    if not isinstance(node, dict) or plain is None or set(plain) - ANNOTATIONS - {"required", "properties"}:
        return None
    ways = [_without(key) for key in plain.get("required", ())]
    for key, condition in plain.get("properties", {}).items():
        if not isinstance(condition, dict) or not {"const", "enum"} & set(condition):
            return None
        ways.append({"required": [key], "properties": {key: {"not": condition}}})
    return ways


def _without(key: str) -> Node:
    return {"properties": {key: False}}
