"""Whether a request picks among records by rank, by a figure or by a day, rather than by name."""

import re
from collections.abc import Container
from datetime import datetime

from botplan.core.words import stem, words
from botplan.language.acts import QUOTATION, verbs_of
from botplan.language.days import days_in
from botplan.language.doubts import is_known, order_in
from botplan.language.lexicon import languages_in, lexicon
from botplan.language.numbers import durations_in, numbers_in
from botplan.language.times import times_in
from botplan.language.tokens import has, tokens_of

_SHORTEST_STEM = 3
_SHIFTS = ("shift", "shift_after")
_NEGATED_WORDS = 4  # how far a negation surely reaches


def picks_among(text: str, things: Container[str] = ()) -> bool:
    """As in "all", "the second", "the cheapest", "under 10", or the plural of one of `things`."""
    is_plural = any(
        word.endswith("s") and stem(word) in things and stem(word) != word for word in words(text)
    )
    return is_plural or has(tokens_of(text), "every", "picking") or _ranks(text)


def _ranks(text: str) -> bool:
    tokens, entries = tokens_of(text), [*map(lexicon, languages_in(text))]
    endings = (f"*{token.key[at:]}" for token in tokens for at in range(_SHORTEST_STEM, len(token.key[:30])))
    is_superlative = any("ranking" in known.get(ending, ()) for ending in endings for known in entries)
    return is_superlative or has(tokens, "ranking", "ordinal", *_SHIFTS)


def may_want_only_some(text: str, now: datetime) -> bool:
    """By a rank or a count. Otherwise every row that fits is meant."""
    rest = _undated(text, now)
    for clock in times_in(rest, now):
        rest = rest.replace(clock.words, " ")
    return _ranks(rest) or bool(numbers_in(rest) - {1}) or not is_known(text)


def wants_every_row(text: str, now: datetime) -> bool:
    is_whole = not (may_want_only_some(text, now) or has(tokens_of(text), "but", "excepting"))
    return is_whole and has(tokens_of(order_in(text)), "every")


def picks_by_day(text: str, now: datetime) -> bool:
    """As "my meetings on Friday" does. "Before Friday" and "3 weeks ago" only set a bound."""
    mentions, tokens = days_in(text, now), tokens_of(text)
    if len(mentions) != 1 or has(tokens, "condition") or has(tokens_of(mentions[0].words), "in", "ago"):
        return False
    start = text.find(mentions[0].words)
    before = [token for token in tokens if token.end <= start and not has([token], "the")]
    return bool(verbs_of(before)) and not has(before[-1:], "from", "until", "at", "after", "before")


def picks_the_next(text: str, now: datetime) -> bool:
    """As "my next meeting" does, and "next week" does not."""
    tokens = tokens_of(_undated(text, now))
    return {token.tags[tag] for token in tokens for tag in _SHIFTS if tag in token.tags} == {1}


def words_for_a_rank(text: str, now: datetime) -> list[str]:
    """Such as "first", "second" and "last", outside dates and quotations."""
    tokens = tokens_of(_undated(QUOTATION.sub(" ", text), now))
    return [t.key for t in tokens if "ordinal" in t.tags or ("ranking" in t.tags and has([t], *_SHIFTS))]


def _undated(text: str, now: datetime) -> str:
    for said in [
        *(day.words for day in days_in(text, now)),
        *(length.words for length in durations_in(text)),
    ]:
        text = text.replace(said, " ")
    return text


def may_pick_by_time(text: str) -> bool:
    """By a time on the clock or a part of the day."""
    return bool(re.search(r"\d:\d\d", text)) or has(tokens_of(text), "period", "noon") or not is_known(text)


def picks_by_value(text: str, value: str) -> bool:
    """As "my open jobs" does by "Open". "Move it to open" gives a new value instead."""
    return may_pick_by_value(text, value) and not has(tokens_of(text), "negation")


def may_pick_by_value(text: str, value: str) -> bool:
    """Also beside a negation that stands too far off to be surely about the value."""
    tokens, own = tokens_of(text), [stem(word) for word in words(value)]
    said = [stem(token.key) for token in tokens]
    starts = [at for at in range(len(said)) if own and said[at : at + len(own)] == own]
    is_new = any(has(tokens[max(at - 2, 0) : at], "becoming") for at in starts)
    is_a_verb = starts[:1] == [0] or any(has(tokens[at - 1 : at], "request") for at in starts)
    is_negated = any(has(tokens[max(at - _NEGATED_WORDS, 0) : at + 1], "negation") for at in starts)
    return bool(starts) and not (is_new or is_a_verb or is_negated or has(tokens, "condition"))


def picks_by_owner(text: str, address: str) -> bool:
    """As "Kim's last note" and "the note from Kim" do by kim.lee@example.org. "Send it to Kim" does not."""
    name = words(address)[0] if re.fullmatch(r"[^\W\d_][^\s@]*@\S+", address) else ""
    tokens = tokens_of(QUOTATION.sub(" ", text)) if name else []
    sides = [(tokens[at - 1 : at], tokens[at + 1 : at + 2]) for at, t in enumerate(tokens) if t.key == name]
    is_owner = any(has(before, "from") or [t.key for t in after] == ["s"] for before, after in sides)
    return is_owner and not has(tokens, "negation", "condition", "excepting", "but")


def words_for_a_total(text: str) -> list[str]:
    return [token.key for token in tokens_of(text) if "totalling" in token.tags]
