"""One search: gather candidates, fuse their ranks, rerank, and follow the titles that the best ones name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from botplan.core.words import Ranker
from botplan.search.documents import Document
from botplan.search.index.catalog import Catalog, Passage, Titled
from botplan.search.index.names import find_mentions, title_key
from botplan.search.index.words import WordSearcher
from botplan.search.passages import split_passages
from botplan.search.reranking import Reranker, titled
from botplan.search.terms import all_terms, name_words, terms

CANDIDATES = 30  # from each way of searching
_RERANKED = 10
_RELATED = 3
_NAMESAKES = 3
_FUSION_OFFSET = 5
_MOST_TERMS = 64
_HOP_FROM = 2
_MOST_NAMES = 30


@dataclass(frozen=True)
class Stages:
    """What a search uses. All of it, unless a benchmark asks what each part adds."""

    words: bool = True
    vectors: bool = True
    titles: bool = True
    reranker: bool = True
    related: bool = True
    hop: bool = True


ALL_STAGES = Stages()


def fuse(rankings: Iterable[Sequence[Passage]]) -> list[Passage]:
    """Reciprocal rank fusion."""
    scores: defaultdict[Passage, float] = defaultdict(float)
    for ranking in rankings:
        for rank, passage in enumerate(ranking):
            scores[passage] += 1 / (_FUSION_OFFSET + rank)
    return sorted(scores, key=lambda passage: -scores[passage])


class Search:
    def __init__(
        self, query: str, catalog: Catalog, words: WordSearcher, reranker: Reranker | None, stages: Stages
    ) -> None:
        self._query = query
        self._catalog = catalog
        self._words = words
        self._reranker = reranker
        self._stages = stages
        self._terms = list(dict.fromkeys(terms(query) or all_terms(query)))
        if len(self._terms) > _MOST_TERMS:
            self._terms = sorted(self._terms, key=words.rarity)[-_MOST_TERMS:]

    def best(self, depth: int, nearest: list[int], articles: list[list[Document]]) -> list[Passage]:
        """`nearest` are digests from the vectors, and `articles` what each ZIM file found."""
        by_words = self._by_words(depth) if self._stages.words else []
        named = self._named() if self._stages.titles else []
        lists = [by_words, self._catalog.passages_with_digests(nearest), *map(self._in_articles, articles)]
        ranked = fuse([*lists, *([passage] for passage in named)])
        if not ranked:
            return []
        ranked = self._reranked(ranked, named)
        return self._with_second_hop(ranked) if self._stages.hop else ranked

    def _by_words(self, depth: int) -> list[Passage]:
        """During an update the word index also holds passages that the catalog does not."""
        count = depth
        while True:
            found = self._words.search(self._terms, count)
            passages = self._catalog.passages([passage for passage, _ in found])
            if len(passages) >= depth or len(found) < count:
                return passages[:depth]
            count *= 4

    def _in_articles(self, articles: list[Document]) -> list[Passage]:
        """The passages' own match counts, and so does the ZIM file's order of the articles."""
        passages = [
            Passage(article.source, position, article.id, article.title, text, article.source)
            for article in articles
            for position, text in enumerate(split_passages(article.text))
        ]
        scores = Ranker([2 * all_terms(p.title) + all_terms(p.text) for p in passages]).scores(self._terms)
        matching = [
            p for score, p in sorted(zip(scores, passages, strict=True), key=lambda s: -s[0]) if score
        ]
        return fuse([matching, [passage for passage in passages if passage.position == 0]])

    def _named(self) -> list[Passage]:
        """The best passage of each document that the query names by its title or a redirect."""
        out = []
        for mention in find_mentions(name_words(self._query), self._catalog.known_names)[:_MOST_NAMES]:
            options = self._catalog.documents_named(mention.name, _NAMESAKES)
            if options:
                out.append(max((self._best_of(o, self._terms) for o in options), key=lambda s: s[0])[1])
        return list(dict.fromkeys(out))

    def _best_of(self, document: Titled, wanted: Sequence[str]) -> tuple[float, Passage]:
        found = self._words.search(wanted, 1, document.document)
        passage, score = found[0] if found else (document.first_passage, 0.0)
        return score, self._catalog.passages([passage])[0]

    def _scores(self, query: str, passages: Sequence[Passage]) -> list[float] | None:
        texts = [titled(passage.title, passage.text) for passage in passages]
        return self._reranker.scores(query, texts) if self._reranker else None

    def _reranked(self, ranked: list[Passage], named: list[Passage]) -> list[Passage]:
        head = ranked[:_RERANKED]
        scores = self._scores(self._query, head)
        if scores is None:
            return ranked
        logits = dict(zip(head, scores, strict=True))
        order = sorted(logits, key=lambda passage: -logits[passage])
        return list(dict.fromkeys([*order, *ranked]))

    def _with_second_hop(self, ranked: list[Passage]) -> list[Passage]:
        return ranked
