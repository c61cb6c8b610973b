"""What a request makes its deed depend on, and whether a result meets that."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from botplan.agent.checks import dates, numbers, units
from botplan.agent.checks.given import scalars
from botplan.agent.relevance import roots
from botplan.core.text import to_json
from botplan.core.transcript import Step
from botplan.core.words import keywords, words

_LONGEST_REQUEST = 2000
_MOST_FIELDS = 60
_IF = r"(?P<word>only if|if|unless|provided(?: that)?|(?:as|so) long as|only when)"
_LEADING = re.compile(
    rf"(?:^|(?<=[.?!;] )|\b(?:and|but),? ){_IF} (?P<test>(?:[^,;]|,\d)+)(?:,| then) (?:then )?(?P<deed>.+)",
    re.I,
)
_TRAILING = re.compile(
    rf",? (?:but )?{_IF} (?P<test>.+?)(?=[.?!;](?:\s|$)|, |,? (?:otherwise|or else)\b|$)", re.I
)
_OTHERWISE = re.compile(r"[,.;]? ?\b(?:otherwise|or else|if not)\b,? (?P<deed>.+)", re.I)
_REFERS_BACK = re.compile(
    r"(?:so|yes|(?:it|they|there|we) (?:is|are|has|have|does|do))|(?P<no>not|no|\w+ \w+n't)", re.I
)
_NO_TEST = re.compile(
    r"(?:you|possible|necessary|need(?:ed| be)|required|that's (?:ok|okay|fine|all right))\b", re.I
)
_ASKING = re.compile(
    r"\b(?:check|see|ask\b.*|know|me|wonder(?:ing)?|out|even|as|what|determine|verify)$", re.I
)
_DICTATING = re.compile(
    r"\b(?:tell|text|email|message|remind|write|reply|let|note)\b.*(?:\bthat\b|\bsay|\bto \w+ |:)", re.I
)
_NEGATION = re.compile(r"\b(?:not|no|never|none|nobody|off|disabled)\b|n't", re.I)
_COMPARISONS: list[tuple[str, Callable[[Any, Any], bool]]] = [
    (r"at least|no (?:less|fewer) than|or (?:more|above|over|higher)|>=", operator.ge),
    (r"at most|no more than|up to|within|or (?:less|fewer|below|under|lower)|<=", operator.le),
    (
        r"(?:less|fewer|lower|colder|cooler|cheaper|shorter|smaller|earlier) than|below|under|before|<",
        operator.lt,
    ),
    (r"(?:more|\w+er|more \w+) than|above|over|exceeds?|after|>", operator.gt),
]
# Words of a request beside words of the fields that they speak of.
_MEASURES = [
    set(roots(keywords(measure)))
    for measure in (
        "cheaper expensive cost costs dollars euros pounds price fare fee rate total",
        "warmer colder hotter cooler degrees temperature temp celsius fahrenheit",
        "left stock remaining quantity count available free amount fewer ml litres liters grams kg",
    )
]


@dataclass(frozen=True)
class Condition:
    test: str
    deed: str
    otherwise: str = ""
    is_inverted: bool = False  # as by "unless"


@dataclass(frozen=True)
class Finding:
    """`holds` is None where code cannot tell. Then `rivals` may give the verdict of each field."""

    holds: bool | None
    evidence: str
    rivals: dict[str, "Finding"] | None = None


def condition_in(request: str) -> Condition | None:
    text = " ".join(request.split())
    masked = re.sub(r'"[^"]*"|“[^”]*”', lambda match: "_" * len(match[0]), text)
    if len(text) > _LONGEST_REQUEST:
        return None
    if match := _LEADING.search(masked):
        start, end = match.span("deed")
    elif match := _TRAILING.search(masked):
        before = masked[: match.start()]
        clauses = [m.end() for m in re.finditer(r"[.?!;] |,? (?:and|then) (?=[a-z])", before)]
        start, end = max(clauses, default=0), match.start()
        is_dictated = match["word"].lower() == "if" and _DICTATING.search(before[start:])
        if is_dictated or _ASKING.search(before):
            return None
    else:
        return None
    test, is_inverted = text[slice(*match.span("test"))], match["word"].lower() == "unless"
    if _NO_TEST.match(test):
        return None
    if back := _REFERS_BACK.fullmatch(test):
        asked = re.split(r"(?<=[.?!;]) ", text[: match.start()].strip())[-1].rstrip(".?!;, ")
        test, is_inverted = re.sub(r"(?i)^.*?\b(?:whether|if) ", "", asked), is_inverted != bool(back["no"])
    other = _OTHERWISE.search(masked, match.end("test"))
    deed = text[start : min(end, other.start()) if other else end]
    otherwise = text[other.start("deed") :] if other else ""
    return Condition(test, deed.strip(" .,"), otherwise.strip(" .,"), is_inverted) if test else None


def finding_for(test: str, step: Step, now: datetime) -> Finding | None:
    """What a step shows about the test; None if it has nothing to go on."""
    fields = dict(zip(range(_MOST_FIELDS), _fields(step.result, ""), strict=False)).values()
    compare = next(
        (op for pattern, op in _COMPARISONS if re.search(rf"(?<!\w)(?:{pattern})(?!\w)", test, re.I)), None
    )
    days = [(name, v) for name, v in fields if isinstance(v, str) and re.match(r"\d{4}-\d\d-\d\d", v)]
    is_negated = bool(_NEGATION.search(re.sub(r"(?i)no (?:more|less|fewer) than", "", test)))
    if step.outcome != "ok":
        return Finding(True, step.observation) if _is_echoed(test, step) and not is_negated else None
    if days and (
        re.search(r"(?i)expired|overdue|out of date", test) or (compare and dates.day_mentions(test, now))
    ):
        limit = next((str(m.days[0]) for m in dates.day_mentions(test, now)), str(now.date()))
        return _pick(
            {n: (compare or operator.lt)(v[:10], limit) != is_negated for n, v in days}, dict(days), test
        )
    if compare and not dates.mentioned_times(test) and (bound := _bound(test, step)) is not None:
        figures = _figures(step, list(fields))
        return _pick({n: compare(v, bound) != is_negated for n, v in figures.items()}, figures, test)
    asked = set(roots(keywords(test)))
    for name, value in fields:
        if isinstance(value, bool) and not asked.isdisjoint(roots(keywords(name or step.tool))):
            return Finding(value != is_negated, f"{_label(name)} is {to_json(value)}")
    return Finding(not is_negated if _is_echoed(test, step) else None, step.observation)


def _is_echoed(test: str, step: Step) -> bool:
    """Whether the result plainly has the test's last own word, as "rain" for "it is raining in Oslo"."""
    told = " ".join(map(str, scalars(step.result))) if step.outcome == "ok" else step.observation
    setting = set(keywords(f"{to_json(step.arguments)} {step.tool} today tomorrow still already yet not"))
    own = [word for word in keywords(test) if word not in setting and word.isalpha()]
    is_plain = not _NEGATION.search(told) and not isinstance(step.result, list)
    return is_plain and len(own) == 1 and any(word.startswith(own[0]) for word in keywords(told))


