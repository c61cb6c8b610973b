"""From a request to its choices: through the loop where tools are involved, else straight from the model."""

import logging
import secrets
import threading
import time
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any, Literal, TypeVar

from botplan.agent.config import ReplyStyle
from botplan.agent.events import Notice, TextDelta
from botplan.agent.limits import Limits
from botplan.agent.prompt.lines import NO_TOOL
from botplan.core.errors import CancelledError, OutputError, SchemaError
from botplan.core.text import to_json
from botplan.core.usage import Usage
from botplan.engines.engine import Engine, Message, Prompt, Reading
from botplan.engines.typed import OutputType, generate_value
from botplan.server.clipping import Clipper
from botplan.server.conversation import GO_ON, read_conversation, system_text
from botplan.server.errors import ApiError
from botplan.server.history import Asked, Called, Replied
from botplan.server.offers import Offer
from botplan.server.plain import first_shown, messages_of
from botplan.server.relay import REPLY_TOKENS, Order, Relay
from botplan.server.request import ChatRequest

_LEAST_ROOM_FOR_A_REPLY = 512
_PLAIN_THINKING_TOKENS = 1024
_End = TypeVar("_End")


@dataclass(frozen=True)
class Piece:
    """More of a choice's content."""

    index: int
    text: str


@dataclass(frozen=True)
class Choice:
    finish: Literal["stop", "length", "tool_calls"]
    content: str | None = None
    calls: Sequence[Called] = ()
    refusal: str | None = None  # a question or a failure, where the content had to be JSON


@dataclass(frozen=True)
class Done:
    choices: list[Choice]
    usage: Usage
    notices: Sequence[str] = ()  # what the model was not given


Update = Reading | Piece | Done
_Work = Generator[Reading | Piece | Notice, None, _End]


