"""Whether a request picks among records by rank, by a figure or by a day, rather than by name."""

from collections.abc import Container
from datetime import datetime

from botplan.core.words import stem, words
from botplan.language.acts import verbs_of
from botplan.language.days import days_in
from botplan.language.lexicon import languages_in, lexicon
from botplan.language.tokens import has, tokens_of

_SHORTEST_STEM = 3


def picks_among(text: str, things: Container[str] = ()) -> bool:
    """As in "all", "the second", "the cheapest", "under 10", or the plural of one of `things`."""
    tokens, entries = tokens_of(text), [*map(lexicon, languages_in(text))]
    endings = (f"*{token.key[at:]}" for token in tokens for at in range(_SHORTEST_STEM, len(token.key[:30])))
    is_superlative = any("picking" in known.get(ending, ()) for ending in endings for known in entries)
    is_plural = any(
        word.endswith("s") and stem(word) in things and stem(word) != word for word in words(text)
    )
    return is_superlative or is_plural or has(tokens, "picking", "ordinal", "shift")


def picks_by_day(text: str, now: datetime) -> bool:
    """As "my meetings on Friday" does. "Before Friday" and "3 weeks ago" only set a bound."""
    mentions, tokens = days_in(text, now), tokens_of(text)
    if len(mentions) != 1 or has(tokens, "condition") or has(tokens_of(mentions[0].words), "in", "ago"):
        return False
    start = text.find(mentions[0].words)
    before = [token for token in tokens if token.end <= start and not has([token], "the")]
    return bool(verbs_of(before)) and not has(before[-1:], "from", "until", "at", "after", "before")