def _bound(test: str, step: Step) -> float | None:
    """The figure after the comparing words, in the result's unit where that is another."""
    pattern = "|".join(pattern for pattern, _ in _COMPARISONS)
    plain = re.sub(r"\b(?:zero|freezing)\b", "0", numbers.in_digits(test))
    match = re.search(rf"(?<!\w)(?:{pattern}) ?\D{{0,6}}?(?=[-\d])", plain)
    figures = (
        numbers.written_numbers(plain[match.end() :])[:1] if match else numbers.written_numbers(plain)[-1:]
    )
    for quantity in units.quantities(test):
        if figures == [quantity.amount] and (amount := units.in_unit_of(quantity, step.observation)):
            return amount
    return figures[0] if figures else None


def _figures(step: Step, fields: list[tuple[str, Any]]) -> dict[str, float]:
    own = set(scalars(step.arguments))
    if isinstance(step.result, str):
        text = re.sub(r"\d{4}-\d\d-\d\d|\d\d?:\d\d|[A-Za-z]+-?\d+", " ", step.result)
        echoed = numbers.written_numbers(to_json(step.arguments))
        return {f"the figure {n:g}": n for n in numbers.written_numbers(text) if n not in echoed}
    figures = {n: v for n, v in fields if type(v) in (int, float) and "id" not in words(n) and v not in own}
    return figures or ({"the count": len(step.result)} if _is_countable(step.result) else {})


def _is_countable(result: Any) -> bool:
    return isinstance(result, list) and len(result) != 1


def _pick(verdicts: dict[str, bool], values: dict[str, Any], test: str) -> Finding | None:
    """The verdict of the field that the test speaks of, or of all fields if they agree."""
    asked = set(roots(keywords(re.sub(r"[$€£]", " price ", test))))
    implied = asked.union(*(measure for measure in _MEASURES if measure & asked))
    foreign = set().union(*_MEASURES) - implied if implied != asked else set()
    findings = {
        name: Finding(holds, f"{_label(name)} is {values[name]}")
        for name, holds in verdicts.items()
        if foreign.isdisjoint(roots(keywords(name))) or not implied.isdisjoint(roots(keywords(name)))
    }
    for wanted in (asked, implied):
        if named := {name: f for name, f in findings.items() if not wanted.isdisjoint(roots(keywords(name)))}:
            findings = named
            break
    evidence = ", ".join(finding.evidence for finding in list(findings.values())[:4])
    agreed = {finding.holds for finding in findings.values()}
    if len(agreed) > 1:
        return Finding(None, evidence, findings)
    return Finding(agreed.pop(), evidence) if agreed else None


def _fields(data: Any, name: str, depth: int = 0) -> Iterator[tuple[str, Any]]:
    if isinstance(data, dict) and depth < 3:
        for key, value in data.items():
            yield from _fields(value, f"{name} {key}".strip(), depth + 1)
    elif isinstance(data, list) and depth < 3:
        for position, item in enumerate(data, 1):
            yield from _fields(item, f"{name} {position}".strip() if len(data) > 1 else name, depth + 1)
    else:
        yield name, data


def _label(name: str) -> str:
    return " ".join(words(name)) or "the result"
