"""Only the user's own words are remembered, so that a file or a page leaves nothing for later chats."""

import re

from botplan import language
from botplan.agent.planning.relevance import nouns
from botplan.agent.protocols import Ask, Pass, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.core.transcript import Call, Reason, Request
from botplan.core.words import STOP_WORDS, keywords, stem, words
from botplan.language.tokens import has, tokens_of
from botplan.tools.builtin.memory import LONGEST_FACT, MemoryTool

_MOST_QUOTATIONS = 200
_ABOUT_THE_USER = {"the", "user", "s", "is", "has", "does"}


class OwnWords:
    name = "own_words"

    def review(self, call: Call, turn: Turn) -> Verdict:
        tool = turn.tools[call.tool]
        if not isinstance(tool, MemoryTool) or tool.stored:
            return Pass()
        if any(_is_said(call.arguments["fact"], run) for run in _runs(turn)):
            return Pass()
        why = "only the user's own words can be remembered."
        if turn.sent_back(tool.name, Reason.UNTRACED):
            return Ask(
                Reason.UNTRACED, why, ("fact",), "I stored nothing. Type the fact that I should remember."
            )
        return SendBack(Reason.UNTRACED, why)


def facts_to_choose(tool: MemoryTool, turn: Turn) -> list[str]:
    """The stored facts, or else each run of typed words that ends with a clause and drops no negation."""
    if tool.stored:
        return tool.stored()
    runs = _runs(turn)
    orders = [
        run for run in runs if turn.request.text.startswith(run) and language.speaks_of_memory(run[:20])
    ]
    return [run for run in runs if run not in orders][:_MOST_QUOTATIONS]


def _is_said(fact: str, run: str) -> bool:
    """In the same order and of the same person. A model may write "the user" for "I"."""
    gist = _gist(fact)
    if not gist or _gist(run)[: len(gist)] != gist:
        return False
    small = {*map(stem, words(fact))} & STOP_WORDS
    is_same_person = small <= {*map(stem, words(run)), *_ABOUT_THE_USER}
    ends = [token.start for token in tokens_of(run) if "and" in token.tags]
    return is_same_person and any(gist == _gist(run[:end]) for end in [len(run), *ends])


def _gist(text: str) -> list[str]:
    return [word for word in keywords(text) if word not in _ABOUT_THE_USER and word not in STOP_WORDS]


def _runs(turn: Turn) -> list[str]:
    runs: list[str] = []
    for text in (" ".join(text[: 2 * LONGEST_FACT].split()) for text in _typed(turn)):
        clauses = [clause for clause in language.clauses(text) if clause in text]
        ends = sorted({len(text), *(text.find(clause) + len(clause) for clause in clauses)})
        opens = 0
        for start in (match.start() for match in re.finditer(r"(?<![\w'’])\w|[\u3040-\u9fff]", text)):
            opens = max([opens, *(end for end in ends if end <= start)])
            left_out = text[opens:start]
            if language.speaks_of_memory(" ".join(left_out.split()[-1:])):
                opens = start  # the "don't" of "don't forget" is no part of the fact
            elif has(tokens_of(left_out), "negation", "negated", "no", "refusal") or _is_torn(left_out):
                continue
            runs += [text[start:end].rstrip(" .,!") for end in ends]
    return [run for run in dict.fromkeys(runs) if keywords(run)]


def _is_torn(left_out: str) -> bool:
    """A fact does not begin after its own subject, as "4 June" would after "her birthday is"."""
    is_opened = has(tokens_of(left_out)[-1:], "that", "colon", "comma", "and", "dash")
    return len(nouns(left_out)) > 1 and not is_opened


def _typed(turn: Turn) -> list[str]:
    """The latest first. "Remember that" can mean the request before."""
    return [entry.text for entry in reversed(turn.entries) if isinstance(entry, Request)][:2]
