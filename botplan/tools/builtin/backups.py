"""What files held before they were changed: a folder for each change, in the home's backups/."""

import shutil
from datetime import UTC, datetime
from pathlib import Path

from botplan.core.files import MAX_TEXT_BYTES, read_bytes, write_atomically
from botplan.core.home import Home

MAX_KEPT = 100
_WAS_NEW = ".new"  # no tool writes a hidden file, so this is no file's copy


class Backups:
    def __init__(self, home: Home) -> None:
        self.folder = home.root / "backups"

    def keep(self, key: str, path: Path, before: bytes | None) -> Path:
        folder = self.folder / f"{datetime.now(UTC):%Y%m%d-%H%M%S.%f}-{key}"
        copy = folder / (_WAS_NEW if before is None else path.name)
        write_atomically(copy, before or b"")
        for old in sorted(self.folder.glob("*-*.*-*/"))[:-MAX_KEPT]:
            shutil.rmtree(old, ignore_errors=True)
        return copy

    def latest(self, key: str) -> Path | None:
        return max(self.folder.glob(f"*-{key}/*"), default=None)

    def content(self, copy: Path) -> bytes | None:
        return None if copy.name == _WAS_NEW else read_bytes(copy, MAX_TEXT_BYTES)

    def drop(self, copy: Path) -> None:
        shutil.rmtree(copy.parent, ignore_errors=True)
