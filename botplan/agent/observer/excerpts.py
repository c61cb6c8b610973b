"""Cutting a result down by its words alone, with no model."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from botplan.core.text import shorten, to_json
from botplan.core.words import Ranker, keywords

_PIECE_LENGTH = 300
_MOST_CHARACTERS = 2_000_000  # that are searched for the parts that matter


def as_text(result: Any) -> str:
    if result is None:
        return "ok"
    if isinstance(result, str) and result.strip() and len(result.splitlines()) == 1:
        return result.strip()
    return to_json(result)


def excerpt(result: Any, query: str, budget: int, count_tokens: Callable[[str], int]) -> str:
    """The parts of a long result that share most words with the query, in their own order."""
    pieces, seen = [], 0
    for piece in _pieces(result, ""):
        pieces.append(piece)
        seen += len(piece)
        if seen > _MOST_CHARACTERS:
            break
    size = f"{len(result):,} items" if isinstance(result, list) else f"{len(as_text(result)):,} characters"
    note = f"(cut from {size})"
    budget -= count_tokens(note)
    chosen: dict[int, str] = {}
    scores = Ranker([keywords(piece) for piece in pieces]).scores(keywords(query))
    for index in sorted(range(len(pieces)), key=lambda index: -scores[index]):
        piece = pieces[index] if chosen else shorten(pieces[index], max(budget, 8) * 2)
        budget -= count_tokens(piece) + 1
        if budget < 0 and chosen:
            break
        chosen[index] = piece
    parts = [("" if index - 1 in chosen or not index else "… ") + chosen[index] for index in sorted(chosen)]
    return re.sub(r"^(?=Query: )", "… ", " ".join([*parts, note]))  # or it would pose as the observer's


def _pieces(value: Any, path: str) -> Iterator[str]:
    label = f"{path}: " if path else ""
    if isinstance(value, str):
        for match in re.finditer(
            rf"\S.{{0,{_PIECE_LENGTH}}}?(?:[.!?](?=\s)|$)|\S.{{0,{_PIECE_LENGTH}}}", value, re.M
        ):
            yield label + " ".join(match[0].split())
            label = ""
    elif not isinstance(value, list | dict) or len(text := to_json(value)) <= _PIECE_LENGTH:
        yield label + (text if isinstance(value, list | dict) else to_json(value))
    elif isinstance(value, list):
        for item in value:
            yield from _pieces(item, path)
    else:
        for key, item in value.items():
            yield from _pieces(item, f"{path}.{key}" if path else key)
