"""Any JSON result seen as a few flat tables."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from botplan.core.text import to_json
from botplan.core.words import words

Row = dict[str, Any]

ROOT = "result"
_DEEPEST = 6
_MOST_TABLES = 50
_MOST_COLUMNS = 200
_SHORT_LIST, _SHORT_LIST_CHARACTERS = 8, 1000  # such a list in the top record is a value, not a table
_KEYED_ROWS = 12  # an object with more keys than this, all of one kind, is a list in disguise
_LABELS = ("name", "title", "label", "subject", "username", "login", "key")


@dataclass
class Table:
    name: str
    rows: list[Row] = field(default_factory=list)

    @cached_property
    def columns(self) -> list[str]:
        filled = Counter(name for row in self.rows for name, value in row.items() if value is not None)
        common = dict(filled.most_common(_MOST_COLUMNS))
        return [name for name in filled if name in common]

    @cached_property
    def naming(self) -> list[str]:
        """The columns that say which record a row is: its own id, and what people call it."""
        plain = [name for name in self.columns if "." not in name]
        ids = [name for name in plain if words(name)[-1:] in (["id"], ["uuid"], ["sku"])]
        labels = [name for name in plain if not set(_LABELS).isdisjoint(words(name)[-1:])]
        own_ids = [name for name in ids if len(words(name)) == 1] or ids[:2]
        return own_ids[:2] + sorted(labels, key=lambda name: len(words(name)))[:1]


def tables_of(data: Any) -> list[Table]:
    """The top record's own values are the table "result"; each list of records is named after its key."""
    tables: dict[str, Table] = {}
    if (items := _as_list(data)) is not None:
        _add_rows(tables, ROOT, items, {}, 0)
    elif isinstance(data, dict):
        tables[ROOT] = Table(ROOT)
        tables[ROOT].rows.append(dict(_cells(tables, data, "", None, 0)))
    return [table for table in tables.values() if table.columns]


def _as_list(value: Any) -> list[Any] | None:
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or len(value) <= _KEYED_ROWS:
        return None
    if all(isinstance(item, dict) for item in value.values()):
        return [{"key": key, **item} for key, item in value.items()]
    if len(value) > _MOST_COLUMNS:
        return [{"key": key, "value": item} for key, item in value.items()]
    return None


def _add_rows(tables: dict[str, Table], name: str, items: list[Any], owner: Row, depth: int) -> None:
    if name not in tables and len(tables) >= _MOST_TABLES:
        return
    table = tables.setdefault(name, Table(name))
    for item in items:
        if isinstance(item, list):
            item = {f"column{index}": cell for index, cell in enumerate(item, 1)}
        record = item if isinstance(item, dict) else {"value": item}
        link = {f"{name.removesuffix('s')}_id": record["id"]} if "id" in record else {}
        table.rows.append(owner | dict(_cells(tables, record, "", link, depth + 1)))


def _cells(
    tables: dict[str, Table], record: Row, prefix: str, link: Row | None, depth: int
) -> Iterator[tuple[str, Any]]:
    """`link` ties a nested list's rows to this record, and is None for the top one."""
    for key, value in record.items():
        name = prefix + _plain_name(key)
        items = _as_list(value)
        if items and depth < _DEEPEST and _is_a_table(items, is_on_top=link is None):
            _add_rows(tables, f"{name}_rows" if name == ROOT else name, items, link or {}, depth)
        elif isinstance(value, dict) and depth < _DEEPEST:
            yield from _cells(tables, value, f"{name}.", link, depth + 1)
        else:
            yield name, value


def _is_a_table(items: list[Any], is_on_top: bool) -> bool:
    if not is_on_top:
        return isinstance(items[0], dict)
    if not isinstance(items[0], dict):
        return len(items) > _MOST_COLUMNS // 4
    return len(items) > _SHORT_LIST or len(to_json(items)) > _SHORT_LIST_CHARACTERS


def _plain_name(key: str) -> str:
    return key[:60] if key.isidentifier() else re.sub(r"\W+", "_", key[:60]).strip("_") or "_"
