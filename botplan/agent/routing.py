"""Leading a turn along a route through an API."""

import re
from collections.abc import Generator

from botplan.agent.checks.given import Given
from botplan.agent.checks.requests import asks_for_a_deed
from botplan.agent.judge import kind_of
from botplan.agent.moves import Plan
from botplan.agent.routes import Route
from botplan.agent.session import Session
from botplan.agent.situation import Situation
from botplan.agent.wording import as_task, one_line, sentence
from botplan.core.words import keywords, words
from botplan.engines.engine import Engine, Reading

SEARCH = "Search by name for"


class Routing:
    def __init__(self, situation: Situation) -> None:
        self._now = situation
        self._routes = situation.routes
        self._request = one_line(situation.progress.request.text)

    def first_step(self, planned: Plan, engine: Engine, session: Session) -> Generator[Reading, None, Plan]:
        """The planner's choice shows that the API is meant, but it is mostly not where to begin."""
        now, routes = self._now, self._routes
        if not routes or now.progress.job_steps or not self._is_for_a_route():
            return planned
        is_declined = (
            planned.tool not in now.tools and bool(now.waiting) and all(t in routes for t in now.waiting)
        )
        if planned.tool not in routes and not is_declined:
            return planned
        if name := self._name():
            search = yield from self._search_for(name, engine, session)
            if self._routes.best(self._without_names(), [(search,)]) == (search,) == (planned.tool,):
                return planned
            return Plan(f"{SEARCH} {name.value}.", search)
        route = routes.best(self._request, [(listing,) for listing in routes.listings(self._request)])
        return self._step(route, 0) if route else planned

    def next_step(self) -> Plan | None:
        steps = self._now.progress.steps
        if not steps or not all(step.outcome == "ok" and step.tool in self._routes for step in steps):
            return None
        if not self._is_for_a_route() or "id" not in words(steps[-1].observation):
            return None
        taken = tuple(step.tool for step in steps)
        name = self._name()
        route = self._routes.best(self._request.replace(name.text, " ") if name else self._request, [taken])
        return self._step(route, len(taken)) if len(route) > len(taken) else None

    def _step(self, route: Route, position: int) -> Plan:
        if position == len(route) - 1:
            return Plan(as_task(self._request), route[position])
        required = self._now.tools[route[position + 1]].parameters["required"]
        wanted = next((name for name in required if "id" in words(name)), required[0])
        return Plan(f"Find the {wanted} for: {sentence(self._request)}", route[position])

    def _is_for_a_route(self) -> bool:
        now = self._now
        has_an_id = any(given.kind == "code" for given in now.progress.given.all)
        is_for_a_deed = asks_for_a_deed(self._request) or not now.waiting <= now.readers
        return not (has_an_id or is_for_a_deed or re.search(r"(?i)\bid\b|\d{3}", self._without_names()))

    def _without_names(self) -> str:
        name = self._name()
        return re.sub(
            r"\b(?:19|20)\d\d\b", " ", self._request.replace(name.text, " ") if name else self._request
        )

    def _name(self) -> Given | None:
        """The first name that is not simply one of the API's own words."""
        names = (given for given in self._now.progress.given.all if given.kind in ("name", "quoted"))
        relevance = self._now.relevance
        own = (
            given for given in names if not all(relevance.matching([word]) for word in keywords(given.text))
        )
        return next(own, None) if self._routes.searches else None

    def _search_for(self, name: Given, engine: Engine, session: Session) -> Generator[Reading, None, str]:
        text, searches = self._now.progress.request.text, self._routes.searches
        label = keywords(re.split(r"\b(?:by|with|of|to|in|from|for|about|like)\b", text[: name.start])[-1])[
            -3:
        ]
        for search, kind in searches.items():
            if len(searches) == 1 or (kind in label and text[name.end :][:2] != "'s"):  # "the album Blue"
                return search
        labels = {self._label(search): search for search in searches}
        return labels[(yield from kind_of(name.value, self._request, list(labels), engine, session))]

    def _label(self, search: str) -> str:
        """The kind that a search finds, as a noun."""
        tool, kind = self._now.tools[search], self._routes.searches[search]
        if told := re.search(r"\ban? ((?:\w+ )?\w+)\.", tool.description):
            return told[1] if kind in keywords(told[1]) else kind
        return next((word for word in words(search) if keywords(word) == [kind]), kind)
