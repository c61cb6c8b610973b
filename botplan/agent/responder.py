"""The end of a turn. The model words the reply; code words a question, and what the model misstated."""

from collections.abc import Generator
from dataclasses import replace
from typing import Any

from botplan.agent import account
from botplan.agent.checks.tracing import is_traced
from botplan.agent.citing import passages_in, sources_of
from botplan.agent.events import Event, Notice
from botplan.agent.observer.findings import findings_in
from botplan.agent.planning.relevance import nouns
from botplan.agent.planning.steering import empty_searches
from botplan.agent.prompt.lines import one_line
from botplan.agent.prompt.messages import plain_chat, with_note
from botplan.agent.prompt.view import Page
from botplan.agent.protocols import Answer
from botplan.agent.reading import how_read
from botplan.agent.seen import Seen
from botplan.agent.speaking import speak
from botplan.agent.turn import Turn
from botplan.agent.values import values_in
from botplan.core.errors import OutputError
from botplan.core.transcript import Call, Reason, Reply, Step
from botplan.core.words import keywords
from botplan.engines.engine import Message, Prompt
from botplan.language import acts_in, asks_for_a_text, foreign_language, is_known, is_refusal

_STEP_LINES = tuple(
    f"\n{label}:" for label in ("Task", "Tool", "Result", "Answer", "Arguments", "Note", "Question", "Source")
)
_LONGEST_REPEATED = 400  # characters of a request
_IN_FULL = 'Answer in full sentences, with the words of the Result. Call the user "you".'
_MAY_BE_OFF = " If the Result is about something else, say that it was not found."
_FROM_QUERY = "Answer briefly with the figures above. Do not describe the query."
_NO_TOOL = "You have no tool for this. If it takes an action or live data, say that you cannot do it."
_NOTHING_FOUND = 'Begin with "I found nothing about". Be brief, and add only general knowledge.'
_NOTHING_OR_A_FACT = (
    "Unless I told you before, say briefly that you found nothing. Add only general knowledge."
)
_FROM_MEMORY = "Answer briefly. What I told you before counts as much as the search."
_OWN_KNOWLEDGE = "Source: none. The search found nothing, so any answer above is the model's own knowledge."


def conclude(turn: Turn, answer: Answer) -> Generator[Event, None, tuple[Reply, Any]]:
    """What is to follow the words that were streamed, and the typed value if one was asked for."""
    blocked = [step for step in turn.blocked if not _is_stray(step, turn)]
    if held := next((step for step in blocked if step.missing), None):
        return account.question(turn, (yield from _question(turn, held))), None
    # A read that failed does not matter once a later one got on without it.
    failed = [s for s in blocked if turn.is_write(s) or not turn.last or turn.last.outcome != "ok"]
    if failed and (turn.output is not None or all(map(turn.is_write, turn.done))):
        return Reply(f"{account.account_of(turn.steps)}\n{account.failures(failed)}".strip(), "failed"), None
    page = yield from turn.page(turn.config.responder)
    if turn.output is not None:
        yield from map(Notice, how_read(turn.request.excerpts).splitlines())
        return _typed(turn, page)
    is_sound = yield from _word(turn, page, answer)
    said = "".join(turn.said)
    changes = any(map(turn.is_write, turn.done))
    plain = [] if is_sound else [account.account_of(turn.steps), "" if changes else "I changed nothing."]
    was_unsuited = any(step.reason == Reason.UNSUITED for step in turn.steps)
    if is_sound and was_unsuited and turn.done and not (changes or is_refusal(said)):
        plain = ["I changed nothing."]  # whatever its words, the model may believe otherwise
    sources = sources_of(said, turn.request.text, turn.steps, turn.tools) if is_sound else ""
    sources = sources or _OWN_KNOWLEDGE * (is_sound and _found_nothing(turn) and not _is_remembered(turn))
    text = "\n".join(
        filter(None, [*plain, account.failures(failed), sources, how_read(turn.request.excerpts)])
    )
    is_unserved = answer.unserved is not None or bool(turn.steps) or bool(acts_in(turn.asked) - {"create"})
    is_idle = is_unserved and is_refusal(said) and not turn.done if is_sound else not changes
    return Reply(text, "failed" if failed else "declined" if is_idle else "answered"), None


def _question(turn: Turn, held: Step) -> Generator[Event, None, str]:
    """Code's words are English. A local model puts them into the user's language."""
    view, asking = turn.config.responder, account.question_for(turn.tools[held.tool], held.missing)
    if turn.done and _is_empty(turn.done[-1]) and not turn.is_write(turn.done[-1]):
        asking = f"My search found nothing that fits. {asking}"
    if not (view.engine.has_logits and is_known(turn.asked) and (language := foreign_language(turn.asked))):
        return asking
    order = Message("user", f"Translate into {language}, and write nothing else:\n{asking}")
    prompt = Prompt([order], max_tokens=2 * view.count(asking) + 16, stop=("\n",), role="responder")
    return (yield from turn.session.ask(view.engine, prompt)).text.strip() or asking


def _is_empty(step: Step) -> bool:
    return step.result in ([], {}) or findings_in(step.observation).is_empty


