"""Checking a value against a normalised schema, in words that a model or a user can act on."""

import json
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from fractions import Fraction
from functools import cache
from typing import Any

from botplan.core.schema.describing import describe
from botplan.core.schema.patterns import FORMATS, OPTIONAL_OFFSET, format_hint, format_pattern, matches
from botplan.core.text import shorten, to_json

MAX_PROBLEMS = 20

Path = tuple[str | int, ...]

_DEMANDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be above {}",
    "exclusiveMaximum": "must be below {}",
    "multipleOf": "must be a multiple of {}",
    "pattern": "must match the pattern {}",
}
_SIZES = {"Length": "character", "Items": "item", "Properties": "key"}
# Looser than what the grammar writes, since a value can also come from a tool's own translator.
_LENIENT_FORMATS = {
    "uri": r"^[A-Za-z][A-Za-z0-9+.-]*:[^\s<>\"]*$",
    "email": r"^[^@\s]+@[^@\s]+$",
    "duration": r"^-?P(?=.)(\d+Y)?(\d+M)?(\d+W)?(\d+D)?(T(?=.)(\d+H)?(\d+M)?(\d+(\.\d+)?S)?)?$",
}


@dataclass(frozen=True)
class Problem:
    """`path` leads to the faulty value, or to the key that is missing or unwanted. `message` names it."""

    path: Path
    keyword: str
    message: str


def parse_json(text: str) -> Any:
    """Parse strictly: a repeated key, NaN or an overflowing number raises ValueError."""

    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for key, value in pairs:
            if key in found:
                raise ValueError(f"the key {_quote(key)} appears twice")
            found[key] = value
        return found

    def finite(digits: str) -> float:
        if not math.isfinite(number := float(digits)):
            raise ValueError(f"{shorten(digits, 20)} is not a finite number")
        return number

    try:
        return json.loads(text, object_pairs_hook=unique, parse_float=finite, parse_constant=finite)
    except json.JSONDecodeError as error:
        raise ValueError(f"it is not valid JSON ({error.msg})") from error
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def problems(schema: Mapping[str, Any], value: Any) -> list[Problem]:
    """What keeps the value from satisfying the schema; empty if nothing does."""
    from referencing import Registry

    found: dict[Problem, None] = {}
    try:
        if unwritable := list(_not_json(value, ())):
            return unwritable[:MAX_PROBLEMS]
        # The empty registry keeps jsonschema from fetching references.
        for error in _validator_class()(schema, registry=Registry()).iter_errors(value):
            found.update(dict.fromkeys(_explain(error, schema)))
            if len(found) >= MAX_PROBLEMS:
                break
    except RecursionError:
        return [_problem((), "depth", "is nested too deeply")]
    return list(found)[:MAX_PROBLEMS]


def _not_json(value: Any, path: Path) -> Iterator[Problem]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _not_json(item, (*path, key))
    elif isinstance(value, float) and not math.isfinite(value):
        yield _problem(path, "type", "must be a finite number")
    elif value is not None and not isinstance(value, str | int | float):
        yield _problem(path, "type", f"must be JSON data, not a {type(value).__name__}")


