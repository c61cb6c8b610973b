"""The grammar of one string or number. Each function tells `skipped` what it leaves to validation."""

import json
import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from botplan.core.schema.combining import Node
from botplan.core.schema.patterns import FORMATS, OPTIONAL_OFFSET, format_pattern
from botplan.engines.grammar.numbers import MAX_DECIMALS, decimals_needed, exact, number_regex, scaled_range
from botplan.engines.grammar.patterns import JSON_CHARACTER, UnreadablePatternError, translate
from botplan.engines.grammar.rules import MAX_COUNTED, literal, repeat

if TYPE_CHECKING:
    from llguidance import LLTokenizer

MAX_LISTED_MULTIPLES = 500
MAX_COUNTED_STEP = 60  # llguidance tracks each remainder, and gives up on larger steps while decoding

Skipped = Callable[[str], None]


def string_terminal(node: Node, room: float, skipped: Skipped) -> str | None:
    """None if no string fits. `room` bounds the length further, where the schema allows so short a string."""
    patterns = [part["pattern"] for part in (node, *node.get("allOf", ())) if "pattern" in part]
    if node.get("format") in FORMATS:
        patterns.append(format_pattern(node["format"], bool(node.get(OPTIONAL_OFFSET))))
    low, high = node.get("minLength", 0), node.get("maxLength", math.inf)
    parts, shortest, counts_runs = [], low, False
    for pattern in patterns:
        try:
            translation = translate(pattern)
        except UnreadablePatternError:
            skipped("the pattern")
            continue
        parts.append(f'/"{translation.regex}"/')
        shortest = max(shortest, translation.shortest)
        counts_runs |= translation.counts_runs
        for feature in translation.dropped:
            skipped(feature)
    if shortest > high:
        return None
    tightened = min(high, max(room, shortest + 16 if shortest else 0))
    if not parts:
        return _characters(low, tightened)
    # Counting both words and characters takes more lexer states than llguidance allows, so one must go.
    if counts_runs and tightened <= MAX_COUNTED:
        skipped("the pattern")
        return _characters(low, tightened)
    for most in (tightened, high):
        expression = " & ".join([*parts, _characters(low, most)] if low or most <= MAX_COUNTED else parts)
        verdict = "costly" if shortest > MAX_COUNTED else _probe(expression)
        if verdict == "usable":
            return expression
    if verdict == "empty":
        return None
    skipped("the pattern")
    return _characters(low, tightened)


def _characters(low: int, high: float) -> str:
    return f'/"{JSON_CHARACTER}{repeat(low, high)}"/'


@cache
def _byte_tokenizer() -> "LLTokenizer":
    from llguidance import LLTokenizer

    return LLTokenizer("byte")


@lru_cache(maxsize=1024)
def _probe(expression: str) -> Literal["usable", "empty", "costly"]:
    """llguidance builds a lexer lazily, so a regex shows its faults only once it is asked for a token."""
    from llguidance import LLMatcher

    matcher = LLMatcher(_byte_tokenizer(), f"start: TEXT\nTEXT: {expression}", log_level=0)
    matcher.compute_bitmask()
    if "NoExtension" in matcher.get_error():
        return "empty"
    matcher.consume_token(ord('"'))
    matcher.compute_bitmask()
    return "costly" if matcher.is_error() else "usable"


def number_symbol(node: Node, whole: bool, must_fit: bool, skipped: Skipped) -> str | None:
    """A terminal or a `%json` rule; None if no number fits.

    With `must_fit`, a step that no regex can express gets a list of its smallest multiples.
    """
    if "multipleOf" not in node:
        return _terminal(number_regex(node, 0 if whole else decimals_needed(node)))
    step = Fraction(exact(node["multipleOf"]).numerator) if whole else exact(node["multipleOf"])
    decimals = next((n for n in range(10 * MAX_DECIMALS) if 10**n % step.denominator == 0), MAX_DECIMALS)
    units = max(int(step * 10**decimals), 1)
    expression = _terminal(number_regex(node, decimals))
    if units == 1 or expression is None:
        return expression
    low, high = scaled_range(node, decimals)
    first, last = -(-low // units), high // units
    if first > last:
        return None
    if step.numerator == 1 and step.denominator <= MAX_LISTED_MULTIPLES:
        endings = (_spell(n * units, decimals).removeprefix("0.") for n in range(1, step.denominator))
        return rf"{expression} & /-?[0-9]+(?:\.(?:0|{'|'.join(endings)})0*)?/"
    if last - first >= MAX_LISTED_MULTIPLES:
        if not decimals and str(units).rstrip("0") == "1":
            return f"{expression} & /0|-?[0-9]+{str(units)[1:]}/"
        low, high = max(low, 1 - 2**53), min(high, 2**53 - 1)
        if not decimals and units <= MAX_COUNTED_STEP and low + units <= high:
            bounds = {"type": "integer", "minimum": low, "maximum": high, "multipleOf": units}
            return f"%json {json.dumps(bounds)}"
        if not must_fit:
            skipped('"multipleOf"')
            return expression
        first = min(max(first, -MAX_LISTED_MULTIPLES // 10), last - MAX_LISTED_MULTIPLES)
        last = first + MAX_LISTED_MULTIPLES
    return " | ".join(literal(_spell(n * units, decimals)) for n in range(first, last + 1))


def _terminal(regex: str | None) -> str | None:
    return None if regex is None else f"/{regex}/"


def _spell(scaled: int, decimals: int) -> str:
    whole, part = divmod(abs(scaled), 10**decimals)
    return ("-" if scaled < 0 else "") + str(whole) + (f".{part:0{decimals}}".rstrip("0") if part else "")
