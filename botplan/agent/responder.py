"""The responder. The model words a success, checked a sentence at a time; code words everything else."""

import re
from collections.abc import Generator, Mapping
from dataclasses import dataclass, replace

from botplan.agent import wording
from botplan.agent.checks.claims import Fault, ReplyCheck
from botplan.agent.checks.progress import Progress
from botplan.agent.checks.review import AMBIGUOUS, NOT_RUN
from botplan.agent.events import TextDelta
from botplan.agent.policy import Stop
from botplan.agent.session import Session
from botplan.agent.view import Page, View
from botplan.core.text import shorten
from botplan.core.transcript import Reply, Status, Step
from botplan.core.usage import Usage
from botplan.engines.engine import Reading
from botplan.tools.tool import Tool

OUT_OF = "I ran out of"
_SENTENCE = re.compile(r"\s*\S.*?(?:[.!?](?=\s)|[。！？]|(?=\n))", re.DOTALL)
_LONG_STRETCH = re.compile(r".{60,}\S(?=\s+\S+\s+\S)", re.DOTALL)  # of a sentence that goes on and on
_STEP_LINES = ("\nTask:", "\nTool:", "\nResult:", "\nAnswer:", "\nArguments:")


@dataclass(frozen=True)
class Wording:
    text: str  # the sentences that passed
    fault: Fault | None = None  # what was wrong with the next one
    is_cut: bool = False


def respond(
    view: View, page: Page, check: ReplyCheck, session: Session
) -> Generator[Reading | TextDelta, None, Wording]:
    prompt = replace(
        page.prompt,
        prefill=f"{page.prompt.prefill}Answer:",
        stop=_STEP_LINES,
        max_tokens=view.output_tokens,
        role="responder",
    )
    stream = session.stream(view.engine, prompt)
    said = waiting = sentence = ""
    finish = None
    while finish is None:
        try:
            item = next(stream)
        except StopIteration as end:
            item, finish = "\n", end.value.finish
        if isinstance(item, Reading):
            yield item
            continue
        waiting += item
        while match := (ending := _SENTENCE.match(waiting)) or _LONG_STRETCH.match(waiting):
            piece = match[0] if said else match[0].lstrip()
            if fault := check.fault(sentence + (piece if ending else waiting.rsplit(maxsplit=1)[0])):
                stream.close()
                if finish is None:
                    session.charge(Usage(tokens_generated=view.count(said + waiting)))
                return Wording(said, fault)
            said, waiting = said + piece, waiting[match.end() :]
            sentence = "" if ending else sentence + piece
            yield TextDelta(piece)
    return Wording(said, is_cut=finish == "length")


def report(stop: Stop, progress: Progress, tools: Mapping[str, Tool]) -> Reply | None:
    """The reply to a turn that fell short, or None if it did not."""
    ending = _ending(stop, progress, tools)
    if ending is None:
        return None
    text, status = ending
    # Before a question, the look-ups that led nowhere are noise; a change must always be owned up to.
    shown = [step for step in progress.steps if status != "needs_input" or progress.is_write(step)]
    return Reply(f"{wording.account_of(shown)}\n{text}".strip(), status)


def _ending(stop: Stop, progress: Progress, tools: Mapping[str, Tool]) -> tuple[str, Status] | None:
    last, blocked = progress.last, progress.blocked
    if stop.reason == "cancelled":
        return "Stopped before the end.", "cancelled"
    if stop.reason in ("out_of_steps", "out_of_time"):
        left = stop.task or (blocked[0].task if blocked else "") or shorten(progress.request.text, 200)
        return (
            f"{OUT_OF} {stop.reason.removeprefix('out_of_')}. Still to do: {wording.sentence(left)}",
            "failed",
        )
    if last and last.outcome == "denied":
        return f"I did not run {last.tool}, since it was not approved.", "declined"
    if last and last.outcome == "unknown":
        return "I stopped there.", "failed"
    for step in blocked:
        if step.observation == AMBIGUOUS:
            found = next(other for other in reversed(progress.steps) if isinstance(other.result, list))
            return f"I found more than one: {found.observation}\nWhich one do you mean?", "needs_input"
        if step.outcome == "unsourced":
            return wording.question_for(tools[step.tool], step.missing), "needs_input"
        if step.missing:
            return f"I can't use that value: {_cause(step)} What should I use instead?", "needs_input"
    # A read that failed does not matter once a later step got on without it.
    failures = [step for step in blocked if progress.is_write(step) or not _got_past(step, progress)]
    if failures:
        return " ".join(f"I could not run {step.tool}: {_cause(step)}" for step in failures), "failed"
    return None


def _got_past(step: Step, progress: Progress) -> bool:
    later = progress.steps[progress.steps.index(step) :]
    return any(other.outcome == "ok" and not progress.is_write(other) for other in later)


def _cause(step: Step) -> str:
    return wording.sentence(step.observation.removeprefix(NOT_RUN).removeprefix("Error: "))
