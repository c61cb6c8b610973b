"""Everything that a value may come from: the user's words, the replies that they read, and results."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cached_property
from itertools import zip_longest
from typing import Any

from botplan import language
from botplan.core.transcript import Entry, Reply, Request, Step
from botplan.core.words import fold, keywords, words

MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?")
WHOLE_DAY = ("00:00", "23:59")  # the ends of a day, which nobody has to give
CLOCK = re.compile(rf"[T ](?!{'|'.join(WHOLE_DAY)})\d\d:\d\d")  # any other time of a moment
_FIGURE = re.compile(r"\d+(?:\.\d+)?")
_OBSERVER_LINE = re.compile(r"^(?:Query|No rows|The query failed): .*", re.MULTILINE)
_MOST_SHIFTS = 4


class Seen:
    def __init__(self, entries: Sequence[Entry], instructions: str) -> None:
        self.entries, self.instructions = entries, instructions
        self._requests = [entry for entry in entries if isinstance(entry, Request)]
        self.now = now = datetime.fromisoformat(self._requests[-1].sent_at)
        self._spoken = [(instructions, now)]  # each text with the time that its "tomorrow" counts from
        for entry, following in zip_longest(entries, entries[1:]):
            if isinstance(entry, Request):
                now = datetime.fromisoformat(entry.sent_at)
            is_offer = isinstance(entry, Reply) and entry.status == "answered"
            if isinstance(entry, Request) or (is_offer and answer_in(following) is not False):
                assert not isinstance(entry, Step)
                self._spoken.append((entry.text, now))
        self.typed = "\n".join([instructions, *(request.text for request in self._requests)])
        self.steps = [e for e in entries if isinstance(e, Step) and e.outcome in ("ok", "error")]
        self.spoken = "\n".join(text for text, _ in self._spoken)
        self.excerpts = [
            _OBSERVER_LINE.sub("", e.text) for request in self._requests for e in request.excerpts
        ]
        self.results = "\n".join([*self.excerpts, *map(self.shown_by, self.steps)])
        self.text = f"{self.spoken}\n{self.results}"

    @staticmethod
    def shown_by(step: Step) -> str:
        """An error that repeats a value does not vouch for it, nor does the observer's own query."""
        text = _OBSERVER_LINE.sub("", step.observation).strip()
        for value in map(str, scalars(step.arguments)) if step.outcome == "error" else ():
            text = re.sub(rf"(?<!\w){re.escape(value)}(?!\w)", " ", text) if value else text
        if text.startswith(("{", "[", '"')):  # JSON's escapes would hide a path, or glue two words
            return re.sub(r'\\(["\\nt])', lambda match: " " if match[1] in "nt" else match[1], text)
        return text

    @cached_property
    def keywords(self) -> set[str]:
        return set(keywords(self.text))

    @cached_property
    def _folded(self) -> str:
        return " ".join(fold(self.text).split())

    def quotes(self, value: str) -> bool:
        return stands_whole(value, self._folded)

    def was_typed(self, word: str) -> bool:
        return word in words(self.typed)

    def has_phone_number(self, value: str) -> bool:
        """The same digits however they are spaced. A country code that nobody gave is invented."""
        written = re.findall(r"\d[\d ().-]{5,24}\d", self.text)
        return re.sub(r"\D", "", value) in {re.sub(r"\D", "", number) for number in written}

    @cached_property
    def numbers(self) -> set[Decimal]:
        spoken = (language.numbers_in(text) for text, _ in self._spoken)
        # The pieces of a date in a result would vouch for most small numbers.
        shown = set(map(Decimal, _FIGURE.findall(MOMENT.sub(" ", self.results))))
        shares = [share / 100 for share in language.percentages_in(self._requests[-1].text)[:_MOST_SHIFTS]]
        bases = shown | language.numbers_in(self._requests[-1].text)
        shown |= {
            base * factor for share in shares for factor in (share, 1 + share, 1 - share) for base in bases
        }
        converted = (language.conversions_in(request.text) for request in self._requests)
        return set(
            map(abs, set().union(shown, *spoken, *converted, *map(language.amounts_of, self.durations)))
        )

    @cached_property
    def durations(self) -> list[language.Duration]:
        """Those of the user's, latest first."""
        return [one for request in reversed(self._requests) for one in language.durations_in(request.text)]

    @cached_property
    def mentions(self) -> list[language.Days]:
        return [mention for text, now in self._spoken for mention in language.days_in(text, now)]

    @cached_property
    def moments(self) -> list[datetime]:
        """Those in results."""
        return list(_moments(MOMENT.findall(self.results)))

    @cached_property
    def _spans(self) -> list[tuple[date, date]]:
        named = [*self.mentions, *language.days_in(MOMENT.sub(" ", self.results), self.now)]
        spans = [span for mention in named for span in mention.spans]
        if not self.mentions and any(language.times_in(text, now) for text, now in self._spoken):
            spans.append((self.now.date(), self.now.date() + timedelta(1)))
        # "In 3 days" names a day; it does not also move one.
        lengths = [
            one.delta for one in self.durations if not any(one.words in m.words for m in self.mentions)
        ]
        days = [datetime.combine(first, time(12)) for first, last in spans if first == last]
        moved = [moment.date() for moment in [*self.moments, *self.shifted(self.moments)]]
        with suppress(OverflowError, ValueError):
            moved += [
                (day + way * length).date()
                for day in days
                for length in lengths[:_MOST_SHIFTS]
                for way in (1, -1)
            ]
        return spans + [(day, day) for day in moved]

    @cached_property
    def times(self) -> set[time]:
        texts = [*self._spoken, (MOMENT.sub(" ", self.results), self.now)]
        named = {at for text, now in texts for one in language.times_in(text, now) for at in one.times}
        timed = _moments(written for written in MOMENT.findall(self.results) if ":" in written)
        starts = [*timed, *(datetime.combine(self.now, at) for at in named)]
        return {at.time().replace(second=0, microsecond=0) for at in [*starts, *self.shifted(starts)]}

    @property
    def has_days(self) -> bool:
        return bool(self._spans)

    @property
    def may_give_a_day(self) -> bool:
        """Also by a figure of the user's that no reading explains."""
        texts = [request.text for request in self._requests]
        has_figures = any(language.numbers_in(text) or language.times_in(text, self.now) for text in texts)
        in_results = language.days_in(self.results, self.now)
        return bool(has_figures or self.mentions or self.durations or self.moments or in_results)

    def has_day(self, day: date) -> bool:
        return any(first <= day <= last for first, last in self._spans)

    @property
    def single_days(self) -> set[date]:
        return {first for first, last in self._spans if first == last}

    def shifted(self, moments: Sequence[datetime]) -> Iterator[datetime]:
        """Each moment moved either way by each length of time that the user gave."""
        for duration in self.durations[:_MOST_SHIFTS]:
            for moment in moments:
                with suppress(OverflowError, ValueError):
                    yield from (moment + duration.delta, moment - duration.delta)


def stands_whole(value: str, folded_text: str) -> bool:
    """Whether the value is there, and not as a piece of a longer id, path or address."""
    wanted = re.escape(" ".join(fold(value).split()))
    before, after = r"(?<![a-z0-9])", r"(?![a-z0-9])"
    if re.search(r"[\d@./\\]", value):
        before, after = before + r"(?<![a-z0-9][.@\\])", after + r"(?![-.@\\/][a-z0-9])"
    return bool(wanted and re.search(before + wanted + after, folded_text))


def _moments(texts: Iterable[str]) -> Iterator[datetime]:
    for written in texts:
        with suppress(ValueError):
            yield datetime.fromisoformat(written)


def answer_in(entry: Entry | None) -> bool | None:
    """Whether a request begins with a yes or a no."""
    opening = re.split(r"[,.!;，。]", entry.text[:100])[0] if isinstance(entry, Request) else ""
    return False if language.is_negative(opening) else language.verdict_in(opening)


def scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from scalars(item)
    elif value is not None:
        yield value
