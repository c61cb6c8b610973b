"""Many steps in one training sequence.

Steps begin alike: with the list of tools and, within a conversation, with all that came before. So they are
stored as a tree of tokens, in which each token attends only to its ancestors and stands at its own depth.
Every step is then computed exactly as if it were alone, and what steps share is computed once.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

ROOT = -1
PACK_TOKENS = 768  # a pack takes no further conversation once it is this long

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
    """Give it conversations that share their list of tools."""
    tree = _Tree()
    for examples in conversations:
        if len(tree.pack.tokens) >= PACK_TOKENS:
            yield tree.pack
            tree = _Tree()
        for prompt, output in examples:
            tree.add(prompt, output)
    if tree.pack.targets:
        yield tree.pack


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
