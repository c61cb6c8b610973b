"""Patterns and string formats, as both the validator and the grammar understand them."""

import re
from functools import lru_cache

import regex

MATCH_SECONDS = 1.0
# A date-time or time beside this keyword may leave out its UTC offset, as Python's own types may.
OPTIONAL_OFFSET = "x-optional-offset"

_PIECE = re.compile(r"\\u\{\w+\}|\\k<\w+>|\\.|\[\^\]|\[(?:\\.|[^\]\\])+\]|\(\?<(?=\w)|.", re.DOTALL)
_CLASS_PIECE = re.compile(r"\\[dwsDWS]-|-\\[dwsDWS]|\\u\{\w+\}|\\.|.", re.DOTALL)
_RESPELLED = {"$": r"\Z", r"\z": r"\Z", "[^]": r"[\s\S]", "(?<": "(?P<"}


def python_syntax(pattern: str) -> str:
    """Respell what JavaScript writes differently. Its `$`, for one, never matches before a final newline."""
    return "".join(_respell(piece) for piece in _PIECE.findall(pattern))


def _respell(piece: str) -> str:
    if piece in _RESPELLED:
        return _RESPELLED[piece]
    if piece.startswith(r"\k<"):
        return f"(?P={piece[3:-1]})"
    if piece.startswith("[") and len(piece) > 1:
        return "[" + "".join(map(_respell_in_class, _CLASS_PIECE.findall(piece[1:-1]))) + "]"
    return _respell_escape(piece)


def _respell_in_class(piece: str) -> str:
    if piece in ("[", "&", "|", "~"):
        return "\\" + piece
    if len(piece) == 3:  # a dash beside a shorthand is a dash, not a range
        return piece.replace("-", r"\-")
    return _respell_escape(piece)


def _respell_escape(piece: str) -> str:
    return rf"\U{piece[3:-1]:0>8}" if piece.startswith(r"\u{") else piece


@lru_cache(maxsize=1024)
def _compiled(pattern: str) -> "regex.Pattern[str]":
    return regex.compile(python_syntax(pattern))


def pattern_fault(pattern: str) -> str | None:
    """Why the pattern is no regular expression, if it is none."""
    # The regex package unrolls a repeat's lower bound, so nested ones cost their product in memory.
    unrolled = 1
    for count in re.findall(r"\)\{(\d{1,9})", pattern):
        unrolled *= max(int(count), 1)
    if unrolled * max(map(int, re.findall(r"[^)]\{(\d{1,9})", pattern)), default=1) > 10**6:
        return "it repeats too much"
    try:
        _compiled(pattern)
    except (regex.error, RecursionError, OverflowError) as error:
        return str(error)
    return None


def matches(pattern: str, text: str, whole: bool = False) -> bool:
    """Search for the pattern. A search that backtracks without end counts as a miss."""
    compiled = _compiled(pattern)
    try:
        return (compiled.fullmatch if whole else compiled.search)(text, timeout=MATCH_SECONDS) is not None
    except TimeoutError:
        return False


_LEAP_YEAR = r"[12]\d(0[48]|[2468][048]|[13579][26])|(12|16|20|24|28)00"
_DAY = r"(0[1-9]|1[0-2])-(0[1-9]|1\d|2[0-8])|(0[13-9]|1[0-2])-(29|30)|(0[13578]|1[02])-31"
_DATE = rf"(([1-9]\d\d\d|0[1-9]\d\d|00[1-9]\d|000[1-9])-({_DAY})|({_LEAP_YEAR})-02-29)"
_CLOCK = r"([01]\d|2[0-3]):[0-5]\d:[0-5]\d(\.\d{1,6})?"
_OFFSET = r"(Z|[+-]([01]\d|2[0-3]):[0-5]\d)"
_LABEL = r"[A-Za-z0-9]([A-Za-z0-9-]{0,61}[A-Za-z0-9])?"
_OCTET = r"(25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)"
_HEX = "[0-9a-fA-F]"
_QUAD = _HEX + "{4}"
_GROUP = _HEX + "{1,4}"
_SHORT_IPV6 = "|".join(
    ":".join([_GROUP] * before) + (f"::({_GROUP}(:{_GROUP}){{0,{6 - before}}})?" if before < 7 else "::")
    for before in range(8)
)
_URI_CHARACTER = r"([A-Za-z0-9._~!$&'()*+,;=:@/?-]|%[0-9a-fA-F]{2})"
_AUTHORITY = rf"//([A-Za-z0-9._~:-]+@)?([A-Za-z0-9._~-]*|\[({_SHORT_IPV6})\])(:\d{{1,5}})?"
_URI_REST = rf"({_AUTHORITY}([/?]{_URI_CHARACTER}*)?|/?[A-Za-z0-9._~+]{_URI_CHARACTER}*)(#{_URI_CHARACTER}*)?"
_COUNT = r"\d{1,9}"
_TIME_SPAN = rf"T({_COUNT}H({_COUNT}M({_COUNT}S)?)?|{_COUNT}M({_COUNT}S)?|{_COUNT}S)"
_DATE_SPAN = rf"({_COUNT}Y({_COUNT}M({_COUNT}D)?)?|{_COUNT}M({_COUNT}D)?|{_COUNT}D)"

# For each checked format: the usual way to write it, which the grammar holds a model to, and a hint.
FORMATS = {
    "date": (_DATE, "YYYY-MM-DD"),
    "time": (_CLOCK + _OFFSET, "HH:MM:SSZ"),
    "date-time": (f"{_DATE}T{_CLOCK}{_OFFSET}", "YYYY-MM-DDTHH:MM:SSZ"),
    "duration": (f"P({_DATE_SPAN}({_TIME_SPAN})?|{_TIME_SPAN}|{_COUNT}W)", "ISO 8601, as in PT1H30M"),
    "email": (rf"[\w%+'-]+(\.[\w%+'-]+)*@{_LABEL}(\.{_LABEL})*", ""),
    "hostname": (rf"{_LABEL}(\.{_LABEL})*", ""),
    "ipv4": (rf"{_OCTET}(\.{_OCTET}){{3}}", ""),
    "ipv6": (f"{_GROUP}(:{_GROUP}){{7}}|{_SHORT_IPV6}", ""),
    "uri": (f"[A-Za-z][A-Za-z0-9+.-]{{0,31}}:{_URI_REST}", ""),
    "uuid": (f"{_QUAD * 2}(-{_QUAD}){{3}}-{_QUAD * 3}", ""),
}
# pydantic's formats for a UUID of one version
FORMATS |= {
    f"uuid{n}": (f"{_QUAD * 2}-{_QUAD}-{n}{_HEX}{{3}}-[89abAB]{_HEX}{{3}}-{_QUAD * 3}", "")
    for n in range(1, 9)
}


def format_pattern(name: str, optional_offset: bool = False) -> str:
    pattern = FORMATS[name][0]
    return f"^({pattern.replace(_OFFSET, _OFFSET + '?') if optional_offset else pattern})$"


def format_hint(name: str, optional_offset: bool = False) -> str:
    hint = FORMATS[name][1].removesuffix("Z" if optional_offset else "")
    return f"{name} ({hint})" if hint else name
