"""The bounds that a request sets on times and days, such as "before 9" and "older than three weeks"."""

from datetime import date, datetime, time, timedelta
from typing import NamedTuple

from botplan.language.acts import QUOTATION
from botplan.language.days import Days, days_in
from botplan.language.doubts import order_in
from botplan.language.numbers import durations_in
from botplan.language.times import times_in
from botplan.language.tokens import Token, has, tokens_of

_MOST_BOUNDS = 8


class Bound(NamedTuple):
    words: str
    at: time  # the likeliest reading
    is_upper: bool

    def admits(self, clock: time) -> bool:
        """What begins on the stroke may count either way."""
        return clock <= self.at if self.is_upper else clock >= self.at


def sole_time_bound(text: str, now: datetime) -> Bound | None:
    """The one bound on the time of the rows that are meant. Beside an exception it may be of the others."""
    bounds, order = time_bounds_in(text, now), order_in(text)
    is_turned = has(tokens_of(text), "but", "excepting", "or") or has(tokens_of(order), "negation")
    return bounds[0] if len(bounds) == 1 and bounds[0].words in order and not is_turned else None


def time_bounds_in(text: str, now: datetime) -> list[Bound]:
    """Such as "before 9" and "after 3:30 pm", outside quotations."""
    text, bounds = QUOTATION.sub(" ", text), []
    tokens, lengths = tokens_of(text), durations_in(text)
    for clock in times_in(text, now)[:_MOST_BOUNDS]:
        start = text.find(clock.words)
        leads = [token for token in tokens if token.start <= start][-2:]
        is_a_length = any(start <= text.find(length.words) < start + len(clock.words) for length in lengths)
        for token in (token for token in leads if "bound" in token.tags and not is_a_length):
            bounds.append(
                Bound(text[token.start : start] + clock.words, clock.times[0], token.tags["bound"] < 0)
            )
    return bounds


def periods_in(text: str, now: datetime) -> list[Days]:
    """The days that are named, with the open side of "after Friday" and of "older than three weeks"."""
    periods = [_opened(mention, text, now.date()) for mention in days_in(text, now)]
    for length in [] if periods else durations_in(text):
        try:
            start = (now - length.delta).date()
        except (OverflowError, ValueError):
            start = date.min
        if start < now.date() - timedelta(1) and has(_word_before(length.words, text), "picking"):
            periods.append(Days(length.words, ((date.min, start),)))
    return periods


def _opened(mention: Days, text: str, today: date) -> Days:
    """ "More than a week ago" and "hasn't called in a week" lead away from today."""
    lead, (first, last) = _word_before(mention.words, text), mention.spans[0]
    if has(lead, "bound"):
        is_before = lead[0].tags["bound"] < 0
    elif has(lead, "picking") or (has(tokens_of(text), "not_since") and durations_in(mention.words)):
        is_before = first < today
    else:
        return mention
    return mention._replace(spans=((date.min, last) if is_before else (first, date.max),))


def _word_before(said: str, text: str) -> tuple[Token, ...]:
    return tokens_of(text.partition(said)[0])[-1:]
