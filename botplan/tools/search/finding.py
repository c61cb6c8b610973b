"""Searching the home's indexes and the web, down to the sentences that a model will read."""

import warnings
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property
from itertools import chain, zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from botplan.core.errors import BotplanError, ToolError
from botplan.core.home import Home
from botplan.core.text import shorten
from botplan.search.documents import Document, Hit
from botplan.search.index import list_indexes, open_index
from botplan.tools.retrieval import NOTHING_FOUND, TRY_OTHER_WORDS, Passage

if TYPE_CHECKING:
    from botplan.search.index.searching import Index
    from botplan.search.reranking import Reranker
    from botplan.search.web import WebSearch

EXCERPT_TOKENS = 220
WEB_NOTICE = (
    "A web search sends its query out of this machine. Use --offline, or offline = true, to prevent that."
)
_PASSAGES = 5
_WEB_PASSAGES = 15
_SHORT_NOTE = 400
_LONGEST_ROW = 100
_SAMPLED = 15

T = TypeVar("T")


class Finder:
    def __init__(self, home: Home) -> None:
        self.settings = home.settings
        self.is_online = not self.settings.offline
        self.indexes: dict[str, list[str]] = {"documents": [], "wikipedia": []}
        for info in list_indexes(home):
            self.indexes[info.kind].append(info.name)
        self._found_on_the_web: list[Hit] = []
        self._open = cache(lambda name: open_index(home, name))

    def in_documents(self, query: str) -> list[Passage]:
        names = self.indexes["documents"]
        whole = self._local_hits(query, names)[:_PASSAGES]
        hits = self._on_topic(query, whole, names)
        # A short note's sentences lean on each other: "They are stored there."
        best = (hit for hit in whole if hits and replace(hit, text=hits[0].text) == hits[0])
        hits[:1] = [hit for hit in best if len(hit.text) <= _SHORT_NOTE][:1] or hits[:1]
        shown = {hit.table for hit in hits}
        tables = self._from_each(names, lambda index: index.tables_named(query))
        hits += [
            replace(hit, text=shorten(hit.text, _LONGEST_ROW)) for hit in tables if hit.table not in shown
        ]
        return list(map(_passage, hits))

    def has_documents_on(self, request: str) -> bool:
        with suppress(ToolError):  # the search itself will report it
            return bool(self.in_documents(request))
        return True

    def when_empty(self, kind: str) -> str:
        """Words are not found across languages, and the model cannot know which one the texts are in."""
        from botplan.search.language import main_language

        texts = self._from_each(self.indexes[kind], lambda index: index.sample(_SAMPLED))
        if language := main_language(texts):
            advice = f"The texts are in {language}: a search with other {language} words may find it."
            return f"{NOTHING_FOUND} {advice}"
        return TRY_OTHER_WORDS

    def _from_each(self, names: Sequence[str], ask: "Callable[[Index], list[T]]") -> list[T]:
        found: list[T] = []
        for name in names:
            with suppress(BotplanError):  # the search itself has reported it
                found += ask(self._open(name))
        return found

    def in_wikipedia(self, query: str) -> list[Passage]:
        names = self.indexes["wikipedia"]
        return list(map(_passage, self._on_topic(query, self._local_hits(query, names)[:_PASSAGES], names)))

    def on_the_web(self, query: str) -> list[Passage]:
        hits = self._web_hits(query)
        self._found_on_the_web = [*hits[:_PASSAGES], *self._found_on_the_web][: 4 * _PASSAGES]
        return list(map(_passage, self._on_topic(query, hits[:_PASSAGES])))

    def page_found_earlier(self, subject: str) -> Hit | None:
        """No new search is made: what someone wants summarized may well be private."""
        return next(iter(self._on_topic(subject, self._found_on_the_web)), None)

    def _local_hits(self, query: str, names: Sequence[str]) -> list[Hit]:
        """One index that cannot be read does not hide the others."""
        from botplan.search.reranking import rerank

        lists, faults = [], []
        for name in names:
            try:
                index = self._open(name)
                index.refresh()
                lists.append(index.search(query, _PASSAGES, loosely=True))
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
            if best := named or self._on_topic(subject, hits, [name]):
                return self._open(name).document_of(best[0])
        return None

    def _web_hits(self, query: str) -> list[Hit]:
        from botplan.search.reranking import rerank

        try:
            return rerank(query, self._web.search(query, _WEB_PASSAGES), self._reranker)
        except BotplanError as error:
            raise ToolError(str(error)) from error

    def _on_topic(self, query: str, hits: Sequence[Hit], names: Sequence[str] = ()) -> list[Hit]:
        from botplan.search.excerpts import answering_sentences

        embedder = next(filter(None, self._from_each(names, lambda index: [index.embedder])), None)
        return answering_sentences(query, hits, self._reranker, EXCERPT_TOKENS, embedder)

    @cached_property
    def _reranker(self) -> "Reranker | None":
        from botplan.search.reranking import load_reranker

        return load_reranker(self.settings)

    @cached_property
    def _web(self) -> "WebSearch":
        from botplan.search.web import WebSearch

        warnings.warn(WEB_NOTICE, stacklevel=1)
        return WebSearch(self.settings)


def _passage(hit: Hit) -> Passage:
    passage = Passage(title=hit.title, source=hit.source, text=hit.text)
    if hit.date:
        passage["date"] = hit.date
    if hit.table:
        passage.update(
            {"title": hit.table, "table": hit.table, "text": ": ".join(filter(None, [hit.title, hit.text]))}
        )
    return passage
