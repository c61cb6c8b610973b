"""Bringing an index in line with the files that it is built from."""

import os
import shutil
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from pathlib import Path

from botplan.core.errors import BotplanError
from botplan.models.progress import Reporter
from botplan.search.documents import Document
from botplan.search.embedding import Embedder
from botplan.search.index.catalog import Skipped
from botplan.search.index.erasing import erase_deleted
from botplan.search.index.folder import IndexFolder
from botplan.search.index.sources import Survey, is_by_older_reader, size_in
from botplan.search.index.vectorizing import embed_newest, update_vectors
from botplan.search.index.writing import FilePass, IndexWriter, open_writer
from botplan.search.readers import KINDS, kind_of

CHECKPOINT = 100_000  # passages: a long build can be searched, and resumed, from each of these


@dataclass
class UpdateReport:
    files_read: int = 0
    files_unchanged: int = 0
    files_dropped: int = 0
    other_files: int = 0  # of types that botplan does not read
    unreadable: list[Path] = field(default_factory=list)
    passages_added: int = 0
    passages_dropped: int = 0
    passages_embedded: int = 0


class _UnreadableError(Exception):
    pass


class _LateError(Exception):
    pass


def update(
    folder: IndexFolder,
    paths: Sequence[str | os.PathLike[str]],
    *,
    embedder: Embedder | None,
    embed_all: bool,
    prune: bool,
    progress: Reporter,
) -> UpdateReport:
    roots = [Path(os.path.realpath(Path(path).expanduser())) for path in paths]
    with folder.locked(progress), folder.writing():
        is_new = folder.info() is None
        if is_new and not roots:
            raise folder.missing()
        if is_new and not folder.exists() and any(folder.path.glob("*")):
            raise BotplanError(f"{folder.path} holds files that are not an index. Choose another name.")
        try:
            with open_writer(folder) as writer:
                change = _Update(folder, writer, progress, prune)
                report = change.run(roots, is_new)
        except BaseException:
            if is_new and folder.info() is None:
                shutil.rmtree(folder.path, ignore_errors=True)
            raise
        erase_deleted(folder, change.has_replaced or report.files_dropped > 0)
        report.passages_embedded = update_vectors(folder, embedder, embed_all, progress)
    return report


def refresh(folder: IndexFolder, embedder: Embedder | None, seconds: float, progress: Reporter) -> bool:
    """An update that waits for no other, and reads for so many seconds. True if it had to leave files out."""
    with folder.locked(None), folder.writing():
        if folder.info() is None:
            raise folder.missing()
        with open_writer(folder) as writer:
            change = _Update(folder, writer, progress, prune=False, seconds=seconds)
            report = change.run([], is_new=False)
        erase_deleted(folder, change.has_replaced or report.files_dropped > 0)
        embed_newest(folder, embedder, progress)
    return any(file.is_late for file in change.skipped.values())


