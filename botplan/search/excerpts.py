"""Choosing the few sentences that a model gets to read: those that answer a query, or that sum a text up."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from botplan.core.text import shorten
from botplan.core.words import Ranker
from botplan.search.documents import Hit
from botplan.search.embedding import Embedder
from botplan.search.index.names import short_name
from botplan.search.passages import sentences, split_passages
from botplan.search.reranking import Reranker, titled
from botplan.search.terms import terms

_LONGEST_SENTENCE = 600
_MOST_RERANKED = 20
_MOST_EMBEDDED = 40
_MOST_UPDATES = 2
_WEIGHT_OF_MEANING = 8.0
_PARAPHRASE_COSINE = 0.3
_NEARLY_AS_NEAR = 0.8  # of the nearest sentence's cosine
_RANK_PENALTY = 1.0  # in the reranker's logits, for each doubling of a passage's rank
_WEIGHT_OF_WORDS = 4.0
_REPEAT_PENALTY = 0.5  # for each sentence already taken from a passage
_REACHED_BONUS, _LEAD_BONUS = 12.0, 2.0
_WIDEST_GAP = 5.0  # a sentence that scores further below the best one only distracts
_OFF_TOPIC_LOGIT = -2.5
_LEAST_SHARED_TERMS = 0.3
_MOST_SUMMED_PASSAGES = 1500


@dataclass(frozen=True)
class _Sentence:
    passage: int
    position: int
    text: str


def estimated_tokens(text: str) -> float:
    """A small model's tokenizer spends a token on each digit, and several on a letter that is not Latin."""
    plain = text.encode("ascii", errors="ignore")
    digits = sum(map(plain.count, b"0123456789"))
    return (len(plain) - digits) / 4 + digits + (len(text.encode()) - len(plain)) / 2


def answering_sentences(
    query: str, hits: Sequence[Hit], reranker: Reranker | None, tokens: int, embedder: Embedder | None = None
) -> list[Hit]:
    """The hits, best first, cut down to their best sentences. Empty if none is about the query."""
    found = _sentences_of(hit.text for hit in hits)
    if not found:
        return []
    wanted = terms(query)
    by_words = Ranker([terms(sentence.text) for sentence in found]).scores(wanted)
    scale = _WEIGHT_OF_WORDS / (max(by_words) or 1)
    scores = {
        sentence: score * scale
        + (sentence.position == 0) / 2
        - _RANK_PENALTY * math.log2(sentence.passage + 1)
        for sentence, score in zip(found, by_words, strict=True)
    }
    cosines = _cosines(query, sorted(found, key=lambda s: -scores[s])[:_MOST_EMBEDDED], hits, embedder)
    scores = {s: scores[s] + _WEIGHT_OF_MEANING * cosine for s, cosine in cosines.items()} or scores
    least = max(_PARAPHRASE_COSINE, _NEARLY_AS_NEAR * max(cosines.values(), default=0))
    near = {sentence.passage for sentence, cosine in cosines.items() if cosine >= least}
    shared = [set(wanted).intersection(terms(titled(hit.title, hit.text))) for hit in hits]
    sharing = {at for at, own in enumerate(shared) if len(own) >= _LEAST_SHARED_TERMS * len(set(wanted))}
    likeliest = sorted(scores, key=lambda sentence: -scores[sentence])[:_MOST_RERANKED]
    texts = [titled(hits[sentence.passage].title, sentence.text) for sentence in likeliest]
    if logits := reranker.scores(query, texts) if reranker else None:
        is_on_topic = max(logits) >= _OFF_TOPIC_LOGIT or any(
            set(terms(text)).issuperset(wanted) for text in texts
        )
        scores = {s: scores[s] + logit / 2 for s, logit in zip(likeliest, logits, strict=True)}
    else:
        is_on_topic = bool(sharing)
    if not (is_on_topic or near):
        return []
    if near:  # every query has neighbours, and a stray note that is marked as the latest misleads
        strays = {at for at, hit in enumerate(hits) if hit.date or hit.table} - near - sharing
        scores = {s: score for s, score in scores.items() if s.passage not in strays} or scores
    chosen = _fill(scores, _updates(scores, found, hits, shared, near), query, hits, tokens)
    order = dict.fromkeys(sentence.passage for sentence in chosen)
    return [replace(hits[at], text=_joined(s for s in chosen if s.passage == at)) for at in order]


def summary(text: str, tokens: int) -> str:
    """The opening, and the sentences that between them cover most of what the text keeps talking about."""
    if len(text) < tokens * 8 and estimated_tokens(text) <= tokens:
        return " ".join(text.split())
    passages = split_passages(text)
    found = _sentences_of(passages[:: math.ceil(len(passages) / _MOST_SUMMED_PASSAGES) or 1])
    prose = [sentence for sentence in found if _is_prose(sentence.text)]
    found = prose if sum(estimated_tokens(sentence.text) for sentence in prose[:50]) >= tokens else found
    words = {sentence: set(terms(sentence.text)) for sentence in found}
    counts = Counter(word for own in words.values() for word in own)
    weights = {word: math.log1p(count) ** 2 * (len(word) > 2) for word, count in counts.items()}
    costs = {sentence: estimated_tokens(sentence.text) + 1 for sentence in found}

    def gain(sentence: _Sentence) -> float:
        prominence = 1 + 0.5 * (sentence.position == 0) + 1 / (1 + sentence.passage)
        return prominence * sum(weights[word] for word in words[sentence]) / (costs[sentence] + 20)

    chosen: list[_Sentence] = []
    left = float(tokens)
    while found := [sentence for sentence in found if costs[sentence] <= left and sentence not in chosen]:
        chosen.append(max(found, key=gain) if chosen else found[0])
        left -= costs[chosen[-1]]
        for word in words[chosen[-1]]:
            weights[word] /= 3
    return _joined(chosen) or shorten(" ".join(text[: tokens * 4].split()), tokens)


