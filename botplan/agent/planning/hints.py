"""Why the planner's choice of a tool is sent back. A small model words a task better than it reads a list."""

from botplan.agent.planning.relevance import acts_of, reads_files, takes_a_path
from botplan.agent.prompt.lines import NO_TOOL, one_line
from botplan.agent.prompt.view import Page, View
from botplan.agent.values import FILE_NAME
from botplan.core.text import shorten
from botplan.core.transcript import FileContent, Reply
from botplan.language import acts_in
from botplan.models.profiles import profile_of
from botplan.tools.retrieval import RetrievalTool
from botplan.tools.tool import Tool

_CLEARLY_BETTER = 0.5  # half of a word that only one tool has


def hint_for(view: View, page: Page, menu: list[str], task: str, choice: str) -> str:
    """Empty if the choice can stand."""
    tools, chosen = [view.tools[name] for name in menu if name != NO_TOOL], view.tools.get(choice)
    hint = _unread_file(page, tools, task, chosen) or _knowing_index(view, tools, task, chosen)
    if hint or not profile_of(view.engine.name).needs_word_hints:
        return hint
    return _better_worded(view, menu, task, chosen)


def _unread_file(page: Page, tools: list[Tool], task: str, chosen: Tool | None) -> str:
    reader, file = next(filter(reads_files, tools), None), FILE_NAME.search(task)
    # A search finds what a file says, but not the text that is to be changed in it.
    is_in_vain = isinstance(chosen, RetrievalTool) and acts_in(page.exchanges[-1].request.text)
    is_unfit = chosen is None or _is_plain_read(chosen) or is_in_vain
    if not (reader and file and is_unfit) or _was_read(file[0], page):
        return ""
    return f"{file[0]} has not been read yet. {reader.name} may fit."


def _was_read(name: str, page: Page) -> bool:
    shown = (
        entry for exchange in page.exchanges for entry in [*exchange.request.attachments, *exchange.entries]
    )
    return any(
        name in (e.name if isinstance(e, FileContent) else str(e.arguments))
        for e in shown
        if not isinstance(e, Reply)
    )


def _is_plain_read(tool: Tool) -> bool:
    return tool.only_reads and not (takes_a_path(tool) or isinstance(tool, RetrievalTool))


def _knowing_index(view: View, tools: list[Tool], task: str, chosen: Tool | None) -> str:
    if not (chosen and _is_plain_read(chosen)) or view.relevance.scores(task).get(chosen.name):
        return ""
    indexes = (tool for tool in tools if isinstance(tool, RetrievalTool) and tool.may_know(task))
    return next((f"{tool.name} has something on this." for tool in indexes), "")


def _better_worded(view: View, menu: list[str], task: str, chosen: Tool | None) -> str:
    relevance, scores = view.relevance, view.relevance.scores(task)
    conflicts = chosen is not None and relevance.conflicts(task, chosen)
    to_beat = 0 if conflicts else (scores[chosen.name] if chosen else 0) + _CLEARLY_BETTER
    better = (view.tools[name] for name in relevance.matching(task) if scores[name] > to_beat)
    # A write is pointed out only for its own act: "set a reminder" is no reason to edit one.
    fitting = (tool for tool in better if tool.only_reads or acts_of(tool) & acts_in(task))
    best = next((tool for tool in fitting if not relevance.conflicts(task, tool)), None)
    if best and best.name in menu:
        return f"{best.name} may fit: {shorten(one_line(best.description), 120)}"
    is_harmless = chosen is None or chosen.only_reads
    return "none of the tools does that." if conflicts and not is_harmless and NO_TOOL in menu else ""
