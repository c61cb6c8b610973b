"""Files and piped text that go with a request."""

import csv
import json
import os
import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.secrets import without_secrets
from botplan.core.text import shorten, well_formed
from botplan.core.transcript import FileContent

MOST_ATTACHMENTS = 20
_SAMPLE_LINES = 50


@dataclass(frozen=True)
class Attachment(FileContent):
    @classmethod
    def from_file(cls, path: str | os.PathLike[str]) -> "Attachment":
        from botplan.search.readers import read_content

        file = Path(os.path.expanduser(path))  # noqa: PTH111 (Path's version raises on an unknown user)
        if file.is_dir():
            raise BotplanError(f"{path} is a folder. Attach its files, or index it with `botplan index add`.")
        return cls._of(file.name, read_content(file))

    @classmethod
    def from_bytes(cls, name: str, data: bytes) -> "Attachment":
        """Where the name has no extension, as for piped text, the data tell a PDF or a table from text."""
        suffix = Path(name).suffix or ".pdf" * data.startswith(b"%PDF-")
        if not suffix and data.startswith(b"PK\x03\x04"):
            raise BotplanError(
                f"{name} is a packed file, such as a spreadsheet. Attach it by a name with its extension."
            )
        content = _read(name, data, suffix)
        if not suffix and isinstance(content, str):
            with suppress(BotplanError, ValueError, RecursionError):
                content = _records_in(content, name, data) or content
        return cls._of(name, content)

    @classmethod
    def _of(cls, name: str, content: Any) -> "Attachment":
        if not (content.strip() if isinstance(content, str) else content):
            raise BotplanError(f"{name} is empty, so there is nothing to attach.")
        return cls(shorten(" ".join(well_formed(name).split()), 120), without_secrets(content))


Attachable = str | os.PathLike[str] | FileContent


def attachments_of(given: Attachable | Iterable[Attachable]) -> tuple[FileContent, ...]:
    items = [given] if isinstance(given, str | os.PathLike) or not isinstance(given, Iterable) else [*given]
    if len(items) > MOST_ATTACHMENTS:
        raise BotplanError(
            f"A request takes at most {MOST_ATTACHMENTS} attachments. Index the files instead."
        )
    if odd := [item for item in items if not isinstance(item, str | os.PathLike | FileContent)]:
        raise BotplanError(f"Attach a file's path or an Attachment, not {type(odd[0]).__name__}.")
    files: list[FileContent] = []
    for file in (item if isinstance(item, FileContent) else Attachment.from_file(item) for item in items):
        if file not in files:  # given twice, a table would be added up twice
            files.append(file)
    counts: Counter[str] = Counter()
    for place, file in enumerate(files):
        counts[file.name] += 1
        if counts[file.name] > 1:
            files[place] = replace(file, name=f"{file.name} ({counts[file.name]})")
    return tuple(files)


def _read(name: str, data: bytes, suffix: str) -> Any:
    from botplan.search.readers import read_content

    with TemporaryDirectory() as folder:
        path = Path(
            folder, re.sub(r"[^\w.-]", "_", f"{Path(name).stem[:40]}{suffix[:12]}").lstrip(".") or "file"
        )
        path.write_bytes(data)
        try:
            return read_content(path)
        except BotplanError as error:
            raise BotplanError(str(error).replace(str(path), name)) from error


def _records_in(text: str, name: str, data: bytes) -> Any:
    """None unless the text is JSON Lines or a table. Prose and code can have as many commas on each line."""
    from botplan.tables import tables_of

    if text.lstrip().startswith("{"):
        values = [json.loads(line) for line in text.split("\n") if line.strip()]
        return values if len(values) > 1 else None
    if text.lstrip().startswith("[") or not (rows := _delimited(text)):
        return None
    tables = tables_of(records := _read(name, data, ".csv"))
    has_a_figure = any(t.column(column).typed.kind == "number" for t in tables for column in t.filled)
    is_headless = any("column1" in table.filled for table in tables)
    is_spaced = all(any(cell.startswith(" ") for cell in row[1:]) for row in rows)
    return records if has_a_figure and not (is_headless and is_spaced) else None


def _delimited(text: str) -> list[list[str]]:
    """The first rows, if most lines have as many cells."""
    lines = [line[:2000] for line in text[:100_000].splitlines() if line.strip()][:_SAMPLE_LINES]
    for delimiter in ",;\t" if len(lines) > 2 else "":
        rows = list(csv.reader(lines, delimiter=delimiter))
        ((width, count),) = Counter(map(len, rows)).most_common(1)
        if width > 1 and count > max(2, len(lines) * 2 // 3):
            return [row for row in rows if len(row) == width]
    return []
