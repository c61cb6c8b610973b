"""A local planner's first look at a request, before it reads files or long replies, or writes a task."""

from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING, NamedTuple

from botplan import language
from botplan.agent.events import Event
from botplan.agent.planning.hints import hint_for
from botplan.agent.planning.planner import Plan, menu_for, noted, task_probability, tool_choice
from botplan.agent.planning.relevance import every_act_of, is_named_by, nouns
from botplan.agent.planning.steering import Brief, is_about_attachments
from botplan.agent.prompt.lines import ANSWER, NO_TOOL, parameter_schema
from botplan.agent.values import CODE, is_an_id
from botplan.models.profiles import profile_of
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_LEAST_DOUBT = 0.02  # a choice that is surer than this after the task stands


class Opening(NamedTuple):
    plan: Plan | None  # None if the planner has to write a task
    brief: Brief  # for that


def open_with(brief: Brief, turn: "Turn") -> Generator[Event, None, Opening]:
    view, request = turn.config.planner, turn.request.text
    if turn.steps or not (brief.moment and view.engine.has_logits):
        return Opening(None, brief)
    profile = profile_of(view.engine.name)
    page = yield from turn.page(view, is_abridged=True)
    prompt = noted(view, page.prompt, brief)
    wanted = yield from task_probability(view, prompt, turn.session)
    if wanted < getattr(profile, "attached" if is_about_attachments(turn) else brief.moment):
        return Opening(Plan("", ANSWER), brief)
    is_whole = page.prompt == view.page(turn.entries).prompt
    rest = replace(brief, moment=None) if is_whole else brief
    if not (profile.obvious_tool and brief.moment == "opening" and _is_one_wish(turn)):
        return Opening(None, rest)
    if turn.earlier and wanted >= profile.needs_a_tool:  # the task says what "it" and "that" stand for
        return Opening(None, rest)
    menu = menu_for(view, page, brief, request)
    choice = yield from tool_choice(view, prompt, menu, "", turn.session)
    name, probability = choice.text.strip(), choice.probabilities[choice.text]
    if brief.is_reviewed and hint_for(view, page, menu, request, name):
        return Opening(None, rest)
    if name == NO_TOOL:
        return Opening(Plan(request, NO_TOOL if wanted >= profile.needs_a_tool else ANSWER), brief)
    if turn.earlier:
        return Opening(None, rest)
    if probability >= profile.obvious_tool and _serves_as_a_task(request, turn.tools[name]):
        return Opening(Plan(request, name, probability), brief)
    if any(is_named_by(nouns(request), name) for name in brief.tools):
        return Opening(None, rest)  # its doubt may be about where to begin
    missing = profile.no_tool - choice.probabilities[f" {NO_TOOL}\n"]
    return Opening(None, replace(rest, declines_at=max(missing, _LEAST_DOUBT)))


def _is_one_wish(turn: "Turn") -> bool:
    return len(turn.requests) == 1 and not turn.request.excerpts and len(language.clauses(turn.asked)) == 1


def _serves_as_a_task(request: str, tool: Tool) -> bool:
    """Not where an id must be looked up first. The checks also need a foreign request's English task."""
    required = tool.parameters.get("required", ())
    takes_an_id = any(is_an_id(name, parameter_schema(tool, name)) for name in required)
    is_plain = not (language.foreign_language(request) or language.doubts_in(request) or "\n" in request)
    is_ordered = tool.only_reads or bool(every_act_of(tool) & language.acts_in(request))
    return is_plain and is_ordered and (not takes_an_id or any(map(CODE.fullmatch, request.split())))
