"""The sheets of an xlsx, xls or ods file."""

import io
import re
import zipfile
import zlib
from collections.abc import Iterator
from datetime import date, time, timedelta
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.tables.grids import Grid, check_size

Range = tuple[tuple[int, int], tuple[int, int]]  # the first and the last cell, by row and column

MOST_UNPACKED_BYTES = 200_000_000
_FILLED_CELL = re.compile(rb"""<(?:\w+:)?c (?:[^<>]*? )?r=["']([A-Z]{1,3})([0-9]{1,9})["'][^<>]*+(?<!/)>""")
_WITHOUT_VALUE = re.compile(rb' t="e"|</f>(?:<v ?/>|<v></v>)?</c>|value-type="error"')
# [MS-XLS]: a Formula record whose saved value is an error, or a BoolErr record that holds one.
_XLS_ERROR = re.compile(rb"(?s)\x06\x00.{8}\x02\x00.\x00{3}\xff\xff|\x05\x02\x08\x00.{7}\x01")
_MISSING = "Formulas in this workbook that give an error or have no saved value are read as empty: {}."


def read_workbook(path: Path, content: bytes) -> list[Grid]:
    from python_calamine import CalamineError, CalamineWorkbook, PasswordError, SheetVisibleEnum

    grids, cells = [], 0
    try:
        is_packed = content.startswith(b"PK")
        missing, merges = _inspect(path, content) if is_packed else (len(_XLS_ERROR.findall(content)), {})
        is_ods = bool(merges)
        notes = [_MISSING.format(missing)] * bool(missing)
        with CalamineWorkbook.from_filelike(io.BytesIO(content)) as workbook:
            for place, about in enumerate(workbook.sheets_metadata):
                sheet = workbook.get_sheet_by_name(about.name, load_merged_cells=not is_ods)
                check_size(path, cells := cells + (sheet.total_height + 1) * (sheet.total_width + 1))
                is_hidden = about.visible != SheetVisibleEnum.Visible
                grid = Grid(about.name, notes=notes + ["This sheet is hidden."] * is_hidden)
                rows = sheet.to_python(skip_empty_area=False)
                _fill_down(rows, merges.get(place, []) if is_ods else sheet.merged_cell_ranges)
                for number, row in enumerate(rows, 1):
                    grid.add(number, list(map(_plain, row)))
                grids.append(grid)
    except PasswordError as error:
        raise BotplanError(f"{path} has a password. Save a copy without one.") from error
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        OSError,
        EOFError,
        RuntimeError,
        ValueError,
    ) as error:
        raise BotplanError(
            f"{path} cannot be read as a spreadsheet ({error}). Save it again as xlsx, without a password."
        ) from error
    return grids


def _inspect(path: Path, content: bytes) -> tuple[int, dict[int, list[Range]]]:
    """What the library does not tell: how many cells are in error, and each ods sheet's merged ones.

    It also makes room for a sheet's whole span at once, so that is checked first.
    """
    missing = 0
    merges: dict[int, list[Range]] = {}
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if sum(part.file_size for part in archive.infolist()) > MOST_UNPACKED_BYTES:
            raise BotplanError(
                f"{path} unpacks to more than the limit of {MOST_UNPACKED_BYTES:,} bytes. Split it."
            )
        for name in archive.namelist():
            if name.endswith(".xml"):
                markup = archive.read(name)
                check_size(path, _ods_span(markup) if name == "content.xml" else _xlsx_span(markup))
                missing += len(_WITHOUT_VALUE.findall(markup))
                if name == "content.xml":
                    merges = dict(enumerate(list(_ods_merges(s)) for s in markup.split(b"</table:table>")))
    return missing, merges


def _xlsx_span(markup: bytes) -> int:
    letters, height = set(), 0
    for cell in _FILLED_CELL.finditer(markup):
        letters.add(cell[1])
        height = max(height, int(cell[2]))
    return height * max(map(_column_number, letters), default=0)


def _repeats(part: bytes, of: bytes) -> int:
    return sum(int(count) - 1 for count in re.findall(of + rb'-repeated="([0-9]{1,12})"', part))


def _ods_merges(sheet: bytes) -> Iterator[Range]:
    top = 0
    for row in re.split(rb"<table:table-row[ >]", sheet)[1:]:
        left = 0
        for cell in re.findall(rb"<table:(?:covered-)?table-cell[^<>]*", row) if b"-spanned" in row else ():
            if span := re.search(rb'rows-spanned="([0-9]{1,9})"', cell):
                yield (top, left), (top + int(span[1]) - 1, left)
            left += 1 + _repeats(cell, b"columns")
        top += 1 + _repeats(row, b"rows")


def _ods_span(markup: bytes) -> int:
    span = 0
    for sheet in markup.split(b"</table:table>"):
        rows = height = width = 0
        for row in sheet.split(b"<table:table-row")[1:]:
            rows += 1 + _repeats(row, b"rows")
            if (last := row.rfind(b"office:value-type")) >= 0:
                filled = row[: row.find(b">", last)]
                cells = filled.count(b"<table:table-cell") + _repeats(filled, b"columns")
                height, width = rows, max(width, cells)
        span += height * width
    return span


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def _fill_down(rows: list[list[Any]], merged: list[Range]) -> None:
    """A label that is merged over several rows belongs to each. An amount counts once."""
    for (top, left), (bottom, _) in merged:
        if top < len(rows) and left < len(rows[top]) and isinstance(label := rows[top][left], (str, date)):
            for row in rows[top + 1 : bottom + 1]:
                if row.count("") < len(row):
                    row[left] = label


def _plain(cell: Any) -> Any:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, float):  # a spreadsheet keeps 15 digits, and the rest is noise
        return int(cell) if cell.is_integer() else float(f"{cell:.15g}")
    if isinstance(cell, timedelta):
        seconds = round(abs(cell.total_seconds()))
        return f"{'-' * (cell.days < 0)}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}"
    return str(cell) if isinstance(cell, (date, time)) else cell
