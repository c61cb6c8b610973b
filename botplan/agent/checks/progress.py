"""Where a turn stands. All is derived from the transcript, so a resumed run acts like an unbroken one."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cached_property
from typing import Any

from botplan.agent.checks.conditions import condition_in
from botplan.agent.checks.given import Given, GivenValues
from botplan.agent.checks.verbs import kin_of_any
from botplan.agent.relevance import only_looks
from botplan.core.text import to_json
from botplan.core.transcript import Entry, Reply, Request, Step
from botplan.core.words import STOP_WORDS, keywords, words
from botplan.tools.tool import Tool

NOT_RUN = "Not run: "
UNSUITED = f"{NOT_RUN}the tool does not serve this request."
_SHARED_WITH_OTHER_LANGUAGES = set(words("a am an as do has he i in is me on s so t was we will also all"))
RAN = ("ok", "error", "unknown")
_BLOCKED = ("error", "invalid", "unsourced")


class Progress:
    """`steps` are this turn's. A job also spans the earlier turns that ended in a question to the user."""

    def __init__(self, entries: Sequence[Entry], tools: Mapping[str, Tool]) -> None:
        self._tools = tools
        turn = max(index for index, entry in enumerate(entries) if isinstance(entry, Request))
        ends = [i for i, e in enumerate(entries[:turn]) if isinstance(e, Reply) and e.status != "needs_input"]
        job = entries[max(ends, default=-1) + 1 :]
        self.requests = [entry for entry in job if isinstance(entry, Request)]
        self.request = self.requests[-1]
        self.all_requests = [entry.text for entry in entries if isinstance(entry, Request)]
        self._recent = self.all_requests[-len(self.requests) - 1 :]
        self.all_steps = [entry for entry in entries if isinstance(entry, Step)]
        self.job_steps = [entry for entry in job if isinstance(entry, Step)]
        self.steps = [entry for entry in entries[turn:] if isinstance(entry, Step)]

    @property
    def last(self) -> Step | None:
        return self.steps[-1] if self.steps else None

    @property
    def is_in_english(self) -> bool:
        """Whether the request has one of the small words that only English has."""
        said = words(self.request.text)
        return not (STOP_WORDS - _SHARED_WITH_OTHER_LANGUAGES).isdisjoint(said)

    @property
    def blocked(self) -> list[Step]:
        """The latest failure of each tool that has not succeeded since, oldest tool first."""
        latest: dict[str, Step] = {}
        for step in self.steps:
            if step.outcome == "ok":
                if step.tool in latest:  # the look-ups that failed on its behalf no longer matter
                    after = list(latest)[list(latest).index(step.tool) + 1 :]
                    latest = {n: s for n, s in latest.items() if n not in after or self.is_write(s)}
                    del latest[step.tool]
            elif step.outcome in _BLOCKED and not self.is_stray(step):
                latest[step.tool] = step
        return list(latest.values())

    def is_stray(self, step: Step) -> bool:
        """Whether the model made up the task along with its values. Then there is nothing to ask for."""
        if step.observation == UNSUITED:
            return True
        if step.outcome != "unsourced" or not self.request.text.isascii():
            return False
        earlier = [other for other in self.job_steps if other.outcome != "ok" and other is not step]
        context = " ".join(
            [*self._recent, *(other.observation for other in earlier if other.tool != step.tool)]
        )
        said = set(keywords(context))
        return (said | kin_of_any(said)).isdisjoint(keywords(f"{step.task} {step.tool}"))

    def unaddressed(self) -> set[str]:
        """The request's keywords that no successful call has dealt with."""
        done = [step for step in self.job_steps if step.outcome == "ok" and step.tool in self._tools]
        names = {word for step in done for word in keywords(step.tool)}
        dealt = " ".join(f"{self._tools[step.tool].description} {to_json(step.arguments)}" for step in done)
        asked = {word for request in self.requests for word in keywords(request.text)}
        return asked - names - kin_of_any(names) - set(keywords(dealt))

    def count(self, tool: str, *outcomes: str) -> int:
        return sum(step.tool == tool and step.outcome in outcomes for step in self.steps)

    def is_write(self, step: Step) -> bool:
        return step.tool not in self._tools or not only_looks(self._tools[step.tool])

    def repeats(self, tool: Tool, arguments: Mapping[str, Any]) -> bool:
        """A write never runs twice in a job. A read, or a call that failed, may run again after a change."""
        call = _with_defaults(tool, arguments)
        changed = False
        for step in reversed(self.job_steps if tool.effects == "write" else self.steps):
            if (
                step.tool == tool.name
                and step.outcome in RAN
                and _with_defaults(tool, step.arguments) == call
            ):
                if tool.effects == "write" and step.outcome != "error":
                    return True
                if not changed and step in self.steps:
                    return True
            changed = changed or (step.outcome == "ok" and self.is_write(step))
        return False

    @cached_property
    def given(self) -> GivenValues:
        return GivenValues(self.request.text, datetime.fromisoformat(self.request.sent_at))

    @cached_property
    def unused_values(self) -> list[Given]:
        """The request's values that no call has been tried with, apart from those of a condition."""
        condition = condition_in(self.request.text)
        unused = self.given.unused_by(
            [step.arguments for step in self.job_steps if step.outcome != "repeated"]
        )
        is_gated = condition and any(map(self.is_write, self.steps))
        return [given for given in unused if not (is_gated and condition and given.text in condition.test)]

    @cached_property
    def untold_values(self) -> list[Given]:
        """Those of them that no result speaks of either."""
        untold = self.given.unused_by([step.observation for step in self.job_steps])
        return [given for given in self.unused_values if given in untold]

    def used_words(self, step: Step) -> set[str]:
        """The keywords of the request's values that went into this call, with the units beside them."""
        spans = (
            self.request.text[given.start :].split()[: len(given.text.split()) + 1]
            for given in self.given.used_by(step.arguments)
        )
        return set(keywords(" ".join(word for span in spans for word in span)))


def _with_defaults(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    properties = tool.parameters.get("properties", {})
    defaults = {
        name: p["default"] for name, p in properties.items() if isinstance(p, dict) and "default" in p
    }
    return {name: value for name, value in (defaults | dict(arguments)).items() if value is not None}