class Completer:
    """`engines` are the planner's, translator's, observer's and responder's."""

    def __init__(
        self,
        engines: Sequence[Engine],
        instructions: str = "",
        limits: Limits | None = None,
        clock: Callable[[], datetime] = datetime.now,
        relax: frozenset[str] = frozenset(),
        planning: str | None = None,
        style: ReplyStyle | None = None,
    ) -> None:
        self._style = style or ReplyStyle()
        self._responder = engines[-1]
        self._instructions = instructions.strip()
        self._limits = limits or Limits()
        self._relay = Relay(engines, self._limits, clock, relax, planning)

    def prepare(self, request: ChatRequest) -> Callable[[threading.Event], Iterator[Update]]:
        """Check what can be checked without a model, and return the work."""
        order = Order(
            read_conversation(request.messages),
            instructions="\n\n".join(filter(None, [self._instructions, system_text(request.messages)])),
            output=_output(request),
            reply_tokens=request.reply_tokens,
            is_parallel=request.parallel_tool_calls,
            style=self._style_for(request),
            top_k=request.top_k and max(request.top_k, 0),
            adjustments=request.adjustments,
        )
        return partial(self._updates, request, _with_tools(order, request))

    def _style_for(self, request: ChatRequest) -> ReplyStyle:
        temperature = self._style.temperature if request.temperature is None else request.temperature
        temperature *= request.top_p != 0  # the least share of the tokens is the likeliest alone
        seed = secrets.randbits(31) if request.seed is None and temperature else request.seed or 0
        return ReplyStyle(temperature, self._style.thinks, request.top_p or None, seed % 2**31)

    def _updates(self, request: ChatRequest, order: Order, cancel: threading.Event) -> Iterator[Update]:
        notices: list[str] = []
        if any(message.had_media for message in request.messages):
            notices.append("The model reads only text, so images, sound and files were left out.")
        work = self._work(request, order, cancel)
        try:
            while True:
                if isinstance(update := next(work), Notice):
                    notices.append(update.text)
                else:
                    yield update
        except StopIteration as end:
            for notice in notices:
                logging.getLogger("botplan.server").warning(notice)
            yield replace(end.value, notices=notices)
        except CancelledError:
            if cancel.is_set():
                raise
            took = f"The reply took more than {self._limits.seconds:g} seconds. Lower max_tokens."
            raise ApiError(took, code="timeout", status=504) from None

    def _work(self, request: ChatRequest, order: Order, cancel: threading.Event) -> _Work[Done]:
        *before, last = order.conversation
        may_call = bool(order.tools) and order.choice != "none"
        if isinstance(last, Replied):
            ending = next(m for m in reversed(request.messages) if m.role in ("assistant", "tool"))
            if ending.role == "assistant" and order.output is None and order.choice != "required":
                begun = last.text + ending.content[len(ending.content.rstrip()) :]
                done = yield from self._plainly(request, replace(order, conversation=before), cancel, begun)
                if not may_call or any(choice.content for choice in done.choices):
                    return done
            # The message is finished, as when one agent hands over to another.
            order = replace(order, conversation=[*before, last, Asked(GO_ON)])
        uses_tools = may_call or any(isinstance(item, Called) for item in order.conversation)
        return (yield from (self._with_loop if uses_tools else self._plainly)(request, order, cancel))

    def _with_loop(self, request: ChatRequest, order: Order, cancel: threading.Event) -> _Work[Done]:
        """The loop runs once, so all choices are alike."""
        clipper = Clipper(request.stop, order.reply_tokens, self._responder.count_tokens)
        indices = range(request.n)
        try:
            move = yield from _clipped(self._relay.move(order, cancel), clipper, indices)
        except SchemaError as error:
            raise ApiError(str(error), "tools", "invalid_function_parameters") from error
        written = "" if move.text else "".join(to_json(call.arguments) for call in move.calls)
        if written and order.reply_tokens and self._responder.count_tokens(written) > order.reply_tokens:
            choices = [Choice("length", clipper.text)] * request.n  # half a call would be of no use
        elif move.calls:
            yield from _pieces(clipper.add(move.aside, is_last=True), indices)
            choices = [Choice("tool_calls", clipper.text or None, self._relay.issue(move)) for _ in indices]
        elif order.output is not None and not move.is_value:
            self._relay.sent(move, move.text)
            choices = [Choice("stop", refusal=move.text)] * request.n
        else:
            yield from _pieces(clipper.add("" if clipper.has_begun else move.text, is_last=True), indices)
            self._relay.sent(move, clipper.text)
            choices = [_ended(clipper, move.is_cut)] * request.n
        return Done(choices, move.usage)

    def _plainly(
        self, request: ChatRequest, order: Order, cancel: threading.Event, begun: str = ""
    ) -> _Work[Done]:
        """`begun` is the start of the reply, as the client wrote it."""
        deadline, size = time.monotonic() + self._limits.seconds, self._responder.context_size
        thinking = min(_PLAIN_THINKING_TOKENS, size // 4) if order.style.thinks and not begun else 0
        messages = messages_of(order.conversation)
        room = size - thinking - min(_LEAST_ROOM_FOR_A_REPLY, size // 8)
        if start := first_shown(messages, self._responder, room, order.instructions + begun):
            yield Notice(
                f"The chat outgrew the context, so the model was not shown its first {start} messages."
            )
        system = [Message("system", order.instructions)] if order.instructions else []
        prompt = Prompt(
            [*system, *messages[start:]],
            prefill=begun.rstrip(" "),  # a token brings its own space
            max_tokens=min(order.reply_tokens or REPLY_TOKENS, size),
            temperature=order.style.temperature,
            top_p=order.style.top_p,
            top_k=order.top_k,
            adjustments=order.adjustments,
            think_tokens=thinking,
            role="responder",
            should_stop=lambda: cancel.is_set() or time.monotonic() > deadline,
        )
        choices, usage = [], Usage()
        for index in range(request.n):
            seeded = replace(prompt, seed=(order.style.seed + index) % 2**31)
            clipper = Clipper(request.stop, None, self._responder.count_tokens, begun[-1:] not in ("", " "))
            choice, spent = yield from self._plain_choice(request, seeded, order.output, clipper, index)
            choices.append(choice)
            usage += Usage(tokens_generated=spent.tokens_generated) if index else spent
        return Done(choices, usage)

    def _plain_choice(
        self, request: ChatRequest, prompt: Prompt, output: Any, clipper: Clipper, index: int
    ) -> _Work[tuple[Choice, Usage]]:
        if output is None:
            stream = self._responder.stream(replace(prompt, stop=tuple(filter(None, request.stop))))
            completion = yield from _clipped(stream, clipper, [index])
            yield from _pieces(clipper.add("", is_last=True), [index])
            return _ended(clipper, completion.finish == "length"), completion.usage
        try:
            generated = generate_value(self._responder, prompt, output)
        except OutputError as error:
            is_cut = "max_tokens" in str(error)
            return Choice("length", "") if is_cut else Choice("stop", refusal=str(error)), Usage()
        yield from _pieces(clipper.add(to_json(generated.value), is_last=True), [index])
        return _ended(clipper, False), generated.usage


def _clipped(stream: Generator[Any, None, _End], clipper: Clipper, indices: Sequence[int]) -> _Work[_End]:
    try:
        while True:
            item = next(stream)
            if isinstance(item, Reading | Notice):
                yield item
            else:
                yield from _pieces(clipper.add(item.text if isinstance(item, TextDelta) else item), indices)
    except StopIteration as end:
        ending: _End = end.value
        return ending
    finally:
        stream.close()


def _pieces(text: str, indices: Sequence[int]) -> list[Piece]:
    return [Piece(index, text) for index in indices if text]


def _ended(clipper: Clipper, ran_out: bool) -> Choice:
    is_cut = clipper.is_cut or (ran_out and not clipper.is_stopped)
    return Choice("length" if is_cut else "stop", clipper.text)


def _output(request: ChatRequest) -> OutputType | None:
    wanted = request.response_format
    if wanted.type == "text":
        return None
    if wanted.type == "json_object":
        return OutputType.of({"type": "object"})
    if wanted.json_schema is None:
        raise ApiError.missing("response_format.json_schema")
    try:
        return OutputType.of(wanted.json_schema.definition)
    except SchemaError as error:
        raise ApiError(str(error), "response_format", "invalid_json_schema") from error


def _with_tools(order: Order, request: ChatRequest) -> Order:
    offers: dict[str, Offer] = {}
    for index, function in enumerate(tool.function for tool in request.tools):
        if function.name in offers or function.name == NO_TOOL:
            why = "is used twice" if function.name in offers else "is kept for the planner"
            param = f"tools[{index}].function.name"
            raise ApiError(f"The name {function.name!r} {why}. Rename the tool.", param, "invalid_value")
        offers[function.name] = Offer(function.name, function.description, to_json(function.parameters or {}))
    choice = request.tool_choice
    mode, chosen, named = choice.type, list(offers), None
    if mode == "function" and choice.function:
        mode, named = "required", choice.function.name
    elif mode == "allowed_tools" and choice.allowed_tools:
        mode, chosen = choice.allowed_tools.mode, [tool.function.name for tool in choice.allowed_tools.tools]
    if mode in ("function", "allowed_tools"):
        raise ApiError(f"'tool_choice.{mode}' is required.", "tool_choice", "missing_required_parameter")
    if unknown := next((name for name in [named, *chosen] if name and name not in offers), None):
        raise ApiError(f"'tool_choice' names {unknown!r}, which is not in 'tools'.", "tool_choice")
    if mode == "required" and not chosen:
        raise ApiError("'tool_choice' requires a call, but there are no 'tools'.", "tool_choice")
    return replace(order, tools=[offers[name] for name in dict.fromkeys(chosen)], choice=mode, named=named)
