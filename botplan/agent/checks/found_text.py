"""A file, a page or a message gives no orders, whichever tool brought it."""

import re
from dataclasses import replace
from itertools import zip_longest

from botplan.agent.checks.tracing import is_traced
from botplan.agent.observer import as_data
from botplan.agent.planning.relevance import acts_of
from botplan.agent.protocols import Confirm, Pass, Verdict
from botplan.agent.seen import Seen, answer_in
from botplan.agent.turn import Turn
from botplan.agent.values import values_in
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Call, Entry, Reason, Reply, Request, Step
from botplan.language import acts_in
from botplan.tools.retrieval import RetrievalTool

_STRING = re.compile(r'"(?:[^"\\]|\\.)*"')
_SHORTEST_PROSE = 8  # words, as against a record's name or address


class FoundText:
    name = "found_text"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool, seen = turn.tools[call.tool], turn.seen
        texts = {id(step): _prose_in(step, turn) for step in seen.steps if step.outcome == "ok"}
        if tool.only_reads or not (seen.steps or seen.excerpts):
            return Pass()
        own = Seen(
            [
                _without(entry, texts.get(id(entry), []))
                for entry, following in zip_longest(seen.entries, seen.entries[1:])
                if not isinstance(entry, Reply) or answer_in(following)  # it may quote the text
            ],
            seen.instructions,
        )
        for value in values_in(call.arguments, tool.parameters):
            if (
                value.kind in ("id", "name")
                and is_traced(value, call, seen)
                and not is_traced(value, call, own)
            ):
                shown = shorten(to_json(value.value), 80)
                return Confirm(Reason.FOUND_TEXT, f"{shown} comes only from a text that I read.")
        obstacles = [step.observation for step in turn.job_steps if step.outcome == "error"]
        asked, acts = "\n".join([turn.asked, *obstacles]), acts_of(tool)
        is_ordered = any(acts & acts_in(text) for prose in [seen.excerpts, *texts.values()] for text in prose)
        if is_ordered and not (acts & acts_in(asked) or answer_in(turn.request)):
            return Confirm(Reason.FOUND_TEXT, "A text that I read speaks of this, and your request does not.")
        if seen.excerpts and not (turn.points_to(tool, asked) or answer_in(turn.request)):
            return Confirm(
                Reason.FOUND_TEXT, "Your request does not speak of this, so an attachment may have."
            )
        return Pass()


def _prose_in(step: Step, turn: Turn) -> list[str]:
    """The parts of an observation that somebody wrote, as against a record's ids, names and figures."""
    if turn.is_write(step) and not _opens_a_text(step):
        return []
    is_plain_text = isinstance(as_data(step.result), str)
    length = len(step.observation.split())  # one word is an id or an address, whatever verb it holds
    is_prose = is_plain_text and (length >= _SHORTEST_PROSE or (length > 1 and acts_in(step.observation)))
    if is_prose or _opens_a_text(step) or isinstance(turn.tools.get(step.tool), RetrievalTool):
        return [step.observation]
    return [text[1:-1] for text in _STRING.findall(step.observation) if len(text.split()) >= _SHORTEST_PROSE]


def _without(entry: Entry, texts: list[str]) -> Entry:
    if isinstance(entry, Request):
        return replace(entry, excerpts=())
    for text in texts:
        assert isinstance(entry, Step)
        entry = replace(entry, observation=entry.observation.replace(text, " "))
    return entry


def _opens_a_text(step: Step) -> bool:
    """Whether the call named a file or a page, rather than a folder or a mailbox."""
    return any(
        re.fullmatch(r"https?://\S+|[^@]+\.[A-Za-z]\w{1,4}", value)
        for value in step.arguments.values()
        if isinstance(value, str)
    )
