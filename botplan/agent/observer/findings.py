"""Reading an observation back. Only its text is kept in a transcript."""

import re
from typing import NamedTuple

_QUERY = re.compile(r"^Query: (.*)\n?", re.MULTILINE)


class Findings(NamedTuple):
    query: str  # the last one; empty without any
    answer: str  # what follows it
    start: int  # of the first query in the text

    @property
    def is_whole(self) -> bool:
        """Whether a query ran and all rows that it asked for are shown."""
        return bool(self.query) and (" rows not shown)" not in self.answer or " LIMIT " in self.query)


def findings_in(observation: str) -> Findings:
    queries = [*_QUERY.finditer(observation)]
    if not queries:
        return Findings("", "", len(observation))
    return Findings(queries[-1][1], observation[queries[-1].end() :], queries[0].start())
