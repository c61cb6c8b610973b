"""The catalog says what an index holds. The word index and the vectors only point into it."""

import json
import os
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from hashlib import blake2b
from pathlib import Path
from typing import Any

from botplan.core.text import well_formed
from botplan.search.dating import day_written
from botplan.search.documents import Hit
from botplan.search.index.names import short_name, title_key
from botplan.search.index.sources import day_modified

SCHEMA = """
CREATE TABLE state (revision, kind, passages, documents, files, next_document, next_passage);
INSERT INTO state VALUES ('', 'documents', 0, 0, 0, 1, 1);
CREATE TABLE folders (path BLOB PRIMARY KEY, identity TEXT);
CREATE TABLE roots (path BLOB PRIMARY KEY);
CREATE TABLE files (
    id INTEGER PRIMARY KEY, path BLOB UNIQUE, kind TEXT, stamp TEXT, articles INTEGER, documents INTEGER,
    passages INTEGER
);
CREATE INDEX archives ON files (path) WHERE articles > 0;
CREATE TABLE documents (
    id INTEGER PRIMARY KEY, file INTEGER, digest INTEGER, seen INTEGER, key TEXT, title TEXT, source TEXT,
    name TEXT, first_passage INTEGER, passages INTEGER
);
CREATE INDEX documents_by_file ON documents (file, digest, seen);
CREATE INDEX documents_by_name ON documents (name);
CREATE TABLE passages (id INTEGER PRIMARY KEY, document INTEGER, digest INTEGER, text TEXT);
CREATE TABLE aliases (file INTEGER, seen INTEGER, name TEXT, target TEXT, target_name TEXT);
CREATE INDEX aliases_by_file ON aliases (file);
CREATE INDEX aliases_by_name ON aliases (name);
CREATE TABLE dropped (document INTEGER PRIMARY KEY)
"""
# Not in SCHEMA: an index of the first release has none until it is updated.
SKIPPED = "CREATE TABLE IF NOT EXISTS skipped (path BLOB PRIMARY KEY, stamp TEXT, is_late INTEGER)"
_PASSAGES = """
SELECT p.{column}, p.document, p.id - d.first_passage, d.key, d.title, p.text, d.source, p.digest
FROM passages p LEFT JOIN documents d ON d.id = p.document
WHERE p.{column} IN (SELECT value FROM json_each(?))
"""
_ORIGIN = """
SELECT f.path, f.stamp, (SELECT text FROM passages WHERE id = d.first_passage),
(SELECT text FROM passages WHERE id = d.first_passage + d.passages - 1)
FROM documents d JOIN files f ON f.id = d.file WHERE d.id = ? AND f.kind = 'documents'
"""
_SAMPLE = """
SELECT (SELECT text FROM passages WHERE id >= value * next_passage / ? LIMIT 1) FROM state, json_each(?)
"""
_TABLES = (".csv", ".tsv", ".xlsx", ".xlsm", ".xls", ".ods")
_OWNER = """
SELECT 1 FROM documents d, json_each(?) lost
WHERE lost.value BETWEEN d.first_passage AND d.first_passage + d.passages - 1
"""


@dataclass(frozen=True)
class StoredPassage:
    document: int | str  # a number in the catalog, or the address of an article in a ZIM file
    position: int
    key: str = field(compare=False)
    title: str = field(compare=False)
    text: str = field(compare=False)
    source: str = field(compare=False)


@dataclass(frozen=True)
class Titled:
    """A document that goes by some name."""

    document: int
    title: str
    first_passage: int


@dataclass(frozen=True)
class Skipped:
    """A file that was not read, and that a search does not try again until it changes."""

    stamp: str
    is_late: bool = False  # there was no time for it


def digest(*texts: str) -> int:
    hashed = blake2b("\0".join(texts).encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), "little", signed=True)


def _check_passage(title: object, text: object, expected: int) -> None:
    """SQLite keeps no checksums."""
    if not (isinstance(title, str) and isinstance(text, str) and digest(title, text) == expected):
        raise sqlite3.DatabaseError("a passage does not match its checksum")


