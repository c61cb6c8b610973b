"""Saved chats, in one SQLite file.

A row holds one turn: a request and all that followed it. Writers that share a chat therefore add
whole turns beside each other's, and nobody overwrites a row that changed since they last saw it.
Only one of them can settle a call that awaits approval.
"""

import json
import os
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from botplan.agent.history import data_of, entry_from
from botplan.core.errors import BotplanError
from botplan.core.private import append
from botplan.core.text import shorten, to_json, well_formed
from botplan.core.transcript import Entry, Request, Step

FORMAT_VERSION = 2  # version 1 differs only in that its steps have no reason, and its requests no files
LOCK_SECONDS = 20
TITLE_LENGTH = 60

_SCHEMA = (
    """CREATE TABLE turns (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        chat TEXT NOT NULL,
        title TEXT NOT NULL,
        updated_at TEXT NOT NULL,
        entries TEXT NOT NULL
    )""",
    "CREATE INDEX turns_of_chat ON turns (chat, id)",
)


class AlreadySettledError(BotplanError):
    """Another writer has approved or refused the pending call. Nothing was saved: load the chat again."""


@dataclass(frozen=True)
class ChatSummary:
    name: str
    title: str
    updated_at: datetime | None  # None if it is damaged


@dataclass(frozen=True)
class _Row:
    id: int
    opening: Entry
    entries: str
    is_pending: bool

    @classmethod
    def of(cls, row_id: int, turn: Sequence[Entry], stored: str) -> "_Row":
        return cls(row_id, turn[0], stored, isinstance(turn[-1], Step) and turn[-1].outcome == "pending")


class ChatStore:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path)
        self._seen: dict[tuple[str, int], _Row] = {}  # by chat, and the index at which the turn opens

    def load(self, name: str) -> list[Entry]:
        """The chat's transcript, which is empty if the chat is new."""
        transcript: list[Entry] = []
        query = "SELECT id, entries FROM turns WHERE chat = ? ORDER BY id"
        for row_id, stored in self._select(query, well_formed(name)):
            try:
                turn = [*map(entry_from, json.loads(stored))]
                self._seen[name, len(transcript)] = _Row.of(row_id, turn, stored)
            except (ValueError, TypeError, LookupError) as error:
                raise BotplanError(
                    f"The chat {name!r} in {self.path} is damaged. Start a chat with another name."
                ) from error
            transcript += turn
        return transcript

    def save(self, name: str, entries: Sequence[Entry], start: int) -> None:
        """Store the whole transcript `entries`, of which those from index `start` on are new or changed."""
        written = {}
        with self._transaction(write=True) as database:
            for index, turn in _turns_from(entries, start):
                written[name, index] = _write_turn(database, name, turn, self._seen.get((name, index)))
        self._seen |= written

    def require(self, name: str) -> None:
        if not self._select("SELECT 1 FROM turns WHERE chat = ? LIMIT 1", well_formed(name)):
            raise BotplanError(f"There is no saved chat named {name!r}.")

    def remove(self, name: str) -> None:
        self.require(name)
        self._erase("chat", well_formed(name))

    def remove_turn(self, name: str, opens: int) -> None:
        """The one whose request is at this index of the transcript."""
        if row := self._seen.pop((name, opens), None):
            self._erase("id", row.id)

    def _erase(self, column: str, value: str | int) -> None:
        with self._connection() as database:
            database.execute(f"DELETE FROM turns WHERE {column} = ?", (value,))
            database.execute("VACUUM")  # secure_delete misses old copies of rows that moved

    def _select(self, query: str, *values: str) -> list[Any]:
        if not self.path.exists():
            return []
        with self._transaction(write=False) as database:
            return database.execute(query, values).fetchall() if self._version(database) else []

    def _version(self, database: sqlite3.Connection) -> int:
        version: int = database.execute("PRAGMA user_version").fetchone()[0]
        if version > FORMAT_VERSION:
            raise BotplanError(f"{self.path} was written by a newer botplan. Upgrade botplan to use it.")
        return version

    @contextmanager
    def _transaction(self, *, write: bool) -> Iterator[sqlite3.Connection]:
        with self._connection() as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            if write and (version := self._version(database)) < FORMAT_VERSION:
                for statement in () if version else _SCHEMA:
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield database
            database.execute("COMMIT")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            if not self.path.exists():
                append(self.path)
            with closing(sqlite3.connect(self.path, timeout=LOCK_SECONDS, isolation_level=None)) as database:
                database.execute("PRAGMA secure_delete = ON")
                yield database
        except (sqlite3.OperationalError, OSError) as error:
            raise BotplanError(
                f"Cannot use the saved chats in {self.path}: {error}. "
                "Check that its folder is writable, the disk has room and no program holds it locked."
            ) from error
        except sqlite3.DatabaseError as error:
            raise BotplanError(f"{self.path} is damaged ({error}). Move it away to start afresh.") from error

    def list(self) -> "Sequence[ChatSummary]":
        """Every chat, the most recently used first."""
        titles: dict[str, str] = {}
        times: dict[str, list[tuple[datetime, int]]] = {}
        query = "SELECT id, CAST(chat AS TEXT), CAST(title AS TEXT), updated_at FROM turns ORDER BY id"
        for row_id, name, title, written in self._select(query):
            titles.setdefault(name, title)
            with suppress(ValueError, TypeError, OverflowError):  # a damaged date hides no chat
                time = datetime.fromisoformat(written).astimezone()
                times.setdefault(name, []).append((time, row_id))
        latest = {name: max(found) for name, found in times.items()}
        dated = sorted(latest, key=latest.__getitem__, reverse=True)
        return [
            *(ChatSummary(name, titles[name], latest[name][0]) for name in dated),
            *(ChatSummary(name, title, None) for name, title in titles.items() if name not in latest),
        ]


def _turns_from(entries: Sequence[Entry], start: int) -> Iterator[tuple[int, Sequence[Entry]]]:
    """The turns that a change from index `start` on can touch, each with the index at which it opens."""
    opens = [index for index, entry in enumerate(entries) if index == 0 or isinstance(entry, Request)]
    for index, end in zip(opens, [*opens[1:], len(entries)], strict=False):
        if end >= start:
            yield index, entries[index:end]


def _write_turn(database: sqlite3.Connection, chat: str, turn: Sequence[Entry], seen: _Row | None) -> _Row:
    stored = to_json([*map(data_of, turn)])
    now = datetime.now(UTC).isoformat(timespec="microseconds")
    if seen and seen.opening == turn[0]:
        update = "UPDATE turns SET entries = ?, updated_at = ? WHERE id = ? AND entries = ?"
        if seen.entries == stored or database.execute(update, (stored, now, seen.id, seen.entries)).rowcount:
            return _Row.of(seen.id, turn, stored)
        if seen.is_pending:
            raise AlreadySettledError(
                f"The call that awaited approval in the chat {chat!r} was settled elsewhere, so it was not "
                "run here. Open the chat again to see what became of it."
            )
    title = shorten(" ".join(turn[0].text.split()), TITLE_LENGTH) if isinstance(turn[0], Request) else ""
    inserted = database.execute(
        "INSERT INTO turns (chat, title, updated_at, entries) VALUES (?, ?, ?, ?)",
        (well_formed(chat), well_formed(title), now, stored),
    )
    assert inserted.lastrowid is not None
    return _Row.of(inserted.lastrowid, turn, stored)
