"""The local engine: our own decode loop over llama.cpp."""

import time
import warnings
from collections import Counter
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from botplan.core.errors import CancelledError, ContextOverflowError, ModelError
from botplan.core.settings import Settings
from botplan.core.usage import Usage
from botplan.engines.calling import Calling, is_writable
from botplan.engines.constraints import Calls, Choice
from botplan.engines.engine import Completion, Engine, Message, Prompt, Reading
from botplan.engines.llama_context import LlamaContext, Logits
from botplan.engines.prefix_cache import PrefixCache, shared_length
from botplan.engines.prefix_store import DiskStore, MemoryStore
from botplan.engines.recommended import recommended_cuts
from botplan.engines.sampling import Chance, Sampler, TextStream, softmax
from botplan.engines.template import ChatFormat, Piece, Style
from botplan.engines.turnstile import Turnstile
from botplan.engines.vocabulary import Vocabulary
from botplan.models.tuned import require_current_prompt

_MEGABYTE = 1 << 20
_MOST_EXPANSIONS = 32
_LONGEST_TOKEN = 64  # characters; a longer prompt than this many a token is refused without tokenizing


@dataclass
class _Job:
    """One completion's tokens so far, and where on the way its state is to be kept."""

    tokens: list[int]
    should_stop: Callable[[], bool]
    checkpoints: list[int] = field(default_factory=list)
    snapshots: set[int] = field(default_factory=set)
    cached: int | None = None
    probabilities: list[tuple[int, float]] = field(default_factory=list)


