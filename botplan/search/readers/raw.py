"""Getting at a file's bytes within a limit, and finding their encoding without reading them all at once."""

import codecs
import re
from pathlib import Path
from typing import BinaryIO

from botplan.core.errors import BotplanError
from botplan.core.files import likeliest_encoding

SAMPLE_BYTES = 64_000
_MARKS = (
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_NOT_ASCII = re.compile("[^\x00-\x7f\ufffd]")


def read_bytes(path: Path, max_bytes: int) -> bytes:
    if path.stat().st_size > max_bytes:
        raise BotplanError(f"{path} is larger than the limit of {max_bytes:,} bytes. Split it.")
    return path.read_bytes()


def marked_encoding(data: bytes) -> str | None:
    """The encoding that a byte-order mark names, or that the zeros of unmarked UTF-16 betray."""
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    even, odd = data[:1000:2].count(0), data[1:1000:2].count(0)
    if max(even, odd) * 20 > len(data[:1000]) and min(even, odd) * 10 < max(even, odd):
        return "utf-16-le" if odd > even else "utf-16-be"
    return None


def is_utf8(data: bytes) -> bool:
    """Whether it is UTF-8, allowing for a few damaged characters among many good ones."""
    text = data.decode(errors="replace")
    damaged = text.count("\ufffd") - data.count("\ufffd".encode())
    return not damaged or len(_NOT_ASCII.findall(text)) > 4 * damaged


def guess_encoding(data: bytes) -> str | None:
    """The likeliest encoding of unmarked text; None if it is not text."""
    if data.count(0) * 10 > len(data):
        return None
    if is_utf8(data):
        return "utf-8"
    telling = b"\n".join(line for line in data.splitlines() if not line.isascii())
    return likeliest_encoding(telling[:SAMPLE_BYTES].rsplit(b"\n", len(telling) > SAMPLE_BYTES)[0])


def stream_encoding(file: BinaryIO) -> str | None:
    """The encoding of a file of any size, whose first accent may come on its last line."""
    block = file.read(SAMPLE_BYTES)
    if marked := marked_encoding(block):
        return marked
    while block.isascii() and b"\0" not in block and (following := file.read(SAMPLE_BYTES)):
        block = following
    return guess_encoding(block + file.read(SAMPLE_BYTES) + file.readline(SAMPLE_BYTES))
