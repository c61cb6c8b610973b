"""First steps alone, for requests that a writer put. They are short, so they teach much for their tokens."""

import re
from collections.abc import Iterator, Mapping, Sequence
from random import Random

from botplan.agent.moves import ANSWER
from botplan.agent.wording import NO_TOOL, as_task
from botplan.core.transcript import Request
from botplan.tuning.inventing import alike, lookups
from botplan.tuning.phrasing import action_of, sentence
from botplan.tuning.primer import fields
from botplan.tuning.trajectory import Card, Decision, Trajectory

FAMILY = "written/"
_LEAST = 10  # requests for one list of tools; a longer list gets one for each tool
_DECLINED = 0.2
_COPIED = 0.12  # code sometimes gives the planner the user's own words as its task
_IDENTIFIER = re.compile(r"\d{3}|@|\b[A-Za-z]+[-_]?\d|\b(?i:id)\b")


def drills(
    written: Mapping[str, Sequence[str]],
    offered: Sequence[Card],
    withheld: Sequence[Card],
    shown: Mapping[str, Card],
    instructions: str,
    sent_at: str,
    random: Random,
) -> Iterator[Trajectory]:
    """`shown` has the offered tools as the planner sees them, by real name."""

    def drill(family: str, request: str, task: str, tool: str) -> Trajectory:
        decision = Decision(1, task, shown[tool].name if tool in shown else tool)
        entries, cards = (Request(request, sent_at),), tuple(shown.values())
        return Trajectory("", FAMILY + family, (), instructions, cards, entries, (decision,), ())

    served = [card for card in offered if card.name in written]
    unserved = [c for c in withheld if c.name in written and not any(alike(c, other) for other in offered)]
    random.shuffle(served)
    count = max(_LEAST, len(served)) if served else 0
    for card in (served[number % len(served)] for number in range(count)):
        request = random.choice(written[card.name])
        yield drill(card.name, request, *_first_step(card, request, offered, random))
    for card in random.sample(unserved, min(len(unserved), round(count * _DECLINED))):
        request = random.choice(written[card.name])
        yield drill(card.name, request, f"{sentence(action_of(card))}: {as_task(request)}", NO_TOOL)
    yield drill("talk", random.choice(_small_talk()), "", ANSWER)


def _first_step(card: Card, request: str, offered: Sequence[Card], random: Random) -> tuple[str, str]:
    """The task opens in the tool's own words, and keeps the user's for the translator."""
    if not _IDENTIFIER.search(request):
        for name, finder, _ in lookups(card, offered):
            return f"Find the {name} for: {as_task(request)}", finder.name
    opening = "" if random.random() < _COPIED else f"{sentence(action_of(card))}: "
    return opening + as_task(request), card.name


def _small_talk() -> list[str]:
    conversations = (one for field in fields() for one in field.conversations)
    return [one.requests[0] for one in conversations if one.decisions[0].tool == ANSWER]
