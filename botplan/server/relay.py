"""The loop for a client that runs the tools and keeps the conversation: one step or reply at a time."""

import threading
from collections.abc import Callable, Generator, Sequence
from contextlib import closing, suppress
from copy import copy
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import lru_cache, partial
from typing import Any, Literal, TypeVar

from botplan.agent.calling import observed, run_call
from botplan.agent.config import AgentConfig, ReplyStyle
from botplan.agent.events import Event, Notice, Reading, TextDelta
from botplan.agent.limits import Limits
from botplan.agent.loop import Loop
from botplan.agent.protocols import Confirm, Pass
from botplan.agent.result import Result
from botplan.agent.session import Session
from botplan.agent.turn import Turn
from botplan.core.errors import CancelledError, ContextOverflowError, ToolError
from botplan.core.recent import Recent
from botplan.core.text import to_json
from botplan.core.transcript import RAN, Entry, Reason, Request, Step
from botplan.core.usage import Usage
from botplan.engines.constraints import Calls
from botplan.engines.engine import Completion, Engine, Prompt
from botplan.engines.prompts import Adjustments
from botplan.language import verdict_in
from botplan.server.forcing import (
    Answering,
    Continuing,
    Insisting,
    NoCallError,
    Offered,
    forced_answer,
    forced_call,
    has_placeholder,
    made_whole,
)
from botplan.server.history import Asked, Called, ClientEvent, History, Item, Replayed, digest
from botplan.server.notes import Note
from botplan.server.offers import Offer, answer_text, is_answer_tool, text_parameter
from botplan.server.plain import CHARACTERS_A_TOKEN
from botplan.tools.failures import failure_in
from botplan.tools.tool import Tool

REPLY_TOKENS = 1024
_MOST_CONFIGS = 16
_CLEAR = (Pass(), Confirm(Reason.ASKS_FIRST))  # the client approves its own calls
_End = TypeVar("_End")


@dataclass(frozen=True)
class Order:
    """`conversation` starts with the user, and ends with the user or a result. `named` narrows "required"."""

    conversation: Sequence[Item]
    tools: Sequence[Offer] = ()
    instructions: str = ""
    choice: Literal["none", "auto", "required"] = "auto"
    named: str | None = None
    output: Any = None
    reply_tokens: int | None = None
    is_parallel: bool = True
    style: ReplyStyle = field(default_factory=ReplyStyle)
    top_k: int | None = None
    adjustments: Adjustments = field(default_factory=Adjustments)

    def allows(self, tool: str) -> bool:
        return self.choice != "none" and self.named in (None, tool)


@dataclass(frozen=True)
class Move:
    """Calls or else a reply. Only `Relay.issue` and `Relay.sent` make it a part of the conversation."""

    place: str
    note: Note
    usage: Usage
    calls: Sequence[Step] = ()
    text: str = ""
    is_cut: bool = False
    is_value: bool = False  # the text is JSON of the requested type
    aside: str = ""  # a question or a failure, where the client takes only a typed answer


