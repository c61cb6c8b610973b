"""From a plan to a call that may run, or to the reason why it may not."""

from collections.abc import Generator, Sequence
from dataclasses import replace

from botplan.agent.checks.progress import NOT_RUN, UNSUITED
from botplan.agent.checks.provenance import trace
from botplan.agent.checks.review import review
from botplan.agent.checks.sources import Sources
from botplan.agent.checks.suitability import suits
from botplan.agent.citing import passages_in
from botplan.agent.crew import CHECKS, Crew
from botplan.agent.events import Event, Notice
from botplan.agent.looking_up import GUESSED
from botplan.agent.moves import Plan
from botplan.agent.session import Session
from botplan.agent.situation import Situation
from botplan.agent.translator import Draft, translate
from botplan.agent.view import Page
from botplan.agent.wording import listing
from botplan.core.transcript import Entry, Step


def drafted(
    choice: Plan, page: Page, crew: Crew, entries: Sequence[Entry], session: Session
) -> Generator[Event, None, Step]:
    view, tool, now = crew.translator, crew.tools[choice.tool], Situation(entries, crew)
    if objection := now.gate.objection(tool.name):
        return objection
    if choice.arguments is None:
        is_steered = crew.steers and view.engine.has_logits
        draft = yield from translate(view, page, choice, tool, now.progress, session, is_steered)
    else:
        draft = Draft(choice.arguments, is_trusted=True)  # code took them from the request or a call
    if draft.fault:
        return Step(choice.task, tool.name, {}, f"{NOT_RUN}{draft.fault}.", "invalid")
    sources = crew.sources(page, entries, tool.effects == "read", tool.name)
    call = Step(choice.task, tool.name, draft.arguments)
    waived = frozenset(CHECKS) if draft.is_trusted else crew.relaxed.union(["steering"] * (not crew.steers))
    if "suitability" not in waived:
        if now.looking_up.is_a_guess(call, sources):
            return replace(call, outcome="invalid", observation=GUESSED)
        if not suits(call, choice.confidence, crew.tools, now.progress, sources):
            return replace(call, outcome="unsourced", observation=UNSUITED)
    verdict = review(call, tool, now.progress, sources, waived)
    if verdict.dropped:
        yield Notice(f"Left out {listing(verdict.dropped)}: nobody gave a value.")
    return verdict.step


def needs_approval(step: Step, crew: Crew, entries: Sequence[Entry]) -> bool:
    """Also for a write whose condition went unchecked, or that a page or a document may have caused."""
    tool, now = crew.tools[step.tool], Situation(entries, crew)
    if tool.name in now.gate.guarded and now.gate.finding is None:
        return True
    own = [entry for entry in entries if not (isinstance(entry, Step) and passages_in(entry, crew.tools))]
    if tool.confirm or tool.effects == "read" or len(own) == len(entries):
        return tool.confirm
    traced = trace(tool, step.arguments, Sources(own, crew.instructions, lenient=False))
    return bool(traced.missing or traced.dropped) or tool.name in now.unasked
