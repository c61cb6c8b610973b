"""Asked to change all rows that fit, a small model stops after some of those that its own query selected."""

from typing import TYPE_CHECKING

from botplan.agent.observer.findings import findings_in
from botplan.agent.records import records_in
from botplan.agent.values import is_an_id
from botplan.language import wants_every_row
from botplan.language.acts import QUOTATION

if TYPE_CHECKING:
    from botplan.agent.turn import Turn


def rows_left(tool: str, turn: "Turn") -> dict[str, list[str]]:
    """Their ids by the parameter that takes them, if this tool has just changed another of the rows."""
    last = turn.last
    if not (last and last.tool == tool and last.outcome == "ok" and turn.is_write(last)):
        return {}
    if "steering" in turn.config.relaxed or not wants_every_row(QUOTATION.sub(" ", turn.asked), turn.now):
        return {}
    findings = ((step, findings_in(step.observation)) for step in turn.done)
    filtered = [step for step, found in findings if found.is_whole and " WHERE " in found.query]
    selected = [str(row.ids[0]) for row in records_in(filtered[-1:]) if row.ids and row.is_selected]
    names = [name for name, value in last.arguments.items() if is_an_id(name, {}) and str(value) in selected]
    if len(names) != 1 or len(selected) > turn.config.limits.steps:
        return {}
    tried = {str(step.arguments.get(names[0])) for step in turn.steps if turn.is_write(step)}
    left = [one for one in selected if one not in tried]
    return {names[0]: left} if left else {}
