"""An open index."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from botplan.core.errors import BotplanError
from botplan.core.text import well_formed
from botplan.search.documents import Document, Hit
from botplan.search.embedding import Embedder
from botplan.search.index.catalog import Catalog
from botplan.search.index.folder import IndexFolder
from botplan.search.index.ranking import ALL_STAGES, CANDIDATES, Search, Stages
from botplan.search.index.refreshing import Refresher
from botplan.search.index.vectors import VectorStore
from botplan.search.index.words import WordSearcher
from botplan.search.reranking import Reranker
from botplan.search.terms import terms

if TYPE_CHECKING:
    from botplan.search.zim import ZimArchive

LONGEST_QUERY = 1000  # characters; the rest is ignored
_LEAST_COSINE = 0.25  # every query has nearest neighbours, also one that nothing answers
_FAINT_COSINE = 0.1
_TABLES = 2
_ARTICLES = 6  # taken from a ZIM file


class Index:
    """Any thread may search, and each search sees the last finished update."""

    def __init__(self, folder: IndexFolder, embedder: Embedder | None, reranker: Reranker | None) -> None:
        self.name = folder.name
        self._folder = folder
        self._embedder = embedder
        self._reranker = reranker
        self._refresher = Refresher(folder, embedder)
        self._lock = threading.Lock()
        self._words: tuple[str, WordSearcher] | None = None
        self._vectors = VectorStore(folder.vectors, empty=True)
        self._archives: dict[Path, ZimArchive] = {}

    def refresh(self) -> None:
        """Pick up the files that were edited, added or deleted."""
        self._refresher.refresh()

    def search(
        self, query: str, k: int = 5, stages: Stages = ALL_STAGES, *, loosely: bool = False
    ) -> list[Hit]:
        """`loosely` fills up with passages that are only faintly near, as a note on many things is."""
        query = " ".join(well_formed(query[:LONGEST_QUERY]).split())
        if k < 1 or not any(map(str.isalnum, query)):
            return []
        depth = max(k, CANDIDATES)
        nearest = self.nearest(query, depth) if stages.vectors else []
        with self._snapshot() as (catalog, words):
            articles = self._articles(catalog.archives(), query, max(k, _ARTICLES)) if stages.words else []
            search = Search(query, catalog, words, self._reranker if stages.reranker else None, stages)
            with self._folder.reading(ValueError):
                best = search.best(
                    depth, [key for key, cosine in nearest if cosine >= _LEAST_COSINE], articles
                )
            if loosely and len(best) < k:
                faint = [key for key, cosine in nearest[:k] if cosine >= _FAINT_COSINE]
                best = list(dict.fromkeys([*best, *catalog.passages_with_digests(faint)]))
            return [catalog.hit(passage, 1 / rank) for rank, passage in enumerate(best[:k], 1)]

    def tables_named(self, query: str) -> list[Hit]:
        """A row of each table whose file's name shares a word with the query. The rows need not hold it."""
        wanted = set(terms(well_formed(query[:LONGEST_QUERY])))
        with self._snapshot() as (catalog, _):
            shared = {
                passage: len(wanted.intersection(terms(well_formed(path.stem))))
                for path, passage in catalog.tables().items()
            }
            best = sorted(filter(shared.__getitem__, shared), key=lambda passage: -shared[passage])
            return [catalog.hit(passage, 0) for passage in catalog.passages(best[:_TABLES])]

    def sample(self, count: int) -> list[str]:
        with self._snapshot() as (catalog, _):
            return catalog.sample(count)

    def document_of(self, hit: Hit) -> Document:
        """The whole document that a hit is a passage of."""
        with self._snapshot() as (catalog, _):
            text = catalog.text_of(hit.id, hit.title, hit.source)
            found = [] if text else self._articles(catalog.archives(), hit.title, _ARTICLES)
        articles = (article for articles in found for article in articles if article.source == hit.source)
        return next(articles, Document(hit.id, hit.title, text or hit.text, hit.source))

    @property
    def embedder(self) -> Embedder | None:
        """None unless a search has used vectors."""
        manifest = self._vectors.manifest
        return (
            self._embedder if manifest and self._embedder and manifest.model == self._embedder.name else None
        )

    def nearest(self, query: str, count: int) -> list[tuple[int, float]]:
        """The digests of the passages closest in meaning, with their cosines."""
        if self._embedder is None or not self._embedder.suits(query):
            return []
        try:
            store = self._vectors = self._vectors.refreshed()
        except (OSError, ValueError):
            return self._without_vectors("are damaged")
        if store.manifest is None or not store.manifest.count:
            return []
        if store.manifest.model != self._embedder.name:
            return self._without_vectors(f"were made by {store.manifest.model}")
        vectors = self._embedder.embed([query], as_query=True)
        return [] if vectors is None else store.nearest(vectors[0], count)

    def _without_vectors(self, fault: str) -> list[tuple[int, float]]:
        warnings.warn(
            f"The vectors of the index {self.name!r} {fault}, so it is searched by words. "
            f"To make them again: botplan index add {self.name}",
            stacklevel=1,
        )
        return []

    @contextmanager
    def _snapshot(self) -> Iterator[tuple[Catalog, WordSearcher]]:
        """A word index holds all of a catalog only if that catalog was still the latest once it was open."""
        while True:
            with self._folder.snapshot() as database:
                if database is None:
                    raise self._folder.missing()
                catalog = Catalog(database)
                revision, opened = catalog.revision(), self._words
                if opened is None or opened[0] != revision:
                    with self._folder.reading():
                        opened = revision, WordSearcher(self._folder.words)
                    with self._folder.snapshot() as latest:
                        if latest is None or Catalog(latest).revision() != revision:
                            continue
                    catalog.check_words(opened[1].passages)
                    self._words, self._archives = opened, {}
                yield catalog, opened[1]
                return

    def _articles(self, paths: list[Path], query: str, count: int) -> list[list[Document]]:
        found = []
        for path in paths:
            try:
                found.append(self._archive(path).search(query, count))
            except BotplanError as error:
                message = (
                    f"{error} The index {self.name!r} reads that file at each search: put it back, "
                    f"or drop it with `botplan index add {self.name} --prune`."
                )
                if (info := self._folder.info()) and info.files == 1:
                    raise BotplanError(message) from error
                warnings.warn(message, stacklevel=1)
        return found

    def _archive(self, path: Path) -> "ZimArchive":
        from botplan.search.zim import ZimArchive

        with self._lock:
            archives = self._archives
            if path not in archives:
                archives[path] = ZimArchive(path)
            return archives[path]
