"""Quantities in a request, and the same amounts in the unit that a tool counts in."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from botplan.agent.checks.numbers import in_digits, is_among
from botplan.core.words import words

_PREFIXES = {"": 1, "kilo": 1e3, "centi": 1e-2, "milli": 1e-3, "micro": 1e-6, "nano": 1e-9, "mega": 1e6}
_SYMBOLS = {"": 1, "k": 1e3, "m": 1e-3, "µ": 1e-6, "μ": 1e-6, "u": 1e-6, "n": 1e-9}


def _metric(symbol: str, *names: str) -> dict[str, float]:
    spelled = {prefix + name: size for prefix, size in _PREFIXES.items() for name in names}
    return spelled | {prefix + symbol: size for prefix, size in _SYMBOLS.items()}


_KINDS: list[Mapping[str, float]] = [
    {"second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3600, "hr": 3600, "h": 3600, "day": 86400}
    | {"night": 86400, "week": 604800, "fortnight": 1209600, "millisecond": 0.001},
    {"month": 1, "year": 12},
    {"cent": 1, "dollar": 100, "euro": 100},
    _metric("g", "gram") | {"kilo": 1e3, "tonne": 1e6},
    _metric("m", "meter", "metre") | {"cm": 1e-2},
    _metric("l", "liter", "litre") | {"cl": 1e-2},
    _metric("w", "watt"),
    _metric("v", "volt"),
    _metric("f", "farad"),
    _metric("h", "henry", "henrie"),
    _metric("hz", "hertz") | {"mhz": 1e6, "ghz": 1e9},
    {"inch": 1, "inche": 1, "foot": 12, "feet": 12, "ft": 12, "yard": 36},
    {"ounce": 1, "oz": 1, "pound": 16, "lb": 16},
    {"%": 1, "percent": 1, "whole": 100},
]
_QUANTITY = re.compile(
    r"(?<![\d.])(\d{1,12}(?:\.\d{1,9})?|\ban?(?= ))[ -]?(%|[a-zµμ]{1,16})( and a half)?(?![/\w^²³])"
)


class Quantity(NamedTuple):
    amount: float
    size: float  # of its unit
    kind: Mapping[str, float]


def quantities(text: str) -> Iterator[Quantity]:
    plain = re.sub(r"[$€](\d+(?:\.\d+)?)", r"\1 dollars", in_digits(text))
    for amount, unit, half in _QUANTITY.findall(re.sub(r"(?<=\d),(?=\d{3}\b)", "", plain)):
        for kind in _KINDS:
            if size := _size(unit, kind):
                yield Quantity(float(amount if amount[0].isdigit() else 1) + 0.5 * bool(half), size, kind)


def converted_numbers(text: str) -> set[float]:
    """Each quantity in the other units of its kind: "2 hours" gives 120 and 7200."""
    found: set[float] = set()
    given = list(quantities(text))
    for kind in _KINDS:
        sizes = [quantity.amount * quantity.size for quantity in given if quantity.kind is kind]
        totals = [*sizes, sum(sizes)] if sizes else []  # "1 hour 30 minutes"
        found |= {_tidy(total / size) for total in totals for size in kind.values()}
    return found


def in_unit_of(quantity: Quantity, text: str) -> float | None:
    """The amount in the one unit of its kind that the text names, if it names just one."""
    named = {size for word in words(text) if len(word) > 1 and (size := _size(word, quantity.kind))}
    return _tidy(quantity.amount * quantity.size / named.pop()) if len(named) == 1 else None


def in_own_units(arguments: dict[str, Any], schemas: Mapping[str, Any], request: str) -> dict[str, Any]:
    """Where the digits of "2 kg" were copied or shifted for a parameter in grams, use 2000."""
    if any("unit" in name.lower() for name in arguments):
        return arguments
    given, mended = list(quantities(request)), dict(arguments)
    for name, value in arguments.items():
        if type(value) not in (int, float) or not 0 < value < 2**53:
            continue
        told = f"{name} {schemas[name].get('description', '')}"
        amounts = [(q, amount) for q in given if (amount := in_unit_of(q, told)) is not None]
        if re.search(r"\b(?:per|square|cubic)\b|/", told) or is_among(value, (a for _, a in amounts)):
            continue
        meant = {
            amount for q, amount in amounts if is_among(value, (q.amount * 10**n for n in range(-9, 10)))
        }
        if len(meant) == 1 and (meant_amount := meant.pop()):
            if meant_amount.is_integer():
                mended[name] = int(meant_amount)
            elif schemas[name].get("type") != "integer":
                mended[name] = meant_amount
    return mended


def _size(unit: str, kind: Mapping[str, float]) -> float | None:
    return kind.get(unit) or (kind.get(unit.removesuffix("s")) if len(unit) > 2 else None)


def _tidy(number: float) -> float:
    return float(f"{number:.12g}")
