"""Reading an observation back. Only its text is kept in a transcript."""

import re
from typing import NamedTuple

_QUERY = re.compile(r"^Query: (.*)\n?", re.MULTILINE)
_HIDDEN = re.compile(r"^\((\d+) of (\d+) rows not shown\)", re.MULTILINE)
_LIMIT = re.compile(r" LIMIT (\d+)(?: OFFSET (\d+))?;?$")


class Findings(NamedTuple):
    query: str  # the last one; empty without any
    answer: str  # what follows it
    start: int  # of the first query in the text

    @property
    def is_whole(self) -> bool:
        """Whether a query ran and all rows that it asked for are shown."""
        hidden, limit = _HIDDEN.search(self.answer), _LIMIT.search(self.query)
        if not (hidden and limit):
            return bool(self.query) and not hidden
        total, skipped = int(hidden[2]), int(limit[2] or 0)
        return total - int(hidden[1]) >= min(int(limit[1]), total - skipped)

    @property
    def is_empty(self) -> bool:
        return self.answer.startswith("No rows")


def findings_in(observation: str) -> Findings:
    queries = [*_QUERY.finditer(observation)]
    if not queries:
        return Findings("", "", len(observation))
    return Findings(queries[-1][1], observation[queries[-1].end() :], queries[0].start())
