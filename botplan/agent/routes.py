"""The likeliest chain of an API's reads for a request: each gives the id that the next one takes.

A small model sees one step ahead. Code can see the whole chain, from what the API says of its results.
"""

import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from heapq import nlargest

from botplan.agent.checks.verbs import READING
from botplan.agent.ids import Ids, finds_by_name
from botplan.agent.relevance import implied_words, options, roots, things
from botplan.core.words import keywords, words
from botplan.tools.tool import Tool

Route = tuple[str, ...]

_LONGEST = 3
_BEAM = 60
_IN_NAME, _IN_DESCRIPTION, _IN_RESULT = 1.0, 0.6, 0.6  # what a rare word of the request is worth there
_A_KIND = 0.35  # for each kind of thing that the request speaks of and the route passes
_A_STEP = 0.2
_UNSAID_NAME = 0.1  # against each word of a tool's name that the request lacks
_UNSAID_PARAMETER = 0.3
_PLAIN = frozenset(
    roots([*READING, *keywords("details info give tell know more most many much few one id right now")])
)


@dataclass(frozen=True)
class _Stop:
    """A tool as a part of a route."""

    named: frozenset[str]
    described: frozenset[str]
    told: frozenset[str]  # the words of its result
    kinds: frozenset[str]  # of the things that it is about
    parameters: frozenset[str]  # the required ones that are neither ids nor choices


class Routes:
    def __init__(self, tools: Mapping[str, Tool], ids: Ids) -> None:
        self._tools = {name: tools[name] for name in tools if name in ids.of_an_api}
        self._ids = ids

    def __bool__(self) -> bool:
        return any(self._ids.needs[name] for name in self._tools)

    def __contains__(self, tool: str) -> bool:
        return tool in self._tools

    @cached_property
    def searches(self) -> dict[str, str]:
        """By tool, the kind of thing that it finds by name."""
        return {
            name: min(self._ids.offers[name])
            for name, tool in self._tools.items()
            if finds_by_name(tool) and len(self._ids.offers[name]) == 1 and not self._ids.needs[name]
        }

    def listings(self, request: str) -> list[str]:
        """The tools that need no id or name, and that the request calls by a word of their own."""
        said = set(roots(keywords(request)))
        return [
            name
            for name, stop in self._stops.items()
            if not (self._ids.needs[name] or finds_by_name(self._tools[name]) or stop.parameters)
            and (said & stop.named or any(self._rarity[1][word] > 0.7 for word in said & stop.described))
        ]

    def best(self, request: str, starts: Iterable[Route]) -> Route:
        """The best route with one of these beginnings. Leave the name of what is sought out of `request`."""
        said, implied = set(roots(keywords(request))) - _PLAIN, set(roots(implied_words(request)))
        scores = {route: self._score(route, said, implied) for route in starts}
        beam = list(scores)
        while beam := [
            (*route, user)
            for route in nlargest(_BEAM, beam, key=scores.__getitem__)
            for user in sorted(self._ids.users_of(route[-1]) & self._tools.keys() - set(route))
            if len(route) < _LONGEST
        ]:
            scores |= {route: self._score(route, said, implied) for route in beam}
        return max(scores, key=scores.__getitem__, default=())

    def _score(self, route: Route, said: set[str], implied: set[str]) -> float:
        stops, (by_name, by_description, by_result) = [self._stops[name] for name in route], self._rarity
        score = 0.0
        for word in said - self._kinds:
            worths = [_IN_NAME * by_name[word] for stop in stops if word in stop.named]
            worths += [_IN_DESCRIPTION * by_description[word] for stop in stops if word in stop.described]
            worths += [_IN_RESULT * by_result[word] for stop in stops if word in stop.told]
            score += max(worths, default=0)
        # A way round through a second kind of thing must be paid for by other words.
        passed = set().union(
            *(stop.kinds for stop in stops[:2]), *(s.kinds for s in stops if len(s.kinds) == 1)
        )
        led_to = set(roots(self._ids.offers[route[-1]])) if len(route) > 1 else set()
        score += _A_KIND * (len(said & passed) + len(said & led_to - passed) / 2)
        score += _A_KIND / 2 * len(implied & (stops[-1].told | led_to))
        score -= _UNSAID_NAME * sum(len((stop.named | stop.kinds) - said) for stop in stops[1:])
        score -= _UNSAID_NAME * len(stops[0].named - said) * (len(said & stops[0].named) > 0)
        score += _UNSAID_PARAMETER * sum(
            len(s.parameters & said) / 2 - len(s.parameters - said) for s in stops
        )
        # A search only points to a thing, so a request that wants more than that goes on from it.
        is_cut_short = (
            len(route) == 1 and route[0] in self.searches and bool(said - stops[0].kinds or implied)
        )
        return score - _A_STEP * (math.pow(len(route), 1.2) + 3 * is_cut_short)

    @cached_property
    def _kinds(self) -> frozenset[str]:
        return frozenset(roots(thing for name in self._tools for thing in self._ids.needs[name]))

    @cached_property
    def _rarity(self) -> list[dict[str, float]]:
        """Among names, descriptions and results: 1 for a word that one tool has, 0 for one that all have."""
        stops, most = self._stops.values(), len(self._tools) + 1
        places = ([s.named for s in stops], [s.described for s in stops], [s.told for s in stops])
        counts = [Counter(word for words in place for word in words) for place in places]
        return [{word: 1 - math.log(n) / math.log(most) for word, n in count.items()} for count in counts]

    @cached_property
    def _stops(self) -> dict[str, _Stop]:
        return {name: self._stop(tool) for name, tool in self._tools.items()}

    def _stop(self, tool: Tool) -> _Stop:
        named = frozenset(roots(things(tool.name))) - _PLAIN
        fields = " ".join(path[-1] for path in tool._background.fields)
        is_a_lead = not self._ids.needs[tool.name]  # its records are there to be followed, not read
        required = [] if finds_by_name(tool) else tool.parameters.get("required", ())
        plain = (
            p
            for p in required
            if "id" not in words(p) and "enum" not in tool.parameters["properties"].get(p, ())
        )
        return _Stop(
            named - self._kinds,
            frozenset(roots(keywords(tool.description))) - self._kinds - _PLAIN,
            frozenset(() if is_a_lead else roots(keywords(f"{fields} {tool._background.text}"))),
            self._kinds & named.union(roots(keywords(options(tool)))),
            frozenset(word for parameter in plain for word in roots(keywords(parameter)[:1])),
        )
