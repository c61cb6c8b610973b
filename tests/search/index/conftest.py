import json
import zlib
from contextlib import contextmanager

import numpy as np
import pytest

from botplan.core.home import Home
from botplan.search import pretrained
from botplan.search.index import open_index, update_index
from botplan.search.terms import terms

SYNONYMS = {"automobil": "car", "physician": "doctor"}


class FakeModels:
    """Stands in for both sentence-transformers classes: bags of words that know two synonyms."""

    def __init__(self):
        self.embedded, self.scored = [], []
        self.before_embedding = lambda: None

    def encode_query(self, texts, **_):
        vectors = np.full((len(texts), 100), 1e-6)
        for vector, text in zip(vectors, texts, strict=True):
            for term in terms(text):
                seed = zlib.crc32(SYNONYMS.get(term, term).encode())
                vector += np.random.default_rng(seed).standard_normal(100)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def encode_document(self, texts, **_):
        self.before_embedding()
        self.embedded += texts
        return self.encode_query(texts)

    def predict(self, pairs, **_):
        self.scored += pairs
        return [9.0 * ("the answer" in text) + len({*terms(query)} & {*terms(text)}) for query, text in pairs]


class Library:
    """A folder of files with its index. Also the progress that the index reports to."""

    def __init__(self, home, folder):
        self.root, self.folder, self.notes = home, folder, []
        folder.mkdir()
        self.configure('embedder = "none"\nreranker = "none"')

    def configure(self, settings):
        (self.root / "botplan.toml").write_text(settings)
        self.home = Home(self.root)

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text, encoding="utf-8")
        return path

    def rows(self, texts_by_title, name="rows.jsonl"):
        rows = ({"_id": title, "title": title, "text": text} for title, text in texts_by_title.items())
        return self.write(name, "\n".join(map(json.dumps, rows)))

    def add(self, *paths, **options):
        return update_index(self.home, "lib", paths or [self.folder], progress=self, **options)

    def search(self, query, k=5):
        return open_index(self.home, "lib").search(query, k)

    def titles(self, query, k=5):
        return [hit.title for hit in self.search(query, k)]

    def note(self, message):
        self.notes.append(message)

    @contextmanager
    def task(self, label):
        yield lambda share: None


@pytest.fixture
def library(home, tmp_path):
    return Library(home, tmp_path / "files")


@pytest.fixture
def fresh_models(library, monkeypatch):
    monkeypatch.setattr(pretrained, "_models", {})
    monkeypatch.setattr(pretrained, "_reported", set())
    monkeypatch.setattr(pretrained, "find_spec", lambda name: True)
    library.configure("")


@pytest.fixture
def models(fresh_models, monkeypatch):
    fake = FakeModels()
    monkeypatch.setattr(pretrained, "_load", lambda *_: fake)
    return fake
