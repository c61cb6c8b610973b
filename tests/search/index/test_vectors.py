import os
import subprocess
import sys
import warnings

import numpy as np
import pytest

from botplan.search import pretrained
from botplan.search.documents import Hit
from botplan.search.embedding import DEFAULT_EMBEDDER, load_embedder
from botplan.search.index import vectorizing
from botplan.search.index.vectors import VectorStore
from botplan.search.reranking import load_reranker, rerank


def test_quantized_search_finds_what_float_search_finds(tmp_path):
    random = np.random.default_rng(0)
    vectors = (random.standard_normal((20_000, 24)) @ random.standard_normal((24, 200))).astype(np.float32)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    for half in np.split(np.arange(20_000), 2):
        VectorStore(tmp_path).append("model", half, vectors[half])
    store, shared = VectorStore(tmp_path), 0
    for query in vectors[::500]:
        shared += len({key for key, _ in store.nearest(query, 5)} & set(np.argsort(-vectors @ query)[:5]))
    assert shared >= 0.98 * 5 * 40
    store.keep_only(np.arange(1, 20_000, 2))
    assert VectorStore(tmp_path).nearest(vectors[19_001], 1) == [(19_001, pytest.approx(1, abs=0.001))]
    assert len(list(tmp_path.glob("*.*"))) == 4


def test_meaning_is_found_and_nothing_is_embedded_twice(library, models):
    path = library.rows({"x": "car", "y": "doctor"})
    library.add()
    assert library.titles("automobile") == ["x"]
    path.unlink()
    library.rows({"x": "car", "z": "tree"}, name="moved.jsonl")
    library.add()
    assert models.embedded == ["x: car", "y: doctor", "z: tree"]
    assert (library.titles("automobile"), library.titles("physician")) == (["x"], [])
    assert len(VectorStore(library.home.indexes / "lib/vectors").keys) == 2


def test_interrupted_embedding_resumes(library, models, monkeypatch):
    monkeypatch.setattr(vectorizing, "_BATCH", 2)
    library.rows({"v": "tree", "w": "road", "x": "car"})
    models.before_embedding = lambda: models.embedded and sys.exit()
    with pytest.raises(SystemExit):
        library.add()
    assert library.titles("car") == ["x"]
    for path in (library.home.indexes / "lib/vectors").glob("*.bits"):
        path.write_bytes(path.read_bytes() + b"half a row")
    models.before_embedding = lambda: None
    assert library.add().passages_embedded == 1
    assert library.titles("automobile") == ["x"]


def test_a_huge_corpus_is_embedded_only_when_asked(library, models, monkeypatch):
    monkeypatch.setattr(vectorizing, "UNASKED_LIMIT", 1)
    library.rows({"x": "car", "y": "doctor"})
    assert library.add().passages_embedded == 0
    assert "--embed" in library.notes[-1]
    assert library.add(embed=True).passages_embedded == 2


def test_notes_beside_a_huge_table_are_embedded_all_the_same(library, models, monkeypatch):
    monkeypatch.setattr(vectorizing, "UNASKED_LIMIT", 2)
    monkeypatch.setattr(vectorizing, "SMALL_FILE", 2)
    library.write("rows.csv", "item,price\ntea,1\nrice,2\nmilk,3\n")
    library.write("note.txt", "car")
    library.add()
    assert (models.embedded, library.notes[-1][:10]) == (["note: car"], "3 passages")


@pytest.mark.parametrize("fault", ["damaged", "were made by"])
def test_unusable_vectors_leave_the_words_and_are_made_again(library, models, fault):
    library.rows({"x": "car"})
    library.add()
    if fault == "damaged":
        next((library.home.indexes / "lib/vectors").glob("*.int8")).write_bytes(b"cut")
    else:
        library.configure('embedder = "another/model"')
    with pytest.warns(UserWarning, match=fault):
        assert library.titles("car") == ["x"]
    library.add()
    assert library.titles("automobile") == ["x"]


@pytest.mark.parametrize(("settings", "cause"), [("offline = true", "offline"), ("", "cannot be reached")])
def test_without_the_hub_search_goes_by_words_with_one_warning(
    library, fresh_models, monkeypatch, settings, cause
):
    library.configure(settings)
    monkeypatch.setattr(pretrained, "_downloaded_folder", lambda *_: None)
    monkeypatch.setattr(pretrained, "_hub_answers", lambda: bool(settings) and pytest.fail("asked the hub"))
    library.rows({"x": "car"})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", UserWarning)
        library.add()
        assert library.titles("car") == library.titles("cars") == ["x"]
    assert [cause in str(warning.message) for warning in caught] == [True]


def test_the_default_embedder_needs_no_extra_and_a_named_one_does(library, models, monkeypatch):
    monkeypatch.setattr(pretrained, "find_spec", lambda name: None)
    assert load_embedder(library.home.settings).loads()
    assert list(pretrained._models) == [(pretrained.ONNX, DEFAULT_EMBEDDER)]
    library.configure('embedder = "another/model"')
    with pytest.warns(UserWarning, match="'embeddings' extra"):
        assert load_embedder(library.home.settings) is None


def test_offline_the_model_that_the_first_release_fetched_is_used(library, fresh_models, monkeypatch):
    library.configure("offline = true")
    monkeypatch.setattr(pretrained, "_downloaded_folder", lambda kind, _: kind != pretrained.ONNX and "there")
    monkeypatch.setattr(pretrained, "_construct", lambda kind, *_, download: (kind, download))
    loaded = pretrained.load_pretrained(pretrained.ONNX, DEFAULT_EMBEDDER, library.home.settings)
    assert loaded == ("SentenceTransformer", False)


@pytest.mark.model
def test_the_default_embedder_finds_a_paraphrase_without_torch_or_telemetry(library):
    library.configure('threads = 1\nreranker = "none"')
    library.rows({"x": "The physician treated her patient.", "y": "Granite is a hard rock."})
    library.add()
    library.configure('offline = true\nreranker = "none"')
    code = """import os, sys, botplan
found = botplan.search_tools()[0].invoke({"query": "doctor heals sick person"})
print(found[0]["title"], "torch" in sys.modules, os.environ["ORT_DISABLE_TELEMETRY"])"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.check_output([sys.executable, "-c", code], text=True, env=environment) == "x False 1\n"


@pytest.mark.model
def test_the_models_of_the_extra_and_their_vectors_under_the_default(library):
    pytest.importorskip("sentence_transformers")
    library.configure(f'threads = 1\nembedder = "{DEFAULT_EMBEDDER}"')
    library.rows({"x": "The physician treated her patient.", "y": "Granite is a hard rock."})
    library.add()
    library.configure("threads = 1")
    assert library.titles("doctor heals sick person") == ["x"]
    assert library.add().passages_embedded == 0
    hits = [Hit("1", "", "Paris has many museums.", ""), Hit("2", "", "France's capital is Paris.", "")]
    best, other = rerank("What is the capital of France?", hits, load_reranker(library.home.settings))
    assert best.id == "2"
    assert best.score > 1 > 0 > other.score  # logits
