"""A write waits if the request leaves an id, a day or a time open, and the model nearly wrote another."""

from botplan.agent.prompt.lines import in_words, one_line
from botplan.agent.protocols import Confirm, Pass, Verdict
from botplan.agent.seen import CLOCK, answer_in, stands_whole
from botplan.agent.turn import Turn
from botplan.agent.values import Value, values_in
from botplan.core.transcript import Call, Reason, Reply
from botplan.core.words import fold
from botplan.language import days_in, times_in
from botplan.models.profiles import profile_of


class Picks:
    name = "repairs"  # it is relaxed with them

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool, least = turn.tools[call.tool], profile_of(turn.config.translator.engine.name).unsure_pick
        unsure = {name for name, probability in call.value_probabilities if probability < least}
        is_under_way = any(map(turn.is_write, turn.done))  # then the doubt is about the order of the rows
        if tool.only_reads or is_under_way or not unsure:
            return Pass()
        for value in values_in(call.arguments, tool.parameters):
            if value.path[0] in unsure and _is_left_open(value, turn):
                return Confirm(Reason.SLIP, f"I am not sure of the {in_words(value.name)} {value.value}.")
        return Pass()


def _is_left_open(value: Value, turn: Turn) -> bool:
    """Where the user gave one, the model's doubt is about its spelling."""
    replies = [entry.text for entry in turn.entries if isinstance(entry, Reply)]
    accepted = replies[-1:] if answer_in(turn.request) else []
    given = "\n".join([turn.asked, *accepted])
    if value.kind == "id":
        return not stands_whole(str(value.value), one_line(fold(given)))
    if value.kind == "clock" or (value.kind == "moment" and CLOCK.search(value.value)):
        return not times_in(given, turn.now)
    return value.kind == "moment" and not days_in(given, turn.now)
