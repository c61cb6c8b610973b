"""From an approved call to its observation."""

from collections.abc import Generator
from dataclasses import replace
from functools import partial

from botplan.agent.citing import passages_in, shown
from botplan.agent.events import Event, Notice
from botplan.agent.execution import AbandonedError, log_exception, run_until
from botplan.agent.observer import Need, as_data, as_text, has_rows, observe
from botplan.agent.observer.findings import findings_in
from botplan.agent.planning.relevance import reads_files
from botplan.agent.prompt.lines import one_line
from botplan.agent.tracing import tool_span
from botplan.agent.turn import Turn
from botplan.core.errors import ToolError, UnfinishedError
from botplan.core.secrets import without_secrets
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Step
from botplan.language import picks_among

UNFINISHED = "It did not finish, and may have had an effect."
MAX_RESULT_CHARACTERS = 50_000_000
_LONGEST_ERROR = 300
_FILE_SHARE = 4


def run_call(turn: Turn, step: Step) -> Step:
    """`step` comes marked as unfinished, and stays so if nobody can tell whether a write took effect."""
    tool, seconds = turn.tools[step.tool], turn.config.limits.tool_seconds
    try:
        with tool_span(tool.name) as span, span.current():
            span.set_content("gen_ai.tool.call.arguments", step.arguments)
            invoke = partial(tool.invoke, step.arguments, turn.session.deps)
            result = run_until(invoke, seconds, turn.session.should_stop)
            span.set_content("gen_ai.tool.call.result", result)
    except AbandonedError:
        return _failed(step, "it did not finish in time.") if tool.effects == "read" else step
    except (Exception, SystemExit) as error:
        log_exception(tool.name, error)
        if _lost_the_answer(error) and tool.effects == "write":
            return step.with_exception(error)
        cause = str(error) if isinstance(error, ToolError) else f"{type(error).__name__}: {error}"
        return _failed(step, without_secrets(cause)).with_exception(error)
    if (size := len(result if isinstance(result, str) else to_json(result))) > MAX_RESULT_CHARACTERS:
        why = f"its result has {size:,} characters, and the limit is {MAX_RESULT_CHARACTERS:,}."
        if tool.effects == "read":
            return _failed(step, f"{why} Ask for less.")
        return replace(step, outcome="ok", observation=f"It ran, but {why}")
    step = replace(step, outcome="ok", result=without_secrets(result))
    text = _as_shown(turn, step)
    fits = turn.config.observer.fits(text, _budget(turn, step))
    return replace(step, observation=text if fits else shorten(text, turn.config.observation_tokens))


def observed(turn: Turn, step: Step) -> Generator[Event, None, Step]:
    """With what the task needs of a long result, or with the value of a query over a short list."""
    if step.result is None:
        return step
    text, config = _as_shown(turn, step), turn.config
    data = step.result if passages_in(step, turn.tools) is None else text
    budget = _budget(turn, step)
    is_long = not config.observer.fits(text, budget)
    may_compute = picks_among(turn.asked) or reads_files(turn.tools[step.tool])
    if not (is_long or (not turn.is_write(step) and has_rows(data) and may_compute)):
        return step
    need = Need(
        step.task,
        turn.asked,
        frozenset(name for tool in turn.tools.values() for name in tool.parameters.get("required", ())),
        budget,
        turn.now,
    )
    observation = yield from observe(data, need, config.observer.engine, turn.session)
    if is_long and not findings_in(observation).is_whole:
        yield Notice(f"The result of {step.tool} was cut to fit the model's context.")
    return replace(step, observation=observation)


def _as_shown(turn: Turn, step: Step) -> str:
    if (passages := passages_in(step, turn.tools)) is not None:
        return shown(passages, turn.tools[step.tool])
    return "null" if step.result is None and not turn.is_write(step) else as_text(step.result)


def _lost_the_answer(error: BaseException) -> bool:
    """HTTP libraries have timeouts of their own, which share nothing but the word."""
    is_timeout = any("Timeout" in kind.__name__ for kind in type(error).__mro__)
    is_dropped = isinstance(error, ConnectionError) and not isinstance(error, ConnectionRefusedError)
    return is_timeout or is_dropped or isinstance(error, UnfinishedError)


def _budget(turn: Turn, step: Step) -> int:
    """A file's text gets more room than other results, so that a short document goes in whole."""
    config = turn.config
    if not (reads_files(turn.tools[step.tool]) and isinstance(as_data(step.result), str)):
        return config.observation_tokens
    room = min(_FILE_SHARE * config.observation_tokens, *(view.attachment_tokens for view in config.views))
    return max(room, config.observation_tokens)


def _failed(step: Step, cause: str) -> Step:
    return replace(step, outcome="error", observation=f"Error: {one_line(shorten(cause, _LONGEST_ERROR))}")
