"""Regular expressions for the JSON numbers in a range, with a bounded count of digits."""

import math
from collections.abc import Mapping
from fractions import Fraction
from typing import Any

MAX_DIGITS = 20  # enough for any 64-bit integer
MAX_DECIMALS = 16
_EXPONENT = r"(?:[eE][+-]?[0-9]{1,2})?"
_BOUNDS = ("minimum", "exclusiveMinimum", "maximum", "exclusiveMaximum")


def exact(number: float) -> Fraction:
    """The number as its author wrote it, not its nearest binary fraction."""
    return Fraction(str(number))


def decimals_needed(node: Mapping[str, Any]) -> int:
    """More than usual only for a bound as small as 1e-20."""
    sizes = [abs(node[keyword]) for keyword in _BOUNDS if node.get(keyword)]
    return max(MAX_DECIMALS, min(2 - math.floor(math.log10(min(sizes, default=1))), 4 * MAX_DECIMALS))


def scaled_range(node: Mapping[str, Any], decimals: int) -> tuple[int, int]:
    """The least and greatest allowed value, counted in units of the last decimal place."""
    scale = 10**decimals
    low, high = [], []
    for keyword in _BOUNDS:
        if keyword in node:
            bound = exact(node[keyword]) * scale
            # A double cannot tell an excluded bound from its closest decimal neighbours.
            margin = abs(bound) / 10**15 if decimals and keyword.startswith("exclusive") else 0
            if keyword.endswith("inimum"):
                low.append(math.ceil(bound) if keyword == "minimum" else math.floor(bound + margin) + 1)
            else:
                high.append(math.floor(bound) if keyword == "maximum" else math.ceil(bound - margin) - 1)
    limit = max(10**MAX_DIGITS * scale, 10 * max(low, default=0), -10 * min(high, default=0)) - 1
    return max([*low, -limit]), min([*high, limit])


def number_regex(node: Mapping[str, Any], decimals: int) -> str | None:
    """The numbers within the node's bounds that have at most so many decimals; None if there is none."""
    if not any(keyword in node for keyword in _BOUNDS):
        whole = f"-?(?:0|[1-9][0-9]{{0,{MAX_DIGITS - 1}}})"
        exponent = "" if "multipleOf" in node else _EXPONENT
        return rf"{whole}(?:\.[0-9]{{1,{decimals}}})?{exponent}" if decimals else whole
    low, high = scaled_range(node, decimals)
    if low > high:
        return None
    signed = []
    if low < 0:
        signed.append("-" + _magnitudes(max(-high, 1), -low, decimals))
    if high >= 0:
        signed.append(_magnitudes(max(low, 0), high, decimals))
    return _either(signed)


def _magnitudes(low: int, high: int, decimals: int) -> str:
    scale = 10**decimals
    (first, low_part), (last, high_part) = divmod(low, scale), divmod(high, scale)
    if first == last:
        return f"{first}{_fraction(low_part, high_part, decimals)}"
    options = []
    if low_part > 0:
        options.append(f"{first}{_fraction(low_part, scale - 1, decimals)}")
        first += 1
    if high_part < scale - 1:
        options.append(f"{last}{_fraction(0, high_part, decimals)}")
        last -= 1
    if first <= last:
        options.append(_integers(first, last) + _fraction(0, scale - 1, decimals))
    return _either(options)


def _fraction(low: int, high: int, decimals: int) -> str:
    if not decimals:
        return ""
    digits = _digits(f"{low:0{decimals}}", f"{high:0{decimals}}", may_stop=True)
    return rf"(?:\.{digits}){'?' if low == 0 else ''}"


def _integers(low: int, high: int) -> str:
    shortest, longest = len(str(low)), len(str(high))
    if shortest == longest:
        return _digits(str(low), str(high))
    options = [_digits(str(low), "9" * shortest), _digits(str(10 ** (longest - 1)), str(high))]
    if longest - shortest > 1:
        options.append(f"[1-9][0-9]{{{shortest},{longest - 2}}}")
    return _either(options)


def _digits(low: str, high: str, may_stop: bool = False) -> str:
    """Digit strings from low to high, which are equally long. `may_stop` lets final zeros go unwritten."""

    def rest(start: str, end: str) -> str:
        if not start:
            return ""
        return f"(?:{_digits(start, end, may_stop)}){'?' if may_stop and not start.strip('0') else ''}"

    zeros, nines = "0" * (len(low) - 1), "9" * (len(low) - 1)
    if low[1:] == zeros and high[1:] == nines:
        return f"[{low[0]}-{high[0]}]" + (
            f"[0-9]{{{0 if may_stop else len(zeros)},{len(zeros)}}}" if zeros else ""
        )
    if low[0] == high[0]:
        return low[0] + rest(low[1:], high[1:])
    options = [low[0] + rest(low[1:], nines), high[0] + rest(zeros, high[1:])]
    if int(high[0]) - int(low[0]) > 1:
        options.append(f"[{int(low[0]) + 1}-{int(high[0]) - 1}]{rest(zeros, nines)}")
    return _either(options)


def _either(options: list[str]) -> str:
    return f"(?:{'|'.join(options)})"
