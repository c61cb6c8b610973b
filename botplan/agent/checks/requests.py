"""What kind of thing an English request asks for."""

import re
from itertools import pairwise

from botplan.agent.checks.verbs import DEEDS, READING
from botplan.core.words import keywords, words

_QUESTION = re.compile(
    r"(?:^\W*|[.!] )(?:what|who|when|where|why|which|how|is|are|was|were|did|does|do|has|have)\b"
)
_FOR_WORDS = re.compile(
    r"\b(?:write|tell me|explain|describe|translate|summari[sz]e|suggest|recommend|give me|name|list|count"
    r"|story|poem|joke|pretend|rewrite|define)\b"
)
_PERSONAL = re.compile(
    r"(?<!do )(?<!can )(?<!could )\b(?:you|your)\b|\bwhat's up\b|\bhow(?:'s| is) it going\b"
)
_THE_CHAT = re.compile(
    r"\b(?:our|this) (?:chat|conversation)\b"
    r"|\b(?:i|we|you) (?:just )?(?:say|said|ask|asked|discuss|discussed)\b"
)
_FOR_FACTS = re.compile(r"[?？]\s*$|^\W*(?:tell me (?:about|wh|how)|explain|describe|define|name)")
_CLAUSE_BREAK = re.compile(
    r"(?:[.?!;,]| (?=and |then ))\s*(?:(?:and|then|also|please),? )*(?<=\s)", re.IGNORECASE
)
_AGAIN = re.compile(
    r"(?i)\bthe same (?:for|but|with|\w+ (?:again|but))|\b(?:repeat|instead|another|once more)\b"
    r"|^(?:finally |lastly )?(?:from|between) .* (?:to|and) "
    r"|^the (?:second|third|fourth|last) (?:one|\w+ (?:has|is|was))"
)
_VERDICTS = dict.fromkeys(["y", "yes", "yes please", "ok", "okay", "go ahead"], True)
_VERDICTS |= dict.fromkeys(["n", "no", "no thanks"], False)
_GREETINGS = set(keywords("hi hello hey thanks bye goodbye cheers"))
_WARMTH = set(keywords("very much lot great perfect many again help today"))
_LONGEST_ANSWER = 8  # keywords
_MAY_ONLY_READ = set(
    keywords("add ask call change download draft execute open print put run share start tell")
)
_UNDOING = DEEDS - set(keywords("start set put"))


def clauses(request: str) -> list[tuple[int, str]]:
    """Its parts that each ask for something, with where they start."""
    found: list[tuple[int, str]] = []
    edges = [(0, 0), *(match.span() for match in _CLAUSE_BREAK.finditer(request)), (len(request), 0)]
    for (_, start), (end, _) in pairwise(edges):
        part = request[start:end]
        opening = keywords(" ".join(part.split()[:2]))[:1]
        if (
            (found and asks_again(part))
            or is_question(part)
            or part.lower().startswith(("give ", "can you", "could you"))
            or {*opening} & (DEEDS | READING)
        ):
            found.append((start, part))
        elif found:
            found[-1] = found[-1][0], request[found[-1][0] : end]
    return found


def leading_verbs(request: str) -> set[str]:
    """The deeds that its clauses open with."""
    return {word for _, clause in clauses(request) for word in keywords(clause)[:1] if word in DEEDS}


def follows_up(request: str) -> bool:
    """Whether it only changes a detail of the request before, as "and tomorrow?" does."""
    is_marked = re.match(
        r"(?i)\W*(?:(?:and )?(?:what|how) about|and (?!what|how|who|when|where)|(?:do the )?same)", request
    )
    return bool(is_marked) and len(keywords(request)) <= 4 and not leading_verbs(request)


def is_a_pleasantry(request: str) -> bool:
    said = set(keywords(request))
    return not said.isdisjoint(_GREETINGS) and said <= _GREETINGS | _WARMTH and "yes" not in words(request)


def verdict_in(answer: str) -> bool | None:
    """A plain yes or no."""
    return _VERDICTS.get(answer.strip(" \n.!").lower())


def asks_again(clause: str) -> bool:
    return bool(_AGAIN.search(clause))


def is_about_the_chat(request: str) -> bool:
    return bool(_THE_CHAT.search(request.lower()))


def asks_for_facts(request: str) -> bool:
    """Whether a reference work could answer it: a question, but not one about the assistant or for a deed."""
    plain, said = request.lower(), keywords(request)
    is_for_a_deed = re.match(r"\W*(?:can|could|would|will) you\b", plain) and not DEEDS.isdisjoint(said[:1])
    is_asking = is_question(request) or _FOR_FACTS.search(plain)
    return bool(said and is_asking and not is_for_a_deed and not _PERSONAL.search(plain))


def is_question(request: str) -> bool:
    return bool(_QUESTION.search(request.lower()))


def only_asks(request: str) -> bool:
    """Whether the request is one question, with no deed in it."""
    is_single = not re.search(r"[.!?;]\s+\S|\b(?:and|then|if)\b", request.lower())
    return is_single and is_question(request) and DEEDS.isdisjoint(keywords(request))


def asks_for_words(request: str) -> bool:
    """Whether the request is a question or asks for a text, rather than for something to be done."""
    return is_question(request) or bool(_FOR_WORDS.search(request.lower()))


def asks_for_a_deed(request: str) -> bool:
    return not asks_for_words(request) and not DEEDS.isdisjoint(keywords(request)[:2])


def asks_for_a_change(request: str) -> bool:
    """Whether it opens with a deed that no read could serve, as one can "add 3 and 4" or "open my notes"."""
    verbs = leading_verbs(request).intersection(keywords(request)[:1]) - _MAY_ONLY_READ
    return (
        asks_for_a_deed(request) and bool(verbs) and not re.search(r"(?i)\binto\b|^\W*\w+ me the\b", request)
    )


def only_gives_a_value(answer: str) -> bool:
    """Whether an answer to a question does just that, rather than call the job off or begin another."""
    said = keywords(answer)
    is_refusing = re.search(r"(?i)\b(?:no|not|never|forget|stop|instead|actually|nevermind)\b|n't|\?", answer)
    return (
        0 < len(said) <= _LONGEST_ANSWER
        and not is_refusing
        and not is_question(answer)
        and _UNDOING.isdisjoint(keywords(answer.split()[0]))
    )