class _Sampling(Session):
    """Gives the request's sampling to every prompt from which the reply can come."""

    def __init__(self, order: Order, seconds: float, cancel: threading.Event) -> None:
        super().__init__(seconds, cancel)
        self.order = order

    def stream(self, engine: Engine, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        if isinstance(prompt.constraint, Calls) and not prompt.constraint.required:
            prompt = replace(prompt, temperature=self.order.style.temperature)
        if isinstance(prompt.constraint, Calls) or prompt.role in ("responder", "corrector"):
            prompt = replace(prompt, adjustments=self.order.adjustments)
        return super().stream(engine, replace(prompt, top_k=self.order.top_k))


class Relay:
    """Safe to share between threads. `engines` are as `AgentConfig.of` takes them."""

    def __init__(
        self,
        engines: Sequence[Engine],
        limits: Limits,
        clock: Callable[[], datetime],
        relax: frozenset[str],
        planning: str | None,
    ) -> None:
        self._config_of = partial(AgentConfig.of, engines, limits=limits, relax=relax, planning=planning)
        self._config_of({}, "")  # a planning that the model cannot do must fail before the first request
        self._clock = clock
        self._longest_text = CHARACTERS_A_TOKEN * max(engine.context_size for engine in engines)
        self._history = History()
        self._configs: Recent[tuple[AgentConfig, list[Tool]]] = Recent(_MOST_CONFIGS)

    def move(self, order: Order, cancel: threading.Event) -> Generator[ClientEvent, None, Move]:
        config, framework = self._config_for(order)
        answer_tools = [tool for tool in framework if order.allows(tool.name)]
        answer_tool = next(iter(answer_tools), None)
        offered = frozenset(filter(order.allows, config.tools))
        must_call = order.choice == "required" and answer_tool is None
        parameter = text_parameter(answer_tool) if answer_tool else None
        output = answer_tool.parameters if answer_tool and not parameter else order.output
        session = _Sampling(order, config.limits.seconds, cancel)
        past = yield from self._resume(config, order, session)
        config = _fitted(_knowing(config, past.entries), order, past, must_call, output is not None)
        answering = Answering(config.planning, answer_tools) if answer_tool and not parameter else None
        config = replace(config, planning=answering or config.planning)
        entries, start, verdict = _with_verdict(past, offered, must_call)
        turn = Turn(config, entries, session, output, offered, must_call)
        if verdict:
            result, is_cut = Result("", "needs_approval", pending=turn.steps[-1]), False
        elif must_call:
            result, is_cut = yield from _heard(_insist(turn, start), session)
        else:
            is_text = answer_tool is None and output is None
            events = Loop(turn).events(verdict)
            result, is_cut = yield from _heard(
                events, session, lambda: is_text and not _is_clear(entries[-1])
            )
        pending = result.pending
        note = Note(turn.request.sent_at, held=_held(entries[start:], pending), status=result.status)
        if pending and (verdict or must_call or _is_clear(pending)):
            calls = _along_with(pending, turn)
            # smolagents prints its results, and so cannot say which is whose.
            if parameter or not order.is_parallel:
                calls, note = calls[:1], replace(note, following=pending.following[: len(calls) - 1])
            return Move(past.place, replace(note, status="answered"), session.usage, calls)
        is_value = output is not None and result.status == "answered"
        text = to_json(result.output) if is_value else result.text
        move = Move(past.place, replace(note, pending=pending), session.usage, (), text, is_cut, is_value)
        if answer_tool and parameter:
            return replace(move, calls=[Step("", answer_tool.name, {parameter: text})])
        if answering and (is_value or order.choice == "required"):
            tool, aside, value = answering.tool_for(turn), "" if is_value else text, result.output
            if order.choice == "required":
                value = forced_answer(turn, tool, value, aside)
            return replace(move, usage=session.usage, calls=[Step("", tool.name, value)], aside=aside)
        return move

    def issue(self, move: Move) -> list[Called]:
        """The move's calls, under new ids."""
        if is_answer_tool(move.calls[0].tool):
            self.sent(move, answer_text(move.calls[0].arguments))
        return self._history.record_calls(move.place, move.calls, move.note)

    def sent(self, move: Move, text: str) -> None:
        """Note the reply as the client got it. A yes approves no call that was not shown in full."""
        is_clipped = move.note.pending and text.strip() != move.text.strip()
        note = replace(move.note, pending=None, status="needs_input") if is_clipped else move.note
        self._history.record_reply(move.place, text, note)

    def _config_for(self, order: Order) -> tuple[AgentConfig, list[Tool]]:
        key = digest(order.instructions, [(o.name, o.description, o.parameters) for o in order.tools])
        if known := self._configs.get(key):
            return known
        if len(order.instructions) > self._longest_text:
            raise ContextOverflowError("The instructions do not fit the model's context. Shorten them.")
        tools = {offer.name: offer.as_tool() for offer in order.tools}
        answer_tools = [tools.pop(name) for name in list(tools) if is_answer_tool(name)]
        made = self._config_of(tools, order.instructions), answer_tools
        self._configs.put(key, made)
        return made

    def _resume(
        self, config: AgentConfig, order: Order, session: Session
    ) -> Generator[ClientEvent, None, Replayed]:
        start, now = digest(order.instructions), self._clock().isoformat(timespec="seconds")
        items = order.conversation
        latest = next(item for item in reversed(items) if isinstance(item, Asked))
        for view in config.views:
            view.require_room_for(Request(latest.text, now))
        observe = partial(_settle, config, session)
        return (yield from self._history.replay(start, items, config.tools, observe, now, self._longest_text))


def _knowing(config: AgentConfig, entries: Sequence[Entry]) -> AgentConfig:
    """The checks must know the tools that were used and are no longer offered. No model is shown them."""
    gone = {entry.tool for entry in entries if isinstance(entry, Step)} - config.tools.keys()
    return replace(config, tools={**config.tools, **{name: _unoffered(name) for name in sorted(gone)}})


@lru_cache(maxsize=1024)
def _unoffered(name: str) -> Tool:
    return Offer(name).as_tool()


def _fitted(
    config: AgentConfig, order: Order, past: Replayed, must_call: bool, is_typed: bool
) -> AgentConfig:
    """The config for this one request."""
    last = past.entries[-1]
    goes_on = isinstance(last, Step) and last.outcome == "ok" and order.choice != "none"
    planning = Continuing(config.planning, past.note.following if goes_on else ())
    config = replace(
        config,
        planning=Insisting(planning) if must_call else planning,
        checks=[Offered(), *config.checks],
        style=order.style,
    )
    view = copy(config.responder)
    plans_too = view.is_direct and config.planner is config.responder
    least = view.output_tokens if is_typed or plans_too else 0  # a cut value or call would be redone
    view.output_tokens = min(max(order.reply_tokens or REPLY_TOKENS, least), view.engine.context_size)
    return replace(config, responder=view, planner=view if plans_too else config.planner)


def _with_verdict(
    past: Replayed, offered: frozenset[str], must_call: bool
) -> tuple[list[Entry], int, bool | None]:
    """The entries to go on from, how many of them the client's messages account for, and the user's word.

    A plain yes or no takes the transcript back to the call that it is about.
    """
    entries, pending, last = past.entries, past.note.pending, past.entries[-1]
    if pending and isinstance(last, Request):
        verdict, paused = verdict_in(last.text), [*entries[:-3], pending]
        if verdict and pending.tool in offered:
            return paused, len(paused) - 1 - len(past.note.held), True
        if verdict is False and not must_call:
            return paused, len(paused), False
    return entries, len(entries), None


def _is_clear(entry: Entry) -> bool:
    return isinstance(entry, Step) and entry.reason == Reason.ASKS_FIRST


def _held(entries: Sequence[Entry], pending: Step | None) -> tuple[Step, ...]:
    steps = (entry for entry in entries if isinstance(entry, Step) and entry is not pending)
    return tuple(step for step in steps if step.reason != Reason.STOPPED and step.outcome != "pending")


def _insist(turn: Turn, start: int) -> Generator[Event, None, Result]:
    """The checks have their say, but the turn ends in a call whatever they find."""
    with suppress(NoCallError):
        result = yield from Loop(turn).events()
        if result.pending:
            return replace(result, pending=made_whole(turn, result.pending))
    del turn.entries[-1]  # the reply that the loop closed with
    held = [entry for entry in turn.entries[start:] if isinstance(entry, Step)]
    return Result("", "needs_approval", pending=(yield from forced_call(turn, held)))


def _along_with(pending: Step, turn: Turn) -> list[Step]:
    """The step's calls, up to the first that a check has a word on. The model plans that one anew."""
    steps = [pending]
    for call in pending.following:
        started = [replace(step, outcome="unknown", reason=None, observation="") for step in steps]
        ahead = replace(turn, entries=[*turn.entries[:-1], *started])
        is_allowed = sum(step.outcome in RAN for step in ahead.steps) < turn.config.limits.steps
        if not is_allowed or any(check.review(call, ahead) not in _CLEAR for check in turn.config.checks):
            break
        if turn.must_call and has_placeholder(turn, turn.tools[call.tool], call.arguments):
            break
        steps.append(Step(call.task, call.tool, call.arguments))
    return steps


def _settle(
    config: AgentConfig, session: Session, entries: list[Entry], result: Any
) -> Generator[ClientEvent, None, Step]:
    """Run the last step, with a function that hands back the client's result."""
    step, tools = entries[-1], _knowing(config, entries).tools
    assert isinstance(step, Step)

    def hand_back(**arguments: Any) -> Any:
        if cause := failure_in(result):
            raise ToolError(cause)
        return result

    answering = replace(config, tools={**tools, step.tool: replace(tools[step.tool], function=hand_back)})
    turn = Turn(answering, entries, session)
    step = run_call(turn, step)
    if session.should_stop():  # then it may not have been waited for
        raise CancelledError
    settled, _ = yield from _heard(observed(turn, step), session)
    return settled


def _heard(
    events: Generator[Event, None, _End], session: Session, is_shown: Callable[[], bool] = lambda: False
) -> Generator[ClientEvent, None, tuple[_End, bool]]:
    """Pass on what reaches a client. Returns how the events end, and whether the reply was cut."""
    is_cut = False
    with closing(events):
        while True:
            try:
                event = next(events)
            except StopIteration as end:
                return end.value, is_cut
            is_cut = is_cut or (isinstance(event, Notice) and event.is_cut)
            if session.cancelled:
                raise CancelledError
            if isinstance(event, Notice) and not event.is_cut:
                yield event
            if isinstance(event, Reading) or (isinstance(event, TextDelta) and is_shown()):
                yield event
