"""What every engine offers: a prompt in, progress and text out."""

from abc import ABC, abstractmethod
from collections.abc import Generator, Sequence
from typing import Any, TypeVar

from botplan.engines.prompts import Completion, Message, Prompt, Reading, ToolCall

__all__ = ["Completion", "Engine", "Message", "Prompt", "Reading", "ToolCall", "outcome_of"]

_Outcome = TypeVar("_Outcome")


def outcome_of(work: Generator[Reading | str, None, _Outcome]) -> _Outcome:
    """Run a stream to its end, and give what it returns."""
    while True:
        try:
            next(work)
        except StopIteration as end:
            outcome: _Outcome = end.value
            return outcome


class Engine(ABC):
    """A loaded model. Engines are safe to share between threads: their work is queued."""

    name: str
    context_size: int
    has_logits = False  # whether small questions are cheap and come back with probabilities
    has_native_tools = False  # whether the chat template has a tool format of its own
    can_call = False  # whether it can be held to `Calls`
    is_tuned = False  # whether it was trained on the planner's prompt, and so needs no demonstrations

    @abstractmethod
    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        """Yield progress, then text in whole characters. Raises CancelledError once `should_stop` holds."""

    @abstractmethod
    def count_tokens(self, text: str) -> int: ...

    def complete(self, prompt: Prompt) -> Completion:
        return outcome_of(self.stream(prompt))

    def generate(
        self,
        prompt: str,
        output: Any = None,
        *,
        instructions: str = "",
        max_tokens: int = 1024,
        temperature: float = 0.0,
        top_p: float | None = None,
        top_k: int | None = None,
        seed: int = 0,
        think_tokens: int = 0,
    ) -> Any:
        """Return text or, given a JSON Schema, Python type or outlines term, a valid parsed value."""
        from botplan.engines.typed import generate_value

        system = [Message("system", instructions)] if instructions else []
        request = Prompt(
            [*system, Message("user", prompt)],
            max_tokens=max_tokens,
            temperature=temperature,
            top_p=top_p,
            top_k=top_k,
            seed=seed,
            think_tokens=think_tokens,
            checkpoints=((0, len(instructions)),) if instructions else (),
        )
        if output is None:
            return self.complete(request).text.strip()
        return generate_value(self, request, output).value

    def remember(self, messages: Sequence[Message]) -> None:  # noqa: B027
        """Keep what was read of this conversation for a later process, where the engine can."""

    def close(self) -> None:  # noqa: B027
        """Free the model's memory."""
