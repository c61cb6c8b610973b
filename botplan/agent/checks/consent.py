"""A call waits for approval if its tool always asks, or if the request may not want the act at all."""

from botplan import language
from botplan.agent.planning.relevance import acts_of, kind_of, things
from botplan.agent.protocols import Confirm, Pass, Verdict
from botplan.agent.seen import scalars
from botplan.agent.turn import Turn
from botplan.core.text import shorten
from botplan.core.transcript import Call, Reason
from botplan.core.words import keywords
from botplan.tools.builtin.memory import MemoryTool


class Consent:
    name = "consent"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        if not tool.only_reads:
            for doubt in doubts_about(call, turn, "negation", "question"):
                return Confirm(Reason.DOUBTED, f'You wrote "{shorten(doubt.clause, 200)}".')
            if kind_of(tool) == "irreversible" and not language.is_known(turn.asked):
                return Confirm(Reason.DOUBTED, "I cannot check a request in this language.")
        return Confirm(Reason.ASKS_FIRST) if tool.asks_first else Pass()


def doubts_about(call: Call, turn: Turn, *kinds: str) -> list[language.Doubt]:
    """The job's doubts that bear on this call."""
    tool = turn.tools[call.tool]
    own = things(tool.name).union(keywords(" ".join(map(str, scalars(call.arguments)))))
    # The "not" of "Remember that I do not drive" belongs to the fact.
    fact = call.arguments.get("fact", "") if isinstance(tool, MemoryTool) else ""
    texts = (request.text.replace(fact, "it") if fact else request.text for request in turn.requests)
    doubts = [doubt for text in texts for doubt in language.doubts_in(text)]
    acts = acts_of(tool)
    verb = "".join(keywords(tool.name)[:1])  # one that no list has, such as the "water" of water_plant
    undoubted = turn.asked
    for doubt in doubts:
        undoubted = undoubted.replace(doubt.clause, " ")
    openings = keywords(" ".join(word for part in language.clauses(undoubted) for word in part.split()[:2]))
    is_asked_plainly = bool(acts & language.acts_in(undoubted))

    def bears_on_it(doubt: language.Doubt) -> bool:
        doubted = language.acts_in(doubt.clause)
        if doubt.kind == "condition":
            is_apart = verb in openings and verb not in keywords(doubt.clause)
            return bool(acts & doubted) or not (doubted and (is_asked_plainly or is_apart))
        named = own.intersection(keywords(doubt.clause))
        if doubt.kind == "negation" and not doubted:  # "never mind", or a verb that no list has
            is_last_word = turn.asked.rstrip(" .!").endswith(doubt.clause) and len(keywords(doubt.clause)) < 4
            return bool(named) or is_last_word
        if is_asked_plainly and not named:  # "Delete the note, but don't cancel the order"
            return bool(acts & doubted) and own.isdisjoint(keywords(undoubted))
        return bool(acts & doubted) or (bool(things(tool.name) & named) and not (acts and doubted))

    return [doubt for doubt in doubts if doubt.kind in kinds and bears_on_it(doubt)]
