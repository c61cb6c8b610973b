"""One search: gather candidates, fuse their ranks, rerank, and follow the titles that the best ones name."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain

from botplan.core.words import Ranker
from botplan.search.documents import Document
from botplan.search.index.catalog import Catalog, StoredPassage
from botplan.search.index.names import find_mentions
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
_BEFORE_HOP = 3  # places that a second hop leaves alone
_NAMES_FOLLOWED = 10
_CUE_WORDS = 5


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


def fuse(rankings: Iterable[Sequence[StoredPassage]]) -> list[StoredPassage]:
    """Reciprocal rank fusion."""
    scores: defaultdict[StoredPassage, float] = defaultdict(float)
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
        self._from_archives: list[StoredPassage] = []
        self._terms = list(dict.fromkeys(terms(query) or all_terms(query)))
        if len(self._terms) > _MOST_TERMS:
            self._terms = sorted(self._terms, key=words.rarity)[-_MOST_TERMS:]

    def best(self, depth: int, nearest: list[int], articles: list[list[Document]]) -> list[StoredPassage]:
        """`nearest` are digests from the vectors, and `articles` what each ZIM file found."""
        by_words = self._by_words(depth) if self._stages.words else []
        named = self._named() if self._stages.titles else {}
        votes = [[passage] for passage in named]
        if any(articles):
            by_words = self._with_articles(by_words, articles)
        ranked = fuse([by_words, self._catalog.passages_with_digests(nearest), *votes])
        if not ranked:
            return []
        ranked = sorted(self._reranked(ranked, votes), key=lambda passage: not named.get(passage))
        return self._with_second_hop(ranked) if self._stages.hop else ranked

    def _by_words(self, depth: int) -> list[StoredPassage]:
        """During an update the word index also holds passages that the catalog does not."""
        count = depth
        while True:
            found = self._words.search(self._terms, count)
            passages = self._catalog.passages([passage for passage, _ in found])
            if len(passages) >= depth or len(found) < count:
                return passages[:depth]
            count *= 4

    def _with_articles(
        self, by_words: list[StoredPassage], articles: list[list[Document]]
    ) -> list[StoredPassage]:
        """A ZIM file gives no scores, so its passages and the word index's are scored again, together."""
        self._from_archives = [
            StoredPassage(article.source, position, article.id, article.title, text, article.source)
            for article in chain.from_iterable(articles)
            for position, text in enumerate(split_passages(article.text))
        ]
        passages = list(dict.fromkeys([*by_words, *self._from_archives]))
        ranker = Ranker([2 * all_terms(passage.title) + all_terms(passage.text) for passage in passages])
        scores = dict(zip(passages, ranker.scores(self._terms), strict=True))
        matching = sorted(filter(scores.__getitem__, passages), key=lambda passage: -scores[passage])
        openings = [passage for passage in self._from_archives if passage.position == 0]
        if by_words or len(articles) > 1:
            return list(dict.fromkeys([*matching, *openings]))
        return fuse([matching, openings])  # the order of the only source counts too

    def _named(self) -> dict[StoredPassage, bool]:
        """The best passage of each document that the query names, and whether the name is all it asks."""
        words = name_words(self._query)
        mentions = find_mentions(words, self._catalog.known_names)
        spelled = {m: all_terms(" ".join(words[m.start : m.end])) + all_terms(m.name) for m in mentions}
        mentions.sort(key=lambda mention: -self._weight(spelled[mention]))
        named = {}
        for mention in mentions[:_NAMESAKES]:
            rest = [term for term in self._terms if term not in spelled[mention]]
            if options := self._passages_named(mention.name, rest):
                named[max(options, key=options.__getitem__)] = not rest
        return named

    def _weight(self, found: Iterable[str]) -> float:
        """How much of the query these terms make up."""
        return sum(map(self._words.rarity, sorted(set(found).intersection(self._terms))))

    def _passages_named(self, name: str, wanted: Sequence[str]) -> dict[StoredPassage, float]:
        """From each document of that name, the passage that best matches `wanted`, or else its first."""
        best: dict[StoredPassage, float] = {}
        for entry in self._catalog.documents_named(name, _NAMESAKES):
            found = self._words.search(wanted, 1, entry.document) or [(entry.first_passage, 0.0)]
            best |= dict.fromkeys(self._catalog.passages([found[0][0]]), found[0][1])
        return best

    def _logits(self, passages: Sequence[StoredPassage]) -> dict[StoredPassage, float]:
        texts = [titled(passage.title, passage.text) for passage in passages]
        scores = self._reranker.scores(self._query, texts) if self._reranker else None
        return dict(zip(passages, scores, strict=True)) if scores else {}

    def _reranked(self, ranked: list[StoredPassage], named: list[list[StoredPassage]]) -> list[StoredPassage]:
        """The reranker has two votes. With all of them it loses one side of a comparison."""
        logits = self._logits(ranked[:_RERANKED])
        if not logits:
            return ranked
        if self._stages.related:
            best = max(logits, key=logits.__getitem__)
            logits |= self._logits([p for p in self._related(best) if p not in logits][:_RELATED])
            better = [passage for passage in logits if logits[passage] > logits[best]]
            place = ranked.index(best)  # few of the query's words led to them, so they inherit this
            ranked = list(dict.fromkeys([*ranked[:place], *better, *ranked[place:]]))
        order = sorted(logits, key=lambda passage: -logits[passage])
        return fuse([order, order, ranked, *named])

    def _related(self, best: StoredPassage) -> list[StoredPassage]:
        """From the same document: what follows, its opening, and its other matches for the query."""
        if isinstance(best.document, str):
            own = [passage for passage in self._from_archives if passage.document == best.document]
            return sorted(own, key=lambda passage: passage.position not in (0, best.position + 1))
        first = self._catalog.first_passage(best.document)
        matching = [passage for passage, _ in self._words.search(self._terms, _RERANKED, best.document)]
        found = self._catalog.passages(list(dict.fromkeys([first + best.position + 1, first, *matching])))
        return [passage for passage in found if passage.document == best.document]

    def _with_second_hop(self, ranked: list[StoredPassage]) -> list[StoredPassage]:
        """A question about the director of X shares no rare word with the page that X's page names."""
        starts = ranked[:_HOP_FROM]
        if set(all_terms(titled(starts[0].title, starts[0].text))).issuperset(self._terms):
            return ranked
        visited = {passage.document for passage in starts}
        reached = [passage for start in starts if (passage := self._follow(start, visited))]
        return list(dict.fromkeys([*ranked[:_BEFORE_HOP], *reached, *ranked]))

    def _follow(self, start: StoredPassage, visited: set[int | str]) -> StoredPassage | None:
        """The title named closest to the query's words, whose page has most of those that `start` lacks."""
        words, in_title = name_words(start.text), set(all_terms(start.title))
        present = in_title.union(all_terms(start.text))
        lacking = [term for term in self._terms if term not in present]
        cues: dict[str, float] = {}
        for mention in find_mentions(words, self._catalog.known_names):
            around = all_terms(" ".join(words[max(0, mention.start - _CUE_WORDS) : mention.end + _CUE_WORDS]))
            cues[mention.name] = max(cues.get(mention.name, 0), self._weight(set(around) - in_title))
        scores = {
            passage: cues[name] + match
            for name in sorted(cues, key=lambda name: -cues[name])[:_NAMES_FOLLOWED]
            for passage, match in self._passages_named(name, lacking).items()
            if passage.document not in visited
        }
        return max(scores, key=scores.__getitem__, default=None)
