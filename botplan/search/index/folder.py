"""Where an index lives, who may write to it, and what to say when it cannot be used."""

import re
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.core.locks import lock_or_refuse, lock_or_wait
from botplan.models.progress import Reporter

FORMAT_VERSION = 1
_NAME = re.compile(r"\w(?:[\w.-]{0,58}\w)?")
_PATIENCE_SECONDS = 30


@dataclass(frozen=True)
class IndexInfo:
    name: str
    kind: Literal["wikipedia", "documents"]
    passages: int  # an article of a ZIM file that has its own index counts as one
    documents: int
    files: int


@dataclass(frozen=True)
class IndexFolder:
    parent: Path
    name: str

    def __post_init__(self) -> None:
        if not _NAME.fullmatch(self.name):
            raise BotplanError(
                f"{self.name!r} cannot name an index. Use up to 60 letters, digits, '_', '-' and '.', "
                "starting and ending with a letter or digit, as in: botplan index add notes PATH"
            )

    @property
    def path(self) -> Path:
        return self.parent / self.name

    @property
    def catalog(self) -> Path:
        return self.path / "catalog.sqlite"

    @property
    def words(self) -> Path:
        return self.path / "words"

    @property
    def vectors(self) -> Path:
        return self.path / "vectors"

    def exists(self) -> bool:
        return self.catalog.exists() or (self.words / "meta.json").exists()

    def info(self) -> IndexInfo | None:
        """None where there is no index, or its first build has not finished."""
        if not self.catalog.exists():
            return None
        with self.snapshot() as database:
            if database is None:
                return None
            row = database.execute("SELECT kind, passages, documents, files FROM state").fetchone()
            if row is None or row[0] not in ("wikipedia", "documents"):
                raise sqlite3.DatabaseError("the catalog has lost its summary")
        return IndexInfo(self.name, *row)

    @contextmanager
    def snapshot(self) -> Iterator[sqlite3.Connection | None]:
        """The catalog as it was last committed, whatever a writer does meanwhile."""
        if not self.catalog.exists():
            raise self.missing()
        with self.reading():
            try:
                database, built = self.connect("mode=rw")
            except sqlite3.OperationalError:
                log = self.catalog.with_name(f"{self.catalog.name}-wal")
                if log.is_file() and log.stat().st_size:
                    raise
                database, built = self.connect("immutable=1")  # a full disk has no room for a lock file
        try:
            with self.reading(sqlite3.Error, UnicodeDecodeError):
                yield database if built else None
        finally:
            database.close()

    def connect(self, mode: str) -> tuple[sqlite3.Connection, bool]:
        """A connection within a transaction, and whether the catalog holds anything yet."""
        address = f"{self.catalog.absolute().as_uri()}?{mode}"
        database = sqlite3.connect(address, timeout=_PATIENCE_SECONDS, isolation_level=None, uri=True)
        try:
            if mode == "mode=rwc":
                database.execute("PRAGMA journal_mode = WAL")
                database.execute("PRAGMA secure_delete = ON")
            database.execute("BEGIN")
            version = database.execute("PRAGMA user_version").fetchone()[0]
            if version > FORMAT_VERSION:
                raise BotplanError(
                    f"The index {self.name!r} was written by a newer botplan. Upgrade botplan to use it."
                )
        except BaseException:
            database.close()
            raise
        return database, version > 0

    @contextmanager
    def locked(self, progress: Reporter | None) -> Iterator[None]:
        """One writer at a time, who waits if there is a `progress` to say so. Readers take no lock."""
        path = self.parent / ".locks" / f"{self.name.lower()}.lock"
        waiting = f"Waiting for another botplan to finish with the index {self.name!r}."
        with self.writing():
            if progress is None:
                lock = lock_or_refuse(path, f"updating the index {self.name!r}")
            else:
                lock = lock_or_wait(path, lambda: progress.note(waiting))
        with lock:
            yield

    @contextmanager
    def reading(self, *kinds: type[Exception]) -> Iterator[None]:
        """Failures here mean damage. tantivy reports it as ValueError, or as a panic."""
        try:
            yield
        except BaseException as error:
            if isinstance(error, kinds or (sqlite3.Error, OSError, ValueError)) or _is_panic(error):
                raise self._damaged(error) from error
            raise

    @contextmanager
    def writing(self) -> Iterator[None]:
        try:
            yield
        except BaseException as error:
            if type(error) is sqlite3.DatabaseError or _is_panic(error):
                raise self._damaged(error) from error
            if isinstance(error, (sqlite3.OperationalError, OSError)):
                raise BotplanError(
                    f"Cannot write the index in {self.path}: {error}. What it held before is unharmed. "
                    "Check that the disk has room and the folder is writable, and run the command again."
                ) from error
            raise

    def missing(self) -> BotplanError:
        if self.exists():
            return BotplanError(
                f"The index {self.name!r} is not built yet, or has lost its catalog. "
                f"Build it with: botplan index add {self.name} PATH"
            )
        names = ", ".join(folder.name for folder in _folders_in(self.parent))
        return BotplanError(
            f"There is no index {self.name!r}. "
            + (f"The indexes are: {names}." if names else f"Make it with: botplan index add {self.name} PATH")
        )

    def _damaged(self, error: BaseException) -> BotplanError:
        cause = str(error).partition("\n")[0][:200]
        return BotplanError(
            f"The index {self.name!r} is damaged or unreadable ({cause}). Your own files are unharmed: "
            f"run `botplan index remove {self.name}` and add them again."
        )


def index_folders(home: Home) -> list[IndexFolder]:
    return _folders_in(home.indexes)


def _folders_in(parent: Path) -> list[IndexFolder]:
    names = sorted(path.name for path in parent.glob("*") if _NAME.fullmatch(path.name))
    return [folder for name in names if (folder := IndexFolder(parent, name)).exists()]


def _is_panic(error: BaseException) -> bool:
    return type(error).__name__ == "PanicException"
