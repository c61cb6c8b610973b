"""An edit that cannot be made goes back to the model, so that the user is not asked to approve it."""

from botplan.agent.protocols import Pass, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.core.errors import ToolError
from botplan.core.transcript import Call, Reason
from botplan.tools.builtin.editing import try_out


class DryRun:
    name = "dry_run"

    def review(self, call: Call, turn: Turn) -> Verdict:
        try:
            if not turn.sent_back(call.tool, Reason.WOULD_FAIL):
                try_out(turn.tools[call.tool], call.arguments)
        except ToolError as error:
            return SendBack(Reason.WOULD_FAIL, str(error))
        return Pass()
