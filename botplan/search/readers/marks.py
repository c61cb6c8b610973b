"""How the formatting that changes a text's meaning is written in plain text, whatever the format."""

from collections.abc import Iterable
from itertools import groupby
from typing import NamedTuple

from botplan.search.readers.layout import one_line

STRUCK = "~~"
RAISED = "^"


class TextRun(NamedTuple):
    text: str
    is_struck: bool = False
    is_raised: bool = False


def runs_text(runs: Iterable[TextRun]) -> str:
    pieces = []
    for is_struck, alike in groupby((run for run in runs if run.text), lambda run: run.is_struck):
        text = "".join(
            _raised("".join(run.text for run in part), is_raised)
            for is_raised, part in groupby(alike, lambda run: run.is_raised)
        )
        pieces.append("\n".join(map(_struck, text.split("\n"))) if is_struck else text)
    return "".join(pieces)


def starts_with_figure(text: str) -> bool:
    """Raised figures would run into the number before them, as the "th" of "4th" is meant to."""
    return text.lstrip("−-")[:1].isdecimal()


def note_mark(label: object) -> str:
    return f"[^{label}]"


def comment(author: str, text: str) -> str:
    return f" [Comment{f' by {one_line(author)}' if author else ''}: {one_line(text)}] "


def ticked(is_ticked: bool) -> str:
    return "[x]" if is_ticked else "[ ]"


def margins(kind: str, texts: Iterable[str]) -> list[str]:
    """Headers or footers, each once."""
    return [f"{kind}: {text}" for text in dict.fromkeys(map(one_line, texts)) if text]


def _raised(text: str, is_raised: bool) -> str:
    return RAISED + text if is_raised and starts_with_figure(text) else text


def _struck(text: str) -> str:
    words = text.strip()
    return text.replace(words, STRUCK + words + STRUCK, 1) if words else text
