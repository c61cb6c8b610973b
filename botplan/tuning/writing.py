"""Requests for a tool as users would put them, written by a model that is shown examples."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from botplan.agent.checks.requests import asks_for_a_change, leading_verbs, only_asks
from botplan.agent.checks.verbs import DEEDS, kin_of_any
from botplan.agent.relevance import only_looks
from botplan.agent.wording import one_line, tool_list
from botplan.bench.suite import digest
from botplan.core.errors import BotplanError, ContextOverflowError
from botplan.core.words import keywords, words
from botplan.engines.engine import Engine, Message, Prompt
from botplan.tuning.records import Journal
from botplan.tuning.trajectory import Card
from botplan.tuning.workshop import Workshop

ROUNDS = 3  # of six requests for each tool
_MOST_CHARACTERS = 85  # a task repeats its request, and is cut at 32 tokens
_BRIEF = (
    "You write test messages for an assistant. For each tool, write six different messages of users that "
    "need just this tool. Use everyday words, and real names, places, times and amounts."
)
_EXAMPLES = (
    (
        "- find_pets(name?, owner?, species?): Search the register of pets.",
        "Who does Biscuit belong to?|How many rabbits do we have?|Pull up Omar Haddad's animals.|"
        "Do we know a cat called Miso?|I forget what kind of animal Juno is.|Which pet came in last?",
    ),
    (
        "- set_heating(on): Turn the heating on or off.",
        "Kill the heating, we're leaving.|I want the heating back on.|It's freezing in here.|"
        "Can you disable the heating?|Get the radiators going, please.|No more heat for today.",
    ),
    (
        "- alarm_state(): Tell whether the burglar alarm is armed.",
        "Did I leave the alarm armed?|Check the alarm for me.|Is the house protected right now?|"
        "I can't remember if the alarm is on.|What's the state of the alarm?|See whether the alarm is off.",
    ),
    (
        "- update_booking(booking_id, day?, guests?): Change a booking's day or guests.",
        "Move Lena's booking to Friday.|The Okafors are bringing two more people, so make it 6.|"
        "Push my dinner back to next week.|Booking b417 should be for 3 guests.|"
        "I got the day of the birthday lunch wrong, it's May 12.|Reschedule the table for Wei to tomorrow.",
    ),
    (
        "- dose_for(drug, kilograms): Work out a dose from body weight.",
        "How much meloxicam for a 12 kg dog?|What's the right amount of amoxicillin at four kilos?|"
        "I need the ivermectin dose for 30 kg.|She weighs 7.5 kg. How much carprofen?|"
        "Work out the insulin for a 9 kilo cat.|Prednisone for 22 kg, please.",
    ),
)


@dataclass(frozen=True)
class _Written:
    key: str
    text: str


def written_requests(shop: Workshop) -> dict[str, list[str]]:
    """By tool. Empty without a writer."""
    recipe = shop.recipe
    if not (recipe.writer and recipe.tools):
        return {}
    journal = Journal(shop.folder / "work" / f"written-{digest(recipe.writer)}.jsonl", _Written)
    texts = {record.key: record.text for record in journal.records}
    seeds = range(recipe.seed, recipe.seed + ROUNDS)
    if waiting := [(c, seed) for c in recipe.tools for seed in seeds if digest(c, seed) not in texts]:
        with (
            shop.engine(shop.resolve(recipe.writer)) as writer,
            shop.progress.task(f"{writer.name} writes requests") as update,
        ):
            for done, (card, seed) in enumerate(waiting, 1):
                record = journal.add(_Written(digest(card, seed), _ask(writer, card, seed)))
                texts[record.key] = record.text
                update(done / len(waiting))
    found = {c.name: requests_in([texts[digest(c, seed)] for seed in seeds], c) for c in recipe.tools}
    if not any(found.values()):
        raise BotplanError(f"{recipe.writer} wrote no usable request. Give a stronger --writer, or ''.")
    return {name: requests for name, requests in found.items() if requests}


def requests_in(texts: Sequence[str], card: Card) -> list[str]:
    """The whole lines of these lists that may well be meant for this tool, once each."""
    lines = (re.fullmatch(r'\d+\. "?(.+?[.?!])"?', one_line(line)) for t in texts for line in t.splitlines())
    distinct = {tuple(words(match[1])): match[1] for match in lines if match}
    return [text for text in distinct.values() if len(text) <= _MOST_CHARACTERS and _suits(text, card)]


def _suits(request: str, card: Card) -> bool:
    if re.search(r"[\[\]{}<>]|\w_\w|\w\(", request):  # a placeholder, or code
        return False
    if only_looks(card.as_tool()):
        return not asks_for_a_change(request)
    own, said = DEEDS.intersection(keywords(card.name)[:1]), leading_verbs(request)
    return not only_asks(request) and not (own and said and kin_of_any(own).isdisjoint(said))


def _ask(writer: Engine, card: Card, seed: int) -> str:
    messages = [Message("system", _BRIEF)]
    for tool, requests in _EXAMPLES:
        numbered = (f"{number}. {text}" for number, text in enumerate(requests.split("|"), 1))
        messages += [Message("user", f"Tools:\n{tool}"), Message("assistant", "\n".join(numbered))]
    messages.append(Message("user", tool_list([card.as_tool()])))
    prompt = Prompt(messages, max_tokens=130, stop=("\n7.",), temperature=0.8, seed=seed % 2**31)
    with suppress(ContextOverflowError):
        return writer.complete(prompt).text
    return ""
