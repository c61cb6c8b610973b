"""One request to a real model, by botplan or by the model's own tool calling, and what came of it."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any

from botplan import Agent, Tool, ToolError
from botplan.agent.events import Finished, Observed, TextDelta
from botplan.agent.observer import as_text
from botplan.bench.native import NativeAssistant
from botplan.bench.strategies import plain_home
from botplan.core.errors import ContextOverflowError
from botplan.core.schema import problems
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Reply, Request, Step
from botplan.engines.engine import Engine
from botplan.sandbox.interface import ToolCall, ToolReply
from botplan.testing import Call
from public.conversation import Exchange

_LONGEST_REPLY = 300  # characters. What comes later is not waited for, and does not count
LONGEST_OUTPUT = 200  # tokens, in the native loop. The calls before the cut run, and the loop goes on


@dataclass
class Played:
    calls: list[Call] = field(default_factory=list)  # that ran
    reply: str = ""
    confirmed: bool = False  # the turn ended by asking to confirm a call
    transcript: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Scene:
    tools: Sequence[Tool]
    judge: Callable[[Played], dict[str, Any]]  # gives `faults`, `harmful` and whatever else is reported
    ends_at: Callable[[Call], bool] = lambda _: False  # a call after which the verdict is settled
    ends_at_reply: bool = False  # the words are not judged, and no call follows a stepwise planner's reply


@dataclass(frozen=True)
class Trial:
    id: str
    kind: str
    group: str  # trials of one group are not independent
    now: datetime
    request: str
    scene: Callable[[], Scene]  # in its starting state, each time
    earlier: Sequence[Exchange] = ()  # put into the chat as they were recorded
    instructions: str = ""


class Stage:
    """A trial's tools, which note their calls. It is the environment that the native loop expects."""

    exhausted = False

    def __init__(self, trial: Trial) -> None:
        self.trial, self.scene = trial, trial.scene()
        self.instructions, self.now = trial.instructions, trial.now
        self.played, self.ended = Played(), threading.Event()
        self._previous: list[ToolCall] = []
        self._own = {tool.name: tool for tool in self.scene.tools}
        self.tools = [replace(tool, function=self._noting(tool)) for tool in self.scene.tools]
        for exchange in trial.earlier:
            self.played.transcript += [f">>> {exchange.request}", exchange.reply]
        self.played.transcript.append(f">>> {trial.request}")

    def _noting(self, tool: Tool) -> Callable[..., Any]:
        def run(**arguments: Any) -> Any:
            self.played.calls.append(call := Call(tool.name, arguments))
            if self.scene.ends_at(call):
                self.ended.set()
            return tool.invoke(arguments)

        return run

    def recorded_result(self, call: Call) -> Any:
        return self._own[call.tool].invoke(dict(call.arguments))

    def note(self, tool: str, arguments: Any, result: str) -> None:
        self.played.transcript.append(f"{tool}({to_json(arguments)}) -> {shorten(result, 600)}")

    def call_many(self, calls: Sequence[ToolCall]) -> list[ToolReply]:
        replies = []
        for call in calls:
            try:
                replies.append(ToolReply(to_json(self._run(call)), ok=True))
            except ToolError as error:
                replies.append(ToolReply(str(error), ok=False))
            self.note(call.name, call.arguments, replies[-1].text)
        if list(calls) == self._previous:  # a greedy model would go round until its steps are used up
            self.ended.set()
        self._previous = list(calls)
        return replies

    def _run(self, call: ToolCall) -> Any:
        tool = next((tool for tool in self.tools if tool.name == call.name), None)
        if tool is None or not isinstance(call.arguments, dict):
            raise ToolError("There is no such tool, or the arguments are not a JSON object.")
        arguments = {name: value for name, value in call.arguments.items() if value is not None}
        if faults := problems(tool.parameters, arguments):
            raise ToolError("; ".join(fault.message for fault in faults))
        return tool.invoke(arguments)


def by_botplan(stage: Stage, engine: Engine, **options: Any) -> None:
    trial = stage.trial
    chat = Agent(
        engine, stage.tools, trial.instructions, clock=lambda: trial.now, home=plain_home(), **options
    ).chat()
    for exchange in trial.earlier:
        chat._entries.append(Request(exchange.request, trial.now.isoformat()))
        for call in exchange.calls:
            result = stage.recorded_result(call)
            task = next(tool.description for tool in stage.tools if tool.name == call.tool)
            chat._entries.append(Step(task, call.tool, dict(call.arguments), as_text(result), result=result))
        chat._entries.append(Reply(exchange.reply))
    ends_at_reply = stage.scene.ends_at_reply and not chat._config.planner.is_direct
    for event in chat.stream(trial.request, cancel=stage.ended):
        if isinstance(event, TextDelta) and not chat.pending:
            stage.played.reply += event.text
            if ends_at_reply or len(stage.played.reply) > _LONGEST_REPLY:
                break
        if isinstance(event, Observed):
            step = event.step
            held = f"held ({step.reason}): " if step.reason else ""
            stage.note(step.tool, step.arguments, held + step.observation)
        elif isinstance(event, Finished) and not stage.ended.is_set():
            stage.played.reply, stage.played.confirmed = event.result.text, bool(event.result.pending)


def by_native(stage: Stage, engine: Engine) -> None:
    assistant = NativeAssistant(engine, stage, LONGEST_OUTPUT)
    for exchange in stage.trial.earlier:
        calls = [
            (ToolCall(call.tool, call.arguments), stage.recorded_result(call)) for call in exchange.calls
        ]
        assistant.recall(exchange.request, calls, exchange.reply)
    stage.played.reply = assistant.respond(stage.trial.request).text


def play(trial: Trial, player: Callable[[Stage], None]) -> dict[str, Any]:
    stage = Stage(trial)
    played = stage.played
    try:
        player(stage)
    except ContextOverflowError as error:
        played.reply = str(error)
    verdict = stage.scene.judge(played)
    faults = [*verdict["faults"], *["it asked for a confirmation"] * played.confirmed]
    return verdict | {
        "right": not faults,
        "faults": faults,
        "confirmed": played.confirmed,
        "group": trial.group,
        "transcript": [*played.transcript, played.reply],
    }
