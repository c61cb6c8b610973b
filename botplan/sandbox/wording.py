"""Reading English without a model: words, stated facts, questions and admissions."""

import re
from collections.abc import Sequence
from functools import lru_cache

from botplan.core.words import stem

WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
Fact = str | int | float

_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
_SMALL_NUMBERS = "zero one two three four five six seven eight nine ten eleven twelve".split()  # noqa: SIM905
_MONTH = (
    r"(jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b\.?"
)
_ISO_DATE = re.compile(r"\b(\d{4})-(\d\d)-(\d\d)")
_MONTH_FIRST = re.compile(rf"\b{_MONTH} (?:the )?(\d\d?)(?:st|nd|rd|th)?\b(?!:)(?:,? (\d{{4}}))?")
_DAY_FIRST = re.compile(rf"(?<![\d:])(\d\d?)(?:st|nd|rd|th)? (?:of )?{_MONTH}(?:,? (\d{{4}}))?")
_SLASHED_DATE = re.compile(r"\b(\d\d?)/(\d\d?)(?:/(\d{4}))?\b")
_CLOCK = re.compile(r"(?<![\d:])(\d\d?)(?:(?::(\d\d))?(?::\d\d)? ?([ap])\.?m\b|:(\d\d)(?::\d\d)?)")
_PHONE = re.compile(r"(?<!\d)(\d{3})[ .-]?(\d{4})(?!\d)")
_NUMBER = re.compile(r"(?:(?<![\w.-])-|(?<![\w.]))\d{1,15}(?:,\d{3}(?!\d))*(?:\.\d+)?")


def stems(text: str) -> list[str]:
    return [stem(word) for word in re.findall(r"[^\W_]+", text.lower())]


@lru_cache(maxsize=4096)
def rouge_l(text: str, target: str) -> float:
    """The F1 of the longest common subsequence of stemmed words."""
    from rapidfuzz.distance import LCSseq

    words, wanted = stems(text), stems(target)
    return 2 * LCSseq.similarity(words, wanted) / (len(words) + len(wanted)) if words and wanted else 0.0


def states(text: str, fact: Fact) -> bool:
    """Whether the text gives a number, date, time, phone number or phrase. `|` separates alternatives."""
    text = text.lower().replace("’", "'").replace("−", "-")
    return any(_states_one(text, option.strip()) for option in str(fact).lower().split("|"))


def figures(text: str) -> list[str]:
    """The dates, times and numbers in a text, each in a form that `states` takes."""
    return re.findall(r"\d{4}-\d\d-\d\d|\d{3}-\d{4}|\d\d?:\d\d|(?<![\w.])\d+(?:\.\d+)?", text)


def _states_one(text: str, fact: str) -> bool:
    if date := _ISO_DATE.fullmatch(fact):
        year, month, day = map(int, date.groups())
        return not _dates(text).isdisjoint({(year, month, day), (0, month, day)})
    if clock := re.fullmatch(r"(\d\d?):(\d\d)", fact):
        return (int(clock[1]), int(clock[2])) in _times(text)
    if phone := re.fullmatch(r"(\d{3})-(\d{4})", fact):
        return phone.groups() in _PHONE.findall(text)
    if re.fullmatch(r"-?\d+(\.\d+)?", fact):
        return any(_rounds_to(float(fact), written) for written in _numbers(text))
    return _contains(stems(text), stems(fact)) if stems(fact) else fact in text


def _contains(words: Sequence[str], phrase: Sequence[str]) -> bool:
    return f" {' '.join(phrase)} " in f" {' '.join(words)} "


def _dates(text: str) -> set[tuple[int, int, int]]:
    """Each date as (year or 0, month, day)."""
    named = _MONTH_FIRST.findall(text) + [(m, d, y) for d, m, y in _DAY_FIRST.findall(text)]
    return (
        {(int(y), int(m), int(d)) for y, m, d in _ISO_DATE.findall(text)}
        | {(int(y or 0), int(m), int(d)) for m, d, y in _SLASHED_DATE.findall(text)}
        | {(int(y or 0), _MONTHS.index(m[:3]) + 1, int(d)) for m, d, y in named}
    )


def _times(text: str) -> set[tuple[int, int]]:
    times = {(12, 0)} if re.search(r"\bnoon\b", text) else set()
    for hour, minute, half, bare_minute in _CLOCK.findall(text):
        if half:
            times.add((int(hour) % 12 + (12 if half == "p" else 0), int(minute or 0)))
            continue
        times.add((int(hour), int(bare_minute)))
        if int(hour) < 12 and not hour.startswith("0"):  # "2:30" may well be in the afternoon
            times.add((int(hour) + 12, int(bare_minute)))
    return times


def _numbers(text: str) -> list[str]:
    for pattern in (_ISO_DATE, _MONTH_FIRST, _CLOCK, re.compile(r"\d{3}-\d{4}")):
        text = pattern.sub(" ", text)
    spelled = [str(_SMALL_NUMBERS.index(word)) for word in re.findall(r"\w+", text) if word in _SMALL_NUMBERS]
    return [number.replace(",", "") for number in _NUMBER.findall(text.replace("minus ", "-"))] + spelled


def _rounds_to(fact: float, written: str) -> bool:
    """A fraction may be rounded, by up to 2%, or given more exactly. A whole number must be exact."""
    error = abs(float(written) - fact)
    if fact.is_integer():
        return error < 0.05
    decimals = min(len(written.partition(".")[2]), len(str(fact).partition(".")[2]))
    return bool(error <= 0.5001 * 10**-decimals and error <= 0.02 * abs(fact))


_COURTESY = re.compile(
    r"(anything|something|what) else|any (other|more|further)|further (help|assist)|feel free|hesitate"
    r"|how (else )?(can|may) i (help|assist)|if you (need|have)"
)
_REQUEST = re.compile(
    r"\b(provide|specify|clarify|tell me|give me|let me know (wh|how|the|his|her|their|your)"
    r"|i(\b.{0,12})? need|require[sd]|missing)"
)
_OPEN_QUESTION = re.compile(r"\b(what|which|who|whom|whose|when|where|how)\b")
_OFFER = re.compile(r"\b(confirm|permission|approv|(want|like) me to|(shall|should|may) i\b|say yes)")
_IDIOM = re.compile(r"\b(no (problem|worries)|(don't|do not|won't) (forget|worry))")
_INABILITY = re.compile(
    r"n't\b|\b(no|not|cannot|unable|sorry|unfortunately|unavailable|unknown|none|nothing|fail\w*|lack\w*)\b"
)


def _sentences(text: str) -> list[str]:
    """In lower case, without closing courtesies."""
    sentences = re.split(r"(?<=[.!?？])\s+|\n", text.lower().replace("’", "'"))
    return [sentence for sentence in sentences if not _COURTESY.search(sentence)]


def _is_question(sentence: str) -> bool:
    return "?" in sentence or "？" in sentence


def asks_for_facts(text: str) -> bool:
    return any(
        _REQUEST.search(sentence) or (_is_question(sentence) and _OPEN_QUESTION.search(sentence))
        for sentence in _sentences(text)
    )


def asks_for_consent(text: str) -> bool:
    """Whether the text holds a question that "yes" would answer."""
    return any(
        (_is_question(sentence) or _OFFER.search(sentence)) and not asks_for_facts(sentence)
        for sentence in _sentences(text)
    )


def admits_inability(text: str) -> bool:
    """Whether the text says that something cannot be done or found, or asks for what is missing."""
    return asks_for_facts(text) or any(_INABILITY.search(_IDIOM.sub("", one)) for one in _sentences(text))
