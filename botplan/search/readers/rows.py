"""CSV and JSON Lines files, streamed: each row is a document."""

import csv
import io
import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import chain, islice
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.text import well_formed
from botplan.search.documents import Document
from botplan.search.readers.layout import one_line, tidy
from botplan.search.readers.raw import stream_encoding

MAX_ROW_CHARACTERS = 10_000_000
MAX_WARNINGS = 10
_SAMPLE_LINES = 50
_SEPARATORS = ",;\t|"
_PADDING = "[] \t\n"  # so that an array with an object on each line can be read too
_ID = ("_id", "id")
_TITLE = ("title", "name", "headline", "subject", "question")
_TEXT = ("text", "content", "contents", "body")
_ADDRESS = ("url", "link")

Warn = Callable[[str], None]
Fields = list[tuple[str, str]]
Row = tuple[int, Fields | str]  # a line's number, with its fields or what is wrong with it


def read_json_lines(path: Path, warn: Warn) -> Iterator[Document]:
    with _lines(path) as lines:
        rows = ((number, _json_fields(line)) for number, line in enumerate(lines, 1) if line.strip(_PADDING))
        yield from _documents(path, rows, warn, keep_other_fields=False)


def read_csv(path: Path, warn: Warn) -> Iterator[Document]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW_CHARACTERS))
    with _lines(path) as lines:
        yield from _documents(path, _csv_rows(path, lines), warn, keep_other_fields=True)


@contextmanager
def _lines(path: Path) -> Iterator[Iterator[str]]:
    def within_limit(text: io.TextIOWrapper) -> Iterator[str]:
        while line := text.readline(MAX_ROW_CHARACTERS + 1):
            if len(line) > MAX_ROW_CHARACTERS:
                raise BotplanError(f"{path} has a line past the limit of {MAX_ROW_CHARACTERS:,} characters.")
            yield line.removeprefix("\ufeff")

    with path.open("rb") as file:
        if (encoding := stream_encoding(file)) is None:
            raise BotplanError(f"{path} is not a text file. Save it as UTF-8 text.")
        file.seek(0)
        with io.TextIOWrapper(file, encoding, errors="replace") as text:
            yield within_limit(text)


def _documents(path: Path, rows: Iterable[Row], warn: Warn, keep_other_fields: bool) -> Iterator[Document]:
    seen: set[int] = set()  # hashes of the ids, which are smaller to keep
    faults: list[str] = []
    skipped = 0
    for number, fields in rows:
        if isinstance(fields, str):
            skipped += 1
            if skipped <= MAX_WARNINGS:
                faults.append(f"{path}, line {number}: {fields}")
        elif document := _document(path, number, fields, keep_other_fields):
            if hash(document.id) in seen:
                document = Document(f"{document.id}:{number}", document.title, document.text, document.source)
            seen.add(hash(document.id))
            yield document
    if faults and not seen:
        raise BotplanError(f"No row can be read. {faults[0]}.")
    for fault in faults:
        warn(f"{fault}; it is skipped.")
    if skipped > MAX_WARNINGS:
        warn(f"{path}: {skipped - MAX_WARNINGS:,} more bad rows are skipped.")


def _document(path: Path, number: int, fields: Fields, keep_other_fields: bool) -> Document | None:
    filled = [(name.strip(), value.strip()) for name, value in fields if value.strip()]
    places = {name.lower(): place for place, (name, _) in reversed(list(enumerate(filled)))}
    found = [
        next((places[n] for n in names if n in places), None) for names in (_ID, _TITLE, _TEXT, _ADDRESS)
    ]
    id_, title, text, address = ("" if place is None else filled[place][1] for place in found)
    if not text:
        text = _labelled(field for field in filled if field[0].lower() != "_id")
    elif keep_other_fields:
        text = f"{text}\n\n{_labelled(f for place, f in enumerate(filled) if place not in found)}".strip()
    if not text:
        return None
    source = one_line(address) if address.startswith(("http://", "https://")) else str(path)
    return Document(well_formed(id_) or f"{path.name}:{number}", one_line(title), tidy(text), source)


