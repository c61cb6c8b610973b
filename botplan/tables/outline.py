"""What a model is told of some tables: their columns, and a few telling values."""

from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cached_property

from botplan.core.words import fold, words
from botplan.tables.columns import Column, each
from botplan.tables.mentions import Mentions
from botplan.tables.table import Table

_MOST_TABLES = 6
_MOST_COMPARED = 2000
_FEW_KINDS, _MOST_KINDS = 5, 30
_LONGEST_VALUE, _LONGEST_HINT = 60, 80


@dataclass(eq=False)
class Heading:
    """A column as it bears on one request."""

    table: Table
    column: Column
    mentions: Mentions

    @cached_property
    def _values(self) -> Counter[str]:
        cells = self.column.cells if len(self.table.rows) > 1 else []
        items = (item for cell in cells for item in each(cell)) if self.column.has_lists else cells
        return Counter(
            v for v in items if isinstance(v, str) and 0 < len(v) <= _LONGEST_VALUE and v.isprintable()
        )

    @cached_property
    def text(self) -> str:
        """All its cells as they are compared, a line each. Empty unless it holds text."""
        typed = self.column.typed
        return "\n".join(filter(None, typed.values)) if typed.kind == "text" else ""

    @cached_property
    def is_asked(self) -> bool:
        return self.mentions.has_any(self.column.name)

    @cached_property
    def mentioned(self) -> list[str]:
        """Its values that the request mentions."""
        near: Iterable[str] = self._values
        if len(self._values) > _MOST_COMPARED:  # then only a literal mention is looked for, which is quick
            text = self.mentions.text
            near = [value for value in near if (value.lower() if value.isascii() else fold(value)) in text]
        return sorted(filter(self._is_mentioned, near), key=len, reverse=True)[:4]

    def _is_mentioned(self, value: str) -> bool:
        """People are spoken of by the name that their address begins with."""
        return self.mentions.has_all(value) or ("@" in value and self.mentions.has_word(*words(value)[:1]))

    @cached_property
    def kinds(self) -> list[str]:
        """All its values, if it sorts the rows into a few kinds."""
        values = self._values
        is_category = len(values) <= _MOST_KINDS and len(values) < values.total()
        return (
            [value for value, _ in values.most_common()]
            if is_category and self.column.typed.kind == "text"
            else []
        )

    @cached_property
    def hint(self) -> str:
        are_few = len(self.kinds) <= _FEW_KINDS and len(quoted(self.kinds)) <= _LONGEST_HINT
        examples = self.mentioned or self.kinds * are_few
        return f" ({quoted(examples)})" if examples else ""

    @cached_property
    def worth(self) -> float:
        name, example = self.column.name, next(cell for cell in self.column.cells if cell is not None)
        is_link = isinstance(example, str) and example.startswith(("/", "http"))
        worth = 3 * (self.is_asked + bool(self.mentioned)) + 2 * (name in self.table.naming) - is_link
        return worth - (isinstance(example, bool) + name.count(".")) / 2


class Outline:
    """Where not all fits the budget, the columns that share least with the request are left out."""

    def __init__(self, tables: list[Table], request: str, budget: int, count: Callable[[str], int]) -> None:
        self.mentions = Mentions(request)
        self.tables = {table.name: table for table in tables}
        self._headings = {
            table.name: [Heading(table, table.column(name), self.mentions) for name in table.filled]
            for table in tables
        }
        ranked = sorted(tables, key=self._worth, reverse=True)
        self.likeliest = next((table for table in ranked if len(table.rows) > 1), ranked[0])
        candidates = [heading for table in ranked[:_MOST_TABLES] for heading in self._headings[table.name]]
        chosen: list[Heading] = []
        for heading in sorted(candidates, key=lambda heading: -heading.worth):
            cost = count(f" {heading.column.name}{heading.hint},")
            if all(other.table is not heading.table for other in chosen):
                cost += count(_title(heading.table)) + 1
            if cost <= budget:
                budget -= cost
                chosen.append(heading)
        kept = {name: [h for h in headings if h in chosen] for name, headings in self._headings.items()}
        self.shown = {name: headings for name, headings in kept.items() if headings}

    @property
    def text(self) -> str:
        return "\n".join(
            _title(self.tables[name]) + ", ".join(heading.column.name + heading.hint for heading in headings)
            for name, headings in self.shown.items()
        )

    @property
    def has_dates(self) -> bool:
        lists = (headings for name, headings in self.shown.items() if len(self.tables[name].rows) > 1)
        return any(heading.column.typed.kind == "date" for headings in lists for heading in headings)

    def by_worth(self, table: Table) -> list[str]:
        return [h.column.name for h in sorted(self._headings[table.name], key=lambda h: -h.worth)]

    def _worth(self, table: Table) -> float:
        return max(h.worth for h in self._headings[table.name]) + 4 * self.mentions.has_any(table.name)


def quoted(values: Iterable[str]) -> str:
    return ", ".join("'" + value.replace("'", "''") + "'" for value in values)


def _title(table: Table) -> str:
    return f"{table.name} ({len(table.rows)} row{'s' * (len(table.rows) != 1)}): "
