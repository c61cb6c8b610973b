"""Names and descriptions that a small model can tell apart, and read quickly."""

import html
import re
from collections.abc import Iterator, Sequence
from itertools import count, pairwise

from botplan.core.text import printable, shorten
from botplan.core.words import keywords, words
from botplan.tools.openapi.operations import PLACEHOLDER, Operation

_MOST_WORDS = 4  # of a name that needs no second look
_NAME_LENGTH = 60
_DESCRIPTION_LENGTH = 120
_VERB_OF = {"GET": "get", "POST": "create", "PUT": "set", "PATCH": "update", "DELETE": "delete"}
_VERB_OF |= {"HEAD": "check", "OPTIONS": "describe", "TRACE": "trace"}
_VERBS = frozenset(
    """accept activate add approve assign browse calculate cancel change check clear close convert copy create
    delete describe disable discover download edit enable execute export fetch find follow generate get import
    invite list login logout lookup merge modify move pause place publish read reject remove rename replace
    reset restart restore resume retrieve revoke save search send set show skip start stop submit subscribe
    translate unfollow unsubscribe update upload validate verify""".split()  # noqa: SIM905
)
_FILLER = re.compile(r"a|an|the|s|api|rest|controller|json|v\d+|\d")
_MARKUP = (
    (re.compile(r"(?m)^\s*(#+ .*|\|.*|[-=*_]{3,}\s*)$"), ""),
    (re.compile(r"(?i)<(br|/p|/li)\b[^<>]*>"), "\n\n"),
    (re.compile(r"</?[a-zA-Z][^<>]*>"), ""),
    (re.compile(r"!?\[([^\[\]]*)\]\([^()]*\)"), r"\1"),
    (re.compile(r"[`*]+|(?<!\w)_+|_+(?!\w)|(?m:^ *> *)"), ""),
)
_SENTENCE_END = re.compile(r"(?<!e\.g)(?<!i\.e)(?<!etc)[.!?](?=\s|$)|[。！？]|(?=\n\s*\n)")


def without_markup(text: str) -> str:
    text = text[:2000]
    for pattern, replacement in _MARKUP:
        text = pattern.sub(replacement, text)
    return html.unescape(text).strip()


def first_sentence(text: str, length: int) -> str:
    if not text:
        return ""
    plain = without_markup(text)
    end = _SENTENCE_END.search(plain)
    sentence = printable(" ".join(plain[: end.end() if end else None].split()))
    if len(sentence) > length:
        sentence = re.sub(r" \([^()]*\)", "", sentence)
    if len(sentence) > length and " " in sentence[:length]:
        sentence = sentence[:length].rpartition(" ")[0].rstrip(",;:") + "…"
    return shorten(sentence, length)


def description_of(operation: Operation) -> str:
    """A summary of a few words, such as "Get Details", is a heading and says too little."""
    summary, longer = (
        first_sentence(operation.text(k), _DESCRIPTION_LENGTH) for k in ("summary", "description")
    )
    is_heading = len(summary.split()) < 3 or all(w[0].isupper() for w in summary.split() if len(w) > 3)
    says_the_same = not set(keywords(summary)).isdisjoint(keywords(longer))  # and is no side remark
    return longer if not summary or (is_heading and says_the_same) else summary


def names_of(operations: Sequence[Operation]) -> list[str]:
    names: dict[str, None] = {"none": None}  # the planner's own
    for operation in operations:
        candidates = ("_".join(parts)[:_NAME_LENGTH].rstrip("_") for parts in _candidates(operation) if parts)
        first = next(candidates)
        numbered = (f"{first}_{number}" for number in count(2))
        name = next((n for n in (first, *candidates) if n not in names), None)
        names[name or next(n for n in numbered if n not in names)] = None
    return list(names)[1:]


def singular(noun: str) -> str:
    if noun.endswith(("ss", "us", "is", "series", "news")) or not noun.endswith("s"):
        return noun
    if noun.endswith("ies") and not noun.endswith(("movies", "cookies")):
        return noun[:-3] + "y"
    return noun[:-2] if noun.endswith(("sses", "xes", "ches", "shes", "statuses")) else noun[:-1] or noun


def _candidates(operation: Operation) -> Iterator[list[str]]:
    given, from_path = _from_id(operation), _from_path(operation)
    summary = _meaningful(operation.text("summary"))
    if len(given) > _MOST_WORDS and 1 < len(summary) < len(given) and summary[0] in _VERBS:
        yield summary
    yield given
    yield from_path
    if placeholders := PLACEHOLDER.findall(operation.path):
        yield [*from_path, "by", *words(placeholders[-1])]


def _meaningful(text: str) -> list[str]:
    split = re.sub(r"(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", text[:200])
    return [word for word in words(split) if not _FILLER.fullmatch(word)]


def _from_id(operation: Operation) -> list[str]:
    """Nothing if the id was generated from the method and the path."""
    method = operation.method.lower()
    generated_ending = re.sub(r"\W", "_", operation.path) + f"_{method}"
    written = operation.text("operationId").removesuffix(generated_ending)
    parts = _meaningful(re.sub(r"Using[A-Z]+(_\d+)?$", "", written))
    literal = set(_meaningful(PLACEHOLDER.sub(" ", operation.path)))
    if not parts or literal <= set(parts) <= {method, *_meaningful(operation.path)}:
        return []
    at = next((index for index, word in enumerate(parts) if word in _VERBS or word == method), None)
    if at is None:  # it may begin with a verb that is not listed
        is_verb = method != "get" and parts[0] not in _meaningful(operation.path)[:1]
        return parts if is_verb else [_VERB_OF[operation.method], *parts]
    verb, group, rest = parts[at], parts[:at], parts[at + 1 :]
    named = set(map(singular, rest))
    return [verb, *(word for word in group if singular(word) not in named), *rest]


def _from_path(operation: Operation) -> list[str]:
    segments = operation.path.strip("/").split("/")
    parts: list[str] = []
    for segment, following in pairwise([*segments, ""]):
        literal = _meaningful(PLACEHOLDER.sub(" ", segment))
        if literal and (following.startswith("{") or (not following and operation.method == "POST")):
            literal[-1] = singular(literal[-1])
        parts += literal
    verb = _VERB_OF[operation.method]
    if own := next((word for word in parts[-1:] + parts[:1] if word in _VERBS), None):
        if operation.method in ("GET", "POST"):
            parts.remove(own)
            verb = own
    elif verb == "get" and segments[-1].startswith("{") and "details" in words(operation.text("summary")):
        parts.append("details")
    return [verb, *list(dict.fromkeys(parts))[-_MOST_WORDS:]]
