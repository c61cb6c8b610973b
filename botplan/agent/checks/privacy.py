"""Nothing that was read on this machine goes to the web unseen."""

from botplan.agent.protocols import Confirm, Pass, Verdict
from botplan.agent.seen import scalars
from botplan.agent.turn import Turn
from botplan.agent.values import ADDRESS
from botplan.core.transcript import Call, Reason, Request, Step
from botplan.core.words import keywords
from botplan.tools.retrieval import RetrievalTool


class Privacy:
    """Any word that the user did not type counts: a model can carry content in words of its own."""

    name = "privacy"

    def review(self, call: Call, turn: Turn) -> Verdict:
        if not _goes_out(call, turn):
            return Pass()
        steps = [
            entry for entry in turn.entries if isinstance(entry, Step) and entry.outcome in ("ok", "error")
        ]
        typed = " ".join(entry.text for entry in turn.entries if isinstance(entry, Request))
        sent = " ".join(map(str, scalars(call.arguments)))
        if any(address not in typed for address in ADDRESS.findall(sent) if "://" in address):
            return Confirm(
                Reason.PRIVATE, "You did not write this address, and an address can carry data away."
            )
        is_all_typed = set(keywords(typed)).issuperset(keywords(sent))
        instructed = set(keywords(turn.standing)) & set(keywords(sent)) - set(keywords(typed))
        has_files = any(isinstance(entry, Request) and entry.attachments for entry in turn.entries)
        is_private = instructed or has_files or turn.config.planner.remembered(turn.request)
        if is_all_typed or (not is_private and all(_goes_out(step, turn) for step in steps)):
            return Pass()
        return Confirm(Reason.PRIVATE, "This goes to the web, and may carry something from your own data.")


def _goes_out(call: Call | Step, turn: Turn) -> bool:
    tool = turn.tools.get(call.tool)
    return isinstance(tool, RetrievalTool) and tool.goes_out(call.arguments)