class LlamaEngine(Engine):
    has_logits = True

    def __init__(self, path: Path, name: str, settings: Settings, cache_folder: Path) -> None:
        self.name = name
        self.path = path
        self._context = LlamaContext(path, settings.context_size, settings.threads, settings.gpu_layers)
        self.context_size = self._context.size
        if version := self._context.prompt_version:
            require_current_prompt(version, path)
            self.is_tuned = True
        self._vocabulary = vocabulary = Vocabulary(self._context.model)
        self._format = ChatFormat.from_template(
            self._context.chat_template,
            vocabulary.spell(vocabulary.bos),
            vocabulary.spell(vocabulary.eos),
            vocabulary.special_by_spelling,
        )
        self._text_ends = [] if vocabulary.end_turns_at(self._format.turn_end) else [self._format.end_marker]
        if self._format.thinking.is_always_on:
            self._text_ends.append(self._format.thinking.markers.around_answer[1])
        self.has_native_tools = self._format.has_native_tools
        self.can_call = is_writable(self._format.calls, vocabulary)
        self._top_p, self._top_k = recommended_cuts(self._context.model, name)
        self._cache = PrefixCache(
            self._context,
            MemoryStore(settings.memory_cache_mb * _MEGABYTE),
            DiskStore(cache_folder, self._context.identity, settings.disk_cache_mb * _MEGABYTE),
        )
        self._turnstile = Turnstile()
        self._last_output: list[int] = []
        self._last_style = Style()

    @property
    def native_seconds(self) -> float:
        """Time spent inside llama.cpp so far."""
        return self._context.native_seconds

    def count_tokens(self, text: str) -> int:
        self._require_open()
        return len(self._vocabulary.continuation(text))

    def tokens_of(self, prompt: Prompt, output: str) -> tuple[list[int], list[int]]:
        """What the model reads for a prompt without thinking or native tools, and what spells `output`."""
        self._require_open()
        pieces = [
            *self._format.pieces(prompt.messages, Style(dated=prompt.dated)),
            Piece(prompt.prefill, False),
        ]
        return self._vocabulary.encode(pieces), self._vocabulary.continuation(output)

    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        return self._turnstile.admit(self._run(prompt), prompt.should_stop)

    def remember(self, messages: Sequence[Message]) -> None:
        def persist() -> None:
            self._require_open()
            tokens = self._vocabulary.encode(self._format.pieces(messages, self._last_style))
            self._cache.persist(shared_length(tokens, self._cache.tokens))

        self._exclusively(persist)

    def close(self) -> None:
        self._exclusively(self._context.close)

    def _exclusively(self, action: Callable[[], object]) -> None:
        def work() -> Generator[object, None, None]:
            yield action()

        list(self._turnstile.admit(work(), lambda: False))

    def _require_open(self) -> None:
        if not self._context.close.alive:
            raise ModelError(f"{self.name} was closed. Load it again with load_model.")

    def _run(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        self._require_open()
        started = time.perf_counter()
        spent = Usage()
        if isinstance(prompt.constraint, Calls) and not (self.can_call and prompt.native_tools):
            raise ModelError(
                f"{self.name} has no tool format that botplan can hold it to, or was given no tools. "
                'Use planning="stepwise".'
            )
        self._last_style = style = _style_of(prompt)
        pieces = self._format.pieces(prompt.messages, style)
        if style.thinking:
            pieces, prompt, spent = yield from self._think(pieces, prompt)
        completion = yield from self._complete([*pieces, Piece(prompt.prefill, False)], prompt)
        usage = replace(spent + completion.usage, seconds=time.perf_counter() - started)
        return replace(completion, usage=usage)

    def _think(
        self, pieces: list[Piece], prompt: Prompt
    ) -> Generator[Reading | str, None, tuple[list[Piece], Prompt, Usage]]:
        """The pieces with a closed thought after them, and the prompt for what follows that."""
        if not self._format.thinking.is_own:
            warnings.warn(f"{self.name} was not made for thinking, which may harm its answers.", stacklevel=1)
        markers = self._format.thinking.markers
        thinking = replace(prompt, constraint=None, max_tokens=prompt.think_tokens, stop=(markers.end,))
        thought = yield from self._complete(pieces, thinking, is_thought=True)
        start, end = markers.around_answer
        start = "" if prompt.native_tools else start  # a call does not stand inside an answer
        is_bound = prompt.constraint is not None and not isinstance(prompt.constraint, Calls)
        pieces = [*pieces, Piece(thought.text.rstrip(), False), Piece(markers.closing + start, True)]
        return pieces, prompt if is_bound else replace(prompt, stop=(*prompt.stop, end)), thought.usage

    def _complete(
        self, pieces: list[Piece], prompt: Prompt, is_thought: bool = False
    ) -> Generator[Reading | str, None, Completion]:
        job = self._prepare(pieces, prompt)
        length = len(job.tokens)
        # Tokens generated last time but never fed to the model are counted once, as generated.
        generated_before = shared_length(self._last_output, job.tokens[:-1])
        if isinstance(prompt.constraint, Choice) and prompt.temperature == 0:
            completion = yield from self._choose(job, prompt.constraint.options)
        else:
            completion = yield from self._write(job, prompt, is_thought)
        if job.cached is None:  # nothing was left to the model, so nothing was read
            return replace(completion, usage=Usage(tokens_generated=len(job.tokens) - length))
        cached = min(job.cached, length)
        if self._context.rewindable:
            cached = max(cached, generated_before)
        self._last_output = job.tokens
        return replace(completion, usage=Usage(length - cached, cached, len(job.tokens) - length))

    def _prepare(self, pieces: list[Piece], prompt: Prompt) -> _Job:
        too_long = sum(len(piece.text) for piece in pieces) > self.context_size * _LONGEST_TOKEN
        tokens = [] if too_long else self._vocabulary.encode(pieces)
        if too_long or len(tokens) >= self.context_size:
            raise ContextOverflowError(
                f"The prompt is longer than the context of {self.context_size} tokens. "
                "Shorten it, or raise context_size."
            )
        job = _Job(tokens, prompt.should_stop)
        for index, offset in prompt.checkpoints:
            job.checkpoints.append(self._fixed_length(_fixed_part(pieces, prompt, index, offset), tokens))
        if not self._context.rewindable:
            job.snapshots.add(len(tokens) - 1)
            if self._format.rewrites_last_turn:  # the next prompt will part from this one before its end
                last = max((place for place, piece in enumerate(pieces) if piece.message >= 0), default=0)
                job.snapshots.add(self._fixed_length(pieces[: last + 1], tokens))
        return job

    def _fixed_length(self, fixed: list[Piece], tokens: list[int]) -> int:
        # The last fixed token can merge with what follows, so it does not count.
        return shared_length(self._vocabulary.encode(fixed)[:-1], tokens)

    def _logits(self, job: _Job) -> Generator[Reading, None, Logits]:
        """Read up to the job's last token. The state is checked before each batch: others may have run."""
        first = None
        while True:
            if job.should_stop():
                raise CancelledError
            self._require_open()
            position = self._cache.seek(job.tokens[:-1])
            first = position if first is None else min(first, position)
            if job.cached is None:
                job.cached = position
            while job.checkpoints and job.checkpoints[0] <= position:
                self._cache.persist(job.checkpoints.pop(0))
            if position and position in job.snapshots:
                self._cache.snapshot()
            stops = (*job.checkpoints, *job.snapshots, position + self._context.batch_size, len(job.tokens))
            end = min(stop for stop in stops if stop > position)
            logits = self._cache.read(job.tokens[position:end], want_logits=end == len(job.tokens))
            if logits is not None:
                return logits
            yield Reading(end - first, len(job.tokens) - first)

    def _write(
        self, job: _Job, prompt: Prompt, is_thought: bool
    ) -> Generator[Reading | str, None, Completion]:
        vocabulary, constraint = self._vocabulary, prompt.constraint
        limit = min(len(job.tokens) + prompt.max_tokens, self.context_size)
        if isinstance(constraint, Calls):
            return (yield from self._write_or_call(job, prompt, constraint, limit))
        banned = vocabulary.special - vocabulary.end_tokens
        if is_thought:
            banned -= vocabulary.special_in(prompt.stop[0])
        elif _style_of(prompt).has_raw_turns:
            banned = set()
        sampler = Sampler(vocabulary, constraint, banned, self._chance(prompt))
        text = TextStream(prompt.stop if constraint else (*prompt.stop, *self._text_ends))
        finish = yield from self._decode(job, sampler, text, limit, is_shown=not is_thought)
        return Completion(text.text, finish, token_probabilities=job.probabilities if constraint else ())

    def _write_or_call(
        self, job: _Job, prompt: Prompt, calls: Calls, limit: int
    ) -> Generator[Reading | str, None, Completion]:
        vocabulary, form, start = self._vocabulary, self._format.calls, len(job.tokens)
        assert form is not None
        calling = Calling(calls, form, vocabulary)
        text = TextStream([*prompt.stop, *self._text_ends, *calling.signs])
        if not calls.required:
            banned = vocabulary.special - vocabulary.end_tokens - calling.tokens
            sampler = Sampler(vocabulary, None, banned, self._chance(prompt), decisive=calling.tokens)
            finish = yield from self._decode(job, sampler, text, limit, is_shown=True)
            if text.stopped not in calling.signs:
                return Completion(text.text, finish)
            # The grammar writes the marker again, as the template spells it.
            space = text.stopped.removesuffix(text.stopped.lstrip())
            job.tokens[start:] = vocabulary.continuation(text.text + space)
        written = TextStream(())
        sampler = Sampler(vocabulary, calling.grammar(text.stopped), (), Chance())
        finish = yield from self._decode(job, sampler, written, limit, is_shown=False)
        return Completion(text.text, finish, calls=form.read(written.text, calls.schemas))

    def _decode(
        self, job: _Job, sampler: Sampler, text: TextStream, limit: int, is_shown: bool
    ) -> Generator[Reading | str, None, Literal["stop", "length"]]:
        vocabulary, ended = self._vocabulary, False
        while not (ended or text.stopped or sampler.finished) and len(job.tokens) < limit:
            tokens = sampler.forced(limit - len(job.tokens))
            if not tokens:
                tokens = [sampler.sample((yield from self._logits(job)))]
                job.probabilities.append((len(text.text), sampler.probability))
                ended = tokens[0] in vocabulary.end_tokens
            job.tokens += tokens
            piece = "" if ended else text.add(b"".join(vocabulary.spellings[token] for token in tokens))
            if piece and is_shown:
                yield piece
        if (rest := text.flush()) and is_shown:
            yield rest
        return "stop" if ended or text.stopped or sampler.finished else "length"

    def _chance(self, prompt: Prompt) -> Chance:
        top_p = self._top_p if prompt.top_p is None else prompt.top_p
        top_k = self._top_k if prompt.top_k is None else prompt.top_k
        return Chance(prompt.temperature, prompt.seed, top_p, top_k, prompt.adjustments)

    def _choose(self, job: _Job, options: Sequence[str]) -> Generator[Reading | str, None, Completion]:
        """Find the likeliest option as a whole, exploring the best beginning first.

        Going by the first token alone would turn a model that means "set_light" into a vote for
        "set_timer". Options that were not followed to their end share the probability of their beginning.
        """
        end, start = self._vocabulary.eos, list(job.tokens)
        spelled = {option: tuple(self._vocabulary.continuation(option)) for option in options}
        for option in options:
            if any(other != option and other.startswith(option) for other in options):
                spelled[option] += (end,)
        depth = dict.fromkeys(options, 0)
        likelihood = dict.fromkeys(options, 1.0)
        best = options[0]
        for _ in range(_MOST_EXPANSIONS):
            if len(options) == 1 or depth[best] == len(spelled[best]):
                break
            beginning = spelled[best][: depth[best]]
            job.tokens = [*start, *beginning]
            shares = softmax((yield from self._logits(job)))
            shares[end] = shares[list(self._vocabulary.end_tokens)].sum()
            for option, tokens in spelled.items():
                if depth[option] == len(beginning) < len(tokens) and tokens[: len(beginning)] == beginning:
                    likelihood[option] *= max(float(shares[tokens[len(beginning)]]), 1e-12)
                    depth[option] += 1
            best = max(options, key=likelihood.__getitem__)
        job.tokens = [*start, *spelled[best]]
        yield best
        reached = {option: spelled[option][: depth[option]] for option in options}
        sharing = Counter(reached.values())
        likelihood = {option: likelihood[option] / sharing[reached[option]] for option in options}
        total = sum(likelihood.values())
        return Completion(best, probabilities={option: value / total for option, value in likelihood.items()})


def _style_of(prompt: Prompt) -> Style:
    # Only the benchmark's baseline writes its calls unguarded, and gets them back as markup.
    is_unguarded = bool(prompt.native_tools) and prompt.constraint is None and prompt.role == "native"
    return Style(prompt.think_tokens > 0, prompt.dated, prompt.native_tools, has_raw_turns=is_unguarded)


def _fixed_part(pieces: list[Piece], prompt: Prompt, index: int, offset: int) -> list[Piece]:
    """The pieces up to an offset in a message, or up to a later message that the template puts before it."""
    message = prompt.messages[index]
    if prompt.native_tools and message.role == "system" and offset >= len(message.content):
        index, offset = index + 1, 0  # the list of tools that follows is fixed text too
    for place, piece in enumerate(pieces):
        if piece.message >= index:
            start = message.content[:offset].strip() if piece.message == index else ""
            return [*pieces[:place], Piece(start, False)]
    return pieces
