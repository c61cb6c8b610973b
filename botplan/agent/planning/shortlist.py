"""The tools that a request is likeliest to need, when there are too many to show.

A request names what it wants in the end, and seldom the steps before. So each tool first gets a probability
from its words, and then passes it on to the tools that can supply the ids that it needs.
"""

import math
from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property
from heapq import nlargest

from botplan.agent.planning.ids import Ids, finds_by_name
from botplan.agent.planning.relevance import Relevance, roots
from botplan.core.words import Ranker, keywords
from botplan.tools.tool import Tool

SHORTLIST_LENGTH = 12
_SURE_PLACES = 2  # for the best by words alone, however many suppliers crowd in
# These are log-odds.
_OWN_WORD = 2.5  # a word that only one tool's name or description has
_BACKGROUND_WORD = 2.0  # likewise in its longer description or its result
_UNMENTIONED = 0.5  # against each further required value that the request does not speak of
_OVERVIEW = 0.5  # a tool that tells all about one thing
_BRIDGE = 1.5  # a tool that leads from one kind of thing to another
_SEARCH = 6.0  # among suppliers, one that finds a thing by its name
_UNSEARCHABLE = 1.0  # against a tool whose id no search gives


class Shortlist:
    def __init__(self, tools: Mapping[str, Tool], relevance: Relevance) -> None:
        self._tools = tools
        self._relevance = relevance

    def best(self, request: str, previous: str = "") -> list[Tool]:
        """Likeliest first. `previous` is the request before, which a follow-up leans on."""
        now, before = self._fit(request), self._fit(previous)
        fit = {name: now[name] + before[name] / 2 for name in self._tools}
        said = set(keywords(f"{request} {previous}"))
        probabilities = _probabilities({name: fit[name] + self._leaning(name, said) for name in self._tools})
        demand: dict[str, float] = defaultdict(float)
        for name, needs in self.ids.needs.items():
            for thing in needs:
                demand[thing] += probabilities[name]
        for thing, wanted in demand.items():
            ease = {name: fit[name] / 2 + self._ease(name) for name in self.ids.suppliers[thing]}
            for name, share in _probabilities(ease).items():
                probabilities[name] += wanted * share
        sure = [name for name in nlargest(_SURE_PLACES, fit, key=fit.__getitem__) if fit[name] > 0]
        names = dict.fromkeys(
            [*sure, *nlargest(SHORTLIST_LENGTH, probabilities, key=probabilities.__getitem__)]
        )
        return [self._tools[name] for name in names][:SHORTLIST_LENGTH]

    def _fit(self, text: str) -> dict[str, float]:
        own = self._relevance.scores(text)
        background = self._backgrounds.scores(roots(keywords(text)))
        scale = math.log(len(self._tools) + 1)
        return {
            name: _OWN_WORD * own[name] + _BACKGROUND_WORD * score / scale
            for name, score in zip(self._tools, background, strict=True)
        }

    def _leaning(self, name: str, said: set[str]) -> float:
        further = self._tools[name].parameters.get("required", [])[1:]
        unmentioned = sum(said.isdisjoint(keywords(parameter)[:1]) for parameter in further)
        ids = self.ids
        return (
            _OVERVIEW * (name in ids.overviews)
            + _BRIDGE * (name in ids.bridges)
            - _UNMENTIONED * unmentioned
            - _UNSEARCHABLE * (not ids.searchable.issuperset(ids.needs[name]))
        )

    def _ease(self, supplier: str) -> float:
        return _SEARCH * finds_by_name(self._tools[supplier]) - len(self.ids.needs[supplier])

    @cached_property
    def _backgrounds(self) -> Ranker:
        documents = []
        for name, tool in self._tools.items():
            fields = (path[-1] for path in tool._background.fields)
            text = " ".join([tool.description, tool._background.text, *fields])
            documents.append(roots([*keywords(text), *self.ids.offers[name]]))
        return Ranker(documents)

    @cached_property
    def ids(self) -> Ids:
        return Ids(self._tools)


def _probabilities(scores: Mapping[str, float]) -> dict[str, float]:
    top = max(scores.values(), default=0)
    weights = {name: math.exp(score - top) for name, score in scores.items()}
    total = sum(weights.values())
    return {name: weight / total for name, weight in weights.items()}
