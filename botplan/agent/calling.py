"""From an approved call to its observation."""

from dataclasses import replace
from typing import NamedTuple

from botplan.agent.crew import Crew
from botplan.agent.execution import AbandonedError, run_until
from botplan.agent.observer import as_text, excerpt
from botplan.agent.session import Session
from botplan.agent.wording import one_line
from botplan.core.errors import ToolError
from botplan.core.secrets import without_secrets
from botplan.core.text import shorten
from botplan.core.transcript import Step

UNFINISHED = "It did not finish, and may have had an effect."
_LONGEST_ERROR = 300
_CHARACTERS_A_TOKEN = 16  # at the very most; a longer text is not worth counting


class Ended(NamedTuple):
    step: Step
    was_cut: bool = False


def run_call(crew: Crew, step: Step, request: str, session: Session) -> Ended:
    """`step` comes marked as unfinished, and stays so if a write had to be abandoned."""
    tool = crew.tools[step.tool]
    try:
        result = run_until(lambda: tool.invoke(step.arguments), crew.limits.tool_seconds, session.should_stop)
    except AbandonedError:
        return Ended(_failed(step, "it did not finish in time.") if tool.effects == "read" else step)
    except (Exception, SystemExit) as error:
        cause = str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
        return Ended(_failed(step, without_secrets(cause)))
    result = without_secrets(result)
    text, count = as_text(result), crew.observer.engine.count_tokens
    budget = min(view.observation_tokens for view in (crew.observer, *crew.views))
    is_long = len(text) > budget * _CHARACTERS_A_TOKEN or count(text) > budget
    if is_long:
        text = excerpt(result, f"{step.task} {request}", budget, count)
    return Ended(replace(step, outcome="ok", observation=text, result=result), is_long)


def _failed(step: Step, cause: str) -> Step:
    return replace(step, outcome="error", observation=f"Error: {one_line(shorten(cause, _LONGEST_ERROR))}")
