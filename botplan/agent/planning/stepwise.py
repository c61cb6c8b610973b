"""The stepwise planner: a task in plain words and the tool for it, and then that tool's translator."""

import json
import re
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from botplan.agent.events import Event, Planned
from botplan.agent.planning.hints import hint_for
from botplan.agent.planning.spelling import respelled
from botplan.agent.planning.steering import (
    Brief,
    Moment,
    after_answer,
    after_no_tool,
    brief_for,
    is_about_attachments,
    to_rewrite,
)
from botplan.agent.planning.translator import translate
from botplan.agent.prompt.lines import ANSWER, NO_TOOL, one_line
from botplan.agent.prompt.view import Page, View
from botplan.agent.protocols import Answer
from botplan.agent.session import Session
from botplan.core.text import shorten
from botplan.core.transcript import Call, Request
from botplan.engines.constraints import Choice, Json
from botplan.engines.engine import Prompt, Reading
from botplan.models.profiles import profile_of

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_TASK_TOKENS = 32
_TOOLS_BY_TASK = 3
_LONGEST_TASK = 120  # characters
_SIGNATURE = re.compile(r"\w+\([\w, ?]*\)")


@dataclass(frozen=True)
class Plan:
    task: str
    tool: str  # a tool's name, ANSWER or NO_TOOL
    probability: float | None = None


class StepwisePlanner:
    def next(self, turn: "Turn") -> Generator[Event, None, list[Call] | Answer]:
        is_reminded = False
        if held := to_rewrite(turn):
            chosen = Plan(held.task, held.tool)
        elif brief := brief_for(turn):
            view = turn.config.planner
            brief = replace(brief, is_reviewed="suitability" not in turn.config.relaxed)
            if not (yield from _gets_past_attachments(turn, brief)):
                return Answer()
            page = yield from turn.page(view)
            chosen = yield from plan(view, page, brief, turn.session)
            if view.engine.has_logits and (brief := _second_brief(chosen, turn)):
                second = yield from plan(view, page, brief, turn.session)
                is_reminded = chosen.tool == ANSWER
                chosen = chosen if second.tool in (ANSWER, NO_TOOL) else second
        else:
            return Answer()
        if chosen.tool in (ANSWER, NO_TOOL):
            return Answer(chosen.task if chosen.tool == NO_TOOL else None)
        yield Planned(chosen.task, chosen.tool)
        calls = yield from translate(turn, chosen.task, turn.tools[chosen.tool])
        return [replace(call, probability=chosen.probability, is_reminded=is_reminded) for call in calls]


def _second_brief(first: Plan, turn: "Turn") -> Brief | None:
    if first.tool == NO_TOOL:
        return after_no_tool(first.task, turn)
    return after_answer(turn) if first.tool == ANSWER else None


def _gets_past_attachments(turn: "Turn", brief: Brief) -> Generator[Event, None, bool]:
    """A local model first decides on the user's words alone. If it answers, it reads the files only once."""
    view = turn.config.planner
    has_files = any(isinstance(entry, Request) and entry.excerpts for entry in turn.entries)
    if turn.steps or not (brief.moment and has_files and view.engine.has_logits):
        return True
    prompt = (yield from turn.page(view, shows_files=False)).prompt
    moment = "attached" if is_about_attachments(turn) else brief.moment
    return (yield from _wants_a_task(view, _noted(view, prompt, brief), moment, turn.session))


def _wants_a_task(
    view: View, prompt: Prompt, moment: Moment, session: Session
) -> Generator[Reading, None, bool]:
    choice = yield from session.ask(view.engine, replace(prompt, constraint=Choice(("Task", "Answer"))))
    threshold: float = getattr(profile_of(view.engine.name), moment)
    return choice.probabilities["Task"] >= threshold


