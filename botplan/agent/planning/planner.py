"""The planner's decision at one step: to answer, or a task and its tool."""

import json
import re
from collections.abc import Generator
from dataclasses import dataclass, replace

from botplan.agent.planning.hints import hint_for
from botplan.agent.planning.spelling import respelled
from botplan.agent.planning.steering import Brief
from botplan.agent.prompt.lines import ANSWER, NO_TOOL, one_line
from botplan.agent.prompt.view import Page, View
from botplan.agent.session import Session
from botplan.core.text import shorten
from botplan.engines.constraints import Choice, Json
from botplan.engines.engine import Completion, Prompt, Reading
from botplan.models.profiles import profile_of

_TASK_TOKENS = 32
_TOOLS_BY_TASK = 3
_LONGEST_TASK = 120  # characters
_SIGNATURE = re.compile(r"\w+\([\w, ?]*\)")


@dataclass(frozen=True)
class Plan:
    task: str
    tool: str  # a tool's name, ANSWER or NO_TOOL
    probability: float | None = None


def plan(view: View, page: Page, brief: Brief, session: Session) -> Generator[Reading, None, Plan]:
    page = replace(page, prompt=noted(view, page.prompt, brief))
    planning = _plan_in_parts if view.engine.has_logits else _plan_at_once
    return (yield from planning(view, page, brief, session))


def noted(view: View, prompt: Prompt, brief: Brief) -> Prompt:
    note = f"Note: {brief.note}\n" if brief.note and not view.engine.is_tuned else ""
    return replace(prompt, prefill=prompt.prefill + note, role="planner")


def task_probability(view: View, prompt: Prompt, session: Session) -> Generator[Reading, None, float]:
    choice = yield from session.ask(view.engine, replace(prompt, constraint=Choice(("Task", "Answer"))))
    return choice.probabilities["Task"]


def tool_choice(
    view: View, prompt: Prompt, menu: list[str], lines: str, session: Session
) -> Generator[Reading, None, Completion]:
    names = Choice(tuple(f" {name}\n" for name in menu))
    return session.ask(
        view.engine, replace(prompt, prefill=f"{prompt.prefill}{lines}Tool:", constraint=names)
    )


def _plan_in_parts(view: View, page: Page, brief: Brief, session: Session) -> Generator[Reading, None, Plan]:
    engine, prompt, task = view.engine, page.prompt, brief.task
    request = page.exchanges[-1].request.text
    if brief.moment:
        threshold: float = getattr(profile_of(engine.name), brief.moment)
        if (yield from task_probability(view, prompt, session)) < threshold:
            return Plan("", ANSWER)
    if not task:
        start = f"{prompt.prefill}Task: {brief.task_start}".rstrip()
        writing = replace(prompt, prefill=start, stop=("\n",), max_tokens=_TASK_TOKENS)
        task = one_line(brief.task_start + (yield from session.ask(engine, writing)).text)
        if _SIGNATURE.fullmatch(task):  # copied from the list of tools
            task = shorten(one_line(request), _LONGEST_TASK)
        task = yield from respelled(task, view, page, session)
    menu, lines = menu_for(view, page, brief, task), f"Task: {task}\n"
    tool = yield from tool_choice(view, prompt, menu, lines, session)
    may_hint = brief.is_reviewed and not engine.is_tuned
    if may_hint and (hint := hint_for(view, page, menu, task, tool.text.strip())):
        tool = yield from tool_choice(view, prompt, menu, f"{lines}Note: {hint}\n", session)
    elif tool.probabilities.get(f" {NO_TOOL}\n", 0) >= brief.declines_at:
        return Plan(task, NO_TOOL)
    # A doubt whether to look something up first is no doubt about a write.
    looks = {f" {name}\n" for name in menu if name != NO_TOOL and view.tools[name].only_reads} - {tool.text}
    rivals = sum(probability for option, probability in tool.probabilities.items() if option not in looks)
    return Plan(task, tool.text.strip(), tool.probabilities[tool.text] / rivals)


def menu_for(view: View, page: Page, brief: Brief, task: str) -> list[str]:
    # The task can bring back what a shortlist left out.
    matching = [name for name in view.relevance.matching(task) if name in brief.tools]
    names = [*(tool.name for tool in page.tools if tool.name in brief.tools), *matching[:_TOOLS_BY_TASK]]
    menu = [*dict.fromkeys(names)] or sorted(brief.tools)
    return [*menu, NO_TOOL] if brief.may_decline else menu


def _plan_at_once(view: View, page: Page, brief: Brief, session: Session) -> Generator[Reading, None, Plan]:
    """One round trip, for engines where each question is costly and comes back without probabilities."""
    names = menu_for(view, page, brief, brief.task or brief.task_start) + [ANSWER] * brief.may_decline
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
