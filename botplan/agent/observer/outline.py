"""What the observer's model is told of a result: its tables and columns, and a few telling values."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from botplan.agent.observer.tables import Table
from botplan.core.text import shorten, to_json
from botplan.core.words import keywords

_MOST_TABLES = 6
_SAMPLED_ROWS = 300
_FEW_KINDS = 5
_LONGEST_VALUE = 40
_ROOT_LENGTH = 5  # words that begin alike, as "directed" and "Director" do, count as related


def roots(text: str) -> set[str]:
    return {word[:_ROOT_LENGTH] for word in keywords(text)}


class Outline:
    """Where not all fits the budget, the columns that share least with the query are left out."""

    def __init__(self, tables: list[Table], query: str, budget: int, count: Callable[[str], int]) -> None:
        self._asked = roots(query)
        hints = {(t.name, column): self._hint(t, column) for t in tables for column in t.columns}
        worth = {
            (table.name, column): self._worth(table, column, hints[table.name, column][1])
            for table in tables
            for column in table.columns
        }
        likeliest = sorted(
            tables,
            key=lambda t: -max(worth[t.name, c] for c in t.columns) - 4 * len(roots(t.name) & self._asked),
        )
        self.tables = {
            table.name: table for table in tables if any(table is t for t in likeliest[:_MOST_TABLES])
        }
        self.columns: dict[str, list[str]] = {}
        ranked = sorted((key for key in worth if key[0] in self.tables), key=lambda key: -worth[key])
        shown: set[tuple[str, str]] = set()
        for name, column in ranked:
            cost = count(f" {column}{hints[name, column][0]},")
            cost += 0 if name in self.columns else count(_heading(self.tables[name])) + 1
            if cost <= budget:
                budget -= cost
                self.columns.setdefault(name, []).append(column)
                shown.add((name, column))
        self.text = "\n".join(
            _heading(table) + ", ".join(c + hints[name, c][0] for c in table.columns if (name, c) in shown)
            for name, table in self.tables.items()
            if name in self.columns
        )

    def is_named(self, column: str) -> bool:
        """Whether the query names this column in full."""
        return bool(own := roots(column)) and own <= self._asked

    def _worth(self, table: Table, column: str, has_asked_value: bool) -> float:
        sample = next(row[column] for row in table.rows if row.get(column) is not None)
        is_link = isinstance(sample, str) and sample.startswith(("/", "http"))
        return (
            3 * bool(roots(column) & self._asked)
            + 3 * has_asked_value
            + 2 * (column in table.naming)
            - is_link
            - isinstance(sample, bool) / 2
            - column.count(".") / 2
        )

    def _hint(self, table: Table, column: str) -> tuple[str, bool]:
        """Values to filter by, and whether the query mentions them."""
        if len(table.rows) == 1:
            return "", False
        kinds = text_values(table, column, _SAMPLED_ROWS)
        recurs = 0 < len(kinds) * 3 <= kinds.total() * 2
        related = sorted(
            (value for value in kinds if recurs and (own := roots(value)) and own <= self._asked), key=len
        )
        if related:
            return f" ({quoted(related[:2])})", True
        if (
            recurs
            and len(kinds) <= _FEW_KINDS
            and not roots(column).isdisjoint(self._asked | {"statu", "state"})
        ):
            return f" ({quoted(kinds)})", False
        return "", False


def text_values(table: Table, column: str, most_rows: int | None = None) -> Counter[str]:
    cells: Iterable[Any] = (row.get(column) for row in table.rows[:most_rows])
    return Counter(cell for cell in cells if isinstance(cell, str) and 0 < len(cell) <= _LONGEST_VALUE)


def quoted(values: Iterable[Any]) -> str:
    texts = (value if isinstance(value, str) else to_json(value) for value in values)
    return ", ".join("'" + re.sub(r"[\s']+", " ", shorten(text, _LONGEST_VALUE)) + "'" for text in texts)


def _heading(table: Table) -> str:
    return f"{table.name} ({len(table.rows)} row{'s' * (len(table.rows) != 1)}): "
