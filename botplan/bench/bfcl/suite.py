"""BFCL as a suite: one request, and the calls that it leads to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from botplan.bench.bfcl.checker import find_faults, match_calls
from botplan.bench.bfcl.data import Entry, read_entries
from botplan.bench.suite import Answer, Item, Player, Question, digest
from botplan.core.errors import BotplanError, ContextOverflowError, SchemaError
from botplan.core.text import printable, shorten, to_json
from botplan.engines.engine import Engine
from botplan.sandbox.interface import BusMessage, Match, Outcome

_NOW = datetime(2025, 1, 15, 9, 0)


@dataclass(frozen=True)
class BfclSuite:
    """`only` and `without` narrow the categories' cases by id. Ids of other categories are ignored."""

    data: Path
    categories: tuple[str, ...]
    only: frozenset[str] | None = None
    without: frozenset[str] = frozenset()

    name = "bfcl"
    stateful = False

    @property
    def scope(self) -> str:
        only = [] if self.only is None else ["listed ids only"]
        return ", ".join([*self.categories, *only, *(["without the listed ids"] if self.without else [])])

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        entries = {entry.id: entry for name in self.categories for entry in read_entries(self.data, name)}
        listed = self.without.union(self.only or ())
        # Passing over a mistyped or renamed id would shrink a test set, or leak one of its cases.
        if absent := [one for one in listed - entries.keys() if one.rpartition("_")[0] in self.categories]:
            raise BotplanError(
                f"{self.data} has no case {printable(shorten(min(absent), 60))}. "
                "Correct the id, or use the release of BFCL that the ids were drawn from."
            )
        kept = (entries.keys() if self.only is None else entries.keys() & self.only) - self.without
        if not kept:
            raise BotplanError(f"No case is left of: {self.scope}. Choose other categories or other ids.")
        return {name: entry for name, entry in entries.items() if name in kept}

    def items(self) -> Sequence[Item]:
        return [
            Item(e.id, digest(e), e.id, (e.category,), tools=tuple(d.name for d in e.declarations))
            for e in self._entries.values()
        ]

    def play(self, item: Item, player: Player, user: Engine | None = None) -> Outcome:
        entry = self._entries[item.id]
        try:
            answer = player.answer(Question(entry.text, entry.functions, entry.instructions, _NOW))
            faults = find_faults(entry, answer.calls)
        except (ContextOverflowError, SchemaError) as error:
            answer, faults = Answer(finished=False), [str(error)]
        transcript = [BusMessage(0, "user", "agent", entry.text, ("user", "agent"))]
        for index, call in enumerate(answer.calls, 1):
            written = f"{call.name}({to_json(call.arguments)})"
            transcript.append(BusMessage(index, "agent", "environment", written, ("agent", "environment")))
        if answer.text:
            transcript.append(BusMessage(len(transcript), "agent", "user", answer.text, ("agent", "user")))
        offered = {declared.name for declared in entry.declarations}
        return Outcome(
            case_id=entry.id,
            similarity=float(not faults),
            passed=not faults,
            failures=tuple(faults),
            side_effects=(),
            completed=answer.finished,
            steps=len(answer.calls) + answer.bad_steps,
            bad_steps=answer.bad_steps + sum(call.name not in offered for call in answer.calls),
            turn_count=1,
            usage=answer.usage,
            transcript=tuple(transcript),
            milestones=tuple(
                Match(to_json(expected), float(match is not None), None if match is None else match + 1)
                for expected, match in zip(entry.expected, match_calls(entry, answer.calls), strict=True)
            ),
            minefields=(),
        )
