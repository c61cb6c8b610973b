"""A small model calls whatever tool it is shown. A write that the request may not be about is held."""

from collections.abc import Iterable

from botplan.agent.planning.relevance import acts_of, every_act_of, kind_of, nouns, things
from botplan.agent.protocols import Confirm, Pass, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.core.transcript import Call, Reason, Reply, Request
from botplan.language import acts_in, clauses, doubts_in, is_question, kind_of_act
from botplan.models.profiles import profile_of
from botplan.tools.tool import Tool

_LEAD = 4  # words, among which a request's own verb stands


class Suitability:
    """Only for a planner with probabilities: a model behind a server is taken to know its tools."""

    name = "suitability"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools.get(call.tool)
        if call.probability is None or tool is None or tool.only_reads:
            return Pass()
        if _is_suited(call, call.probability, tool, turn):
            return Pass()
        if turn.sent_back(tool.name, Reason.UNSUITED):
            return Confirm(Reason.UNSUITED, "The request does not speak of this.")
        return SendBack(Reason.UNSUITED, f"nobody asked for {tool.name}.")


def _is_suited(call: Call, probability: float, tool: Tool, turn: Turn) -> bool:
    profile = profile_of(turn.config.planner.engine.name)
    if probability < profile.doubtful_write or (call.is_reminded and not _was_discussed(tool, turn)):
        return False
    # Later in a turn a model makes up tasks of its own, and is as sure of those.
    is_first = all(step.tool == tool.name and step.reason != Reason.UNSUITED for step in turn.steps[:1])
    lead = " ".join(turn.asked.split()[:_LEAD])
    is_due = is_first or (_is_an_open_order(turn) and _does_the_task(lead, tool))
    is_sure = is_due and probability > profile.sure_write and _does_the_task(call.task, tool, call.arguments)
    return is_sure or _is_spoken_of(call.task, tool, turn)


def _is_an_open_order(turn: Turn) -> bool:
    """The request asks no question but a condition's, and nothing was changed or turned down for it yet."""
    is_untouched = not any(step.reason == Reason.UNSUITED for step in turn.steps)
    has_a_condition = any(doubt.kind == "condition" for doubt in doubts_in(turn.asked))
    asks = any(map(is_question, clauses(turn.asked)[-1 if has_a_condition else 0 :]))
    return is_untouched and not (asks or any(map(turn.is_write, turn.done)))


def _was_discussed(tool: Tool, turn: Turn) -> bool:
    """Liking what a search found is not yet a wish to book it."""
    first, *rest = turn.talk_since()
    is_a_report = isinstance(first, Reply) and not is_question(first.text)
    talk = "\n".join(entry.text for entry in [first, *rest][is_a_report:])
    return bool(every_act_of(tool) & acts_in(talk) or things(tool.name) & nouns(talk))


def _does_the_task(task: str, tool: Tool, parameters: Iterable[str] = ()) -> bool:
    """A task to find something is not done by a write, nor one to change something by deleting it."""
    removes = any("delete" in acts_in(name) & acts_in(task) for name in parameters)  # remove="soup"
    if removes or every_act_of(tool) & acts_in(task):
        return True
    wanted = kind_of_act(task)
    return wanted != "read" and not (wanted and "irreversible" in (wanted, kind_of(tool)) and acts_of(tool))


def _is_spoken_of(task: str, tool: Tool, turn: Turn) -> bool:
    before = [entry.text for entry in turn.earlier if isinstance(entry, Request | Reply)][-2:]
    obstacles = [step.observation for step in turn.job_steps if step.outcome == "error"]
    context = "\n".join([*before, turn.asked, *obstacles])
    is_ordered = bool(every_act_of(tool) & acts_in(context))
    if ("delete" in acts_of(tool) and not is_ordered) or turn.config.planner.relevance.conflicts(task, tool):
        return False
    if acts_of(tool) == {"create"} and not is_ordered and _has_a_fitter_sibling(tool, turn):
        return False
    # Where no list knows the request's verb, the model's reading of it stands for the first change.
    is_unread = not (
        acts_in(turn.asked) or obstacles or "?" in turn.asked or any(map(turn.is_write, turn.done))
    )
    return (is_unread and kind_of_act(turn.asked) != "read") or is_ordered or turn.points_to(tool, context)


def _has_a_fitter_sibling(tool: Tool, turn: Turn) -> bool:
    """Stuck on changing a record, a small model creates one."""
    siblings = (other for other in turn.tools.values() if things(other.name) & things(tool.name))
    return any(acts_of(other) & acts_in(turn.asked) for other in siblings)
