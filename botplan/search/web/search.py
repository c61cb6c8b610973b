"""From a query to the best passages of the top pages."""

import threading
import time
from contextlib import suppress
from dataclasses import replace
from functools import partial

from botplan.core.errors import BotplanError
from botplan.core.recent import Recent
from botplan.core.secrets import holds_secret
from botplan.core.settings import Settings
from botplan.core.words import Ranker
from botplan.search.documents import Hit
from botplan.search.passages import split_passages
from botplan.search.readers.layout import one_line
from botplan.search.terms import terms
from botplan.search.web.fetch import fetch
from botplan.search.web.pacing import FRESH_SECONDS, MAX_REMEMBERED, PacedProvider
from botplan.search.web.pages import document_from_reply
from botplan.search.web.providers import Unavailable, WebResult, ask_ddgs, ask_searxng

PAGES = 5
PAGE_SECONDS = 8.0
EXTRACTION_SECONDS = 7.0
MAX_PAGE_BYTES = 5_000_000
MAX_PAGE_CHARACTERS = 200_000
MAX_PDF_PAGES = 30
MAX_QUERY_CHARACTERS = 400


class WebSearch:
    """Keep one and share it between threads: it holds the pace and the cache."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        server = settings.searxng_url
        self._provider = PacedProvider(partial(ask_searxng, server) if server else ask_ddgs)
        self._pages = Recent[list[Hit]](MAX_REMEMBERED, FRESH_SECONDS)

    def search(self, query: str, count: int = 5) -> list[Hit]:
        """The best passages; [] if the engines know of no page, and Unavailable if they do not answer."""
        if self._settings.offline:
            raise Unavailable("Web search is unavailable: botplan is set to stay offline.")
        if holds_secret(one_line(query)):
            raise BotplanError("The query holds a password or key, so it was not sent. Search without it.")
        # To the engines, !word asks for a redirect to some other site.
        query = " ".join(word.lstrip("!") for word in one_line(query[:MAX_QUERY_CHARACTERS]).split()).strip()
        if not query or count < 1:
            return []
        results = self._provider.results(query)
        self._read_pages(results[:PAGES])
        passages = [hit for result in results for hit in self._pages.get(result.address) or _snippet(result)]
        snippets = [hit for result in results for hit in _snippet(result)]
        return (_ranked(query, passages) or snippets)[:count]

    def _read_pages(self, results: list[WebResult]) -> None:
        # Daemon threads, since neither a name's look-up nor a parser can be interrupted.
        unread = [result for result in results if self._pages.get(result.address) is None]
        threads = [threading.Thread(target=self._read_page, args=(result,), daemon=True) for result in unread]
        deadline = time.monotonic() + PAGE_SECONDS + EXTRACTION_SECONDS
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(max(0.0, deadline - time.monotonic()))

    def _read_page(self, result: WebResult) -> None:
        hits: list[Hit] = []
        with suppress(BotplanError):  # its snippet stands in for it
            reply = fetch(
                result.address, self._settings.allow_private_addresses, PAGE_SECONDS, MAX_PAGE_BYTES
            )
            text = document_from_reply(reply, MAX_PDF_PAGES).text[:MAX_PAGE_CHARACTERS]
            if len(text) > len(result.snippet):  # else it is a notice about cookies or scripts
                hits = [
                    Hit(f"{reply.address}#{number}", result.title, passage, reply.address)
                    for number, passage in enumerate(split_passages(text))
                ]
        self._pages.put(result.address, hits)


def _snippet(result: WebResult) -> list[Hit]:
    return [Hit(result.address, result.title, result.snippet or result.title, result.address)]


def _ranked(query: str, hits: list[Hit]) -> list[Hit]:
    """The hits that share a term with the query, best first, and each text once."""
    distinct: dict[str, Hit] = {}
    for hit in hits:
        distinct.setdefault(hit.text, hit)
    scores = Ranker([terms(text) for text in distinct]).scores(terms(query))
    scored = [
        replace(hit, score=score) for hit, score in zip(distinct.values(), scores, strict=True) if score > 0
    ]
    return sorted(scored, key=lambda hit: -hit.score)
