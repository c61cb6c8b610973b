"""How an index scales: building time, memory and search latency, beside rank-bm25.

    python benchmarks/index_scale.py [--sizes 100000 1000000] [--folder SCRATCH]

All data is synthetic. A passage has 60 made-up words drawn by Zipf's law from 500,000, and a query 8 words
of one passage, common ones included. Vectors are random, with 384 dimensions. Building, searching and
rank-bm25 each run in a process of their own, whose peak resident memory is reported. The largest default
size needs 2 GB of disk, and rank-bm25 needs 3 GB of memory for it.
"""

import argparse
import json
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from itertools import islice, product
from pathlib import Path

import numpy as np

from botplan.core.home import Home
from botplan.search.index import open_index, update_index
from botplan.search.index.folder import IndexFolder
from botplan.search.index.ranking import Stages
from botplan.search.index.vectors import VectorStore

VOCABULARY, PASSAGE_WORDS, QUERY_WORDS, DIMENSIONS = 500_000, 60, 8, 384
QUERIES, SLOW_QUERIES, BLOCK = 200, 10, 10_000
WORDS_ONLY = Stages(vectors=False, titles=False, reranker=False, related=False, hop=False)


def write_corpus(path, size):
    """Returns queries, each with the id of the passage that it was drawn from."""
    random = np.random.default_rng(0)
    syllables = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aiou"]
    spellings = ("".join(parts) for length in (2, 3, 4) for parts in product(syllables, repeat=length))
    words = np.array(list(islice(spellings, VOCABULARY)), object)
    shares = np.cumsum(1 / np.arange(1, VOCABULARY + 1))
    asked, queries = set(random.choice(size, QUERIES, replace=False).tolist()), []
    with path.open("w") as file:
        for start in range(0, size, BLOCK):
            draws = random.random((min(BLOCK, size - start), PASSAGE_WORDS)) * shares[-1]
            for number, row in enumerate(words[np.searchsorted(shares, draws)].tolist(), start):
                title = " ".join(row[:3]).title()
                file.write(json.dumps({"_id": str(number), "title": title, "text": " ".join(row)}) + "\n")
                if number in asked:
                    queries.append((" ".join(row[-QUERY_WORDS:]), str(number)))
    return queries


def write_vectors(home, size):
    """Returns noisy copies of some vectors, each with the key of its original."""
    random, probes = np.random.default_rng(0), []
    store = VectorStore(home.root / "vectors")
    for start in range(0, size, BLOCK):
        vectors = random.standard_normal((min(BLOCK, size - start), DIMENSIONS), np.float32)
        store.append("synthetic", np.arange(start, start + len(vectors)), vectors)
        for row in range(min(len(vectors), -(-QUERIES * BLOCK // size))):
            probe = vectors[row] + 1.5 * random.standard_normal(DIMENSIONS, np.float32)
            probes.append((probe / np.linalg.norm(probe), start + row))
    return probes[:QUERIES]


def peak_megabytes():
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return round(peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6)


def timed(search, cases):
    """The processor's time is given too, since it depends less on what else the machine is doing."""
    wall, processor, right = [], [], 0
    for query, expected in cases:
        start = time.perf_counter(), time.process_time()
        right += expected in search(query)
        wall.append(1000 * (time.perf_counter() - start[0]))
        processor.append(1000 * (time.process_time() - start[1]))
    return {
        "median_ms": round(np.median(wall), 1),
        "p95_ms": round(np.percentile(wall, 95), 1),
        "cpu_median_ms": round(np.median(processor), 1),
        "cpu_p95_ms": round(np.percentile(processor, 95), 1),
        "found_in_top_5": round(right / len(cases), 3),
    }


def build(home, corpus):
    start = time.perf_counter()
    update_index(home, "scale", [corpus], embed=False)
    size = sum(path.stat().st_size for path in IndexFolder(home.indexes, "scale").path.rglob("*"))
    return {
        "seconds": round(time.perf_counter() - start, 1),
        "cpu_seconds": round(time.process_time(), 1),
        "peak_mb": peak_megabytes(),
        "disk_mb": round(size / 1e6),
    }


def search(home, queries, probes):
    index, store = open_index(home, "scale"), VectorStore(home.root / "vectors")

    def by_words(query):
        return [hit.id for hit in index.search(query, 5, WORDS_ONLY)]

    def by_vector(probe):
        return [key for key, _ in store.refreshed().nearest(probe, 30)[:5]]

    return {
        "words": timed(by_words, queries),
        "words, on rank-bm25's queries": timed(by_words, queries[:SLOW_QUERIES]),
        "words, titles and hop": timed(lambda query: [hit.id for hit in index.search(query)], queries),
        "vectors (synthetic)": timed(by_vector, probes),
        "searching": {"peak_mb": peak_megabytes()},
    }


def search_with_rank_bm25(corpus, queries):
    from rank_bm25 import BM25Okapi

    with corpus.open() as file:
        ranker = BM25Okapi([sys.intern(word) for word in json.loads(line)["text"].split()] for line in file)

    def best(query):
        return [str(row) for row in np.argpartition(-ranker.get_scores(query.split()), 5)[:5]]

    return timed(best, queries[:SLOW_QUERIES]) | {"peak_mb": peak_megabytes()}


def apart(function, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(folder, size):
    home, corpus = Home(folder), folder / "corpus.jsonl"
    (folder / "botplan.toml").write_text('embedder = "none"\nreranker = "none"\n')
    queries, probes = apart(write_corpus, corpus, size), apart(write_vectors, home, size)
    rows = {"building": apart(build, home, corpus), **apart(search, home, queries, probes)}
    rows["rank-bm25"] = apart(search_with_rank_bm25, corpus, queries)
    slow, fast = rows["rank-bm25"], rows["words, on rank-bm25's queries"]
    rows["times faster than rank-bm25"] = {
        key: round(slow[key] / fast[key]) for key in ("median_ms", "cpu_median_ms")
    }
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--folder", type=Path, help="Where to keep the scratch files.")
    options = parser.parse_args()
    for size in options.sizes:
        with tempfile.TemporaryDirectory(dir=options.folder) as folder:
            rows = measure(Path(folder), size)
        print(f"{size:,} passages; load {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores")
        for label, figures in rows.items():
            print(f"  {label}: " + ", ".join(f"{key} {value}" for key, value in figures.items()), flush=True)


if __name__ == "__main__":
    main()
