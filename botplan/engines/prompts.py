"""What goes into an engine, and what comes out."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from botplan.core.errors import BotplanError
from botplan.core.usage import Usage
from botplan.engines.constraints import Calls, Constraint


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Adjustments:
    """Changes to the scores of free text's tokens, named as in OpenAI's and llama-server's requests."""

    frequency_penalty: float = 0.0
    presence_penalty: float = 0.0
    repeat_penalty: float = 1.0
    min_p: float = 0.0
    logit_bias: Mapping[int, float] = field(default_factory=dict)

    @property
    def given(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if value != getattr(Adjustments(), name)}


# Recordings know a prompt by its repr. So fields added since the first release stay out of it.
@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = field(default=(), repr=False)  # one "tool" message follows for each


@dataclass(frozen=True)
class Prompt:
    """An optional system message, then user and assistant turns in alternation, ending with the user's."""

    messages: Sequence[Message]
    prefill: str = ""  # the start of the assistant's turn; the output continues it
    constraint: Constraint | Calls | None = None
    max_tokens: int = 256
    stop: tuple[str, ...] = ()
    temperature: float = 0.0
    seed: int = 0
    think_tokens: int = 0  # free thinking allowed before the output
    # Where fixed text ends, as (message index, character offset). What precedes each is kept on disk.
    checkpoints: tuple[tuple[int, int], ...] = ()
    # OpenAI-style definitions for the model's own tool format; needs `Engine.has_native_tools`.
    native_tools: Sequence[Mapping[str, Any]] = ()
    role: str = "generate"  # who is asking: planner, translator, responder...
    should_stop: Callable[[], bool] = lambda: False
    # These cut the choice of tokens when `temperature` is above 0. None: what the model's makers advise.
    top_p: float | None = field(default=None, repr=False)
    top_k: int | None = field(default=None, repr=False)  # 0: no cut
    adjustments: Adjustments = field(default=Adjustments(), repr=False)
    # False keeps today's date out of a template's own header, for prompts that state it themselves.
    dated: bool = field(default=True, repr=False)

    def __post_init__(self) -> None:
        if self.top_p is not None and not (isinstance(self.top_p, int | float) and 0 < self.top_p <= 1):
            raise BotplanError(f"top_p must be a number above 0 and at most 1, not {self.top_p!r}.")
        if self.top_k is not None and not (isinstance(self.top_k, int) and self.top_k >= 0):
            raise BotplanError(f"top_k must be a whole number, at least 0, not {self.top_k!r}.")
        if isinstance(calls := self.constraint, Calls) and (
            calls.most < 1 or (calls.required and not calls.schemas)
        ):
            raise BotplanError("Calls needs `most` to be at least 1, and a tool where a call is required.")


@dataclass(frozen=True)
class Reading:
    """Progress through the part of a prompt that was not cached."""

    done: int
    total: int


@dataclass(frozen=True)
class Completion:
    text: str
    finish: Literal["stop", "length"] = "stop"
    usage: Usage = field(default_factory=Usage)
    probabilities: Mapping[str, float] = field(default_factory=dict)  # of each option, under a Choice
    calls: tuple[ToolCall, ...] = ()  # under Calls; they are not part of `text`
    # Under a grammar: where in `text` each token that the model chose begins, and its probability.
    token_probabilities: Sequence[tuple[int, float]] = field(default=(), compare=False, repr=False)
