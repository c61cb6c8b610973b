"""Tables in a PDF. An empty cell leaves no text, so the figures of its row get their columns' names."""

import math
import re
import threading
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import pypdfium2  # type: ignore[import-untyped]

from botplan.tables.dates import is_a_date
from botplan.tables.figures import is_a_number

_PDFIUM = threading.Lock()  # it allows one thread at a time
# Distances, in heights of a line
_BETWEEN_CELLS = 0.65
_WITHIN_A_HEADING = 1.3
_BETWEEN_TABLES = 4
_WIDER = 1.4  # than a table's lines have been apart so far
_LEADER = re.compile(r"(\. ?){5}")  # as in a table of contents
_FEWEST_COLUMNS = 3
_MOST_CHARACTERS = 50_000  # of a page
_MOST_COLUMNS = 50


class _Cell(NamedTuple):
    left: float
    right: float
    y: float
    height: float
    text: str
    word: int  # the place of its first word on the page

    def overlaps(self, other: "_Cell") -> bool:
        return self.left < other.right and other.left < self.right


@dataclass
class _Table:
    heading: list[_Cell] = field(default_factory=list)
    rows: list[list[_Cell]] = field(default_factory=list)
    spacing: float = 0  # the widest between two of its lines


class Tables:
    """pypdf does not tell where a word stands, so PDFium is asked. Give the pages in order."""

    def __init__(self, data: bytes) -> None:
        self.unclear: list[int] = []  # the pages on which a name could not be given
        self._data = data
        self._document: pypdfium2.PdfDocument | None = None
        self._latest = 0, _Table()  # that had a heading, with its page

    def close(self) -> None:
        with _PDFIUM:
            if self._document is not None:
                self._document.close()

    def with_column_names(self, number: int, text: str) -> str:
        if len(text) > _MOST_CHARACTERS or len(re.findall(r"\d+", text)) < 2:
            return text
        try:
            words = self._words(number)
        except pypdfium2.PdfiumError:  # pypdf mends more kinds of damage
            self.unclear.append(number)
            return text
        names: dict[int, str] = {}
        for table in _tables(_lines(words)):
            page, earlier = self._latest
            if not table.heading and number - page <= 1 and _continues(table, earlier):
                table.heading = earlier.heading
            if not _is_named(table):
                table.heading = []
            self._latest = (number, table) if table.heading else self._latest
            names |= _names(table)
        # Both libraries go in the order of drawing, so the third "9.00" of one is the third of the other.
        pieces = re.split(r"([^\s~]+)", text)
        places: dict[str, list[int]] = {}
        for place in range(len(pieces) - 2, 0, -2):
            places.setdefault(pieces[place], []).append(place)
        agreed = {
            word for word, n in Counter(w.text for w in words).items() if len(places.get(word, ())) == n
        }
        for word in words:
            if word.text in agreed:
                place = places[word.text].pop()
                pieces[place] = (f"{names.pop(word.word)}: " if word.word in names else "") + word.text
        self.unclear += [number] * bool(names)
        return "".join(pieces)

    def _words(self, number: int) -> list[_Cell]:
        with _PDFIUM:
            if self._document is None:
                self._document = pypdfium2.PdfDocument(self._data)
            page = self._document[number - 1]
            try:
                return list(_words_of(page.get_textpage()))
            finally:
                page.close()


def _words_of(page: pypdfium2.PdfTextPage) -> Iterator[_Cell]:
    codes = (pypdfium2.raw.FPDFText_GetUnicode(page.raw, place) for place in range(page.count_chars()))
    text = "".join(chr(code) if 0 < code < 0x110000 else " " for code in codes)
    for place, word in enumerate(re.finditer(r"[^\s~]+", text)):
        boxes = (page.get_charbox(at, loose=True) for at in (word.start(), word.end() - 1))
        turns = round(pypdfium2.raw.FPDFText_GetCharAngle(page.raw, word.start()) / (math.pi / 2))
        corners = [complex(*box[at : at + 2]) * 1j**turns for box in boxes for at in (0, 2)]
        xs, ys = sorted(corner.real for corner in corners), sorted(corner.imag for corner in corners)
        yield _Cell(xs[0], xs[-1], (ys[0] + ys[-1]) / 2, ys[-1] - ys[0], word[0], place)


def _lines(words: list[_Cell]) -> Iterator[list[_Cell]]:
    """From the top, each as the groups of words that wide spaces set apart."""
    lines: list[list[_Cell]] = []
    for word in sorted(words, key=lambda word: -word.y):
        if not lines or lines[-1][0].y - word.y > word.height / 2:
            lines.append([])
        lines[-1].append(word)
    for line in lines:
        cells: list[_Cell] = []
        for word in sorted(line):
            if cells and word.left - cells[-1].right < _BETWEEN_CELLS * word.height:
                cells[-1] = _joined(cells[-1], word)
            else:
                cells.append(word)
        if cells := [cell for cell in cells if any(map(str.isalnum, cell.text))][:_MOST_COLUMNS]:
            yield cells


def _joined(one: _Cell, other: _Cell) -> _Cell:
    left, right = min(one.left, other.left), max(one.right, other.right)
    return one._replace(left=left, right=right, text=f"{one.text} {other.text}")


