"""What the stepwise planner is told, and what it may choose from, before each step."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

from botplan import language
from botplan.agent.citing import passages_in
from botplan.agent.planning.parameters import offered_spellings
from botplan.agent.planning.progress import rows_left
from botplan.agent.planning.relevance import acts_of, kind_of, nouns, reads_files, things
from botplan.agent.prompt.lines import listing, one_line, parameter_schema
from botplan.agent.seen import answer_in
from botplan.agent.values import FILE_NAME, field_set_by, is_an_id, role_of
from botplan.core.text import shorten, to_json
from botplan.core.transcript import NEEDS_A_READ, Reason, Step
from botplan.core.words import keywords, words
from botplan.models.profiles import profile_of
from botplan.tools.builtin.memory import MemoryTool
from botplan.tools.retrieval import RetrievalTool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

Moment = Literal["opening", "follow_up", "attached", "open_point", "next_step"]  # each has a threshold

_MOST_LOOK_UPS = 2
_LONGEST_QUESTION = 400
_REWRITTEN = (Reason.INVALID, Reason.UNTRACED, Reason.SLIP)


@dataclass(frozen=True)
class Brief:
    """Without a `moment` the planner must name a task. It can still find no tool for it."""

    tools: frozenset[str]
    moment: Moment | None = None
    note: str = ""
    task_start: str = ""
    task: str = ""  # one of the planner's own that is taken up again
    may_decline: bool = True
    declines_at: float = 1.0  # the probability of "none" from which it is the choice
    is_reviewed: bool = False  # whether a tool that does not fit the task is sent back


def to_rewrite(turn: "Turn") -> Step | None:
    """The call that goes back to the translator, where no look-up could help."""
    last = turn.last
    if not last or last.missing or last.tool not in turn.usable:
        return None
    return last if last.reason in _REWRITTEN or offered_spellings(last, turn) else None


def brief_for(turn: "Turn") -> Brief | None:
    """None where there is nothing to choose from."""
    usable, last = turn.usable, turn.last
    if not usable:
        return None
    if last is None:
        return Brief(usable, may_decline=False) if turn.must_call else _noted(usable, turn, "opening")
    readers = frozenset(name for name in usable if turn.tools[name].only_reads)
    if last.missing:
        return _look_up(last, readers, turn)
    if last.reason in NEEDS_A_READ:
        return Brief(readers | {last.tool}, task_start="Check whether")
    if last.reason == Reason.UNMET:
        return Brief(usable, "open_point", note) if (note := open_point(turn)) else None
    if last.reason == Reason.REPEATED:  # from a small model, a repeat mostly means "done"
        is_first = sum(step.reason == Reason.REPEATED for step in turn.steps) == 1
        is_stuck = bool(turn.blocked or open_point(turn)) or not turn.config.planner.engine.has_logits
        return Brief(usable - {last.tool}, "next_step", open_point(turn)) if is_first and is_stuck else None
    if empty_searches(turn) == turn.done == [last] and _may_search_again(last, turn):
        # The task is English, so for a foreign request it has words that are worth a search.
        return Brief(
            frozenset([last.tool]), task=last.task, may_decline=not language.foreign_language(turn.asked)
        )
    if last.tool in usable and (left := rows_left(last.tool, turn)):
        note = f"{last.tool} was not yet called for {listing(*left.values())}."
        if other := open_point(turn):
            return Brief(usable, "open_point", f"{note} {other}")
        return Brief(frozenset([last.tool]), "open_point", note, task=last.task)
    if last.outcome == "ok" and (cleared := _cleared(last, turn)):
        return Brief(usable, task=cleared.task)
    if brief := _other_source(last, turn):
        return brief
    if last.outcome == "ok":
        return _noted(usable, turn, "next_step")
    return Brief(usable, "open_point" if last.outcome == "error" else "next_step")


def open_point(turn: "Turn") -> str:
    """A part of the request that no call has dealt with, as a remark to the planner."""
    if "steering" in turn.config.relaxed:
        return ""
    steps = turn.job_steps
    if held := [step for step in turn.blocked or steps[-1:] if step.reason and step.missing]:
        return f'"{one_line(held[0].task).rstrip(".")}" may still be open.'
    if not turn.steps:
        has_memory = any(isinstance(tool, MemoryTool) for tool in turn.tools.values())
        if has_memory and language.speaks_of_memory(turn.request.text, is_order=True):
            return "The memory changes only through its tools."
        if turn.request.excerpts:
            return ""
        text = turn.request.text
        is_question = len(text) <= _LONGEST_QUESTION and language.is_question(text)
        indexes = (t for t in turn.tools.values() if isinstance(t, RetrievalTool) and is_question)
        return next((f"{tool.name} may know." for tool in indexes if tool.may_know(text)), "")
    if len(searches := empty_searches(turn)) == len(turn.steps) == 1:
        return f"{searches[0].tool} may find it with other words, or in another language."
    passages = passages_in(turn.steps[-1], turn.tools) or ()
    tables = [p["table"] for p in passages if "table" in p and nouns(to_json(p)) & nouns(turn.asked)]
    tables = tables if language.picks_among(turn.asked) else []
    if tables and (readers := sorted(name for name in turn.usable if reads_files(turn.tools[name]))):
        reader = next((name for name in readers if "read" in words(name)), readers[0])
        return f"A total or a count needs all rows: {reader} gives the whole of {tables[0]}."
    doubted = {doubt.clause for doubt in language.doubts_in(turn.asked)}
    clauses = language.clauses(turn.asked)
    for clause in clauses if 0 < len(turn.done) <= len(clauses) + _MOST_LOOK_UPS else ():
        if clause not in doubted and not _is_dealt_with(clause, steps, turn):
            return f'"{shorten(one_line(clause), 120).rstrip(".")}" may still be open.'
    return ""


def _other_source(last: Step, turn: "Turn") -> Brief | None:
    """After one look, a small model gives up, or takes a folder's listing for a file's text."""
    if turn.steps != [last] or turn.is_write(last) or "steering" in turn.config.relaxed:
        return None
    tools, tool = [turn.tools[name] for name in turn.usable], turn.tools[last.tool]
    if last.outcome == "error" and reads_files(tool) and not FILE_NAME.search(turn.asked):
        indexes = (one for one in tools if isinstance(one, RetrievalTool) and not one.goes_out({}))
        names = frozenset(index.name for index in indexes)
        return Brief(names, task=last.task) if names else None
    if last.outcome != "ok" or reads_files(tool) or isinstance(tool, RetrievalTool):
        return None
    readers = frozenset(one.name for one in tools if reads_files(one))
    named = (
        file
        for file in FILE_NAME.findall(last.observation)
        if nouns(file.rpartition(".")[0]) & nouns(turn.asked)
    )
    return Brief(readers, task=f"Read {file}.") if readers and (file := next(named, "")) else None


def is_about_attachments(turn: "Turn") -> bool:
    """Whether the request has any, and neither orders a tool's act nor names a tool's subject."""
    named, text = nouns(turn.asked), turn.asked
    is_inquiry = any(doubt.kind == "question" for doubt in language.doubts_in(text))
    is_inquiry |= language.is_question(text.strip().partition(" ")[0])
    acts = frozenset() if is_inquiry else language.acts_in(text)
    tools = (turn.tools[name] for name in turn.usable if not reads_files(turn.tools[name]))
    is_pointed = any(acts & acts_of(tool) or named & things(tool.name) for tool in tools)
    return bool(turn.request.excerpts) and not is_pointed


def after_no_tool(task: str, turn: "Turn") -> Brief | None:
    """Finding no tool for "Write a poem", a model forgets the "and save it" that follows."""
    possible = frozenset().union(*(acts_of(turn.tools[name]) for name in turn.usable))
    doubted = {doubt.clause for doubt in language.doubts_in(turn.asked)}
    for clause in (
        [] if turn.steps or "steering" in turn.config.relaxed else language.clauses(turn.asked)[1:3]
    ):
        is_other = not nouns(clause) <= nouns(task) and ":" not in turn.asked.partition(clause)[0]
        if language.acts_in(clause) & possible and is_other and clause not in doubted:
            return Brief(turn.usable, "open_point", f'"{shorten(one_line(clause), 120)}" may still be open.')
    return None


def empty_searches(turn: "Turn") -> list[Step]:
    return [step for step in turn.steps if passages_in(step, turn.tools) == []]


def _may_search_again(search: Step, turn: "Turn") -> bool:
    """A small model gives up at once, so it is given its task again. It can still find no tool for it."""
    tool = turn.tools[search.tool]
    is_local = isinstance(tool, RetrievalTool) and not tool.goes_out(search.arguments)
    has_other_words = bool(
        nouns(f"{search.task} {turn.asked}") - nouns(f"{tool.name} {to_json(search.arguments)}")
    )
    return (
        is_local
        and has_other_words
        and turn.config.planner.engine.has_logits
        and "steering" not in turn.config.relaxed
    )


def after_answer(turn: "Turn") -> Brief | None:
    """After some questions and answers about a tool's subject, a small model just goes on talking."""
    if turn.steps or turn.request.excerpts or "steering" in turn.config.relaxed:
        return None
    talk = [entry.text for entry in turn.talk_since(turn.is_write)[:-1]]
    is_about_a_tool = any(nouns("\n".join(talk)) & things(name) for name in turn.usable)
    if not (profile_of(turn.config.planner.engine.name).follow_up and len(talk) > 1 and is_about_a_tool):
        return None
    is_a_draft = language.asks_for_a_text(talk[-2])  # its questions are for somebody else
    if answer_in(turn.request) and language.awaits_an_answer(talk[-1]) and not is_a_draft:
        return Brief(turn.usable, note="The user said yes, so do that first.")
    return Brief(turn.usable, "follow_up", "What the user wants may still be open.")


