"""The remote engine: prompts go to a server's chat completions, and nothing that comes back is trusted."""

import time
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from botplan.core.errors import ContextOverflowError, EngineError, ModelError, OutputError
from botplan.core.settings import Settings
from botplan.core.text import shorten, to_json
from botplan.core.usage import Usage
from botplan.engines.constraints import Calls, Choice
from botplan.engines.engine import Completion, Engine, Message, Prompt, Reading, ToolCall, outcome_of
from botplan.engines.remote.checking import Checked, check
from botplan.engines.remote.connection import Events, ServerConnection
from botplan.engines.remote.dialect import Attempt, Dialect, text_constraint
from botplan.engines.remote.discovery import discover, settings_for
from botplan.engines.remote.faults import Fault
from botplan.engines.remote.messages import split_prefill
from botplan.engines.remote.ollama import as_chunk
from botplan.engines.remote.reply import THOUGHT_END, THOUGHT_START, Opening, ServerReply, progress_in
from botplan.engines.remote.tokens import few_tokens, many_tokens
from botplan.engines.remote.tool_calls import ToolFormat
from botplan.engines.sampling import TextStream
from botplan.models.address import Address

REPLY_ATTEMPTS = 3
_CHECKING_ROLES = (
    "planner",
    "translator",
    "observer",
)  # they make more of a faulty value than an error would
_LONGEST_TOKEN = 64  # characters
_ENDLESS_SPACE = 64  # characters; under a schema, some models end with white space and never stop
_SMALLEST_CONTEXT = 256
_ASSUMED_CONTEXT = 4096
_PROBE_WORDS = 200


@dataclass(frozen=True)
class _Answer:
    text: str
    reply: ServerReply
    usage: Usage
    is_cut: bool
    calls: tuple[ToolCall, ...]
    call_fault: str


