"""Telling which language a text is in. The default search models know only English."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import regex

from botplan.core.words import STOP_WORDS
from botplan.search.terms import is_function_word, name_words

_SAMPLE_SIZE = 5000
_LATIN = regex.compile(r"\p{Latin}")
_OTHER_LETTER = regex.compile(r"(?V1)[\p{L}--\p{Latin}]")
_LANGUAGES = ("german", "french", "spanish", "portuguese", "italian", "dutch", "swedish", "finnish")
_NAMED = ("english", *_LANGUAGES, "russian")
_LEAST_VOTES = 3


def may_be_english(text: str) -> bool:
    """True also for what shows no language, such as a name or a row of figures."""
    sample = text[:_SAMPLE_SIZE]
    # Capitals are passed over: an English sentence may well name "Der Blaue Engel".
    votes = [_vote(word) for word in name_words(sample) if word.islower()]
    english, foreign = votes.count(1), votes.count(-1)
    other_letters = len(_OTHER_LETTER.findall(sample))
    if other_letters > len(_LATIN.findall(sample)) or other_letters > 20 * english + 2:
        return False
    return foreign < 2 or english >= foreign


def main_language(texts: Sequence[str]) -> str | None:
    """The language whose function words are commonest, if they make up a tenth of the words."""
    words = Counter(word for text in texts for word in name_words(text.lower()) if word.isalpha())
    votes = Counter(
        {name: sum(count for word, count in words.items() if _belongs(word, name)) for name in _NAMED}
    )
    (name, most), (_, second) = votes.most_common(2)
    return name.title() if most > second and most >= max(_LEAST_VOTES, words.total() / 10) else None


def _belongs(word: str, language: str) -> bool:
    return word in STOP_WORDS if language == "english" else is_function_word(word, language)


@lru_cache(maxsize=50_000)
def _vote(word: str) -> int:
    foreign = not word.isascii() or is_function_word(word, *_LANGUAGES)
    return (word in STOP_WORDS) - foreign
