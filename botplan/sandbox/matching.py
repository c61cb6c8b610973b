"""The best order-keeping assignment of milestones to messages.

A best-first search places the milestones in the order listed. All that the placed ones mean for a later one
is its earliest index and its score at each index. Partial assignments that agree on those are searched once.
"""

import heapq
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

Scores = NDArray[np.float64]


@dataclass(frozen=True)
class Node:
    """At index i a milestone scores `own[i]` times each `links[r][j, i]`, j being milestone r's index.

    `ancestors` holds every milestone that may not come later, and so every key of `links`.
    """

    own: Scores
    ancestors: frozenset[int]
    links: Mapping[int, Scores]


class _Waiting(NamedTuple):
    earliest: int
    scores: Scores


class _Partial(NamedTuple):
    placed: tuple[tuple[int, float], ...]
    waiting: tuple[_Waiting, ...]


def best_assignment(nodes: Sequence[Node]) -> list[tuple[int, float]]:
    """Each milestone's index and score, such that the scores' sum is highest."""
    if not nodes:
        return []
    search = _Search(nodes)
    queue: list[tuple[float, int, int, _Partial, list[tuple[float, int]]]] = []
    serial = count()

    def enqueue(partial: _Partial, moves: list[tuple[float, int]]) -> None:
        if moves:  # among equal bounds, the deepest goes first
            heapq.heappush(queue, (-moves[-1][0], -len(partial.placed), next(serial), partial, moves))

    start = _Partial((), tuple(_Waiting(0, node.own) for node in nodes))
    enqueue(start, search.moves(start))
    seen = set()
    while True:
        *_, parent, moves = heapq.heappop(queue)
        partial = search.place(parent, moves.pop()[1])
        enqueue(parent, moves)
        if not partial.waiting:
            return list(partial.placed)
        key = tuple((one.earliest, one.scores[one.earliest :].tobytes()) for one in partial.waiting)
        if key not in seen:
            seen.add(key)
            enqueue(partial, search.moves(partial))


class _Search:
    def __init__(self, nodes: Sequence[Node]) -> None:
        self._nodes = nodes
        size = len(nodes[0].own)
        self._in_order = np.triu(np.ones((size, size)))
        self._links = [{r: link * self._in_order for r, link in node.links.items()} for node in nodes]
        self._like_previous = [self._indices_like_previous(position) for position in range(len(nodes))]
        self._ceilings: dict[tuple[int, int, bytes], Scores] = {}

    def _indices_like_previous(self, position: int) -> NDArray[np.bool_]:
        """Where placing a milestone one index earlier would be no worse for any later one."""
        alike = np.ones(len(self._in_order) - 1, dtype=bool)
        for links in self._links:
            if position in links:
                alike &= (links[position][:-1] >= links[position][1:]).all(axis=1)
        return alike

    def moves(self, partial: _Partial) -> list[tuple[float, int]]:
        """The indices worth trying for the next milestone, each with a bound on the total; the best last."""
        position = len(partial.placed)
        (earliest, scores), *later = partial.waiting
        bounds = scores + sum(score for _, score in partial.placed)
        for other, waiting in enumerate(later, position + 1):
            bounds = bounds + self._ceiling(position, other, waiting)
        useful = np.ones(len(scores), dtype=bool)
        useful[1:] = ~self._like_previous[position] | (scores[1:] > scores[:-1])
        useful[:earliest] = False
        useful[earliest] = True
        indices = np.flatnonzero(useful)[::-1]
        moves = zip(bounds[indices].round(9).tolist(), indices.tolist(), strict=True)
        return sorted(moves, key=lambda move: move[0])

    def _ceiling(self, position: int, other: int, waiting: _Waiting) -> Scores:
        """The most that milestone `other` can score, for each index of the milestone at `position`."""
        key = (position, other, waiting.scores[waiting.earliest :].tobytes())
        if key not in self._ceilings:
            links = self._links[other]
            hope = waiting.scores * self._in_order[waiting.earliest]
            for reference, link in links.items():
                if reference > position:
                    hope = hope * link.max(axis=0)
            if position in self._nodes[other].ancestors:
                self._ceilings[key] = (links.get(position, self._in_order) * hope).max(axis=1)
            else:
                self._ceilings[key] = np.full(len(hope), hope.max())
        return self._ceilings[key]

    def place(self, partial: _Partial, index: int) -> _Partial:
        position = len(partial.placed)
        current, *later = partial.waiting
        waiting = []
        for other, (earliest, scores) in enumerate(later, position + 1):
            if position in self._nodes[other].ancestors:
                earliest = max(earliest, index)
            if position in self._links[other]:
                scores = scores * self._links[other][position][index]
            waiting.append(_Waiting(earliest, scores))
        return _Partial((*partial.placed, (index, float(current.scores[index]))), tuple(waiting))
