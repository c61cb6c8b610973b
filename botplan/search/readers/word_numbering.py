"""The numbers that Word puts before list items and clauses. The file holds only the rules for them."""

import re
from typing import Any

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_LEVELS = 9
_LARGEST_IN_LETTERS = 4000
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


def value_of(element: Any, *path: str) -> str | None:
    found = None if element is None else element.find("/".join(W + step for step in path))
    return None if found is None else str(found.get(f"{W}val", "1"))


class Numbering:
    """Give it the paragraphs in order."""

    def __init__(self, rules: Any, styles: dict[str | None, Any]) -> None:
        self._styles = styles
        self._lists = {item.get(f"{W}numId"): item for item in rules if item.tag == f"{W}num"}
        self._kinds = {item.get(f"{W}abstractNumId"): item for item in rules if item.tag == f"{W}abstractNum"}
        self._counts: dict[str | None, dict[int, int]] = {}  # lists of one kind go on from each other
        self._begun: set[tuple[str | None, int]] = set()

    def label(self, paragraph: Any) -> str:
        id_, depth = self._property(paragraph, "numId"), _number(self._property(paragraph, "ilvl"), 0)
        if id_ not in self._lists or (level := self._level(id_, depth)) is None:
            return ""
        counts = self._counts.setdefault(value_of(self._lists[id_], "abstractNumId"), {})
        counts[depth] = counts[depth] + 1 if depth in counts else _number(value_of(level, "start"), 0)
        if (id_, depth) not in self._begun:
            self._begun.add((id_, depth))
            restart = value_of(self._lists[id_], f"lvlOverride[@{W}ilvl='{depth}']", "startOverride")
            counts[depth] = _number(restart, counts[depth])
        for deeper in range(depth + 1, _LEVELS):
            if value_of(self._level(id_, deeper), "lvlRestart") != "0":
                counts.pop(deeper, None)
        if value_of(level, "numFmt") in ("bullet", "none"):
            return ""

        def spelled(place: re.Match[str]) -> str:
            other = self._level(id_, at := int(place[1]) - 1)
            count = counts.setdefault(at, _number(value_of(other, "start"), 0))
            return _written(count, "" if value_of(level, "isLgl") == "1" else value_of(other, "numFmt") or "")

        return re.sub(r"%([1-9])", spelled, (value_of(level, "lvlText") or "")[:100]) + " "

    def _property(self, paragraph: Any, name: str) -> str | None:
        """Its own, or else its style's."""
        element, style = paragraph, value_of(paragraph, "pPr", "pStyle")
        for _ in range(_LEVELS):
            if (found := value_of(element, "pPr", "numPr", name)) or not style:
                return found
            element = self._styles.get(style)
            style = value_of(element, "basedOn")
        return None

    def _level(self, id_: str | None, depth: int) -> Any:
        own = self._lists[id_].find(f"{W}lvlOverride[@{W}ilvl='{depth}']/{W}lvl")
        kind = self._kinds.get(value_of(self._lists[id_], "abstractNumId"))
        return own if own is not None or kind is None else kind.find(f"{W}lvl[@{W}ilvl='{depth}']")


def _number(written: str | None, default: int) -> int:
    return int(written) if written and written.isdecimal() and len(written) < 10 else default


def _written(count: int, form: str) -> str:
    if not (form.endswith(("Letter", "Roman")) and 0 < count < _LARGEST_IN_LETTERS):
        return f"{count:02}" if form == "decimalZero" else str(count)
    text = ""
    if form.endswith("Letter"):
        text = chr(ord("a") + (count - 1) % 26) * ((count + 25) // 26)
    else:
        for letters, worth in _ROMAN.items():
            text, count = text + letters * (count // worth), count % worth
    return text.upper() if form.startswith("upper") else text
