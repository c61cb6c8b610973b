"""How well each tool's name and description fit a text."""

import math
import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from botplan.agent.prompt.lines import parameter_schema
from botplan.core.words import Ranker, keywords, words
from botplan.language import acts_in, is_a_verb, kind_of_act, role_of_name
from botplan.tools.tool import Tool

_ROOT_LENGTH = 5
_MOST_OPTIONS = 12
_SAME_ACT = 0.5


def described(tool: Tool) -> str:
    return f"{tool.name} {tool.description} {' '.join(tool.parameters.get('properties', ()))}"


def options(tool: Tool) -> str:
    """The words that the tool's parameters list as their choices."""
    schemas = (parameter_schema(tool, name) for name in tool.parameters.get("properties", ()))
    return " ".join(
        o for schema in schemas for o in schema.get("enum", ())[:_MOST_OPTIONS] if isinstance(o, str)
    )


def roots(stems: Iterable[str]) -> list[str]:
    """Rougher than stems, so that "editor" meets "editing", and "centre" "center"."""
    return sorted({re.sub(r"(?<=...)[eo]r$", "", stem)[:_ROOT_LENGTH] for stem in stems})


def things(name: str) -> set[str]:
    """What a tool's name says it acts on: all but its first word, if that is a verb."""
    parts = words(name)
    return set(keywords(" ".join(parts[1:] if parts and kind_of_act(parts[0]) else parts)))


def is_named_by(terms: set[str], name: str) -> bool:
    """Whether the terms hold all that this tool's name says it acts on."""
    return bool(own := things(name)) and own <= terms


def nouns(text: str) -> set[str]:
    """Its keywords, without the verbs that many tools share."""
    return {term for term in keywords(text) if not is_a_verb(term)}


def acts_of(tool: Tool) -> frozenset[str]:
    """By its name, or else by its description's opening."""
    return (
        frozenset() if tool.only_reads else acts_in(tool.name) or acts_in(tool.description.partition(". ")[0])
    )


def every_act_of(tool: Tool) -> frozenset[str]:
    """With its description's other verbs ("Cancel or switch off"), and the noun of a name like make_call."""
    own = acts_of(tool)
    named = words(tool.name)[1:] if own <= {"create", "run"} else []
    return own.union(*map(acts_in, [tool.description.partition(". ")[0], *named])) if own else own


def takes_a_path(tool: Tool) -> bool:
    return "path" in map(role_of_name, tool.parameters.get("required", ()))


def reads_files(tool: Tool) -> bool:
    return tool.only_reads and takes_a_path(tool)


def kind_of(tool: Tool) -> str | None:
    return "read" if tool.only_reads else kind_of_act(tool.name) or kind_of_act(tool.description)


def subject_of(tool: Tool) -> set[str]:
    """By its name and its description's first sentence; the rest often speaks of other things."""
    return nouns(f"{tool.name} {tool.description.partition('. ')[0]}")


class Relevance:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools

    @cached_property
    def _ranker(self) -> Ranker:
        texts = (f"{tool.name} {described(tool)} {options(tool)}" for tool in self._tools.values())
        return Ranker([keywords(text) for text in texts])

    @cached_property
    def _changeable(self) -> set[str]:
        return set().union(*(things(name) for name, tool in self._tools.items() if not tool.only_reads))

    def scores(self, text: str) -> dict[str, float]:
        """By tool name. A noun that only one tool's description has is worth about 1."""
        scale, acts = math.log(len(self._tools) + 1), acts_in(text)
        return {
            name: score / scale + _SAME_ACT * bool(score and acts & acts_of(self._tools[name]))
            for name, score in zip(self._tools, self._ranker.scores(nouns(text)), strict=True)
        }

    def matching(self, text: str) -> list[str]:
        """The tools that share a noun, best first."""
        scores = self.scores(text)
        return sorted((name for name in scores if scores[name] > 0), key=lambda name: -scores[name])

    def conflicts(self, task: str, tool: Tool) -> bool:
        """As finding and creating are, or deleting and editing, or a task about what another tool changes."""
        wanted, own, acts, about = kind_of_act(task), kind_of(tool), acts_in(task), nouns(task)
        if wanted and own and not acts & every_act_of(tool):
            siblings = (other for other in self._tools.values() if subject_of(other) & about)
            if wanted != own or wanted == "irreversible" or any(acts & acts_of(other) for other in siblings):
                return True
        return not tool.only_reads and subject_of(tool).isdisjoint(about) and bool(self._changeable & about)
