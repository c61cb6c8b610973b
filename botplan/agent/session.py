"""One turn's access to its models and deps: it counts what the models cost and knows when to stop."""

import threading
import time
from collections.abc import Generator
from dataclasses import replace
from typing import Any

from botplan.agent.tracing import model_span
from botplan.core.usage import Usage
from botplan.engines.engine import Completion, Engine, Prompt, Reading
from botplan.engines.typed import Generated, generate_value


class Session:
    def __init__(self, seconds: float, cancel: threading.Event | None, deps: Any = None) -> None:
        self.deps = deps
        self._cancel = cancel or threading.Event()
        self._started = time.monotonic()
        self._deadline = self._started + seconds
        self._usage = Usage()

    @property
    def usage(self) -> Usage:
        return replace(self._usage, seconds=time.monotonic() - self._started)

    @property
    def cancelled(self) -> bool:
        return self._cancel.is_set()

    def should_stop(self) -> bool:
        return self.cancelled or time.monotonic() > self._deadline

    def extend(self, seconds: float) -> None:
        self._deadline += seconds

    def charge(self, usage: Usage) -> None:
        self._usage += usage

    def stream(self, engine: Engine, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        with model_span(engine, prompt) as span:
            completion = yield from span.around(engine.stream(replace(prompt, should_stop=self.should_stop)))
            span.set_completion(completion)
        self.charge(completion.usage)
        return completion

    def generate(self, engine: Engine, prompt: Prompt, output: Any) -> Generated:
        with model_span(engine, prompt) as span, span.current():
            generated = generate_value(engine, replace(prompt, should_stop=self.should_stop), output)
            span.set_completion(Completion(generated.text, usage=generated.usage))
        self.charge(generated.usage)
        return generated

    def ask(self, engine: Engine, prompt: Prompt) -> Generator[Reading, None, Completion]:
        """Like `stream`, for text that the user does not see."""
        stream = self.stream(engine, prompt)
        try:
            while True:
                item = next(stream)
                if isinstance(item, Reading):
                    yield item
        except StopIteration as end:
            completion: Completion = end.value
            return completion
        finally:
            stream.close()
