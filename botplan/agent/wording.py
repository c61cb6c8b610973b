"""How tools and steps are written for the model, and how code words an outcome for the user."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from botplan.core.schema import describe, resolve
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Step
from botplan.core.words import keywords, words
from botplan.tools.tool import Tool

NO_TOOL = "none"
_NAMES_IN_A_LINE = 6


def one_line(text: str) -> str:
    return " ".join(text.split())


def tool_list(tools: Iterable[Tool]) -> str:
    return "\n".join(["Tools:", *map(_tool_line, tools)])


def _tool_line(tool: Tool) -> str:
    required = tool.parameters.get("required", [])
    names = [
        *required,
        *(f"{name}?" for name in tool.parameters.get("properties", {}) if name not in required),
    ]
    listed = ", ".join(names[:_NAMES_IN_A_LINE] + ["..."] * (len(names) > _NAMES_IN_A_LINE))
    summary = shorten(one_line(tool.description), 200)
    return f"- {tool.name}({shorten(one_line(listed), 160)})" + (f": {summary}" if summary else "")


def parameter_list(tool: Tool, description_length: int) -> str:
    parts = []
    for name, schema in tool.parameters.get("properties", {}).items():
        kind = describe(schema, tool.parameters)
        optional = "" if name in tool.parameters.get("required", ()) else ", optional"
        meaning = one_line(parameter_schema(tool, name).get("description", "")).rstrip(".")
        shown = f": {shorten(meaning, description_length)}" if meaning and description_length else ""
        parts.append(f"{name} ({kind}{optional}){shown}.")
    return one_line(" ".join(parts)) or describe(tool.parameters, tool.parameters)


def parameter_schema(tool: Tool, name: str) -> dict[str, Any]:
    schema = tool.parameters.get("properties", {}).get(name)
    return resolve(schema, tool.parameters) if isinstance(schema, Mapping) else {}


def step_lines(step: Step) -> str:
    """One line a field, so that nothing in a result can pose as a step. Invented values are not shown."""
    call = "" if step.outcome == "unsourced" else f"Arguments:\n{to_json(step.arguments)}\n"
    return f"Task: {one_line(step.task)}\nTool: {step.tool}\n{call}Result: {one_line(step.observation)}\n"


def in_words(name: str) -> str:
    return " ".join(words(name)) or name


def listing(items: Sequence[str]) -> str:
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def call_text(step: Step) -> str:
    values = ", ".join(f"{name}={to_json(value)}" for name, value in step.arguments.items())
    return f"{step.tool}({values})"


def account_of(steps: Iterable[Step]) -> str:
    """What ran and what came of it, in words that cannot be wrong."""
    lines = []
    for step in steps:
        if step.outcome in ("ok", "unknown"):
            lines.append(f"I ran {shorten(call_text(step), 200)}: {sentence(shorten(step.observation, 600))}")
    return "\n".join(lines)


def sentence(text: str) -> str:
    text = text.strip()
    return text if re.search(r"[.!?…]$", text) else f"{text}."


def as_task(clause: str) -> str:
    return sentence(one_line(clause[:1].upper() + clause[1:]))


def question_for(tool: Tool, names: Sequence[str]) -> str:
    wanted = []
    for name in names:
        meaning = shorten(one_line(parameter_schema(tool, name).get("description", "")).rstrip("."), 80)
        adds_something = set(keywords(meaning)) - set(keywords(name))
        wanted.append(f"the {in_words(name)} ({meaning})" if adds_something else f"the {in_words(name)}")
    return f"I need {listing(wanted)} for {in_words(tool.name)}. What should I use?"
