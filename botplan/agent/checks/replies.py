"""Checking a reply's claims about this turn's calls and results. A draft or general knowledge makes none."""

import re
from itertools import accumulate
from typing import TYPE_CHECKING

from botplan import language
from botplan.agent.planning.relevance import things
from botplan.agent.values import ADDRESS
from botplan.core.text import to_json
from botplan.core.words import keywords

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_LONGEST_LEAD = 8  # words before a request's verb
_FIGURE = re.compile(r"(?<![\w.,:])\d[\d.,]*\d")  # a single digit is mostly a count


class ReplyCheck:
    def __init__(self, turn: "Turn", is_final: bool) -> None:
        self._turn, self._is_final = turn, is_final
        self._ordered = _ordered_acts(turn) if turn.tools else frozenset()
        self._is_to_store = language.speaks_of_memory(turn.request.text, is_order=True) and bool(turn.tools)
        self._has_figures = any(excerpt.method == "query" for excerpt in turn.request.excerpts)
        has_claims = turn.steps or self._ordered or self._is_to_store or self._has_figures
        self.is_needed = "replies" not in turn.config.relaxed and bool(has_claims)

    def fault(self, sentence: str) -> str:
        if not self.is_needed:
            return ""
        turn = self._turn
        writes = [step for step in turn.job_steps if step.outcome == "ok" and turn.is_write(step)]
        is_promise = language.speaks_of_memory(sentence) or language.claims_in(sentence)
        if self._is_to_store and is_promise and not writes and not language.is_refusal(sentence):
            return "The memory was not changed. Say that you could not do it."
        asked = language.acts_in(turn.asked) if turn.steps else self._ordered
        claimed = language.claims_in(sentence)
        was_tried = any(map(turn.is_write, turn.steps))
        if writes or not (was_tried or turn.done):
            claimed &= asked
        elif not (was_tried or asked):  # "I made a list of them" may be the reply itself
            claimed -= {"create", "run"}
        acts_shown = language.past_acts_in if self._ordered or was_tried else language.acts_in
        if claimed and not writes and not claimed & acts_shown(" ".join(s.observation for s in turn.done)):
            return "Nothing was changed. Do not say that it was."
        done = {act for step in writes for act in language.acts_in(self._described(step.tool))}
        # "I paused it" tells of a status that was set to "paused".
        states = (v for step in writes for v in step.arguments.values() if isinstance(v, str) and v.isalpha())
        undone = claimed - done - language.past_acts_in(" ".join(states))
        if done and any(undone & language.acts_in(step.tool) for step in turn.steps if step.outcome != "ok"):
            return "One of the calls did not succeed. Say which."
        distinct = undone - {"create", "change"}  # "I added" can well stand for an update
        if done and distinct:
            return f"No call did that: {min(distinct)}. Say what was done."
        if (
            writes
            and language.is_refusal(sentence)
            and not turn.blocked
            and done & language.acts_in(sentence)
        ):
            return "That was done. Say so."
        if (turn.done or self._has_figures) and not self._is_final and (stray := self._stray_value(sentence)):
            return f"No result holds {stray}. Use the results' own figures."
        return ""

    def _described(self, tool: str) -> str:
        known = self._turn.tools.get(tool)
        return f"{tool}. {known.description if known else ''}"

    def _stray_value(self, sentence: str) -> str:
        seen = self._turn.seen
        text = " ".join([seen.text, *(to_json(step.arguments) for step in self._turn.done)])
        known = {float(n) for n in seen.numbers} | set(map(float, re.findall(r"\d+(?:\.\d+)?", text)))
        known |= {number * 100 for number in known} | {number - 12 for number in known}
        for written in _FIGURE.findall(sentence):
            readings = [abs(float(number)) for number in language.numbers_in(written)]
            rounded = (round(number, places) for number in known for places in range(-1, 5))
            if readings and written not in text and set(readings).isdisjoint([*known, *rounded]):
                return str(written)
        return next((address for address in ADDRESS.findall(sentence) if not seen.quotes(address)), "")


def _ordered_acts(turn: "Turn") -> frozenset[str]:
    """With no call made, only "I sent it" in answer to "Send it" is a claim; elsewhere it is a draft's."""
    order = re.split(r'[:"“\n]', turn.request.text[:300])[0]
    beginnings = accumulate(order.split()[:_LONGEST_LEAD], lambda start, word: f"{start} {word}")
    first = next(filter(None, map(language.acts_in, beginnings)), frozenset[str]())
    if any(doubt.kind == "question" for doubt in language.doubts_in(order)):
        return frozenset()
    # A text can be created or changed with no tool.
    spoken_of = (t for t in turn.tools.values() if not t.only_reads and things(t.name) & set(keywords(order)))
    return first if any(spoken_of) or not first & {"create", "change"} else frozenset()
