"""The planner: the next task in plain words and the tool for it, or word that it is time to answer."""

import json
import math
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace

from botplan.agent.moves import ANSWER, Brief, Plan
from botplan.agent.session import Session
from botplan.agent.view import Page, View
from botplan.agent.wording import NO_TOOL, one_line
from botplan.core.words import keywords
from botplan.engines.constraints import Choice, Json
from botplan.engines.engine import Prompt, Reading

_TASK_TOKENS = 32
_TOOLS_BY_TASK = 3
_WEIGHT_OF_FIT = 4.5  # in units of log-odds
_FIT_OF_NO_TOOL = 0.5
_FIT_IF_UNASKED = -0.75
_FIT_OF_A_VERB = 0.25
_FIT_IF_FAVOURED = 0.75


def plan(view: View, page: Page, brief: Brief, session: Session) -> Generator[Reading, None, Plan]:
    planning = _plan_in_parts if view.engine.has_logits else _plan_at_once
    planned = yield from planning(view, page, replace(page.prompt, role="planner"), brief, session)
    if planned.tool == NO_TOOL and brief.fallback:
        return (yield from plan(view, page, brief.fallback, session))
    return planned


def _plan_in_parts(
    view: View, page: Page, prompt: Prompt, brief: Brief, session: Session
) -> Generator[Reading, None, Plan]:
    confidence = None
    if brief.threshold > 0:
        choice = yield from session.ask(view.engine, replace(prompt, constraint=Choice(("Task", "Answer"))))
        if (confidence := choice.odds["Task"]) < brief.threshold:
            return Plan("", ANSWER)
    start = f"{prompt.prefill}Task: {brief.task_start}".rstrip()
    task = brief.task_start
    if not task.endswith((".", "?", "!")):
        writing = replace(prompt, prefill=start, stop=("\n",), max_tokens=_TASK_TOKENS)
        task = one_line(task + (yield from session.ask(view.engine, writing)).text)
    options = Choice(tuple(f" {name}\n" for name in _menu(view, page, brief, task)))
    tool = yield from session.ask(
        view.engine, replace(prompt, prefill=f"{prompt.prefill}Task: {task}\nTool:", constraint=options)
    )
    odds = {name.strip(): p for name, p in tool.odds.items()}
    return Plan(task, _weigh(odds, view, task, brief), confidence=confidence)


def _weigh(odds: Mapping[str, float], view: View, task: str, brief: Brief) -> str:
    """Join the model's odds with how well each tool's own words fit the task."""
    fit = view.relevance.scores(keywords(task)) | {NO_TOOL: 0 if brief.task_start else _FIT_OF_NO_TOOL}
    # "Create a reminder" is no task for create_contact.
    fit |= {
        name: min(fit[name], _FIT_OF_A_VERB)
        for name in brief.unpointed - view.relevance.about(keywords(task))
    }
    fit |= {name: fit[name] + _FIT_IF_FAVOURED for name in brief.favoured}
    fit |= dict.fromkeys(brief.unasked, _FIT_IF_UNASKED)
    return max(odds, key=lambda name: math.log(max(odds[name], 1e-30)) + _WEIGHT_OF_FIT * fit[name])


def _menu(view: View, page: Page, brief: Brief, task: str) -> list[str]:
    # The task can bring back what a shortlist left out.
    matching = [name for name in view.relevance.matching(keywords(task)) if name in brief.allowed]
    few_favoured = sorted(brief.favoured) if len(brief.favoured) <= _TOOLS_BY_TASK else []
    names = [*(tool.name for tool in page.tools), *matching[:_TOOLS_BY_TASK], *few_favoured]
    menu = [*dict.fromkeys(name for name in names if name in brief.allowed)]
    return [*menu, NO_TOOL] if brief.may_decline else menu or sorted(brief.allowed)


def _plan_at_once(
    view: View, page: Page, prompt: Prompt, brief: Brief, session: Session
) -> Generator[Reading, None, Plan]:
    """One round trip, for engines where each question is costly and comes back without odds."""
    names: Sequence[str] = _menu(view, page, brief, brief.task_start) + [ANSWER] * (brief.threshold > 0)
    schema = {
        "type": "object",
        "properties": {"task": {"type": "string"}, "tool": {"type": "string", "enum": names}},
        "required": ["task", "tool"],
        "additionalProperties": False,
    }
    hint = f' The task starts with "{brief.task_start}".' if brief.task_start else ""
    question = (
        f'{prompt.prefill}The next step as JSON with "task" and "tool", one of {", ".join(names)}.{hint}\n'
    )
    reply = yield from session.ask(
        view.engine, replace(prompt, prefill=question, constraint=Json(schema, "plan"))
    )
    try:
        decision = json.loads(reply.text)
        return Plan(one_line(decision["task"]), decision["tool"] if decision["tool"] in names else NO_TOOL)
    except (ValueError, TypeError, KeyError, AttributeError):
        return Plan("", NO_TOOL)