@dataclass
class _Update:
    folder: IndexFolder
    writer: IndexWriter
    progress: Reporter
    prune: bool
    seconds: float = inf  # for reading files
    skipped: dict[Path, Skipped] = field(default_factory=dict)
    report: UpdateReport = field(default_factory=UpdateReport)
    has_replaced: bool = False  # what the index held of some file

    def run(self, given: list[Path], is_new: bool) -> UpdateReport:
        catalog = self.writer.catalog
        before = catalog.stamps()
        for root in given:
            self._require_present(root, before)
        roots = set(given or catalog.roots())
        survey = Survey(catalog.identities(), self.folder.parent.resolve(), self.progress.note)
        for root in sorted(roots):
            present = os.path.lexists(root) or not self.prune
            self.writer.set_root(root, present)
            if present:
                survey.visit(root)
        outdated = (path for path, stamp in before.items() if stamp and is_by_older_reader(path, stamp))
        for path in filter(os.path.isfile, outdated):  # also those outside the paths that were given
            survey.visit(path)
        self.writer.set_identities(survey.identities)
        self._read_changed(before, roots, survey)
        self._drop_deleted(before, roots, survey)
        if is_new and self.writer.is_empty():
            raise BotplanError(
                f"Found nothing to index in {', '.join(map(str, given))}. botplan reads {KINDS}."
            )
        self.writer.commit()
        self.report.passages_added, self.report.passages_dropped = self.writer.added, self.writer.dropped
        return self.report

    def _read_changed(self, before: dict[Path, str | None], roots: set[Path], survey: Survey) -> None:
        unread, earlier = survey.unread(before), self.writer.catalog.skipped()
        self.report.files_unchanged = len(survey.stamps) - len(unread)
        settled = {*survey.stamps, *survey.deleted(earlier, roots, self.prune)[0]}
        self.skipped = {path: file for path, file in earlier.items() if path not in settled}
        is_hurried, deadline = self.seconds < inf, time.monotonic() + self.seconds
        for path in sorted(unread, key=lambda path: size_in(unread[path])) if is_hurried else unread:
            stamp = unread[path]
            if is_hurried and path in earlier and earlier[path].stamp == stamp:
                self.skipped[path] = earlier[path]
            elif time.monotonic() > deadline:
                self.skipped[path] = Skipped(stamp, is_late=True)
            else:
                self.has_replaced |= path in before
                self._read(path, stamp, path in roots or path in before, deadline)
        self.writer.set_skipped(self.skipped)

    def _require_present(self, root: Path, indexed: dict[Path, str | None]) -> None:
        if os.path.lexists(root):
            return
        if root not in self.writer.catalog.roots() and not any(path.is_relative_to(root) for path in indexed):
            raise BotplanError(f"There is no file or folder {root}.")
        if not self.prune:
            raise BotplanError(
                f"{root} is missing, so the index was left as it is. If it is on a drive, connect that; "
                "if it is gone for good, add --prune to drop it from the index."
            )

    def _drop_deleted(self, indexed: Iterable[Path], roots: set[Path], survey: Survey) -> None:
        gone, spared = survey.deleted(indexed, roots, self.prune)
        for path in gone:
            self.writer.drop_file(path)
        self.report.files_dropped = len(gone)
        self.writer.forget_folders(survey.deleted(survey.identities_before, roots, self.prune)[0])
        for place in sorted(spared):
            self.progress.note(
                f"Kept what was indexed from {place}, which may be on a drive that is not connected. "
                "If it is gone for good, add --prune."
            )

    def _read(self, path: Path, stamp: str, named: bool, deadline: float) -> None:
        kind = kind_of(path)
        if kind is None:
            self.report.other_files += 1
            self.skipped[path] = Skipped(stamp)
            if named:
                self.progress.note(f"Skipped {path}: botplan does not read this type of file.")
            return
        reading = self.writer.begin_file(path, kind)
        source = _Source(path, kind, self.progress)
        try:
            self._add_all(reading, source.documents(), deadline)
        except _LateError:
            self.writer.abandon_file(reading)
            self.skipped[path] = Skipped(stamp, is_late=True)
            return
        except _UnreadableError as error:
            self.skipped[path] = Skipped(stamp)
            kept = self.writer.abandon_file(reading)
            self.report.unreadable.append(path)
            self.progress.note(
                f"Skipped: {error}" + " What was read from it before stays in the index." * kept
            )
            return
        self.writer.finish_file(reading, stamp, source.articles)
        self.report.files_read += 1
        self._checkpoint()

    def _add_all(self, reading: FilePass, documents: Iterator[Document], deadline: float) -> None:
        for count, document in enumerate(documents):
            if count and time.monotonic() > deadline:
                raise _LateError
            self.writer.add(reading, document)
            if reading.is_new:  # or the old and the new version of a document would both be found
                self._checkpoint()

    def _checkpoint(self) -> None:
        if self.writer.uncommitted >= CHECKPOINT:
            self.writer.commit()
            self.progress.note(f"{self.writer.added:,} passages indexed so far.")


@dataclass
class _Source:
    path: Path
    kind: str
    progress: Reporter
    articles: int = 0  # of a ZIM file that is searched through its own index

    def documents(self) -> Iterator[Document]:
        try:
            if self.kind == "zim":
                from botplan.search.zim import ZimArchive

                archive = ZimArchive(self.path)
                if archive.has_fulltext_index:
                    self.articles = archive.article_count
                else:
                    yield from archive.documents()
            else:
                from botplan.search.readers import read_documents

                yield from read_documents(self.path, warn=self.progress.note)
        except Exception as error:  # no one file may end the run, whatever its parser makes of it
            named = isinstance(error, BotplanError)
            raise _UnreadableError(error if named else f"Cannot read {self.path}: {error!r}.") from error
