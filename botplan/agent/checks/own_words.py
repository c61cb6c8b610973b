"""Only the user's own words are remembered, so that a file or a page leaves nothing for later chats."""

import re

from botplan import language
from botplan.agent.protocols import Ask, Pass, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.core.transcript import Call, Reason, Request
from botplan.core.words import keywords
from botplan.tools.builtin.memory import LONGEST_FACT, MemoryTool

_MOST_QUOTATIONS = 200
_ABOUT_THE_USER = set(keywords("user's user"))


class OwnWords:
    name = "own_words"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        if not isinstance(tool, MemoryTool) or tool.stored:
            return Pass()
        written = set(keywords(call.arguments["fact"])) - _ABOUT_THE_USER
        if written and any(written.issubset(keywords(text)) for text in _typed(turn)):
            return Pass()
        why = "only the user's own words can be remembered."
        if turn.sent_back(tool.name, Reason.UNTRACED):
            return Ask(
                Reason.UNTRACED, why, ("fact",), "I stored nothing. Type the fact that I should remember."
            )
        return SendBack(Reason.UNTRACED, why)


def facts_to_choose(tool: MemoryTool, turn: Turn) -> list[str]:
    """The stored facts, or else each run of typed words that ends with a clause."""
    if tool.stored:
        return tool.stored()
    runs: list[str] = []
    for text in (" ".join(text[: 2 * LONGEST_FACT].split()) for text in _typed(turn)):
        ends = {text.find(clause) + len(clause) for clause in language.clauses(text) if clause in text}
        starts = [match.start() for match in re.finditer(r"(?<![\w'’])\w|[\u3040-\u9fff]", text)]
        runs += [text[start:end].rstrip(" .,!") for start in starts for end in {*ends, len(text)}]
    return [run for run in dict.fromkeys(runs) if keywords(run)][:_MOST_QUOTATIONS]


def _typed(turn: Turn) -> list[str]:
    """The latest first. "Remember that" can mean the request before."""
    return [entry.text for entry in reversed(turn.entries) if isinstance(entry, Request)][:2]
