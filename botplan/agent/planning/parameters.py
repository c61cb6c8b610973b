"""Which of a tool's parameters the translator is offered. A small model fills in whatever it is shown."""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from botplan import language
from botplan.agent.checks.sources import suspect_values
from botplan.agent.checks.tracing import has_any_like
from botplan.agent.planning.relevance import nouns
from botplan.agent.prompt.lines import parameter_schema
from botplan.agent.prompt.readings import is_a_date
from botplan.agent.records import filters_in_vain
from botplan.agent.values import UNKNOWN, values_in
from botplan.core.transcript import Reason, Step
from botplan.core.words import keywords, words
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn


def as_listed(tool: Tool, turn: "Turn") -> Tool:
    """The optional values that were made up are not listed again, though most can still be written."""
    gone = ruled_out(tool, turn)
    properties = {name: schema for name, schema in tool.parameters["properties"].items() if name not in gone}
    for step in turn.sent_back(tool.name, Reason.UNTRACED, Reason.MISSING):
        suspects = suspect_values(step, turn)
        made_up = {value.name for value in suspects if value.is_optional} & properties.keys()
        for name in made_up:  # such a value often comes from the description's example
            properties[name] = {**parameter_schema(tool, name), "description": ""}
        if step.arguments.keys() - made_up:
            properties = {name: schema for name, schema in properties.items() if name not in made_up}
    return replace(tool, parameters={**tool.parameters, "properties": properties})


def ruled_out(tool: Tool, turn: "Turn") -> set[str]:
    """The optional parameters that nothing seen could fill: a date where no day was named, or one sent back.

    A filter that the user or the model's own task speaks of is among these only once it has found nothing.
    """
    if "sources" in turn.config.relaxed or not language.is_known(turn.asked):
        return set()
    names = {name for name in optional_names(tool) if is_a_date(name, parameter_schema(tool, name))}
    if names and turn.seen.may_give_a_day:
        names = set()
    names.update(*(step.guessed for step in turn.steps if step.tool == tool.name))
    names |= _tried_in_vain(tool, turn)
    for step in turn.sent_back(tool.name, Reason.UNTRACED):
        suspects = suspect_values(step, turn)
        for value in suspects:
            written = str(value.value).lower()
            is_example = value.kind == "text" and written in value.schema.get("description", "").lower()
            is_figure = (
                value.kind == "number"
                and not tool.only_reads
                and nouns(value.name).isdisjoint(nouns(turn.asked))
            )
            is_blank = written in ("", UNKNOWN) and value.kind != "id" and len(suspects) < len(step.arguments)
            is_empty = is_blank or not has_any_like(value, turn.seen)
            if (is_example or is_figure or is_empty) and not (written and written in step.task.lower()):
                names |= {value.name} if value.is_optional and len(value.path) == 1 else set()
    return names


def kept_names(tool: Tool, turn: "Turn") -> list[str]:
    """The user's filters, in a read that was sent back for another. A second try tends to drop them."""
    held, said = turn.last, set(keywords(turn.asked))
    if (
        not (held and held.tool == tool.name and held.reason == Reason.UNTRACED)
        or held.missing
        or not tool.only_reads
    ):
        return []
    doubted = {str(value.path[0]) for value in suspect_values(held, turn)} | ruled_out(tool, turn)
    sound = (name for name in optional_names(tool) if name in held.arguments.keys() - doubted)
    return [
        name
        for name in sound
        if any(own and own <= said for own in (nouns(name), set(keywords(str(held.arguments[name])))))
    ]


def _tried_in_vain(tool: Tool, turn: "Turn") -> set[str]:
    """Looking for a write's id, a model that put a name into the wrong filter would do so again.

    The write can then only take a row that has that name.
    """
    is_for_a_write = any(step.missing and turn.is_write(step) for step in turn.blocked)
    tried = filters_in_vain(tool.name, turn.steps) if is_for_a_write else {}
    return {
        name for name in optional_names(tool) if name in tried and "enum" not in parameter_schema(tool, name)
    }


def offered_spellings(step: Step, turn: "Turn") -> dict[str, str]:
    """By parameter, the call's words as its tool's first error spells them: "Closed" for "closed"."""
    if step.outcome != "error" or sum(s.tool == step.tool and s.outcome == "error" for s in turn.steps) > 1:
        return {}
    offered: dict[str, str] = {}
    for value in values_in(step.arguments, turn.tools[step.tool].parameters):
        if value.kind in ("name", "text") and len(value.path) == 1 and (own := words(value.value)):
            pattern = r"[\W_]?".join(map(re.escape, own))
            found = re.findall(rf"(?<!\w){pattern}(?!\w)", step.observation, re.IGNORECASE)
            offered |= {str(value.path[0]): text for text in found if text != value.value}
    return offered


def may_take_details(tool: Tool, turn: "Turn") -> bool:
    """Whether this call is the one for all that the request says. A look-up's details may be the write's."""
    may_write = not all(other.only_reads for other in turn.tools.values())
    is_a_look_up = tool.only_reads and may_write and language.acts_in(turn.request.text)
    return not (turn.steps or is_a_look_up or "steering" in turn.config.relaxed)


def optional_names(tool: Tool) -> list[str]:
    return [name for name in tool.parameters["properties"] if name not in tool.parameters.get("required", ())]
