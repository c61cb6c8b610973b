"""Many steps in one training sequence.

Steps begin alike: with the list of tools and, within a conversation, with all that came before. So they are
stored as a tree of tokens, in which each token attends only to its ancestors and stands at its own depth.
Every step is then computed exactly as if it were alone, and what steps share is computed once.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

ROOT = -1
PACK_TOKENS = 560  # the aim for a pack, beyond the beginning that all its steps share

Example = tuple[Sequence[int], Sequence[int]]  # the prompt's tokens, and the planner's


@dataclass(frozen=True)
class Pack:
    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)  # each token's place in `tokens`, or ROOT
    targets: list[int] = field(default_factory=list)  # the places of the tokens that the planner writes

    def depths(self) -> list[int]:
        depths: list[int] = []
        for parent in self.parents:
            depths.append(0 if parent == ROOT else depths[parent] + 1)
        return depths


def packs_of(conversations: Iterable[Iterable[Example]]) -> Iterator[Pack]:
    """Give it conversations that share their list of tools. Each pack pays for it, so none is a remnant."""
    whole = [examples for examples in map(list, conversations) if examples]
    if not whole:
        return
    columns = zip(*(prompt for examples in whole for prompt, _ in examples), strict=False)
    shared = sum(1 for _ in takewhile(lambda tokens: len(set(tokens)) == 1, columns))
    own = len(_packed(whole).tokens) - shared
    count = min(len(whole), max(1, round(own / max(PACK_TOKENS, shared))))
    yield from (_packed(whole[part::count]) for part in range(count))


def _packed(conversations: Iterable[Iterable[Example]]) -> Pack:
    tree = _Tree()
    for examples in conversations:
        for prompt, output in examples:
            tree.add(prompt, output)
    return tree.pack


class _Tree:
    def __init__(self) -> None:
        self.pack = Pack()
        self._children: dict[tuple[int, int], int] = {}

    def add(self, prompt: Sequence[int], output: Sequence[int]) -> None:
        pack, place = self.pack, ROOT
        for depth, token in enumerate([*prompt, *output]):
            parent, place = place, self._children.setdefault((place, token), len(pack.tokens))
            if place == len(pack.tokens):
                pack.tokens.append(token)
                pack.parents.append(parent)
            if depth >= len(prompt) and place not in pack.targets:
                pack.targets.append(place)
