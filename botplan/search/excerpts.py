"""Choosing the few sentences that a model gets to read: those that answer a query, or that sum a text up."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from botplan.core.text import shorten
from botplan.core.words import Ranker
from botplan.search.documents import Hit
from botplan.search.index.names import short_name
from botplan.search.passages import sentences, split_passages
from botplan.search.reranking import Reranker, titled
from botplan.search.terms import terms

_LONGEST_SENTENCE = 600
_MOST_RERANKED = 20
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


def answering_sentences(query: str, hits: Sequence[Hit], reranker: Reranker | None, tokens: int) -> list[Hit]:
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
    likeliest = sorted(found, key=lambda sentence: -scores[sentence])[:_MOST_RERANKED]
    texts = [titled(hits[sentence.passage].title, sentence.text) for sentence in likeliest]
    if logits := reranker.scores(query, texts) if reranker else None:
        if max(logits) < _OFF_TOPIC_LOGIT and not any(set(terms(text)).issuperset(wanted) for text in texts):
            return []
        scores = {s: scores[s] + logit / 2 for s, logit in zip(likeliest, logits, strict=True)}
    elif not any(_shares_enough(wanted, hit) for hit in hits):
        return []
    chosen = _fill(scores, query, hits, tokens)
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


def _shares_enough(wanted: Sequence[str], hit: Hit) -> bool:
    asked = set(wanted)
    return len(asked.intersection(terms(titled(hit.title, hit.text)))) >= _LEAST_SHARED_TERMS * len(asked)


def _fill(scores: dict[_Sentence, float], query: str, hits: Sequence[Hit], tokens: float) -> list[_Sentence]:
    """An answer often lies one step on: in a document that the query, or a chosen sentence, names."""
    titles = [hit.title for hit in hits]
    names = [set(terms(short_name(title))) for title in titles]

    def named_in(text: str) -> set[int]:
        said = set(terms(text))
        return {
            titles.index(title) for title, name in zip(titles, names, strict=True) if name and name <= said
        }

    asked = named_in(query)
    leads = {s: named_in(s.text) - asked - {titles.index(titles[s.passage])} for s in scores}
    chosen: list[_Sentence] = []
    taken: Counter[int] = Counter()

    def worth(sentence: _Sentence) -> float:
        is_reached = sentence.passage in asked or any(sentence.passage in leads[other] for other in chosen)
        bonus = _REACHED_BONUS * is_reached / (1 + taken[sentence.passage]) + _LEAD_BONUS * bool(
            leads[sentence]
        )
        return scores[sentence] + bonus * bool(chosen) - _REPEAT_PENALTY * taken[sentence.passage]

    least = max(scores.values()) - _WIDEST_GAP
    while waiting := [s for s in scores if s not in chosen and worth(s) >= least]:
        best = max(waiting, key=worth)
        tokens -= estimated_tokens(best.text)
        tokens -= 0 if taken[best.passage] else _label_tokens(hits[best.passage])
        if tokens < 0 and chosen:
            break
        chosen.append(best)
        taken[best.passage] += 1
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
