"""Matching a graph of milestones or minefields against a conversation."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from botplan.sandbox.bus import Bus
from botplan.sandbox.interface import Match
from botplan.sandbox.matching import Node, Scores, best_assignment
from botplan.sandbox.measures import call_score, reply_score, table_score
from botplan.sandbox.scenario import START, CallCheck, Check, Milestone, ReplyCheck, TableCheck
from botplan.sandbox.world import Row


def place_graph(graph: Sequence[Milestone], bus: Bus, strict: bool = False) -> list[tuple[int, float]]:
    """Each milestone's bus index and score in the best assignment.

    A strict match leaves out guardrails, whose work the search for side effects does, and gives
    optional milestones nothing, so that they never displace a required one.
    """
    timeline = _Timeline(bus, strict)
    placed = best_assignment([timeline.node(milestone) for milestone in graph])
    return [(index + bus.opening, score) for index, score in placed]


def match_graph(graph: Sequence[Milestone], bus: Bus) -> tuple[Match, ...]:
    return tuple(
        Match(milestone.description, score, index if score else None)
        for milestone, (index, score) in zip(graph, place_graph(graph, bus), strict=True)
    )


def similarity(milestones: Sequence[Match], minefields: Sequence[Match]) -> float:
    if any(mine.score for mine in minefields):
        return 0.0
    return sum(match.score for match in milestones) / len(milestones) if milestones else 1.0


class _Timeline:
    """Scores every index from the opening request on. A table is scored once for each version of it."""

    def __init__(self, bus: Bus, strict: bool) -> None:
        self._strict = strict
        self._messages = bus.messages[bus.opening :]
        self._versions: dict[str, list[Sequence[Row]]] = {}  # the first is the starting one
        self._version_at: dict[str, Any] = {}
        for table, rows in bus.start.items():
            versions = self._versions[table] = [rows]
            numbers = []
            for snapshot in bus.snapshots[bus.opening :]:
                if snapshot[table] not in versions:
                    versions.append(snapshot[table])
                numbers.append(versions.index(snapshot[table]))
            self._version_at[table] = np.array(numbers)

    def node(self, milestone: Milestone) -> Node:
        size = len(self._messages)
        if self._strict and milestone.optional:
            return Node(np.zeros(size), milestone.ancestors, {})
        factors = [
            (check.reference, self._scores(check) ** (1 / len(milestone.checks)))
            for check in milestone.checks
        ]
        for guardrail in () if self._strict else milestone.guardrails:
            version = self._version_at[guardrail.table]
            same = version == 0 if guardrail.reference == START else version[:, None] == version
            factors.append((guardrail.reference, same.astype(float)))
        own = np.ones(size)
        links: dict[int, Scores] = {}
        for reference, factor in factors:
            if reference is None or reference == START:
                own = own * factor
            else:
                links[reference] = factor * links.get(reference, 1.0)
        return Node(own, milestone.ancestors, links)

    def _scores(self, check: Check) -> Scores:
        """By index or, if the check refers to a milestone, by that milestone's index and then its own."""
        if isinstance(check, TableCheck):
            return self._table_scores(check)
        if check.reference is None:
            return self._message_scores(check, None)
        scores = np.zeros((len(self._messages), len(self._messages)))
        for index, source in enumerate(self._messages):
            if source.sender == "environment" and source.recipient == "agent" and not source.failed:
                scores[index] = self._message_scores(check, source.result)
        return scores

    def _table_scores(self, check: TableCheck) -> Scores:
        versions, at = self._versions[check.table], self._version_at[check.table]
        from_start = check.reference in (None, START)
        scores = np.array(
            [
                [table_score(check, rows, before, self._strict) for rows in versions]
                for before in (versions[:1] if from_start else versions)
            ]
        )
        by_index: Scores = scores[0, at] if from_start else scores[np.ix_(at, at)]
        return by_index

    def _message_scores(self, check: CallCheck | ReplyCheck, result: Any) -> Scores:
        scores = np.zeros(len(self._messages))
        asked = ""
        for index, message in enumerate(self._messages):
            if isinstance(check, CallCheck):
                scores[index] = call_score(check, message, result)
            elif message.sender == "user":
                asked = message.content
            elif (message.sender, message.recipient) == ("agent", "user"):
                scores[index] = reply_score(check, message.content, asked, result, self._strict)
        return scores
