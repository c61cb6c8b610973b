"""A PDF page's text, with what only its drawing shows: struck words, raised figures and form values."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator
from math import hypot
from typing import Any, NamedTuple

from pypdf import PageObject

from botplan.search.readers.layout import one_line, unwrap
from botplan.search.readers.marks import TextRun, comment, runs_text, ticked

_THICKEST_LINE = 2  # points
_SLACK = 2  # points
_MOST_NEIGHBOURS = 200


class _Piece(NamedTuple):
    y: float
    x: float
    size: float
    text: str


class _Line(NamedTuple):
    y: float
    left: float
    right: float


def page_text(page: PageObject, with_column_names: Callable[[str], str]) -> str:
    drawing = _Drawing()
    page.extract_text(visitor_text=drawing.text, visitor_operand_before=drawing.operation)
    annotations = [item for each in page.annotations or () if isinstance(item := each.get_object(), dict)]
    for annotation in annotations:
        if annotation.get("/Subtype") == "/StrikeOut":
            drawing.strike_out(annotation)
    words = sorted(piece for piece in drawing.pieces if piece.text.strip())
    added = (_added_text(annotation, words) for annotation in annotations)
    return "\n".join(filter(None, [with_column_names(unwrap(runs_text(drawing.runs()))), *added]))


class _Drawing:
    def __init__(self) -> None:
        self.pieces: list[_Piece] = []
        self._lines: list[_Line] = []
        self._pen = 0.0, 0.0

    def text(self, text: str, page: list[float], place: list[float], _: Any, size: float) -> None:
        if text:
            x, y = _moved(place[4], place[5], page)
            self.pieces.append(_Piece(y, x, size * hypot(*place[2:4]) * hypot(*page[2:4]), text))

    def operation(self, operator: bytes, operands: list[Any], page: list[float], _: Any) -> None:
        if operator not in (b"m", b"l", b"re") or len(operands) != (4 if operator == b"re" else 2):
            return
        start, self._pen = self._pen, _moved(operands[0], operands[1], page)
        if operator == b"re":
            start = _moved(operands[0] + operands[2], operands[1] + operands[3], page)
        if operator != b"m" and abs(start[1] - self._pen[1]) <= _THICKEST_LINE:
            self._lines.append(_Line((start[1] + self._pen[1]) / 2, *sorted((start[0], self._pen[0]))))

    def strike_out(self, annotation: Any) -> None:
        corners = [float(value) for value in annotation["/QuadPoints"]] if "/QuadPoints" in annotation else []
        for start in range(0, len(corners) - 7, 8):
            xs, ys = corners[start : start + 8 : 2], corners[start + 1 : start + 8 : 2]
            self._lines.append(_Line(sum(ys) / 4, min(xs), max(xs)))

    def runs(self) -> Iterator[TextRun]:
        self._lines.sort()
        before, line = _Piece(0, 0, 0, ""), None
        for piece in self.pieces:
            if not piece.text.strip():
                yield TextRun(piece.text, line is not None)
                continue
            rise = piece.y - before.y
            is_raised = piece.size < 0.85 * before.size and 0.15 * before.size < rise < 0.7 * before.size
            before, line = piece, self._line_through(piece, line)
            yield TextRun(piece.text, line is not None, is_raised)

    def _line_through(self, piece: _Piece, next_step: _Line | None) -> _Line | None:
        """At half the letters' height, and about as long. It starts with this piece or strikes the last."""
        first = bisect_left(self._lines, (piece.y + 0.15 * piece.size,))
        last = min(bisect_right(self._lines, (piece.y + 0.5 * piece.size,)), first + _MOST_NEIGHBOURS)
        end = piece.x + 0.3 * piece.size * len(piece.text.strip())
        starting = (
            line
            for line in self._lines[first:last]
            if line is next_step or abs(line.left - piece.x) <= _SLACK
        )
        return next((line for line in starting if line.right >= end), None)


def _moved(x: float, y: float, matrix: list[float]) -> tuple[float, float]:
    return x * matrix[0] + y * matrix[2] + matrix[4], x * matrix[1] + y * matrix[3] + matrix[5]


def _added_text(annotation: Any, words: list[_Piece]) -> str:
    """What someone filled in or wrote on the page."""
    kind = annotation.get("/Subtype")
    if kind == "/Widget":
        value = _field_value(annotation)
        return f"{_field_name(annotation, words)}: {value}" if value else ""
    written = _string(annotation.get_inherited("/Contents"))
    if kind == "/StrikeOut":
        written = f"text on this page is struck out. {written}"
    if not written or kind in ("/Link", "/Popup"):
        return ""
    return (
        written if kind == "/FreeText" else comment(_string(annotation.get_inherited("/T")), written).strip()
    )


def _field_value(widget: Any) -> str:
    value = widget.get_inherited("/V")
    if widget.get_inherited("/FT") == "/Btn":
        state = _string(widget.get("/AS", value)).removeprefix("/")
        if state in ("", "Off"):
            return ticked(False) if state else ""
        return ticked(True) if state in ("Yes", "On", "1") else f"{ticked(True)} {state}"
    pairs = (option.get_object() for option in widget.get_inherited("/Opt", ()))
    shown = {
        _string(pair[0]): _string(pair[1]) for pair in pairs if isinstance(pair, list) and len(pair) == 2
    }
    values = map(_string, value if isinstance(value, list) else [value])
    return ", ".join(shown.get(text, text) for text in values)


def _field_name(widget: Any, words: list[_Piece]) -> str:
    """Its own name is often a code, so the words printed to its left come with it."""
    name = _string(widget.get_inherited("/TU") or widget.get_inherited("/T"))
    left, bottom, _, top = (float(value) for value in widget.get_inherited("/Rect", (0, 0, 0, 0)))
    low, high = sorted((bottom, top))
    first = bisect_left(words, (low - _SLACK,))
    beside = (w for w in words[first : first + _MOST_NEIGHBOURS] if w.y <= high and w.x < left)
    label = one_line(max(beside, key=lambda word: word.x, default=_Piece(0, 0, 0, "")).text).rstrip(" :_.")
    return f"{name} (after “{label[-80:]}”)" if label and label.lower() != name.lower() else name


def _string(value: Any) -> str:
    return one_line(value) if isinstance(value, str) else ""
