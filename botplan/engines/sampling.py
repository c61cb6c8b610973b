"""Choosing tokens from logits, and turning them into streamed text."""

import codecs
from collections.abc import Iterable

import numpy as np

from botplan.core.errors import EngineError
from botplan.engines.constraints import Constraint
from botplan.engines.llama_context import Logits
from botplan.engines.vocabulary import Vocabulary


def softmax(logits: Logits) -> Logits:
    weights = np.exp(logits - logits.max())
    shares: Logits = weights / weights.sum()
    return shares


class Sampler:
    """Picks the next token among those that the constraint allows. Without one, any but `banned`."""

    def __init__(
        self,
        vocabulary: Vocabulary,
        constraint: Constraint | None,
        banned: Iterable[int],
        temperature: float,
        seed: int,
    ) -> None:
        self._banned = np.fromiter(banned, np.int64)
        self._temperature = temperature
        self._random = np.random.default_rng(abs(seed))
        self._matcher = None
        if constraint is not None:
            from llguidance import LLMatcher

            from botplan.engines.grammar import compile_constraint

            self._matcher = LLMatcher(
                vocabulary.grammar_tokenizer, compile_constraint(constraint), log_level=0
            )
            self._label = getattr(constraint, "label", "output")
            self._check()

    @property
    def finished(self) -> bool:
        return self._matcher is not None and self._matcher.is_stopped()

    def forced(self, most: int) -> list[int]:
        """Accept the tokens that the grammar leaves no choice about."""
        if self._matcher is None or self.finished:
            return []
        tokens = self._matcher.compute_ff_tokens()[:most]
        self._matcher.consume_tokens(tokens)
        self._check()
        return tokens

    def sample(self, logits: Logits) -> int:
        logits[self._banned] = -np.inf
        if self._matcher is not None:
            logits[np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: len(logits)] == 0] = -np.inf
        if self._temperature > 0:
            logits = logits / self._temperature + self._random.gumbel(size=len(logits)).astype(np.float32)
        token = int(logits.argmax())
        if self._matcher is not None:
            self._matcher.consume_token(token)
            self._check()
        return token

    def _check(self) -> None:
        # A matcher in error also reports that it has stopped, which would pass for a finish.
        if self._matcher is not None and self._matcher.is_error():
            reason = self._matcher.get_error().partition("\n")[0]
            raise EngineError(f"The grammar of {self._label} failed while decoding: {reason}")


class TextStream:
    """Bytes in, whole characters out, holding back what may be the start of a stop string."""

    def __init__(self, stops: Iterable[str]) -> None:
        self._stops = [stop for stop in stops if stop]
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""
        self.text = ""
        self.stopped = False

    def add(self, data: bytes) -> str:
        pending = self._held + self._decoder.decode(data)
        hits = [pending.index(stop) for stop in self._stops if stop in pending]
        if hits:
            self.stopped = True
            return self._release(pending[: min(hits)], min(hits))
        overlaps = (n for stop in self._stops for n in range(1, len(stop)) if pending.endswith(stop[:n]))
        return self._release(pending, len(pending) - max(overlaps, default=0))

    def flush(self) -> str:
        return self._release(self._held, len(self._held))

    def _release(self, pending: str, length: int) -> str:
        released, self._held = pending[:length], pending[length:]
        self.text += released
        return released
