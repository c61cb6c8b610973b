"""Bringing the model's state to a wanted run of tokens while reading as few of them as possible."""

from collections.abc import Sequence

from botplan.engines.llama_context import LlamaContext, Logits, State
from botplan.engines.prefix_store import DiskStore, MemoryStore, Span

_WORTH_KEEPING = 16  # fewer tokens than this are read about as fast as they are restored


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    low, high = 0, min(len(first), len(second))
    first, second = tuple(first[:high]), tuple(second[:high])
    if first == second:
        return high
    while high - low > 1:
        middle = (low + high) // 2
        low, high = (middle, high) if first[low:middle] == second[low:middle] else (low, middle)
    return low


class PrefixCache:
    """The live sequence, backed by stored spans."""

    def __init__(self, context: LlamaContext, memory: MemoryStore, disk: DiskStore) -> None:
        self._context = context
        self._memory = memory
        self._disk = disk
        self.tokens: list[int] = []

    def seek(self, target: Sequence[int]) -> int:
        """Make the live sequence the longest known prefix of `target`, and return its length."""
        if self._context.length() != len(self.tokens):  # an interrupt fell between the two
            self._truncate(min(self._context.length(), len(self.tokens)))
        shared = shared_length(self.tokens, target)
        if shared < len(self.tokens):
            if self._context.rewindable and len(self.tokens) - shared >= _WORTH_KEEPING:
                self._save(self._memory, shared, len(self.tokens))
            self._truncate(shared)
        tried: set[Span] = set()
        while len(target) - len(self.tokens) >= _WORTH_KEEPING and (found := self._best_span(target, tried)):
            store, span, useful = found
            tried.add(span)
            state = store.load(span)
            if state is None or not self._restore(span, state, useful):
                store.discard(span)
        return len(self.tokens)

    def read(self, tokens: Sequence[int], want_logits: bool) -> Logits | None:
        logits = self._context.decode(tokens, len(self.tokens), want_logits)
        self.tokens += tokens
        return logits

    def snapshot(self) -> None:
        """Make the present state one that can be returned to, for models that cannot rewind."""
        self._save(self._memory, 0, len(self.tokens))

    def persist(self, length: int) -> None:
        """Make sure that the first `length` live tokens are on disk."""
        if not self._disk.writable or length > len(self.tokens):
            return
        wanted = tuple(self.tokens[:length])
        stored = 0
        for span in sorted(self._disk.spans(), key=lambda span: span.start):
            if span.start <= stored < len(span.tokens) and span.tokens == wanted[: len(span.tokens)]:
                self._disk.touch(span)
                stored = len(span.tokens)
        if length - stored < _WORTH_KEEPING:
            return
        if self._context.rewindable:
            self._save(self._disk, stored, length)
        elif length == len(self.tokens):
            self._save(self._disk, 0, length)

    def _save(self, store: MemoryStore | DiskStore, start: int, end: int) -> None:
        store.save(Span(start, tuple(self.tokens[:end])), self._context.export_state(start, end))

    def _best_span(
        self, target: Sequence[int], tried: set[Span]
    ) -> tuple[MemoryStore | DiskStore, Span, int] | None:
        best, to_beat = None, len(self.tokens) + _WORTH_KEEPING - 1
        for store in (self._memory, self._disk):
            for span in store.spans():
                if span.start > len(self.tokens) or len(span.tokens) <= to_beat:
                    continue
                useful = shared_length(span.tokens, target)
                whole = useful == len(span.tokens)
                if useful > to_beat and (whole or self._context.rewindable) and span not in tried:
                    best, to_beat = (store, span, useful), useful
        return best

    def _restore(self, span: Span, state: State, useful: int) -> bool:
        self._truncate(span.start)
        if len(self.tokens) != span.start or not self._context.import_state(state):
            self._truncate(len(self.tokens))
            return False
        self.tokens = list(span.tokens)
        if useful < len(self.tokens):
            self._truncate(useful)
        return True

    def _truncate(self, length: int) -> None:
        if not self._context.truncate(length):
            self._context.truncate(0)
            length = 0
        del self.tokens[length:]