def _tables(lines: Iterator[list[_Cell]]) -> list[_Table]:
    tables = [_Table()]
    for before, line in pairwise(chain([[]], lines)):
        distance = (before[0].y - line[0].y) / (line[0].height or 1) if before else 0
        if distance > (_WIDER * tables[-1].spacing if len(tables[-1].rows) > 1 else _BETWEEN_TABLES):
            tables.append(_Table())
        table = tables[-1]
        if table.heading or table.rows:
            table.spacing = max(table.spacing, distance)
        if not _may_be_heading(line):
            table.rows += [line] * (len(line) > 1 and not any(_LEADER.search(cell.text) for cell in line))
        elif table.heading and not table.rows and distance < _WITHIN_A_HEADING and _fits(line, table):
            table.heading = _columns([*table.heading, *line])
        elif len(line) >= _FEWEST_COLUMNS and not (
            _is_justified(line) or _is_a_row_of_words(line, before, table)
        ):
            tables.append(_Table(line))
    return [table for table in tables if table.rows]


def _is_a_figure(cell: _Cell) -> bool:
    return _reads_as_figure(cell.text)


@lru_cache(maxsize=4096)
def _reads_as_figure(text: str) -> bool:
    return any(map(str.isdigit, text)) and (is_a_number(text) or is_a_date(text))


def _may_be_heading(line: list[_Cell]) -> bool:
    figures = [cell.text for cell in line if _is_a_figure(cell)]
    return not figures or (len(figures) > 1 and all(re.fullmatch(r"(19|20)\d\d", text) for text in figures))


def _is_justified(line: list[_Cell]) -> bool:
    """Prose whose spaces were stretched alike."""
    gaps = sorted((after.left - cell.right) / (cell.height or 1) for cell, after in pairwise(line))
    return len(gaps) > 4 and gaps[len(gaps) // 2] - gaps[0] < 0.02 and gaps[0] < 1


def _fits(line: list[_Cell], table: _Table) -> bool:
    is_short = all(sum(map(cell.overlaps, table.heading)) <= 1 for cell in line)
    return is_short and len(line) <= len(table.heading)


def _is_a_row_of_words(line: list[_Cell], before: list[_Cell], table: _Table) -> bool:
    """Such as one with "pending" for its figure, or the rest of wrapped cells. A title ends the rows."""
    if not _fits(line, table):
        return False
    if not table.rows:
        return len(line) == len(table.heading) and table.spacing < _BETWEEN_TABLES / 2
    return len(before) > 1 or sum(any(map(column.overlaps, line)) for column in _figure_columns(table)) < 2


def _columns(cells: list[_Cell]) -> list[_Cell]:
    """Cells that stand above each other become one, from left to right."""
    columns: list[_Cell] = []
    for cell in sorted(cells):
        if columns and columns[-1].overlaps(cell):
            columns[-1] = _joined(*sorted((columns[-1], cell), key=lambda part: -part.y))
        else:
            columns.append(cell)
    return columns


def _figure_columns(table: _Table) -> list[_Cell]:
    return _columns([cell._replace(text="") for row in table.rows for cell in row if _is_a_figure(cell)])


def _continues(table: _Table, earlier: _Table) -> bool:
    """Whether it is as wide, and its figures stand where those of the earlier one do."""
    known = [*earlier.heading, *_figure_columns(earlier)]
    return max(map(len, table.rows)) >= _FEWEST_COLUMNS and all(
        any(map(column.overlaps, known)) for column in _figure_columns(table)
    )


def _titles(table: _Table) -> dict[_Cell, _Cell]:
    """Of each column of figures that has exactly one."""
    cells = [cell for row in table.rows for cell in row]
    unused = [title for title in table.heading if not any(map(title.overlaps, cells))]
    titles = {}
    for column in _figure_columns(table):
        # A title may stand at the left of a wide column, and its figures at the right.
        beside = [title for title in table.heading if title.right <= column.left][-1:]
        above = list(filter(column.overlaps, table.heading)) or [title for title in beside if title in unused]
        if len(above) == 1:
            titles[column] = above[0]
    shared = Counter(titles.values())
    return {column: title for column, title in titles.items() if shared[title] == 1}


def _is_named(table: _Table) -> bool:
    """Whether the line above it is its heading, and not some other text."""
    is_wide = max(map(len, table.rows)) >= min(_FEWEST_COLUMNS, len(table.heading) - 1)
    return is_wide and len(_titles(table)) >= 0.75 * len(_figure_columns(table))


def _names(table: _Table) -> dict[int, str]:
    """For the first word of each figure in a row that lacks a cell."""
    figures, titles = _figure_columns(table), _titles(table)
    columns = _columns([cell._replace(text="") for row in table.rows for cell in row])
    inner = [column for column in figures if not column.overlaps(columns[0])]
    if table.heading:
        rows = [row for row in table.rows if len(row) < len(table.heading)]
    elif len(inner) > 1 and sum(sum(map(_is_a_figure, row)) > 1 for row in table.rows) > 2:
        rows = [row for row in table.rows if not all(any(map(column.overlaps, row)) for column in inner)]
    else:
        return {}
    names: dict[int, str] = {}
    for cell in (cell for row in rows for cell in row if _is_a_figure(cell)):
        column = next(filter(cell.overlaps, figures), cell)
        if column in titles:
            names |= {cell.word: titles[column].text} if titles[column] != table.heading[0] else {}
        elif column in inner:
            names[cell.word] = f"Column {sum(other.left < column.right for other in columns)}"
    return names
