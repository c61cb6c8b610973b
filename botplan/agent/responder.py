"""The responder. The model words a success, checked a sentence at a time; code words everything else."""

import re
from collections.abc import Generator, Mapping
from contextlib import closing
from dataclasses import dataclass, replace
from typing import Any

from botplan.agent import wording
from botplan.agent.checks.claims import Fault, ReplyCheck, is_refusal
from botplan.agent.checks.progress import NOT_RUN, Progress
from botplan.agent.checks.requests import asks_for_a_deed, asks_for_facts, asks_for_words, is_question
from botplan.agent.checks.review import AMBIGUOUS, IN_DOUBT, UNMET
from botplan.agent.checks.verbs import READING
from botplan.agent.citing import Evidence
from botplan.agent.events import TextDelta
from botplan.agent.moves import Stop
from botplan.agent.session import Session
from botplan.agent.view import Page, View
from botplan.core.errors import OutputError
from botplan.core.text import shorten
from botplan.core.transcript import Reply, Status, Step
from botplan.core.usage import Usage
from botplan.core.words import keywords
from botplan.engines.engine import Completion, Message, Reading
from botplan.engines.typed import generate_value
from botplan.tools.tool import Tool

OUT_OF = "I ran out of"
_CANNOT = "I can't do that: I have no tool for it."
_UNDONE = "I could not do the rest, and changed nothing."
_LONGEST_REPEATED = 400  # characters of a request
_SENTENCE = re.compile(r"\s*\S.*?(?:[.!?](?=\s)|[。！？]|(?=\n))", re.DOTALL)
_LONG_STRETCH = re.compile(r".{60,}\S(?=\s+\S+\s+\S)", re.DOTALL)  # of a sentence that goes on and on
_STUCK = re.compile(r"(\d)\1{29}$")  # a model that has begun to repeat a digit does not stop
_STEP_LINES = ("\nTask:", "\nTool:", "\nResult:", "\nAnswer:", "\nArguments:", "\nQuestion:", "\nSource:")


@dataclass(frozen=True)
class Wording:
    text: str  # the sentences that passed
    fault: Fault | None = None  # what was wrong with the next one
    is_cut: bool = False


def with_question(page: Page, progress: Progress, tools: Mapping[str, Tool]) -> Page:
    """Unless it sees the question again, a small model retells the passages or follows its own task."""
    request = wording.one_line(progress.request.text)
    has_passages = bool(Evidence(progress.steps, tools).passages)
    if len(request) > _LONGEST_REPEATED or not (has_passages or _has_strayed(progress)):
        return page
    if not has_passages:
        reminder = f"Question: {request}\n"
    elif asks_for_facts(request):
        reminder = f"Question: {request} Answer in a full sentence, with the words of the Result.\n"
    else:
        reminder = f"Request: {request} Answer in two or three short sentences.\n"
    return replace(page, prompt=replace(page.prompt, prefill=page.prompt.prefill + reminder))


def _has_strayed(progress: Progress) -> bool:
    """Whether a record was read for a question, under tasks that lack some of the question's words."""
    done = [step for step in progress.steps if step.outcome == "ok"]
    if not done or any(map(progress.is_write, done)) or not isinstance(done[-1].result, dict):
        return False
    tasks = set(keywords(" ".join(step.task for step in done)))
    return is_question(progress.request.text) and len(set(keywords(progress.request.text)) - tasks) > 1


def respond(
    view: View, page: Page, check: ReplyCheck, session: Session, shown: list[str]
) -> Generator[Reading | TextDelta, None, Wording]:
    """Each piece is added to `shown` before it is yielded, so that a stopped turn knows what was said."""
    prompt = replace(
        page.prompt,
        prefill=f"{page.prompt.prefill}Answer:",
        stop=_STEP_LINES,
        max_tokens=view.output_tokens,
        role="responder",
    )
    with closing(session.stream(view.engine, prompt)) as stream:
        return (yield from _checked(stream, view, check, session, shown))


def _checked(
    stream: Generator[Reading | str, None, Completion],
    view: View,
    check: ReplyCheck,
    session: Session,
    shown: list[str],
) -> Generator[Reading | TextDelta, None, Wording]:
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
        if (run := _STUCK.search(waiting)) and not check.is_quoted(run[0]):
            session.charge(Usage(tokens_generated=view.count(said + waiting)))
            return Wording(said, "figure")
        while match := (ending := _SENTENCE.match(waiting)) or _LONG_STRETCH.match(waiting):
            piece = match[0] if said else match[0].lstrip()
            if fault := check.fault(sentence + (piece if ending else waiting.rsplit(maxsplit=1)[0])):
                if finish is None:
                    session.charge(Usage(tokens_generated=view.count(said + waiting)))
                return Wording(said, fault)
            said, waiting = said + piece, waiting[match.end() :]
            sentence = "" if ending else sentence + piece
            shown.append(piece)
            yield TextDelta(piece)
    return Wording(said, is_cut=finish == "length")


