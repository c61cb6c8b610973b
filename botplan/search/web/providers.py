"""Asking search engines for addresses, through ddgs or a SearXNG server."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.network import proxy_for, web_address
from botplan.core.text import shorten
from botplan.search.readers.layout import one_line
from botplan.search.web.addresses import shown
from botplan.search.web.fetch import RefusedError, fetch

MAX_RESULTS = 10
ENGINE_SECONDS = 5
SEARXNG_SECONDS = 15.0
MAX_SEARXNG_BYTES = 5_000_000
_ENCYCLOPEDIAS = ("wikipedia", "grokipedia")  # that they know nothing says nothing of the web
_CHALLENGE = re.compile(r"captcha|anomaly-modal|unusual traffic", re.IGNORECASE)


class Unavailable(BotplanError):
    """No search could be made, which does not mean that there is nothing to find."""


class MisconfiguredError(Unavailable):
    """Waiting will not help."""


@dataclass(frozen=True)
class WebResult:
    title: str
    address: str
    snippet: str


def ask_ddgs(query: str) -> list[WebResult]:
    from ddgs import DDGS
    from ddgs.exceptions import DDGSException

    answered: list[str] = []

    class Watched(DDGS):
        """ddgs reports a refusal as "No results found", so note which engines really answered."""

        def _get_engines(self, *args: Any, **kwargs: Any) -> list[Any]:
            return [_watched(engine, answered) for engine in super()._get_engines(*args, **kwargs)]

    try:
        rows = Watched(timeout=ENGINE_SECONDS).text(query, max_results=MAX_RESULTS, backend="auto")
    except DDGSException as error:
        if answered:
            return []
        was_refused = "No results" in str(error)
        cause = (
            "refused the query, probably for being asked too often" if was_refused else "cannot be reached"
        )
        raise Unavailable(f"Web search is unavailable: the search engines {cause}.") from error
    except Exception as error:  # its native client raises errors of its own, as for a bad proxy
        raise Unavailable(f"Web search is unavailable: ddgs failed with {type(error).__name__}.") from error
    return _results(rows, "href", "body")


def _watched(engine: Any, answered: list[str]) -> Any:
    extract_results = engine.extract_results  # it is given only the pages that came with HTTP 200

    def noting(page: str) -> Any:
        results = extract_results(page)
        if engine.name not in _ENCYCLOPEDIAS and not _CHALLENGE.search(page):
            answered.append(engine.name)
        return results

    engine.extract_results = noting
    return engine


def ask_searxng(server: str, query: str) -> list[WebResult]:
    try:
        url = web_address(server)
    except BotplanError:
        raise MisconfiguredError(
            "searxng_url must be an address that starts with http:// or https://."
        ) from None
    path = url.path.rstrip("/").removesuffix("/search") + "/search"
    url = url.copy_with(path=path).copy_merge_params({"q": query, "format": "json"})
    failure = f"Web search is unavailable: SearXNG at {url.netloc.decode()}"
    try:
        # The user named this server, so it may be private.
        answer = json.loads(fetch(str(url), True, SEARXNG_SECONDS, MAX_SEARXNG_BYTES).body)
        results = _results(answer["results"], "url", "content")
    except RefusedError as error:
        if error.status == 403:
            raise MisconfiguredError(f"{failure} refuses JSON. Add json to its search.formats.") from None
        raise Unavailable(f"{failure} answered HTTP {error.status}.") from None
    except BotplanError as error:
        route = ", and the proxy or NO_PROXY" if proxy_for(url) else ""
        raise Unavailable(f"{failure} gave no answer. Check that it is running{route}.") from error
    except (ValueError, TypeError, KeyError, AttributeError, RecursionError):
        raise MisconfiguredError(f"{failure} did not answer with results. Check searxng_url.") from None
    if not results and answer.get("unresponsive_engines"):
        raise Unavailable(f"{failure} found nothing, but some of its engines did not answer.")
    return results


def _results(rows: Iterable[dict[str, Any]], address_key: str, snippet_key: str) -> list[WebResult]:
    results: dict[str, WebResult] = {}
    for row in rows:
        with suppress(BotplanError):
            address = shown(web_address(str(row.get(address_key))))
            title, snippet = (one_line(str(row.get(key) or "")) for key in ("title", snippet_key))
            result = WebResult(shorten(title, 300) or address, address, shorten(snippet, 1000))
            results.setdefault(address.partition("#")[0], result)
    return list(results.values())[:MAX_RESULTS]
