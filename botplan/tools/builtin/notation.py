"""Turns a sum, as people and small models write it, into numbers, operators and names."""

import re
import unicodedata
from fractions import Fraction

from botplan.core.errors import ToolError
from botplan.core.numerals import CARDINALS, SCALES

Token = Fraction | str

MAX_LENGTH = 1000
MAX_DIGITS = 1000
LIST_FUNCTIONS = ("min", "max", "sum", "average", "round", "pow", "gcd", "lcm", "log")

_SCALES = SCALES | {"trillion": 10**12}
_WORD = rf"(?:{'|'.join([*CARDINALS, *_SCALES])})\b"
_SCALE = rf"(?:{'|'.join(_SCALES)})\b"
_SPELLED = re.compile(
    rf"(?:\ba (?={_SCALE})|\b(?<![\d.] ))"
    rf"(?:{_SCALE} and (?={_WORD})|\w+ty-(?={_WORD})|{_WORD} (?={_WORD}))*{_WORD}"
)

_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        (r"^(?:what is|what's|how much is|calculate|compute|work out|=)|[\s=?.;]+$", ""),
        (r"\b(?:math|numpy|np)\.|\bthe\b|[$€£¥₹`]|\b(?:dollars?|euros?|pounds?|usd|eur|gbp)\b", " "),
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
_DECIMAL_COMMA = r"(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+),\d+(?![\d.,])"


def tokenize(expression: str) -> list[Token]:
    if len(expression) > MAX_LENGTH:
        raise ToolError(f"The expression is longer than {MAX_LENGTH} characters.")
    if date := re.search(r"\b\d{4}-[01]\d-[0-3]\d\b", expression):
        raise ToolError(f"{date[0]} is a date, and this tool works only with numbers.")
    text = _standardized(expression)
    tokens: list[Token] = []
    brackets: list[bool] = []  # for each open bracket, whether commas separate values inside it
    position = 0
    while position < len(text):
        if text[position] == " ":
            position += 1
            continue
        number = _number(text, position, in_list=any(brackets))
        if number:
            value, position = number
            tokens.append(value)
            continue
        match = re.compile(r"log10|log2|[a-z]+|//|.").match(text, position)
        assert match
        word, position = match[0], match.end()
        if word == "(":
            brackets.append(bool(tokens) and tokens[-1] in LIST_FUNCTIONS)
        elif word == ")" and brackets:
            brackets.pop()
        if tokens and isinstance(tokens[-1], Fraction) and (word in _SCALES or word == "k"):
            tokens[-1] *= _SCALES.get(word, 1000)
        else:
            tokens.append(word)
    return tokens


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
        if word in CARDINALS:
            value = CARDINALS[word]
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


def _number(text: str, position: int, *, in_list: bool) -> tuple[Fraction, int] | None:
    # Among a function's values, "1,200" is one number only where the values are set apart by ", ".
    if (not in_list or ", " in text) and (match := re.compile(_GROUPED).match(text, position)):
        digits = re.sub("[, ]", "", match[0])
    elif not in_list and (match := re.compile(_DECIMAL_COMMA).match(text, position)):
        digits = match[0].replace(".", "").replace(",", ".")
    elif match := re.compile(_PLAIN).match(text, position):
        digits = match[0]
    else:
        return None
    if abs(int(digits.partition("e")[2] or 0)) > MAX_DIGITS:
        raise ToolError(f"{digits} has more than {MAX_DIGITS} digits.")
    return Fraction(digits), match.end()
