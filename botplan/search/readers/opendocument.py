"""OpenDocument texts and presentations (.odt, .odp).

The markup is read with lxml: the format's own libraries leave out tracked deletions, headers and comments,
and run a raised figure into the number before it.
"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.search.documents import Document, Warn
from botplan.search.readers.layout import MAX_COLUMNS, TableCell, office_table_text, one_line, span, tidy
from botplan.search.readers.marks import TextRun, comment, margins, note_mark, runs_text, ticked
from botplan.search.readers.packed import parse_part, unpacking
from botplan.search.readers.text import file_document

_TEXT, _STYLE, _TABLE, _FORM, _DRAW = (
    f"{{urn:oasis:names:tc:opendocument:xmlns:{name}:1.0}}"
    for name in ("text", "style", "table", "form", "drawing")
)
_CHARACTERS = {"s": " ", "tab": " ", "line-break": "\n"}
_NOT_SHOWN = ("tracked-changes", "forms", "change-info", "page-thumbnail", "binary-data")
_PARAGRAPHS = ("p", "h")

Look = dict[str, str]  # the attributes of a style's text properties


def read_documents(path: Path, warn: Warn) -> Iterator[Document]:
    with unpacking(path, "an OpenDocument file") as archive:
        parts = {
            name: parse_part(archive.read(name))
            for name in ("META-INF/manifest.xml", "meta.xml")
            if name in archive.namelist()
        }
        if any(part.find(".//{*}encryption-data") is not None for part in parts.values()):
            raise BotplanError(f"{path} is encrypted. Save a copy without the password.")
        content = parse_part(archive.read("content.xml"))
        styles = parse_part(archive.read("styles.xml")) if "styles.xml" in archive.namelist() else content
        blocks = _Reader(content, styles).body() + _Reader(styles, styles).margins()
    heading = content.find("{*}body/{*}text/{*}h")
    titles = [part.findtext(".//{*}title") for part in parts.values()]
    title = next(filter(None, titles), "" if heading is None else "".join(heading.itertext()))
    yield file_document(path, title, tidy("\n\n".join(blocks)))


class _Reader:
    def __init__(self, root: Any, styles: Any) -> None:
        self._root = root
        self._styles = {
            style.get(f"{_STYLE}name"): style
            for part in (styles, root)  # each names its automatic styles by itself
            for style in part.iter(f"{_STYLE}style")
            if style.get(f"{_STYLE}family") in ("text", "paragraph")
        }
        self._looks: dict[str | None, Look] = {None: {}}
        self._deletions = {
            deletion.getparent().get(f"{_TEXT}id"): deletion for deletion in root.iter(f"{_TEXT}deletion")
        }
        self._controls = {control.get(f"{_FORM}id"): control for control in root.iter(f"{_FORM}*")}
        self._notes: list[str] = []

    def body(self) -> list[str]:
        return [*self._blocks(self._root.find("{*}body")), *self._notes]

    def margins(self) -> list[str]:
        return [
            text
            for kind in ("header", "footer")
            for text in margins(
                kind.title(),
                (
                    self._line(part)
                    for part in self._root.iterfind(".//{*}master-page/*")
                    if _name(part).startswith(kind) and part.get(f"{_STYLE}display") != "false"
                ),
            )
        ]

    def _line(self, parent: Any) -> str:
        return one_line(" ".join(self._blocks(parent)))

    def _blocks(self, parent: Any) -> Iterator[str]:
        for number, child in enumerate(parent.iterchildren(f"{_DRAW}page"), 1):
            yield f"Slide {number}"
            yield from self._blocks(child)
        for child in parent:
            name = _name(child)
            if name in _PARAGRAPHS:
                yield runs_text(self._runs(child, {}))
            elif name == "table":
                rows = [list(self._cells(row)) for row in child.xpath("* | */*") if _name(row) == "table-row"]
                yield office_table_text(rows, child.find("{*}table-header-rows") is not None)
            elif name == "notes":
                yield from margins("Notes", [self._line(child)])
            elif name in ("change", "control", "annotation"):
                yield runs_text(self._inserted(child, {}))
            elif name not in (*_NOT_SHOWN, "page"):
                yield from self._blocks(child)

    def _cells(self, row: Any) -> Iterator[TableCell]:
        for cell in row.findall("{*}table-cell")[:MAX_COLUMNS]:
            rows, columns, times = (
                span(cell.get(f"{_TABLE}number-{what}"))
                for what in ("rows-spanned", "columns-spanned", "columns-repeated")
            )
            text = self._line(cell)
            yield from [TableCell(text, False, rows, columns)] * min(times, MAX_COLUMNS)

    def _runs(self, element: Any, look: Look) -> Iterator[TextRun]:
        look = look | self._look(element.get(f"{_TEXT}style-name"))
        is_struck = look.get(f"{_STYLE}text-line-through-style", "none") != "none"
        is_raised = not look.get(f"{_STYLE}text-position", "0").startswith(("0", "-", "sub"))
        yield TextRun(_spaced(element.text), is_struck, is_raised)
        for child in element:
            if character := _CHARACTERS.get(_name(child)):
                yield TextRun(character, is_struck)
            else:
                yield from self._inserted(child, look)
            yield TextRun(_spaced(child.tail), is_struck, is_raised)

    def _inserted(self, element: Any, look: Look) -> Iterator[TextRun]:
        name = _name(element)
        if name == "note":
            mark = note_mark(len(self._notes) + 1)
            self._notes.append(f"{mark}: {self._line(element)}")
            yield TextRun(mark)
        elif name == "annotation":
            yield TextRun(comment(element.findtext("{*}creator", ""), self._line(element)))
        elif name == "change":
            deletion = self._deletions.pop(element.get(f"{_TEXT}change-id"), ())
            yield TextRun(self._line(deletion) if len(deletion) else "", is_struck=True)
        elif name == "control":
            yield TextRun(_control_value(self._controls.get(element.get(f"{_DRAW}control"), element)))
        elif str(element.tag).startswith(_DRAW) and name != "a":
            yield TextRun("\n" + "\n".join(self._blocks(element)) + "\n")
        else:
            yield from self._runs(element, look)

    def _look(self, name: str | None) -> Look:
        if name not in self._looks:
            self._looks[name] = {}  # in case it is its own parent
            if (style := self._styles.get(name)) is not None:
                own = style.find(f"{_STYLE}text-properties")
                inherited = self._look(style.get(f"{_STYLE}parent-style-name"))
                self._looks[name] = inherited if own is None else inherited | dict(own.attrib)
        return self._looks[name]


def _name(element: Any) -> str:
    return str(element.tag).rpartition("}")[2]


def _spaced(text: str | None) -> str:
    return (text or "").replace("\n", " ")


def _control_value(control: Any) -> str:
    def chosen(item: Any) -> bool:
        return bool(
            item.get(f"{_FORM}current-state") == "checked" or item.get(f"{_FORM}current-selected") == "true"
        )

    if _name(control) in ("checkbox", "radio"):
        return f"{ticked(chosen(control))} {control.get(f'{_FORM}label', '')}"
    options = (option.get(f"{_FORM}label", "") for option in control if chosen(option))
    return str(control.get(f"{_FORM}current-value") or ", ".join(options))
