"""What code tells the translator before it writes a call."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from botplan import language
from botplan.agent.checks.sources import suspect_values
from botplan.agent.planning.omissions import details_left_out
from botplan.agent.planning.parameters import may_take_details
from botplan.agent.planning.relevance import nouns
from botplan.agent.planning.steering import empty_searches
from botplan.agent.prompt.lines import one_line, parameter_schema
from botplan.agent.prompt.readings import days_laid_out, is_a_date, lengths_in_units, other_end, shifted_dates
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Reason
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn


def notes_for(tool: Tool, task: str, turn: "Turn") -> Iterator[str]:
    if _lacks_a_day(tool, turn):
        yield f'Nobody gave a day. Write "unknown" for it, unless the user means today, {turn.now.date()}.'
    if details := details_left_out(tool, task, turn):
        yield f"The user also gave: {'; '.join(details)}."
    if lengths := lengths_in_units(turn.asked, tool):
        yield f"{lengths}."
    if may_take_details(tool, turn) and (ends := other_end(turn.seen, tool)):
        yield f"{ends}."
    if days := days_laid_out(turn.seen, tool):
        yield f"{days}."
    if turn.done and (shifts := shifted_dates(turn.request, turn.done[-1])):
        yield f"{shifts}."
    if _calls_for_arithmetic(turn, tool):
        yield 'Write an amount that must be worked out as a calculation, such as "7 * 1.5".'
    if not tool.only_reads and (
        spoken := language.foreign_language(turn.asked)
    ):  # the task is mostly English
        yield f"Keep the user's texts in {spoken}."
    if tried := [step.arguments for step in empty_searches(turn) if step.tool == tool.name]:
        has_more = nouns(task) - nouns(f"{to_json(tried)} {tool.name}")
        others = task if has_more else shorten(one_line(turn.request.text), 200)
        yield f"That query found nothing, so do not repeat it. Use these words, or better ones: {others}"


def _calls_for_arithmetic(turn: "Turn", tool: Tool) -> bool:
    amounts = {
        name
        for name in tool.parameters.get("required", ())
        if parameter_schema(tool, name).get("type") in ("number", "integer")
    }
    held = turn.sent_back(tool.name, Reason.UNTRACED)
    is_untraced = any(value.name in amounts for step in held for value in suspect_values(step, turn))
    return bool(amounts) and (is_untraced or bool(language.percentages_in(turn.asked)))


def _lacks_a_day(tool: Tool, turn: "Turn") -> bool:
    required = tool.parameters.get("required", ())
    takes_one = any(is_a_date(name, parameter_schema(tool, name)) for name in required)
    return takes_one and tool.only_reads and language.is_known(turn.asked) and not turn.seen.has_days
