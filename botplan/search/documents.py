"""What readers produce and searches return."""

from collections.abc import Callable
from dataclasses import dataclass

Warn = Callable[[str], None]  # is told what a reader had to leave out


@dataclass(frozen=True)
class Document:
    """One file, row, article or page as plain text, with a blank line between paragraphs.

    `id` is unique within its file. A redirect has no text, and names its target in `redirects_to`.
    """

    id: str
    title: str
    text: str
    source: str  # a path or an address that a person can open
    redirects_to: str = ""


@dataclass(frozen=True)
class Hit:
    """A passage that a search found. Scores order the hits of one search, and mean nothing beyond it."""

    id: str
    title: str
    text: str
    source: str
    score: float = 0.0
    date: str = ""  # on which its document was written, as 2026-03-04
    table: str = ""  # the name of the spreadsheet or CSV file that it is a row of
