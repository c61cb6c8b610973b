"""Embedding the passages that have no vector yet. Each small batch is saved, so this can stop anywhere."""

import sqlite3
from contextlib import closing

import numpy as np

from botplan.models.progress import Reporter
from botplan.search.embedding import Embedder
from botplan.search.index.catalog import Catalog, digest
from botplan.search.index.folder import IndexFolder
from botplan.search.index.vectors import Keys, VectorStore
from botplan.search.reranking import titled

UNASKED_LIMIT = 20_000  # passages: about ten minutes on one core
_BATCH = 128
NEWEST = 128  # passages that are embedded before a search
SMALL_FILE = 2_000  # passages
_SMALL_SIZE = "SELECT total(passages) FROM files WHERE passages <= ?"
_SMALL_DIGESTS = """
SELECT p.digest FROM files f CROSS JOIN documents d ON d.file = f.id
CROSS JOIN passages p ON p.id >= d.first_passage AND p.id < d.first_passage + d.passages WHERE f.passages <= ?
"""


def update_vectors(
    folder: IndexFolder, embedder: Embedder | None, embed_all: bool, progress: Reporter
) -> int:
    """For the holder of the folder's lock. Returns the number of passages embedded."""
    if embedder is None and not folder.vectors.exists():
        return 0
    store = _usable_store(folder, embedder, progress)
    database, _ = folder.connect("mode=rw")
    with closing(database):
        size = database.execute("SELECT total(passages) FROM files").fetchone()[0]
        small = database.execute(_SMALL_SIZE, [SMALL_FILE]).fetchone()[0]
        if size > UNASKED_LIMIT and not (embed_all or store.manifest or 0 < small <= UNASKED_LIMIT):
            _note_too_many(folder, embedder, int(size), progress)
            return 0
        database.execute("CREATE INDEX IF NOT EXISTS passages_by_digest ON passages (digest)")
        database.execute("COMMIT")
        pending = _pending(database, store)
        if len(pending) > UNASKED_LIMIT and not embed_all:
            few = _of_small_files(database, pending)  # one huge table should not cost the notes their vectors
            few = few if len(few) <= UNASKED_LIMIT else few[:0]
            _note_too_many(folder, embedder, len(pending) - len(few), progress)
            pending = few
        return _embed(Catalog(database), pending, embedder, store, progress) if embedder else 0


def embed_newest(folder: IndexFolder, embedder: Embedder | None, progress: Reporter) -> None:
    """For the holder of the folder's lock. An index that has no usable vectors gets none."""
    try:
        store = VectorStore(folder.vectors)
    except (OSError, ValueError):
        return  # a search reports it
    if store.manifest is None:
        return
    database, _ = folder.connect("mode=rw")
    with closing(database):
        pending = _of_small_files(database, _pending(database, store))
        if embedder and embedder.name == store.manifest.model:
            _embed(Catalog(database), pending[-NEWEST:], embedder, store, progress)


def _pending(database: sqlite3.Connection, store: VectorStore) -> Keys:
    """The passages without a vector, oldest first. Vectors without a passage are erased."""
    rows = database.execute("SELECT digest FROM passages GROUP BY digest ORDER BY min(id)")
    wanted = np.fromiter((key for (key,) in rows), np.int64)
    store.keep_only(wanted)
    return wanted[~np.isin(wanted, store.keys)]


def _of_small_files(database: sqlite3.Connection, keys: Keys) -> Keys:
    rows = database.execute(_SMALL_DIGESTS, [SMALL_FILE])
    return keys[np.isin(keys, np.fromiter((key for (key,) in rows), np.int64))]


def _usable_store(folder: IndexFolder, embedder: Embedder | None, progress: Reporter) -> VectorStore:
    try:
        store = VectorStore(folder.vectors)
    except (OSError, ValueError):
        progress.note("The index's vectors are damaged, and have to be made again.")
        return VectorStore(folder.vectors, empty=True)
    if embedder and store.manifest and store.manifest.model != embedder.name:
        progress.note(f"The index's vectors are by {store.manifest.model}, and have to be made again.")
        return VectorStore(folder.vectors, empty=True)
    return store


def _note_too_many(folder: IndexFolder, embedder: Embedder | None, count: int, progress: Reporter) -> None:
    if embedder:
        progress.note(
            f"{count:,} passages were not embedded, since that takes long; they are found by their words. "
            f"To embed them, in as many sittings as you like: botplan index add {folder.name} --embed"
        )


def _embed(
    catalog: Catalog, pending: Keys, embedder: Embedder, store: VectorStore, progress: Reporter
) -> int:
    def texts_of(start: int) -> dict[int, str]:
        passages = catalog.passages_with_digests(pending[start : start + _BATCH].tolist())
        return {digest(p.title, p.text): titled(p.title, p.text) for p in passages if embedder.suits(p.text)}

    starts = range(0, len(pending), _BATCH)
    first = next((start for start in starts if texts_of(start)), None)
    if first is None or not embedder.loads():
        return 0
    done = 0
    label = f"Embedding {len(pending) - first:,} passages. Search works already; Ctrl-C keeps what is done."
    with progress.task(label) as advance:
        for start in range(first, len(pending), _BATCH):
            if (texts := texts_of(start)) and (vectors := embedder.embed(list(texts.values()))) is not None:
                store.append(embedder.name, np.array(list(texts), np.int64), vectors)
                done += len(texts)
            advance(min(1.0, (start + _BATCH) / len(pending)))
    return done
