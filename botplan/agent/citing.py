"""Retrieved passages: how the model sees them, and how a reply names them as its sources."""

import re
from collections.abc import Mapping, Sequence

from botplan.agent.prompt.lines import one_line
from botplan.core.text import shorten
from botplan.core.transcript import Step
from botplan.core.words import keywords
from botplan.tools.retrieval import TRY_OTHER_WORDS, Passage, RetrievalTool
from botplan.tools.tool import Tool

_FOOTNOTE = re.compile(r"\n(?:Source: |Query over |[^\n]{1,200} is long, so I s)")
_MOST_SOURCES = 3
_LONGEST_QUERY = 300


def passages_in(step: Step, tools: Mapping[str, Tool]) -> list[Passage] | None:
    """None unless the step is a search that ran."""
    is_search = step.outcome == "ok" and isinstance(tools.get(step.tool), RetrievalTool)
    return step.result if is_search and isinstance(step.result, list) else None


def shown(passages: Sequence[Passage], tool: Tool | None = None) -> str:
    """Without paths and addresses, which cost many tokens and which code adds to the reply.

    The latest comes last, since a small model goes by what it has read last.
    """
    if not passages:
        return tool.when_empty() if isinstance(tool, RetrievalTool) else TRY_OTHER_WORDS
    days = sorted({one["date"] for one in passages if "date" in one})
    texts: dict[str, list[str]] = {}
    for one in sorted(passages, key=lambda one: one.get("date", "")):
        texts.setdefault(_label(one, days), []).append(one["text"])
    return " | ".join(f"[{label}] {' … '.join(parts)}" for label, parts in texts.items())


def _label(passage: Passage, days: Sequence[str]) -> str:
    title = shorten(passage["title"], 80)
    if "table" in passage:
        return f"Only some rows of the file {passage['table']}"
    if "date" not in passage:
        return title
    age = {days[0]: ", older", days[-1]: ", the latest"}.get(passage["date"], "") if len(days) > 1 else ""
    return f"{title}, written {passage['date']}{age}"


def search_lines(step: Step) -> str:
    """The query stands in for the task, which often blurs the question and then misleads the responder."""
    query = shorten(one_line(" ".join(map(str, step.arguments.values()))), _LONGEST_QUERY)
    return f"Task: Look up: {query}\nTool: {step.tool}\nResult: {one_line(step.observation)}\n"


def as_recalled(reply: str) -> str:
    """A model that sees sources or queries in its earlier replies starts to write its own."""
    return _FOOTNOTE.split(reply, maxsplit=1)[0]


def sources_of(reply: str, request: str, steps: Sequence[Step], tools: Mapping[str, Tool]) -> str:
    """A line for each passage that accounts for words of the reply, the most telling first."""
    said = set(keywords(reply))
    weights = dict.fromkeys(said, 1.0) | dict.fromkeys(said.intersection(keywords(request)), 0.25)
    passages = [passage for step in steps for passage in passages_in(step, tools) or ()]
    left = [(passage, set(keywords(f"{passage['title']} {passage['text']}"))) for passage in passages]
    lines: dict[str, None] = {}
    while left and len(lines) < _MOST_SOURCES:
        gains = [sum(weights.get(word, 0) for word in words) for _, words in left]
        if max(gains) < (2 if lines else 1):
            break
        passage, words = left.pop(gains.index(max(gains)))
        weights = {word: weight for word, weight in weights.items() if word not in words}
        lines[f"Source: {one_line(passage['title'])} ({one_line(passage['source'])})"] = None
    return "\n".join(lines)
