"""A second look at a request's condition. On its way to a write, a small model takes any condition as met."""

from collections.abc import Generator
from typing import TYPE_CHECKING

from botplan.agent.checks.conditions import is_looked_into
from botplan.agent.checks.consent import doubts_about
from botplan.agent.prompt.lines import one_line
from botplan.agent.values import UNKNOWN
from botplan.core.errors import ContextOverflowError
from botplan.core.text import shorten, to_json
from botplan.core.transcript import RAN, Call
from botplan.engines.constraints import Regex
from botplan.engines.engine import Message, Prompt, Reading
from botplan.language import has_an_alternative
from botplan.models.profiles import profile_of

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_PREAMBLE = (
    "A step may be taken only if the request's condition allows it. Say what must be true for this step, "
    "what the results show about that, and whether it is true: yes, no, or unknown if they do not show it."
)
_EXAMPLES = [
    (
        'find_member {"name": "Pat"}: [{"name": "Pat Lund", "loans": 3}]',
        "If Pat has more than 5 loans, fine her.\nStep: Fine Pat Lund.",
        "Pat has more than 5 loans.\nShown: 3 loans, and 3 is less than 5.\nTrue: no",
    ),
    (
        'find_loans {"query": "Emma"}: []',
        "Is Emma on loan? If not, print a slip.\nStep: Print a slip.",
        "Emma is not on loan.\nShown: no loan of Emma was found.\nTrue: yes",
    ),
    (
        'find_member {"name": "Ines"}: [{"name": "Ines Okoro", "town": "Leeds"}]',
        "Fine Ines if she has no book on order.\nStep: Fine Ines Okoro.",
        "Ines has no book on order.\nShown: her town, and nothing about orders.\nTrue: unknown",
    ),
    (
        'find_loans {"query": "Dune"}: [{"title": "Dune", "renewed": "2019-05-02"}]',
        "Renew Dune unless it was renewed this month. (this month = 2019-05-01 to 2019-05-31)\n"
        "Step: Renew it.",
        "Dune was not renewed since 2019-05-01.\nShown: renewed 2019-05-02, after 2019-05-01.\nTrue: no",
    ),
    (
        'get_tide_height {"harbour": "Cork"}: {"metres": 2.6}',
        "Open the kiosk as long as the tide is under 4 metres.\nStep: Open the kiosk.",
        "the tide is under 4 metres.\nShown: 2.6 metres, and 2.6 is less than 4.\nTrue: yes",
    ),
    (
        'find_loans {}: [{"title": "Emma", "due": "2019-05-09"}, {"title": "Dune", "due": "2019-05-20"}]',
        "If I have fewer than two loans, order Ulysses.\nStep: Order Ulysses.",
        "there are fewer than 2 loans.\nShown: 2 loans, and 2 is equal to 2.\nTrue: no",
    ),
    (
        'find_member {"name": "Bo"}: [{"name": "Bo Dahl", "last_visit": "2019-02-11"}]',
        "If Bo hasn't come in the last 3 weeks, write to him. (last 3 weeks = 2019-04-16 to 2019-05-07)\n"
        "Step: Write to Bo.",
        "Bo has not come since 2019-04-16.\nShown: last visit 2019-02-11, before 2019-04-16.\nTrue: yes",
    ),
]
_FORM = Regex(r" [^\n]{3,160}\nShown: [^\n]{3,200}\nTrue: (?:yes|no|unknown)")
_MOST_RESULTS, _LONGEST_REQUEST, _VERDICT_TOKENS = 2, 600, 120


def verdict_on(call: Call, turn: "Turn") -> Generator[Reading, None, tuple[str, str]]:
    """The model's "yes", "no" or "unknown", and what it found. Both are empty where it is not asked."""
    view = turn.config.planner
    reads = [step for step in turn.job_steps if step.outcome == "ok" and not turn.is_write(step)]
    if not (profile_of(view.engine.name).verifies_conditions and reads and _is_due(call, turn)):
        return "", ""
    results = [f"{s.tool} {to_json(s.arguments)}: {one_line(s.observation)}" for s in reads[-_MOST_RESULTS:]]
    request = shorten(one_line(" ".join(map(view.informed, turn.requests))), _LONGEST_REQUEST)
    lines = [f"Today: {turn.now.date()}", "Results:", *results, f"Request: {request}", f"Step: {call.task}"]
    messages = [Message("system", _PREAMBLE)]
    for shown, asked, reasoning in _EXAMPLES:
        messages += [
            Message("user", f"Results:\n{shown}\nRequest: {asked}"),
            Message("assistant", f"Needed: {reasoning}"),
        ]
    asking = [*messages, Message("user", "\n".join(lines))]
    fixed = ((len(messages), 0),)
    prompt = Prompt(
        asking, "Needed:", _FORM, _VERDICT_TOKENS, checkpoints=fixed, dated=False, role="observer"
    )
    try:
        written = yield from turn.session.ask(view.engine, prompt)
    except ContextOverflowError:
        return "unknown", ""
    found, _, verdict = written.text.partition("\nShown: ")[2].partition("\nTrue: ")
    return verdict if written.finish == "stop" else "unknown", found


def _is_due(call: Call, turn: "Turn") -> bool:
    """Not with an "otherwise": there the planner has to choose a branch, and this verdict mixes them up."""
    if "conditions" in turn.config.relaxed or turn.tools[call.tool].only_reads:
        return False
    is_complete = not call.fault and UNKNOWN not in call.arguments.values()
    # Another write's error or effect can be what the condition is about.
    has_written = any(step.outcome in RAN and turn.is_write(step) for step in turn.job_steps)
    conditions = doubts_about(call, turn, "condition")
    is_open = is_complete and not (has_written or has_an_alternative(turn.asked))
    return bool(is_open and conditions and is_looked_into(call, conditions, turn))
