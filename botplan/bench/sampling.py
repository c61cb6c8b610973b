"""Choosing a fair sample of a suite, and the order to run it in."""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from itertools import islice

from botplan.bench.suite import Item, digest

Stratum = tuple[str, ...]


def sample(items: Sequence[Item], limit: int | None, seed: int) -> list[Item]:
    """The start of one seeded order, so a smaller sample is part of every larger one.

    At each length the categories keep their proportions and the variants are even. No group comes
    twice before all have come once.
    """
    return list(islice(_seeded_order(items, seed), limit))


def in_running_order(items: Sequence[Item]) -> list[Item]:
    """Cases that offer the same tools come together, so that a prompt cache serves them."""
    return sorted(items, key=lambda item: (item.variant, item.tools, item.id))


def _seeded_order(items: Sequence[Item], seed: int) -> Iterator[Item]:
    remaining: defaultdict[str, list[Item]] = defaultdict(list)
    for item in sorted(items, key=lambda item: digest(seed, item.id)):
        remaining[item.group].append(item)
    used: Counter[str | tuple[str, str]] = Counter()

    def wear(item: Item) -> tuple[int, int]:
        return used[item.variant], sum(used[category, item.variant] for category in item.categories)

    while remaining:
        for group in list(_balanced({group: cases[0].categories for group, cases in remaining.items()})):
            item = min(remaining[group], key=wear)
            used.update([item.variant, *((category, item.variant) for category in item.categories)])
            remaining[group].remove(item)
            if not remaining[group]:
                del remaining[group]
            yield item


def _balanced(groups: dict[str, Stratum]) -> Iterator[str]:
    """Always take from the mix of categories that is furthest behind its share."""
    queues: defaultdict[Stratum, deque[str]] = defaultdict(deque)
    for group, stratum in groups.items():
        queues[stratum].append(group)
    totals = Counter(label for stratum in groups.values() for label in (stratum, *stratum))
    lead = dict.fromkeys(totals, 0.0)
    for _ in groups:
        for label, total in totals.items():
            lead[label] -= total / len(groups)
        # Taking one raises a label's squared lead by 2 * lead + 1.
        chosen = min(
            (stratum for stratum, queue in queues.items() if queue),
            key=lambda stratum: sum(2 * lead[label] + 1 for label in (stratum, *stratum)),
        )
        for label in (chosen, *chosen):
            lead[label] += 1
        yield queues[chosen].popleft()
