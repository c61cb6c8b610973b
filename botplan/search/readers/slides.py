"""PowerPoint presentations (.pptx)."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pptx import Presentation
from pptx.enum.shapes import PP_PLACEHOLDER
from pptx.shapes.group import GroupShape

from botplan.search.documents import Document, Warn
from botplan.search.readers.layout import TableCell, office_table_text, one_line, tidy
from botplan.search.readers.marks import TextRun, comment, margins, runs_text
from botplan.search.readers.packed import parse_part, unpacking
from botplan.search.readers.text import file_document

_A = "{http://schemas.openxmlformats.org/drawingml/2006/main}"


def read_documents(path: Path, warn: Warn) -> Iterator[Document]:
    with unpacking(path, "a PowerPoint presentation") as archive:
        slides = list(Presentation(archive.fp).slides)
        blocks = [block for number, slide in enumerate(slides, 1) for block in _slide(number, slide)]
        heading = slides[0].shapes.title if slides else None
        title = "" if heading is None else heading.text
    yield file_document(path, title, tidy("\n\n".join(blocks)))


def _slide(number: int, slide: Any) -> Iterator[str]:
    yield f"Slide {number}" + " (hidden)" * (slide.element.get("show") in ("0", "false"))
    yield from _shapes(slide.shapes)
    for relation in slide.part.rels.values():
        if relation.reltype.endswith("/diagramData"):  # SmartArt
            yield _text(parse_part(relation.target_part.blob))
        elif relation.reltype.endswith("/comments"):
            for remark in parse_part(relation.target_part.blob).iter("{*}cm"):
                yield comment("", remark.findtext("{*}text") or _text(remark))
    if slide.has_notes_slide:
        notes = (
            s
            for s in slide.notes_slide.shapes
            if not s.is_placeholder or s.placeholder_format.type == PP_PLACEHOLDER.BODY
        )
        yield from margins("Notes", _shapes(notes))


def _shapes(shapes: Any) -> Iterator[str]:
    for shape in shapes:
        if isinstance(shape, GroupShape):
            yield from _shapes(shape.shapes)
        elif getattr(shape, "has_table", False):
            rows = [
                [_cell(cell) for cell in row if not _is_covered(cell)]
                for row in shape.element.iter(f"{_A}tr")
            ]
            yield office_table_text(rows, shape.table.first_row)
        elif getattr(shape, "has_chart", False):
            yield from _chart(shape.chart)
        else:
            yield _text(shape.element)


def _is_covered(cell: Any) -> bool:
    return bool(cell.tag != f"{_A}tc" or cell.hMerge or cell.vMerge)


def _cell(cell: Any) -> TableCell:
    return TableCell(one_line(_text(cell)), False, cell.rowSpan, cell.gridSpan)


def _chart(chart: Any) -> Iterator[str]:
    """From the markup, since python-pptx refuses several kinds of plot, such as those in three dimensions."""
    yield f"Chart: {one_line(_text(chart.element))}"
    for series in chart.element.iter("{*}ser"):
        name, labels, values = (
            {
                point.get("idx"): point.findtext("{*}v")
                for part in series.iterchildren(*tags)
                for point in part.iter("{*}pt")
            }
            for tags in (["{*}tx"], ["{*}cat", "{*}xVal"], ["{*}val", "{*}yVal"])
        )
        points = (f"{labels[at]}: {value}" if at in labels else value for at, value in values.items())
        yield "; ".join([*name.values(), *points])


def _text(element: Any) -> str:
    return "\n".join(runs_text(map(_run, paragraph)) for paragraph in element.iter(f"{_A}p"))


def _run(run: Any) -> TextRun:
    look: Any = next(run.iterchildren(f"{_A}rPr"), {})
    return TextRun(
        "\n" if run.tag == f"{_A}br" else run.findtext(f"{_A}t", ""),
        look.get("strike", "noStrike") != "noStrike",
        not look.get("baseline", "0").startswith(("0", "-")),
    )
