"""The loopback server is the proxy here, and answers for hosts that do not exist."""

import json

import pytest

from botplan.core.errors import BotplanError
from botplan.search.web import fetch_document
from botplan.search.web.providers import ask_searxng

PAGE = "<title>Tides</title><p>High water is at noon.</p>"


@pytest.mark.parametrize("variable", ["HTTP_PROXY", "all_proxy"])
def test_a_page_comes_through_the_proxy(site, monkeypatch, variable):
    monkeypatch.setenv(variable, f"ann:pw@127.0.0.1:{site.server_port}")
    site.add("http://far.test/", PAGE)
    assert fetch_document("http://far.test/").title == "Tides"
    assert site.requests[0].headers["proxy-authorization"] == "Basic YW5uOnB3"


def test_https_is_tunnelled_and_a_refusal_is_not_bypassed(site, monkeypatch):
    monkeypatch.setenv("HTTPS_PROXY", site.url)
    with pytest.raises(BotplanError, match="404"):
        fetch_document("https://far.test/a?b")
    assert [(request.command, request.path) for request in site.requests] == [("CONNECT", "far.test:443")]


def test_searxng_is_asked_through_the_proxy(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    site.add("http://far.test/search", json.dumps({"results": [{"url": "http://a.test/", "title": "A"}]}))
    assert ask_searxng("http://far.test", "tides")[0].title == "A"


def test_no_proxy_and_this_machine_are_reached_directly(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    monkeypatch.setenv("NO_PROXY", "other.test, site.test")
    for url in (site.add("/", PAGE), f"http://site.test:{site.server_port}/"):
        fetch_document(url, allow_private=True)
    assert [request.path for request in site.requests] == ["/", "/"]


@pytest.mark.parametrize("host", ["site.test", "printer", "printer.local"])
def test_the_proxy_is_not_asked_for_a_private_page(site, monkeypatch, host):
    monkeypatch.setenv("HTTP_PROXY", site.url)
    site.add("http://far.test/", "", 302, location=f"http://{host}/")
    with pytest.raises(BotplanError, match="private address"):
        fetch_document("http://far.test/")
    assert len(site.requests) == 1


def test_a_proxy_that_cannot_be_used_is_named_without_its_password(site, monkeypatch):
    monkeypatch.setenv("HTTP_PROXY", f"ftp://ann:tiger@127.0.0.1:{site.server_port}")
    with pytest.raises(BotplanError, match="not a proxy's address") as error:
        fetch_document("http://far.test/")
    assert "tiger" not in str(error.value)
    assert not site.requests
