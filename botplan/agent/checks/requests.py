"""What kind of thing an English request asks for."""

import re

from botplan.agent.checks.verbs import DEEDS
from botplan.core.words import keywords

_QUESTION = re.compile(
    r"(?:^\W*|[.!] )(?:what|who|when|where|why|which|how|is|are|was|were|did|does|do|has|have)\b"
)
_FOR_WORDS = re.compile(
    r"\b(?:write|tell me|explain|describe|translate|summari[sz]e|suggest|recommend|give me|name|list|count"
    r"|story|poem|joke|pretend|rewrite|define)\b"
)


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
