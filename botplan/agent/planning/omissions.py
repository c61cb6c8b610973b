"""Details of a request that an optional parameter could take. A small model tends to leave them out."""

from collections.abc import Iterable, Mapping
from decimal import Decimal
from itertools import product
from typing import TYPE_CHECKING, Any

from botplan import language
from botplan.agent.planning.parameters import may_take_details, optional_names
from botplan.agent.planning.relevance import nouns, roots
from botplan.agent.prompt.lines import parameter_schema
from botplan.agent.prompt.readings import is_a_date
from botplan.agent.values import UNKNOWN, is_an_id
from botplan.core.text import to_json
from botplan.core.transcript import Call, Request
from botplan.core.words import keywords
from botplan.engines.engine import Completion
from botplan.models.profiles import profile_of
from botplan.tables.mentions import Mentions
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_MOST_DETAILS = 6


def details_left_out(tool: Tool, task: str, turn: "Turn") -> list[str]:
    """The user's names, counts and choices that the task does not have."""
    if not may_take_details(tool, turn):
        return []
    said, details = _said(turn), []
    own = set(keywords(said))
    for name in optional_names(tool):
        schema = parameter_schema(tool, name)
        options = (option for option in schema.get("enum", ()) if isinstance(option, str) and nouns(option))
        details += [option for option in options if nouns(option) <= own and not option.isdecimal()]
        counts = _counts_of(f"{name} {_description(tool, name)}", schema, said)
        details += [f"{number} {label}" for number, label in counts]
    if any(_takes_a_name(tool, name) for name in optional_names(tool)):
        details += _names_in(said, turn)
    left = (detail for detail in dict.fromkeys(details) if not nouns(detail) <= nouns(task))
    return [*left][-_MOST_DETAILS:]


def overlooked_name(call: Call, reply: Completion, writable: Mapping[str, Any], turn: "Turn") -> str:
    """A parameter for a count that the call lacks or, if its end was unsure, for other unused words."""
    tool, least = turn.tools[call.tool], profile_of(turn.config.translator.engine.name).unsure_end
    if call.fault or not (least and may_take_details(tool, turn)):
        return ""
    offered = (name for name in optional_names(tool) if writable["properties"].get(name, False) is not False)
    left = [name for name in offered if name not in call.arguments]
    written, said = f"{tool.name} {to_json(call.arguments)}", _said(turn)
    for name in (name for name in left if _takes_a_count(tool, name)):
        counts = _counts_of(name, parameter_schema(tool, name), said)
        if any(number > 1 and not _begin_alike(_terms(written), _terms(label)) for number, label in counts):
            return name
    ending = [p for start, p in reply.token_probabilities if start <= reply.text.rfind("}")][-1:]
    if not ending or ending[0] >= least:
        return ""
    used = " ".join([written, *(_description(tool, name) for name in call.arguments)])
    unused = _terms(turn.asked) - _terms(used)
    fits = {name: len(unused & _about(tool, name)) for name in left}
    if any(fits.values()):
        return max(fits, key=fits.__getitem__)
    free = [name for name in left if _takes_a_name(tool, name)]
    is_name_left = any(_terms(name) <= unused for name in _names_in(turn.asked, turn))
    return free[0] if len(free) == 1 and is_name_left else ""


def going_on(schema: Mapping[str, Any], written: Mapping[str, Any], name: str) -> dict[str, Any]:
    """The schema of what was written and then a value for `name`, which the model may still decline."""
    properties: dict[str, Any] = {key: {"const": value} for key, value in written.items()}
    properties[name] = {"anyOf": [schema["properties"][name], {"const": UNKNOWN}]}
    whole = {"type": "object", "properties": properties, "required": [*properties]}
    return {**whole, "additionalProperties": False, "$defs": schema.get("$defs", {})}


def _said(turn: "Turn") -> str:
    return "\n".join(entry.text for entry in turn.talk_since() if isinstance(entry, Request))


def _counts_of(subject: str, schema: Mapping[str, Any], said: str) -> list[tuple[Decimal, str]]:
    counts = language.counts_in(said) if "enum" in schema or schema.get("type") != "string" else []
    return [(max(n), label) for n, label in counts if n and _begin_alike(_terms(subject), _terms(label))]


def _takes_a_count(tool: Tool, name: str) -> bool:
    schema = parameter_schema(tool, name)
    has_figures = any(str(option).isdecimal() for option in schema.get("enum", ()))
    return (has_figures or schema.get("type") in ("integer", "number")) and not is_an_id(name, schema)


def _takes_a_name(tool: Tool, name: str) -> bool:
    schema = parameter_schema(tool, name)
    return schema.get("type") == "string" and "enum" not in schema and not is_a_date(name, schema)


def _names_in(text: str, turn: "Turn") -> list[str]:
    moments = " ".join(language.moments_named(text, turn.now))
    return [name for name in Mentions(text).names if nouns(name) and name not in moments]


def _begin_alike(some: Iterable[str], others: Iterable[str]) -> bool:
    """As "baths" and "bathrooms" do."""
    return any(one.startswith(other) or other.startswith(one) for one, other in product(some, others))


def _about(tool: Tool, name: str) -> set[str]:
    schema = parameter_schema(tool, name)
    if schema.get("type") == "boolean" and not tool.only_reads:  # no check could trace such a value
        return _terms(name)
    items = schema.get("items")
    options = [*schema.get("enum", ()), *(items.get("enum", ()) if isinstance(items, Mapping) else ())]
    return _terms(" ".join([name, _description(tool, name), *map(str, options)]))


def _description(tool: Tool, name: str) -> str:
    return str(parameter_schema(tool, name).get("description", ""))


def _terms(text: str) -> set[str]:
    return set(roots(nouns(text)))
