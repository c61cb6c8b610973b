"""Holding a reply to the request's `stop` and `max_tokens` as it streams."""

from bisect import bisect_right
from collections.abc import Callable, Sequence


class Clipper:
    """`text` is all that was let through. No space ends it, or starts it unless `keeps_space`."""

    def __init__(
        self,
        stops: Sequence[str],
        most_tokens: int | None,
        count: Callable[[str], int],
        keeps_space: bool = False,
    ) -> None:
        self._keeps_space = keeps_space
        self._stops = [stop for stop in stops if stop]
        self._most_tokens = most_tokens
        self._count = count
        self._seen = ""
        self.text = ""
        self.is_stopped = False
        self.is_cut = False

    @property
    def has_begun(self) -> bool:
        return bool(self._seen)

    def add(self, piece: str, is_last: bool = False) -> str:
        """What can be sent now. Text that may be the start of a stop sequence waits for the next piece."""
        if self.is_stopped or self.is_cut:
            return ""
        seen = self._seen = self._seen + piece
        stops_at = [at for stop in self._stops if (at := seen.find(stop, len(self.text))) >= 0]
        end = min(stops_at, default=len(seen))
        if self._most_tokens is not None and self._count(seen[:end].strip()) > self._most_tokens:
            lengths = range(1, end + 1)
            end = bisect_right(lengths, self._most_tokens, key=lambda n: self._count(seen[:n].strip()))
            self.is_cut = True
        elif stops_at:
            self.is_stopped = True
        elif not is_last:
            end -= self._undecided(seen)
        sent, ready = len(self.text), seen[:end].rstrip()
        if ready and not sent and not self._keeps_space:
            ready = ready.lstrip()
            self._seen = seen.lstrip()
        self.text += ready[sent:]
        return ready[sent:]

    def _undecided(self, seen: str) -> int:
        lengths = (n for stop in self._stops for n in range(1, len(stop)) if seen.endswith(stop[:n]))
        return max(lengths, default=0)
