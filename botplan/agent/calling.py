"""From an approved call to its observation."""

import re
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from botplan.agent.checks.given import scalars
from botplan.agent.checks.progress import Progress
from botplan.agent.citing import passages_in, shown
from botplan.agent.crew import Crew
from botplan.agent.execution import AbandonedError, run_until
from botplan.agent.observer import as_text, excerpt
from botplan.agent.observer.picking import Need, distil
from botplan.agent.routing import SEARCH
from botplan.agent.session import Session
from botplan.agent.wording import one_line
from botplan.core.errors import ToolError, UnfinishedError
from botplan.core.schema import parse_json
from botplan.core.secrets import without_secrets
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Entry, Step
from botplan.engines.engine import Reading

UNFINISHED = "It did not finish, and may have had an effect."
MAX_RESULT_CHARACTERS = 50_000_000
_LONGEST_ERROR = 300
_LONGEST_LEAD = 400  # characters
_CHARACTERS_A_TOKEN = 16  # at the very most; a longer text is not worth counting


def run_call(crew: Crew, step: Step, session: Session) -> tuple[Step, bool]:
    """The ended step, and whether its observation is only the start of a result that is too long.

    `step` comes marked as unfinished, and stays so if a write had to be abandoned.
    """
    tool = crew.tools[step.tool]
    try:
        result = run_until(lambda: tool.invoke(step.arguments), crew.limits.tool_seconds, session.should_stop)
    except AbandonedError:
        return _failed(step, "it did not finish in time.") if tool.effects == "read" else step, False
    except (Exception, SystemExit) as error:
        if isinstance(error, UnfinishedError) and tool.effects == "write":
            return step, False
        cause = str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
        return _failed(step, without_secrets(cause)), False
    if (size := len(result if isinstance(result, str) else to_json(result))) > MAX_RESULT_CHARACTERS:
        why = f"its result has {size:,} characters, and the limit is {MAX_RESULT_CHARACTERS:,}."
        if tool.effects == "read":
            return _failed(step, f"{why} Ask for less."), False
        return replace(step, outcome="ok", observation=f"It ran, but {why}"), False
    step = replace(step, outcome="ok", result=without_secrets(result))
    passages = passages_in(step, crew.tools)
    text = as_text(step.result) if passages is None else shown(step, passages)
    is_long = not _fits(crew, text) or (_is_a_lead(crew, step) and len(text) > _LONGEST_LEAD)
    return replace(step, observation=shorten(text, crew.observation_tokens) if is_long else text), is_long


def observe(crew: Crew, entries: Sequence[Entry], session: Session) -> Generator[Reading, None, Step]:
    """The last step, with what its task needs of its long result as the observation."""
    step = entries[-1]
    assert isinstance(step, Step)
    need = Need(
        step.task,
        " ".join(request.text for request in Progress(entries, crew.tools).requests),
        crew.sources(crew.planner.page(entries), entries[:-1], lenient=True),
        frozenset(name for tool in crew.tools.values() for name in tool.parameters.get("required", ())),
        crew.observation_tokens,
        _is_a_lead(crew, step),
        frozenset(scalars(step.arguments) if re.match(r"Find the \w*id\b", step.task) else ()),
    )
    passages = passages_in(step, crew.tools)
    data = _parsed(step.result) if passages is None else shown(step, passages)
    text = yield from distil(data, need, crew.observer.engine, session)
    if not _fits(crew, text):
        text = excerpt(text, need.query, need.budget, crew.observer.engine.count_tokens)
    return replace(step, observation=text)


def _is_a_lead(crew: Crew, step: Step) -> bool:
    """Whether this search only has to show the next step where to go."""
    return (
        crew.steers and step.task.startswith(SEARCH) and step.tool in crew.planner.shortlist.routes.searches
    )


def _parsed(result: Any) -> Any:
    """Many tools hand JSON over as text."""
    if isinstance(result, str) and result.lstrip().startswith(("[", "{")):
        with suppress(ValueError, RecursionError):
            return parse_json(result)
    return result


def _fits(crew: Crew, text: str) -> bool:
    budget = crew.observation_tokens
    return len(text) <= budget * _CHARACTERS_A_TOKEN and crew.observer.engine.count_tokens(text) <= budget


def _failed(step: Step, cause: str) -> Step:
    return replace(step, outcome="error", observation=f"Error: {one_line(shorten(cause, _LONGEST_ERROR))}")
