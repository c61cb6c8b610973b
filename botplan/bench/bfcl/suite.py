"""BFCL as a suite: one request, and the calls that it leads to."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from pathlib import Path

from botplan.bench.bfcl.checker import find_faults, match_calls
from botplan.bench.bfcl.data import Entry, read_entries
from botplan.bench.suite import Answer, Item, Player, Question, digest
from botplan.core.errors import ContextOverflowError, SchemaError
from botplan.core.text import to_json
from botplan.engines.engine import Engine
from botplan.sandbox.interface import BusMessage, Match, Outcome

_NOW = datetime(2025, 1, 15, 9, 0)


@dataclass(frozen=True)
class BfclSuite:
    data: Path
    categories: tuple[str, ...]

    name = "bfcl"
    stateful = False

    @property
    def scope(self) -> str:
        return ", ".join(self.categories)

    @cached_property
    def _entries(self) -> dict[str, Entry]:
        return {entry.id: entry for name in self.categories for entry in read_entries(self.data, name)}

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
