"""Choosing tokens from logits, and turning them into streamed text."""

import codecs
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from botplan.core.errors import EngineError
from botplan.core.text import shorten
from botplan.engines.constraints import Constraint
from botplan.engines.llama_context import Logits
from botplan.engines.prompts import Adjustments
from botplan.engines.vocabulary import Vocabulary

_COLDEST = 1e-6  # below it, scores would overflow


def softmax(logits: Logits) -> Logits:
    weights = np.exp(logits - logits.max())
    shares: Logits = weights / weights.sum()
    return shares


@dataclass(frozen=True)
class Chance:
    """How freely tokens are drawn. The cuts apply after the temperature, as in transformers."""

    temperature: float = 0.0
    seed: int = 0
    top_p: float = 1.0
    top_k: int = 0
    adjustments: Adjustments = field(default_factory=Adjustments)

    def adjust(self, logits: Logits, counts: Mapping[int, int]) -> None:
        """`counts` are those of the tokens written so far."""
        wanted, written = self.adjustments, list(counts)
        scores, factor = logits[written], wanted.repeat_penalty
        penalties = np.array([*counts.values()]) * wanted.frequency_penalty + wanted.presence_penalty
        logits[written] = np.where(scores > 0, scores / factor, scores * factor) - penalties
        for token, bias in wanted.logit_bias.items():
            logits[token : token + 1] += bias

    def candidates(self, scores: Logits) -> NDArray[np.intp]:
        """The tokens that the cuts leave, found without sorting the whole vocabulary."""
        kept = np.flatnonzero(scores > -np.inf)
        if self.adjustments.min_p:
            kept = np.flatnonzero(scores >= scores.max() + np.log(self.adjustments.min_p))
        if 0 < self.top_k < len(kept):
            kept = kept[np.argpartition(scores[kept], -self.top_k)[-self.top_k :]]
        if self.top_p < 1:
            shares = softmax(scores[kept])
            likely = np.flatnonzero(shares >= (1 - self.top_p) / len(kept))  # the rest add up to too little
            ranked = likely[np.argsort(-shares[likely])]
            kept = kept[ranked[: np.searchsorted(np.cumsum(shares[ranked]), self.top_p) + 1]]
        return kept


@dataclass(frozen=True)
class Compiled:
    """A grammar for an `LLMatcher`. `label` names its owner in errors."""

    grammar: str
    label: str


_LINE_ENDS: "WeakKeyDictionary[Vocabulary, NDArray[np.intp]]" = WeakKeyDictionary()


def _line_ends(vocabulary: Vocabulary) -> NDArray[np.intp]:
    """The tokens that end a line, such as `"}\\n`, above those that spell the same without the line end.

    Where a grammar forbids the first, the second gets its probability. Otherwise a model that means to
    stop could only go on, and would pad a string or invent another argument.
    """
    if vocabulary not in _LINE_ENDS:
        tokens = {spelling: token for token, spelling in enumerate(vocabulary.spellings) if spelling}
        ending = ((token, text.rstrip(b"\r\n")) for text, token in tokens.items() if text.endswith(b"\n"))
        pairs = [(token, tokens[bare]) for token, bare in ending if bare in tokens]
        _LINE_ENDS[vocabulary] = np.array(pairs, np.intp).reshape(-1, 2).T
    return _LINE_ENDS[vocabulary]


class Sampler:
    """Picks the next token among those that the constraint allows. Without one, any but `banned`.

    A `decisive` token is never left to chance: it is taken when it is the likeliest, and only then.
    """

    def __init__(
        self,
        vocabulary: Vocabulary,
        constraint: Constraint | Compiled | None,
        banned: Iterable[int],
        chance: Chance,
        decisive: Iterable[int] = (),
    ) -> None:
        self._banned = np.fromiter(banned, np.int64)
        self._decisive = list(decisive)
        self._chance = chance
        self._random = np.random.default_rng(abs(chance.seed))
        self._counts: Counter[int] = Counter()
        self._is_adjusted = constraint is None and bool(chance.adjustments.given)
        self._matcher = None
        self.probability = 1.0  # of the latest token, among those that the constraint allowed
        if constraint is not None:
            from llguidance import LLMatcher

            from botplan.engines.grammar import compile_constraint

            grammar = (
                constraint.grammar if isinstance(constraint, Compiled) else compile_constraint(constraint)
            )
            self._matcher = LLMatcher(vocabulary.grammar_tokenizer, grammar, log_level=0)
            self._line_ends = _line_ends(vocabulary)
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
        if self._is_adjusted:
            self._chance.adjust(logits, self._counts)
        logits[self._banned] = -np.inf
        if self._matcher is not None:
            is_masked = np.frombuffer(self._matcher.compute_logit_bias(), np.uint8)[: len(logits)] == 0
            ending, bare = self._line_ends[:, is_masked[self._line_ends[0]]]
            np.logaddexp.at(logits, bare, logits[ending])
            logits[is_masked] = -np.inf
        token = int(logits.argmax())
        if self._chance.temperature > 0 and token not in self._decisive and np.isfinite(logits[token]):
            logits[self._decisive] = -np.inf
            token = self._draw((logits - logits[token]) / max(self._chance.temperature, _COLDEST))
        if self._matcher is not None:
            self.probability = float(softmax(logits)[token])
            self._matcher.consume_token(token)
            self._check()
        self._counts[token] += 1
        return token

    def _draw(self, scores: Logits) -> int:
        kept = self._chance.candidates(scores)
        return int(kept[(scores[kept] + self._random.gumbel(size=len(kept))).argmax()])

    def _check(self) -> None:
        # A matcher in error also reports that it has stopped, which would pass for a finish.
        if self._matcher is not None and self._matcher.is_error():
            reason = shorten(self._matcher.get_error().partition("\n")[0], 300)
            raise EngineError(f"The grammar of {self._label} failed while decoding: {reason}")


class TextStream:
    """Bytes in, whole characters out, holding back what may be the start of a stop string."""

    def __init__(self, stops: Iterable[str]) -> None:
        self._stops = [stop for stop in stops if stop]
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._held = ""
        self.text = ""
        self.stopped = ""  # by this stop string

    def add(self, data: bytes) -> str:
        pending = self._held + self._decoder.decode(data)
        hits = [(pending.index(stop), stop) for stop in self._stops if stop in pending]
        if hits:
            position, self.stopped = min(hits)
            return self._release(pending[:position], position)
        overlaps = (n for stop in self._stops for n in range(1, len(stop)) if pending.endswith(stop[:n]))
        return self._release(pending, len(pending) - max(overlaps, default=0))

    def flush(self) -> str:
        return self._release(self._held, len(self._held))

    def _release(self, pending: str, length: int) -> str:
        released, self._held = pending[:length], pending[length:]
        self.text += released
        return released
