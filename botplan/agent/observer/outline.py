"""What the observer's model is told of a result: its tables and columns, and a few telling values."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from botplan.agent.observer.tables import Table
from botplan.core.words import STOP_WORDS, fold, keywords, words

_MOST_TABLES = 6
_MOST_WORDS = 20
_MOST_COMPARED = 2000
_FEW_KINDS, _MOST_KINDS = 5, 30
_LONGEST_VALUE = 60
_ROOT_LENGTH = 5  # words that begin alike, as "directed" and "Director" do, count as related


def roots(text: str) -> set[str]:
    return {word[:_ROOT_LENGTH] for word in keywords(text)}


@dataclass(frozen=True)
class Column:
    table: str
    name: str
    example: object
    mentioned: list[str]  # its values that the query mentions
    contains: list[str]  # the query's words that its texts contain
    codes: list[str]  # the query's numbers and codes that it holds, or could
    kinds: list[str]  # all its values, if it sorts the rows into a few kinds
    hint: str
    worth: float


class Outline:
    """Where not all fits the budget, the columns that share least with the query are left out."""

    def __init__(self, tables: list[Table], query: str, budget: int, count: Callable[[str], int]) -> None:
        self._query, self._asked = query.lower(), roots(query)
        said = (word for word in words(query) if len(word) > 2 and word not in STOP_WORDS)
        self._words = list(dict.fromkeys(word.removesuffix("s") for word in said))[:_MOST_WORDS]
        self._codes = re.findall(r"[\w-]{0,30}\d[\w-]{0,30}", query)[:_MOST_WORDS]
        self.tables = {table.name: table for table in tables}
        self._columns = {
            table.name: [self._column(table, name) for name in table.columns] for table in tables
        }
        ranked = sorted(tables, key=self._worth, reverse=True)
        self.likeliest = next((table for table in ranked if len(table.rows) > 1), ranked[0])
        candidates = [column for table in ranked[:_MOST_TABLES] for column in self._columns[table.name]]
        chosen: list[Column] = []
        for column in sorted(candidates, key=lambda column: -column.worth):
            cost = count(f" {column.name}{column.hint},")
            if all(other.table != column.table for other in chosen):
                cost += count(_heading(self.tables[column.table])) + 1
            if cost <= budget:
                budget -= cost
                chosen.append(column)
        kept = {name: [c for c in columns if c in chosen] for name, columns in self._columns.items()}
        self.shown = {name: columns for name, columns in kept.items() if columns}

    @property
    def text(self) -> str:
        return "\n".join(
            _heading(self.tables[name]) + ", ".join(column.name + column.hint for column in columns)
            for name, columns in self.shown.items()
        )

    def column(self, table: str, name: str) -> Column:
        return next(column for column in self._columns[table] if column.name == name)

    def is_named(self, column: str) -> bool:
        """Whether the query names this column in full."""
        return bool(own := roots(column)) and own <= self._asked

    def _worth(self, table: Table) -> float:
        return max(column.worth for column in self._columns[table.name]) + 4 * len(
            roots(table.name) & self._asked
        )

    def _column(self, table: Table, name: str) -> Column:
        cells = [row[name] for row in table.rows if row.get(name) is not None]
        values = Counter(
            value
            for cell in (cells if len(table.rows) > 1 else ())
            for value in (cell if isinstance(cell, list) else [cell])
            if isinstance(value, str) and 0 < len(value) <= _LONGEST_VALUE and value.isprintable()
        )
        # Among very many values only a literal mention is looked for, which is quick.
        near = (
            values
            if len(values) <= _MOST_COMPARED
            else [value for value in values if value.lower() in self._query]
        )
        mentioned = [value for value in near if (own := roots(value)) and own <= self._asked]
        mentioned = sorted(mentioned, key=lambda value: (-len(roots(value)), len(value)))[:3]
        texts = fold("\n".join(cell for cell in cells if isinstance(cell, str)))
        contains = [word for word in self._words if word in texts]
        is_category = len(values) <= _MOST_KINDS and len(values) * 2 <= values.total()
        kinds = [value for value, _ in values.most_common()] if is_category else []
        is_asked = not roots(name).isdisjoint(self._asked)
        examples = mentioned or kinds * (
            len(kinds) <= _FEW_KINDS and (is_asked or name in ("status", "state"))
        )
        held = set(map(str, cells)) if self._codes and isinstance(cells[0], int | str) else set()
        could_hold = is_asked or name in table.naming[:1]
        codes = [
            c for c in self._codes if c in held or (could_hold and c.isdigit() == str(cells[0]).isdigit())
        ]
        is_link = isinstance(cells[0], str) and cells[0].startswith(("/", "http"))
        worth: float = 3 * (is_asked + bool(mentioned)) + 2 * (name in table.naming) - is_link
        worth -= (isinstance(cells[0], bool) + name.count(".")) / 2
        return Column(
            table.name,
            name,
            cells[0],
            mentioned,
            contains,
            codes,
            kinds,
            f" ({quoted(examples)})" if examples else "",
            worth,
        )


def quoted(values: Iterable[str]) -> str:
    return ", ".join("'" + value.replace("'", "''") + "'" for value in values)


def _heading(table: Table) -> str:
    return f"{table.name} ({len(table.rows)} row{'s' * (len(table.rows) != 1)}): "
