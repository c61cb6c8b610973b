"""Where a request negates an act, asks about it or makes it conditional; and plain yes and no."""

import re
from collections.abc import Iterator
from datetime import datetime
from itertools import pairwise
from typing import Literal, NamedTuple

from babel import Locale

from botplan.core.words import STOP_WORDS
from botplan.language.acts import acts_in, classes_of, kind_of_act, sentences_of, verbs_of
from botplan.language.days import days_in
from botplan.language.lexicon import LANGUAGES, languages_in, tags_of
from botplan.language.numbers import durations_in, numbers_in
from botplan.language.times import times_in
from botplan.language.tokens import LONGEST_TEXT, Token, has, tokens_of

_NO_WORD = re.compile(r"(?<!\S)\S*?[A-Za-z0-9][@./\\_][A-Za-z0-9]\S*")  # an address or a path
_CLEAR_LEAD, _SAMPLE_WORDS = 2, 8


class Doubt(NamedTuple):
    kind: Literal["negation", "question", "condition"]
    clause: str


def clauses(text: str) -> list[str]:
    """The parts of a request: its sentences, split before each further verb or question."""
    parts: list[list[list[Token]]] = []
    for sentence in filter(None, sentences_of(text)):
        starts = [at for at, clause in enumerate(sentence) if verbs_of(clause) or has(clause[:2], "question")]
        parts += [sentence[start:end] for start, end in pairwise([0, *starts[1:], len(sentence)])]
    return [_words(text, part) for part in parts]


def order_in(text: str) -> str:
    """The clauses that order a change, without remarks around them. All of it if one says "them" or "it"."""
    orders = [
        clause for sentence in sentences_of(text) for clause in sentence if classes_of(verbs_of(clause))
    ]
    if not orders or any(has(clause, "pointing") for clause in orders):
        return text
    return ". ".join(text[clause[0].start : clause[-1].end] for clause in orders)


def _words(text: str, part: list[list[Token]]) -> str:
    first = part[0][1] if has(part[0][:-1][:1], "and", "but") else part[0][0]
    return text[first.start : part[-1][-1].end].rstrip(",.!;，。\n ")


def doubts_in(text: str) -> list[Doubt]:
    doubts, previous = [], list[list[Token]]()
    for sentence in (list(_undictated(sentence)) for sentence in sentences_of(text)):
        # After a plain yes, a question is about something else.
        is_request, is_conditional = bool(previous) and has(previous[0][:1], "assent"), False
        for at, clause in enumerate(sentence):
            body = [t for t in clause if "word" in t.tags and not has([t], "filler", "and", "but")]
            acts, is_request = classes_of(verbs_of(clause)), is_request or has(clause, "request")
            # Around a verb that no list has, a negation stands first or last. A leading "No," is none.
            is_bare = has(body[:1] + body[-1:], "negation") and (len(body) > 1 or clause is sentence[-1])
            runs_on = has(body[-1:], "prohibition") or any(has(c[:1], "or") for c in sentence[at : at + 5])
            is_negated = (acts or runs_on) and has(_main_part(clause), "negation", "negated")
            if is_bare or is_negated or has(clause, "retraction"):
                doubts.append(Doubt("negation", _words(text, sentence[at : at + (5 if runs_on else 1)])))
            is_question = has(body[:1], "question") or has(clause, "asks")
            if has(clause, "inquiry") or (acts and is_question and not is_request):
                doubts.append(Doubt("question", _words(text, [clause])))
            if len(body) > 1 and has(body, "condition") and not is_conditional:
                is_conditional, is_apart = True, has(clause[:1], "and") and has(body[:1], "condition")
                scope = sentence[at * is_apart :] if any(map(verbs_of, sentence)) else previous + sentence
                doubts.append(Doubt("condition", _words(text, scope)))
        previous = sentence
    return doubts


