"""The numbers and the lengths of time that a text can mean."""

import re
from decimal import Decimal
from functools import lru_cache
from itertools import takewhile
from typing import NamedTuple

from dateutil.relativedelta import relativedelta

from botplan.language.tokens import Found, Token, has, matches, rewrite, tokens_of

_SECONDS = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86_400, "weeks": 604_800}
_MONTHS = {"months": 1, "years": 12}
_AND_A_HALF = "(and article? fraction (?! of? article unit))"
_LENGTH = f"""(?! year unit (month | short_month)) (article? fraction of? article? dash?
    | (article? number | article) (and? article? fraction)? of? dash?)
    unit {_AND_A_HALF}? | (article | number)? fortnight"""
_COMPANY = "(determiner person | person (?= comma | and)) ((comma | and)+ determiner? person)*"
_MEASURE = "article (?= ((?! number | article) word){1,4} of currency? number)"  # "a radius of 5" is no count
_LINKS = ("number", "and", "but", "link", "determiner", "until", "of", "modal")
_LIST = re.compile(r"\[(\d{1,15}(?:,\d{1,15})+)\]")  # its commas group no thousands
_EXPONENTIAL = re.compile(r"(?<![\w.])\d{1,15}(?:\.\d{1,15})?[eE][-+]?\d\d?\b")
_NAMED = ("number", "ordinal", "fraction", "count")


class Duration(NamedTuple):
    words: str
    delta: relativedelta


@lru_cache(maxsize=128)
def numbers_in(text: str) -> frozenset[Decimal]:
    tokens = tokens_of(text)
    values = [{*t.tags.get("values", ()), *(t.tags[tag] for tag in _NAMED if tag in t.tags)} for t in tokens]
    for at, end, found in matches("number scale", tokens):
        kept = values[at] if tokens[at + 1].key == "m" else set()  # perhaps metres
        values[at:end] = [{value * found["scale"][0] for value in values[at]}, kept]
    for at, _, found in matches(f"(number | article) unit? {_AND_A_HALF}", tokens):
        values[at].add([*found["number"], 1][0] + found["fraction"][0])
    for at, _, found in matches("number percent | percent number", tokens):
        values[at].add(found["number"][0] / 100)
    for at, end, found in matches("(minus | dash) currency? number", tokens):
        if found["minus"] or not (text[: tokens[at].start][-1:].isalnum() or text[tokens[at].end].isspace()):
            values[at] |= {-value for value in values[end - 1]}
    for at, _, found in matches("article (?! number | scale | fraction) | single | no counted", tokens):
        values[at].add(Decimal(not found["no"]))
    for at, _, found in matches(_COMPANY, tokens):
        values[at].add(Decimal(len(found["person"])))
    listed = (item for found in _LIST.findall(text) for item in found.split(","))
    return frozenset(map(Decimal, [*listed, *_EXPONENTIAL.findall(text)])).union(*values)


def percentages_in(text: str) -> list[Decimal]:
    return [found["number"][0] for _, _, found in matches("number percent | percent number", tokens_of(text))]


def is_one_by_article(text: str) -> bool:
    """Whether the text has no number but an "a"."""
    tokens = tokens_of(text)
    return numbers_in(text) == {1} and not has(tokens, "number", "single", "person", "ordinal", "unit")


def counts_in(text: str) -> list[tuple[frozenset[Decimal], str]]:
    """Each cardinal number, with the words after it that say what it counts: ({2}, "double rooms")."""
    tokens, counts = tokens_of(text), []
    measures = {at for at, *_ in matches(_MEASURE, tokens)}
    scaled = {at for at, *_ in matches("number scale", tokens)}
    for at, token in enumerate(tokens):
        is_a_count = has([token], "number", "article") and at not in measures and at - 1 not in scaled
        if is_a_count and not has(tokens[at + 1 : at + 2], "nth"):
            end = at + 1 + (at in scaled)
            label = takewhile(
                lambda word: "word" in word.tags and not has([word], *_LINKS), tokens[end : end + 2]
            )
            numbers = numbers_in(text[token.start : tokens[end - 1].end])
            counts.append((numbers, " ".join(word.key for word in label)))
    return counts


@lru_cache(maxsize=128)
def with_durations(text: str) -> list[Token]:
    tokens = rewrite(tokens_of(text), _LENGTH, "length", _length)
    return rewrite(tokens, "length (and? length)?", "duration", _total)


def _length(found: Found) -> tuple[str, Decimal]:
    count = found["number"][0] if found["number"] else Decimal(bool(found["and"] or not found["fraction"]))
    return ("weeks", count * 2) if found["fortnight"] else (found["unit"][0], count + sum(found["fraction"]))


def _total(found: Found) -> relativedelta:
    lengths = dict(reversed(found["length"]))  # "3 days and 2 nights" do not add up
    months = sum(amount * _MONTHS.get(unit, 0) for unit, amount in lengths.items())
    seconds = sum(amount * _SECONDS.get(unit, 0) for unit, amount in lengths.items())
    return relativedelta(months=int(months), days=int(months % 1 * 30), seconds=int(seconds))


def durations_in(text: str) -> list[Duration]:
    return [Duration(text[t.start : t.end], d) for t in with_durations(text) if (d := t.tags.get("duration"))]


def amounts_of(duration: Duration) -> set[Decimal]:
    """The duration in each unit of which it is a whole number. A month is no number of days."""
    units = _MONTHS if duration.delta.years or duration.delta.months else _SECONDS
    total = sum(getattr(duration.delta, unit) * size for unit, size in units.items() if unit != "weeks")
    return {Decimal(total // size) for size in units.values() if total % size == 0}
