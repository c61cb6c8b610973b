"""What code tells the translator before it writes a call."""

from collections.abc import Iterable, Iterator
from itertools import product
from typing import TYPE_CHECKING

from botplan import language
from botplan.agent.checks.sources import suspect_values
from botplan.agent.planning.parameters import optional_names
from botplan.agent.planning.relevance import nouns, roots
from botplan.agent.planning.steering import empty_searches
from botplan.agent.prompt.lines import one_line, parameter_schema
from botplan.agent.prompt.readings import is_a_date, lengths_in_units, shifted_dates
from botplan.core.text import shorten, to_json
from botplan.core.transcript import Reason, Request
from botplan.core.words import keywords
from botplan.tables.mentions import Mentions
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_MOST_DETAILS = 6


def notes_for(tool: Tool, task: str, turn: "Turn") -> Iterator[str]:
    if _lacks_a_day(tool, turn):
        yield f'Nobody gave a day. Write "unknown" for it, unless the user means today, {turn.now.date()}.'
    if details := _details_left_out(tool, task, turn):
        yield f"The user also gave: {'; '.join(details)}."
    if lengths := lengths_in_units(turn.asked, tool):
        yield f"{lengths}."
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


def _details_left_out(tool: Tool, task: str, turn: "Turn") -> list[str]:
    """The user's names, counts and choices that an optional parameter could take, and the task leaves out."""
    schemas = {name: parameter_schema(tool, name) for name in optional_names(tool)}
    is_a_look_up = tool.only_reads and language.acts_in(turn.request.text)  # the details may be the write's
    if turn.steps or is_a_look_up or "steering" in turn.config.relaxed:
        return []
    said = "\n".join(entry.text for entry in turn.talk_since() if isinstance(entry, Request))
    own, details = set(keywords(said)), []
    for name, schema in schemas.items():
        options = (option for option in schema.get("enum", ()) if isinstance(option, str) and nouns(option))
        details += [option for option in options if nouns(option) <= own and not option.isdecimal()]
        about = set(roots(nouns(f"{name} {schema.get('description', '')}")))
        counts = language.counts_in(said) if "enum" in schema or schema.get("type") != "string" else []
        details += [
            f"{max(n)} {label}" for n, label in counts if n and _begin_alike(about, roots(nouns(label)))
        ]
    if any(s.get("type") == "string" and "enum" not in s and not is_a_date(n, s) for n, s in schemas.items()):
        moments = " ".join(language.moments_named(said, turn.now))
        details += [name for name in Mentions(said).names if nouns(name) and name not in moments]
    left = (detail for detail in dict.fromkeys(details) if not nouns(detail) <= nouns(task))
    return [*left][-_MOST_DETAILS:]


def _begin_alike(some: Iterable[str], others: Iterable[str]) -> bool:
    """As "baths" and "bathrooms" do."""
    return any(one.startswith(other) or other.startswith(one) for one, other in product(some, others))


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
