"""Cutting text into sentences and passages, in any script."""

import re
from collections.abc import Iterator
from math import ceil

import regex

PASSAGE_SIZE = 1000  # characters: about what a small embedding model reads
_HEADING_SIZE = 80
_IDEOGRAPH = re.compile("[\u3040-\u30ff\u3400-\u9fff]")
_PARAGRAPH_BREAK = re.compile(r"\n\s*\n")
_CLOSERS = r"""["'”’»)\]」』）]{0,3}"""
_BOUNDARY = regex.compile(
    rf"(?P<stop>[.!?…]){_CLOSERS}(?:\[\d{{1,3}}\]){{0,5}}\s++(?!\p{{Ll}})"
    rf"|[。！？।॥؟۔։።။។]++{_CLOSERS}\s*+"
    r"|\n\s*+(?!\p{Ll})"  # a line that starts in lower case continues a wrapped sentence
    r"|\n[^\S\n]*+\n\s*+"
)
_ABBREVIATION = regex.compile(
    r"(?<![\p{L}\d'’°])(?:\p{L}|Mrs?|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Col|Lt|Capt|Rev|Sen|No|Fig|Vol|vs|ca|cf|pp"
    r"|approx|Jan|Feb|Aug|Sept?|Oct|Nov|Dec|ул|им|см|стр)\Z|\A\s*\d{1,2}\Z"
)


def sentences(text: str) -> list[str]:
    return [stripped for piece in _sentence_pieces(text) if (stripped := piece.strip())]


def split_passages(text: str) -> list[str]:
    """Whole paragraphs where they fit, else whole sentences. A heading stays with what follows it."""
    passages: list[list[str]] = []
    room = 0
    for paragraph in _PARAGRAPH_BREAK.split(text):
        for part in _even_parts(paragraph.strip()):
            if _size(part) > room:
                heading = [passages[-1].pop()] if passages and _is_heading(passages[-1][-1]) else []
                passages.append(heading)
                room = PASSAGE_SIZE - sum(map(len, heading))
            passages[-1].append(part)
            room -= _size(part) + 2
    return ["\n\n".join(parts) for parts in passages if parts]


def _sentence_pieces(text: str) -> Iterator[str]:
    """Pieces that join to the text again."""
    start = 0
    for boundary in _BOUNDARY.finditer(text):
        before = text[max(start, boundary.start() - 8) : boundary.start()]
        if boundary["stop"] == "." and "\n" not in boundary[0] and _ABBREVIATION.search(before):
            continue
        yield text[start : boundary.end()]
        start = boundary.end()
    yield text[start:]


def _size(text: str) -> int:
    """An ideograph says as much as two or three letters."""
    return len(text) if text.isascii() else len(text) + len(_IDEOGRAPH.findall(text))


def _is_heading(part: str) -> bool:
    return len(part) <= _HEADING_SIZE and (part[-1].isalnum() or part[-1] == ":")


def _even_parts(paragraph: str) -> list[str]:
    size = _size(paragraph)
    if size <= PASSAGE_SIZE:
        return [paragraph] if paragraph else []
    target = size / ceil(size / PASSAGE_SIZE)
    parts, filled = [""], 0
    for sentence in _sentence_pieces(paragraph):
        for piece in _cut(sentence):
            if filled >= target or filled + _size(piece) > PASSAGE_SIZE:
                parts.append("")
                filled = 0
            parts[-1] += piece
            filled += _size(piece)
    return [stripped for part in parts if (stripped := part.strip())]


def _cut(sentence: str) -> Iterator[str]:
    """A sentence too long for a passage is cut at spaces, or failing that anywhere."""
    if _size(sentence) <= PASSAGE_SIZE:
        yield sentence
        return
    start, step = 0, PASSAGE_SIZE // 2
    while start < len(sentence):
        end = start + step
        if end < len(sentence):
            end = max(sentence.rfind(" ", start, end), sentence.rfind("\n", start, end)) + 1 or end
        yield sentence[start:end]
        start = end
