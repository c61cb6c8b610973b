"""When a question goes to a search. Left alone, a small model answers from memory or calculates something."""

import re
from collections.abc import Mapping

from botplan.agent.checks.numbers import is_among, stated_numbers, written_numbers
from botplan.agent.checks.progress import NOT_RUN, Progress
from botplan.agent.checks.requests import asks_for_facts, is_about_the_chat
from botplan.agent.checks.sources import Sources
from botplan.agent.citing import Evidence, is_an_empty_search, passages_in
from botplan.agent.moves import Brief
from botplan.agent.relevance import described, only_looks, things
from botplan.core.transcript import Step
from botplan.core.words import keywords
from botplan.tools.retrieval import RetrievalTool
from botplan.tools.tool import Tool

GUESSED = f"{NOT_RUN}its values were made up."
_MOST_RECALLED = 50  # requests
_SHORT_QUESTION = 4  # keywords


class LookingUp:
    def __init__(self, progress: Progress, tools: Mapping[str, Tool], instructions: str) -> None:
        self._progress = progress
        self._tools = tools
        self._request = progress.request.text
        self._asked = set(keywords(self._request))
        self._searches = [t for t in tools.values() if isinstance(t, RetrievalTool) and t.is_local]
        self._is_for_facts = (
            bool(self._searches) and asks_for_facts(self._request) and not self._was_told(instructions)
        )

    def barred(self) -> set[str]:
        """No search can tell what was said in this chat."""
        retrieving = {name for name, tool in self._tools.items() if isinstance(tool, RetrievalTool)}
        return retrieving if retrieving and is_about_the_chat(self._request) else set()

    def next_searches(self, step: Step) -> list[str]:
        """Where to look after a step that led nowhere."""
        tool = self._tools.get(step.tool)
        if tool is None or tool in self._searches:
            return self._untried() if passages_in(step, self._tools) == [] else []
        is_astray = self._is_for_facts and only_looks(tool) and not self._is_pointed_at(tool)
        is_in_vain = step.outcome == "error" or is_an_empty_search(step, self._tools)
        has_failed = step.observation == GUESSED or (is_in_vain and len(self._progress.steps) == 1)
        return self._untried() if is_astray and has_failed else []

    def opening(self, usable: frozenset[str]) -> Brief | None:
        """A question of fact is never answered from memory while an index could be asked."""
        if not self._is_for_facts or not (local := self._untried()):
            return None
        numbers = len(stated_numbers(self._request)) if re.search(r"\d", self._request) else 0
        is_a_sum = numbers > 0 and len(self._asked) <= _SHORT_QUESTION * (2 if numbers > 1 else 1)
        others = [tool for tool in self._tools.values() if tool not in self._searches]
        if is_a_sum or any(map(self._is_pointed_at, others)):
            return Brief(usable, 0.0, may_decline=False)
        return Brief(usable, 0.0, "Find out", favoured=frozenset(local), may_decline=False)

    def is_a_guess(self, call: Step, sources: Sources) -> bool:
        """Whether a question of fact is being put to a tool that neither its words nor its values suit."""
        tool, evidence = self._tools[call.tool], Evidence(self._progress.steps, self._tools)
        if not self._is_for_facts or isinstance(tool, RetrievalTool) or evidence.other_steps:
            return False
        if not only_looks(tool) or self._is_pointed_at(tool):
            return False
        choices = {name for name, schema in tool.parameters["properties"].items() if "enum" in str(schema)}
        values = [str(value) for name, value in call.arguments.items() if value and name not in choices]
        numbers = [abs(number) for value in values for number in written_numbers(value)]
        if numbers and not any(is_among(number, sources.numbers) for number in numbers):
            return not any(map(sources.quotes, values)) and not sources.days
        return not values and bool(tool.parameters["properties"]) and not self._shares_a_word(tool, call.task)

    def _was_told(self, instructions: str) -> bool:
        """Whether the user's own statements hold nearly all words of the question."""
        *before, question = re.split(r"(?<=[a-z\d)][.!]) +|\n+", self._request)
        statements = [
            text for text in self._progress.all_requests[-_MOST_RECALLED:-1] if not asks_for_facts(text)
        ]
        asked = set(keywords(question)) - {"mani", "much"}
        told = (set(keywords(text)) for text in [instructions, " ".join(before), *statements])
        return is_about_the_chat(self._request) or any(
            3 * len(asked & words) > 2 * len(asked) for words in told
        )

    def _untried(self) -> list[str]:
        used = {step.tool for step in self._progress.steps}
        return [tool.name for tool in self._searches if tool.name not in used]

    def _is_pointed_at(self, tool: Tool) -> bool:
        shared = self._asked.intersection(keywords(described(tool)))
        is_named = bool(named := things(tool.name)) and named <= self._asked
        return 2 * len(shared) >= len(self._asked) or (is_named and len(self._asked) <= 2 * _SHORT_QUESTION)

    def _shares_a_word(self, tool: Tool, task: str) -> bool:
        return not things(tool.name).isdisjoint(keywords(task))
