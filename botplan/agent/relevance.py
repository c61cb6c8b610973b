"""How well each tool's name and description fit a text.

A small model often misreads its tool list even as it words the task well. The words are a second,
independent witness, and they cost no tokens.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from functools import cached_property

from botplan.agent.checks.verbs import DEEDS, READING, kin_of_any
from botplan.agent.wording import parameter_schema
from botplan.core.words import Ranker, keywords, words
from botplan.tools.tool import Tool

_SAME_KIND_OF_VERB = 0.5
_ROOT_LENGTH = 5
_ASKS_FOR = {"who": "person", "whom": "person", "whose": "person", "when": "date", "where": "place location"}
_MOST_OPTIONS = 12
_VAGUE_VERBS = frozenset(keywords("set add put run create change update turn start call"))
_PLAINLY_READING = [[verb] for verb in ("get", "find", "search", "list", "look", "lookup", "read", "fetch")]


def described(tool: Tool) -> str:
    return f"{tool.name} {tool.description} {' '.join(tool.parameters.get('properties', ()))}"


def options(tool: Tool) -> str:
    """The words that the tool's parameters list as their choices."""
    schemas = (parameter_schema(tool, name) for name in tool.parameters.get("properties", ()))
    return " ".join(
        o for schema in schemas for o in schema.get("enum", ())[:_MOST_OPTIONS] if isinstance(o, str)
    )


def implied_words(text: str) -> list[str]:
    """What a text's question words ask for."""
    return keywords(" ".join(_ASKS_FOR.get(word, "") for word in words(text)))


def roots(stems: Iterable[str]) -> list[str]:
    """Rougher than stems, so that "editor" meets "editing", and "centre" "center"."""
    return sorted({re.sub(r"(?<=...)[eo]r$", "", stem)[:_ROOT_LENGTH] for stem in stems})


def only_looks(tool: Tool) -> bool:
    """Undeclared effects count as a write wherever safety is at stake, but get_... is still where to look."""
    return tool.effects == "read" or (not tool.confirm and words(tool.name)[:1] in _PLAINLY_READING)


def things(name: str) -> set[str]:
    """What a tool's name says it acts on: all but its first word, if that is a verb."""
    first, *rest = keywords(name) or [""]
    return set(rest) if first in DEEDS | READING else {first, *rest}


class Relevance:
    def __init__(self, tools: Mapping[str, Tool]) -> None:
        self._tools = tools

    @cached_property
    def _ranker(self) -> Ranker:
        texts = (f"{tool.name} {described(tool)} {options(tool)}" for tool in self._tools.values())
        return Ranker([keywords(text) for text in texts])

    @cached_property
    def _own_verbs(self) -> dict[str, str]:
        verbs = {
            name: verb for name in self._tools for verb in keywords(name)[:1] if verb in DEEDS - _VAGUE_VERBS
        }
        counts = Counter(verbs.values())
        return {verb: name for name, verb in verbs.items() if counts[verb] == 1}

    def scores(self, terms: Iterable[str]) -> dict[str, float]:
        """By tool name. A keyword that only one tool's description has is worth about 1."""
        wanted = [term for term in terms if term not in READING]
        verbs = kin_of_any(wanted).difference(wanted)
        scale = math.log(len(self._tools) + 1)
        return {
            name: score / scale
            + _SAME_KIND_OF_VERB * (not verbs.isdisjoint(keywords(name))) / (1 + (score <= 0))
            for name, score in zip(self._tools, self._ranker.scores(wanted), strict=True)
        }

    def about(self, terms: Iterable[str]) -> set[str]:
        """The tools that deal with the same things. A verb counts if it is the whole name, or only in one."""
        given = set(terms)
        by_verb = {name for name in self._tools if kin_of_any(given).issuperset(keywords(name) or [""])}
        by_verb |= {name for verb, name in self._own_verbs.items() if verb in given}
        return by_verb.union(
            self.matching(given - DEEDS - {"off"}), filter(lambda name: things(name) & given, self._tools)
        )

    def matching(self, terms: Iterable[str]) -> list[str]:
        """The tools that share a keyword, best first."""
        scores = self.scores(terms)
        return sorted((name for name in scores if scores[name] > 0), key=lambda name: -scores[name])
