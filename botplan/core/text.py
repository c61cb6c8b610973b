"""Small text helpers that every layer shares."""

import json
import re
from typing import Any

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def to_json(value: Any) -> str:
    """One line of JSON with real characters rather than escapes."""
    return well_formed(json.dumps(value, ensure_ascii=False, default=str))


def json_line(value: Any) -> str:
    """Like `to_json`, but with escapes for what a terminal would obey or a reader take for a line's end."""
    return re.sub(
        f"{_CONTROL.pattern}|[\u2028\u2029]", lambda match: f"\\u{ord(match[0]):04x}", to_json(value)
    )


def well_formed(text: str) -> str:
    """Replace lone surrogates, which no file, terminal or tokenizer accepts."""
    return text if type(text) is str and text.isascii() else text.encode(errors="replace").decode()


def printable(text: str) -> str:
    """Spell out the control characters that a terminal would obey."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def shorten(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def short_line(text: str, length: int) -> str:
    """One line that is safe to show."""
    return shorten(printable(" ".join(text.split())), length)
