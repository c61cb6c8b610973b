"""Tools that bring back other people's text."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from botplan.tools.tool import Tool

NOTHING_FOUND = "Nothing was found."
TRY_OTHER_WORDS = f"{NOTHING_FOUND} A search with other words may find it."


class Passage(TypedDict):
    title: str
    source: str
    text: str
    date: NotRequired[str]  # on which it was written, as 2026-03-04
    table: NotRequired[str]  # the name of the file that it is a row of


@dataclass(frozen=True, eq=False)
class RetrievalTool(Tool):
    """Returns a list of passages. A reply cites them, and no write rests on them alone without approval."""

    may_know: Callable[[str], bool] = lambda request: False  # whether the planner is reminded of it
    goes_out: Callable[[Mapping[str, Any]], bool] = lambda arguments: False  # whether a call reaches the web
    when_empty: Callable[[], str] = lambda: TRY_OTHER_WORDS  # what the model is told of an empty result
