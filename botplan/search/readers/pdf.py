"""PDF files. Pages that are only images are reported."""

import io
import logging
import re
import unicodedata
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from itertools import groupby
from pathlib import Path

from pypdf import PdfReader
from pypdf.errors import DependencyError

from botplan.core.errors import BotplanError
from botplan.core.files import read_bytes
from botplan.search.documents import Document, Warn
from botplan.search.readers.layout import one_line
from botplan.search.readers.pdf_page import page_text
from botplan.search.readers.pdf_tables import Tables
from botplan.search.readers.text import file_document

MAX_PDF_BYTES = 200_000_000
MAX_PAGES = 5_000
MAX_PAGE_BYTES = 5_000_000  # of drawing instructions, unpacked; parsing them takes seconds a megabyte
MAX_CHARACTERS = 20_000_000
_LONGEST_STAMP = 60  # characters: a scanned page may bear a number or the name of the scanner
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_NOT_A_TITLE = re.compile(r"untitled|microsoft word|.*\.(docx?|pdf|dvi|tex|indd)$", re.IGNORECASE)

logging.getLogger("pypdf").addHandler(logging.NullHandler())  # it reports each flaw that it mends


def read_documents(path: Path, warn: Warn) -> Iterator[Document]:
    yield file_document(path, *pdf_title_and_text(read_bytes(path, MAX_PDF_BYTES), str(path), warn=warn))


def pdf_title_and_text(
    data: bytes, source: str, first_pages: int | None = None, warn: Warn | None = None
) -> tuple[str, str]:
    try:
        reader = PdfReader(io.BytesIO(data))
        if reader.is_encrypted and not reader.decrypt(""):
            raise BotplanError(f"{source} is encrypted. Save a copy without the password.")
        with closing(Tables(data)) as tables:
            text, scanned = _text(reader, tables, source, first_pages)
        has_hidden_form = "/NeedsRendering" in reader.root_object and bool(reader.xfa)
        title = one_line(str(reader.metadata.title or "")) if reader.metadata else ""
    except BotplanError:
        raise
    except DependencyError as error:
        raise BotplanError(f"{source} is encrypted. To read it, run: pip install cryptography") from error
    except Exception as error:  # pypdf lets errors of every kind out of a damaged file
        raise BotplanError(f"{source} is damaged, or is not a PDF file: {error}") from error
    if not text:
        raise BotplanError(f"{source} holds no text, so it is probably scanned. Run it through OCR first.")
    if warn and scanned:
        warn(
            f"{source} has pages that are only images, and were not read: {_ranges(scanned)}. "
            "Run it through OCR."
        )
    if warn and tables.unclear:
        warn(
            f"{source} may have tables with empty cells. Which column a figure is in could not be told "
            f"on pages {_ranges(tables.unclear)}."
        )
    if warn and has_hidden_form:
        warn(f"{source} is an XFA form, whose values were not read. Print it to a new PDF file.")
    return "" if _NOT_A_TITLE.match(title) else title, text


def _text(reader: PdfReader, tables: Tables, source: str, first_pages: int | None) -> tuple[str, list[int]]:
    if first_pages is None and len(reader.pages) > MAX_PAGES:
        raise BotplanError(f"{source} has more than the limit of {MAX_PAGES:,} pages. Split it.")
    texts: list[str] = []
    scanned: list[int] = []
    length = 0
    for number, page in enumerate(reader.pages[:first_pages], 1):
        contents = page.get_contents()
        if contents is not None and len(contents.get_data()) > MAX_PAGE_BYTES:
            raise BotplanError(f"Page {number} of {source} unpacks to more than {MAX_PAGE_BYTES:,} bytes.")
        texts.append(page_text(page, partial(tables.with_column_names, number)))
        if len(texts[-1]) <= _LONGEST_STAMP and page.images.keys():
            scanned.append(number)
        length += len(texts[-1])
        if length > MAX_CHARACTERS:
            raise BotplanError(
                f"{source} has more than the limit of {MAX_CHARACTERS:,} characters. Split it."
            )
    text = "\n\n".join(filter(None, texts))
    return _LIGATURE.sub(lambda match: unicodedata.normalize("NFKC", match[0]), text), scanned


def _ranges(numbers: list[int]) -> str:
    runs = ([number for _, number in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0]))
    return ", ".join(f"{run[0]}–{run[-1]}" if run[1:] else str(run[0]) for run in runs)
