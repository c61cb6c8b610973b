"""The terms that word search matches, in any script. Indexes store them: a change needs a new format."""

import re
import threading
import unicodedata
from functools import cache, lru_cache
from itertools import chain

import regex
import tantivy

from botplan.core.words import STOP_WORDS, fold, stems_in

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_ASCII_WORD = re.compile(r"[A-Za-z0-9]{1,64}")
_WORD = regex.compile(rf"(?V1)[[{_UNSPACED}]--\p{{P}}]+|[[\p{{L}}\p{{N}}\p{{M}}]--[{_UNSPACED}]]{{1,64}}")
_UNSPACED_START = regex.compile(f"[{_UNSPACED}]")
_HAN = regex.compile(r"\p{Han}")
_INVISIBLE = re.compile("[\u00ad\u200d\u2060\ufeff]")
_SCRIPT = regex.compile(
    r"(?P<russian>\p{Cyrillic})|(?P<greek>\p{Greek})|(?P<arabic>\p{Arabic})|(?P<tamil>\p{Tamil})"
    r"|(?P<english>[\p{Latin}\d])"
)
_ANALYZER_IN_USE = threading.Lock()


def terms(text: str) -> list[str]:
    """The terms that carry meaning: stems where words are spaced, and pairs of characters where not."""
    return list(chain.from_iterable(_terms_of(word) for word in _words(text) if not is_common(word)))


def all_terms(text: str) -> list[str]:
    """With the commonest words too, so that "to be or not to be" can be found."""
    return list(chain.from_iterable(map(_stem if text.isascii() else _terms_of, _words(text))))


def name_words(text: str) -> list[str]:
    """The units that a title is made of, as written: words, and single characters of unspaced scripts."""
    return [unit for word in _words(text) for unit in (word if _UNSPACED_START.match(word) else [word])]


@lru_cache(maxsize=50_000)
def is_common(word: str) -> bool:
    if len(word) > 1 and word.isupper() and word.lower() in ("us", "it", "who"):
        return False
    return word.lower() in STOP_WORDS or (not word.isascii() and is_function_word(word.lower(), "russian"))


def is_function_word(word: str, *languages: str) -> bool:
    with _ANALYZER_IN_USE:
        return not _stop_filter(languages).analyze(word)


def _words(text: str) -> list[str]:
    if text.isascii():
        return _ASCII_WORD.findall(text)
    return _WORD.findall(unicodedata.normalize("NFKC", _INVISIBLE.sub("", text)))


def _terms_of(word: str) -> tuple[str, ...]:
    if word.isascii() or not _UNSPACED_START.match(word):
        return _stem(word)
    pairs = [word[start : start + 2] for start in range(max(1, len(word) - 1))]
    # One ideograph is often a word.
    return (*pairs, *_HAN.findall(word)) if len(word) > 1 else (word,)


@lru_cache(maxsize=200_000)
def _stem(word: str) -> tuple[str, ...]:
    script = _SCRIPT.match(word)
    language = script.lastgroup if script else None
    if language is None:
        return (fold(word) or word,)
    # Russian endings need their й, which folding would turn into и.
    plain = word.lower().replace("ё", "е").replace("\u0301", "") if language == "russian" else fold(word)
    return stems_in(plain, language)


@cache
def _stop_filter(languages: tuple[str, ...]) -> tantivy.TextAnalyzer:
    builder = tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.raw())
    for language in languages:
        builder = builder.filter(tantivy.Filter.stopword(language))
    return builder.build()
