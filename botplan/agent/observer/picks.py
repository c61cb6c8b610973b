"""A pick: which columns and rows of a table are wanted.

It is written like a small SQL query, since every model has seen those. It is only ever read as data.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from botplan.agent.observer.outline import Column, Outline, quoted
from botplan.engines.constraints import Regex

_MOST_COLUMNS = 5
_MOST_TESTS = 3
_LONGEST_PICK = 1000
_NAME = r"[\w.]+"
_VALUE = r"'(?:[^']|'')*'|\"[^\"]*\"|-?\d+(?:\.\d+)?|true|false"
_TEST = rf"({_NAME}) ?(=|!=|<>|<=|>=|<|>|(?<= )LIKE(?= )) ?({_VALUE})"
_PICK = re.compile(
    rf"SELECT (?P<wanted>.+?) FROM (?P<table>{_NAME})(?: WHERE (?P<tests>{_TEST}(?: AND {_TEST})*))?"
    rf"(?: ORDER BY (?P<order>{_NAME})(?: (?P<direction>ASC|DESC))?)?(?: LIMIT (?P<limit>\d{{1,6}}))?",
    re.IGNORECASE,
)
_SUMMARY = re.compile(rf"(COUNT|SUM|AVG|MIN|MAX)\((\*|{_NAME})\)", re.IGNORECASE)


class PickError(Exception):
    """Why a pick cannot be used, in words for the model."""


@dataclass(frozen=True)
class Condition:
    column: str
    operator: str
    value: str

    def __str__(self) -> str:
        return f"{self.column} {self.operator} {self.value}"


@dataclass(frozen=True)
class Pick:
    table: str
    columns: tuple[str, ...] = ()
    conditions: tuple[Condition, ...] = ()
    order: str = ""
    descending: bool = False
    limit: int | None = None
    summary: str = ""  # count, sum or avg, of the first column

    @property
    def mentioned(self) -> list[str]:
        names = [*self.columns, *(condition.column for condition in self.conditions), self.order]
        return list(dict.fromkeys(filter(None, names)))


def grammar(outline: Outline) -> Regex:
    """Every pick over the outline's columns, without its first word."""
    forms = []
    for table, columns in outline.shown.items():
        column = _any_of(column.name for column in columns)
        listed = f"{column}(?:, {column}){{0,{_MOST_COLUMNS - 1}}}"
        source = f" FROM {_any_of([table])}"
        if len(outline.tables[table].rows) == 1:
            forms.append(listed + source)
            continue
        if test := "|".join(_conditions(columns)):
            source += f"(?: WHERE (?:{test})(?: AND (?:{test})){{0,{_MOST_TESTS - 1}}})?"
        forms.append(rf"(?:COUNT\(\*\)|(?:SUM|AVG|MIN|MAX)\({column}\)){source}")
        forms.append(rf"(?:\*|{listed}){source}(?: ORDER BY {column}(?: ASC| DESC)?)?(?: LIMIT [1-9][0-9]?)?")
    return Regex(f" (?:{'|'.join(forms)});")


def _conditions(columns: Sequence[Column]) -> Iterator[str]:
    """Left free, a small model tests a name from the request against whatever column comes to mind."""
    text, number = r"'[^'\n]{1,60}'", r"-?[0-9]{1,15}(?:\.[0-9]{1,6})?"
    for column in columns:
        name = _any_of([column.name])
        if isinstance(column.example, bool):
            yield f"{name} = (?:true|false)"
        elif re.match(r"-?\d", str(column.example)):
            yield f"{name} [<>]=? (?:{number}|'[0-9][^'\\n]{{0,30}}')"
        if column.mentioned:
            yield f"{name} !?= {_any_of(quoted([value]) for value in column.mentioned)}"
        elif column.kinds and column.hint:
            yield f"{name} !?= {text}"
        if column.codes:
            written = [*(quoted([code]) for code in column.codes), *filter(str.isdigit, column.codes)]
            yield f"{name} !?= {_any_of(written)}"
        if column.contains:
            yield f"{name} LIKE {_any_of(quoted([f'%{word}%']) for word in column.contains)}"


def _any_of(texts: Iterable[str]) -> str:
    escaped = (re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text) for text in texts)
    return f"(?:{'|'.join(escaped)})"


def parse_pick(text: str) -> Pick:
    text = " ".join(text[:_LONGEST_PICK].split()).strip("`; ")
    found = _PICK.fullmatch(text if text.upper().startswith("SELECT ") else f"SELECT {text}")
    if not found:
        raise PickError("use only SELECT, FROM, WHERE with AND, ORDER BY and LIMIT")
    conditions = tuple(
        Condition(column, operator.lower().replace("<>", "!="), _unquoted(value))
        for column, operator, value in re.findall(_TEST, found["tests"] or "", re.IGNORECASE)
    )
    if summary := _SUMMARY.fullmatch(found["wanted"]):
        kind, column = summary[1].lower(), summary[2]
        if kind == "count":
            return Pick(found["table"], (), conditions, summary=kind)
        if kind in ("min", "max"):  # the whole row is of more use than the bare value
            return Pick(found["table"], (column,), conditions, column, kind == "max", 1)
        return Pick(found["table"], (column,), conditions, summary=kind)
    return Pick(
        found["table"],
        tuple(name.strip() for name in found["wanted"].split(",") if name.strip() != "*"),
        conditions,
        found["order"] or "",
        (found["direction"] or "").upper() == "DESC",
        int(found["limit"]) if found["limit"] else None,
    )


def _unquoted(value: str) -> str:
    return value[1:-1].replace("''", "'") if value[0] in "'\"" else value
