"""Retrieved passages: how the model sees them, and how a reply names them as its sources."""

from collections.abc import Mapping, Sequence

from botplan.agent.wording import listing, one_line
from botplan.core.text import shorten
from botplan.core.transcript import Step
from botplan.core.words import keywords
from botplan.tools.retrieval import Passage, RetrievalTool
from botplan.tools.tool import Tool

NOTHING_FOUND = "Nothing was found."
_MOST_SOURCES = 3


def passages_in(step: Step, tools: Mapping[str, Tool]) -> list[Passage] | None:
    """None unless the step is a search that ran."""
    is_search = step.outcome == "ok" and isinstance(tools.get(step.tool), RetrievalTool)
    return step.result if is_search and isinstance(step.result, list) else None


def shown(passages: Sequence[Passage]) -> str:
    """Without paths and addresses, which cost many tokens and which code adds to the reply."""
    return " ".join(f"[{shorten(p['title'], 80)}] {p['text']}" for p in passages) or NOTHING_FOUND


class Evidence:
    """What the searches of one turn brought back."""

    def __init__(self, steps: Sequence[Step], tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        self.searches = [step for step in steps if passages_in(step, tools) is not None]
        self.passages: list[Passage] = [passage for step in self.searches for passage in step.result]
        self.other_steps = [step for step in steps if step.outcome == "ok" and step not in self.searches]

    def nothing_found(self) -> str:
        tools = dict.fromkeys(self._tools[step.tool] for step in self.searches)
        places = [tool.place for tool in tools if isinstance(tool, RetrievalTool)]
        return f"I found nothing about that in {listing(places)}."

    def quotation(self) -> str:
        """The best passage in its own words, for when the model's wording cannot be trusted."""
        return f"This is the closest that I found: “{shorten(self.passages[0]['text'], 600)}”"

    def sources_of(self, reply: str, request: str) -> str:
        """A line for each source that accounts for words of the reply, the most telling first."""
        said = set(keywords(reply))
        weights = dict.fromkeys(said, 1.0) | dict.fromkeys(said.intersection(keywords(request)), 0.25)
        left = [
            (passage, set(keywords(f"{passage['title']} {passage['text']}"))) for passage in self.passages
        ]
        lines: dict[str, None] = {}
        while left and len(lines) < _MOST_SOURCES:
            gains = [sum(weights.get(word, 0) for word in words) for _, words in left]
            if lines and max(gains) < 2:
                break
            passage, words = left.pop(gains.index(max(gains)))
            weights = {word: weight for word, weight in weights.items() if word not in words}
            lines[f"Source: {one_line(passage['title'])} ({one_line(passage['source'])})"] = None
        return "\n".join(lines)
