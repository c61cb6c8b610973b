"""The values that a request spells out, and which of them no call has used."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from botplan.agent.checks import dates, numbers, units
from botplan.agent.checks.codes import stands_for_something_in
from botplan.core.words import keywords

Kind = Literal["quoted", "list", "day", "time", "code", "number", "name"]

_LONGEST_REQUEST = 4000  # characters; what is longer is a document, not a list of values
_WORD = r"[A-ZÀ-Þ][^\W_]*(?:[-&][^\W_]+)*"
_VALUE = re.compile(
    r"""(?<!\w)(?P<quoted>"[^"\n]{1,80}"|“[^”\n]{1,80}”|'[^'\n]{1,80}')(?!\w)"""
    r"|(?P<list>\[[^\[\]\n]{1,200}\]|\([-\d., ]+,[-\d., ]+\))"
    rf"|\b(?P<day>\d{{4}}-\d\d-\d\d(?:T[\d:]+)?|(?i:{dates.NAMED_DAY}))\b"
    r"|\b(?P<time>\d\d?(?::\d\d)? ?(?i:[ap]m)|\d\d?:\d\d)\b"
    r"|(?<![\w.])(?P<code>[\w.+-]{1,64}@[\w.-]+\w|[A-Za-z]+-?\d[\w-]*|\d{3,}-\d{4,})"
    r"|(?<![\w.^])(?P<number>-?\d+(?:,\d{3})*(?:\.\d+)?)(?![\^\d]|st\b|nd\b|rd\b|th\b)"
    rf"|(?<=[^.?!:\s\"] )(?P<name>(?!I\b){_WORD}(?: (?:of (?:the )?)?(?!{dates.MONTH} \d){_WORD}(?![-\w]))*"
    r"(?:, [A-Z]{2}\b| \d{1,2}\b(?![.,:]\d| ?[ap]m\b))?)"
)


@dataclass(frozen=True)
class Given:
    kind: Kind
    start: int
    end: int
    text: str

    @property
    def value(self) -> Any:
        if self.kind == "number":
            number = float(self.text.replace(",", ""))
            return int(number) if number.is_integer() else number
        return self.text[1:-1] if self.kind == "quoted" else self.text


class GivenValues:
    def __init__(self, request: str, now: datetime) -> None:
        self._request, self._now = request, now
        matches = _VALUE.finditer(request if len(request) <= _LONGEST_REQUEST else "")
        self.all = [Given(match.lastgroup, *match.span(), match[0]) for match in matches]  # type: ignore[arg-type]

    def used_by(self, data: Any) -> list[Given]:
        leaves = list(scalars(data))
        return [given for given in self.all if self._is_among(given, leaves)]

    def unused_by(self, data: Any) -> list[Given]:
        used = self.used_by(data)
        return [given for given in self.all if given not in used]

    def _is_among(self, given: Given, leaves: list[Any]) -> bool:
        texts = [leaf for leaf in leaves if isinstance(leaf, str)]
        whole = " ".join(map(str, leaves))
        if given.kind in ("number", "list"):
            known = {abs(number) for number in numbers.written_numbers(whole)}
            stated = [abs(number) for number in numbers.written_numbers(given.text.replace(",", ", "))]
            if given.kind == "list":
                return {*stated} <= known and {*filter(str.isalpha, keywords(given.text))} <= {
                    *keywords(whole)
                }
            with_unit = self._request[given.start : given.end + 16]
            readings = {abs(given.value) * 10**power for power in (-2, 0, 2, 3, 6, 9)}
            return any(numbers.is_among(n, known) for n in readings | units.converted_numbers(with_unit))
        if given.kind == "day":
            days = [str(day) for mention in dates.day_mentions(given.text, self._now) for day in mention.days]
            if any(day[4:] in whole for day in days):
                return True
        if given.kind == "time":
            moments = dates.mentioned_times(given.text)
            in_parts = any({moment.hour, moment.minute} <= {0, *leaves} for moment in moments)
            return in_parts or not moments.isdisjoint(dates.mentioned_times(whole))
        own = set(keywords(given.text))
        if any(own <= set(keywords(text)) for text in [*texts, *([whole] if given.kind == "day" else [])]):
            return True
        is_inside = (bool(part := set(keywords(text))) and part <= own for text in texts)
        return any(is_inside) or any(stands_for_something_in(text, given.text) for text in texts)


def scalars(data: Any) -> Iterator[Any]:
    """The texts and numbers in JSON data, without its keys."""
    waiting: list[Iterable[Any]] = [[data]]
    while waiting:
        for item in waiting.pop():
            if isinstance(item, dict | list):
                waiting.append(item.values() if isinstance(item, dict) else item)
            elif item is not None and not isinstance(item, bool):
                yield item
