"""Optional parameters that a call left out although the request gives their value."""

import re
from collections.abc import Mapping
from typing import Any

from botplan.agent.checks.given import Given, scalars
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.verbs import READING
from botplan.agent.relevance import roots
from botplan.agent.wording import parameter_schema
from botplan.core.text import to_json
from botplan.core.words import keywords
from botplan.tools.tool import Tool

_NEARBY = 32  # characters on either side of a value
_SWITCH_WORDS = READING.union(keywords("include is has use with enable return whether only"))
_TYPES = {"number": ("number", "integer"), "list": ("array",)}
_WORDS_FOR = {"day": "date day", "time": "time hour"}


def overlooked(tool: Tool, arguments: Mapping[str, Any], progress: Progress) -> list[str]:
    request = progress.request.text
    open_parameters = {
        name: parameter_schema(tool, name) for name in tool.parameters["properties"] if name not in arguments
    }
    unsaid = set(keywords(request)).difference(keywords(to_json([*scalars(dict(arguments))])))
    found = [name for name, schema in open_parameters.items() if _is_named(name, schema, unsaid, tool)]
    for given in progress.given.unused_by([dict(arguments), [step.arguments for step in progress.job_steps]]):
        fits = {name: _fit(given, request, name, schema, tool) for name, schema in open_parameters.items()}
        if fits and max(fits.values()) > 0:
            found.append(max(fits, key=fits.__getitem__))
    return list(dict.fromkeys(found))


def with_overlooked(
    tool: Tool, first: dict[str, Any], second: Mapping[str, Any], progress: Progress
) -> dict[str, Any]:
    """The first arguments, and those of a second try that take up something which the first left unused."""
    unused, said = progress.given.unused_by(first), set(keywords(progress.request.text))
    added = {}
    for name, value in second.items():
        schema = parameter_schema(tool, name)
        is_option = "enum" in to_json(schema) and set(keywords(to_json(value))) <= said
        if value is True or is_option or any(given in unused for given in progress.given.used_by(value)):
            added[name] = value
    return first | {name: value for name, value in added.items() if name not in first}


def _is_named(name: str, schema: Mapping[str, Any], unsaid: set[str], tool: Tool) -> bool:
    """Whether the request has the words of a switch that is off, or of an option that is not the default."""
    if schema.get("type") == "boolean":
        wanted = set(keywords(name)) - _SWITCH_WORDS
        return not schema.get("default") and wanted <= unsaid and not wanted <= set(keywords(tool.name))
    options = schema.get("enum") or (
        schema["items"].get("enum") if isinstance(schema.get("items"), dict) else ()
    )
    said = (
        set(keywords(option))
        for option in options or ()
        if isinstance(option, str) and option != schema.get("default")
    )
    return any(words <= unsaid and not words <= set(keywords(tool.name)) for words in said)


def _fit(given: Given, request: str, name: str, schema: Mapping[str, Any], tool: Tool) -> int:
    """How many of the words around a value belong to this parameter."""
    if schema.get("type") not in _TYPES.get(given.kind, ("string", "array")) or "enum" in schema:
        return 0
    if schema.get("default") == given.value:
        return 0
    nearby = request[max(given.start - _NEARBY, 0) : given.end + _NEARBY // 2]
    around = f"{nearby} {_WORDS_FOR.get(given.kind, '')}"
    if given.kind == "number" and re.fullmatch(r"(?:19|20)\d\d", given.text):
        around += " year season"
    near, general = set(roots(keywords(around))), set(roots(keywords(tool.name)))
    told = set(roots(keywords(schema.get("description", ""))))
    return 2 * len(near.intersection(roots(keywords(name)))) + len(near & told - general)
