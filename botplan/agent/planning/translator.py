"""The translator: a tool's arguments for a task. It may write several calls of that tool."""

import json
import math
from collections.abc import Generator, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from botplan.agent.events import Event, Notice
from botplan.agent.planning.arguments import computed, writable
from botplan.agent.planning.notes import notes_for
from botplan.agent.planning.omissions import going_on, overlooked_name
from botplan.agent.planning.parameters import as_listed
from botplan.agent.prompt.lines import parameter_list, task_line
from botplan.agent.prompt.view import View
from botplan.agent.protocols import SendBack
from botplan.agent.values import UNKNOWN
from botplan.core.errors import CancelledError, EngineError
from botplan.core.schema import parse_json
from botplan.core.secrets import without_secrets
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Call, Reason
from botplan.core.waiting import wait_for
from botplan.engines.constraints import Choice, Json
from botplan.engines.engine import Completion
from botplan.tools.tool import Tool, Translation

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_KEY_SOURCES = ("properties", "additionalProperties", "patternProperties")
_ARGUMENT_TOKENS = 1024
_SURE = 0.95  # such values are left out, since a call may have to travel in a short id
_NO_VALUE: tuple[object, ...] = (UNKNOWN, None, "", [], {})
_ANOTHER, _NO_OTHER = '{"', "Result"


def translate(turn: "Turn", task: str, tool: Tool) -> Generator[Event, None, list[Call]]:
    view = turn.config.translator
    if tool.translator and (call := _ask_own_translator(turn, task, tool)):
        return [call]
    if not any(map(tool.parameters.get, _KEY_SOURCES)):
        return [Call(task, tool.name, {})]
    page = yield from turn.page(view)
    is_explained = view.explains(tool) and not turn.sent_back(tool.name, Reason.INVALID)
    parameters = "" if is_explained else (yield from _parameters(view, as_listed(tool, turn)))
    lines = [
        f"{page.prompt.prefill}{task_line(task, turn.request.text)}Tool: {tool.name}",
        *([f"Parameters: {parameters}"] if parameters else []),
        *(f"Note: {note}" for note in notes_for(tool, task, turn)),
        "Arguments:\n",
    ]
    schema = writable(tool, turn)
    prompt = replace(
        page.prompt,
        prefill="\n".join(lines),
        constraint=Json(schema, tool.name),
        max_tokens=min(view.output_tokens, _ARGUMENT_TOKENS),
        role="translator",
    )
    calls: list[Call] = []
    while len(calls) < turn.config.limits.steps:
        reply = yield from turn.session.ask(view.engine, prompt)
        call = _read(task, tool, reply)
        if not calls and (name := overlooked_name(call, reply, schema, turn)):
            longer = Json(going_on(schema, parse_json(reply.text), name), tool.name)
            second = yield from turn.session.ask(view.engine, replace(prompt, constraint=longer))
            if (fuller := _read(task, tool, second)).arguments.get(name) not in _NO_VALUE:
                doubts = dict(fuller.value_probabilities) | dict(call.value_probabilities)
                reply, call = second, replace(fuller, value_probabilities=tuple(doubts.items()))
        if calls and call.arguments == calls[-1].arguments:
            break
        calls.append(call)
        if call.fault or not view.engine.has_logits or _lacks_a_value(call, turn):
            break
        prompt = replace(prompt, prefill=f"{prompt.prefill}{reply.text}\n")
        asking_for_more = replace(prompt, constraint=Choice((_NO_OTHER, _ANOTHER)))
        if (yield from turn.session.ask(view.engine, asking_for_more)).text != _ANOTHER:
            break
    return calls


def _lacks_a_value(call: Call, turn: "Turn") -> bool:
    """Then the step ends at this call, and further ones would be written in vain."""
    verdicts = (
        check.review(call, turn) for check in turn.config.checks if check.name in ("schema", "sources")
    )
    return any(isinstance(verdict, SendBack) and verdict.missing for verdict in verdicts)


def _read(task: str, tool: Tool, reply: Completion) -> Call:
    try:
        arguments = parse_json(reply.text)
    except (ValueError, RecursionError):
        is_cut = reply.finish == "length"
        return Call(
            task, tool.name, {}, fault="the arguments were too long" if is_cut else "they were not JSON"
        )
    if not isinstance(arguments, dict):
        return Call(task, tool.name, {}, fault="they were not a JSON object")
    call = computed(task, tool, arguments)
    return replace(call, value_probabilities=tuple(_value_probabilities(reply, call)))


def _value_probabilities(reply: Completion, call: Call) -> Iterator[tuple[str, float]]:
    """Of each string's or integer's own tokens. A closing quote also says whether more follows."""
    for name, value in call.arguments.items() if reply.token_probabilities else ():
        member = f"{to_json(name)}: {to_json(value)}"
        if type(value) in (str, int) and (found := reply.text.find(member)) >= 0:
            end, quote = found + len(member), isinstance(value, str)
            inside = range(end - len(to_json(value)) + quote, end - quote)
            probability = math.prod(p for start, p in reply.token_probabilities if start in inside)
            yield from [(name, round(probability, 2))] * (probability < _SURE)


def _ask_own_translator(turn: "Turn", task: str, tool: Tool) -> Call | None:
    assert tool.translator is not None
    failures = [step.observation for step in turn.blocked if step.tool == tool.name]
    translation = Translation(
        task=task,
        request=turn.asked,
        observations=[step.observation for step in turn.job_steps if step.outcome == "ok"],
        error=failures[-1] if failures else None,
        model=turn.config.translator.engine,
    )
    try:
        arguments = wait_for(tool.translator(translation))
        if arguments is None:
            return None
        return Call(task, tool.name, json.loads(to_json(dict(arguments))), is_own=True)
    except (CancelledError, EngineError):
        raise
    except Exception as error:
        cause = shorten(without_secrets(str(error)) or type(error).__name__, 200)
        return Call(task, tool.name, {}, fault=f"the tool's translator failed: {cause}")


def _parameters(view: View, tool: Tool) -> Generator[Notice, None, str]:
    if not tool.parameters["properties"] and not any(map(tool.parameters.get, _KEY_SOURCES[1:])):
        return ""
    for description_length in (None, 240, 80, 0):
        text = parameter_list(tool, description_length)
        if view.count(text) <= view.parameter_tokens * 3 // 4:
            break
    else:
        text = shorten(text, view.parameter_tokens * 2)
    if description_length is not None:
        yield Notice(f"The descriptions of {tool.name}'s parameters were cut to fit the model's context.")
    return text
