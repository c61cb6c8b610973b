"""Whether a turn's first call serves the request at all. A small model calls whatever tool it is shown.

No one sign decides: a request can share no word with the right tool, and every word with a wrong one.
"""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

from botplan.agent.checks.given import scalars
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.provenance import trace
from botplan.agent.checks.requests import asks_for_a_deed
from botplan.agent.checks.sources import Sources
from botplan.agent.checks.verbs import READING, kin_of_any
from botplan.agent.relevance import only_looks, options, roots
from botplan.agent.wording import parameter_list
from botplan.core.transcript import Step
from botplan.core.words import keywords
from botplan.tools.retrieval import RetrievalTool
from botplan.tools.tool import Tool

_SAYS_NOTHING = "give tell know most more many much few one calculate compute determine work out right now"
_PLAIN = set(roots([*READING, *keywords(f"{_SAYS_NOTHING} current based given specific use help provide")]))
_GIST = 3  # the first keywords of a description


class Signs(NamedTuple):
    tool_in_request: float  # the share of the tool's name and gist that the request has
    tool_in_task: float  # likewise the task, unless a value was guessed
    request_in_tool: float  # the share of the request's own words that the tool's texts have
    confidence: float  # the log-odds that the planner gave to using a tool
    guessed: float  # the share of the call's values that were only inferred
    choice: float  # the log of the number of tools


# A logistic fit, as docs/checks.md describes.
_WEIGHTS = Signs(1.3, 2.8, 1.0, 0.65, -1.2, 0.6)
_BIAS = -1.65
_MOST_FOREIGN_WORDS = 3


def suits(
    call: Step, confidence: float | None, tools: Mapping[str, Tool], progress: Progress, sources: Sources
) -> bool:
    tool = tools[call.tool]
    if confidence is not None and _only_notes_it_down(call, tool, progress, sources):
        return False
    is_known = any(step.tool == call.tool and step.outcome == "ok" for step in progress.all_steps)
    if confidence is None or is_known or progress.job_steps or not progress.is_in_english:
        return True
    if isinstance(tool, RetrievalTool):
        return True
    if missing := trace(tool, call.arguments, sources).missing:
        # It will not run as it is. What is left to decide is whether a question to the user would help.
        own, told = _own_words(call, tool, progress)
        is_remote = len(own - told) > max(_MOST_FOREIGN_WORDS, 2 * len(own & told))
        can_be_found = len(tools) > 1 and (
            any("id" in keywords(name) for name in missing) or not only_looks(tool)
        )
        return can_be_found or not is_remote or bool(progress.given.all and len(tools) > 1)
    found = signs(call, confidence, tools, progress, sources)
    return _BIAS + sum(weight * sign for weight, sign in zip(_WEIGHTS, found, strict=True)) >= 0


def _only_notes_it_down(call: Step, tool: Tool, progress: Progress, sources: Sources) -> bool:
    """Whether a deed is being stored as text instead of done: "order a cake" does not ask for a note."""
    request = progress.request.text
    if progress.job_steps or only_looks(tool) or not asks_for_a_deed(request):
        return False
    is_copied = any(
        keywords(value) == keywords(request) for value in scalars(call.arguments) if isinstance(value, str)
    )
    is_invited = _telling(f"{request} {sources.instructions}") & _telling(f"{tool.name} {tool.description}")
    return is_copied and not is_invited


def signs(
    call: Step, confidence: float, tools: Mapping[str, Tool], progress: Progress, sources: Sources
) -> Signs:
    tool = tools[call.tool]
    name, gist = _telling(tool.name), set(_in_order(tool.description)[:_GIST])
    own, told = _own_words(call, tool, progress)
    guessed = min(trace(tool, call.arguments, sources).inferred / max(len(call.arguments), 1), 1)
    said, task = _with_kin(progress.request.text), _with_kin(call.task)
    odds = min(max(confidence, 0.02), 0.98)
    return Signs(
        (_share(name, said) + _share(gist, said)) / 2,
        max(_share(name, task), _share(gist, task)) * (not guessed),
        _share(own, told),
        math.log(odds / (1 - odds)),
        guessed,
        math.log(min(len(tools), 10)),
    )


def _own_words(call: Step, tool: Tool, progress: Progress) -> tuple[set[str], set[str]]:
    """The request's words that are not values, and the tool's words."""
    request = progress.request.text
    for given in reversed(progress.given.all):
        request = request[: given.start] + request[given.end :]
    told = _with_kin(tool.name) | _telling(f"{tool.description} {parameter_list(tool, 300)} {options(tool)}")
    values = _telling(" ".join(map(str, scalars(call.arguments))))
    return _telling(request) - (values - told), told


def _in_order(text: str) -> list[str]:
    found = (roots([word])[0] for word in keywords(text) if word.isalpha() and len(word) > 1)
    return [root for root in found if root not in _PLAIN]


def _telling(text: str) -> set[str]:
    return set(_in_order(text))


def _with_kin(text: str) -> set[str]:
    return _telling(text).union(roots(kin_of_any(keywords(text))))


def _share(part: Collection[str], whole: set[str]) -> float:
    return len(whole.intersection(part)) / len(part) if part else 0.5
