"""A line for each case on stderr, with the time left. It reads the same in a terminal and in a log."""

import sys
import time

from botplan.bench.results import CaseRecord
from botplan.bench.suite import Item
from botplan.core.text import printable


class Progress:
    def __init__(self, cases_to_run: int) -> None:
        self._left = cases_to_run
        self._durations: list[float] = []
        self._last_end = time.monotonic()
        self._done = self._total = 0

    def start(self, label: str, done: int, total: int) -> None:
        self._done, self._total = done, total
        self._durations = self._durations[-3:]  # another model has another speed
        self.note(f"{label}: {total - done} to run" + (f", {done} already done" if done else ""))

    def advance(self, item: Item, record: CaseRecord) -> None:
        now = time.monotonic()
        self._durations.append(now - self._last_end)
        self._last_end = now
        self._done += 1
        self._left -= 1
        verdict = "error" if record.outcome is None else "pass" if record.outcome.passed else "fail"
        count = f"{self._done:>{len(str(self._total))}}/{self._total}"
        line = f"  {count} {verdict:5} {record.seconds:6.1f} s  {item.id}"
        if self._left > 0:
            line += f"  (about {_spell(self._left * sum(self._durations) / len(self._durations))} left)"
        self.note(line + (f"\n    {record.error}" if record.error else ""))

    def give_up(self, reason: str) -> None:
        self._left -= self._total - self._done
        self.note(f"  Skipping the rest of this configuration. {reason}")

    def note(self, text: str) -> None:
        print(printable(text), file=sys.stderr, flush=True)


def _spell(seconds: float) -> str:
    minutes = round(seconds / 60)
    if minutes < 2:
        return f"{seconds:.0f} s"
    return f"{minutes} min" if minutes < 60 else f"{minutes // 60} h {minutes % 60} min"
