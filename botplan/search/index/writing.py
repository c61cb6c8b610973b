"""Changing the catalog and the word index together.

New passages go into the word index before the catalog names them, and old ones leave it only after the
catalog has dropped them. So wherever a writer stops, the last committed catalog can be searched in full;
the next writer clears up what the word index has too much.
"""

import secrets
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from botplan.core.text import shorten, well_formed
from botplan.search.documents import Document
from botplan.search.index.catalog import SCHEMA, SKIPPED, Catalog, Skipped, digest
from botplan.search.index.folder import FORMAT_VERSION, IndexFolder
from botplan.search.index.names import short_name, title_key
from botplan.search.index.words import WordSearcher, WordWriter, create_word_index
from botplan.search.passages import split_passages
from botplan.search.terms import all_terms

_CACHE_KILOBYTES = 64_000
_LONGEST_TITLE = 300


@dataclass(frozen=True)
class FilePass:
    """One pass over a file."""

    file: int
    mark: int  # set on the redirects that this pass meets
    first_document: int
    is_new: bool  # the file has never been read to its end


def add_words(words: WordWriter, document: int, title: str, passages: Iterable[tuple[int, str]]) -> None:
    title_terms = 2 * all_terms(title)
    words.add(document, ((id_, title_terms + all_terms(text)) for id_, text in passages))


