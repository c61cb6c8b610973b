"""Turning files into documents of plain text."""

import warnings
from collections.abc import Callable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Literal

from botplan.core.errors import BotplanError
from botplan.search.documents import Document

# Each module has a read_document(path), and is imported only when a file needs it.
_WHOLE_FILE_READERS = {
    **dict.fromkeys((".txt", ".text", ".rst"), "text"),
    **dict.fromkeys((".md", ".markdown"), "markdown"),
    **dict.fromkeys((".html", ".htm", ".xhtml"), "html"),
    ".pdf": "pdf",
    ".docx": "word",
}
_CSV = (".csv", ".tsv")
_JSON_LINES = (".jsonl", ".ndjson")
_DUMPS = (".xml", ".bz2", ".gz")
SUFFIXES = (*_WHOLE_FILE_READERS, *_CSV, *_JSON_LINES, *_DUMPS, ".zim")


def kind_of(path: Path) -> Literal["documents", "wikipedia", "zim"] | None:
    """What a file holds, or None for a type that is not read. Only a possible dump is opened."""
    suffix = path.suffix.lower()
    if suffix == ".zim":
        return "zim"
    if suffix in _DUMPS:
        from botplan.search.readers.dump import is_dump

        return "wikipedia" if is_dump(path) else None
    return "documents" if suffix in SUFFIXES else None


def read_documents(path: Path, warn: Callable[[str], None] | None = None) -> Iterator[Document]:
    """Stream a file's documents. A bad row or page is skipped, and told to `warn`."""
    try:
        if path.exists() and not path.is_file():
            raise BotplanError(f"{path} is not an ordinary file.")
        yield from _read(path, warn or warnings.warn)
    except OSError as error:
        raise BotplanError(f"Cannot read {path}: {error.strerror or error}.") from error


def _read(path: Path, warn: Callable[[str], None]) -> Iterator[Document]:
    suffix = path.suffix.lower()
    if suffix in _WHOLE_FILE_READERS:
        document = import_module(f"{__name__}.{_WHOLE_FILE_READERS[suffix]}").read_document(path)
        if document.text:
            yield document
    elif suffix in _CSV + _JSON_LINES:
        from botplan.search.readers.rows import read_csv, read_json_lines

        yield from (read_csv if suffix in _CSV else read_json_lines)(path, warn)
    elif suffix in _DUMPS:
        from botplan.search.readers.dump import read_dump

        yield from read_dump(path, warn)
    elif suffix == ".zim":
        from botplan.search.zim import ZimArchive

        yield from ZimArchive(path).documents()
    else:
        raise BotplanError(f"{path} is not a type that botplan reads. Those are: {', '.join(SUFFIXES)}.")