def nothing_to_word(stop: Stop, progress: Progress, tools: Mapping[str, Tool]) -> Reply | None:
    """The reply where a model could only make something up."""
    evidence = Evidence(progress.steps, tools)
    if evidence.searches and not evidence.passages and not evidence.other_steps:
        return Reply(evidence.nothing_found())
    is_idle = stop.reason == "no_tool" and not wording.account_of(progress.steps)
    return Reply(_CANNOT, "declined") if is_idle and asks_for_a_deed(progress.request.text) else None


def rest_of_reply(worded: Wording, check: ReplyCheck, progress: Progress, tools: Mapping[str, Tool]) -> Reply:
    """What code adds to the model's words: their sources or, where they fell short, the plain facts."""
    evidence = Evidence(progress.steps, tools)
    is_whole = bool(worded.text) and not worded.fault and not check.tells_nothing(worded.text)
    if evidence.passages:
        quotation = "" if worded.text else evidence.quotation()
        account = "" if is_whole else wording.account_of(evidence.other_steps)
        sources = evidence.sources_of(worded.text or quotation, progress.request.text)
        return Reply("\n".join(filter(None, [quotation, account, sources])))
    account = wording.account_of(progress.steps)
    if is_whole and account and check.leaves_the_deed_unsaid(worded.text):
        return Reply(_UNDONE, "declined")
    if is_whole:
        return Reply(
            wording.account_of(check.left_out(worded.text)),
            "declined" if not account and is_refusal(worded.text) else "answered",
        )
    if account:
        if (
            worded.fault == "claim"
            and not asks_for_words(progress.request.text)
            and READING.isdisjoint(keywords(progress.request.text)[:1])
            and not any(map(progress.is_write, progress.steps))
        ):
            return Reply(f"{account}\n{_UNDONE}", "declined")
        return Reply(account + ("\nI did nothing else." if worded.fault == "claim" else ""))
    return (
        Reply(_CANNOT, "declined")
        if worded.fault == "claim"
        else Reply("I have no answer to that.", "failed")
    )


def typed_reply(
    view: View, page: Page, output: Any, progress: Progress, session: Session
) -> tuple[Reply, Any]:
    messages = list(page.prompt.messages)
    if page.prompt.prefill:
        messages += [
            Message("assistant", page.prompt.prefill.rstrip()),
            Message("user", "Now give the answer."),
        ]
    prompt = replace(
        page.prompt,
        messages=messages,
        prefill="",
        max_tokens=view.output_tokens,
        role="responder",
        should_stop=session.should_stop,
    )
    try:
        generated = generate_value(view.engine, prompt, output)
    except OutputError as error:
        return Reply(f"{wording.account_of(progress.steps)}\n{error}".strip(), "failed"), None
    session.charge(generated.usage)
    return Reply(generated.text), generated.value


def report(stop: Stop, progress: Progress, tools: Mapping[str, Tool]) -> Reply | None:
    """The reply to a turn that fell short, or None if it did not."""
    ending = _ending(stop, progress, tools)
    if ending is None:
        return None
    text, status = ending
    # Before a question, the look-ups that led nowhere are noise; a change must always be owned up to.
    is_brief = status in ("needs_input", "answered")
    shown = [step for step in progress.steps if not is_brief or progress.is_write(step)]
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
    unmet = next((step for step in progress.steps if step.observation.startswith(UNMET)), None)
    if unmet and not blocked and (last is unmet or (last and last.outcome == "ok")):
        deed = unmet.task[:1].lower() + unmet.task[1:].rstrip(".")
        return f"I did not {deed}, since {unmet.observation.removeprefix(NOT_RUN)}", "answered"
    if last and last.observation.startswith(IN_DOUBT):
        return f"{_cause(last)}\nShall I go ahead?", "needs_input"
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
    """Whether a later read has a bearing on the request."""
    later = progress.steps[progress.steps.index(step) :]
    told = (
        f"{s.tool} {s.arguments} {s.observation}"
        for s in later
        if s.outcome == "ok" and not progress.is_write(s)
    )
    asked = keywords(" ".join(request.text for request in progress.requests))
    return not set(asked).isdisjoint(keywords(" ".join(told)))


def _cause(step: Step) -> str:
    return wording.sentence(step.observation.removeprefix(NOT_RUN).removeprefix("Error: "))
