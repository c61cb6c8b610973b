import json
import threading
from types import SimpleNamespace
from urllib.parse import parse_qs

import pytest
from ddgs.engines import ENGINES
from ddgs.engines.duckduckgo import Duckduckgo

from botplan.core.settings import Settings
from botplan.search.web import Unavailable, WebSearch, pacing

FILLER = "<p>" + "Boats come and go all day long. " * 30 + "</p>"
TIDES = f"<title>Harbour</title>{FILLER}<p>{'Note this. ' * 20}The lighthouse was built in 1887.</p>"


@pytest.fixture(autouse=True)
def only_our_engine(site, monkeypatch):
    """The real ddgs client, with one engine, which is the loopback server."""
    monkeypatch.setitem(ENGINES, "text", {"duckduckgo": Duckduckgo})
    monkeypatch.setattr(Duckduckgo, "search_url", site.url + "/ddg")


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0, monotonic=lambda: clock.now)
    clock.sleep = lambda seconds: setattr(clock, "now", clock.now + seconds)
    monkeypatch.setattr(pacing, "time", clock)
    monkeypatch.setattr("botplan.core.recent.time", clock)
    return clock


@pytest.fixture
def web():
    return WebSearch(Settings(allow_private_addresses=True))


def list_results(site, *urls):
    rows = (
        f'<div class="body"><h2>Page {n}</h2><a href="{u}">Snippet {n}</a></div>' for n, u in enumerate(urls)
    )
    site.add("/ddg", f"<html><body>{''.join(rows)}</body></html>")


def test_the_best_passage_comes_first(site, web):
    list_results(site, site.add("/a", FILLER), site.url + "/gone", url := site.add("/b", TIDES))
    best = web.search("when was the lighthouse built")[0]
    assert (best.title, best.source) == ("Page 2", url)
    assert "built in 1887" in best.text and len(best.text) < 1000


def test_pages_are_fetched_at_once(site, web):
    together = threading.Barrier(3, timeout=5)

    def when_all_have_asked(request):
        together.wait()
        request.reply(f"<p>The lighthouse of {request.path} stands tall.</p>")

    site.routes |= dict.fromkeys(["/a", "/b", "/c"], when_all_have_asked)
    list_results(site, *(site.url + path for path in ["/a", "/b", "/c"]))
    assert ["stands tall" in hit.text for hit in web.search("lighthouse")] == [True] * 3


def test_snippets_stand_in_for_private_pages(site):
    list_results(site, url := site.add("/a", TIDES), "javascript:alert(1)")
    hits = WebSearch(Settings()).search("lighthouse")
    assert [(hit.text, hit.source) for hit in hits] == [("Snippet 0", url)]
    assert site.count("/a") == 0


def test_no_results_is_not_a_failure(site, web):
    list_results(site)
    assert web.search("xyzzy") == []


@pytest.mark.parametrize(("body", "status"), [("", 202), ("", 429), ("<p>Solve this CAPTCHA</p>", 200)])
def test_a_refusal_is_not_no_results(site, web, body, status):
    site.add("/ddg", body, status)
    with pytest.raises(Unavailable, match="refused"):
        web.search("lighthouse")


def test_an_engine_that_hangs_up(site, web):
    site.routes["/ddg"] = lambda request: None
    with pytest.raises(Unavailable, match="cannot be reached"):
        web.search("lighthouse")


def test_throttling_from_the_third_query(site, web, clock, monkeypatch):
    monkeypatch.setattr(pacing, "PAUSE_SECONDS", 2)
    list_results(site, site.add("/a", TIDES))
    first = web.search("lighthouse")
    assert web.search("boats") and clock.now == 2
    site.add("/ddg", "", 202)
    for query in ("third", "fourth"):
        with pytest.raises(Unavailable, match="15 seconds"):
            web.search(query)
    assert web.search(" Lighthouse ") == first
    assert (site.count("/ddg"), site.count("/a")) == (4, 1)  # the third twice, and none while resting
    clock.sleep(15)
    with pytest.raises(Unavailable, match="30 seconds"):
        web.search("third")
    clock.sleep(30)
    list_results(site, site.url + "/a")
    assert web.search("third")


def test_the_cache_expires(site, web, clock):
    list_results(site)
    web.search("news")
    clock.sleep(pacing.FRESH_SECONDS)
    web.search("news")
    assert site.count("/ddg") == 2


def test_a_query_stays_text(site, web):
    list_results(site)
    web.search("!w a&b=c\r\n\ud800東京")
    assert parse_qs(site.requests[0].path.partition("?")[2])["q"] == ["w a&b=c 東京"]


def test_offline_and_empty_queries_send_nothing(site, web):
    with pytest.raises(Unavailable, match="offline"):
        WebSearch(Settings(offline=True)).search("lighthouse")
    assert web.search("  ") == [] and not site.requests


@pytest.mark.parametrize("ending", ["/sx", "/sx/", "/sx/search"])
def test_a_searxng_server_gives_hits(site, ending):
    row = {"url": site.add("/a", TIDES), "title": "Harbour", "content": "A lighthouse."}
    site.add("/sx/search", json.dumps({"results": [row]}))
    server = site.url.replace("//", "//me:pw@") + ending
    (hit,) = WebSearch(Settings(searxng_url=server)).search("lighthouse & co")
    assert (hit.title, hit.text) == ("Harbour", "A lighthouse.")
    (request,) = site.requests
    assert parse_qs(request.path.partition("?")[2]) == {"q": ["lighthouse & co"], "format": ["json"]}
    assert request.headers["authorization"] == "Basic bWU6cHc="


@pytest.mark.parametrize(
    ("body", "status", "cause"),
    [
        ("", 403, "search.formats"),
        ("", 429, "HTTP 429"),
        ("<html>", 200, "Check searxng_url"),
        ('{"results": [], "unresponsive_engines": [["bing", "timeout"]]}', 200, "did not answer"),
    ],
)
def test_a_searxng_failure_names_its_cause(site, body, status, cause):
    site.add("/search", body, status)
    with pytest.raises(Unavailable, match=cause):
        WebSearch(Settings(searxng_url=site.url)).search("lighthouse")


@pytest.mark.parametrize(
    ("query", "page", "answer"),
    [
        ("who are Hermitian matrices named after", "en-wikipedia-hermitian", "Charles Hermite"),
        ("Massenproteste gegen Präsident Ortega", "de-globalvoices", "April 2018"),
        ("사용자 디렉토리", "ko-apache", "사용자"),
    ],
)
def test_answers_are_found_in_real_pages(site, web, public_data, query, page, answer):
    paths = [
        path for path in (public_data / "web").iterdir() if "apache" not in path.name or "ko-" in path.name
    ]
    list_results(site, *(site.add(f"/{path.name}", path.read_bytes()) for path in paths))
    hits = web.search(query, 3)
    assert page in hits[0].source and any(answer in hit.text for hit in hits)


def test_the_engines_are_asked_through_the_proxy(site, web, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    list_results(site, site.add("/a", TIDES))
    site.routes[site.url + "/ddg"] = site.routes.pop("/ddg")  # as a proxy is asked
    assert web.search("lighthouse")
