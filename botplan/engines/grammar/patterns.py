"""Regular expressions rewritten for llguidance, over plain text or the inside of a JSON string."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from re import _parser  # type: ignore[attr-defined]  # the standard library's only way to a syntax tree
from typing import Any

import regex

from botplan.core.schema.patterns import python_syntax

_HEX = "[0-9a-fA-F]"
JSON_CHARACTER = (
    rf'(?:[^"\\\x00-\x1F]|\\(?:["\\\x2Fbfnrt]|u(?:[0-9a-cA-CefEF]{_HEX}{{3}}|[dD][0-7]{_HEX}{{2}}'
    rf"|[dD][89abAB]{_HEX}{{2}}\\u[dD][c-fC-F]{_HEX}{{2}})))"
)

_SHORT_ESCAPES = '"\\\n\r\t\b\f'
_ESCAPED_IN_JSON = _SHORT_ESCAPES + "".join(map(chr, range(0x20)))
_SPACE = r"\t-\r\x20\x1C-\x1F\x85\xA0\u1680\u2000-\u200A\u2028\u2029\u202F\u205F\u3000"
_CATEGORIES = {
    "CATEGORY_DIGIT": "0-9",
    "CATEGORY_NOT_DIGIT": r"\D",
    "CATEGORY_WORD": "0-9A-Za-z_",
    "CATEGORY_NOT_WORD": r"\W",
    "CATEGORY_SPACE": r"\t-\r\x20",
    "CATEGORY_NOT_SPACE": f"[^{_SPACE}]",
}
# Dialects differ on how far a shorthand reaches beyond ASCII. Taking the narrow reading where it
# allows, and the wide one where it forbids, gives text that matches in all of them.
_WIDE_CATEGORIES = _CATEGORIES | {"CATEGORY_DIGIT": r"\d", "CATEGORY_WORD": r"\w", "CATEGORY_SPACE": _SPACE}
# Python's parser knows no \p{...}, so each goes through it disguised as a private-use character.
_DISGUISE = 0x10FF00
_FEW_RUNS, _LONG_RUN = 8, 100
_MAX_COPIES = 16  # of a group, each standing in for a reference to it
_PROPERTY = re.compile(r"\\[pP](?:\{[\w=]+\}|[A-Z])|\\.", re.DOTALL)


class UnreadablePatternError(ValueError):
    pass


@dataclass(frozen=True)
class Translation:
    regex: str
    shortest: int
    counts_runs: bool  # whether it counts many repeats of something that is itself endless
    dropped: tuple[str, ...]  # the features that the regex does not enforce


@lru_cache(maxsize=1024)
def translate(pattern: str, in_json: bool = True) -> Translation:
    """In JSON a pattern is a search of the decoded string. Otherwise it must match the whole text."""
    properties: list[str] = []

    def disguise(match: re.Match[str]) -> str:
        if len(match[0]) == 2:
            return match[0]
        properties.append(match[0])
        return chr(_DISGUISE + len(properties) - 1)

    try:
        tree = _parser.parse(_PROPERTY.sub(disguise, python_syntax(pattern)))
        writer = _Writer(in_json, properties)
        text = writer.sequence(list(tree), tree.state.flags, first=True, last=True)
    except (re.error, regex.error, RecursionError, OverflowError, ValueError) as error:
        raise UnreadablePatternError(str(error)) from error
    return Translation(text or "(?:)", tree.getwidth()[0], writer.counts_runs, tuple(writer.dropped))


class _Writer:
    def __init__(self, in_json: bool, properties: list[str]) -> None:
        self.in_json = in_json
        self.properties = properties
        self.dropped: dict[str, None] = {}
        self.groups: dict[int, list[Any]] = {}
        self.copies = 0
        self.counts_runs = False
        self.anything = f"{JSON_CHARACTER}*" if in_json else "(?s:.*)"
        self.padding = self.anything if in_json else ""

    def sequence(self, items: list[Any], flags: int, first: bool = False, last: bool = False) -> str:
        """`first` and `last` say that nothing of the pattern comes before or after these items."""
        items = [item for item in items if not self._is_dropped(item)]
        before, after = self.padding if first else "", self.padding if last else ""
        while first and items and _is_anchor(items[0], "AT_BEGINNING"):
            items, before = items[1:], ""
        while last and items and _is_anchor(items[-1], "AT_END"):
            items, after = items[:-1], ""
        parts = []
        for index, item in enumerate(items):
            # An anchor inside a group at either end leaves the padding to each of the group's branches.
            opens = index == 0 and bool(before) and _holds_anchor(item)
            closes = index == len(items) - 1 and bool(after) and _holds_anchor(item)
            before, after = "" if opens else before, "" if closes else after
            parts.append(self._item(item, flags, opens, closes))
        return before + "".join(parts) + after

    def _is_dropped(self, item: Any) -> bool:
        if item[0].name in ("ASSERT", "ASSERT_NOT", "FAILURE"):
            self.dropped["look-around in the pattern"] = None
        elif item[0].name == "AT" and "BOUNDARY" in item[1].name:
            self.dropped["a word boundary in the pattern"] = None
        else:
            return False
        return True

    def _item(self, item: Any, flags: int, first: bool, last: bool) -> str:
        kind, value = item[0].name, item[1]
        if kind == "SUBPATTERN":
            self.groups[value[0]] = list(value[3])
            return f"(?:{self.sequence(list(value[3]), (flags | value[1]) & ~value[2], first, last)})"
        if kind == "BRANCH":
            return f"(?:{'|'.join(self.sequence(list(branch), flags, first, last) for branch in value[1])})"
        if kind == "ATOMIC_GROUP":
            return f"(?:{self.sequence(list(value), flags)})"
        if kind.endswith("_REPEAT"):
            low, high, body = value
            self.counts_runs |= _FEW_RUNS < high < _parser.MAXREPEAT and body.getwidth()[1] > _LONG_RUN
            return (
                f"(?:{self.sequence(list(body), flags)}){{{low},{'' if high == _parser.MAXREPEAT else high}}}"
            )
        if kind == "AT":
            return ""
        if kind in ("LITERAL", "NOT_LITERAL", "ANY", "IN"):
            return self._characters(kind, value, flags)
        self.dropped["a back-reference in the pattern"] = None
        if kind == "GROUPREF" and value in self.groups and self.copies < _MAX_COPIES:
            self.copies += 1
            return f"(?:{self.sequence(self.groups[value], flags)})"
        return self.anything

    def _characters(self, kind: str, value: Any, flags: int) -> str:
        if kind == "LITERAL" and value < _DISGUISE and not flags & re.IGNORECASE:
            return _encoded(chr(value)) if self.in_json else self._character(value)
        if kind == "ANY":
            members = r"\s\S" if flags & re.DOTALL else r"^\n\r\u2028\u2029" if self.in_json else r"^\n"
        elif kind == "IN":
            wide = value[0][0].name == "NEGATE"
            members = "".join(self._member(name.name, member, wide) for name, member in value)
        else:
            members = ("^" if kind == "NOT_LITERAL" else "") + self._character(value)
        text = _class_in_json(f"[{members}]") if self.in_json else f"[{members}]"
        if flags & re.IGNORECASE:  # the letters of an escape keep their case
            text = re.sub(r"^\(\?:(\[.*\])", r"(?:(?i:\1)", text) if self.in_json else f"(?i:{text})"
        return text

    def _member(self, kind: str, value: Any, wide: bool) -> str:
        if kind == "NEGATE":
            return "^"
        if kind == "RANGE":
            return f"{self._character(value[0])}-{self._character(value[1])}"
        if kind != "CATEGORY":
            return self._character(value)
        wide = wide or (value.name == "CATEGORY_WORD" and not self.in_json)
        return (_WIDE_CATEGORIES if wide else _CATEGORIES)[value.name]

    def _character(self, code: int) -> str:
        if 0 <= code - _DISGUISE < len(self.properties):
            return self.properties[code - _DISGUISE]
        return _spelled(chr(code))


def _spelled(character: str) -> str:
    if character.isascii():
        return character if character.isalnum() else rf"\x{ord(character):02X}"
    return rf"\U{ord(character):08X}"


def _encoded(character: str) -> str:
    return "".join(map(_spelled, json.dumps(character, ensure_ascii=False)[1:-1]))


@lru_cache(maxsize=1024)
def _class_in_json(characters: str) -> str:
    members = regex.compile(characters, flags=regex.VERSION1)
    # Where a model could mean \u00e9, a \u that leads only to control characters would be a trap.
    offered = _SHORT_ESCAPES if members.search("aé") else _ESCAPED_IN_JSON
    if not members.search(_ESCAPED_IN_JSON):
        return f"(?:{characters})"
    escaped = dict.fromkeys(members.findall(offered))
    return "(?:" + "|".join([rf'[{characters}&&[^"\\\x00-\x1F]]', *map(_encoded, escaped)]) + ")"


def _is_anchor(item: Any, side: str) -> bool:
    return bool(item[0].name == "AT" and item[1].name.startswith(side))


def _holds_anchor(item: Any) -> bool:
    kind, value = item[0].name, item[1]
    bodies = [value[3]] if kind == "SUBPATTERN" else value[1] if kind == "BRANCH" else []
    return any(inner[0].name == "AT" or _holds_anchor(inner) for body in bodies for inner in body)
