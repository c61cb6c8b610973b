"""The values of digits, under each language's separators, and of numbers in words."""

import re
from contextlib import suppress
from decimal import Decimal
from functools import cache
from types import SimpleNamespace

from babel.numbers import get_decimal_symbol
from text_to_num import find_numbers

from botplan.core.words import fold
from botplan.language.lexicon import Tags, tags_of

_GROUPED = re.compile(r"[1-9]\d{0,2}(?:,\d\d)*([.,' ])\d{3}(?:\1\d{3})*")
_ROLES = {"day": range(1, 32), "year": range(1900, 2200), "hour": range(25), "minute": range(60)}
_PLAIN_WORD = {"nt_separated": lambda _: False, "not_a_number_part": lambda: False}  # text2num's protocol
_decimal_mark = cache(get_decimal_symbol)


def digit_tags(key: str, languages: tuple[str, ...]) -> Tags:
    if not (figure := re.match(r"\d(?:[\d\W]*\d)?", key)) or len(key) > 40:
        return {}
    key = figure[0].replace("⁄", "/")  # "½" is folded to digits around a fraction slash
    parts = re.findall(r"\d+", key)
    each = [Decimal(part) for part in parts]
    if re.fullmatch(r"\d+[:/].+|\d+([.-])\d\d?\1\d+", key):
        fraction = [each[0] / each[1]] if "/" in key and len(each) == 2 and each[0] < each[1] else []
        return {"clock" if ":" in key else "stamp": parts, "values": each + fraction}
    marks = [_decimal_mark(code) for code in languages]
    values = [value for mark in marks for value in _values(key, mark)] or each
    if re.match(r"\d{3} ", key) or (marks[0] == "." and re.fullmatch(r"\d+,\d\d?", key)):
        values = values + each  # perhaps a list
    return {"number": values[0], "values": values} | ({"dotted": parts} if re.match(r"\d\d?\.", key) else {})


def _values(digits: str, decimal_mark: str) -> list[Decimal]:
    is_whole = digits.isdecimal() or (_GROUPED.fullmatch(digits) and digits.count(decimal_mark) != 1)
    whole, fraction = (digits, "") if is_whole else re.split(r"\D(?=\d+$)", digits)
    is_valid = whole.isdecimal() or _GROUPED.fullmatch(whole)
    return [Decimal(re.sub(r"\D", "", whole) + "." + fraction)] if is_valid else []


def roles_of(tags: Tags) -> Tags:
    """The parts of a date or a time that a number can be."""
    value, roles = tags.get("number") or tags.get("ordinal") or 0, _ROLES if "number" in tags else ["day"]
    return {role: int(value) for role in roles if value == int(value) and int(value) in _ROLES[role]}


def spelled_numbers(words: list[str], languages: tuple[str, ...]) -> dict[int, tuple[int, Tags]]:
    """For each word that begins a number, where the number ends and its tags."""
    found: dict[int, tuple[int, Tags]] = {}
    for at in range(len(words)):
        terms: list[Decimal] = []
        for end, word in enumerate(words[at : at + 12], at + 1):
            if (value := tags_of(fold(word), languages).get("numeral")) is None:
                break
            # A numeral multiplies the smaller ones before it, and is added to the larger.
            terms = [*(t for t in terms if t >= value), value * (sum(t for t in terms if t < value) or 1)]
            found[at] = end, {"number": sum(terms)}
    plain = [SimpleNamespace(text=word.lower, **_PLAIN_WORD) for word in words]
    for language in reversed(languages):
        with suppress(ValueError):  # text2num lacks the language, whose file lists its numerals
            for number in find_numbers(plain, language, 0):
                tag = "ordinal" if number.is_ordinal else "number"
                found[number.start] = number.end, {tag: Decimal(f"{number.value:.15g}")}
    return found
