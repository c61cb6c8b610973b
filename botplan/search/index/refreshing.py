"""Picking up changed files before a search, as far as that is quick."""

import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from botplan.core.errors import BotplanError
from botplan.models.progress import Update
from botplan.search.embedding import Embedder
from botplan.search.index.catalog import Catalog
from botplan.search.index.folder import IndexFolder
from botplan.search.index.sources import Survey
from botplan.search.index.updating import refresh

READING_SECONDS = 10
MOST_PASSAGES = 200_000  # any update reads the whole catalog
_FREE_SECONDS = 0.2  # a check that is this quick is made before every search
_PAUSE = 20  # after a slower one, in multiples of its time


class Refresher:
    def __init__(self, folder: IndexFolder, embedder: Embedder | None) -> None:
        self._folder = folder
        self._embedder = embedder
        self._due = 0.0

    def refresh(self) -> None:
        """Never fails: the index as it stands can still be searched."""
        if time.monotonic() < self._due:
            return
        try:
            info = self._folder.info()
            if info is None or info.kind != "documents":
                return
            has_changed, is_behind = self._check()
        except BotplanError:
            return  # the search reports it
        try:
            if has_changed and info.passages <= MOST_PASSAGES:
                is_behind = refresh(self._folder, self._embedder, READING_SECONDS, _Warnings())
            elif has_changed:
                is_behind = True
        except BotplanError as error:
            warnings.warn(f"The latest changes to your files are not searched. {error}", stacklevel=1)
        if is_behind:
            warnings.warn(
                f"The index {info.name!r} is behind its files, and catching up takes too long for a search. "
                f"Run: botplan index add {info.name}",
                stacklevel=1,
            )

    def _check(self) -> tuple[bool, bool]:
        """Whether a file has changed, and whether one was left for lack of time. No file is opened."""
        start = time.monotonic()
        with self._folder.snapshot() as database:
            if database is None:
                return False, False
            catalog = Catalog(database)
            roots, indexed, skipped = catalog.roots(), catalog.stamps(), catalog.skipped()
            survey = Survey(catalog.identities(), self._folder.parent.resolve(), lambda _: None)
        for root in roots:
            survey.visit(root)
        unread = survey.unread(indexed)
        has_changed = bool(survey.deleted(indexed, roots, prune=False)[0]) or any(
            path not in skipped or skipped[path].stamp != stamp for path, stamp in unread.items()
        )
        if (seconds := time.monotonic() - start) > _FREE_SECONDS:
            self._due = time.monotonic() + _PAUSE * seconds
        return has_changed, any(skipped[path].is_late for path in unread if path in skipped)


class _Warnings:
    def note(self, message: str) -> None:
        warnings.warn(message, stacklevel=1)

    @contextmanager
    def task(self, label: str) -> Iterator[Update]:
        yield lambda share: None
