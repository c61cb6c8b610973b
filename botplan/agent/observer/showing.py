"""Fitting a query's answer into a budget of tokens, so that ids and names survive."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from botplan.agent.observer.excerpts import excerpt
from botplan.core.text import to_json
from botplan.core.words import Ranker, keywords
from botplan.language.bounds import Bound
from botplan.tables import ROOT, Answer, Outline, Query, Row, Scope, Table

_ADDED_COLUMNS, _COLUMNS_FOR_ALL = 3, 6
_SAMPLE_ROWS = 3  # shown in full, of rows that do not all fit
_MOST_RANKED = 20_000


@dataclass(frozen=True)
class Need:
    """What a result is read for. `keys` are the parameters that other tools require."""

    task: str
    request: str
    keys: frozenset[str]
    budget: int
    now: datetime
    scope: Scope = field(default_factory=Scope)
    time_bound: Bound | None = None

    @property
    def words(self) -> str:
        return f"{self.task}\n{self.request}"


def clipped(text: str, budget: int, count: Callable[[str], int]) -> str:
    if count(text) <= budget:
        return text
    return text[: bisect_right(range(1, len(text)), budget, key=lambda end: count(text[:end] + "…"))] + "…"


class Presenter:
    def __init__(self, outline: Outline, need: Need, count: Callable[[str], int]) -> None:
        self._outline, self._need, self._count = outline, need, count

    def after_whole(self, whole: str, findings: list[str], query: Query, found: Answer) -> str:
        """Empty if the two do not fit together."""
        table = self._outline.tables[query.table]
        columns = [*table.naming, *query.columns] if query.terms or table.naming else table.filled
        rows = found.rows if found.is_summary else [_only(row, columns) for row in found.rows]
        text = "\n".join([whole, *findings, f"Query: {query.text}", to_json(rows)])
        return text if self._count(text) <= self._need.budget else ""

    def alone(self, findings: list[str], query: Query, found: Answer) -> str:
        table = self._outline.tables[query.table]
        lines = [*self._top_record(table), *findings, f"Query: {query.text}"]
        if found.is_summary:
            return self._listing(lines, found.rows, [], found.size)
        settled = {test.column for test in query.where.conditions if test.operator == "="}
        picked = [term.column for term in query.terms] + [c for c in query.columns if c not in settled]
        columns = self._columns(table, picked) + self._outline.by_worth(table)[:_COLUMNS_FOR_ALL] * (
            not query.terms
        )
        rows = [_only(row, columns) for row in found.rows]
        if not query.terms and self._fits([*lines, to_json(found.rows[: self._need.budget])], 20):
            rows = found.rows
        return self._listing(lines, rows, table.naming, found.size if query.summaries else found.matched)

    def without_query(self, data: Any, findings: list[str]) -> str:
        table, words, budget = self._outline.likeliest, self._need.words, self._need.budget
        if len(table.rows) < 2:
            lines = [*findings, excerpt(data, words, budget - self._count("\n".join(findings)), self._count)]
            return clipped("\n".join(lines), budget, self._count)
        rows = table.rows[:_MOST_RANKED]
        scores = Ranker([keywords(to_json([*row.values()])[:1000]) for row in rows]).scores(keywords(words))
        places = sorted(range(len(rows)), key=lambda place: -scores[place])
        # A long list after "no rows" would be taken for the rows that were asked for.
        places = places[: 1 if findings else budget]
        columns = self._columns(table, []) + self._outline.by_worth(table)[:_COLUMNS_FOR_ALL]
        lines = [*self._top_record(table), *findings, f"Unfiltered rows of {table.name}, best match first:"]
        return self._listing(lines, [_only(rows[p], columns) for p in places], table.naming, len(table.rows))

    def _columns(self, table: Table, picked: list[str]) -> list[str]:
        needed = [name for name in table.filled if name in self._need.keys]
        named = [name for name in table.filled if self._outline.mentions.has_all(name)]
        return [*table.naming, *picked, *needed[:_ADDED_COLUMNS], *named[:_ADDED_COLUMNS]]

    def _top_record(self, queried: Table) -> list[str]:
        top, share = self._outline.tables.get(ROOT), self._need.budget // 4
        if top is None or top is queried or len(top.rows) > 1:
            return []
        row = _only(top.rows[0], [name for name in top.filled if name not in self._outline.tables])
        if self._count(to_json(row)[: share * 20]) > share:
            row = self._within(_only(row, self._columns(top, ["notes"])), share)
        return [to_json(row)] if row else []

    def _listing(self, lines: list[str], rows: list[Row], naming: Sequence[str], total: int) -> str:
        """All rows, or else the first few and then what names as many of the rest as fit."""
        budget = self._need.budget
        room = budget - self._count("\n".join(lines)) - 20
        rows, share = rows[:budget], room // max(min(len(rows), _SAMPLE_ROWS), 1)
        first = [self._within(row, share) for row in rows[:_SAMPLE_ROWS]] + rows[_SAMPLE_ROWS:]
        key = naming[0] if naming else ""

        def text(full: int, named: int) -> list[str]:
            rest = [f"Next, by {key}: {to_json([row.get(key) for row in rows[full:named]])}"] * (named > full)
            hidden = [f"({total - named} of {total} rows not shown)"] * (total > named)
            return [*lines, to_json(first[:full]), *rest, *hidden]

        def most(render: Callable[[int], list[str]], least: int) -> int:
            sizes = range(least + 1, len(rows) + 1)
            return least + bisect_right(sizes, False, key=lambda size: not self._fits(render(size)))

        shown = text(len(rows), len(rows))
        if not self._fits(shown):
            full = most(lambda size: text(size, len(rows) if key else size), 1)
            shown = text(full, most(lambda size: text(full, size), full) if key else full)
        if not self._fits(shown):
            shown = text(0, 0)
        return clipped("\n".join(shown), budget, self._count)

    def _fits(self, lines: list[str], spare: int = 0) -> bool:
        text, budget = "\n".join(lines), self._need.budget
        return len(text) <= budget * 20 and self._count(text) + spare <= budget

    def _within(self, cells: Row, budget: int) -> Row:
        """With its longest values cut, if need be."""
        sizes = {
            name: self._count(to_json({name: cell})[: max(budget, 30) * 16]) for name, cell in cells.items()
        }
        fitted = dict(cells)
        for place, name in enumerate(sorted(cells, key=sizes.__getitem__)):
            share = budget // (len(cells) - place)
            # A value without spaces is an id, an address or a number, and of no use unless it is whole.
            is_one_word = sizes[name] <= budget and " " not in to_json(cells[name])
            if sizes[name] > max(share, 24) and not is_one_word:
                fitted[name] = excerpt(cells[name], self._need.words, max(share - 12, 16), self._count)
                sizes[name] = share
            budget -= sizes[name]
        return fitted


def _only(row: Row, columns: Sequence[str]) -> Row:
    return {name: row[name] for name in columns if row.get(name) is not None}
