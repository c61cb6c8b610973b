"""The tables that the sandbox's tools read and write."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from botplan.core.errors import ToolError

Row = Mapping[str, Any]
Tables = Mapping[str, tuple[Row, ...]]

COLUMNS: Mapping[str, Mapping[str, type]] = {
    "settings": {
        "wifi": bool,
        "cellular": bool,
        "location": bool,
        "battery_saver": bool,
        "latitude": float,
        "longitude": float,
    },
    "contacts": {"id": str, "name": str, "phone": str, "relationship": str},
    "messages": {"id": str, "direction": str, "phone": str, "text": str, "time": str},
    "reminders": {"id": str, "text": str, "due": str, "latitude": float, "longitude": float},
}
FREE_TEXT_COLUMNS = ("text", "relationship")


@dataclass
class World:
    """A write replaces `tables` and never alters it, so a snapshot is just a reference."""

    tables: Tables
    now: datetime
    ids_issued: int = 0

    def copy(self) -> "World":
        return replace(self)

    @property
    def settings(self) -> Row:
        return self.tables["settings"][0]

    def configure(self, **values: Any) -> None:
        self._store("settings", ({**self.settings, **values},))

    def row(self, table: str, row_id: str) -> Row:
        for row in self.tables[table]:
            if row["id"] == row_id:
                return row
        raise ToolError(f"No {table.removesuffix('s')} has the id {row_id!r}.")

    def add(self, table: str, **values: Any) -> str:
        row_id = values.get("id") or self._new_id(table)
        row = {**dict.fromkeys(COLUMNS[table]), **values, "id": row_id}
        self._store(table, (*self.tables[table], row))
        return row_id

    def edit(self, table: str, row_id: str, **values: Any) -> None:
        """Set the columns whose value is not None."""
        old = self.row(table, row_id)
        given = {column: value for column, value in values.items() if value is not None}
        if not given:
            raise ToolError("Give at least one field to change.")
        self._store(table, tuple({**row, **given} if row is old else row for row in self.tables[table]))

    def remove(self, table: str, row_id: str) -> None:
        old = self.row(table, row_id)
        self._store(table, tuple(row for row in self.tables[table] if row is not old))

    def _store(self, table: str, rows: tuple[Row, ...]) -> None:
        self.tables = {**self.tables, table: rows}

    def _new_id(self, table: str) -> str:
        # The same in every run, yet not a sequence that a model could continue.
        taken = {row["id"] for row in self.tables[table]}
        while True:
            self.ids_issued += 1
            row_id = f"{table[0]}{100 + self.ids_issued * 379 % 900 + self.ids_issued // 900 * 900}"
            if row_id not in taken:
                return row_id


@dataclass(frozen=True)
class Change:
    """A row that was added (no `before`), removed (no `after`) or edited."""

    table: str
    before: Row | None
    after: Row | None


def changes_between(earlier: Tables, later: Tables) -> Iterator[Change]:
    for table, rows in later.items():
        if rows is earlier[table]:
            continue
        old = {row.get("id"): row for row in earlier[table]}
        new = {row.get("id"): row for row in rows}
        for row_id in {**old, **new}:
            if old.get(row_id) != new.get(row_id):
                yield Change(table, old.get(row_id), new.get(row_id))
