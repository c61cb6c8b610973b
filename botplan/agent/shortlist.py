"""The tools that a request is likeliest to need, when there are too many to show."""

from collections.abc import Mapping

from botplan.agent.relevance import Relevance
from botplan.core.words import keywords
from botplan.tools.tool import Tool

SHORTLIST_LENGTH = 12


class Shortlist:
    def __init__(self, tools: Mapping[str, Tool], relevance: Relevance) -> None:
        self._tools = tools
        self._relevance = relevance

    def best(self, request: str, previous: str = "") -> list[Tool]:
        """Likeliest first. `previous` is the request before, which a follow-up leans on."""
        now, before = (self._relevance.scores(keywords(text)) for text in (request, previous))
        ranked = sorted(self._tools.values(), key=lambda tool: -(now[tool.name] + before[tool.name] / 2))
        return ranked[:SHORTLIST_LENGTH]
