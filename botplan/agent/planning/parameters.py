"""What the translator is told of a tool's parameters.

A small model fills in whatever it is shown, and forgets whatever its task left out.
"""

import re
from dataclasses import replace
from typing import TYPE_CHECKING

from botplan import language
from botplan.agent.checks.sources import suspect_values
from botplan.agent.checks.tracing import has_any_like
from botplan.agent.planning.relevance import nouns, roots
from botplan.agent.prompt.lines import parameter_schema
from botplan.agent.prompt.readings import is_a_date
from botplan.agent.values import UNKNOWN, values_in
from botplan.core.transcript import Reason, Request, Step
from botplan.core.words import keywords, words
from botplan.tables.mentions import Mentions
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_MOST_DETAILS = 6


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

    A filter that the user or the model's own task speaks of is never among these.
    """
    if "sources" in turn.config.relaxed or not language.is_known(turn.asked):
        return set()
    names = {name for name in _optional(tool) if is_a_date(name, parameter_schema(tool, name))}
    if names and turn.seen.may_give_a_day:
        names = set()
    names.update(*(step.guessed for step in turn.steps if step.tool == tool.name))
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


def offered_spellings(step: Step, turn: "Turn") -> dict[str, str]:
    """By parameter, the call's words as its tool's first error spells them: "Closed" for "closed"."""
    if step.outcome != "error" or sum(s.tool == step.tool and s.outcome == "error" for s in turn.steps) > 1:
        return {}
    offered = {}
    for value in values_in(step.arguments, turn.tools[step.tool].parameters):
        if value.kind in ("name", "text") and len(value.path) == 1 and (own := words(value.value)):
            pattern = r"[\W_]?".join(map(re.escape, own))
            found = re.findall(rf"(?<!\w){pattern}(?!\w)", step.observation, re.IGNORECASE)
            offered |= {str(value.path[0]): text for text in found if text != value.value}
    return offered


def details_for(tool: Tool, task: str, turn: "Turn") -> list[str]:
    """The user's names, counts and choices that an optional parameter could take, and the task leaves out."""
    schemas = {name: parameter_schema(tool, name) for name in _optional(tool)}
    is_a_look_up = tool.only_reads and language.acts_in(turn.request.text)  # the details may be the write's
    if turn.steps or is_a_look_up or "steering" in turn.config.relaxed:
        return []
    said = "\n".join(entry.text for entry in turn.talk_since() if isinstance(entry, Request))
    own, details = set(keywords(said)), []
    for name, schema in schemas.items():
        options = (option for option in schema.get("enum", ()) if isinstance(option, str) and nouns(option))
        details += [option for option in options if nouns(option) <= own and not option.isdecimal()]
        about = set(roots(nouns(f"{name} {schema.get('description', '')}")))
        counts = language.counts_in(said) if "enum" in schema or schema.get("type") != "string" else []
        details += [
            f"{max(n)} {label}" for n, label in counts if n and about.intersection(roots(nouns(label)))
        ]
    if any(s.get("type") == "string" and "enum" not in s and not is_a_date(n, s) for n, s in schemas.items()):
        moments = " ".join(language.moments_named(said, turn.now))
        details += [name for name in Mentions(said).names if nouns(name) and name not in moments]
    left = (detail for detail in dict.fromkeys(details) if not nouns(detail) <= nouns(task))
    return [*left][-_MOST_DETAILS:]


def _optional(tool: Tool) -> list[str]:
    return [name for name in tool.parameters["properties"] if name not in tool.parameters.get("required", ())]