class Catalog:
    """Reads from one snapshot."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def revision(self) -> str:
        return str(self._database.execute("SELECT revision FROM state").fetchone()[0])

    def check_words(self, passages: int) -> None:
        if passages < self._database.execute("SELECT total(passages) FROM files").fetchone()[0]:
            raise sqlite3.DatabaseError("the word index has lost passages")

    def check(self) -> None:
        """Reads all of it. Damage is a DatabaseError."""
        stored = {sql for (sql,) in self._database.execute("SELECT sql FROM sqlite_master")}
        if not stored.issuperset(part.strip() for part in SCHEMA.split(";") if "CREATE" in part):
            raise sqlite3.DatabaseError("the catalog has other tables than it should")
        (verdict,) = self._database.execute("PRAGMA integrity_check(1)").fetchone()
        if verdict != "ok":
            raise sqlite3.DatabaseError(verdict.rpartition("\n")[2])
        select = "SELECT d.title, p.text, p.digest FROM passages p LEFT JOIN documents d ON d.id = p.document"
        for row in self._database.execute(select):
            _check_passage(*row)

    def roots(self) -> set[Path]:
        return set(self._by_path("SELECT path FROM roots"))

    def stamps(self) -> dict[Path, str | None]:
        return {path: stamp for path, (stamp,) in self._by_path("SELECT path, stamp FROM files").items()}

    def identities(self) -> dict[Path, str]:
        return {path: identity for path, (identity,) in self._by_path("SELECT * FROM folders").items()}

    def skipped(self) -> dict[Path, Skipped]:
        if not self._database.execute("SELECT 1 FROM sqlite_master WHERE name = 'skipped'").fetchone():
            return {}
        return {path: Skipped(*row) for path, row in self._by_path("SELECT * FROM skipped").items()}

    def _by_path(self, select: str) -> dict[Path, list[Any]]:
        rows = self._database.execute(select).fetchall()
        if not all(isinstance(row[0], bytes) and b"\0" not in row[0] for row in rows):
            raise sqlite3.DatabaseError("the catalog has lost a file's name")
        return {Path(os.fsdecode(path)): rest for path, *rest in rows}

    def archives(self) -> list[Path]:
        """The ZIM files that are searched through their own index."""
        return list(self._by_path("SELECT path FROM files WHERE articles > 0"))

    def tables(self) -> dict[Path, int]:
        """The spreadsheets and CSV files, each with the id of one of its passages."""
        rows = self._by_path(
            """SELECT path, (SELECT first_passage FROM documents WHERE file = f.id LIMIT 1)
            FROM files f WHERE passages > 0 ORDER BY path"""
        )
        return {path: id_ for path, (id_,) in rows.items() if path.suffix.lower() in _TABLES}

    def hit(self, passage: StoredPassage, score: float) -> Hit:
        """A record among many gets no date: its file's would be taken for its own."""
        hit = Hit(passage.key, passage.title, passage.text, passage.source, score)
        row = self._database.execute(_ORIGIN, [passage.document]).fetchone()
        if row is None:
            return hit
        file, stamp, opening, closing = row
        path = Path(os.fsdecode(file))
        name = well_formed(path.name)
        if path.suffix.lower() in _TABLES:
            return replace(hit, table=name)
        if passage.key != name and path.suffix.lower() != ".mbox":
            return hit
        day = day_written(path, str(opening), str(closing), day_modified(stamp))
        return replace(hit, date=day.isoformat() if day else "")

    def sample(self, count: int) -> list[str]:
        """The text of passages from all over the index."""
        rows = self._database.execute(_SAMPLE, [count, json.dumps(list(range(count)))])
        return [text for (text,) in rows if text]

    def passages(self, ids: Sequence[int]) -> list[StoredPassage]:
        """In the order given, without those that are gone."""
        return self._passages("id", ids)

    def passages_with_digests(self, digests: Sequence[int]) -> list[StoredPassage]:
        return self._passages("digest", digests)

    def _passages(self, column: str, values: Sequence[int]) -> list[StoredPassage]:
        if not values:  # an index without vectors has none on its digests either, and would be scanned
            return []
        found: dict[int, list[StoredPassage]] = {}
        for value, *fields, expected in self._database.execute(
            _PASSAGES.format(column=column), [json.dumps(values)]
        ):
            passage = StoredPassage(*fields)
            _check_passage(passage.title, passage.text, expected)
            found.setdefault(value, []).append(passage)
        lost = [value for value in values if value not in found] if column == "id" else []
        if lost and self._database.execute(_OWNER, [json.dumps(lost)]).fetchone():
            raise sqlite3.DatabaseError("a document has lost a passage")
        return [passage for value in values for passage in found.get(value, ())]

    def first_passage(self, document: int) -> int:
        select = "SELECT first_passage FROM documents WHERE id = ?"
        return int(self._database.execute(select, [document]).fetchone()[0])

    def text_of(self, key: str, title: str, source: str) -> str:
        rows = self._database.execute(
            """SELECT p.text FROM documents d JOIN passages p
            ON p.id >= d.first_passage AND p.id < d.first_passage + d.passages
            WHERE d.name = ? AND d.key = ? AND d.source = ? ORDER BY p.id""",
            [short_name(title), key, source],
        )
        return "\n\n".join(text for (text,) in rows)

    def known_names(self, names: Iterable[str]) -> set[str]:
        rows = self._database.execute(
            """SELECT value FROM json_each(?) WHERE EXISTS (SELECT 1 FROM documents WHERE name = value)
            OR EXISTS (SELECT 1 FROM aliases WHERE name = value)""",
            [json.dumps(list(names))],
        )
        return {name for (name,) in rows}

    def documents_named(self, name: str, limit: int) -> list[Titled]:
        """By title or by redirect; "Paris" comes before "Paris (film)"."""
        select = "SELECT id, title, first_passage FROM documents WHERE name = ? LIMIT 1000"
        found = [Titled(*row) for row in self._database.execute(select, [name])]
        found.sort(key=lambda titled: len(titled.title))
        aliases = self._database.execute(
            "SELECT target, target_name FROM aliases WHERE name = ? LIMIT ?", [name, limit]
        )
        redirected = [
            Titled(*row)
            for target, target_name in aliases.fetchall()
            for row in self._database.execute(select, [target_name])
            if title_key(row[1]) == target
        ]
        return list(dict.fromkeys(found[:1] + redirected + found[1:]))[:limit]