def agreement_before_a_question(turn: "Turn") -> str:
    """The yes with which a request answers the assistant's question, where all that follows only asks."""
    request = turn.request
    is_fresh = turn.entries[-1] is request and len(request.text) <= _LONGEST_QUESTION
    if not (is_fresh and turn.config.planner.engine.has_logits and answer_in(request)):
        return ""
    parts = re.split(r"(?<=[.!;,])\s+", request.text.strip())
    asks = [language.only_asks(part, turn.now) for part in parts]
    start = asks.index(True) if any(asks) else 0
    agreement = " ".join(parts[:start])
    return agreement if all(asks[start:]) and language.is_assent(agreement) and after_answer(turn) else ""


def _noted(tools: frozenset[str], turn: "Turn", moment: Moment) -> Brief:
    note = open_point(turn)
    return Brief(tools, "open_point" if note else moment, note)


def _is_dealt_with(clause: str, steps: list[Step], turn: "Turn") -> bool:
    """It is not if it asks for an act that no call has tried, or names what only an unused tool is about."""
    tried = [turn.tools[step.tool] for step in steps if step.tool in turn.tools and not step.reason]
    unused = [turn.tools[name] for name in turn.usable if turn.tools[name] not in tried]
    named = nouns(clause)
    acts = language.acts_in(clause).difference(*(acts_of(t) for t in tried if not t.only_reads))
    for tool in (tool for tool in unused if not tool.only_reads and acts & acts_of(tool)):
        if kind_of(tool) == "irreversible" or named & things(tool.name):
            return False
    told = [tool.name for tool in tried]
    told += [f"{to_json(step.arguments)} {step.observation}" for step in steps if step.outcome == "ok"]
    left = named - set(keywords(" ".join(told)))
    return all(left.isdisjoint(things(tool.name)) for tool in unused)


