"""The observer's model writes a query over a result's outline, and learns why if that gives nothing."""

import json
from collections.abc import Generator
from contextlib import suppress
from dataclasses import replace
from datetime import time
from typing import Any

from botplan.agent.observer.demonstrations import fixed_messages, question
from botplan.agent.observer.excerpts import as_text, excerpt
from botplan.agent.observer.findings import findings_in
from botplan.agent.observer.showing import Need, Presenter, clipped
from botplan.agent.prompt.readings import date_readings
from botplan.agent.seen import CLOCK
from botplan.agent.session import Session
from botplan.core.errors import ContextOverflowError, OutputError, SchemaError
from botplan.core.text import shorten
from botplan.core.transcript import Request
from botplan.core.words import words
from botplan.engines.engine import Engine, Message, Prompt, Reading
from botplan.language import (
    acts_in,
    days_in,
    may_pick_by_time,
    may_want_only_some,
    picks_by_day,
    picks_by_owner,
    picks_by_value,
    picks_the_next,
    sole_time_bound,
    words_for_a_rank,
    words_for_a_total,
)
from botplan.language.acts import QUOTATION
from botplan.tables import (
    Answer,
    Outline,
    Query,
    QueryError,
    Scope,
    Table,
    answer,
    parse_query,
    query_grammar,
    tables_of,
)
from botplan.tables.outline import quoted

_OUTLINE_TOKENS = 140
_QUERY_TOKENS = 100
_MOST_CHARACTERS_A_TOKEN = 20


def has_rows(data: Any) -> bool:
    """Whether it holds a list of at least two records."""
    waiting = [as_data(data)]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list) and sum(isinstance(item, dict) for item in value) > 1:
            return True
        if isinstance(value, list | dict):
            waiting += value.values() if isinstance(value, dict) else value
    return False


def observe(data: Any, need: Need, engine: Engine, session: Session) -> Generator[Reading, None, str]:
    """What the model is shown of a result, in at most `need.budget` tokens."""
    count, data = engine.count_tokens, as_data(data)
    whole = as_text(data)
    fits = len(whole) <= need.budget * _MOST_CHARACTERS_A_TOKEN and count(whole) <= need.budget
    if fits and not has_rows(data):
        return whole
    if not (tables := tables_of(data)):
        return whole if fits else clipped(excerpt(data, need.words, need.budget, count), need.budget, count)
    need = _with_readings(need, tables)
    outline = Outline(tables, need.words, _OUTLINE_TOKENS, count)
    view = Presenter(outline, need, count)
    findings, query, found = yield from _query(outline, need, engine, session)
    if fits and not (query and found and query.computes):
        noted = "\n".join([whole, *findings[-1:]])
        if count(noted) <= need.budget:
            return noted
        if not findings_in(noted).is_empty:  # that no row fits matters more than the rows
            return whole
    if not (query and found):
        return view.without_query(data, findings)
    return (fits and view.after_whole(whole, findings, query, found)) or view.alone(findings, query, found)


def as_data(data: Any) -> Any:
    """Many tools hand JSON over as text."""
    if isinstance(data, str) and data.lstrip()[:1] in ("[", "{"):
        with suppress(ValueError, RecursionError):
            return json.loads(data)
    return data


def _with_readings(need: Need, tables: list[Table]) -> Need:
    typed = (table.column(name).typed for table in tables for name in table.filled)
    days = frozenset(
        value.date() for column in typed if column.kind == "date" for value in column.values if value
    )
    unquoted = QUOTATION.sub(" ", need.request)  # a message's days pick no rows
    readings = date_readings(Request(unquoted, need.now.isoformat()), days) if days else ""
    is_of_a_day = bool(readings) and picks_by_day(unquoted, need.now)
    scope = Scope(
        is_of_a_day=is_of_a_day and not may_pick_by_time(f"{unquoted} {readings}"),
        may_limit=may_want_only_some(need.words, need.now),
        may_rank_by_id="id" in words(unquoted),  # not by the task, which is often to find an id
    )
    request = need.request + f" ({readings})" * bool(readings)
    return replace(need, request=request, scope=scope, time_bound=sole_time_bound(unquoted, need.now))


