"""What the user asked to have remembered: a plain file in the home, with one fact on each line."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from botplan.core.errors import ToolError
from botplan.core.files import read_text, write_atomically
from botplan.core.home import Home
from botplan.core.private import FILE_MODE, make_folders
from botplan.core.secrets import without_secrets
from botplan.tools.tool import Tool

MAX_BYTES = 200_000
LONGEST_FACT = 500
_FACT = {"type": "object", "properties": {"fact": {"type": "string"}}, "required": ["fact"]}


@dataclass(frozen=True, eq=False)
class MemoryTool(Tool):
    """Its `fact` is one of those that `stored` gives or, without that, words that the user typed."""

    stored: Callable[[], list[str]] | None = None


class Memory:
    def __init__(self, home: str | os.PathLike[str] | Home | None = None) -> None:
        self._home = Home.locate(home)
        self.path = self._home.memory
        self.tools: list[Tool] = [
            MemoryTool("remember", "Remember a fact, when told to.", _FACT, self.remember, "write", False),
            MemoryTool("forget", "Forget a fact.", _FACT, self.forget, "write", False, stored=self.facts),
        ]

    def facts(self) -> list[str]:
        return [fact for line in self._lines() if (fact := without_secrets(_fact_in(line)))]

    def remember(self, fact: str) -> str:
        fact = " ".join(fact.split())
        if not 0 < len(fact) <= LONGEST_FACT:
            raise ToolError(f"A fact has from 1 to {LONGEST_FACT} characters.")
        with self._editing() as lines:
            lines += [f"- {fact}"] * all(_fact_in(line).casefold() != fact.casefold() for line in lines)
        return "Remembered."

    def forget(self, fact: str) -> str:
        wanted = " ".join(fact.split()).casefold()
        with self._editing() as lines:
            said = {line: without_secrets(_fact_in(line)).casefold() for line in lines}
            found = [line for line in said if said[line] == wanted] or [x for x in said if wanted in said[x]]
            if not wanted or len({said[line] for line in found}) != 1:
                raise ToolError("Several facts say that." if found else "No such fact is remembered.")
            lines[:] = [line for line in lines if line not in found]
        self._home.forget_prompts()
        return "Forgotten."

    def _lines(self) -> list[str]:
        return read_text(self.path, MAX_BYTES).splitlines() if self.path.exists() else []

    @contextmanager
    def _editing(self) -> Iterator[list[str]]:
        from filelock import FileLock

        make_folders(self._home.cache)
        with FileLock(self._home.cache / "memory.lock", mode=FILE_MODE):
            yield (lines := self._lines())
            text = "".join(f"{line}\n" for line in lines)
            if len(text.encode()) > MAX_BYTES:
                raise ToolError(f"The memory is full. Delete some lines of {self.path}.")
            write_atomically(self.path.resolve(), text)


def _fact_in(line: str) -> str:
    """The user may have edited the file, and given it headings."""
    return "" if line.startswith("#") else " ".join(line.split()).removeprefix("- ").removeprefix("* ")
