"""Reading a scenario's changes to the phone's starting state."""

from datetime import datetime
from typing import Any

from botplan.core.errors import ToolError
from botplan.sandbox.phone.fixtures import SEED
from botplan.sandbox.phone.values import format_time, parse_phone, parse_time
from botplan.sandbox.reading.document import YamlValue
from botplan.sandbox.world import COLUMNS, Tables, World

MAX_ADDED_ROWS = 500
_RECORDS = ("contacts", "messages", "reminders")
_OPTIONAL_COLUMNS = ("id", "relationship", "latitude", "longitude")


def read_time(value: YamlValue) -> datetime:
    try:
        return parse_time(value.text())
    except ToolError as error:
        value.fail(str(error))


def read_column(table: str, column: str, value: YamlValue) -> Any:
    """The value in the form that the tools store."""
    if value.data is None and table != "settings" and column in _OPTIONAL_COLUMNS:
        return None
    if COLUMNS[table][column] is not str:
        return value.flag() if COLUMNS[table][column] is bool else value.number()
    if column in ("due", "time"):
        return format_time(read_time(value))
    if column == "direction":
        return value.choice(("received", "sent"), "direction")
    try:
        return parse_phone(value.text()) if column == "phone" else value.text()
    except ToolError as error:
        value.fail(str(error))


def read_world(value: YamlValue | None, now: datetime) -> Tables:
    world = World(SEED, now)
    fields = value.fields(("settings", "without", *_RECORDS)) if value else {}
    if "settings" in fields:
        settings = _read_row("settings", fields["settings"])
        if settings.get("battery_saver"):
            world.configure(wifi=False, cellular=False, location=False)
        world.configure(**settings)
    homes = {row["id"]: table for table in _RECORDS for row in SEED[table]}
    for item in fields["without"].items() if "without" in fields else ():
        row_id = item.choice(homes, "id")
        world.remove(homes.pop(row_id), row_id)
    for table in _RECORDS:
        items = fields[table].items() if table in fields else []
        if len(items) > MAX_ADDED_ROWS:
            fields[table].fail(f"a scenario adds at most {MAX_ADDED_ROWS} rows to a table.")
        for item in items:
            _add_row(world, table, item)
    return world.tables


def _read_row(table: str, value: YamlValue) -> dict[str, Any]:
    cells = value.fields(COLUMNS[table], f"{table} column")
    return {column: read_column(table, column, cell) for column, cell in cells.items()}


def _add_row(world: World, table: str, value: YamlValue) -> None:
    row = _read_row(table, value)
    if missing := [column for column in COLUMNS[table] if column not in (*row, *_OPTIONAL_COLUMNS)]:
        value.fail(f"this row of {table} lacks: {', '.join(missing)}.")
    if any(other["id"] == row.get("id") for other in world.tables[table]):
        value.fail(f"the id {row['id']!r} is taken. Choose another, or list it under without.")
    world.add(table, **row)
