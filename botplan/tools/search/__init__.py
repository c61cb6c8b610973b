"""The four search tools."""

import os
from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

from botplan.core.home import Home
from botplan.tools.builtin.files import AllowedFolders
from botplan.tools.retrieval import Passage, RetrievalTool
from botplan.tools.search.finding import Finder
from botplan.tools.search.summarizing import ADDRESS, Summarizer
from botplan.tools.tool import Tool

__all__ = ["search_tools"]

_WORDS = {"type": "string", "description": "All the key words of the task"}
_QUERY = {"type": "object", "properties": {"query": _WORDS}, "required": ["query"]}
_SUBJECT = {
    "type": "object",
    "properties": {"subject": {"type": "string", "description": "A file's name, a web address or a topic"}},
    "required": ["subject"],
}
_NAMED_INDEXES = 5


def search_tools(
    home: str | os.PathLike[str] | Home | None = None,
    *,
    allowed_folders: Iterable[str | os.PathLike[str]] = (),
    offline: bool = False,
) -> list[Tool]:
    """Tools over the home's indexes and the web. One with nothing behind it is left out."""
    located = Home.locate(home)
    finder = Finder(replace(located, offline=True) if offline else located)
    folders = AllowedFolders(allowed_folders)
    tools: list[Tool] = []
    if finder.indexes["documents"]:
        names = ", ".join(finder.indexes["documents"][:_NAMED_INDEXES])
        about = f"Look up facts in the user's own documents and notes ({names})."
        tools.append(_searching("documents", about, finder.in_documents, finder, finder.has_documents_on))
    if finder.indexes["wikipedia"]:
        about = "Look up facts and general knowledge in Wikipedia."
        tools.append(_searching("wikipedia", about, finder.in_wikipedia, finder, lambda text: "?" in text))
    if finder.is_online:
        about = "Search the web or internet for news, prices, weather and the latest facts online."
        tools.append(
            RetrievalTool("search_web", about, _QUERY, finder.on_the_web, "read", goes_out=lambda _: True)
        )
    if tools or folders.roots:
        tools.append(
            RetrievalTool(
                "summarize",
                "Get the summary or gist of a file, a web page or an article.",
                _SUBJECT,
                Summarizer(finder, folders).summarize,
                "read",
                goes_out=lambda arguments: bool(ADDRESS.search(str(arguments.get("subject")))),
            )
        )
    return tools


def _searching(
    kind: str,
    about: str,
    search: Callable[[str], list[Passage]],
    finder: Finder,
    may_know: Callable[[str], bool],
) -> Tool:
    when_empty = partial(finder.when_empty, kind)
    return RetrievalTool(
        f"search_{kind}", about, _QUERY, search, "read", may_know=may_know, when_empty=when_empty
    )
