"""Evidence that a short code stands for something that was said: JPY for yen, de for German."""

import re
from functools import cache

from botplan.core.words import STOP_WORDS, keywords, words

_CODE = re.compile(r"[A-Z]{1,5}|[a-z]{2,3}|[a-z]{2}[-_][A-Za-z]{2}")
_SYMBOLS = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "%": "PCT"}
# A bare "dollars" or "pounds" is no evidence for every currency of that name.
_USUAL = {"dollar": "USD", "pound": "GBP", "franc": "CHF", "rupe": "INR", "peso": "MXN", "won": "KRW"}


def stands_for_something_in(code: str, text: str) -> bool:
    if not _CODE.fullmatch(code):
        return False
    said = set(keywords(text))
    if any(symbol in text and meant == code.upper() for symbol, meant in _SYMBOLS.items()):
        return True
    if any(_USUAL.get(word) == code.upper() for word in said):
        return True
    for name in _names(code):
        needed = keywords(name)
        if needed and (said.issuperset(needed) or (needed[-1] in said and needed[-1] not in _USUAL)):
            return True
    return _abbreviates(code, text)


def _names(code: str) -> list[str]:
    currencies, languages, territories = _tables()
    found = (
        currencies.get(code.upper()),
        languages.get(re.split("[-_]", code.lower())[0]),
        territories.get(code.upper()),
    )
    return [name for name in found if name]


@cache
def _tables() -> tuple[dict[str, str], dict[str, str], dict[str, str]]:
    from babel import Locale

    english = Locale("en")
    return dict(english.currencies), dict(english.languages), dict(english.territories)


def _abbreviates(code: str, text: str) -> bool:
    """Whether the code's letters run through one word (kg), or are the initials of several (NY)."""
    letters = code.lower()
    said = [word for word in words(text) if word not in STOP_WORDS and word.isalpha()]
    if len(letters) > 1 and letters in "".join(word[0] for word in said):
        return True
    return any(word[0] == letters[0] and _runs_through(dict.fromkeys(letters), word) for word in said)


def _runs_through(letters: dict[str, None], word: str) -> bool:
    rest = iter(word)
    return all(letter in rest for letter in letters)
