"""Carrying out a pick. Every value that comes out was copied from the result, or computed by code."""

import math
import operator
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from botplan.agent.observer.excerpts import excerpt
from botplan.agent.observer.picks import Condition, Pick, PickError
from botplan.agent.observer.tables import Row, Table
from botplan.core.text import to_json
from botplan.core.words import Ranker, fold, keywords

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_SHORT_CELL = 80  # characters
_SAMPLE_ROWS = 5  # shown of rows that do not all fit


def select_rows(pick: Pick, table: Table) -> list[Row]:
    """All rows that meet the conditions, in the pick's order."""
    rows = table.rows
    for condition in pick.conditions:
        rows = rows_meeting(condition, rows)
    if pick.order:
        keyed = [(key, row) for row in rows if (key := _sort_key(row.get(pick.order))) is not None]
        keyed.sort(key=lambda pair: pair[0], reverse=pick.descending)
        rows = [row for _, row in keyed] + [row for row in rows if _sort_key(row.get(pick.order)) is None]
    return rows


def best_matching(rows: Sequence[Row], query: str) -> list[Row]:
    scores = Ranker([keywords(to_json([*row.values()])) for row in rows]).scores(keywords(query))
    return [rows[index] for index in sorted(range(len(rows)), key=lambda index: -scores[index])]


def rows_meeting(condition: Condition, rows: Sequence[Row]) -> list[Row]:
    def having(test: Callable[[Any], bool]) -> list[Row]:
        return [row for row in rows if any(map(test, _each(row.get(condition.column))))]

    number, text = _number(condition.value), fold(condition.value)
    if compare := COMPARISONS.get(condition.operator):

        def holds(cell: Any) -> bool:
            if number is not None and (own := _number(cell)) is not None:
                return bool(compare(own, number))
            # Only as far as the value goes, so that a date can be compared with a year.
            return isinstance(cell, str) and bool(cell) and bool(compare(fold(cell)[: len(text)], text))

        return having(holds)
    if condition.operator == "like":
        return having(lambda cell: _is_like(_text(cell), text))
    equal = having(lambda cell: _text(cell) == text or (number is not None and _number(cell) == number))
    if condition.operator == "=":
        return equal
    excluded = set(map(id, equal))
    return [row for row in rows if id(row) not in excluded]


def summarized(pick: Pick, rows: Sequence[Row]) -> Row:
    if pick.summary == "count":
        return {"count": len(rows)}
    (column,) = pick.columns
    numbers = [number for row in rows if (number := _number(row.get(column))) is not None]
    if not numbers:
        raise PickError(f"{column} holds no numbers")
    total = sum(numbers) if all(isinstance(number, int) for number in numbers) else math.fsum(numbers)
    if pick.summary == "sum":
        return {f"sum of {column}": round(total, 8)}
    return {f"average {column}": float(f"{total / len(numbers):.6g}")}


def fitting_rows(
    rows: Sequence[Row], columns: Sequence[str], query: str, budget: int, count: Callable[[str], int]
) -> list[Row]:
    """The first rows that fit, in these columns. At least one, with its longest values cut if need be."""
    shown: list[Row] = []
    left = budget
    for row in rows:
        cells = {name: _named(row[name]) for name in columns if row.get(name) not in (None, "")}
        cells = _within(cells, query, budget // min(len(rows), 3), count)
        left -= count(to_json(cells)) + 1
        if left < 0 and shown:
            return shown[:_SAMPLE_ROWS]
        shown.append(cells)
    return shown


def _named(cell: Any) -> Any:
    """Of a long list of records inside a cell, only what says which they are."""
    if not isinstance(cell, list) or not all(isinstance(item, dict) for item in cell):
        return cell
    naming = Table("", cell).naming if len(to_json(cell)) > _SHORT_CELL else []
    return [{name: item.get(name) for name in naming} for item in cell] if naming else cell


def _within(cells: Row, query: str, budget: int, count: Callable[[str], int]) -> Row:
    sizes = {name: count(to_json({name: value})[: budget * 16]) for name, value in cells.items()}
    fitted = {}
    for place, name in enumerate(sorted(cells, key=sizes.__getitem__)):
        share = budget // (len(cells) - place)
        # A value without spaces is an id, an address or a number, and of no use unless it is whole.
        is_one_word = " " not in to_json(cells[name]) and sizes[name] <= budget
        is_whole = sizes[name] <= max(share, 24) or is_one_word
        fitted[name] = cells[name] if is_whole else excerpt(cells[name], query, max(share - 4, 24), count)
        budget -= sizes[name] if is_whole else share
    return {name: fitted[name] for name in cells}


def _each(cell: Any) -> list[Any]:
    return cell if isinstance(cell, list) else [cell]


def _text(cell: Any) -> str:
    return fold(cell if isinstance(cell, str) else to_json(cell))


def _is_like(text: str, pattern: str) -> bool:
    position = 0
    for piece in pattern.split("%"):
        position = text.find(piece, position)
        if position < 0:
            return False
        position += len(piece)
    return True


def _number(cell: Any) -> int | float | None:
    if isinstance(cell, str) and len(cell) < 40:
        with suppress(ValueError):
            cell = int(cell) if cell.lstrip("-").isdigit() else float(cell)
    is_number = isinstance(cell, int | float) and not isinstance(cell, bool) and abs(cell) < 1e300
    return cell if is_number else None


def _sort_key(cell: Any) -> tuple[int, Any] | None:
    if cell is None or cell == "":
        return None
    number = _number(cell)
    return (1, _text(cell)) if number is None else (0, number)
