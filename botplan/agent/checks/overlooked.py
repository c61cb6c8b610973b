"""Optional parameters that a call left out although the request gives their value."""

import re
from collections.abc import Mapping
from datetime import datetime
from typing import Any

from botplan.agent.checks.given import Given, GivenValues, scalars
from botplan.agent.checks.numbers import in_digits, written_numbers
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.units import quantities
from botplan.agent.checks.verbs import READING
from botplan.agent.relevance import roots
from botplan.agent.wording import parameter_schema
from botplan.core.text import to_json
from botplan.core.words import keywords
from botplan.tools.tool import Tool

_NEARBY = 32  # characters on either side of a value
_LONGEST_DESCRIPTION = 400
_SWITCH_WORDS = READING.union(keywords("include is has use with enable return whether only allow consider"))
_TYPES = {"number": ("number", "integer"), "list": ("array",)}
_WORDS_FOR = {"day": "date day", "time": "time hour"}


def overlooked(tool: Tool, arguments: Mapping[str, Any], progress: Progress) -> list[str]:
    request = progress.request.text
    open_parameters = {
        name: parameter_schema(tool, name)
        for name in tool.parameters["properties"]
        if arguments.get(name) is None
    }
    unsaid = _unsaid(request, arguments)
    found = [name for name, schema in open_parameters.items() if _is_named(name, schema, unsaid, tool)]
    for given in progress.given.unused_by([dict(arguments), [step.arguments for step in progress.job_steps]]):
        fits = {name: _fit(given, request, name, schema, tool) for name, schema in open_parameters.items()}
        fitting = {name: fit for name, fit in fits.items() if fit is not None}
        is_the_only_place = len(fitting) == 1 and given.kind != "name" and tool.effects == "read"
        if is_the_only_place or any(fitting.values()):
            found.append(max(fitting, key=fitting.__getitem__))
    text, spelled = _spelled(arguments, progress)
    for given in spelled:
        noun = set(roots(keywords(text[given.end :])[:1]))
        counts = (name for name, schema in open_parameters.items() if schema.get("type") in _TYPES["number"])
        found += [name for name in counts if not noun.isdisjoint(roots(keywords(name)))]
    if "unit" in open_parameters and any(quantities(request)):
        found.append("unit")
    return list(dict.fromkeys(found))


def with_overlooked(first: dict[str, Any], second: Mapping[str, Any], progress: Progress) -> dict[str, Any]:
    """The first arguments, and those of a second try that take up something which the first left unused."""
    unused, said = progress.given.unused_by(first), _unsaid(progress.request.text, first)
    spelled = [given.value for given in _spelled(first, progress)[1]]
    added = {}
    for name, value in second.items():
        own = set(keywords(to_json(value))) if isinstance(value, str | list) else set()
        is_said = value is True or value in spelled or (own <= said and not own <= set(keywords(name)))
        if is_said or any(given in unused for given in progress.given.used_by(value)):
            added[name] = value
    return first | added


def _spelled(arguments: Mapping[str, Any], progress: Progress) -> tuple[str, list[Given]]:
    """The request with its numbers in digits, and the unused ones that were words."""
    text, written = in_digits(progress.request.text), written_numbers(progress.request.text)
    unused = GivenValues(text, datetime.fromisoformat(progress.request.sent_at)).unused_by(dict(arguments))
    return text, [given for given in unused if given.kind == "number" and given.value not in (1, *written)]


def _unsaid(request: str, arguments: Mapping[str, Any]) -> set[str]:
    """The request's keywords that are in no argument."""
    return set(keywords(request)).difference(keywords(to_json([*scalars(dict(arguments))])))


def _is_named(name: str, schema: Mapping[str, Any], unsaid: set[str], tool: Tool) -> bool:
    """Whether the request has the name of a text or of a switch that is off, or an option's words."""
    said, general = set(roots(unsaid)), set(roots(keywords(tool.name)))
    own = roots(word for word in keywords(name) if word not in _SWITCH_WORDS)
    if schema.get("type") == "boolean":
        return not schema.get("default") and bool(own) and said.issuperset(own)
    if schema.get("type") == "string" and "enum" not in schema and said >= set(own) - general > set():
        return True
    options = (set(roots(keywords(option))) for option in _options(schema) if option != schema.get("default"))
    return any(words <= said and not words <= general for words in options)


def _options(schema: Mapping[str, Any]) -> list[str]:
    """Those that the schema lists, else the examples in its description."""
    items = schema["items"] if isinstance(schema.get("items"), dict) else {}
    if listed := schema.get("enum") or items.get("enum"):
        return [option for option in listed if isinstance(option, str)]
    if schema.get("type") not in ("string", "array"):
        return []
    told = re.sub(r"(?i)\bdefaults?\b[^.]*", "", schema.get("description", "")[:_LONGEST_DESCRIPTION])
    examples = re.search(r"(?i)(?:e\.g\.?|such as|\blike),? ([^.()]*)", told)
    return re.findall(r"'([^']+)'", told) + (re.split(r",|\bor\b", examples[1]) if examples else [])


def _fit(given: Given, request: str, name: str, schema: Mapping[str, Any], tool: Tool) -> int | None:
    """How many of the words around a value belong to this parameter; None if it cannot go there."""
    if schema.get("type") not in _TYPES.get(given.kind, ("string", "array")) or "enum" in schema:
        return None
    if schema.get("default") == given.value:
        return None
    nearby = request[max(given.start - _NEARBY, 0) : given.end + _NEARBY // 2]
    around = f"{nearby} {_WORDS_FOR.get(given.kind, '')}"
    if given.kind == "number" and re.fullmatch(r"(?:19|20)\d\d", given.text):
        around += " year season"
    near, general = set(roots(keywords(around))), set(roots(keywords(tool.name)))
    told = set(roots(keywords(schema.get("description", ""))))
    return 2 * len(near.intersection(roots(keywords(name)))) + len(near & told - general)
