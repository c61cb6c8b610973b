"""A small model calls whatever tool it is shown. A write that the request does not speak of is held."""

from botplan.agent.planning.relevance import acts_of, every_act_of
from botplan.agent.protocols import Confirm, Pass, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.core.transcript import Call, Reason, Reply, Request
from botplan.language import acts_in


class Suitability:
    """Only for a planner with probabilities: a model behind a server is taken to know its tools."""

    name = "suitability"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools.get(call.tool)
        if call.probability is None or tool is None or tool.only_reads:
            return Pass()
        before = [entry.text for entry in turn.earlier if isinstance(entry, Request | Reply)][-2:]
        obstacles = [step.observation for step in turn.job_steps if step.outcome == "error"]
        context = "\n".join([*before, turn.asked, *obstacles])
        is_ordered = bool(every_act_of(tool) & acts_in(context))
        is_unasked_loss = "delete" in acts_of(tool) and not is_ordered
        conflicts = turn.config.planner.relevance.conflicts(call.task, tool)
        # Where no list knows the request's verb, the model's reading of it stands for the first change.
        is_unread = not (
            acts_in(turn.asked) or obstacles or "?" in turn.asked or any(map(turn.is_write, turn.done))
        )
        if (is_unread or is_ordered or turn.points_to(tool, context)) and not (is_unasked_loss or conflicts):
            return Pass()
        if turn.sent_back(tool.name, Reason.UNSUITED):
            return Confirm(Reason.UNSUITED, "The request does not speak of this.")
        return SendBack(Reason.UNSUITED, f"nobody asked for {tool.name}.")
