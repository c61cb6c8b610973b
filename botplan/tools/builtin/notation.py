"""Turns a sum, as people and small models write it, into numbers, operators and names."""

import re
import unicodedata
from fractions import Fraction

from botplan.core.errors import ToolError

Token = Fraction | str

MAX_LENGTH = 1000
MAX_DIGITS = 1000
LIST_FUNCTIONS = ("min", "max", "sum", "average", "round", "pow", "gcd", "lcm", "log")

_SMALL = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen"""
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_CARDINALS = {word: value for value, word in enumerate(_SMALL.split())} | {
    word: 10 * value for value, word in enumerate(_TENS.split(), start=2)
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
_WORD = rf"(?:{'|'.join([*_CARDINALS, *_SCALES])})\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_SPELLED = re.compile(
    rf"(?:\ba (?={_SCALE})|\b(?<![\d.] ))"
    rf"(?:{_SCALE} and (?={_WORD})|\w+ty-(?={_WORD})|{_WORD} (?={_WORD}))*{_WORD}"
)

_CURRENCIES = (r"\$|\b(?:dollars?|usd)\b", r"€|\b(?:euros?|eur)\b", r"£|\b(?:pounds?|gbp)\b", "¥", "₹")
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(?:what is|what's|how much is|calculate|compute|work out|=)|[\s=?.;]+$", ""),
        ("|".join([r"\b(?:math|numpy|np)\.|\bthe\b|`", *_CURRENCIES]), " "),
        (r"\\(?:left|right)\b", ""),
        (r"\\frac\{([^{}]*)\}\{([^{}]*)\}", r"((\1)/(\2))"),
        (r"\\(?=[a-z%])", " "),
        (r"\*\*|\b(?:raised )?to +power(?: of)?\b", "^"),
        (r"[×·⋅∗]|(?<![a-z])x(?![a-z]| ?[-+] )|\b(?:times|multiplied by|cdot)\b", "*"),
        (r"[÷⁄∕]|\b(?:divided by|over|out of|div)\b", "/"),
        (r"[−–—]|\b(?:minus|negative)\b", "-"),
        (r"\bplus\b", "+"),
        (r"\bper ?cent\b", "%"),
        (r"\bmodulo\b", "mod"),
        (r"\bsquared\b", "^2"),
        (r"\bcubed\b", "^3"),
        (r"√|\bsquare root\b", " sqrt "),
        (r"∛|\bcube root\b", " cbrt "),
        (r"\b(?:mean|avg)\b", "average"),
        (r"\bhalf(?: of)?\b", "(1/2) of"),
        (r"\btwice\b", "2*"),
        (r"π", " pi "),
        (r"°|(?<![a-z])deg(?:rees?)?\b", " deg "),
        (r"[\[{]", "("),
        (r"[\]}]", ")"),
        (r"(?<=\d)[_'](?=\d{3})", ""),
        (r"(?<![\w.,/^])(\d+) (\d{1,2}/\d{1,2})(?![\d.])", r"(\1+\2)"),
    )
]
_PLAIN = r"(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
_GROUPED = r"[1-9]\d{0,2}(?:(?:,\d\d)*(?:,\d{3})+|(?: \d{3})+)(?:\.\d+)?(?!\d)"
_WHOLE_WITH_POINTS = r"(?:[1-9]\d{0,2}(?:(?:\.\d{3})+|(?: \d{3})+)(?!\d)|\d+)"
_SEPARATOR = re.compile(r",\d")

Readings = dict[str, Fraction]  # a number's value for each decimal mark that it can be written with


def tokenize(expression: str) -> list[Token]:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is longer than {MAX_LENGTH} characters.")
    if date := re.search(r"\b\d{4}-[01]\d-[0-3]\d\b", expression):
        raise ToolError(f"{date[0]} is a date, and this tool works only with numbers.")
    if sum(bool(re.search(signs, expression, re.IGNORECASE)) for signs in _CURRENCIES) > 1:
        raise ToolError(
            "The amounts are in different currencies. Write plain numbers, with the rate of exchange."
        )
    text = _standardized(expression)
    tokens: list[Readings | str] = []
    brackets: list[bool] = []  # for each open bracket, whether commas separate values inside it
    position = 0
    while position < len(text):
        if text[position] == " ":
            position += 1
            continue
        if number := _number(text, position, in_list=any(brackets)):
            readings, position = number
            tokens.append(readings)
            continue
        match = re.compile(r"log10|log2|[a-z]+|//|.").match(text, position)
        assert match
        word, position = match[0], match.end()
        if word == "(":
            brackets.append(bool(tokens) and tokens[-1] in LIST_FUNCTIONS)
        elif word == ")" and brackets:
            brackets.pop()
        tokens.append(word)
    return _scaled(_in_one_convention(tokens))


def _in_one_convention(tokens: list[Readings | str]) -> list[Token]:
    """The numbers that can be read only one way say how to read the others."""
    marks = {mark for token in tokens if isinstance(token, dict) and len(token) == 1 for mark in token}
    return [token if isinstance(token, str) else _reading(token, marks) for token in tokens]


def _reading(readings: Readings, marks: set[str]) -> Fraction:
    small, large = min(readings.values()), max(readings.values())
    if small == large:
        return small
    if len(marks) == 1:
        return readings[min(marks)]
    # With nothing to go by, 2,500 has thousands and 3.142 decimals. But a fraction seldom ends in a zero.
    if not marks and (readings["."] == large or large % 10):
        return readings["."]
    raise ToolError(
        f"It is unclear whether {float(small):g} or {large} is meant. Write that number in one of these ways."
    )


def _scaled(tokens: list[Token]) -> list[Token]:
    scaled: list[Token] = []
    for token in tokens:
        if scaled and isinstance(scaled[-1], Fraction) and (token in _SCALES or token == "k"):
            scaled[-1] *= _SCALES.get(str(token), 1000)
        else:
            scaled.append(token)
    return scaled


def _standardized(expression: str) -> str:
    text = re.sub(r"[⁻⁰¹²³⁴-⁹]+", r"^(\g<0>)", expression)
    text = re.sub(r"(?:(?<![\d.])(\d+) ?)?([¼-¾⅐-⅞])", lambda match: f"({match[1] or 0}+{match[2]})", text)
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    text = _SPELLED.sub(lambda match: str(_spelled_value(match[0])), text)
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    return text


def _spelled_value(words: str) -> int:
    total = group = 0
    for word in re.findall(r"\w+", words):
        if word in _CARDINALS:
            value = _CARDINALS[word]
            if group % (10 if value < 10 and group % 100 >= 20 else 100):
                raise ToolError(f'"{words}" is not one number. Write it in digits.')
            group += value
        elif word == "hundred":
            group = (group or 1) * 100
        elif word in _SCALES:
            scale = _SCALES[word]
            total, group = (total + group * scale if total > scale else (total + group or 1) * scale), 0
        elif word not in ("a", "and"):
            raise ToolError(f'"{words}" is not a number. Write it in digits.')
    return total + group


def _number(text: str, position: int, *, in_list: bool) -> tuple[Readings, int] | None:
    # Among a function's values, "1,200" is one number only where the values are set apart by ", ".
    commas_separate = in_list and ", " not in text
    patterns = {
        ".": _PLAIN if commas_separate else f"{_GROUPED}|{_PLAIN}",
        ",": _WHOLE_WITH_POINTS + ("" if commas_separate else r"(?:,\d+)?"),
    }
    matches = {
        mark: match for mark, form in patterns.items() if (match := re.compile(form).match(text, position))
    }
    if not matches:
        return None
    end = max(match.end() for match in matches.values())
    readings = {mark: _value(match[0], mark) for mark, match in matches.items() if match.end() == end}
    is_cut = not commas_separate and _SEPARATOR.match(text, end)
    if is_cut or (in_list and "." not in readings and "," in text[position:end]):
        raise ToolError(
            f"The commas after {text[position:end].partition(',')[0]} are unclear. "
            "Write decimals with a point, and a comma and a space between values."
        )
    return readings, end


def _value(written: str, mark: str) -> Fraction:
    digits = re.sub("[, ]" if mark == "." else "[. ]", "", written).replace(",", ".")
    if abs(int(digits.partition("e")[2] or 0)) > MAX_DIGITS:
        raise ToolError(f"{digits} has more than {MAX_DIGITS} digits.")
    return Fraction(digits)
