"""YAML whose values remember their line."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NoReturn

import yaml

from botplan.core.errors import BotplanError
from botplan.core.files import read_text
from botplan.core.text import shorten

MAX_BYTES = 2_000_000
MAX_DEPTH = 40
MAX_VALUES = 200_000  # with aliases expanded

_WORDS = {"true": True, "false": False, "null": None, "~": None, "": None}
_WHOLE = re.compile(r"-?(0|[1-9][0-9]{0,17})")
_FRACTION = re.compile(r"-?[0-9]{1,18}\.[0-9]+|-?[0-9]+(\.[0-9]+)?[eE][-+]?[0-9]{1,2}")


@dataclass(frozen=True)
class YamlValue:
    """`data` is a scalar, a list of YamlValues, or a dict of them. A dict's values have their key's line."""

    data: Any
    path: Path
    line: int
    size: int = 1
    depth: int = 0

    @property
    def place(self) -> str:
        return f"{self.path}, line {self.line}"

    def fail(self, cause: str) -> NoReturn:
        raise BotplanError(f"{self.place}: {cause}")

    def _expected(self, what: str) -> NoReturn:
        names = {dict: "keys and values", list: "a list", type(None): "nothing"}
        self.fail(f"expected {what}, but found {names.get(type(self.data)) or shorten(repr(self.data), 60)}.")

    def plain(self) -> Any:
        if isinstance(self.data, dict):
            return {key: value.plain() for key, value in self.data.items()}
        return [item.plain() for item in self.data] if isinstance(self.data, list) else self.data

    def text(self) -> str:
        if isinstance(self.data, dict):
            self.fail("expected text, but found keys and values. Quote text that holds ': ' or '{'.")
        if isinstance(self.data, list | bool | None) or not str(self.data).strip():
            self._expected("text")
        return str(self.data).strip()

    def flag(self) -> bool:
        if not isinstance(self.data, bool):
            self._expected("true or false")
        return self.data

    def number(self) -> float:
        number = _scalar(self.data.strip()) if isinstance(self.data, str) else self.data
        if isinstance(number, bool) or not isinstance(number, int | float):
            self._expected("a number")
        return number

    def items(self) -> list["YamlValue"]:
        """A list's items. A lone value counts as a list of one."""
        if isinstance(self.data, list):
            return self.data
        return [] if self.data is None else [self]

    def fields(self, known: Collection[str] | None = None, kind: str = "key") -> dict[str, "YamlValue"]:
        if not isinstance(self.data, dict):
            self._expected("keys and values")
        for key, value in self.data.items():
            if known is not None:
                value.among(key, known, kind)
        return self.data

    def choice(self, known: Collection[str], kind: str) -> Any:
        return self.among(self.text(), known, kind)

    def among(self, word: str, known: Collection[str], kind: str) -> str:
        if word not in known:
            close = difflib.get_close_matches(word.lower()[:100], known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known) or 'none'}."
            self.fail(f"unknown {kind} {shorten(word, 60)!r}. {hint}")
        return word


def read_document(path: Path) -> YamlValue:
    text = read_text(path, MAX_BYTES)
    try:
        return _Builder(path, yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader))).document()
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        started = f" ({error.context} from line {error.context_mark.line + 1})" if error.context_mark else ""
        hint = "Indent with spaces, and quote text that holds ': ', '#', '?' or brackets."
        raise BotplanError(f"{path}, line {line}: not valid YAML: {error.problem}{started}. {hint}") from None
    except yaml.reader.ReaderError as error:
        line = text.count("\n", 0, max(text.find(chr(error.character)), 0)) + 1
        raise BotplanError(f"{path}, line {line}: remove the control character there.") from None


def _scalar(text: str) -> Any:
    """As in YAML 1.2, so that `off`, `18:40` and `0042` stay text."""
    if text.lower() in _WORDS:
        return _WORDS[text.lower()]
    if _WHOLE.fullmatch(text):
        return int(text)
    return float(text) if _FRACTION.fullmatch(text) else text


class _Builder:
    def __init__(self, path: Path, events: Iterator[Any]) -> None:
        self._path = path
        self._events = events
        self._anchors: dict[str, YamlValue] = {}

    def document(self) -> YamlValue:
        starts = (event for event in self._events if isinstance(event, yaml.DocumentStartEvent))
        documents = (self._value(next(self._events), 0) for _ in starts)
        first, *others = [one for one in documents if one.data is not None] or [
            YamlValue(None, self._path, 1)
        ]
        if others:
            others[0].fail("a second YAML document starts here. Put it in a file of its own.")
        return first

    def _value(self, event: Any, level: int) -> YamlValue:
        here = YamlValue(None, self._path, event.start_mark.line + 1)
        if level > MAX_DEPTH:
            here.fail(f"nested more than {MAX_DEPTH} levels deep.")
        if isinstance(event, yaml.AliasEvent):
            return self._anchors[here.among(str(event.anchor), self._anchors, "anchor")]
        if event.tag:
            here.fail(f"the tag {event.tag} is not supported. Quote text that starts with '!'.")
        if isinstance(event, yaml.ScalarEvent):
            value = YamlValue(event.value if event.style else _scalar(event.value), here.path, here.line)
        else:
            value = self._collection(event, here, level)
        if event.anchor:
            self._anchors[event.anchor] = value
        return value

    def _collection(self, start: Any, here: YamlValue, level: int) -> YamlValue:
        children = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            children.append(self._value(event, level + 1))
        size = 1 + sum(child.size for child in children)
        depth = 1 + max((child.depth for child in children), default=0)
        if size > MAX_VALUES or depth > MAX_DEPTH:
            here.fail(f"this holds more than {MAX_VALUES:,} values or {MAX_DEPTH} levels. Split the file.")
        if isinstance(start, yaml.SequenceStartEvent):
            return YamlValue(children, here.path, here.line, size, depth)
        fields = {}
        for key, child in zip(children[::2], children[1::2], strict=True):
            if key.text() in fields:
                key.fail(f"the key {key.text()!r} appears twice. Remove one.")
            fields[key.text()] = YamlValue(child.data, here.path, key.line, child.size, child.depth)
        return YamlValue(fields, here.path, here.line, size, depth)
