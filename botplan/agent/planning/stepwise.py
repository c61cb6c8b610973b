"""Stepwise planning: a task in plain words and the tool for it, and then that tool's translator."""

from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING

from botplan.agent.events import Event, Planned
from botplan.agent.planning.opening import open_with
from botplan.agent.planning.planner import Plan, plan
from botplan.agent.planning.steering import (
    Brief,
    after_answer,
    after_no_tool,
    agreement_before_a_question,
    brief_for,
    to_rewrite,
)
from botplan.agent.planning.translator import translate
from botplan.agent.planning.verifying import verdict_on
from botplan.agent.prompt.lines import ANSWER, NO_TOOL
from botplan.agent.protocols import Answer
from botplan.core.transcript import Call

if TYPE_CHECKING:
    from botplan.agent.turn import Turn


class StepwisePlanner:
    def next(self, turn: "Turn") -> Generator[Event, None, list[Call] | Answer]:
        is_reminded = False
        if held := to_rewrite(turn):
            chosen = Plan(held.task, held.tool)
        elif agreed := (yield from _agreed_write(turn)):
            chosen, is_reminded = agreed, True
        elif brief := brief_for(turn):
            brief = replace(brief, is_reviewed="suitability" not in turn.config.relaxed)
            opening = yield from open_with(brief, turn)
            chosen = opening.plan or (yield from _plan(opening.brief, turn))
            if turn.config.planner.engine.has_logits and (brief := _second_brief(chosen, turn)):
                second = yield from _plan(brief, turn)
                is_reminded = chosen.tool == ANSWER
                chosen = chosen if second.tool in (ANSWER, NO_TOOL) else second
        else:
            return Answer()
        if chosen.tool in (ANSWER, NO_TOOL):
            return Answer(chosen.task if chosen.tool == NO_TOOL else None)
        yield Planned(chosen.task, chosen.tool)
        calls = yield from translate(turn, chosen.task, turn.tools[chosen.tool])
        verdict = yield from verdict_on(calls[0], turn)
        return [
            replace(call, probability=chosen.probability, is_reminded=is_reminded, verdict=verdict)
            for call in calls
        ]


def _plan(brief: Brief, turn: "Turn") -> Generator[Event, None, Plan]:
    page = yield from turn.page(turn.config.planner)
    return (yield from plan(turn.config.planner, page, brief, turn.session))


def _agreed_write(turn: "Turn") -> Generator[Event, None, Plan | None]:
    """Given "Yes. How long does it take?", a small model answers the question and forgets the yes."""
    if not (agreement := agreement_before_a_question(turn)):
        return None
    first_part = replace(
        turn, entries=[*turn.entries[:-1], replace(turn.request, text=agreement)], _seen=None
    )
    chosen = yield from _plan(Brief(turn.usable, "opening"), first_part)
    if chosen.tool == ANSWER and (brief := after_answer(first_part)):
        chosen = yield from _plan(brief, first_part)
    return chosen if chosen.tool in turn.tools and not turn.tools[chosen.tool].only_reads else None


def _second_brief(first: Plan, turn: "Turn") -> Brief | None:
    if first.tool == NO_TOOL:
        return after_no_tool(first.task, turn)
    return after_answer(turn) if first.tool == ANSWER else None
