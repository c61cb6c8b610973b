"""Files and piped text that go with a request."""

import csv
import os
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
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
        content = _read(name, data, suffix)
        if not suffix and isinstance(content, str) and _is_delimited(content):
            with suppress(BotplanError):
                records = _read(name, data, ".csv")
                content = records if _has_a_figure(records) else content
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
    return tuple(item if isinstance(item, FileContent) else Attachment.from_file(item) for item in items)


def _read(name: str, data: bytes, suffix: str) -> Any:
    from botplan.search.readers import read_content

    with TemporaryDirectory() as folder:
        path = Path(folder, f"attachment{suffix}")
        path.write_bytes(data)
        try:
            return read_content(path)
        except BotplanError as error:
            raise BotplanError(str(error).replace(str(path), name)) from error


def _is_delimited(text: str) -> bool:
    lines = [line[:2000] for line in text[:100_000].splitlines() if line.strip()][:_SAMPLE_LINES]
    for delimiter in ",;\t" if len(lines) > 2 else "":
        ((width, count),) = Counter(map(len, csv.reader(lines, delimiter=delimiter))).most_common(1)
        if width > 1 and count > max(2, len(lines) * 2 // 3):
            return True
    return False


def _has_a_figure(records: Any) -> bool:
    """Lines of prose can have as many commas each, but no column of numbers."""
    from botplan.tables import tables_of

    return any(t.column(name).typed.kind == "number" for t in tables_of(records) for name in t.filled)
