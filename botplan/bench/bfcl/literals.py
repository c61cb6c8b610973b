"""Java and JavaScript arguments, which arrive as source code. What cannot be read stays a string."""

import re
from collections.abc import Callable
from typing import Any

from botplan.bench.bfcl.data import Language

_WHOLE = r"(-?\d+)"
_REAL = r"(-?\d+(?:\.\d+)?(?:[eE][+-]?\d+)?)"
_QUOTED = r"""["'](.*)["']"""
_Reader = tuple[str, Callable[[str], Any]]
_TRUTH: _Reader = ("(true|false)", lambda word: word == "true")
_SCALARS: dict[Language, dict[str, _Reader]] = {
    "java": {
        "byte": (_WHOLE, int),
        "short": (_WHOLE, int),
        "integer": (_WHOLE, int),
        "long": (_WHOLE + "[lL]", int),
        "float": (_REAL + "[fF]", float),
        "double": (_REAL, float),
        "boolean": _TRUTH,
    },
    "javascript": {
        "integer": (_WHOLE, int),
        "Bigint": (_WHOLE + "n", int),
        "float": (r"(-?\d+(?:\.\d+)?)", float),
        "Boolean": _TRUTH,
        "String": (_QUOTED, str),
    },
}
_UNTYPED: list[_Reader] = [_TRUTH, (_QUOTED, str), (_WHOLE + "[lL]?", int), (_REAL + "[fF]?", float)]


def read_source(source: str, language: Language, kind: str, item_kind: str = "any") -> Any:
    def items(parts: list[str]) -> list[Any]:
        return [read_source(part, language, item_kind) for part in parts]

    if kind == "Array" and (match := re.search(r"new\s+\w+\[\]\s*\{(.*?)\}", source)):
        return items(_split(match[1]))
    if kind == "ArrayList" and re.search(r"new\s+ArrayList<\w*>\((\)|Arrays\.asList\(.+\)\))", source):
        listed = re.search(r"asList\((.+?)\)\)", source)
        parts = _split(listed[1]) if listed else re.findall(r"add\(\s*(.+?)\s*\)", source)
        return [part[1:-1] for part in parts] if item_kind in ("String", "char") else items(parts)
    if kind == "HashMap" and re.search(r"new\s+HashMap<.*?>\s*\(\)", source):
        return {key: _untyped(value) for key, value in re.findall(r'put\("(.*?)",\s*(.*?)\s*\)', source)}
    if kind == "array" and (match := re.match(r"\s*(?:\[(.*)\]|new\s+Array\((.*)\))", source)):
        body = (match[1] or match[2] or "").strip()
        if body.startswith("["):
            return [_untyped(row) for row in re.findall(r"\[.*?\]", body)]
        return items(_split(body))
    if kind == "dict" and (match := re.match(r"\s*\{(.*?)\}", source)):
        pairs = [part.partition(":") for part in re.split(r",(?=[^,]+:)", match[1])]
        return {_bare(key): _untyped(_bare(value)) for key, colon, value in pairs if colon}
    reader = _SCALARS[language].get(kind)
    return _first_reading(source, [reader] if reader else [])


def _split(text: str) -> list[str]:
    return [part.strip() for part in text.split(",") if part.strip()]


def _bare(text: str) -> str:
    return text.strip().strip("\"'")


def _untyped(source: str) -> Any:
    if source.startswith("[") and source.endswith("]"):
        return [_first_reading(part, _UNTYPED) for part in _split(source[1:-1])]
    return _first_reading(source, _UNTYPED)


def _first_reading(source: str, readers: list[_Reader]) -> Any:
    for pattern, convert in readers:
        if match := re.fullmatch(pattern, source, re.DOTALL):
            return convert(match[1])
    return source
