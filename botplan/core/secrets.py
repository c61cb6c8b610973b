"""What counts as a secret, and keeping it out of prompts, logs, commands and web requests."""

import json
import os
import re
import string
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote, unquote_plus

_SHORTEST = 8  # a shorter value would also be found in innocent text
_SHORTEST_WORD = 3  # of those that are sought only as a whole word
# What stands in a key's variable when there is no key.
_NO_SECRETS = ("true", "false", "yes", "off", "none", "null", "empty", "dummy", "ollama")
HIDDEN = "[secret]"

# Names are matched in snake case. The second line's words also begin harmless names, such as AUTH_DOMAIN.
_SECRET_NAME = re.compile(
    r"(?:key|token|secret|pass(?:word|wd|phrase)|credential|authorization)s?(?![a-z])"
    r"|(?:(?<!by)(?<!ask)pass|pwd|auth|cookie|(?<![a-z])(?:pat|dsn))(?:_header)?[\d_]*+$"
)
_ABOUT_A_SECRET = re.compile(r"_(?:file|path|dir|ur[il]|name|type|mode|method)$|(?:^|_)max_")
_SHELL_FOLDERS = ("PWD", "OLDPWD")
_WORD_BREAK = re.compile(r"(?<=[a-z])(?=[A-Z])|[\W_]+")

# Digits before a separator are a port, as in http://host:80,ann@example.org.
_IN_ADDRESS = re.compile(r"""://([^\s/:@"'<>,;|\[]*+):(?!\d++[,;|?#)])([^\s/"<>]+)@""")
_IN_HEADER = re.compile(r"""(?:^|[:=][ "']*+)(?:bearer|basic) ([\w.~+/=-]++)""", re.IGNORECASE)
# Only the name is consumed, since its value may hold further names. After a colon, a bare word is prose.
_ASSIGNMENT = re.compile(
    r"""(?<![\w.-])([\w.-]{1,80}+)["']?(?: ?= ?["']?|: ?["']|: ?(?=[^\s\d]{0,200}+\d))"""
    r"""(?=([^\s"'&;,]{1,1000}+))"""
)
_known: set[str] = set()


def is_secret_name(name: str) -> bool:
    """Whether a variable, header, option or parameter with this name holds a secret."""
    snake = _WORD_BREAK.sub("_", name).lower()
    return (
        name not in _SHELL_FOLDERS and bool(_SECRET_NAME.search(snake)) and not _ABOUT_A_SECRET.search(snake)
    )


def keep_secret(value: str) -> None:
    """Treat this value as a secret too, wherever it came from."""
    _known.add(value)


def keep_secrets(named_values: Iterable[tuple[str, str]]) -> None:
    """Not every value: a folder or a project's name that was blanked out of results could not be used."""
    for name, value in named_values:
        _known.update(_secrets_of(name, value))


def without_secrets(data: Any, also: Iterable[str] = ()) -> Any:
    """JSON data with the known secrets, those in `also`, and the password of any address blanked out."""
    return _blank(data, sorted({*_spellings(_known_secrets()), *also}, key=len, reverse=True))


def for_logging(data: Any) -> Any:
    """Also without what the text itself marks as a secret, as in PASSWORD=..., which no log needs."""
    return without_secrets(data, _spellings(secret for text in _texts(data) for secret in _marked_in(text)))


def holds_known_secret(text: str) -> bool:
    """In any letter case, percent-encoded or not, and whatever became of the punctuation at its ends.

    A short one counts only as a whole word.
    """
    readings = [_folded(reading) for reading in (text, unquote(text), unquote_plus(text))]
    for secret in _spellings(_known_secrets(), _SHORTEST_WORD):
        core = secret.strip(string.punctuation + string.whitespace)
        sought = _folded(core if len(core) >= _SHORTEST else secret)
        pattern = re.escape(sought)
        if len(secret) < _SHORTEST:
            pattern = f"(?<![a-z0-9]){pattern}(?![a-z0-9])"
        if sought not in ("", *_NO_SECRETS) and any(re.search(pattern, reading) for reading in readings):
            return True
    return False


def holds_secret(text: str) -> bool:
    """A known one, or an address's password."""
    return holds_known_secret(text) or bool(_IN_ADDRESS.search(text))


def environment_without_secrets() -> dict[str, str]:
    return {
        name: value
        for name, value in os.environ.items()
        if not (_secrets_of(name, value) or _IN_ADDRESS.search(value) or (value and value.strip() in _known))
    }


def _known_secrets() -> list[str]:
    return [*_known.copy(), *(secret for item in os.environ.items() for secret in _secrets_of(*item))]


@lru_cache(maxsize=1024)
def _secrets_of(name: str, value: str) -> tuple[str, ...]:
    return (*([value.strip()] if is_secret_name(name) else []), *_marked_in(value))


def _marked_in(text: str) -> Iterator[str]:
    for user, password in _IN_ADDRESS.findall(text):
        if password != user:  # postgres:postgres hides nothing, and would take the word out of every text
            yield from (password, unquote(password))
    yield from _IN_HEADER.findall(text)
    yield from (match[2] for match in _ASSIGNMENT.finditer(text) if is_secret_name(match[1]))


def _spellings(secrets: Iterable[str], shortest: int = _SHORTEST) -> set[str]:
    """As it is, as in an address, and as in JSON text."""
    return {
        spelling
        for secret in secrets
        if len(secret) >= shortest
        for spelling in (secret, quote(secret, safe="", errors="replace"), json.dumps(secret)[1:-1])
    }


def _folded(text: str) -> str:
    return " ".join(text.casefold().split())


def _texts(data: Any) -> Iterator[str]:
    if isinstance(data, str):
        yield data
    elif isinstance(data, list | dict):
        for item in data.values() if isinstance(data, dict) else data:
            yield from _texts(item)


def _blank(data: Any, secrets: list[str]) -> Any:
    if isinstance(data, str):
        for secret in secrets:
            data = data.replace(secret, HIDDEN)
        return _IN_ADDRESS.sub(rf"://\1:{HIDDEN}@", data) if "://" in data else data
    if isinstance(data, list):
        return [_blank(item, secrets) for item in data]
    if isinstance(data, dict):
        return {_blank(key, secrets): _blank(item, secrets) for key, item in data.items()}
    return data