def _sentences_of(passages: Iterable[str]) -> list[_Sentence]:
    found: dict[str, _Sentence] = {}
    for index, passage in enumerate(passages):
        for position, sentence in enumerate(sentences(passage)):
            text = " ".join(sentence.split())
            found.setdefault(text, _Sentence(index, position, shorten(text, _LONGEST_SENTENCE)))
    return list(found.values())


def _cosines(
    query: str, found: Sequence[_Sentence], hits: Sequence[Hit], embedder: Embedder | None
) -> dict[_Sentence, float]:
    """How near each sentence is to the query in meaning. Empty where the embedder cannot tell."""
    if embedder is None or not (embedder.suits(query) and embedder.suits(hits[0].text)):
        return {}
    asked = embedder.embed([query], as_query=True)
    vectors = embedder.embed([titled(hits[sentence.passage].title, sentence.text) for sentence in found])
    if asked is None or vectors is None:
        return {}
    return dict(zip(found, (vectors @ asked[0]).tolist(), strict=True))


def _updates(
    scores: dict[_Sentence, float],
    found: Sequence[_Sentence],
    hits: Sequence[Hit],
    shared: Sequence[set[str]],
    near: set[int],
) -> list[_Sentence]:
    """From each later note than the best one, the latest first: its best sentence and those beside it.

    Such a note may overrule the best one in other words, as in "So that moves to June."
    `shared` are the query's terms in each hit, and `near` the hits that are close to it in meaning.
    """
    best = max(scores, key=scores.__getitem__).passage
    alike = {at for at, own in enumerate(shared) if 2 * len(own & shared[best]) >= len(shared[best]) > 0}
    later = [at for at in alike | near if hits[at].date > hits[best].date != ""]
    later.sort(key=lambda at: (hits[at].date, -at))
    updates = []
    for at in reversed(later[-_MOST_UPDATES:]):
        own = {sentence.position: sentence for sentence in found if sentence.passage == at}
        middle = max(own, key=lambda position: scores.get(own[position], -math.inf), default=0)
        updates += [own[middle + step] for step in (0, 1, 2, -1) if middle + step in own]
    return updates


def _fill(
    scores: dict[_Sentence, float],
    updates: Sequence[_Sentence],
    query: str,
    hits: Sequence[Hit],
    tokens: float,
) -> list[_Sentence]:
    """An answer often lies one step on: in a document that the query, or a chosen sentence, names."""
    titles = [hit.title for hit in hits]
    names = [set(terms(short_name(title))) for title in titles]

    def named_in(text: str) -> set[int]:
        said = set(terms(text))
        return {
            titles.index(title) for title, name in zip(titles, names, strict=True) if name and name <= said
        }

    asked = named_in(query)
    leads = {s: named_in(s.text) - asked - {titles.index(titles[s.passage])} for s in (*scores, *updates)}
    chosen: list[_Sentence] = []
    taken: Counter[int] = Counter()

    def worth(sentence: _Sentence) -> float:
        is_reached = sentence.passage in asked or any(sentence.passage in leads[other] for other in chosen)
        bonus = _REACHED_BONUS * is_reached / (1 + taken[sentence.passage]) + _LEAD_BONUS * bool(
            leads[sentence]
        )
        return scores[sentence] + bonus * bool(chosen) - _REPEAT_PENALTY * taken[sentence.passage]

    def take(sentence: _Sentence, spared: float = 0) -> bool:
        nonlocal tokens
        cost = estimated_tokens(sentence.text)
        cost += 0 if taken[sentence.passage] else _label_tokens(hits[sentence.passage])
        if chosen and cost > tokens - spared:
            return False
        tokens -= cost
        chosen.append(sentence)
        taken[sentence.passage] += 1
        return True

    take(max(scores, key=worth))
    spared = tokens / 3  # a later note may just as well be beside the point
    for sentence in updates:
        take(sentence, spared)
    least = max(scores.values()) - _WIDEST_GAP
    while waiting := [s for s in scores if s not in chosen and worth(s) >= least]:
        if not take(max(waiting, key=worth)):
            break
    return chosen


def _label_tokens(hit: Hit) -> float:
    return estimated_tokens(hit.title + hit.table + hit.date) + (8 if hit.table or hit.date else 3)


def _is_prose(sentence: str) -> bool:
    letters = sum(map(str.isalpha, sentence))
    return len(sentence.encode()) >= 40 and letters >= 0.6 * len(sentence) and not sentence[-1].isalnum()


def _joined(chosen: Iterable[_Sentence]) -> str:
    """In the text's own order, with a mark where something is left out."""
    ordered = sorted(chosen, key=lambda sentence: (sentence.passage, sentence.position))
    runs = groupby(enumerate(ordered), lambda pair: (pair[1].passage, pair[1].position - pair[0]))
    return " … ".join(" ".join(sentence.text for _, sentence in run) for _, run in runs)
