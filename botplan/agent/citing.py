"""Retrieved passages: how the model sees them, and how a reply names them as its sources."""

import re
from collections.abc import Mapping, Sequence

from botplan.agent.relevance import only_looks
from botplan.agent.wording import listing, one_line
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Step
from botplan.core.words import keywords
from botplan.tools.retrieval import NOTHING_FOUND, Passage, RetrievalTool
from botplan.tools.tool import Tool

_MOST_SOURCES = 3
_LONGEST_QUERY = 300
_LONGEST_RECALLED = 160
_QUOTING = "This is the closest that I found: “"
_FOUND_NOTHING = "I found nothing about that"
_LEANS_ON_TITLE = re.compile(r"(?:^|… )(?:He|She|It|They|His|Her|Its|Their)\b")


def passages_in(step: Step, tools: Mapping[str, Tool]) -> list[Passage] | None:
    """None unless the step is a search that ran."""
    is_search = step.outcome == "ok" and isinstance(tools.get(step.tool), RetrievalTool)
    return step.result if is_search and isinstance(step.result, list) else None


def is_an_empty_search(step: Step, tools: Mapping[str, Tool]) -> bool:
    """Whether a read gave back no records, with or without a count or a page number around them."""
    parts = step.result.values() if isinstance(step.result, dict) else [step.result]
    is_read = step.outcome == "ok" and step.tool in tools and only_looks(tools[step.tool])
    return is_read and bool(step.arguments) and [part for part in parts if type(part) is not int] == [[]]


def shown(step: Step, passages: Sequence[Passage]) -> str:
    """Without paths and addresses, which cost many tokens and which code adds to the reply."""
    asked = set(keywords(to_json([*step.arguments.values()])))

    def titled(passage: Passage) -> str:
        # A title that has no bearing on the question is easily taken for its answer.
        own = set(keywords(passage["title"]))
        has_bearing = 2 * len(own & asked) > len(own) or _LEANS_ON_TITLE.search(passage["text"])
        return f"[{shorten(passage['title'], 80)}] " * bool(has_bearing) + passage["text"]

    return " | ".join(map(titled, passages)) or NOTHING_FOUND


def search_lines(step: Step) -> str:
    """The query stands in for the task, which often blurs the question and then misleads the responder."""
    query = shorten(one_line(" ".join(map(str, step.arguments.values()))), _LONGEST_QUERY)
    return f"Task: Look up: {query}\nTool: {step.tool}\nResult: {one_line(step.observation)}\n"


def as_recalled(reply: str) -> str:
    """A model that sees sources or whole passages in its earlier replies starts to write its own."""
    text = reply.partition("\nSource: ")[0]
    if not text.startswith(_QUOTING):
        return text
    quoted, _, rest = text.removeprefix(_QUOTING).partition("”")
    return shorten(re.split(r"(?<=[.!?]) | … ", quoted)[0], _LONGEST_RECALLED) + rest


def copies_the_result(sentence: str) -> bool:
    """Whether it has the marks that `shown` puts between passages and their parts."""
    return bool(re.search(r"^[\[…|]| […|] ", sentence.strip()))


class Evidence:
    """What the searches of one turn brought back."""

    def __init__(self, steps: Sequence[Step], tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        self.searches = [step for step in steps if passages_in(step, tools) is not None]
        self.passages: list[Passage] = [passage for step in self.searches for passage in step.result]
        others = (step for step in steps if step.outcome == "ok" and step not in self.searches)
        self.other_steps = [step for step in others if not is_an_empty_search(step, tools)]

    def nothing_found(self) -> str:
        tools = dict.fromkeys(self._tools[step.tool] for step in self.searches)
        places = [tool.place for tool in tools if isinstance(tool, RetrievalTool)]
        return f"{_FOUND_NOTHING} in {listing(places)}."

    def quotation(self) -> str:
        """The best passage in its own words, for when the model's wording cannot be trusted."""
        return f"{_QUOTING}{shorten(self.passages[0]['text'], 600)}”"

    def sources_of(self, reply: str, request: str) -> str:
        """A line for each source that accounts for words of the reply, the most telling first."""
        if reply.startswith(_FOUND_NOTHING):
            return ""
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
