"""Reading JSON as editors allow it: with comments and trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.files import read_text
from botplan.tools.mcp.reporting import warn

MAX_CONFIG_BYTES = 5_000_000
_STRING = r'("(?:[^"\\\n]|\\.)*+"?)'
_COMMENT = re.compile(_STRING + r"|//[^\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TRAILING_COMMA = re.compile(_STRING + r"|,(?=\s*+[\]}])", re.DOTALL)


def read_json(path: Path) -> Any:
    text = read_text(path, MAX_CONFIG_BYTES)
    if not text.strip():
        raise BotplanError(f'{path} is empty. Declare the servers in it under "mcpServers".')

    def table(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        values: dict[str, Any] = {}
        for key, value in pairs:
            if key in values and values[key] != value:
                warn(f"{path} sets {key!r} twice. The later one is used.")
            values[key] = value
        return values

    try:
        return json.loads(plain_json(text), object_pairs_hook=table)
    except json.JSONDecodeError as error:
        hint = " Write each backslash in a path twice." if "escape" in error.msg else ""
        place = f"line {error.lineno}, column {error.colno}"
        raise BotplanError(f"{path} is not valid JSON ({place}): {error.msg}.{hint}") from None
    except (RecursionError, ValueError):
        raise BotplanError(f"{path} is nested too deeply, or holds too long a number.") from None


def plain_json(text: str) -> str:
    """Blank the extras out, so that an error keeps its line and column.

    A JSON5 parser would not do: it drops the single backslashes of a Windows path without a word.
    """
    for extra in (_COMMENT, _TRAILING_COMMA):
        text = extra.sub(lambda match: match[1] or re.sub(r"[^\n]", " ", match[0]), text)
    return text
