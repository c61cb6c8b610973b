import json
import subprocess
import sys
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from click.testing import CliRunner

from botplan.bench.retrieval import read_questions
from botplan.cli.bench_retrieval import retrieval
from botplan.cli.main import main
from botplan.core.errors import BotplanError


def index(*arguments):
    return CliRunner().invoke(main, ["index", *map(str, arguments)])


def test_add_search_list_remove(library):
    path = library.rows({"d1": "Red fruit \x1b[2J", "d2": "Green fruit"})
    assert "2 added" in index("add", "notes", path).stdout
    hits = json.loads(index("search", "notes", "green fruit", "-k", 1, "--json").stdout)
    assert hits == [{"id": "d2", "title": "d2", "text": "Green fruit", "source": str(path), "score": 1.0}]
    assert "\x1b" not in index("search", "notes", "red").stdout
    assert "Nothing was found" in index("search", "notes", "zebra").stdout
    assert "passages: 2" in index("list").stdout
    assert index("remove", "notes").exit_code == 0
    assert json.loads(index("list", "--json").stdout) == []


def test_mistakes_are_named_and_leave_nothing_behind(library):
    for arguments, message in [
        (("search", "notes", "x"), "There is no index"),
        (("remove", "notes"), "There is no index"),
        (("add", "notes"), "botplan index add notes PATH"),
        (("add", "notes", library.folder / "typo"), "There is no file or folder"),
        (("add", "notes", library.folder), "Found nothing to index"),
        (("add", "notes", library.folder, "--embed"), "--embed needs"),
    ]:
        result = index(*arguments)
        assert (result.exit_code, message in result.stderr) == (2, True)
    assert not (library.home.indexes / "notes").exists()


def test_listing_imports_nothing_heavy():
    code = "import sys, botplan.cli.index; print({'torch', 'tantivy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_from_nothing_to_an_offline_wikipedia(library):
    writer = pytest.importorskip("libzim.writer")

    class Article(writer.Item):
        def get_path(self):
            return "Otter"

        get_title = get_path

        def get_mimetype(self):
            return "text/html"

        def get_contentprovider(self):
            return writer.StringProvider("<html><body><p>Otters eat fish in rivers.</p></body></html>")

        def get_hints(self):
            return {writer.Hint.FRONT_ARTICLE: True}

    with writer.Creator(library.folder / "wikipedia_de_all_nopic_2026-01.zim").config_indexing(
        True, "eng"
    ) as zim:
        zim.add_item(Article())
    server = ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=library.folder)
    )
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    with server:
        command = "wikipedia", "de", "--mirror", f"http://127.0.0.1:{server.server_port}"
        refused, accepted = index(*command), index(*command, "--yes")
        server.shutdown()
    assert (refused.exit_code, "--yes" in refused.stderr, accepted.exit_code) == (2, True, 0)
    assert "Otters eat fish" in index("search", "wikipedia", "What swims in rivers?").stdout


@pytest.fixture
def beir(library):
    library.rows({"d1": "car", "d2": "doctor", "d3": "tree"}, name="corpus.jsonl")
    library.rows({"q1": "automobile", "q2": "tree", "q3": "unjudged"}, name="queries.jsonl")
    library.write(
        "qrels/test.tsv", "query-id\tcorpus-id\tscore\nq1\td1\t1\nq2\td3\t1\nq2\td2\t2\nq2\td1\t0\n"
    )
    return library.folder


def test_the_benchmark_scores_each_stage_and_embeds_once(beir, models):
    for _ in range(2):
        result = CliRunner().invoke(retrieval, [str(beir), "--stages", "--json"], catch_exceptions=False)
    rows = {row["search"]: row["recall"]["5"] for row in map(json.loads, result.stdout.splitlines())}
    assert (rows["words"]["mean"], rows["default"]["mean"], rows["default"]["count"]) == (0.25, 0.75, 2)
    assert rows["vectors alone, float"]["mean"] == rows["vectors alone, quantized"]["mean"] == 1
    assert len(models.embedded) == 3


def test_the_benchmark_names_a_bad_line(beir, library):
    assert read_questions(beir, 1, seed=3) == read_questions(beir, 2, seed=3)[:1]
    library.write("qrels.tsv", "q1\td1\t1\nq2 d3\n")
    with pytest.raises(BotplanError, match=r"qrels\.tsv, line 2"):
        read_questions(beir, None, 0)
