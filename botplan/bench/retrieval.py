"""Recall of the real index and search on a folder in the BEIR layout."""

import csv
import json
import sqlite3
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field, replace
from math import ceil
from pathlib import Path
from statistics import median

import numpy as np

from botplan.bench.statistics import Estimate, estimate_rate
from botplan.bench.suite import digest as seeded_digest
from botplan.core.errors import BotplanError
from botplan.core.files import read_text
from botplan.core.home import Home
from botplan.core.text import well_formed
from botplan.models.progress import Reporter
from botplan.search.embedding import Embedder, Floats, load_embedder
from botplan.search.index.catalog import Catalog, digest
from botplan.search.index.folder import IndexFolder
from botplan.search.index.ranking import ALL_STAGES, Stages
from botplan.search.index.searching import Index
from botplan.search.index.updating import update
from botplan.search.index.vectors import VectorStore
from botplan.search.reranking import Reranker, load_reranker, titled

CUTOFFS = (2, 5)
_MAX_FILE_BYTES = 500_000_000
_QRELS = ("qrels.tsv", "qrels/test.tsv", "qrels/dev.tsv")
_WORDS = Stages(vectors=False, titles=False, reranker=False, related=False, hop=False)
_ADDITIONS = {
    "words": _WORDS,
    "+ vectors": replace(_WORDS, vectors=True),
    "+ titles in the query": replace(_WORDS, vectors=True, titles=True),
    "+ reranker": replace(ALL_STAGES, related=False, hop=False),
    "+ related passages": replace(ALL_STAGES, hop=False),
    "all but vectors": replace(ALL_STAGES, vectors=False),
    "no models": replace(ALL_STAGES, vectors=False, reranker=False),
}


@dataclass(frozen=True)
class JudgedQuery:
    id: str
    text: str
    relevant: frozenset[str]


@dataclass(frozen=True)
class RetrievalResult:
    dataset: str
    search: str
    recall: dict[int, Estimate]
    median_seconds: float | None  # of the default search only: the others reuse its reranker's scores


def read_questions(folder: Path, limit: int | None, seed: int) -> list[JudgedQuery]:
    """Those with a relevant document, in a seeded order: a small sample is part of each larger one."""
    qrels = next((folder / name for name in _QRELS if (folder / name).is_file()), None)
    if qrels is None or not (folder / "corpus.jsonl").is_file():
        raise BotplanError(
            f"{folder} is not in the BEIR layout. It needs corpus.jsonl, queries.jsonl and qrels.tsv "
            "(or qrels/test.tsv)."
        )
    relevant = _read_qrels(qrels)
    questions = [
        JudgedQuery(id_, text, frozenset(relevant[id_]))
        for id_, text in _read_queries(folder / "queries.jsonl")
        if id_ in relevant
    ]
    if not questions:
        raise BotplanError(f"No query of {folder} has a relevant document in {qrels.name}. Check the ids.")
    return sorted(questions, key=lambda question: seeded_digest(seed, question.id))[:limit]


def _numbered_lines(path: Path) -> list[tuple[int, str]]:
    lines = enumerate(read_text(path, _MAX_FILE_BYTES).split("\n"), 1)
    return [(number, line) for number, line in lines if line.strip(" \t,;")]


def _read_qrels(path: Path) -> dict[str, set[str]]:
    relevant: dict[str, set[str]] = {}
    for place, (number, line) in enumerate(_numbered_lines(path)):
        try:
            separator = next((mark for mark in "\t,;" if mark in line), " ")
            cells = [cell.strip() for cell in next(csv.reader([line], delimiter=separator)) if cell.strip()]
            query, *_, document, score = cells
            if ceil(float(score)) > 0:  # which refuses NaN
                relevant.setdefault(query, set()).add(document)
        except (ValueError, OverflowError, csv.Error):
            if place:  # the first row may be a header
                raise BotplanError(
                    f"{path}, line {number}: expected a query's id, a document's id and a score, "
                    "separated by tabs."
                ) from None
    return relevant


def _read_queries(path: Path) -> Iterator[tuple[str, str]]:
    for number, line in _numbered_lines(path):
        try:
            row = {key.lower(): value for key, value in json.loads(line).items()}
            yield str(row["_id"]).strip(), well_formed(row["text"])
        except (ValueError, KeyError, AttributeError, RecursionError):
            raise BotplanError(f"{path}, line {number}: expected a JSON object with _id and text.") from None


def recall(found: Sequence[str], relevant: frozenset[str], cutoff: int) -> float:
    """Each passage takes a place, also a second one from the same document."""
    return len(relevant.intersection(found[:cutoff])) / len(relevant)