def _word(turn: Turn, page: Page, answer: Answer) -> Generator[Event, None, bool]:
    """Whether the model's words can stand, at the first try or after they were sent back."""
    view = turn.config.responder
    speech = answer.speech or (yield from speak(turn, view, _prompt(turn, page, answer, "")))
    if speech.fault:
        again = _prompt(turn, page, answer, speech.fault)
        so_far = " " * bool(again.prefill and turn.said) + "".join(turn.said)
        again = replace(again, prefill=again.prefill + so_far, role="corrector")
        speech = yield from speak(turn, view, again, is_final=True)
    return bool(turn.said) and not speech.fault


def _prompt(turn: Turn, page: Page, answer: Answer, note: str) -> Prompt:
    view = turn.config.responder
    if is_remembered := _is_remembered(turn):
        note = note or _FROM_MEMORY
    elif _found_nothing(turn):
        is_plain = not (foreign_language(turn.asked) or view.facts())
        note = note or (_NOTHING_FOUND if is_plain else _NOTHING_OR_A_FACT)
    if not turn.steps and any(excerpt.method == "query" for excerpt in turn.request.excerpts):
        note = note or _FROM_QUERY
    if not (turn.done or asks_for_a_text(turn.asked)):  # a note would end up in the text, or set its language
        note = note or (_NO_TOOL if answer.unserved is not None or turn.steps else "")
    # Notes and demonstrations are English, and would draw the reply into it.
    language = foreign_language(turn.asked) if note or turn.done else None
    if not turn.done or is_remembered or _found_nothing(turn) or view.is_direct or turn.config.style.thinks:
        note = f"{note} Answer in {language}.".strip() if language else note
        return replace(with_note(plain_chat(view, page), note), role="responder")
    lines = [page.prompt.prefill]
    if answer.unserved:
        lines.append(f"Task: {answer.unserved}\nTool: none\n")
    request = one_line(turn.request.text)
    # Unless it sees the question again, a small model retells the passages.
    if len(request) <= _LONGEST_REPEATED and any(passages_in(step, turn.tools) for step in turn.steps):
        manner = "" if language else _IN_FULL
        lines.append(f"Question: {request} {manner}{_on_the_match(turn)}\n")
    if note:
        lines.append(f"Note: {note}\n")
    lines.append(f"Answer in {language}:" if language else "Answer:")
    return replace(page.prompt, prefill="".join(lines), stop=_STEP_LINES, role="responder")


def _on_the_match(turn: Turn) -> str:
    """A frame number matches "locker number" in part. A passage with no word of it is a paraphrase."""
    search = next(step for step in reversed(turn.steps) if passages_in(step, turn.tools))
    sought = set(keywords(" ".join(map(str, search.arguments.values()))))
    found = sought.intersection(keywords(search.observation))
    if found == sought and any(
        isinstance(e, Step) and passages_in(e, turn.tools) == [] for e in turn.earlier
    ):
        return " This time the Result has it."  # or the model repeats that it found nothing
    return _MAY_BE_OFF * (0 < len(found) <= len(sought) / 2 <= 1)


def _found_nothing(turn: Turn) -> bool:
    return bool(turn.done) and empty_searches(turn) == turn.done


def _is_remembered(turn: Turn) -> bool:
    """Whether the turn only searched, and for something that a remembered fact speaks of."""
    if not turn.done or any(passages_in(step, turn.tools) is None for step in turn.done):
        return False
    sought = nouns(" ".join([turn.asked, *(str(v) for step in turn.done for v in step.arguments.values())]))
    return any(sought & nouns(fact) for fact in turn.config.responder.facts())


def _is_stray(step: Step, turn: Turn) -> bool:
    """Whether the model made up the task along with its values. Then there is nothing to ask for."""
    if not step.missing or len(turn.requests) > 1 or not is_known(turn.asked):
        return False
    talk = "\n".join(entry.text for entry in turn.talk_since(turn.is_write))
    if turn.points_to(turn.tools[step.tool], talk):
        return False
    return bool(turn.done) or not (acts_in(turn.asked) or _looks_up_what_was_said(step, turn))


def _looks_up_what_was_said(step: Step, turn: Turn) -> bool:
    """Whether it is a read with a name, a figure or a day from the request. Small talk has "today" too."""
    said, call = Seen([turn.request], ""), Call(step.task, step.tool, step.arguments)
    values = values_in(step.arguments, turn.tools[step.tool].parameters)
    exact = (v for v in values if v.kind not in ("choice", "text") and v.value != str(turn.now.date()))
    return not turn.is_write(step) and any(is_traced(value, call, said) for value in exact)


def _typed(turn: Turn, page: Page) -> tuple[Reply, Any]:
    view = turn.config.responder
    prompt = plain_chat(view, page) if view.is_direct else page.prompt
    asking = [Message("assistant", prompt.prefill.rstrip()), Message("user", "Now give the answer.")]
    prompt = replace(
        prompt,
        messages=[*prompt.messages, *(asking if prompt.prefill else [])],
        prefill="",
        max_tokens=view.output_tokens,
        role="responder",
        should_stop=turn.session.should_stop,
    )
    try:
        generated = turn.session.generate(view.engine, prompt, turn.output)
    except OutputError as error:
        return Reply(f"{account.account_of(turn.steps)}\n{error}".strip(), "failed"), None
    return Reply(generated.text), generated.value
