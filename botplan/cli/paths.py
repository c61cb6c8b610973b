"""The files that a message names, as people type them and as terminals write a dropped file."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

_QUOTED = r"""(?<!\w)(?:'(?:[^'\n]|'\\''){1,1000}'|"[^"\n]{1,1000}"|`[^`\n]{1,1000}`)"""
_BARE = r"(?:\\ |\S)+"
_LONGEST_PATH = 4096
_PUNCTUATION = ".,;:!?()[]<>\"'"


def files_in(message: str) -> tuple[list[Path], bool]:
    """The existing files, and whether the message holds nothing else."""
    if whole := _file(message.strip()):
        return [whole], True
    found, others = [], 0
    for word in re.findall(f"{_QUOTED}|{_BARE}", message):
        # A quotation that is no path may still hold one.
        files = [file] if (file := _file(word)) else [*filter(None, map(_file, re.findall(_BARE, word)))]
        found += files
        others += not file
    return list(dict.fromkeys(found)), bool(found) and not others


def path_of(written: str) -> Path:
    """For text that is known to be one path."""
    readings = list(_readings(written))
    return Path(next(filter(os.path.exists, readings), readings[0]))


def _file(word: str) -> Path | None:
    """A bare word such as "notes" is not taken for a file of that name."""
    if len(word) > _LONGEST_PATH:
        return None
    paths = (path for path in _readings(word) if re.search(r"[/\\]|\w\.\w", path) and os.path.isfile(path))  # noqa: PTH113 (Path's can raise)
    return next(map(Path, paths), None)


def _readings(word: str) -> Iterator[str]:
    if len(word) > 2 and word[0] == word[-1] in "'\"`":
        word = word[1:-1].replace("'\\''", "'")
    for text in (word, word.rstrip(_PUNCTUATION).lstrip("([<\"'")):
        if text.startswith(("file:///", "file://localhost/")):
            yield url2pathname(urlsplit(text).path)
        yield from map(os.path.expanduser, (text, re.sub(r"\\(.)", r"\1", text)))