class RemoteEngine(Engine):
    """Requests from several threads run side by side, and the server queues them as it sees fit."""

    def __init__(self, address: Address, settings: Settings, context_size: int | None = None) -> None:
        if settings.offline and not address.is_loopback:
            raise ModelError(
                f"botplan is offline, and {address.origin} is not a loopback address. "
                "Use a model on this machine, or turn offline off."
            )
        self.settings = settings_for(address, settings.remote)
        self._connection = ServerConnection(address, self.settings)
        asked = context_size or self.settings.context_size
        try:
            address = replace(address, model=self.settings.model)
            self.served = discover(address, self._connection, asked or settings.context_size)
        except BaseException:
            self.close()
            raise
        self.name = self._connection.clean(str(self.served.address))
        self.can_call = self.served.takes_tools is not False and self.served.reads_calls
        sizes = [size for size in (asked, self.served.context_size) if size]
        self.context_size = min(sizes, default=settings.context_size or _ASSUMED_CONTEXT)
        self.native_seconds = 0.0  # spent waiting for the server
        self._dialect = Dialect(self.served)

    @cached_property
    def has_native_tools(self) -> bool:  # type: ignore[override]
        """Found by one small request: a server may refuse tools, or drop them without a word."""
        if self.served.takes_tools is not None:
            return self.served.takes_tools
        schema = {"type": "object", "properties": {}}
        function = {"name": "probe", "description": "word " * _PROBE_WORDS, "parameters": schema}
        tools = [{"type": "function", "function": function}]
        prompt = Prompt([Message("user", "Hello")], max_tokens=16, native_tools=tools)
        try:
            answer = outcome_of(self._request(self._dialect.attempt(prompt)))
        except Fault as fault:
            if fault.blames_request and fault.mentions("tool|function"):
                return False
            raise self._error(fault) from None
        return not 0 < answer.reply.tokens("prompt_tokens") < _PROBE_WORDS

    def count_tokens(self, text: str) -> int:
        return many_tokens(text)

    def close(self) -> None:
        self._connection.close()

    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        started = time.perf_counter()
        size = sum(len(message.content) for message in prompt.messages) + len(prompt.prefill)
        if size > self.context_size * _LONGEST_TOKEN:
            raise self._overflow(f"it has {size:,} characters")
        try:
            work = self._calls_or_text if isinstance(prompt.constraint, Calls) else self._valid_completion
            completion = yield from work(prompt)
        except Fault as fault:
            raise self._error(fault) from None
        finally:
            seconds = time.perf_counter() - started
            self.native_seconds += seconds
        return replace(completion, usage=replace(completion.usage, seconds=seconds))

    def _calls_or_text(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        attempt, usage, text, fault = self._dialect.attempt(prompt), Usage(), "", ""
        for _ in range(REPLY_ATTEMPTS):
            answer = yield from self._request(attempt)
            usage += answer.usage
            text += "" if attempt.must_call else answer.text
            if answer.reply.has_thought and not self._dialect.thinks:
                self._dialect.thinks = True
                if answer.is_cut and not (text or answer.calls):  # it gets room for its thinking from now on
                    continue
            is_missing = not answer.calls and (attempt.must_call or not text)
            lack = "it called no tool" if attempt.must_call else "it was empty"
            fault = answer.call_fault or (lack if is_missing else "")
            if answer.is_cut or not fault:
                return Completion(text, "length" if answer.is_cut else "stop", usage, calls=answer.calls)
            attempt.advice = f"Your last reply was invalid: {fault}."
            attempt.must_call |= bool(answer.call_fault)  # its words were shown, and cannot be given again
        if not attempt.must_call:
            return Completion("", usage=usage)
        raise OutputError(
            f"{self.name} gave no valid reply in {REPLY_ATTEMPTS} attempts; the last failed because "
            f'{self._connection.clean(fault)}. Use planning="stepwise", or a larger model.'
        )

    def _valid_completion(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        attempt, usage, constraint = self._dialect.attempt(prompt), Usage(), text_constraint(prompt)
        for _ in range(REPLY_ATTEMPTS):
            answer = yield from self._request(attempt)
            usage += answer.usage
            checked = self._check(attempt, answer)
            if not checked.fault:
                break
            if answer.reply.has_thought and not self._dialect.thinks:
                self._dialect.thinks = True
                if answer.is_cut:  # it gets room for its thinking from now on
                    continue
            if answer.is_cut and not isinstance(constraint, Choice):
                break
            self._prepare_retry(attempt, checked)
        else:
            if constraint and prompt.role not in _CHECKING_ROLES:
                raise OutputError(
                    f"{self.name} gave no valid output in {REPLY_ATTEMPTS} attempts; the last failed because "
                    f"{self._connection.clean(checked.fault)}. Use a server that enforces schemas, "
                    "or a larger model."
                )
        if constraint and checked.text:
            yield checked.text
        options = constraint.options if isinstance(constraint, Choice) else ()
        is_cut = answer.is_cut and (bool(checked.fault) or not self._ends_itself(attempt))
        probabilities = {option: float(option == checked.text) for option in options}
        return Completion(checked.text, "length" if is_cut else "stop", usage, probabilities, answer.calls)

    @staticmethod
    def _ends_itself(attempt: Attempt) -> bool:
        """Whether a valid reply is a whole one, even at the token limit."""
        return "response_format" in attempt.form.fields or isinstance(attempt.prompt.constraint, Choice)

    def _check(self, attempt: Attempt, answer: _Answer) -> Checked:
        prompt, text = attempt.prompt, answer.text
        if (constraint := text_constraint(prompt)) is None:
            return Checked(text, "" if text or prompt.native_tools else "it was empty")
        if not text.strip() and not answer.is_cut:
            text = answer.reply.reasoning  # where LM Studio puts a reasoning model's JSON
        return check(constraint, text, split_prefill(prompt.prefill)[1], attempt.form.is_wrapped)

    def _prepare_retry(self, attempt: Attempt, checked: Checked) -> None:
        quoted = f", {shorten(' '.join(checked.text.split()), 200)}," if checked.text.strip() else ""
        attempt.advice = f"Your last reply{quoted} was invalid: {shorten(checked.fault, 300)}."
        attempt.left_out.add("stop")  # it may have ended at a leading line break
        while attempt.form.is_detailed and "valid JSON" in checked.fault:  # its grammar may have failed
            attempt.forms.pop(0)

    def _request(self, attempt: Attempt) -> Generator[Reading | str, None, _Answer]:
        """One reply. Each round gives up something that the server refused, so the rounds are few."""
        prompt, tools = attempt.prompt, ToolFormat(attempt.prompt)
        ollama = self.served.ollama
        path = ollama.chat_path if ollama else f"{self.served.address.path}/chat/completions"
        while True:
            body = self._dialect.body(attempt, tools)
            sent = "\n".join(message["content"] for message in body["messages"])
            read = partial(self._read, attempt, tools, sent)
            request = ollama.request(body) if ollama else body
            try:
                answer = yield from self._connection.exchange(path, request, read, prompt.should_stop)
            except Fault as fault:
                if not self._dialect.adapt(attempt, body, fault):
                    raise
            else:
                self._dialect.confirm(attempt)
                return answer

    def _read(
        self, attempt: Attempt, tools: ToolFormat, sent: str, events: Events
    ) -> Generator[Reading | str, None, _Answer]:
        """Free text is yielded as it comes. Constrained text waits for its check."""
        prompt, reply = attempt.prompt, ServerReply()
        is_free = text_constraint(prompt) is None and not attempt.must_call
        opening = Opening(prompt if is_free else replace(prompt, prefill=""), self._dialect.starts_in_thought)
        text = TextStream(prompt.stop if is_free else ())
        longest = self._dialect.token_limit(attempt) * _LONGEST_TOKEN
        for event in map(as_chunk, events) if self.served.ollama else events:
            yield from progress_in(event)
            if (piece := text.add(opening.add(reply.add(event)).encode())) and is_free:
                yield piece
            is_idling = not is_free and len(tail := reply.content[-_ENDLESS_SPACE:]) == _ENDLESS_SPACE
            if text.stopped or len(reply.content) > longest or (is_idling and tail.isspace()):
                reply.finish = "stop" if text.stopped else "length"
                break
        reply.require_whole()
        if reply.finish == "content_filter":
            raise EngineError(f"The content filter of {self.name} stopped the reply.")
        usage = self._usage(reply, sent)
        rest = "" if text.stopped else text.add(opening.flush().encode()) + text.flush()
        calls, fault = tools.read(reply.calls.values()) if prompt.native_tools else ((), "")
        # Without a constraint, calls that cannot be read are the model's text, as they are on a local engine.
        unread = f"<tool_call>{{{fault}</tool_call>" if fault and not calls and not prompt.constraint else ""
        if rest + unread and is_free:
            yield rest + unread
        whole = text.text + unread
        if is_free and _has_unopened_thought(whole):  # too late for this stream, but not for the next
            self._dialect.starts_in_thought = self._dialect.thinks = True
            whole = whole.partition(THOUGHT_END)[2].lstrip()
        return _Answer(whole, reply, usage, reply.finish == "length", calls, fault)

    def _usage(self, reply: ServerReply, sent: str) -> Usage:
        """As the server counted, or else estimated. Its count also shows whether it read the whole prompt."""
        cached = reply.tokens("cached_tokens", "prompt_tokens_details")
        total = reply.tokens("prompt_tokens")
        total += cached if cached > total else 0
        if total and max(total, _SMALLEST_CONTEXT) < (least := few_tokens(sent)):
            raise self._overflow(f"the server cut it to {total:,} tokens, of more than {least:,}")
        written = reply.reasoning + reply.content + (to_json([*reply.calls.values()]) if reply.calls else "")
        generated = reply.tokens("completion_tokens") or many_tokens(written)
        return Usage((total or many_tokens(sent)) - cached, cached, generated)

    def _error(self, fault: Fault) -> Exception:
        if fault.is_overflow:
            return self._overflow(self._connection.clean(fault.message).rstrip("."))
        has_wrong_name = fault.status in (400, 404) and fault.mentions("model.*(not.found|not exist)")
        offered = f" It has: {self.served.offered}." if has_wrong_name and self.served.offered else ""
        return EngineError(self._connection.explain(fault) + offered)

    def _overflow(self, evidence: str) -> ContextOverflowError:
        fix = "raise the server's context, or give its true size as context_size in a [[remote]] table"
        return ContextOverflowError(
            f"The prompt does not fit the context of {self.name} ({evidence}). "
            f"Shorten it, or {'raise context_size' if self.served.ollama else fix}."
        )


def _has_unopened_thought(text: str) -> bool:
    thought, found, _ = text.partition(f"\n{THOUGHT_END}")
    return bool(found) and THOUGHT_START not in thought
