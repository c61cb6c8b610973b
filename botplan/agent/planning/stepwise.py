"""The stepwise planner: a task in plain words and the tool for it, and then that tool's translator."""

import json
from collections.abc import Generator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from botplan.agent.events import Event, Planned
from botplan.agent.planning.relevance import acts_of, reads_files, takes_a_path
from botplan.agent.planning.steering import (
    Brief,
    Moment,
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
from botplan.agent.values import FILE_NAME
from botplan.core.text import shorten
from botplan.core.transcript import Call, FileContent, Reply, Request
from botplan.engines.constraints import Choice, Json
from botplan.engines.engine import Prompt, Reading
from botplan.language import acts_in
from botplan.models.profiles import profile_of
from botplan.tools.retrieval import RetrievalTool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_TASK_TOKENS = 32
_TOOLS_BY_TASK = 3
_CLEARLY_BETTER = 0.5  # half of a word that only one tool has


@dataclass(frozen=True)
class Plan:
    task: str
    tool: str  # a tool's name, ANSWER or NO_TOOL
    probability: float | None = None


class StepwisePlanner:
    def next(self, turn: "Turn") -> Generator[Event, None, list[Call] | Answer]:
        if held := to_rewrite(turn):
            chosen = Plan(held.task, held.tool)
        elif brief := brief_for(turn):
            view = turn.config.planner
            brief = replace(brief, is_reviewed="suitability" not in turn.config.relaxed)
            if not (yield from _gets_past_attachments(turn, brief)):
                return Answer()
            page = yield from turn.page(view)
            chosen = yield from plan(view, page, brief, turn.session)
            if (
                chosen.tool == NO_TOOL
                and view.engine.has_logits
                and (brief := after_no_tool(chosen.task, turn))
            ):
                second = yield from plan(view, page, brief, turn.session)
                chosen = chosen if second.tool in (ANSWER, NO_TOOL) else second
        else:
            return Answer()
        if chosen.tool in (ANSWER, NO_TOOL):
            return Answer(chosen.task if chosen.tool == NO_TOOL else None)
        yield Planned(chosen.task, chosen.tool)
        calls = yield from translate(turn, chosen.task, turn.tools[chosen.tool])
        return [replace(call, probability=chosen.probability) for call in calls]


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
    menu = _menu(view, page, brief, task)
    naming = replace(prompt, constraint=Choice(tuple(f" {name}\n" for name in menu)))
    lines = f"{prompt.prefill}Task: {task}\n"
    tool = yield from session.ask(engine, replace(naming, prefill=f"{lines}Tool:"))
    if (
        brief.is_reviewed
        and not engine.is_tuned
        and (hint := _misfit(view, page, menu, task, tool.text.strip()))
    ):
        tool = yield from session.ask(engine, replace(naming, prefill=f"{lines}Note: {hint}\nTool:"))
    return Plan(task, tool.text.strip(), tool.probabilities[tool.text])


def _was_read(name: str, page: Page) -> bool:
    shown = (
        entry for exchange in page.exchanges for entry in [*exchange.request.attachments, *exchange.entries]
    )
    return any(
        name in (e.name if isinstance(e, FileContent) else str(e.arguments))
        for e in shown
        if not isinstance(e, Reply)
    )


def _misfit(view: View, page: Page, menu: list[str], task: str, chosen: str) -> str:
    """Why a choice is sent back, if it is. A small model words a task better than it reads a list."""
    reader = next((name for name in menu if name != NO_TOOL and reads_files(view.tools[name])), "")
    if reader and (file := FILE_NAME.search(task)) and not _was_read(file[0], page):
        tool = view.tools.get(chosen)
        if not (tool and (takes_a_path(tool) or isinstance(tool, RetrievalTool) or not tool.only_reads)):
            return f"{file[0]} has not been read yet. {reader} may fit."
    relevance, scores = view.relevance, view.relevance.scores(task)
    is_a_guess = chosen != NO_TOOL and view.tools[chosen].only_reads and not scores.get(chosen)
    if (
        is_a_guess
        and not isinstance(view.tools[chosen], RetrievalTool)
        and not takes_a_path(view.tools[chosen])
    ):
        for tool in map(view.tools.get, menu):
            if isinstance(tool, RetrievalTool) and tool.may_know(task):
                return f"{tool.name} has something on this."
    conflicts = chosen != NO_TOOL and relevance.conflicts(task, view.tools[chosen])
    if not (conflicts or profile_of(view.engine.name).needs_word_hints):
        return ""
    to_beat = 0 if conflicts else scores.get(chosen, 0) + _CLEARLY_BETTER
    better = (name for name in relevance.matching(task) if scores[name] > to_beat)
    # A write is pointed out only for its own act: "set a reminder" is no reason to edit one.
    fitting = (
        name for name in better if view.tools[name].only_reads or acts_of(view.tools[name]) & acts_in(task)
    )
    best = next((name for name in fitting if not relevance.conflicts(task, view.tools[name])), NO_TOOL)
    if best != NO_TOOL and best in menu:
        return f"{best} may fit: {shorten(one_line(view.tools[best].description), 120)}"
    is_harmless = chosen == NO_TOOL or view.tools[chosen].only_reads
    return "none of the tools does that." if conflicts and not is_harmless and NO_TOOL in menu else ""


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
