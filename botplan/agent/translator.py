"""The translator: one tool's arguments for one task."""

import json
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from botplan.agent.checks.dates import moved
from botplan.agent.checks.overlooked import overlooked, with_overlooked
from botplan.agent.checks.progress import Progress
from botplan.agent.moves import Plan
from botplan.agent.session import Session
from botplan.agent.view import Page, View
from botplan.agent.wording import parameter_list
from botplan.core.errors import CancelledError, EngineError
from botplan.core.schema import parse_json, resolve
from botplan.core.text import shorten, to_json
from botplan.core.waiting import wait_for
from botplan.engines.constraints import Json
from botplan.engines.engine import Prompt, Reading
from botplan.tools.tool import Tool, Translation

_KEY_SOURCES = ("properties", "required", "additionalProperties", "patternProperties", "minProperties")
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")


@dataclass(frozen=True)
class Draft:
    arguments: dict[str, Any]
    fault: str = ""  # why there are none
    is_trusted: bool = False  # the tool's own code wrote them, and answers for where they came from


def translate(
    view: View, page: Page, plan: Plan, tool: Tool, progress: Progress, session: Session, is_steered: bool
) -> Generator[Reading, None, Draft]:
    if tool.translator and (draft := _ask_own_translator(view, plan, tool, progress)):
        return draft
    if not any(map(tool.parameters.get, _KEY_SOURCES)):
        return Draft({})
    # Under the bounds, a model asked for 40 of at most 7 would write 4. They return once it has broken one.
    schema = tool.parameters if progress.count(tool.name, "invalid") else _without_bounds(tool.parameters)
    if progress.count(tool.name, "error") and not any(step.arguments for step in progress.blocked):
        schema = {"minProperties": 1, **schema}  # an empty call has failed already
    # A call that was just made shows its parameters well enough.
    listed = (
        "" if progress.count(tool.name, "ok") and is_steered else f"Parameters: {_parameters(view, tool)}\n"
    )
    lines = f"Task: {plan.task}\nTool: {tool.name}\n{listed}{_moved_dates(progress)}Arguments:\n"
    prompt = replace(
        page.prompt, prefill=page.prompt.prefill + lines, max_tokens=view.output_tokens, role="translator"
    )
    draft = yield from _write(view, replace(prompt, constraint=Json(schema, tool.name)), session)
    if draft.fault or not is_steered or not (names := overlooked(tool, draft.arguments, progress)):
        return draft
    second = yield from _write(
        view, replace(prompt, constraint=Json(_insisting(schema, names), tool.name)), session
    )
    further = {name: second.arguments[name] for name in names if name in second.arguments}
    return Draft(with_overlooked(draft.arguments, further, progress))


def _insisting(schema: Mapping[str, Any], names: Sequence[str]) -> dict[str, Any]:
    """With these parameters required, and no longer able to be null."""
    properties = {
        name: resolve(own, schema) if name in names and isinstance(own, Mapping) and "anyOf" in own else own
        for name, own in schema["properties"].items()
    }
    required = list(dict.fromkeys([*schema.get("required", ()), *names]))
    return {**schema, "properties": properties, "required": required}


def _moved_dates(progress: Progress) -> str:
    found = " ".join(step.observation for step in progress.steps if step.outcome == "ok")
    notes = [
        f"{old} becomes {new.isoformat(old[10:11] or 'T')[: len(old)]}"
        for old, new in moved(progress.request.text, found).items()
    ]
    return f"Note: {', '.join(notes)}.\n" if notes else ""


def _write(view: View, prompt: Prompt, session: Session) -> Generator[Reading, None, Draft]:
    reply = yield from session.ask(view.engine, prompt)
    try:
        arguments = parse_json(reply.text)
    except (ValueError, RecursionError):
        return Draft({}, "the arguments were too long" if reply.finish == "length" else "they were not JSON")
    return Draft(arguments) if isinstance(arguments, dict) else Draft({}, "they were not a JSON object")


def _ask_own_translator(view: View, plan: Plan, tool: Tool, progress: Progress) -> Draft | None:
    assert tool.translator is not None
    failures = [step.observation for step in progress.blocked if step.tool == tool.name]
    translation = Translation(
        task=plan.task,
        request="\n".join(request.text for request in progress.requests),
        observations=[step.observation for step in progress.job_steps if step.outcome == "ok"],
        error=failures[-1] if failures else None,
        model=view.engine,
    )
    try:
        arguments = wait_for(tool.translator(translation))
        return None if arguments is None else Draft(json.loads(to_json(dict(arguments))), is_trusted=True)
    except (CancelledError, EngineError):
        raise
    except Exception as error:
        return Draft({}, f"the tool's translator failed: {shorten(str(error) or type(error).__name__, 200)}")


def _parameters(view: View, tool: Tool) -> str:
    for description_length in (240, 80, 0):
        text = parameter_list(tool, description_length)
        if view.count(text) <= view.parameter_tokens * 3 // 4:
            return text
    return shorten(text, view.parameter_tokens * 2)


def _without_bounds(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_without_bounds(item) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    return {
        key: value if key in ("const", "enum", "default") else _without_bounds(value)
        for key, value in schema.items()
        if not (key in _BOUNDS and isinstance(value, int | float) and not isinstance(value, bool))
    }
