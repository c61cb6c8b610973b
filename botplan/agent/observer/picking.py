"""The observer's model picks from a long result by its outline, and learns why when a pick fails."""

import re
from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from botplan.agent.checks.numbers import is_among
from botplan.agent.checks.sources import Sources
from botplan.agent.observer import demonstrations
from botplan.agent.observer.excerpts import excerpt
from botplan.agent.observer.extraction import (
    best_matching,
    fitting_rows,
    rows_meeting,
    select_rows,
    summarized,
)
from botplan.agent.observer.outline import Outline, quoted, roots
from botplan.agent.observer.picks import Condition, Pick, PickError, grammar, parse_pick
from botplan.agent.observer.tables import ROOT, Row, Table, tables_of
from botplan.agent.session import Session
from botplan.agent.wording import one_line
from botplan.core.errors import ContextOverflowError, OutputError, SchemaError
from botplan.core.text import shorten, to_json
from botplan.core.words import keywords
from botplan.engines.engine import Engine, Message, Prompt, Reading

MOST_TRIES = 2
_OUTLINE_TOKENS = 140
_PICK_TOKENS = 80
_MOST_ADDED_COLUMNS = 3
_COLUMNS_FOR_ALL = 6
_HITS = 3


@dataclass(frozen=True)
class Need:
    """What a result is read for. `parameters` are those that the tools require, as a later step may."""

    task: str
    request: str
    sources: Sources
    parameters: frozenset[str]
    budget: int
    is_a_search: bool = False  # all that is wanted is which record has a name
    known_ids: frozenset[object] = frozenset()  # where an id is wanted, those that the call was made with

    @property
    def query(self) -> str:
        return f"{self.task} {self.request}"


class _NoRowsError(PickError):
    def __init__(self, reason: str, finding: str) -> None:
        super().__init__(reason)
        self.finding = finding  # what to tell the other roles, if no better pick comes