def _look_up(held: Step, readers: frozenset[str], turn: "Turn") -> Brief | None:
    """A date or a wording can come only from the user."""
    tool = turn.tools[held.tool]
    schemas = {
        field_set_by(name, held.arguments) or name: parameter_schema(tool, name) for name in held.missing
    }
    ids = [name for name, schema in schemas.items() if is_an_id(name, schema)]
    wanted = ids or [name for name in schemas if language.role_of_name(name) not in ("moment", "prose")]
    others = frozenset(
        name
        for name in readers - {tool.name}
        if set(turn.tools[name].parameters.get("required", ())).isdisjoint(held.missing)
    )
    insisting = frozenset([tool.name] if held.reason == Reason.UNTRACED else []) & turn.usable
    tries = sum(bool(step.missing) for step in turn.steps)
    if not (wanted and (others or insisting)) or tries > _MOST_LOOK_UPS:
        return None
    suppliers = others & turn.config.planner.shortlist.ids.suppliers_for(tool.name) if ids else frozenset()
    is_known = bool(suppliers) and all(turn.tools[name]._background.fields for name in others)
    sought = "email address" if role_of(wanted[0], schemas[wanted[0]]) == "email" else wanted[0]
    return Brief((suppliers if is_known else others) | insisting, task_start=f"Find the {sought}")


def _cleared(last: Step, turn: "Turn") -> Step | None:
    """The held call that the last step may have cleared the way for. A small model forgets it."""
    for step in reversed(turn.blocked):
        later = turn.steps[turn.steps.index(step) :]
        is_moot = not turn.is_write(step) and any(s.outcome == "ok" and not turn.is_write(s) for s in later)
        is_helped = bool(step.missing) or (step.outcome == "error" and turn.is_write(last) and not is_moot)
        if is_helped and step.tool in turn.usable:
            return step
    return None
