"""Comparing texts by their words."""

import re
import threading
import unicodedata
from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import tantivy

STOP_WORDS = frozenset(
    """a about all also am an and any are as at be been but by can could did do does for from had has have he
    her him his how i if in into is it its just like me my need of on or our please s she should so some
    t than that the their them then there these they this to us want was we were what when where which who
    will with would you your""".split()  # noqa: SIM905
)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
_CAMEL_HUMP = re.compile(r"(?<=[a-z])(?=[A-Z])")
_INNER_HYPHEN = re.compile(r"\b([A-Za-z]{1,2})-([A-Za-z]{2,})\b")
_STROKED = str.maketrans("łøđı’", "lodi'")
_STEMMER_IN_USE = threading.Lock()


def fold(text: str) -> str:
    """Lower case without accents."""
    if text.isascii():
        return text.lower()
    split = unicodedata.normalize("NFKD", text.casefold().translate(_STROKED))
    return "".join(c for c in split if not unicodedata.combining(c))


def words(text: str) -> list[str]:
    """Folded words; identifiers are split, and each Chinese or Japanese character is a word."""
    return _WORD.findall(fold(_CAMEL_HUMP.sub(" ", text)))


@lru_cache(maxsize=50_000)
def stem(word: str) -> str:
    return word if len(word) > 30 or not word.isalpha() else stems_in(word, "english")[0]


def stems_in(text: str, language: str) -> tuple[str, ...]:
    """Snowball's stems of lower-case words. Indexes store them: a change needs a new format."""
    with _STEMMER_IN_USE:
        return tuple(_stemmer(language).analyze(text))


@cache
def _stemmer(language: str) -> "tantivy.TextAnalyzer":
    import tantivy

    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.whitespace())
    return builder.filter(tantivy.Filter.stemmer(language)).build()


def keywords(text: str) -> list[str]:
    """The stems of the words that carry meaning. "Wi-Fi" and "e-mail" count as one word."""
    return [stem(word) for word in words(_INNER_HYPHEN.sub(_joined, text)) if word not in STOP_WORDS]


def _joined(match: re.Match[str]) -> str:
    return (match[1] + match[2]).lower()


class Ranker:
    """BM25 over a small set of documents, each given as its keywords."""

    def __init__(self, documents: Sequence[list[str]]) -> None:
        from rank_bm25 import BM25Plus

        # Okapi's weights turn negative on tiny sets; the "plus" form without its bonus does not.
        self._index = BM25Plus([terms or [""] for terms in documents], delta=0) if documents else None

    def scores(self, terms: Iterable[str]) -> list[float]:
        if self._index is None:
            return []
        known = sorted({term for term in terms if term in self._index.idf})
        scores: list[float] = self._index.get_scores(known).tolist()
        return scores
