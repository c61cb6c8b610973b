"""The same call is not made twice, unless something has changed in between."""

from collections.abc import Mapping
from typing import Any

from botplan.agent.planning.relevance import acts_of, kind_of, things
from botplan.agent.protocols import Confirm, Pass, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.core.transcript import RAN, Call, Reason
from botplan.language import asks_for_repetition
from botplan.tools.tool import Tool


class Repeats:
    name = "repeats"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        arguments = _with_defaults(tool, call.arguments)
        # A write is remembered across a question to the user; their answer may be a reason to try again.
        earlier = turn.job_steps[: -len(turn.steps) or None] if tool.effects == "write" else []
        steps = [step for step in earlier if step.outcome != "error"] + turn.steps
        same = [
            index
            for index, step in enumerate(steps)
            if step.tool == tool.name and step.outcome in RAN
            if _with_defaults(tool, step.arguments) == arguments
        ]
        if (latest := max(same, default=None)) is None:
            return Pass()
        changes = [step for step in steps[latest + 1 :] if step.outcome == "ok" and turn.is_write(step)]
        if tool.only_reads or steps[latest].outcome == "error":
            is_new = bool(changes)
        else:  # "off, then on, then off again": a setting can be undone, unlike a message or a booking
            is_undone = any(
                step.tool == tool.name or things(step.tool) & things(tool.name) for step in changes
            )
            is_undone = is_undone and kind_of(tool) != "irreversible"
            is_new = is_undone and acts_of(tool) != {"create"} and len(same) == 1
            if not is_new and asks_for_repetition(turn.asked):
                return Confirm(Reason.REPEATED, f"This call has run {len(same)} time{'s' * (len(same) > 1)}.")
        return Pass() if is_new else SendBack(Reason.REPEATED, "this call was already made.")


def _with_defaults(tool: Tool, arguments: Mapping[str, Any]) -> dict[str, Any]:
    properties = tool.parameters.get("properties", {})
    defaults = {
        name: p["default"] for name, p in properties.items() if isinstance(p, dict) and "default" in p
    }
    return {name: value for name, value in (defaults | dict(arguments)).items() if value is not None}