def _main_part(clause: list[Token]) -> list[Token]:
    """In "move those that haven't replied", the negation is not about moving."""
    starts = (at for at, token in enumerate(clause) if has([token], "relative_pronoun"))
    return clause[: next((at for at in starts if verbs_of(clause[: at - 1]) and at), len(clause))]


def _undictated(sentence: list[list[Token]]) -> Iterator[list[Token]]:
    """The clauses up to where the words of a message or a note begin."""
    is_writing = False
    for clause in sentence:
        for at, token in enumerate(clause):
            is_writing = is_writing or has([token], "act.send", "act.create", "telling")
            before = clause[max(at - 3, 0) : at]
            is_told = "that" in token.tags and has(before[:-1], "telling") and not has(before, "determiner")
            if is_told or (is_writing and has([token], "dictation", "colon")):
                yield clause[: at + 1]
                return
        yield clause


def is_known(text: str) -> bool:
    """Whether all of the text is read, and enough of its words are in a list. Names count for nothing."""
    prose = _NO_WORD.sub(" ", text[:LONGEST_TEXT])
    said = [token for token in tokens_of(prose) if token.key[:1].isalpha() and "name" not in token.tags]
    known = [bool(tags_of(t.key, languages_in(text)[:1]) or "number" in t.tags) for t in said]
    is_plain = len(known) < 3 and all(token.key.isascii() for token in said)
    is_plain |= len({token.key for token in said if len(token.key) > 2} & STOP_WORDS) > 1  # plainly English
    return len(text) <= LONGEST_TEXT and (is_plain or has(said[:1], "act") or sum(known) >= len(known) / 3)


def verdict_in(text: str) -> bool | None:
    """True for a plain yes, False for a plain no, and None for anything more."""
    said = [token for token in tokens_of(text) if not has([token], "comma", "stop", "dash")]
    for verdict, tags in ((True, ("yes",)), (False, ("no", "retraction"))):
        if has(said, *tags) and all(has([token], *tags, "filler") for token in said):
            return verdict
    return None


def is_question(text: str) -> bool:
    tokens = tokens_of(text)
    return has(tokens, "asks") or has(tokens[:1], "question")


def awaits_an_answer(reply: str) -> bool:
    """A question, or a proposal such as "Please confirm: a table for two"."""
    return is_question(reply) or has(tokens_of(reply), "confirming")


def is_assent(text: str) -> bool:
    """More than an "okay", which can merely open a sentence."""
    return has(tokens_of(text), "assent") and not doubts_in(text)


def only_asks(text: str, now: datetime) -> bool:
    """For information, with no act, reservation or other proposal."""
    tokens = tokens_of(text)
    has_more = has(tokens, "negation", "but", "bound", "ordinal", "condition", "instead") or acts_in(text)
    names_a_value = numbers_in(text) - {1} or days_in(text, now) or times_in(text, now) or durations_in(text)
    is_an_inquiry = is_question(text) or has(tokens, "tell_me") or kind_of_act(text) == "read"
    return is_an_inquiry and not (has_more or names_a_value)


def has_an_alternative(text: str) -> bool:
    """Whether it says what to do when its condition fails."""
    return has(tokens_of(text), "otherwise") or sum(d.kind == "condition" for d in doubts_in(text)) > 1


def is_negative(text: str) -> bool:
    return has(tokens_of(text), "negation")


def foreign_language(text: str) -> str | None:
    """How to name the text's language in a prompt, unless it may be English."""
    codes, is_read = languages_in(text), is_known(text)
    if is_read and "en" in codes:
        return None
    # A wrong name is worse than none, and neighbouring languages share their small words.
    keys = {token.key for token in tokens_of(text) if token.key.isalpha()}
    first, second, *_ = sorted(
        (sum(bool(tags_of(key, (code,))) for key in keys) for code in LANGUAGES), reverse=True
    )
    if is_read and first >= second + _CLEAR_LEAD:
        return Locale(codes[0]).english_name
    return f'the language of "{" ".join(text.split()[:_SAMPLE_WORDS])[:80]}"'
