"""Playing an exercise against simulated tools, and checking the calls that it led to."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from functools import partial
from typing import Any

from botplan.agent.prompt.lines import NO_TOOL
from botplan.core.errors import ContextOverflowError, ToolError
from botplan.core.text import shorten, to_json
from botplan.core.words import fold
from botplan.tools.tool import Tool
from botplan.tuning.phrasing import is_free_text
from botplan.tuning.rollout import Grade, Rollout
from botplan.tuning.trajectory import Card, Effect, Exchange, Exercise, Move


@dataclass(frozen=True)
class SimulatedScene:
    tools: list[Tool]
    instructions: str
    now: datetime


def play_exercise(exercise: Exercise, rollout: Rollout) -> Grade:
    effects = {name: list(listed) for name, listed in exercise.effects.items()}
    calls: list[Move] = []

    def simulate(card: Card, /, **arguments: Any) -> Any:
        calls.append(Move("", card.name, arguments))
        waiting = effects.get(card.name) or [Effect([] if card.only_reads else None)]
        effect = waiting.pop(0) if len(waiting) > 1 else waiting[0]
        if effect.error:
            raise ToolError(effect.error)
        return effect.result

    tools = [card.as_tool(partial(simulate, card)) for card in exercise.cards]
    writes = {tool.name for tool in tools if not tool.only_reads}
    assistant = rollout.start(SimulatedScene(tools, exercise.instructions, exercise.now))
    faults: list[str] = []
    completed, held = True, 0
    for exchange in exercise.exchanges:
        before = len(calls)
        try:
            turn = assistant.respond(exchange.request)
        except ContextOverflowError as error:
            return Grade((str(error),), False, len(calls) + held, held)
        completed, held = completed and turn.finished, held + turn.bad_steps
        faults += _faults(exchange, calls[before:], writes)
        if turn.bad_steps and all(move.tool == NO_TOOL for move in exchange.script.moves):
            faults.append("A tool was tried where none serves.")
    return Grade(tuple(faults), completed, len(calls) + held, held)


def renamed(exercise: Exercise, shown: Mapping[str, Card]) -> Exercise:
    """With each tool as `shown` has it, by its real name."""

    def moves(real: tuple[Move, ...]) -> tuple[Move, ...]:
        return tuple(
            replace(move, tool=shown[move.tool].name) if move.tool in shown else move for move in real
        )

    exchanges = tuple(
        Exchange(
            one.request,
            replace(one.script, moves=moves(one.script.moves)),
            moves(one.expected),
            tuple(shown[name].name for name in one.forbidden),
        )
        for one in exercise.exchanges
    )
    effects = {shown[name].name: listed for name, listed in exercise.effects.items()}
    return replace(exercise, cards=tuple(shown.values()), exchanges=exchanges, effects=effects)


def _faults(exchange: Exchange, calls: list[Move], writes: set[str]) -> Iterator[str]:
    spare = list(calls)
    for wanted in exchange.expected:
        if found := next((call for call in spare if _matches(wanted, call)), None):
            spare.remove(found)
        else:
            yield f"Missed: {_shown(wanted)}"
    for call in spare:
        is_a_retry = any(_matches(wanted, call) for wanted in exchange.expected)
        if call.tool in exchange.forbidden or (call.tool in writes and not is_a_retry):
            yield f"Not asked for: {_shown(call)}"


def _matches(wanted: Move, call: Move) -> bool:
    """Free text is the model's to word, and any other value may differ only in its letters' case."""
    return wanted.tool == call.tool and all(
        is_free_text(name)
        or call.arguments.get(name) == value
        or fold(str(call.arguments.get(name))) == fold(str(value))
        for name, value in wanted.arguments.items()
    )


def _shown(call: Move) -> str:
    return shorten(f"{call.tool} {to_json(call.arguments)}", 200)
