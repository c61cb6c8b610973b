"""Judging calls by BFCL's rules, its quirks included, so that scores can be compared with its own."""

from collections.abc import Mapping, Sequence
from typing import Any

from botplan.bench.bfcl.data import Entry, Expected, Language
from botplan.bench.bfcl.literals import read_source
from botplan.core.text import to_json
from botplan.sandbox.interface import ToolCall

_OMITTED = ""  # among an argument's allowed values, this means that it may be left out
_LOOSE = str.maketrans("'", '"', " ,./-_*^")
_TYPES: dict[str, type] = {
    **dict.fromkeys(["integer", "byte", "short", "long", "Bigint"], int),
    **dict.fromkeys(["float", "double"], float),
    **dict.fromkeys(["boolean", "Boolean"], bool),
    **dict.fromkeys(["array", "tuple", "Array", "ArrayList"], list),
    **dict.fromkeys(["dict", "HashMap"], dict),
}


def find_faults(entry: Entry, calls: Sequence[ToolCall]) -> list[str]:
    """Why the calls are wrong: nothing if they are right."""
    if "irrelevance" in entry.category:
        return ["No function fits the request, yet one was called."] if calls else []
    if not entry.expected:
        return [] if calls else ["A function fits the request, yet none was called."]
    faults = []
    if len(calls) != len(entry.expected):
        faults.append(f"Calls made: {len(calls)}. Expected: {len(entry.expected)}.")
    matches = match_calls(entry, calls)
    spare = [call for position, call in enumerate(calls) if position not in matches]
    for expected, match in zip(entry.expected, matches, strict=True):
        if match is None and spare:
            nearest = next((call for call in spare if call.name in expected), spare[0])
            spare.remove(nearest)
            faults.append(_call_fault(entry, nearest, expected))
    return faults


def match_calls(entry: Entry, calls: Sequence[ToolCall]) -> list[int | None]:
    """For each expected call, the position of the first call that fits it and is not yet taken."""
    matches: list[int | None] = []
    for expected in entry.expected:
        free = (position for position in range(len(calls)) if position not in matches)
        matches.append(next((p for p in free if not _call_fault(entry, calls[p], expected)), None))
    return matches


def _call_fault(entry: Entry, call: ToolCall, expected: Expected) -> str:
    name, allowed = next(iter(expected.items()), ("", {}))
    declared = next((d.parameters for d in entry.declarations if d.name == name), {})
    if call.name != name:
        return f"Called {call.name} in place of {name}."
    if not isinstance(call.arguments, dict):
        return f"The arguments of {name} are not an object."
    needed = [*declared.get("required", []), *(key for key in allowed if _OMITTED not in allowed[key])]
    for key in needed:
        if key not in call.arguments:
            return f"{name} lacks the argument {key}."
    properties = declared.get("properties", {})
    for key, value in call.arguments.items():
        if key not in properties or key not in allowed:
            return f"{name} got the unexpected argument {key}."
        if not _fits(value, allowed[key], properties[key], entry.language):
            return f"{name} got {key}={to_json(value)}. Allowed: {to_json(allowed[key])}."
    return ""


def _fits(value: Any, allowed: list[Any], parameter: Mapping[str, Any], language: Language) -> bool:
    kind, item_kind = parameter.get("type", "any"), parameter.get("items", {}).get("type", "any")
    if language != "python":
        if not isinstance(value, str):
            return False
        value = read_source(value, language, kind, item_kind)
    elif kind == "float" and type(value) is int and abs(value) < 1e308:
        value = float(value)
    declared, item_type = _TYPES.get(kind, str), _TYPES.get(item_kind, str)
    answered = _answer_type(allowed)
    if type(value) not in (declared, answered):
        return False
    if type(value) is declared is list and not any(_items_typed(value, item_type, a) for a in allowed):
        return False
    if answered not in (declared, None):
        # An answer of another type than the declared one names a variable, and is matched exactly.
        return value in allowed
    if declared is dict:
        return any(_object_fits(value, option) for option in allowed)
    if declared is list:
        same = _object_fits if item_type is dict else lambda item, other: _loose(item) == _loose(other)
        options = (option for option in allowed if isinstance(option, list | str))
        return any(len(option) == len(value) and all(map(same, value, option)) for option in options)
    return _loose(value) in map(_loose, allowed)


def _answer_type(allowed: list[Any]) -> type | None:
    return next((type(option) for option in allowed if option != _OMITTED), None)


def _items_typed(items: list[Any], declared: type, option: Any) -> bool:
    if not isinstance(option, list):
        return True
    return all(type(item) in (declared, _answer_type(option)) for item in items)


def _object_fits(value: Any, option: Any) -> bool:
    if not isinstance(value, dict) or not isinstance(option, dict) or value.keys() - option.keys():
        return False
    return all(
        _loose(value[key]) in map(_loose, allowed) if key in value else _OMITTED in allowed
        for key, allowed in option.items()
    )


def _loose(value: Any) -> Any:
    return value.translate(_LOOSE).lower() if isinstance(value, str) else value
