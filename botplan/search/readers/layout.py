"""How paragraphs and tables are laid out as plain text, whatever format they came from."""

import re
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import NamedTuple

from botplan.core.words import STOP_WORDS

MAX_COLUMNS = 100
MAX_REPEATED_CELLS = 4
MAX_REPEATED_CHARACTERS = 100  # of a heading or a spanning cell, which every row below it repeats
_INVISIBLE = re.compile(
    "\x1b\\[[0-9;]{0,20}m|[\x00-\x08\x0e-\x1b\x7f-\x9f\xad\u200b\u200e\u200f\u2060\ufeff\ud800-\udfff]"
)
_BLANK_LINES = re.compile(r"\n\n\n+")
_LIST_ITEM = re.compile(r"[-*•–]\s|\d+[.)]\s")
_NARROWEST_WRAP = 40


class TableCell(NamedTuple):
    text: str
    is_heading: bool = False
    rows: int = 1
    columns: int = 1


def one_line(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


def tidy(text: str) -> str:
    """Single spaces within a line, one blank line between paragraphs, and no invisible characters."""
    lines = (" ".join(line.split()) for line in _INVISIBLE.sub("", text).splitlines())
    return _BLANK_LINES.sub("\n\n", "\n".join(lines)).strip()


def unwrap(text: str) -> str:
    """Join the lines that were broken in mid-sentence only to fit a page."""
    pieces: list[str] = []
    previous = ""
    for line in tidy(text).split("\n"):
        is_open = len(previous) >= _NARROWEST_WRAP and line and not _LIST_ITEM.match(line)
        if is_open and previous[-1] == "-" and previous[-2].isalpha():
            pieces.append(line)
        elif is_open and (
            line[0].islower() or previous[-1] == "," or previous.rpartition(" ")[2] in STOP_WORDS
        ):
            pieces.append(" " + line)
        else:
            pieces.append("\n" + line)
        previous = line
    return "".join(pieces).strip()


def span(written: str | None) -> int:
    """The number in a rowspan or colspan attribute."""
    return max(1, int(written)) if written and written.isdecimal() and len(written) < 5 else 1


def table_text(rows: Iterable[Sequence[TableCell]]) -> str:
    """A line for each row, which names its columns so that it can be understood alone."""
    lines: list[str] = []
    headings: dict[int, str] = {}
    above: dict[int, TableCell] = {}
    in_head = False
    for row in rows:
        placed = _place(row, above)
        above = _reaching_down(placed)
        filled = {column: cell for column, cell in placed.items() if cell.text}
        is_head = len(filled) > 1 and all(cell.is_heading for cell in filled.values())
        if is_head:
            headings = _headings(filled, headings if in_head else {})
        elif filled:
            lines.append(_row_text(filled, headings))
        in_head = is_head
    return "\n".join(lines) if lines else "; ".join(dict.fromkeys(headings.values()))


def office_table_text(rows: list[list[TableCell]], has_head: bool) -> str:
    """Office files seldom mark headings. Two columns are as often labels with values as a headed table."""
    if len(rows) > 1 and (has_head or len(rows[0]) > 2):
        rows = [[cell._replace(is_heading=True) for cell in rows[0]], *rows[1:]]
    return table_text(rows)


def _place(row: Sequence[TableCell], above: dict[int, TableCell]) -> dict[int, TableCell]:
    """Each cell by its first column, with those that reach down from earlier rows."""
    placed, column = dict(above), 0
    for cell in row[:MAX_COLUMNS]:
        while column in placed:
            column += placed[column].columns
        placed[column] = cell
        column += cell.columns
    return dict(sorted(placed.items())[:MAX_COLUMNS])


def _reaching_down(cells: dict[int, TableCell]) -> dict[int, TableCell]:
    """The cells that span the next row too. Only the first few repeat their text there."""
    tall = ((column, cell) for column, cell in cells.items() if cell.rows > 1)
    return {
        column: cell._replace(
            text=cell.text[:MAX_REPEATED_CHARACTERS] if count < MAX_REPEATED_CELLS else "", rows=cell.rows - 1
        )
        for count, (column, cell) in enumerate(islice(tall, 4 * MAX_REPEATED_CELLS))
    }


def _headings(cells: dict[int, TableCell], upper: dict[int, str]) -> dict[int, str]:
    headings = dict(upper)
    for first, cell in cells.items():
        for column in range(first, min(first + cell.columns, MAX_COLUMNS)):
            name = upper.get(column, "")
            name = name if name.endswith(cell.text) else f"{name} {cell.text}".strip()
            headings[column] = name[:MAX_REPEATED_CHARACTERS]
    return headings


def _row_text(cells: dict[int, TableCell], headings: dict[int, str]) -> str:
    first, *others = cells.values()
    if not others and (first.is_heading or first.columns > 1 or not any(cells) or not headings):
        return first.text
    if headings:
        named = (
            f"{headings[at]}: {cell.text}" if at in headings else cell.text for at, cell in cells.items()
        )
        return "; ".join(named)
    joint = ": " if first.is_heading else "; "
    return first.text.rstrip(":") + joint + "; ".join(cell.text for cell in others)
