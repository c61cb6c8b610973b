"""OpenTelemetry spans for runs, model calls and tools, named by the GenAI semantic conventions."""

import os
import sys
from collections.abc import Generator, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

from botplan import __version__
from botplan.core.errors import CancelledError
from botplan.core.secrets import for_logging
from botplan.core.text import to_json
from botplan.core.usage import Usage
from botplan.engines.engine import Completion, Engine, Message, Prompt

if TYPE_CHECKING:
    from opentelemetry import trace

_Item = TypeVar("_Item")
_Outcome = TypeVar("_Outcome")
_CAPTURE = "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT"


class Span:
    """Does nothing where no span is behind it."""

    def __init__(self, span: "trace.Span | None" = None) -> None:
        self._span = span
        is_asked = os.environ.get(_CAPTURE, "").lower() in ("true", "span_only", "span_and_event")
        self._has_contents = is_asked and span is not None and span.is_recording()

    def current(self) -> AbstractContextManager[object]:
        if self._span is None:
            return nullcontext()
        from opentelemetry.trace import use_span

        # An exception's message is content.
        return use_span(self._span, record_exception=False, set_status_on_exception=False)

    def around(self, work: Generator[_Item, None, _Outcome]) -> Generator[_Item, None, _Outcome]:
        """Current only while `work` runs: its consumer has spans of its own, and may change threads."""
        if self._span is None:
            return (yield from work)
        try:
            while True:
                with self.current():
                    item = next(work)
                yield item
        except StopIteration as end:
            outcome: _Outcome = end.value
            return outcome
        except GeneratorExit:
            with self.current():
                work.close()
            raise

    def set(self, attributes: Mapping[str, Any]) -> None:
        if self._span:
            self._span.set_attributes(attributes)

    def set_content(self, name: str, value: Any) -> None:
        if self._has_contents:
            self.set({name: to_json(for_logging(value))})

    def set_messages(self, name: str, *messages: Message, **more: str) -> None:
        if self._has_contents:
            self.set_content(name, [{"role": m.role, "parts": _parts(m), **more} for m in messages])

    def set_usage(self, usage: Usage) -> None:
        self.set(
            {
                "gen_ai.usage.input_tokens": usage.tokens_read + usage.tokens_cached,
                "gen_ai.usage.cache_read.input_tokens": usage.tokens_cached,
                "gen_ai.usage.output_tokens": usage.tokens_generated,
            }
        )

    def set_completion(self, completion: Completion) -> None:
        self.set_usage(completion.usage)
        self.set({"gen_ai.response.finish_reasons": [completion.finish]})
        written = Message("assistant", completion.text, completion.calls)
        self.set_messages("gen_ai.output.messages", written, finish_reason=completion.finish)

    def fail(self, kind: str) -> None:
        if self._span:
            from opentelemetry.trace import StatusCode

            self._span.set_attribute("error.type", kind)
            self._span.set_status(StatusCode.ERROR)


def run_span(engine: Engine) -> AbstractContextManager[Span]:
    return _span("invoke_agent", "", _model(engine))


@contextmanager
def model_span(engine: Engine, prompt: Prompt) -> Iterator[Span]:
    request = {
        "gen_ai.request.max_tokens": prompt.max_tokens,
        "gen_ai.request.temperature": prompt.temperature,
        "botplan.role": prompt.role,
    }
    with _span("chat", engine.name, _model(engine) | request, is_client=not engine.has_logits) as span:
        begun = [Message("assistant", prompt.prefill)] if prompt.prefill else []
        span.set_messages("gen_ai.input.messages", *prompt.messages, *begun)
        yield span


def tool_span(name: str) -> AbstractContextManager[Span]:
    return _span("execute_tool", name, {"gen_ai.tool.name": name, "gen_ai.tool.type": "function"})


@contextmanager
def _span(
    operation: str, subject: str, attributes: dict[str, Any], is_client: bool = False
) -> Iterator[Span]:
    if "opentelemetry.trace" not in sys.modules:  # an application that collects spans has imported it
        yield Span()
        return
    from opentelemetry import trace

    started = trace.get_tracer("botplan", __version__).start_span(
        f"{operation} {subject}".strip(),
        kind=trace.SpanKind.CLIENT if is_client else trace.SpanKind.INTERNAL,
        attributes={"gen_ai.operation.name": operation, **attributes},
    )
    span = Span(started)
    try:
        yield span
    except BaseException as error:
        if not isinstance(error, CancelledError | GeneratorExit | KeyboardInterrupt):
            span.fail(type(error).__qualname__)
        raise
    finally:
        started.end()


def _model(engine: Engine) -> dict[str, Any]:
    return {"gen_ai.provider.name": "botplan", "gen_ai.request.model": engine.name}


def _parts(message: Message) -> list[dict[str, Any]]:
    if message.role == "tool":
        return [{"type": "tool_call_response", "response": message.content}]
    calls = [{"type": "tool_call", "name": call.name, "arguments": call.arguments} for call in message.calls]
    return [{"type": "text", "content": message.content}, *calls] if message.content else calls
