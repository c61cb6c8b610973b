"""Finding the files under the paths that an index is built from."""

import os
import stat
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date
from pathlib import Path

# Raise it when a reader has been mended, and files are read again. Wikipedias take hours, and are left out.
READERS_VERSION = 2
_WIKIPEDIAS = (".zim", ".bz2", ".gz", ".xml")
_CLUTTER = ("node_modules", "__pycache__")
_CHEAP_TO_READ = 100_000_000  # bytes


@dataclass
class Survey:
    """What is on disk now."""

    identities_before: Mapping[Path, str]
    excluded: Path
    warn: Callable[[str], None]
    stamps: dict[Path, str] = field(default_factory=dict)
    identities: dict[Path, str] = field(default_factory=dict)
    unknown: set[Path] = field(default_factory=set)  # places that could not be looked into
    hollow: set[Path] = field(default_factory=set)  # empty, and not the folder it was: an unmounted drive?

    def visit(self, root: Path) -> None:
        pending = [root]
        while pending:
            path = pending.pop()
            try:
                status = path.stat()
                if stat.S_ISREG(status.st_mode):
                    self.stamps[path] = _version(path) + _stamp(status)
                elif stat.S_ISDIR(status.st_mode) and not path.is_symlink() and path != self.excluded:
                    pending += self._entries(path, f"{status.st_dev}:{status.st_ino}")
            except OSError as error:
                self.unknown.add(path)
                self.warn(f"Skipped {path}: {error.strerror}.")

    def _entries(self, folder: Path, identity: str) -> list[Path]:
        entries = [
            path
            for path in sorted(folder.iterdir(), reverse=True)
            if not path.name.startswith((".", "~$")) and path.name not in _CLUTTER
        ]
        if not entries and self.identities_before.get(folder, identity) != identity:
            self.hollow.add(folder)
        else:
            self.identities[folder] = identity
        return entries

    def unread(self, indexed: Mapping[Path, str | None]) -> dict[Path, str]:
        return {path: stamp for path, stamp in self.stamps.items() if indexed.get(path) != stamp}

    def deleted(self, paths: Iterable[Path], roots: set[Path], prune: bool) -> tuple[list[Path], set[Path]]:
        """The paths that are gone for certain, and the places that leave others in doubt."""
        doubtful = self.unknown | (set() if prune else self.hollow | self._vanished_drives())
        gone, spared = [], set()
        for path in paths:
            if path not in self.stamps and path not in self.identities:
                places = {path, *path.parents}
                spared |= places & doubtful
                if places & roots and not places & doubtful:
                    gone.append(path)
        return gone, spared

    def _vanished_drives(self) -> set[Path]:
        """A desktop removes the folder that a drive was mounted on."""
        devices = {path: identity.partition(":")[0] for path, identity in self.identities_before.items()}
        return {
            path
            for path, device in devices.items()
            if path not in self.identities
            and path.parent in self.identities
            and devices.get(path.parent, device) != device
        }


def is_by_older_reader(path: Path, stamp: str) -> bool:
    return not stamp.startswith(_version(path))


def size_in(stamp: str) -> int:
    return int(stamp.split(":")[-3])


def day_modified(stamp: str | None) -> date | None:
    with suppress(ValueError, IndexError, OverflowError, OSError):
        return date.fromtimestamp(int(stamp.split(":")[-2]) / 1e9) if stamp else None
    return None


def _version(path: Path) -> str:
    return "" if path.suffix.lower() in _WIKIPEDIAS else f"v{READERS_VERSION}:"


def _stamp(status: os.stat_result) -> str:
    """The time of the last change shows edits that kept the date, but also a mere change of permissions."""
    changed = status.st_ctime_ns if status.st_size < _CHEAP_TO_READ else 0
    return f"{status.st_size}:{status.st_mtime_ns}:{changed}"
