"""How tools and steps are written for the model."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any

from botplan.core.schema import describe, resolve
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Reason, Request, Step
from botplan.core.words import words
from botplan.tools.tool import Tool

NO_TOOL = "none"
ANSWER = "(answer)"  # no tool can have this name
NOT_RUN = "Not run: "
_NAMES_IN_A_LINE = 6
_LONGEST_BRIEF = 400  # characters
_EXCERPTS = {
    "whole": "Attached file",
    "query": "Exact result of a query over",
    "search": "Parts of the attached file",
    "summary": "Key sentences of the attached file",
}


def one_line(text: str) -> str:
    return " ".join(text.split())


def tool_list(tools: Iterable[Tool], with_parameters: bool = False) -> str:
    lines = (_tool_line(tool) + ((with_parameters and brief_parameters(tool)) or "") for tool in tools)
    return "\n".join(["Tools:", *lines])


def brief_parameters(tool: Tool) -> str | None:
    """What a tool's line can say of a few required parameters. None if they need a line at each call."""
    properties = tool.parameters.get("properties", {})
    if not 0 < len(properties) <= _NAMES_IN_A_LINE or properties.keys() != {
        *tool.parameters.get("required", ())
    }:
        return None
    telling = {name: node for name, node in properties.items() if not _is_plain(parameter_schema(tool, name))}
    text = parameter_list(replace(tool, parameters={**tool.parameters, "properties": telling}), None)
    return None if len(text) > _LONGEST_BRIEF else f" Parameters: {text}" * bool(telling)


def _is_plain(schema: Mapping[str, Any]) -> bool:
    """The grammar sees to the type."""
    return schema.keys() <= {"type", "title"} and schema.get("type") in (
        "string",
        "integer",
        "number",
        "boolean",
    )


def _tool_line(tool: Tool) -> str:
    required = tool.parameters.get("required", [])
    names = [
        *required,
        *(f"{name}?" for name in tool.parameters.get("properties", {}) if name not in required),
    ]
    listed = ", ".join(names[:_NAMES_IN_A_LINE] + ["..."] * (len(names) > _NAMES_IN_A_LINE))
    summary = shorten(one_line(tool.description), 200)
    return f"- {tool.name}({shorten(one_line(listed), 160)})" + (f": {summary}" if summary else "")


def parameter_list(tool: Tool, description_length: int | None) -> str:
    parts = []
    for name, schema in tool.parameters.get("properties", {}).items():
        kind = describe(schema, tool.parameters, notes=description_length is None)
        optional = "" if name in tool.parameters.get("required", ()) else ", optional"
        meaning = one_line(parameter_schema(tool, name).get("description", "")).rstrip(".")
        meaning = shorten(meaning, description_length) if description_length else meaning
        shown = f": {meaning}" if meaning and description_length != 0 else ""
        parts.append(f"{name} ({kind}{optional}){shown}.")
    return one_line(" ".join(parts)) or describe(tool.parameters, tool.parameters)


def parameter_schema(tool: Tool, name: str) -> dict[str, Any]:
    schema = tool.parameters.get("properties", {}).get(name)
    return resolve(schema, tool.parameters) if isinstance(schema, Mapping) else {}


def task_line(task: str, request: str) -> str:
    """Empty where the request itself is the task."""
    return "" if task == request else f"Task: {one_line(task)}\n"


def step_lines(step: Step, request: str = "") -> str:
    """One line a field, so that nothing in a result can pose as a step.

    A held call's values are not shown, since a model copies what it sees. An invalid one's are the point.
    """
    is_hidden = step.outcome == "unsourced" and step.reason != Reason.SLIP
    call = "" if is_hidden else f"Arguments:\n{to_json(step.arguments)}\n"
    return f"{task_line(step.task, request)}Tool: {step.tool}\n{call}Result: {one_line(step.observation)}\n"


def excerpt_lines(request: Request, shows_text: bool = True) -> str:
    """What goes before the request. The fence is longer than any in the text, which so cannot close it."""
    lines = []
    for excerpt in request.excerpts:
        fence = '"' * max([3, *(len(run) + 1 for run in re.findall('"{3,}', excerpt.text))])
        text = f":\n{fence}\n{excerpt.text}\n{fence}" if shows_text else " (already read)"
        lines.append(f"{_EXCERPTS[excerpt.method] if shows_text else 'Attached'} {excerpt.name}{text}\n\n")
    return "".join(lines)


def definition_of(tool: Tool) -> dict[str, Any]:
    """As a model's own tool format takes it."""
    parameters = {key: value for key, value in tool.parameters.items() if key != "additionalProperties"}
    function = {"name": tool.name, "description": tool.description, "parameters": parameters}
    return {"type": "function", "function": function}


def in_words(name: str) -> str:
    return " ".join(words(name)) or name


def listing(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)
