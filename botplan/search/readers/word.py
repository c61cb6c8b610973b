"""Word documents (.docx)."""

import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.oxml import parse_xml

from botplan.core.errors import BotplanError
from botplan.search.documents import Document
from botplan.search.readers.layout import Cell, one_line, span, table_text, tidy
from botplan.search.readers.text import file_document

MAX_UNPACKED_BYTES = 300_000_000
MAX_XML_BYTES = 50_000_000
_W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_OLD_COPIES = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{_W}moveFrom")
_CHARACTERS = {f"{_W}tab": " ", f"{_W}br": "\n", f"{_W}cr": "\n", f"{_W}p": "\n", f"{_W}noBreakHyphen": "-"}
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"


def read_document(path: Path) -> Document:
    with path.open("rb") as file:
        if file.read(4) == _COMPOUND_FILE:
            raise BotplanError(f"{path} is encrypted, or an old .doc. Save it as .docx without a password.")
        try:
            _check_size(zipfile.ZipFile(file), path)
            document = docx.Document(file)
            roots = [document.element, *_notes(document)]
            text = tidy("\n\n".join(block for root in roots for block in _blocks(root)))
            return file_document(path, _title(document), text)
        except BotplanError:
            raise
        except Exception as error:  # from zipfile, zlib, lxml or python-docx, which share no base
            raise BotplanError(f"{path} is damaged, or is not a Word document: {error}") from error


def _check_size(archive: zipfile.ZipFile, path: Path) -> None:
    parts = archive.infolist()
    markup = sum(part.file_size for part in parts if part.filename.endswith((".xml", ".rels")))
    if markup > MAX_XML_BYTES or sum(part.file_size for part in parts) > MAX_UNPACKED_BYTES:
        raise BotplanError(
            f"{path} unpacks to more than the limit of {MAX_XML_BYTES:,} bytes of markup "
            f"or {MAX_UNPACKED_BYTES:,} in all. Split it."
        )


def _title(document: Any) -> str:
    for style in ("Title", "Heading1"):
        for paragraph in document.element.xpath(f"w:body/w:p[1][w:pPr/w:pStyle/@w:val='{style}']"):
            return _paragraph(paragraph)
    title: str = document.core_properties.title
    return "" if title == "Word Document" else title


def _notes(document: Any) -> Iterator[Any]:
    for relation in document.part.rels.values():
        if relation.reltype.endswith(("/footnotes", "/endnotes")) and not relation.is_external:
            yield parse_xml(relation.target_part.blob)


def _blocks(parent: Any) -> Iterator[str]:
    """Walks the markup, since python-docx's own text leaves out form fields and tracked insertions."""
    for child in parent:
        if child.tag == f"{_W}p":
            yield _paragraph(child)
        elif child.tag == f"{_W}tbl":
            yield _table(child)
        else:
            yield from _blocks(child)


def _paragraph(paragraph: Any) -> str:
    for copy in list(paragraph.iter(*_OLD_COPIES)):
        copy.clear()
    parts = paragraph.iter(f"{_W}t", *_CHARACTERS)
    return "".join(_CHARACTERS.get(part.tag) or part.text or "" for part in parts)


def _table(table: Any) -> str:
    rows = [[_cell(cell) for cell in _parts(row, "tc")] for row in _parts(table, "tr")]
    # Word seldom marks headings. Two columns are as often labels with values as a table with a head.
    is_marked = table.find(f"{_W}tr/{_W}trPr/{_W}tblHeader") is not None
    if len(rows) > 1 and (is_marked or len(rows[0]) > 2):
        rows[0] = [cell._replace(is_heading=True) for cell in rows[0]]
    return table_text(rows)


def _parts(parent: Any, name: str) -> Iterator[Any]:
    for child in parent:
        if child.tag == _W + name:
            yield child
        else:
            yield from _parts(child, name)


def _cell(cell: Any) -> Cell:
    width = cell.find(f"{_W}tcPr/{_W}gridSpan")
    return Cell(
        one_line(" ".join(_blocks(cell))), columns=1 if width is None else span(width.get(f"{_W}val"))
    )