@cache
def _validator_class() -> Any:
    from jsonschema import Draft202012Validator, ValidationError, validators

    standard = Draft202012Validator.FORMAT_CHECKER

    def check_pattern(_: Any, pattern: str, value: Any, __: Any) -> Iterator[ValidationError]:
        if isinstance(value, str) and not matches(pattern, value):
            yield ValidationError("pattern")

    def check_step(_: Any, step: float, value: Any, __: Any) -> Iterator[ValidationError]:
        # In binary floating point 19.99 is no multiple of 0.01.
        if type(value) in (int, float) and Fraction(str(value)) % Fraction(str(step)):
            yield ValidationError("multipleOf")

    def check_format(_: Any, name: str, value: Any, node: Any) -> Iterator[ValidationError]:
        if not isinstance(value, str) or (name not in FORMATS and name != "regex"):
            return
        if name in _LENIENT_FORMATS:
            valid = matches(_LENIENT_FORMATS[name], value)
        elif name == "hostname" or name not in standard.checkers:
            valid = matches(format_pattern(name), value)
        else:
            spellings = [value, value + "Z"] if node.get(OPTIONAL_OFFSET) else [value]
            valid = any(standard.conforms(spelling, name) for spelling in spellings)
        if not valid:
            yield ValidationError("format")

    def check_declared(validator: Any, declared: Any, value: Any, _: Any) -> Iterator[ValidationError]:
        for key, part in declared.items() if isinstance(value, dict) else ():
            if key in value and part is False:
                yield ValidationError("properties", path=[key])
            elif key in value:
                yield from validator.descend(value[key], part, path=key, schema_path=key)

    def check_keyed(validator: Any, keyed: Any, value: Any, _: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            for pattern, part in keyed.items():
                if matches(pattern, key):
                    yield from validator.descend(value[key], part, path=key, schema_path=pattern)

    def check_further(validator: Any, further: Any, value: Any, node: Any) -> Iterator[ValidationError]:
        for key in value if isinstance(value, dict) else ():
            keyed = node.get("patternProperties", ())
            if key in node.get("properties", ()) or any(matches(pattern, key) for pattern in keyed):
                continue
            if further is False:
                yield ValidationError("additionalProperties", path=[key])
            else:
                yield from validator.descend(value[key], further, path=key)

    checks = {
        "pattern": check_pattern,
        "multipleOf": check_step,
        "format": check_format,
        "properties": check_declared,
        "patternProperties": check_keyed,
        "additionalProperties": check_further,
    }
    return validators.extend(Draft202012Validator, checks)  # type: ignore[no-untyped-call]


def _explain(error: Any, root: Mapping[str, Any]) -> Iterator[Problem]:
    path, keyword, wanted = tuple(error.absolute_path), error.validator or "not", error.validator_value
    if keyword in ("anyOf", "oneOf") and (closest := _closest_branch(error)):
        for inner in closest:
            yield from _explain(inner, root)
    elif keyword in ("required", "dependentRequired"):
        if keyword == "dependentRequired":
            wanted = [name for key, names in wanted.items() if key in error.instance for name in names]
        yield from (
            _problem((*path, n), "required", "is required") for n in wanted if n not in error.instance
        )
    elif list(error.schema_path)[-2:-1] == ["propertyNames"] and "propertyNames" not in path:
        yield _problem(path, "propertyNames", f"has a key that {_demand(error, root)}")
    else:
        yield _problem(path, keyword, _demand(error, root))


def _closest_branch(error: Any) -> list[Any]:
    """The errors of the branch that the value was evidently meant for, if there is one."""
    branches: dict[int, list[Any]] = {}
    for inner in error.context:
        if inner.relative_schema_path:
            branches.setdefault(inner.relative_schema_path[0], []).append(inner)

    def wrong_kind(inner: Any) -> bool:
        if inner.validator in ("anyOf", "oneOf") and inner.context:
            return not inner.relative_path and not _closest_branch(inner)
        return inner.validator == "type" and not inner.relative_path

    def distance(errors: list[Any]) -> tuple[int, int]:
        return sum(inner.validator in ("const", "enum") for inner in errors), len(errors)

    return min((e for e in branches.values() if not any(map(wrong_kind, e))), key=distance, default=[])


def _demand(error: Any, root: Mapping[str, Any]) -> str:
    keyword, wanted, value = error.validator or "", error.validator_value, error.instance
    if keyword in _DEMANDS:
        return f"{_DEMANDS[keyword].format(shorten(str(wanted), 80))}, not {_quote(value)}"
    if keyword[3:] in _SIZES:
        end = "least" if keyword.startswith("min") else "most"
        return f"must have at {end} {wanted} {_SIZES[keyword[3:]]}{'s' * (wanted != 1)}, not {len(value)}"
    if keyword == "format":
        hint = format_hint(wanted, bool(error.schema.get(OPTIONAL_OFFSET))) if wanted in FORMATS else wanted
        return f"must be a valid {hint}, not {_quote(value)}"
    if keyword == "oneOf" and not error.context:
        return "fits several of the alternatives, and must fit exactly one"
    if keyword in ("type", "enum", "const", "anyOf", "oneOf"):
        return f"must be {shorten(describe({keyword: wanted}, root), 160)}, not {_quote(value)}"
    if keyword == "uniqueItems":
        return "must not repeat an item"
    if keyword in ("properties", "additionalProperties"):
        return "is not an allowed key"
    if keyword in ("not", ""):
        return f"must not be {_quote(value)}" if keyword else f"must not hold {_quote(value)}"
    if keyword == "contains":
        return f"must contain {shorten(describe(wanted, root), 160)}"
    return f"is not valid: {shorten(error.message, 160)}"


def _quote(value: Any) -> str:
    return shorten(to_json(value), 60)


def _problem(path: Path, keyword: str, demand: str) -> Problem:
    name = "".join(f"[{part}]" if isinstance(part, int) else f".{part}" for part in path).removeprefix(".")
    return Problem(path, keyword, f"{shorten(name, 80) or 'the value'} {demand}")
