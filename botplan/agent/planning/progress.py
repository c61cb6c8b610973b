"""Asked to change all rows that fit, a small model stops after some of those that its own query selected."""

from typing import TYPE_CHECKING

from botplan.agent.observer.findings import findings_in
from botplan.agent.records import records_in
from botplan.agent.seen import scalars
from botplan.language import wants_every_row
from botplan.language.acts import QUOTATION

if TYPE_CHECKING:
    from botplan.agent.turn import Turn


def rows_left(tool: str, turn: "Turn") -> list[str]:
    """Their ids, if the last step was this tool's change to another of the rows."""
    last = turn.last
    if not (last and last.tool == tool and last.outcome == "ok" and turn.is_write(last)):
        return []
    if "steering" in turn.config.relaxed or not wants_every_row(QUOTATION.sub(" ", turn.asked), turn.now):
        return []
    findings = ((step, findings_in(step.observation)) for step in turn.done)
    filtered = [step for step, found in findings if found.is_whole and " WHERE " in found.query]
    selected = [str(row.ids[0]) for row in records_in(filtered[-1:]) if row.ids and row.is_selected]
    if len(selected) > turn.config.limits.steps or {*map(str, scalars(last.arguments))}.isdisjoint(selected):
        return []
    tried = {str(value) for step in turn.steps if turn.is_write(step) for value in scalars(step.arguments)}
    return [one for one in selected if one not in tried]