def _query(
    outline: Outline, need: Need, engine: Engine, session: Session
) -> Generator[Reading, None, tuple[list[str], Query | None, Answer | None]]:
    """What was empty or failed, and the query that gave something with its answer."""
    today = f"Today: {need.now.date()}\n" * outline.has_dates
    task = f"Task: {shorten(' '.join(need.task.split()), 240)}\n" * bool(need.task)
    request = " ".join(need.request.split())
    request = request if len(request) <= 400 else f"{request[:200]}…{request[-200:]}"
    messages = [*fixed_messages(engine.context_size), question(today + task + outline.text, request)]
    checkpoints = ((len(messages) - 1, 0),)
    grammar = query_grammar(outline, need.now.date(), need.scope)
    findings: dict[str, None] = {}
    failure: list[str] = []
    answered: tuple[Query, Answer] | None = None
    for is_first in (True, False) if outline.shown else ():
        prompt = Prompt(messages, "SELECT", grammar, _QUERY_TOKENS, checkpoints=checkpoints, role="observer")
        try:
            written = yield from session.ask(engine, prompt)
        except (OutputError, ContextOverflowError, SchemaError):
            break
        if not written.text.strip() or written.finish == "length":
            break
        try:
            if not (query := parse_query(written.text)).table:
                break
            if query.table not in outline.tables:
                raise QueryError(f"the tables are {', '.join(outline.shown)}")
            found = answer(query, outline.tables[query.table])
            if found.why_empty:
                findings[f"Query: {query.text}\nNo rows: {found.why_empty}."] = None
                reason = f"No rows: {found.why_empty}. Correct the query, or repeat it if it is right."
            elif is_first and (left_out := _left_out(query, found, outline, need)):
                answered = query, found
                reason = f"The request also says {left_out}. Write the query with that too."
            else:
                return list(findings), query, found
        except QueryError as error:
            failure = [f"The query failed: {error}."]
            reason = f"That failed: {error}. Correct the query."
        said = written.text.strip().removeprefix("SELECT ")
        messages = [*messages, Message("assistant", f"SELECT {said}"), Message("user", reason)]
    return ([], *answered) if answered and not findings else (list(findings) or failure, None, None)


def _left_out(query: Query, found: Answer, outline: Outline, need: Need) -> str:
    """A total, a rank or a kind of row that the request picks by, of which the query does not speak."""
    for term, descends in query.order[:1] if query.limit and picks_the_next(need.request, need.now) else ():
        is_bounded = any(test.column == term.column for test in query.where.conditions)
        dates = [h.column.name for h in outline.shown.get(query.table, ()) if h.column.typed.kind == "date"]
        if not term.function and term.column in dates and (descends or not is_bounded):
            return f"{term.column} >= '{need.now.date()}' ORDER BY {term.column} ASC"
    if untimed := _time_left_out(query, outline, need):
        return untimed
    is_unranked = len(found.rows) > 1 and not (query.order or query.summaries)
    for word in words_for_a_rank(need.request, need.now) if is_unranked else ():
        if word not in outline.text.lower():
            return f'"{word}", which takes ORDER BY and LIMIT'
    for word in [] if query.summaries else words_for_a_total(need.request):
        if word not in outline.text.lower() and not acts_in(need.request):  # it can be a column's name
            return f'"{word}", which takes SUM'
    for heading in outline.shown.get(query.table, ()):
        for value in heading.mentioned if len(heading.kinds) > 1 else ():
            is_used = heading.column.name in query.text or value.lower() in query.text.lower()
            if not is_used and picks_by_value(need.request, value):
                return f"{heading.column.name} = {quoted([value])}"
        owners = [value for value in heading.mentioned if picks_by_owner(need.request, value)]
        is_used = any(words(owner)[0] in words(query.text) for owner in owners)
        if len(owners) == 1 and not is_used and len({*map(str, heading.column.cells)}) > 1:
            return f"{heading.column.name} = {quoted(owners)}"
    return ""


def _time_left_out(query: Query, outline: Outline, need: Need) -> str:
    """As a test, where the request bounds the time on one day and the rows have one column of times."""
    if not (bound := need.time_bound) or CLOCK.search(query.text):
        return ""
    columns = [
        column.name
        for column in (heading.column for heading in outline.shown.get(query.table, ()))
        if column.typed.kind == "date" and any(cell.time() != time() for cell in column.typed.values if cell)
    ]
    days = {day for mention in days_in(need.request, need.now) for day in mention.spans[0]}
    if len(columns) != 1 or len(days) != 1:
        return ""
    return f"{columns[0]} {'<' if bound.is_upper else '>='} '{days.pop()} {bound.at:%H:%M}'"
