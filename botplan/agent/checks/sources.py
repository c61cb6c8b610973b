"""Everything that a value may legitimately come from: the user's words and the tools' results."""

import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from functools import cached_property

from botplan.agent.checks import dates, numbers, units
from botplan.agent.checks.given import scalars
from botplan.core.transcript import Entry, Reply, Request, Step
from botplan.core.words import fold, keywords

_MOST_DURATIONS = 3


class Sources:
    """For a read, earlier replies and error messages count too; a write needs firmer ground.

    For a write by `tool`, the error of another tool counts, since it names the obstacle to clear.
    """

    def __init__(self, entries: Sequence[Entry], instructions: str, lenient: bool, tool: str = "") -> None:
        self._requests = [entry for entry in entries if isinstance(entry, Request)]
        self.request = self._requests[-1].text if self._requests else ""
        self.requested = "\n".join(request.text for request in self._requests)
        self._entries, self.instructions = entries, instructions
        self.said = f"{instructions}\n{self.requested}"
        steps = [entry for entry in entries if isinstance(entry, Step)]
        seen = [step.observation for step in steps if step.outcome == "ok"]
        errors = [step for step in steps if step.outcome == "error"]
        seen += [
            e.observation if lenient else _unechoed(e) for e in errors if lenient or tool not in ("", e.tool)
        ]
        seen += [e.text for e in entries if lenient and isinstance(e, Reply) and e.status == "answered"]
        # Results are shown as JSON, whose escapes would otherwise hide a path or glue two words.
        self.seen = re.sub(r'\\(["\\nt])', lambda m: " " if m[1] in "nt" else m[1], "\n".join(seen))
        self.text = f"{self.said}\n{self.seen}"

    @cached_property
    def recent(self) -> "Sources":
        """The user's words, and only what was found since their last request but one."""
        opens = [index for index, entry in enumerate(self._entries) if isinstance(entry, Request)]
        start = opens[-2] if len(opens) > 1 else 0
        return Sources([*self._requests[:-2], *self._entries[start:]], self.instructions, lenient=False)

    @cached_property
    def _folded(self) -> str:
        return " ".join(fold(self.text).split())

    @cached_property
    def keywords(self) -> set[str]:
        return set(keywords(self.text))

    @cached_property
    def numbers(self) -> set[float]:
        return {*numbers.stated_numbers(self.said), *self._numbers_seen, *self._conversions}

    def has_id_number(self, number: float, other_labels: set[str]) -> bool:
        """A number that the user gave as a rank, or for something else ("floor 3"), is no id."""
        labels = "|".join(map(re.escape, [*other_labels, "top"]))
        plain = re.sub(rf"\b(?:{labels})[ -]#?\d+|\d+(?:st|nd|rd|th)\b", " ", numbers.in_digits(self.said))
        return numbers.is_among(number, {*map(abs, numbers.written_numbers(plain)), *self._numbers_seen})

    @cached_property
    def _numbers_seen(self) -> set[float]:
        # The pieces of a date in a result would vouch for most small numbers.
        undated = re.sub(r"\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d)?)?", " ", self.seen)
        return set(numbers.written_numbers(undated))

    @cached_property
    def _conversions(self) -> set[float]:
        return set().union(
            *(units.converted_numbers(request.text) | self._lengths(request) for request in self._requests)
        )

    def _lengths(self, request: Request) -> set[float]:
        spans = dates.spans(request.text, datetime.fromisoformat(request.sent_at))
        return units.converted_numbers(", ".join(spans.values()))

    def quotes(self, value: str) -> bool:
        """Whether the value stands in a source as a whole, not as a piece of a longer id or address."""
        wanted = re.escape(" ".join(fold(value).split()))
        before, after = r"(?<![a-z0-9])", r"(?![a-z0-9])"
        if re.search(r"[\d@]", value):
            before, after = before + r"(?<![a-z0-9][.@])", after + r"(?![-.@][a-z0-9])"
        return bool(re.search(before + wanted + after, self._folded))

    def has_phone_number(self, value: str) -> bool:
        """The same digits however they are spaced. A country code that nobody gave is invented."""
        digits = re.sub(r"\D", "", value)
        written = re.findall(r"\d[\d ().-]{5,24}\d", self.text)
        return any(re.sub(r"\D", "", number) == digits for number in written)

    def has_day(self, day: date) -> bool:
        return day in self.days or day.isoformat() in self.text or dates.names_a_vague_day(self.request)

    def has_time(self, moment: time) -> bool:
        return moment.replace(second=0, microsecond=0) in self.times

    def moment_of(self, timestamp: int) -> datetime:
        """A Unix time on the user's clock."""
        zone = datetime.fromisoformat(self._requests[-1].sent_at).tzinfo if self._requests else None
        return datetime.fromtimestamp(timestamp, zone)

    @cached_property
    def _mentions(self) -> list[dates.Mention]:
        return [
            mention
            for request in self._requests
            for mention in dates.day_mentions(request.text, datetime.fromisoformat(request.sent_at))
        ]

    @cached_property
    def days(self) -> set[date]:
        days = {day for mention in self._mentions for day in mention.days}
        for request in self._requests[-1:]:
            now = datetime.fromisoformat(request.sent_at)
            days |= {day for mention in dates.day_mentions(self.seen, now) for day in mention.days}
            if dates.mentioned_times(request.text) and not any(
                dates.day_mentions(recent.text, now) for recent in self._requests[-2:]
            ):
                days |= {now.date(), now.date() + timedelta(1)}
            days |= {moment.date() for moment in dates.moved(request.text, self.seen).values()}
            lengths = re.findall(r"\b(\d{1,3}) (?:day|night)", numbers.in_digits(request.text))
            days |= {
                day + timedelta(int(length))
                for day in days
                for length in lengths[:_MOST_DURATIONS]
                if day.year < 9000
            }
        return days

    @cached_property
    def times(self) -> set[time]:
        times = dates.mentioned_times(self.text)
        times |= {mention.at.replace(second=0, microsecond=0) for mention in self._mentions if mention.at}
        times |= {moment.time() for moment in dates.moved(self.request, self.seen).values()}
        spans = re.findall(r"\b(\d{1,3}(?:\.\d+)?|an)[ -](hour|min)", numbers.in_digits(self.request))
        minutes = [float(n if n != "an" else 1) * (60 if unit == "hour" else 1) for n, unit in spans]
        return times | {
            (datetime.combine(date(2000, 1, 1), start) + timedelta(minutes=sign * length)).time()
            for start in times
            for length in minutes[:_MOST_DURATIONS]
            for sign in (1, -1)
        }


def _unechoed(failure: Step) -> str:
    """An error that repeats a value does not vouch for it."""
    text = failure.observation
    for value in scalars(failure.arguments):
        text = text.replace(str(value), " ") if len(str(value)) > 2 else text
    return text