class IndexWriter:
    def __init__(self, database: sqlite3.Connection, words: WordWriter) -> None:
        self._run = database.execute
        self._database = database
        self.catalog = Catalog(database)
        self._words = words
        self._next_document, self._next_passage = self._run(
            "SELECT next_document, next_passage FROM state"
        ).fetchone()
        self.added = self.dropped = self.uncommitted = 0  # passages
        words.delete_from(self._next_document)

    def set_root(self, root: Path, present: bool) -> None:
        statement = "REPLACE INTO roots VALUES (?)" if present else "DELETE FROM roots WHERE path = ?"
        self._run(statement, [bytes(root)])

    def set_skipped(self, skipped: dict[Path, Skipped]) -> None:
        self._run(SKIPPED)
        self._run("DELETE FROM skipped")
        rows = ((bytes(path), file.stamp, file.is_late) for path, file in skipped.items())
        self._database.executemany("INSERT INTO skipped VALUES (?, ?, ?)", rows)

    def set_identities(self, identities: dict[Path, str]) -> None:
        rows = ((bytes(path), identity) for path, identity in identities.items())
        self._database.executemany("REPLACE INTO folders VALUES (?, ?)", rows)

    def forget_folders(self, folders: Iterable[Path]) -> None:
        self._database.executemany("DELETE FROM folders WHERE path = ?", ([bytes(path)] for path in folders))

    def begin_file(self, path: Path, kind: str) -> FilePass:
        self._run("INSERT OR IGNORE INTO files VALUES (NULL, ?, ?, NULL, 0, 0, 0)", [bytes(path), kind])
        file, stamp = self._run("SELECT id, stamp FROM files WHERE path = ?", [bytes(path)]).fetchone()
        self._run("UPDATE documents SET seen = 0 WHERE file = ?", [file])
        return FilePass(file, secrets.randbits(47), self._next_document, stamp is None)

    def add(self, reading: FilePass, document: Document) -> None:
        """A document that the file held before keeps its passages, even if it has moved."""
        key, source, text = map(well_formed, (document.id, document.source, document.text))
        title = shorten(well_formed(document.title), _LONGEST_TITLE)
        if document.redirects_to:
            target = document.redirects_to.partition("#")[0]
            row = reading.file, reading.mark, title_key(title), title_key(target), short_name(target)
            self._run("INSERT INTO aliases VALUES (?, ?, ?, ?, ?)", row)
            return
        content = digest(title, text)
        if self._run(
            """UPDATE documents SET seen = 1, key = ?, source = ? WHERE id =
            (SELECT id FROM documents WHERE file = ? AND digest = ? AND seen = 0 LIMIT 1)""",
            [key, source, reading.file, content],
        ).rowcount:
            return
        if not (passages := split_passages(text) or split_passages(title)):
            return
        number, first = self._next_document, self._next_passage
        row_start = number, reading.file, content, True, key, title, source
        self._run(
            "INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            (*row_start, short_name(title), first, len(passages)),
        )
        self._database.executemany(
            "INSERT INTO passages VALUES (?, ?, ?, ?)",
            [(id_, number, digest(title, part), part) for id_, part in enumerate(passages, first)],
        )
        add_words(self._words, number, title, enumerate(passages, first))
        self._count(reading.file, 1, len(passages))
        self._next_document += 1
        self._next_passage += len(passages)
        self.added += len(passages)
        self.uncommitted += len(passages)

    def finish_file(self, reading: FilePass, stamp: str, articles: int) -> None:
        self._drop("file = ? AND seen = 0", reading.file)
        self._run("DELETE FROM aliases WHERE file = ? AND seen != ?", [reading.file, reading.mark])
        self._run("UPDATE files SET stamp = ?, articles = ? WHERE id = ?", [stamp, articles, reading.file])

    def abandon_file(self, reading: FilePass) -> bool:
        """Go back to what the file held before, or else keep its readable start. True if anything is left."""
        if not reading.is_new:
            undone = self._drop("id >= ?", reading.first_document)
            self.added -= undone
            self.dropped -= undone
            self._run("DELETE FROM aliases WHERE file = ? AND seen = ?", [reading.file, reading.mark])
            return True
        if self._run("SELECT 1 FROM documents WHERE file = ?", [reading.file]).fetchone():
            return True
        self._drop_file(reading.file)
        return False

    def drop_file(self, path: Path) -> None:
        self._drop_file(self._run("SELECT id FROM files WHERE path = ?", [bytes(path)]).fetchone()[0])

    def _drop_file(self, file: int) -> None:
        self._drop("file = ?", file)
        self._run("DELETE FROM aliases WHERE file = ?", [file])
        self._run("DELETE FROM files WHERE id = ?", [file])

    def _drop(self, condition: str, value: int) -> int:
        before = self.dropped
        documents = self._run(
            f"SELECT id, file, first_passage, passages FROM documents WHERE {condition}", [value]
        )
        for document, file, first, count in documents:
            self._run("DELETE FROM passages WHERE id >= ? AND id < ?", [first, first + count])
            self._run("INSERT INTO dropped VALUES (?)", [document])
            self._count(file, -1, -count)
            self.dropped += count
        self._run(f"DELETE FROM documents WHERE {condition}", [value])
        return self.dropped - before

    def _count(self, file: int, documents: int, passages: int) -> None:
        update = "UPDATE files SET documents = documents + ?, passages = passages + ? WHERE id = ?"
        self._run(update, [documents, passages, file])

    def is_empty(self) -> bool:
        return self._run("SELECT 1 FROM files WHERE passages + articles > 0").fetchone() is None

    def commit(self) -> None:
        self._summarize()
        self._commit_both()
        if self._run("SELECT 1 FROM dropped").fetchone():
            for (document,) in self._run("SELECT document FROM dropped"):
                self._words.delete(document)
            self._run("DELETE FROM dropped")
            self._commit_both()

    def _summarize(self) -> None:
        sizes = self._run(
            """SELECT kind = 'documents', total(passages + articles), total(documents + articles), count(*)
            FROM files GROUP BY 1 ORDER BY 2 DESC"""
        ).fetchall()
        kind = "wikipedia" if sizes and not sizes[0][0] else "documents"
        totals = [int(sum(row[column] for row in sizes)) for column in (1, 2, 3)]
        self._run("UPDATE state SET kind = ?, passages = ?, documents = ?, files = ?", [kind, *totals])

    def _commit_both(self) -> None:
        self._words.commit()
        self._run(
            "UPDATE state SET revision = ?, next_document = ?, next_passage = ?",
            [secrets.token_hex(8), self._next_document, self._next_passage],
        )
        self._run("COMMIT")
        self._run("BEGIN")
        self.uncommitted = 0


@contextmanager
def open_writer(folder: IndexFolder) -> Iterator[IndexWriter]:
    """For the holder of the folder's lock. What is not committed is lost."""
    folder.path.mkdir(parents=True, exist_ok=True)
    database, built = folder.connect("mode=rwc")
    with closing(database):
        database.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
        if not built:
            for statement in SCHEMA.split(";"):
                database.execute(statement)
            database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            create_word_index(folder.words)
        with folder.reading():
            catalog = Catalog(database)
            catalog.check()
            catalog.check_words(WordSearcher(folder.words).passages)
            words = WordWriter(folder.words)
        finished = False
        try:
            yield IndexWriter(database, words)
            finished = True
        finally:
            words.close(finished)
