"""Tools that a client runs itself: what can be told from their definitions, and from what they return."""

import ast
import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, NoReturn

from botplan.core.errors import ToolError
from botplan.core.schema import parse_json
from botplan.core.text import to_json
from botplan.core.words import words
from botplan.language import kind_of_act
from botplan.tools.function_results import to_data
from botplan.tools.tool import Effects, Tool

_LONGEST_LITERAL = 200_000  # Python's parser takes about a hundred times a text's size in memory
_ANSWER_TOOL = re.compile(r"(?:\w+ )?final (?:answer|result|response|output)")
_TYPED_ANSWER = "final_result"  # pydantic-ai's, which adds the type's name where there are several


@dataclass(frozen=True)
class Offer:
    """A tool's definition. `parameters` is its schema as JSON text."""

    name: str
    description: str = ""
    parameters: str = "{}"

    def as_tool(self) -> Tool:
        """A tool that needs confirmation, so that the turn pauses at each call of it."""
        schema = json.loads(self.parameters)
        effects = effects_of(self.name, self.description)
        return Tool.from_schema(self.name, self.description, schema, _not_here, effects=effects, confirm=True)


def _not_here(**arguments: Any) -> NoReturn:
    raise ToolError("only the client can run this tool.")


def effects_of(name: str, description: str) -> Effects:
    """The name's verb decides, else the description's. Doubt means a write."""
    return "read" if (kind_of_act(name) or kind_of_act(description)) == "read" else "write"


def is_answer_tool(name: str) -> bool:
    """Whether this is how an agent framework wants the reply delivered, rather than a tool."""
    return name.startswith(f"{_TYPED_ANSWER}_") or bool(_ANSWER_TOOL.fullmatch(" ".join(words(name))))


def is_record(name: str) -> bool:
    """Whether a tool is named as a class is, and for no act. LangChain asks for a typed answer that way."""
    return name[0].isupper() and not kind_of_act(name)


def text_parameter(tool: Tool) -> str | None:
    """The name of the tool's one parameter, if that takes the reply's words."""
    properties = {} if tool.name.startswith(_TYPED_ANSWER) else tool.parameters["properties"]
    for name, schema in properties.items() if len(properties) == 1 else ():
        is_free = isinstance(schema, Mapping) and not {"enum", "const", "pattern", "$ref"} & schema.keys()
        if is_free and "string" in schema.get("type", "string"):
            return str(name)
    return None


def answer_text(arguments: Mapping[str, Any]) -> str:
    values = list(arguments.values())
    return values[0] if len(values) == 1 and isinstance(values[0], str) else to_json(arguments)


def read_data(text: str) -> Any:
    """What was printed as JSON or as a Python literal, as JSON data. Anything else stays text."""
    if text in ("null", "None"):
        return None
    if text.startswith(("{", "[", '"')):
        with suppress(ValueError):
            return to_data(parse_json(text))
        if len(text) <= _LONGEST_LITERAL:
            with suppress(ValueError, SyntaxError, TypeError, MemoryError, RecursionError, OverflowError):
                return to_data(ast.literal_eval(text))
    return text