def distil(result: Any, need: Need, engine: Engine, session: Session) -> Generator[Reading, None, str]:
    count = engine.count_tokens
    finding = ""
    if tables := _without_the_known(tables_of(result), need):
        outline = Outline(tables, need.query, _OUTLINE_TOKENS, count)
        asked = demonstrations.question(
            outline.text, shorten(need.task, 120), shorten(one_line(need.request), 240)
        )
        extractor = _Extractor(outline, need, engine)
        if need.is_a_search and (hits := next((table for table in tables if len(table.naming) > 1), None)):
            return extractor.observation(Pick(hits.name, limit=_HITS))
        dialogue = [Message("user", asked)]
        for _ in range(MOST_TRIES if outline.shown else 0):
            written = yield from _ask(engine, outline, dialogue, session)
            if not written:
                break
            try:
                return extractor.observation(parse_pick(written))
            except PickError as error:
                finding = error.finding if isinstance(error, _NoRowsError) else finding
                dialogue += [
                    Message("assistant", f"SELECT {written}"),
                    Message("user", f"No: {error}. Try again."),
                ]
        if (table := outline.likeliest).naming and len(table.rows) > 1 and not finding:
            return extractor.observation(Pick(table.name), by_words=True)
    return finding + excerpt(result, need.query, max(need.budget * 2 // 3 - count(finding), 16), count)


def _without_the_known(tables: list[Table], need: Need) -> list[Table]:
    """The top record's id is often just the one that was asked about."""
    others = [table for table in tables if table.name != ROOT]
    tops = [table.rows[0].get("id") for table in tables if table.name == ROOT and len(table.rows) == 1]
    is_known = any(isinstance(top, int | str) and top in need.known_ids for top in tops)
    return others if is_known and any(table.naming for table in others) else tables


def _ask(
    engine: Engine, outline: Outline, dialogue: list[Message], session: Session
) -> Generator[Reading, None, str]:
    fixed = [Message("system", demonstrations.PREAMBLE)]
    for tables, task, request, pick in demonstrations.EXCHANGES[: engine.context_size // 400]:
        asked = demonstrations.question(tables, task, request)
        fixed += [Message("user", asked), Message("assistant", f"SELECT {pick};")]
    prompt = Prompt(
        [*fixed, *dialogue],
        "SELECT",
        grammar(outline),
        _PICK_TOKENS,
        checkpoints=((len(fixed), 0),),
        role="observer",
    )
    try:
        return (yield from session.ask(engine, prompt)).text.strip()
    except (OutputError, ContextOverflowError, SchemaError):
        return ""


class _Extractor:
    def __init__(self, outline: Outline, need: Need, engine: Engine) -> None:
        self._outline = outline
        self._need = need
        self._count = engine.count_tokens

    def observation(self, pick: Pick, by_words: bool = False) -> str:
        table = self._table_of(pick)
        pick = replace(pick, conditions=tuple(c for c in pick.conditions if self._is_wanted(c, pick, table)))
        rows = best_matching(table.rows, self._need.query) if by_words else select_rows(pick, table)
        heading = table.name + (
            f" where {' and '.join(map(str, pick.conditions))}" if pick.conditions else ""
        )
        if not rows:
            raise self._why_empty(pick, table, heading)
        if pick.summary:
            return to_json({heading: summarized(pick, rows)})
        if len(table.rows) == 1 and table.name == ROOT:
            return to_json(
                self._fitting(rows, self._columns(pick, table, not pick.columns), self._need.budget)[0]
            )
        top = self._from_top_record(table)
        if by_words:
            heading += ", best match first"
        if pick.order:
            heading += f", {'highest' if pick.descending else 'lowest'} {pick.order} first"
        budget = self._need.budget - self._count(to_json({**top, heading: []})) - 12
        shown = self._fitting(
            rows[: pick.limit or None], self._columns(pick, table, not pick.columns), budget
        )
        part = f" ({len(shown)} of {len(rows)})" if len(shown) < len(rows) else ""
        return to_json({**top, heading + part: shown})

    def _table_of(self, pick: Pick) -> Table:
        table = self._outline.tables.get(pick.table)
        if table is None:
            raise PickError(f"the tables are {', '.join(self._outline.shown)}")
        for name in pick.mentioned:
            if name not in table.columns:
                raise PickError(f"{table.name} has no column {shorten(name, 40)}")
        return table

    def _is_wanted(self, condition: Condition, pick: Pick, table: Table) -> bool:
        """A value that nobody gave is invented, unless it is the data's own word for a kind of row."""
        if self._was_given(condition):
            return True
        if condition.value == "0":  # as in "in stock"; where it excludes nothing, it is only noise
            return 0 < len(rows_meeting(condition, table.rows)) < len(table.rows)
        if condition.operator not in ("=", "!=") or len(pick.conditions) > 1:
            return False
        kinds = self._outline.column(table.name, condition.column).kinds
        return condition.value.lower() in ("true", "false") or condition.value in kinds

    def _was_given(self, condition: Condition) -> bool:
        sources, value = self._need.sources, condition.value.replace("%", " ").strip()
        if sources.quotes(value) or (keywords(value) and roots(value) <= roots(sources.requested)):
            return True
        with suppress(ValueError):
            if re.match(r"\d{4}-\d\d-\d\d", value):
                day = date.fromisoformat(value[:10])
                return sources.has_day(day) or is_among(day.year, sources.numbers)
            return is_among(float(value), sources.numbers)
        return False

    def _why_empty(self, pick: Pick, table: Table, heading: str) -> _NoRowsError:
        was_asked = all(self._was_given(condition) for condition in pick.conditions)
        finding = f"There are no {heading}. " if was_asked else ""
        for condition in pick.conditions:
            if not rows_meeting(condition, table.rows):
                kinds = self._outline.column(table.name, condition.column).kinds
                known = f"; it has {quoted(kinds[:6])}" if kinds else ""
                return _NoRowsError(f"no row has {condition}{known}", finding)
        return _NoRowsError("no row meets all of those conditions", finding)

    def _columns(self, pick: Pick, table: Table, is_for_all: bool) -> list[str]:
        """Those picked, those that name the record, and those that the request or another tool asks for."""
        needed = [name for name in table.columns if name in self._need.parameters and _is_a_key(name)]
        named = [name for name in table.columns if self._outline.is_named(name)]
        shown = sorted(self._outline.shown.get(table.name, []), key=lambda column: -column.worth)
        every = [column.name for column in shown[:_COLUMNS_FOR_ALL]] if is_for_all else []
        settled = {condition.column for condition in pick.conditions if condition.operator == "="}
        chosen = [name for name in pick.mentioned if name in pick.columns or name not in settled]
        added = needed[:_MOST_ADDED_COLUMNS] + named[:_MOST_ADDED_COLUMNS]
        return list(dict.fromkeys([*table.naming, *chosen, *added, *every]))

    def _from_top_record(self, picked: Table) -> Row:
        top = self._outline.tables.get(ROOT)
        if top is None or top is picked:
            return {}
        return self._fitting(top.rows, self._columns(Pick(ROOT), top, False), 60)[0]

    def _fitting(self, rows: list[Row], columns: list[str], budget: int) -> list[Row]:
        return fitting_rows(rows, columns, self._need.query, budget, self._count)


def _is_a_key(name: str) -> bool:
    return bool(re.search(r"(?i)(id|key|code|number|uri|sku|slug|ref|token)s?$", name))
