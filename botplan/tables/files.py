"""CSV files and spreadsheets as tables. What is set aside or stays unclear is said in the notes."""

from collections import Counter
from collections.abc import Iterator
from datetime import time
from itertools import chain, islice, zip_longest
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.files import MAX_TEXT_BYTES
from botplan.core.text import shorten
from botplan.tables.columns import Column
from botplan.tables.dates import serial_date
from botplan.tables.delimited import read_delimited, stream_delimited
from botplan.tables.figures import unit_of
from botplan.tables.grids import Grid, Line
from botplan.tables.layout import Block, blocks_of, is_a_datum
from botplan.tables.readings import is_blank
from botplan.tables.sides import side_by_side
from botplan.tables.table import Row, Table
from botplan.tables.totals import without_totals
from botplan.tables.workbooks import read_workbook

_WORKBOOK_MARKS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_EXACT_DIGITS = 15
_OPENING_LINES = 200
_LONGEST_TITLE = 40


def read_tables(path: Path | str) -> list[Table]:
    """One table for each sheet that is not empty, or more where it holds several.

    Cells are JSON values: numbers, ISO dates, text or None. A file that cannot be read is a BotplanError.
    """
    tables: dict[str, Table] = {}
    for grid in _grids(Path(path)):
        parts = side_by_side(grid) if grid.lines else []
        blocks = [(part, block) for part in parts for block in blocks_of(part.lines)]
        for number, (part, block) in enumerate(blocks, 1):
            name = grid.name if number == 1 else f"{grid.name} {number}"
            if len(parts) > 1 and block.above and len(block.above[-1].filled) == 1:
                name = shorten(str(block.above[-1]), _LONGEST_TITLE)
            name = _free_name(name, tables) if name in tables else name
            tables[name] = _table(name, block, part)
    return list(tables.values())


def stream_rows(path: Path) -> Iterator[Row]:
    """Every line of a CSV file of any length, with its cells as written and under their columns' names."""
    rows, opening = stream_delimited(path), Grid(path.stem)
    for number, cells in islice((row for row in rows if any(row[1])), _OPENING_LINES):
        opening.add(number, cells)
    if not opening.lines:
        return
    block = blocks_of(opening.lines)[0]
    yield from ({"": " | ".join(line.filled)} for line in block.above)
    header = block.header.cells if block.header else []
    for cells in chain((line.cells for line in opening.lines[len(block.above) :]), (row[1] for row in rows)):
        if cells != header:
            row: Row = {}
            for title, cell in zip_longest(header[: len(cells)], cells, fillvalue=""):
                row[_free_name(title, row)] = cell
            yield row


def _free_name(title: str, taken: dict[str, Any]) -> str:
    name = " ".join(title.split()) or f"column{len(taken) + 1}"
    while name in taken:
        name += f" {len(taken) + 1}"
    return name


def _grids(path: Path) -> list[Grid]:
    """By its content, since banks give text files the ending .xls."""
    try:
        with path.open("rb") as file:
            is_a_workbook = (mark := file.read(4)) in _WORKBOOK_MARKS
            content = mark + file.read(MAX_TEXT_BYTES) if is_a_workbook else b""
    except OSError as error:
        raise BotplanError(f"Cannot read {path}: {error.strerror}.") from error
    if len(content) > MAX_TEXT_BYTES:
        raise BotplanError(f"{path} is larger than the limit of {MAX_TEXT_BYTES:,} bytes. Split it.")
    return read_workbook(path, content) if content else [read_delimited(path)]


def _table(name: str, block: Block, grid: Grid) -> Table:
    notes = [*grid.notes, *(f"Line {line.number}, above the table: {line}" for line in block.above)]
    titles, body = list(map(str, block.header.cells)) if block.header else [], block.body
    if titles and len(body) > 1 and _holds_units(body[0], body[1]):
        titles = [f"{title} {body[0].cell(place).strip('-')}" for place, title in enumerate(titles)]
        body = body[1:]
    if grid.delimiter and body:
        body = _aligned(body, len(titles), grid.delimiter, notes)
    width = max([len(titles), *(len(line.cells) for line in body)])
    body, remarks = without_totals(body, width)
    notes += remarks
    columns: dict[str, list[Any]] = {}
    for place in range(width):
        title = titles[place].strip() if place < len(titles) else ""
        cells = [line.cell(place) for line in body]
        if title or cells.count("") < len(cells):
            title = _free_name(title, columns)
            columns[title] = _typed(Column(title, [None if cell == "" else cell for cell in cells]), notes)
    if not block.header:
        notes.append("There is no header, so the columns are numbered.")
    elif not body:
        notes.append(f"There are no rows under the header: {block.header}")
    return Table(
        name, [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)], notes
    )


def _holds_units(line: Line, under: Line) -> bool:
    pairs = [(cell, under.cell(place)) for place, cell in enumerate(line.cells) if cell != ""]
    return all(not is_a_datum(cell) and is_a_datum(other) for cell, other in pairs)


def _aligned(body: list[Line], named: int, delimiter: str, notes: list[str]) -> list[Line]:
    """Without the lines whose cells would stand under the wrong names."""
    widths = Counter(len(line.cells) for line in body)
    width = named or widths.most_common(1)[0][0]
    if len(widths) == 1 and min(widths) > width:
        notes.append(f"The header names {width} columns, but each row has {min(widths)} cells.")
        return body
    kept = []
    for line in body:
        if any(line.cells[width:]):
            why = f"has {len(line.cells)} cells for {width} columns, perhaps from an unquoted {delimiter!r}"
        elif len(line.cells) == 1 < width:
            why = "has no columns"
        else:
            kept.append(line)
            continue
        notes.append(f"Line {line.number} {why}, and is left out of the rows: {line}")
    return kept


def _typed(column: Column, notes: list[str]) -> list[Any]:
    typed = column.typed
    if typed.kind == "number":
        numbers = set(typed.values) - {None}
        if any(
            len(number.normalize().as_tuple().digits) > _EXACT_DIGITS
            for number in numbers
            if number == int(number)
        ):
            return column.cells  # an account's number, which JSON's readers would round
        if unit := unit_of(column.cells):
            notes.append(f"Column {column.name} is in {unit}.")
        notes += _empty_marks(column)
        if example := serial_date(column.name, numbers):
            notes.append(f"Column {column.name} may hold dates as a spreadsheet's day numbers: {example}.")
        plain = {number: int(number) if number == int(number) else float(number) for number in numbers}
        return [plain.get(value) for value in typed.values]
    if typed.kind == "date":
        notes += _empty_marks(column)
        are_days = all(v is None or (v.time() == time() and not v.tzinfo) for v in typed.values)
        return [value and str(value.date() if are_days else value) for value in typed.values]
    notes += filter(None, [typed.doubt])
    return column.cells


def _empty_marks(column: Column) -> list[str]:
    marks = Counter(cell for cell in column.cells if cell is not None and is_blank(cell))
    shown = ", ".join(repr(mark) for mark, _ in marks.most_common(3))
    return [f"Cells of column {column.name} with {shown} are read as empty: {marks.total()}."] * bool(marks)