def _noted(view: View, prompt: Prompt, brief: Brief) -> Prompt:
    note = f"Note: {brief.note}\n" if brief.note and not view.engine.is_tuned else ""
    return replace(prompt, prefill=prompt.prefill + note, role="planner")


def plan(view: View, page: Page, brief: Brief, session: Session) -> Generator[Reading, None, Plan]:
    page = replace(page, prompt=_noted(view, page.prompt, brief))
    planning = _plan_in_parts if view.engine.has_logits else _plan_at_once
    return (yield from planning(view, page, brief, session))


def _plan_in_parts(view: View, page: Page, brief: Brief, session: Session) -> Generator[Reading, None, Plan]:
    engine, prompt, task = view.engine, page.prompt, brief.task
    if brief.moment and not (yield from _wants_a_task(view, prompt, brief.moment, session)):
        return Plan("", ANSWER)
    if not task:
        start = f"{prompt.prefill}Task: {brief.task_start}".rstrip()
        writing = replace(prompt, prefill=start, stop=("\n",), max_tokens=_TASK_TOKENS)
        task = one_line(brief.task_start + (yield from session.ask(engine, writing)).text)
        if _SIGNATURE.fullmatch(task):  # copied from the list of tools
            task = shorten(one_line(page.exchanges[-1].request.text), _LONGEST_TASK)
        task = yield from respelled(task, view, page, session)
    menu = _menu(view, page, brief, task)
    naming = replace(prompt, constraint=Choice(tuple(f" {name}\n" for name in menu)))
    lines = f"{prompt.prefill}Task: {task}\n"
    tool = yield from session.ask(engine, replace(naming, prefill=f"{lines}Tool:"))
    if (
        brief.is_reviewed
        and not engine.is_tuned
        and (hint := hint_for(view, page, menu, task, tool.text.strip()))
    ):
        tool = yield from session.ask(engine, replace(naming, prefill=f"{lines}Note: {hint}\nTool:"))
    # A doubt whether to look something up first is no doubt about a write.
    looks = {f" {name}\n" for name in menu if name != NO_TOOL and view.tools[name].only_reads} - {tool.text}
    rivals = sum(probability for option, probability in tool.probabilities.items() if option not in looks)
    return Plan(task, tool.text.strip(), tool.probabilities[tool.text] / rivals)


def _menu(view: View, page: Page, brief: Brief, task: str) -> list[str]:
    # The task can bring back what a shortlist left out.
    matching = [name for name in view.relevance.matching(task) if name in brief.tools]
    names = [*(tool.name for tool in page.tools if tool.name in brief.tools), *matching[:_TOOLS_BY_TASK]]
    menu = [*dict.fromkeys(names)] or sorted(brief.tools)
    return [*menu, NO_TOOL] if brief.may_decline else menu


def _plan_at_once(view: View, page: Page, brief: Brief, session: Session) -> Generator[Reading, None, Plan]:
    """One round trip, for engines where each question is costly and comes back without probabilities."""
    names = _menu(view, page, brief, brief.task or brief.task_start) + [ANSWER] * brief.may_decline
    task = {"type": "string", "enum": [brief.task]} if brief.task else {"type": "string"}
    schema = {
        "type": "object",
        "properties": {"task": task, "tool": {"type": "string", "enum": names}},
        "required": ["task", "tool"],
        "additionalProperties": False,
    }
    start = brief.task or brief.task_start
    hint = f' The task starts with "{start}".' if start else ""
    question = f'The next step as JSON with "task" and "tool", one of {", ".join(names)}.{hint}\n'
    prompt = replace(page.prompt, prefill=page.prompt.prefill + question, constraint=Json(schema, "plan"))
    reply = yield from session.ask(view.engine, prompt)
    try:
        decision = json.loads(reply.text)
        return Plan(one_line(decision["task"]), decision["tool"] if decision["tool"] in names else NO_TOOL)
    except (ValueError, TypeError, KeyError, AttributeError):
        return Plan("", NO_TOOL)
