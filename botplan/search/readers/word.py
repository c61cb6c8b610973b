"""Word documents (.docx).

python-docx finds the parts. Their markup is walked here, since its own text leaves out form fields,
tracked changes and notes, and does not show what is struck out.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx

from botplan.search.documents import Document, Warn
from botplan.search.readers.layout import TableCell, office_table_text, one_line, span, tidy
from botplan.search.readers.marks import TextRun, comment, margins, note_mark, runs_text, ticked
from botplan.search.readers.packed import parse_part, unpacking
from botplan.search.readers.text import file_document
from botplan.search.readers.word_numbering import Numbering, W, value_of

_VALUE = f"{W}val"
_OLD_COPIES = ("{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback", f"{W}moveFrom")
_EQUATION = "{http://schemas.openxmlformats.org/officeDocument/2006/math}oMath"
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = ("footnote", "endnote")
_OFF = ("0", "false", "off")

Look = dict[str, str]  # a run's properties, each with its value


def read_documents(path: Path, warn: Warn) -> Iterator[Document]:
    with unpacking(path, "a Word document") as archive:
        document = docx.Document(archive.fp)
        text = _Reader(document).text()
        title = _title(document)
    yield file_document(path, title, text)


def _title(document: Any) -> str:
    for style in ("Title", "Heading1"):
        for paragraph in document.element.xpath(f"w:body/w:p[1][w:pPr/w:pStyle/@w:val='{style}']"):
            return "".join(part.text or "" for part in paragraph.iter(f"{W}t"))
    title: str = document.core_properties.title
    return "" if title == "Word Document" else title


class _Reader:
    def __init__(self, document: Any) -> None:
        self._document = document
        self._styles: dict[str | None, Any] = {
            style.get(f"{W}styleId"): style for style in document.styles.element.findall(f"{W}style")
        }
        self._looks: dict[str | None, Look] = {None: {}}
        self._remarks = {
            (kind, remark.get(f"{W}id")): remark
            for kind in (*_NOTES, "comment")
            for root in self._parts(f"{kind}s")
            for remark in root
        }
        self._numbering = Numbering(next(self._parts("numbering"), ()), self._styles)
        self._notes: list[Any] = []  # in the order of their marks

    def text(self) -> str:
        headers, footers = (
            margins(kind.title(), (" ".join(self._blocks(root)) for root in self._parts(kind)))
            for kind in ("header", "footer")
        )
        body = list(self._blocks(self._document.element))
        notes = [
            f"{note_mark(number)}: {' '.join(self._blocks(note))}"
            for number, note in enumerate(self._notes, 1)
        ]
        return tidy("\n\n".join([*body, *notes, *headers, *footers]))

    def _parts(self, kind: str) -> Iterator[Any]:
        for relation in self._document.part.rels.values():
            if relation.reltype.endswith(f"/{kind}") and not relation.is_external:
                yield parse_part(relation.target_part.blob)

    def _blocks(self, parent: Any) -> Iterator[str]:
        for child in parent:
            if child.tag == f"{W}p":
                label = self._numbering.label(child)
                text = runs_text(self._runs(child, self._style_look(value_of(child, "pPr", "pStyle"))))
                yield label + text if text else ""
            elif child.tag == f"{W}tbl":
                rows = [[self._cell(cell) for cell in _within(row, "tc")] for row in _within(child, "tr")]
                yield office_table_text(rows, child.find(f"{W}tr/{W}trPr/{W}tblHeader") is not None)
            elif child.tag not in _OLD_COPIES:
                yield from self._blocks(child)

    def _cell(self, cell: Any) -> TableCell:
        return TableCell(
            one_line(" ".join(self._blocks(cell))), columns=span(value_of(cell, "tcPr", "gridSpan"))
        )

    def _runs(self, parent: Any, look: Look) -> Iterator[TextRun]:
        for child in parent:
            name = str(child.tag).removeprefix(W)
            if name in ("t", "delText") or name in _CHARACTERS:
                is_struck = name == "delText" or any(
                    look.get(k, "0") not in _OFF for k in ("strike", "dstrike")
                )
                text = _CHARACTERS.get(name) or child.text or ""
                yield TextRun(text, is_struck, look.get("vertAlign") == "superscript")
            elif name == "r":
                style = self._style_look(value_of(child, "rPr", "rStyle"))
                yield from self._runs(child, look | style | _look(child))
            elif name == "txbxContent":
                yield TextRun("\n" + "\n".join(self._blocks(child)) + "\n")
            elif name.endswith("Reference"):
                yield TextRun(self._remark(name.removesuffix("Reference"), child.get(f"{W}id")))
            elif child.tag == _EQUATION:
                yield TextRun("[Equation, not read]")
            elif name == "ffData":
                yield TextRun(_choice(child))
            elif name not in ("pPr", "rPr") and child.tag not in _OLD_COPIES:
                yield from self._runs(child, look)

    def _remark(self, kind: str, id_: str) -> str:
        if (remark := self._remarks.pop((kind, id_), None)) is None:
            return ""
        if kind not in _NOTES:
            return comment(remark.get(f"{W}author", ""), " ".join(self._blocks(remark)))
        self._notes.append(remark)
        return note_mark(len(self._notes))

    def _style_look(self, name: str | None) -> Look:
        if name not in self._looks:
            self._looks[name] = {}  # in case it is based on itself
            if (style := self._styles.get(name)) is not None:
                self._looks[name] = self._style_look(value_of(style, "basedOn")) | _look(style)
        return self._looks[name]


def _look(element: Any) -> Look:
    properties = element.iterfind(f"{W}rPr/*")
    return {item.tag.removeprefix(W): item.get(_VALUE, "1") for item in properties}


def _choice(field: Any) -> str:
    """What is chosen in a form's box or list, which no run spells out."""
    if field.find(f"{W}checkBox") is not None:
        state = value_of(field, "checkBox", "checked") or value_of(field, "checkBox", "default") or "0"
        return ticked(state not in _OFF)
    entries: list[str] = [entry.get(_VALUE, "") for entry in field.iterfind(f"{W}ddList/{W}listEntry")]
    return "".join(entries[int(value_of(field, "ddList", "result") or 0) :][:1])


def _within(parent: Any, name: str) -> Iterator[Any]:
    for child in parent:
        if child.tag == W + name:
            yield child
        else:
            yield from _within(child, name)
