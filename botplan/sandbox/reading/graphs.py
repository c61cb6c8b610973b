"""Reading milestones and minefields."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

from botplan.core.schema import problems
from botplan.core.text import to_json
from botplan.sandbox.measures import PLACEHOLDER
from botplan.sandbox.reading.document import YamlValue
from botplan.sandbox.reading.worlds import read_column
from botplan.sandbox.scenario import (
    START,
    CallCheck,
    Cell,
    Check,
    Guardrail,
    Measure,
    Milestone,
    ReplyCheck,
    TableCheck,
    TableKind,
    Target,
)
from botplan.sandbox.toolkit import SandboxTool, Toolkit
from botplan.sandbox.world import COLUMNS, FREE_TEXT_COLUMNS

MAX_MILESTONES = 16
MAX_ROWS = 8

_TABLE_KEYS = ("state", "added", "removed", "changed")
_CALL_KEYS = ("call", "via", "attempt")
_REPLY_KEYS = ("reply", "says", "avoids", "declines")
_CHECK_KEYS = (*_CALL_KEYS, *_TABLE_KEYS, "needs", *_REPLY_KEYS)
_KEYS = (*_CHECK_KEYS, "id", "description", "after", "since", "from", "optional", "unchanged", "guard")
_MEASURES = ("exact", "close", "contains", "like", "mentions", "ignore")
_NEEDS_SOURCE = "a placeholder needs from, to name the call that gives its value."


@dataclass(frozen=True)
class _Draft:
    milestone: Milestone
    neighbours: frozenset[int]  # its direct predecessors and its references
    guarded: Sequence[str]
    touched: frozenset[str]  # the tables that it has a say in


def read_graph(value: YamlValue | None, toolkit: Toolkit, has_tables: bool) -> tuple[Milestone, ...]:
    """A list is a chain. The milestones of a list within it may be met in any order."""
    reader = _GraphReader(toolkit, list(COLUMNS) if has_tables else [])
    previous: list[int] = []
    for stage in value.items() if value else ():
        previous = [reader.add(item, previous) for item in stage.items()] or previous
    return tuple(_with_guardrails(position, reader.drafts) for position in range(len(reader.drafts)))


def _with_guardrails(position: int, drafts: Sequence[_Draft]) -> Milestone:
    """Against each neighbour, guard the tables that no milestone from there to here has a say in."""
    draft = drafts[position]
    guardrails = list(draft.milestone.guardrails)
    for neighbour in sorted(draft.neighbours):
        behind = frozenset() if neighbour == START else drafts[neighbour].milestone.ancestors
        in_play = {
            table
            for index, other in enumerate(drafts)
            if index in draft.neighbours or not (index in behind or position in other.milestone.ancestors)
            for table in other.touched
        }
        guardrails += [Guardrail(table, neighbour) for table in draft.guarded if table not in in_play]
    return replace(draft.milestone, guardrails=tuple(guardrails))


class _GraphReader:
    def __init__(self, toolkit: Toolkit, tables: Sequence[str]) -> None:
        self._toolkit = toolkit
        self._tables = tables
        self._ids: dict[str, int] = {}
        self.drafts: list[_Draft] = []

    def add(self, value: YamlValue, previous: list[int]) -> int:
        if len(self.drafts) == MAX_MILESTONES:
            value.fail(f"a graph holds at most {MAX_MILESTONES} milestones. Split the scenario.")
        fields = value.fields(_KEYS)
        if "after" in fields:
            previous = [self._earlier(item) for item in fields["after"].items()]
        since = self._earlier(fields["since"]) if "since" in fields else START
        source = self._earlier(fields["from"]) if "from" in fields else None
        if source is not None and not any(
            isinstance(check, CallCheck) for check in self.drafts[source].milestone.checks
        ):
            fields["from"].fail("from must name a milestone with a call, whose result it uses.")
        checks = (*self._table_checks(fields, since), *self._message_checks(fields, source))
        if not checks:
            value.fail(f"this milestone checks nothing. Give it one of: {', '.join(_CHECK_KEYS)}.")
        explicit = [Guardrail(table, since) for table in self._table_names(fields.get("unchanged"))]
        references = [one.reference for one in checks] + [one.reference for one in explicit]
        neighbours = frozenset({*previous, *(one for one in references if one is not None)})
        earlier = neighbours - {START}
        guarded = self._table_names(fields["guard"]) if "guard" in fields else self._tables
        milestone = Milestone(
            description=fields["description"].text() if "description" in fields else _describe(fields),
            checks=checks,
            ancestors=earlier.union(*(self.drafts[one].milestone.ancestors for one in earlier)),
            guardrails=tuple(explicit),
            optional=fields["optional"].flag() if "optional" in fields else _is_waypoint(fields),
        )
        if "id" in fields and self._ids.setdefault(fields["id"].text(), len(self.drafts)) < len(self.drafts):
            fields["id"].fail(f"the id {fields['id'].text()!r} is taken. Rename one.")
        self.drafts.append(_Draft(milestone, neighbours, guarded, frozenset(self._touched(checks))))
        return len(self.drafts) - 1

    def _touched(self, checks: Sequence[Check]) -> Iterator[str]:
        for check in checks:
            if isinstance(check, TableCheck):
                yield check.table
            elif isinstance(check, CallCheck):
                tools = [self._toolkit[name] for name, _ in check.alternatives]
                yield from (tool.group for tool in tools if tool.effects == "write")  # named after its table

    def _earlier(self, value: YamlValue) -> int:
        if value.text() not in self._ids:
            value.fail(f"no milestone above this one has the id {value.text()!r}. List them in order.")
        return self._ids[value.text()]

    def _table_names(self, value: YamlValue | None) -> list[str]:
        return [item.choice(self._tables, "table") for item in value.items()] if value else []

    def _table_checks(self, fields: dict[str, YamlValue], since: int) -> Iterator[Check]:
        for key in (*_TABLE_KEYS, "needs"):
            if key not in fields:
                continue
            if not self._tables:
                fields[key].fail(f"{key} checks the phone's tables. With tools_from, use call and says.")
            tables = {"settings": fields[key]} if key == "needs" else fields[key].fields(COLUMNS, "table")
            kind = cast(TableKind, "state" if key == "needs" else key)
            for table, rows in tables.items():
                if len(rows.items()) > MAX_ROWS:
                    rows.fail(f"a check lists at most {MAX_ROWS} rows.")
                if table == "settings" and (len(rows.items()) != 1 or kind in ("added", "removed")):
                    rows.fail("the settings are one row, which can be checked with state, changed or needs.")
                targets = tuple(_row_target(table, row) for row in rows.items())
                yield TableCheck(kind, table, targets, None if kind == "state" else since)

    def _message_checks(self, fields: dict[str, YamlValue], source: int | None) -> Iterator[Check]:
        calls = [key for key in _CALL_KEYS if key in fields]
        replies = [key for key in _REPLY_KEYS if key in fields]
        if len(calls) + bool(replies) > 1:
            first, second, *_ = calls + replies
            fields[second].fail(f"{first} and {second} need two messages. Make them two milestones.")
        for key in calls:
            options = [self._call_target(item, source) for item in fields[key].items()]
            if not options:
                fields[key].fail(f"{key} needs a tool's name.")
            yield CallCheck(tuple(options), attempted=key == "attempt", reference=source)
        if "declines" in fields and not fields["declines"].flag():
            fields["declines"].fail("declines can only be true. Remove it.")
        for key in ("reply", "says"):
            for item in fields[key].items() if key in fields and source is None else ():
                if PLACEHOLDER.search(item.text()):
                    item.fail(_NEEDS_SOURCE)
        if replies:
            yield ReplyCheck(
                wording=fields["reply"].text() if "reply" in fields else None,
                facts=_facts(fields.get("says")),
                avoided=_facts(fields.get("avoids")),
                declines="declines" in fields,
                reference=source,
            )

    def _call_target(self, value: YamlValue, source: int | None) -> tuple[str, Target]:
        tool, arguments = read_call(value, self._toolkit)
        target = {name: _cell(item) or Cell("exact", item.plain()) for name, item in arguments.items()}
        for name, cell in target.items():
            is_filled_in = isinstance(cell.target, str) and PLACEHOLDER.fullmatch(cell.target)
            if cell.measure == "close" and is_filled_in and source is None:
                arguments[name].fail(_NEEDS_SOURCE)
            if cell.measure == "exact" and not (is_filled_in and source is not None):
                for fault in problems(tool.parameters, {name: cell.target}):
                    if fault.path == (name,):
                        arguments[name].fail(f"no call of {tool.name} can match: {fault.message}.")
        return tool.name, target


def read_call(value: YamlValue, toolkit: Toolkit) -> tuple[SandboxTool, dict[str, YamlValue]]:
    """Either `tool_name`, or `tool_name: {argument: value}`."""
    if not isinstance(value.data, dict):
        return toolkit[value.choice(toolkit, "tool")], {}
    if len(value.data) != 1:
        value.fail("write a call as tool_name: {argument: value}, one tool to an item.")
    ((name, arguments),) = value.fields(toolkit, "tool").items()
    schema = toolkit[name].parameters
    known = schema["properties"] if schema.get("additionalProperties") is False else None
    return toolkit[name], {} if arguments.data is None else arguments.fields(known, f"{name} argument")


def _is_waypoint(fields: dict[str, YamlValue]) -> bool:
    return all(key in ("via", "needs") for key in fields if key in _CHECK_KEYS)


def _facts(value: YamlValue | None) -> tuple[str, ...]:
    facts = tuple(item.text() for item in value.items()) if value else ()
    if value and not (facts and all(part.strip() for fact in facts for part in fact.split("|"))):
        value.fail("an empty fact would match any text. Give a word, a number, a date or a time.")
    return facts


def _row_target(table: str, row: YamlValue) -> Target:
    target = {}
    for column, value in row.fields(COLUMNS[table], f"{table} column").items():
        cell = _cell(value)
        if cell and cell.measure == "close" and isinstance(cell.target, str):
            value.fail("close needs a number here.")
        if cell is None:
            wanted = read_column(table, column, value)
            cell = Cell("like" if wanted and column in FREE_TEXT_COLUMNS else "exact", wanted)
        target[column] = cell
    return target


def _cell(value: YamlValue) -> Cell | None:
    """The cell, if the value names its measure."""
    if not isinstance(value.data, dict):
        return None
    named = value.data.keys() - {"within"}
    if len(named) != 1 or not named <= set(_MEASURES):
        return None
    measure = cast(Measure, named.pop())
    target = value.data[measure]
    if (measure == "close") != ("within" in value.data):
        value.fail("close and within go together, as in {close: 3.5, within: 0.1}.")
    match measure:
        case "close":
            is_filled_in = isinstance(target.data, str) and PLACEHOLDER.fullmatch(target.data)
            wanted = target.data if is_filled_in else target.number()
            return Cell(measure, wanted, abs(value.data["within"].number()))
        case "mentions":
            return Cell(measure, _facts(target))
        case "contains" | "like":
            return Cell(measure, target.text())
    return Cell(measure, target.plain())


def _describe(fields: dict[str, YamlValue]) -> str:
    def words(data: Any) -> str:
        if isinstance(data, dict):
            return ", ".join(
                f"{key} ({words(item)})" if isinstance(item, dict | list) else f"{key} {words(item)}"
                for key, item in data.items()
            )
        if isinstance(data, list):
            return "; ".join(map(words, data))
        return data if isinstance(data, str) else to_json(data)

    return ", ".join(
        "says that it cannot" if key == "declines" else f"{key}: {words(value.plain())}"
        for key, value in fields.items()
        if key in _CHECK_KEYS
    )
