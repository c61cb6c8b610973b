"""The queries that a model may write over an outline.

Left free, a small model tests a word of the request against whatever column comes to mind. So a condition
holds only a value that its column has, or that the request gives.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime, time

from botplan.engines.constraints import Regex
from botplan.language import moments_named, role_of_name, unit_of_time
from botplan.tables.columns import comparable
from botplan.tables.outline import Heading, Outline, quoted

_MOST_COLUMNS = 5
_MOST_TESTS = 4
_NUMBER = r"-?[0-9]{1,15}(?:\.[0-9]{1,6})?"
_DAY = "'[0-9]{4}(?:-[0-9]{2}(?:-[0-9]{2})?)?'"
_MOMENT = "'[0-9]{4}(?:-[0-9]{2}(?:-[0-9]{2}(?:[ T][0-9]{2}:[0-9]{2}(?::[0-9]{2})?)?)?)?'"
_LIMIT = "(?: LIMIT [1-9][0-9]?(?: OFFSET [0-9]{1,2})?)?"


@dataclass(frozen=True)
class Scope:
    """What the request leaves room for."""

    is_of_a_day: bool = False  # it is about the rows of a day or a week, so the only bound is "from today on"
    may_limit: bool = True
    may_rank_by_id: bool = False  # where rows have dates, "the first" is the earliest, whatever its id


def query_grammar(outline: Outline, today: date, scope: Scope) -> Regex:
    """What follows the word SELECT. A bare `*` asks for the result as it is."""
    forms = [form for headings in outline.shown.values() for form in _forms(headings, today, scope)]
    return Regex(f" {_either([_any_of(['*']), *forms])};")


def _forms(headings: Sequence[Heading], today: date, scope: Scope) -> Iterator[str]:
    def of_kind(*kinds: str) -> list[str]:
        # A column in doubt is offered too, so that the model learns why it cannot be used.
        return [h.column.name for h in headings if h.column.typed.kind in kinds or h.column.typed.doubt]

    table = headings[0].table
    column = _any_of(heading.column.name for heading in headings)
    listed = f"{column}(?:, {column}){{0,{_MOST_COLUMNS - 1}}}"
    source = f" FROM {_any_of([table.name])}"
    if len(table.rows) == 1:
        yield listed + source
        return
    strangers = _strangers(headings, today)
    if tests := [
        test for heading in headings for test in _conditions(heading, strangers, today, scope.is_of_a_day)
    ]:
        source += f"(?: WHERE {_either(tests)}(?: (?:AND|OR) {_either(tests)}){{0,{_MOST_TESTS - 1}}})?"
    summaries, keys = [rf"COUNT\((?:\*|DISTINCT {column})\)"], [column]
    if numbers := of_kind("number"):
        summaries.append(rf"(?:SUM|AVG)\({_any_of(numbers)}\)")
    if ordered := of_kind("number", "date"):
        summaries.append(rf"(?:MIN|MAX)\({_any_of(ordered)}\)")
    if dates := of_kind("date"):
        keys.append(rf"(?:MONTH|YEAR)\({_any_of(dates)}\)")
    names = (heading.column.name for heading in headings)
    ranking = [name for name in names if scope.may_rank_by_id or not dates or role_of_name(name) != "id"]
    summary, key, limit = _either(summaries), _either(keys), _LIMIT * scope.may_limit
    grouped = f" GROUP BY {key}(?: ORDER BY {summary}(?: ASC| DESC)?{_LIMIT})?"
    yield rf"(?:\*|{listed}){source}(?: ORDER BY {_any_of(ranking)}(?: ASC| DESC)?)?{limit}"
    # The largest amount and the latest day would be taken for those of one row.
    second = _either(one for one in summaries if "MIN" not in one)
    ranges = [
        rf"MIN\({name}\), MAX\({name}\)|MAX\({name}\), MIN\({name}\)"
        for name in (_any_of([n]) for n in ordered)
    ]
    yield f"{_either([f'{summary}(?:, {second})?', f'{second}, {summary}', *ranges])}{source}"
    yield f"{key}, {summary}{source}{grouped}"


def _strangers(headings: Sequence[Heading], today: date) -> list[str]:
    """The request's names that the table lacks. They can be asked for, so that "there is none" is found."""
    now = datetime.combine(today, time())

    def is_known(name: str) -> bool:
        word = re.compile(rf"\b{re.escape(comparable(name))}\b")
        return any(
            word.search(comparable(" ".join(heading.mentioned))) or word.search(heading.text)
            for heading in headings
        )

    names = (name for name in headings[0].mentions.names if name not in moments_named(name, now))
    return [name for name in names if not is_known(name)]


def _conditions(heading: Heading, strangers: list[str], today: date, is_of_a_day: bool) -> Iterator[str]:
    name, typed, mentions = _any_of([heading.column.name]), heading.column.typed, heading.mentions
    is_id = heading.column.name in heading.table.naming[:1]
    if None in typed.values:
        yield f"{name} IS (?:NOT )?NULL"
    if typed.kind == "boolean":
        yield f"{name} = (?:true|false)"
    elif typed.kind == "date":
        day = (_MOMENT if mentions.has_time else _DAY) if mentions.has_year else f"'{today.isoformat()}'"
        bound = f">= '{today.isoformat()}'" if is_of_a_day else f"[<>]=? {day}"
        yield f"{name} (?:= {day}|{bound}|BETWEEN {day} AND {day})"
    elif typed.kind == "number":
        # A number in words or in other units is the model's to bring, for a column that is asked about.
        is_a_length = bool(mentions.lengths and unit_of_time(heading.column.name))
        is_free = (heading.is_asked or is_a_length) and not is_id
        given = mentions.numbers + ["0"] * any(value is not None and value <= 0 for value in typed.values)
        if is_free or given:
            number = _NUMBER if is_free else f"-?{_any_of(given)}"
            yield f"{name} (?:[<>]=? {number}|BETWEEN {number} AND {number})"
            yield _among(name, number)
    else:
        texts = heading.text
        strangers = [] if all("@" in value for value in typed.values if value) else strangers
        codes = [c for c in mentions.codes if is_id or heading.is_asked or comparable(c) in texts]
        kinds = heading.kinds if heading.hint or heading.is_asked else []
        if values := [*(heading.mentioned or kinds), *codes, *strangers]:
            yield _among(name, _any_of(quoted([value]) for value in values))
        starts = (word if word in texts else word[:-1] for word in mentions.words)
        if parts := [part for part in starts if len(part) > 2 and part in texts] + strangers:
            yield f"{name} (?:NOT )?LIKE {_any_of(quoted([f'%{part}%']) for part in parts)}"
        if typed.doubt or texts[:1].isdigit():
            yield rf"{name} [<>]=? (?:'[0-9][0-9:./ -]{{0,20}}'|{_any_of([*mentions.numbers, '0'])})"


def _among(name: str, value: str) -> str:
    return rf"{name} (?:!?= {value}|(?:NOT )?IN \({value}(?:, {value}){{0,5}}\))"


def _either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def _any_of(texts: Iterable[str]) -> str:
    return _either(re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text) for text in dict.fromkeys(texts))
