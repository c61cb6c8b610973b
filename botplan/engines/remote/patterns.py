"""Regular expressions in the few forms that every server compiles. Each function gives "" for any other."""

import re

from botplan.core.text import to_json

_PIECE = re.compile(
    r"\\x[0-9a-fA-F]{2}|\\.|\[\^?(?:\\.|[^\]\\])+\]|\(\?:?|(?:[*+?]|\{\d+,?\d*\})\??|.", re.DOTALL
)
_REPEAT = re.compile(r"([*+?]|\{\d+,?\d*\})\??")
_ESCAPE = re.compile(r"\\(x[0-9a-fA-F]{2}|.)", re.DOTALL)
_SHORTHANDS = {"d": "0-9", "w": "0-9A-Za-z_", "s": " ", "n": r"\n", "r": r"\r", "t": r"\t"}


def schema_pattern(pattern: str) -> str:
    """For the whole of a JSON string. llama-server applies it to the string as written, quotes and all."""
    pieces = _pieces(pattern)
    if not pieces or '"' in pieces:
        return ""
    body = "".join(rf"[^\x22\x5C\t\n\r{piece[2:]}" if piece.startswith("[^") else piece for piece in pieces)
    return f"^({body})$" if "|" in pieces else f"^{body}$"


def gbnf(pattern: str) -> str:
    """As a grammar for llama-server."""
    pieces = _pieces(pattern)
    words = [to_json(piece) if len(piece) == 1 and piece not in "()|*+?" else piece for piece in pieces]
    return f"root ::= ({' '.join(words)})" if pieces else ""


def _pieces(pattern: str) -> list[str]:
    pieces = _PIECE.findall(pattern)
    pieces = pieces[pieces[:1] == ["^"] : -1 if pieces[-1:] == ["$"] else None]
    respelled = [_respell(piece) for piece in pieces]
    return respelled if all(respelled) else []


def _respell(piece: str) -> str:
    if piece in ("(?", "^", "$", "\\", "[", "{") or not (piece.isprintable() or len(piece) > 1):
        return ""
    if repeat := _REPEAT.fullmatch(piece):
        return repeat[1]
    piece = {"(?:": "(", ".": r"[^\n]"}.get(piece, piece)
    if len(piece) == 1:
        return piece
    if piece.startswith("\\"):
        piece = f"[{piece}]"
    escapes = _ESCAPE.findall(piece)
    if any(len(c) == 1 and c not in _SHORTHANDS and (c.isalnum() or not c.isascii()) for c in escapes):
        return ""
    return _ESCAPE.sub(lambda match: _in_class(match[1]), piece)


def _in_class(escaped: str) -> str:
    return _SHORTHANDS.get(escaped) or (f"\\{escaped}" if len(escaped) > 1 else f"\\x{ord(escaped):02X}")
