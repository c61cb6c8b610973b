"""The numbers that a text states, in digits or in English words."""

import math
import re
from collections.abc import Iterable, Iterator

from botplan.core.numerals import CARDINALS, SCALES

_ORDINALS = "first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth"
ORDINALS = {word: value for value, word in enumerate(_ORDINALS.split(), 1)}
_SCALES = SCALES | {"dozen": 12}
_IMPLIED: dict[str, float] = {
    **ORDINALS,
    **{"half": 0.5, "quarter": 0.25, "once": 1, "single": 1, "twice": 2, "double": 2, "triple": 3},
    **{"couple": 2, "pair": 2, "both": 2, "noon": 12, "midnight": 0, "mute": 0},
    **{"annually": 1, "yearly": 1, "quarterly": 4, "monthly": 12, "weekly": 52, "daily": 365},
}
_WORD = "|".join(sorted([*CARDINALS, *_SCALES], key=len, reverse=True))
_SPELLED = re.compile(rf"\b(?:{_WORD})(?:(?:[ -]|(?<=hundred) and |(?<=thousand) and )(?:{_WORD})){{0,9}}\b")
_DIGITS = re.compile(
    r"(?P<sign>(?<![\w)])[-−]|\bminus |\bnegative )?"
    r"(?P<digits>\d{1,3}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)?(?:e[-+]?\d{1,3}\b)?|(?<!\w)\.\d+)"
    r"(?P<scale>k\b| (?:dozen|hundred|thousand|million|billion))?"
)


def in_digits(text: str) -> str:
    """Lower-cased text with spelled numbers rewritten: "twenty-one days" becomes "21 days"."""
    text = re.sub(
        r"(?<![\d.])(\d{1,9}(?:\.\d{1,9})?) (hundred|thousand|million|billion|dozen)\b", _scale, text.lower()
    )
    text = _SPELLED.sub(lambda match: " ".join(map(str, _spelled(match[0]))), text)
    text = re.sub(r"\b(\d+) and a half\b", r"\1.5", text)
    return re.sub(r"\bhalf an? ", "0.5 ", re.sub(r"\b(?:a )?quarter of an? ", "0.25 ", text))


def _scale(match: re.Match[str]) -> str:
    return f"{float(match[1]) * _SCALES[match[2]]:.15g}"


def _spelled(phrase: str) -> Iterator[int]:
    total = group = 0
    room = math.inf  # the largest word that can still extend this number: "seven thirty" is two of them
    for word in re.findall(_WORD, phrase):
        if word in _SCALES:
            group = (group or 1) * _SCALES[word]
            if _SCALES[word] >= 1000:
                total, group = total + group, 0
            room = 99
            continue
        value = CARDINALS[word]
        if value > room:
            yield total + group
            total = group = 0
        group += value
        room = 9 if value >= 20 else -1
    yield total + group


def written_numbers(text: str) -> list[float]:
    """The numbers written in digits, in order."""
    found = []
    for match in _DIGITS.finditer(text.lower()):
        scale = _SCALES.get(match["scale"].strip(), 1000) if match["scale"] else 1
        found.append(float(match["digits"].replace(",", "")) * scale * (-1 if match["sign"] else 1))
    return found


def stated_numbers(text: str) -> set[float]:
    """Every number that the text can be read as giving."""
    plain = in_digits(text)
    found = {*written_numbers(plain), *written_numbers(text)}
    found |= {
        n for items in re.findall(r"[\[(][^\[\]()]*", plain) for n in written_numbers(items.replace(",", " "))
    }
    found |= {-number for number in found if number < 0 or "below" in plain}
    found |= {float(f"{a}.{b}") for a, b in re.findall(r"(?<!\d)(\d{1,12}),(\d\d?)\b", plain)}
    return found | {_IMPLIED[word] for word in re.findall("[a-z]+", plain) if word in _IMPLIED}


def is_among(number: float, known: Iterable[float]) -> bool:
    return any(math.isclose(number, other, rel_tol=1e-14, abs_tol=1e-12) for other in known)
