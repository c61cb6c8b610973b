"""RestBench's TMDB queries as a suite. It measures paths, not answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from botplan.bench.restbench.data import Dataset, Query, progress, read_dataset
from botplan.bench.restbench.replay import Replay
from botplan.bench.restbench.trial import QueryEnvironment
from botplan.bench.suite import Item, Player, digest
from botplan.core.errors import ContextOverflowError
from botplan.core.network import web_address
from botplan.engines.engine import Engine
from botplan.sandbox.interface import BusMessage, Match, Outcome, Turn
from botplan.tools.openapi.calling import ApiServer


@dataclass(frozen=True)
class RestBenchSuite:
    data: Path
    split: str = "test"  # or "dev", or "all"

    name = "restbench"
    stateful = False

    @property
    def scope(self) -> str:
        split = "both splits" if self.split == "all" else f"{self.split} split"
        return f"TMDB, {split}; it measures paths, not answers"

    def __reduce__(self) -> tuple[Any, ...]:
        """Without the loaded spec, which another process reads for itself."""
        return type(self), (self.data, self.split)

    @cached_property
    def _dataset(self) -> Dataset:
        return read_dataset(self.data, "tmdb")

    @cached_property
    def _queries(self) -> dict[str, Query]:
        return {query.id: query for query in self._dataset.queries if self.split in (query.split, "all")}

    def items(self) -> Sequence[Item]:
        spec = (
            digest(next(iter(self._dataset.endpoints.values())).operation.spec.root) if self._queries else ""
        )
        return [
            Item(query.id, digest(query, spec), query.id, (f"path_of_{len(query.gold)}",))
            for query in self._queries.values()
        ]

    def play(self, item: Item, player: Player, user: Engine | None = None) -> Outcome:
        query, endpoints = self._queries[item.id], self._dataset.endpoints.values()
        replay = Replay(endpoint.operation for endpoint in endpoints)
        with replay.serving() as address:
            server = ApiServer(web_address(address))
            trial = QueryEnvironment(query, [endpoint.tool_for(server) for endpoint in endpoints], replay)
            try:
                turn = player.assistant(trial).respond(query.text)
            except ContextOverflowError as error:
                turn = Turn(str(error), finished=False)
        transcript = trial.transcript
        if turn.text and not trial.exhausted:
            transcript.append(BusMessage(len(transcript), "agent", "user", turn.text, ("agent", "user")))
        reached = [trial.message_of_call[position] for position in progress(query.gold, replay.log)]
        missed = query.gold[len(reached) :]
        bad_steps = turn.bad_steps + trial.bad_calls
        return Outcome(
            case_id=query.id,
            similarity=float(not missed),
            passed=not missed,
            failures=(f"The path did not get to {missed[0]}.",) if missed else (),
            side_effects=(),
            completed=not missed or (turn.finished and not trial.exhausted),
            steps=len(replay.log) + bad_steps,
            bad_steps=bad_steps,
            turn_count=1,
            usage=turn.usage,
            transcript=tuple(transcript),
            milestones=(
                *(Match(step, 1.0, index) for step, index in zip(query.gold, reached, strict=False)),
                *(Match(step, 0.0, None) for step in missed),
            ),
            minefields=(),
        )
