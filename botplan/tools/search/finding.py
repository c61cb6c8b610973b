"""Searching the home's indexes and the web, down to the sentences that a model will read."""

import warnings
from collections.abc import Sequence
from functools import cache, cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING

from botplan.core.errors import BotplanError, ToolError
from botplan.core.home import Home
from botplan.search.documents import Document, Hit
from botplan.search.index import list_indexes, open_index
from botplan.tools.retrieval import Passage

if TYPE_CHECKING:
    from botplan.search.reranking import Reranker
    from botplan.search.web import WebSearch

EXCERPT_TOKENS = 220
WEB_NOTICE = (
    "A web search sends its query out of this machine. Use --offline, or offline = true, to prevent that."
)
_PASSAGES = 5
_WEB_PASSAGES = 15


class Finder:
    def __init__(self, home: Home) -> None:
        self.settings = home.settings
        self.is_online = not self.settings.offline
        self.indexes: dict[str, list[str]] = {"documents": [], "wikipedia": []}
        for info in list_indexes(home):
            self.indexes[info.kind] += [info.name] * bool(info.passages)
        self._found_on_the_web: list[Hit] = []
        self._open = cache(lambda name: open_index(home, name))

    def in_documents(self, query: str) -> list[Passage]:
        return self._passages(query, self._local_hits(query, self.indexes["documents"]))

    def in_wikipedia(self, query: str) -> list[Passage]:
        return self._passages(query, self._local_hits(query, self.indexes["wikipedia"]))

    def on_the_web(self, query: str) -> list[Passage]:
        hits = self._web_hits(query)
        self._found_on_the_web = [*hits[:_PASSAGES], *self._found_on_the_web][: 4 * _PASSAGES]
        return self._passages(query, hits)

    def page_found_earlier(self, subject: str) -> Hit | None:
        """No new search is made: what someone wants summarized may well be private."""
        return next(iter(self._on_topic(subject, self._found_on_the_web)), None)

    def _local_hits(self, query: str, names: Sequence[str]) -> list[Hit]:
        """One index that cannot be read does not hide the others."""
        from botplan.search.reranking import rerank

        lists, faults = [], []
        for name in names:
            try:
                lists.append(self._open(name).search(query, _PASSAGES))
            except BotplanError as error:
                faults.append(str(error))
        if faults and not any(lists):
            raise ToolError(faults[0])
        for fault in faults:
            warnings.warn(fault, stacklevel=1)
        hits: list[Hit] = [hit for hit in chain.from_iterable(zip_longest(*lists)) if hit]
        return rerank(query, hits, self._reranker) if sum(map(bool, lists)) > 1 else hits

    def document_about(self, subject: str) -> Document | None:
        """The whole of the indexed document that fits best."""
        for name in chain.from_iterable(self.indexes.values()):
            hits = self._local_hits(subject, [name])
            named = [hit for hit in hits if Path(hit.source).name.lower() == subject.lower()]
            if best := named or self._on_topic(subject, hits):
                return self._open(name).document_of(best[0])
        return None

    def _web_hits(self, query: str) -> list[Hit]:
        from botplan.search.reranking import rerank

        try:
            return rerank(query, self._web.search(query, _WEB_PASSAGES), self._reranker)
        except BotplanError as error:
            raise ToolError(str(error)) from error

    def _on_topic(self, query: str, hits: Sequence[Hit]) -> list[Hit]:
        from botplan.search.excerpts import answering_sentences

        return answering_sentences(query, hits, self._reranker, EXCERPT_TOKENS)

    def _passages(self, query: str, hits: Sequence[Hit]) -> list[Passage]:
        return [
            Passage(title=hit.title, source=hit.source, text=hit.text)
            for hit in self._on_topic(query, hits[:_PASSAGES])
        ]

    @cached_property
    def _reranker(self) -> "Reranker | None":
        from botplan.search.reranking import load_reranker

        return load_reranker(self.settings)

    @cached_property
    def _web(self) -> "WebSearch":
        from botplan.search.web import WebSearch

        warnings.warn(WEB_NOTICE, stacklevel=1)
        return WebSearch(self.settings)