@dataclass(frozen=True)
class _RecordingEmbedder(Embedder):
    """Keeps the float vectors, which an index does not, for comparing them with the quantized ones."""

    path: Path

    def embed(self, texts: Sequence[str], as_query: bool = False) -> Floats | None:
        if as_query:
            return super().embed(texts, as_query)
        with closing(sqlite3.connect(self.path, timeout=60)) as database, database:
            database.execute("CREATE TABLE IF NOT EXISTS floats_1 (key INTEGER PRIMARY KEY, vector BLOB)")
            keys = {text: digest(self.settings.embedder, text) for text in texts}
            select = "SELECT vector FROM floats_1 WHERE key = ?"
            if new := [text for text in keys if not database.execute(select, [keys[text]]).fetchone()]:
                if (vectors := super().embed(new)) is None:
                    return None
                rows = [(keys[text], vector.tobytes()) for text, vector in zip(new, vectors, strict=True)]
                database.executemany("REPLACE INTO floats_1 VALUES (?, ?)", rows)
            stored = (database.execute(select, [keys[text]]).fetchone()[0] for text in texts)
            return np.array([np.frombuffer(vector, np.float32) for vector in stored])


@dataclass(frozen=True)
class _RememberingReranker(Reranker):
    known: dict[tuple[str, str], float] = field(default_factory=dict)

    def _predict(self, pairs: list[tuple[str, str]]) -> list[float] | None:
        if new := [pair for pair in pairs if pair not in self.known]:
            if (logits := super()._predict(new)) is None:
                return None
            self.known.update(zip(new, logits, strict=True))
        return [self.known[pair] for pair in pairs]


class RetrievalBench:
    """One data set. Its index is kept in the home's cache."""

    def __init__(self, home: Home, folder: Path, questions: list[JudgedQuery], progress: Reporter) -> None:
        self._corpus = folder.resolve() / "corpus.jsonl"
        self._dataset = self._corpus.parent.name
        self._questions = questions
        self._progress = progress
        cache = home.cache / "retrieval"
        key = digest(
            ascii(self._corpus), home.settings.embedder
        )  # one model's name may stand for two runtimes
        self._folder = IndexFolder(cache, f"{key % 2**64:016x}")
        embedder, reranker = load_embedder(home.settings), load_reranker(home.settings)
        self._embedder = embedder and _RecordingEmbedder(
            embedder.name, home.settings, cache / "floats.sqlite"
        )
        remembering = reranker and _RememberingReranker(reranker.name, home.settings)
        self._index = Index(self._folder, self._embedder, remembering)

    def run(self, by_stage: bool, embed_all: bool) -> Iterator[RetrievalResult]:
        report = update(
            self._folder,
            [self._corpus],
            embedder=self._embedder,
            embed_all=embed_all,
            prune=False,
            progress=self._progress,
        )
        if report.unreadable:
            raise BotplanError(f"{self._corpus} cannot be read, so nothing was measured.")
        with self._progress.task(f"Searching {self._dataset}") as advance:
            default = self._measure("default", self._search_with(ALL_STAGES), advance)
        yield default
        if by_stage:
            searches = {label: self._search_with(stages) for label, stages in _ADDITIONS.items()}
            for label, search in (searches | self._vector_searches()).items():
                yield replace(self._measure(label, search), median_seconds=None)

    def _search_with(self, stages: Stages) -> Callable[[str], list[str]]:
        return lambda query: [hit.id for hit in self._index.search(query, max(CUTOFFS), stages)]

    def _vector_searches(self) -> dict[str, Callable[[str], list[str]]]:
        embedder, keys = self._embedder, VectorStore(self._folder.vectors).keys.tolist()
        if embedder is None or not keys:
            return {}
        with self._folder.snapshot() as database:
            passages = Catalog(database).passages_with_digests(keys) if database else []
        floats = embedder.embed([titled(passage.title, passage.text) for passage in passages])
        ids = {digest(passage.title, passage.text): passage.key for passage in passages}

        def quantized(query: str) -> list[str]:
            return [ids[key] for key, _ in self._index.nearest(query, max(CUTOFFS))]

        def exact(query: str) -> list[str]:
            vectors = embedder.embed([query], as_query=True) if embedder.suits(query) else None
            if vectors is None or floats is None:
                return []
            return [passages[row].key for row in np.argsort(-(floats @ vectors[0]))[: max(CUTOFFS)]]

        return {"vectors alone, quantized": quantized, "vectors alone, float": exact}

    def _measure(
        self, label: str, search: Callable[[str], list[str]], advance: Callable[[float], None] | None = None
    ) -> RetrievalResult:
        found, seconds = [], []
        for question in self._questions:
            start = time.perf_counter()
            found.append(search(question.text))
            seconds.append(time.perf_counter() - start)
            if advance:
                advance(len(found) / len(self._questions))
        groups = [question.relevant for question in self._questions]  # questions on one passage are alike
        estimates = {
            cutoff: estimate_rate([recall(f, g, cutoff) for f, g in zip(found, groups, strict=True)], groups)
            for cutoff in CUTOFFS
        }
        return RetrievalResult(self._dataset, label, estimates, median(seconds))