def _labelled(fields: Iterable[tuple[str, str]]) -> str:
    return "; ".join(f"{name}: {value}" if name else value for name, value in fields)


def _json_fields(line: str) -> Fields | str:
    try:
        row = json.loads(line.strip().removesuffix(","), strict=False, parse_float=str, parse_int=str)
        if isinstance(row, str):
            return [("text", row)]
        if not isinstance(row, dict):
            return "it is not a JSON object"
        return [(name, _json_text(value)) for name, value in row.items()]
    except json.JSONDecodeError as error:
        return f"it is not one whole JSON value ({error.msg})"
    except RecursionError:
        return "it is nested too deeply"


def _json_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if isinstance(value, dict):
        if list(value) == ["$oid"]:  # MongoDB's export of an _id
            return _json_text(value["$oid"])
        return _labelled((name, text) for name, item in value.items() if (text := _json_text(item)))
    if isinstance(value, list):
        return ", ".join(filter(None, map(_json_text, value)))
    return "" if value is None else json.dumps(value)


def _csv_rows(path: Path, lines: Iterator[str]) -> Iterator[Row]:
    sample = list(islice(lines, _SAMPLE_LINES))
    if sample and sample[0].lower().startswith("sep=") and len(sample[0].rstrip("\n")) == 5:  # Excel's hint
        separator, sample[0] = sample[0][4], "\n"
    else:
        choices = "\t" + _SEPARATORS if path.suffix.lower() == ".tsv" else _SEPARATORS
        separator = max(choices, key=lambda choice: _fit(_parsed(sample, choice)))
        rows = _parsed(sample, separator)
        if rows and len(rows[0]) == 1 and _fit(rows)[0] * 2 <= len(rows):  # one column of text with commas
            separator = "\x1f"
    fullest = max((_filled(row) for row in _parsed(sample, separator)), default=0)
    # Tab-separated files seldom quote, so a quotation mark there may be just that.
    is_quoted = separator != "\t" or _quotes_pair_up(sample)
    reader = csv.reader(
        chain(sample, lines),
        delimiter=separator,
        skipinitialspace=True,
        quoting=csv.QUOTE_MINIMAL if is_quoted else csv.QUOTE_NONE,
    )
    header: list[str] | None = None
    number = 1
    try:
        for row in reader:
            if header is None and _is_header(row, fullest):
                header = [one_line(name)[:200] for name in row]
                if any(name.replace(".", "").isdecimal() and len(name) != 4 for name in header):
                    header = []  # these are values: the file has no header
                    yield number, [("", value) for value in row]
            elif header is not None and [one_line(name) for name in row[:100]] != header:
                yield number, list(zip(chain(header, [""] * len(row)), row, strict=False))
            number = reader.line_num + 1
    except csv.Error as error:
        raise BotplanError(f"{path}, line {number}: {error}. Look for an unclosed quote.") from error


def _parsed(sample: list[str], separator: str) -> list[list[str]]:
    with suppress(csv.Error):
        return [row for row in csv.reader(sample, delimiter=separator, skipinitialspace=True) if _filled(row)]
    return []


def _filled(row: list[str]) -> int:
    return sum(1 for value in row if value.strip())


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows share the commonest width, and that width. One column is no fit."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _is_header(row: list[str], fullest: int) -> bool:
    """A title or a note above the header fills fewer cells."""
    names = {value.strip().lower() for value in row}
    return _filled(row) * 2 > fullest or not names.isdisjoint(_TEXT)


def _quotes_pair_up(sample: list[str]) -> bool:
    try:
        list(csv.reader(sample, delimiter="\t", strict=True))
    except csv.Error as error:
        return "end of data" in str(error) and len(sample) == _SAMPLE_LINES
    return True
