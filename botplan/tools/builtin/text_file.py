"""A text file as it is stored, so that a change leaves every other byte as it was."""

import codecs
import re
import stat
from dataclasses import dataclass
from pathlib import Path

from botplan.core.decoding import encoding_of
from botplan.core.errors import BotplanError
from botplan.core.files import MAX_TEXT_BYTES, read_bytes

LINE_END = r"(?:\r\n|\r|\n)"
# Text under one of these names would be a broken file, and some of them can pass for text.
_NOT_TEXT = re.compile(r"\.(pdf|rtf|epub|(doc|xls|ppt)[xm]?|od[tsp]|zi[pm]|png|jpe?g|gif)", re.IGNORECASE)
# Python's own codecs for these would write this machine's byte order.
_MARKED = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
    codecs.BOM_UTF8: "utf-8",
}


@dataclass(frozen=True)
class TextFile:
    path: Path
    data: bytes | None = None  # None: there is no such file yet
    text: str = ""  # with its own line ends
    encoding: str = "utf-8"
    mark: bytes = b""

    @classmethod
    def open(cls, path: Path) -> "TextFile":
        if _NOT_TEXT.fullmatch(path.suffix):
            raise BotplanError(f"{path} is not a plain text file. Write a .txt, .md or .csv file.")
        try:
            mode = path.stat().st_mode
        except FileNotFoundError:
            return cls(path)
        except OSError as error:
            raise BotplanError(f"Cannot write {path}: {error.strerror}.") from error
        if not stat.S_ISREG(mode):
            raise BotplanError(f"{path} is not an ordinary file.")
        if not mode & stat.S_IWUSR:
            raise BotplanError(f"{path} is read-only.")
        data = read_bytes(path, MAX_TEXT_BYTES)
        mark = next(filter(data.startswith, _MARKED), b"")
        encoding = _MARKED.get(mark) or encoding_of(data)
        text = data[len(mark) :].decode(encoding, "replace") if encoding else ""
        if not encoding or mark + text.encode(encoding, "replace") != data:
            raise BotplanError(f"{path} is not a plain text file, or mixes encodings.")
        return cls(path, data, text, encoding, mark)

    def with_own_line_ends(self, text: str) -> str:
        first = re.search(LINE_END, self.text)
        return re.sub(LINE_END, first[0] if first else "\n", text)

    def encoded(self, text: str) -> bytes:
        try:
            data = self.mark + text.encode(self.encoding)
        except UnicodeEncodeError as error:
            raise BotplanError(
                f"{self.path} is in {self.encoding}, which has no {text[error.start]!r}. "
                "Leave that out, or save the file as UTF-8."
            ) from None
        if len(data) > MAX_TEXT_BYTES:
            raise BotplanError(f"{self.path} would pass the limit of {MAX_TEXT_BYTES:,} bytes.")
        return data
