"""The acts that a request, a reply or a tool's name speaks of."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Literal

from botplan.core.words import words
from botplan.language.tokens import Token, has, matches, tokens_of

_IRREVERSIBLE = {"delete", "send", "pay", "call"}
_OPENERS = ("act", "negation", "question", "request", "condition", "doer")
_NOT_DONE = ("negation", "no", "modal", "condition", "refusal", "negated", "other")
_LONGEST_LEAD = 5  # words, among which a request's verb stands
_NO_NEWS = "asks | back_then | past by name"
QUOTATION = re.compile(r'["“„«「`][^"“”„«»「」`]*["”“»」`]|' r"(?<!\w)['‘](?:[^'‘’\n]|\b['’]\b)+['’](?!\w)")


def sentences_of(text: str) -> Iterator[list[list[Token]]]:
    """Each sentence as its clauses. A quotation is one word of no class."""
    tokens = tokens_of(QUOTATION.sub(lambda quote: "x" * len(quote[0]), text))
    sentence: list[list[Token]] = [[]]
    for at, token in enumerate(tokens):
        if has([token], "and", "but") and has(tokens[at + 1 : at + 3], *_OPENERS):
            sentence.append([])
        sentence[-1].append(token)
        is_ordinal = "nth" in token.tags and has(tokens[at - 1 : at], "day", "dotted")
        if (has([token], "stop", "asks") and not is_ordinal) or token is tokens[-1]:
            yield [clause for clause in sentence if has(clause, "word")]
            sentence = [[]]
        elif "comma" in token.tags:
            sentence.append([])


def verbs_of(clause: Sequence[Token]) -> list[Token]:
    """A word that is also a noun is one after a determiner or another verb: "delete email"."""
    verbs: list[Token] = []
    for at, token in enumerate(clause):
        before = clause[max(at - 2, 0) : at]
        is_noun = "noun" in token.tags and (verbs or has(before, "determiner"))
        is_verb = has(before[-1:], "infinitive", "or") or not (is_noun or has(before[-1:], "determiner"))
        if "act" in token.tags and is_verb:
            verbs.append(token)
    return verbs


def classes_of(verbs: Sequence[Token]) -> frozenset[str]:
    return frozenset(tag[4:] for verb in verbs for tag in verb.tags if tag.startswith("act.")) - {"read"}


def _clauses(text: str) -> list[list[Token]]:
    split = text if " " in text.strip() else "_".join(words(text)) + "_"
    return [clause for sentence in sentences_of(split) for clause in sentence]


@lru_cache(maxsize=128)
def acts_in(text: str) -> frozenset[str]:
    """The classes of the verbs that change something, in a text or a tool's name."""
    return classes_of([verb for clause in _clauses(text) for verb in verbs_of(clause)])


def past_acts_in(text: str) -> frozenset[str]:
    """Those that it reports, as a status "cancelled" does and a title "Cancel the order" does not."""
    return classes_of([token for token in tokens_of(text.replace("_", " ")) if "past" in token.tags])


@lru_cache(maxsize=128)
def kind_of_act(name: str) -> Literal["read", "write", "irreversible"] | None:
    """By the first verb, and any that is joined to it. The "email" of email_search is none."""
    leading = []
    for clause in _clauses(re.split(r"\.\s|\n", name.strip()[:200])[0]):
        verbs = verbs_of(clause[has(clause[:1], "thing") and has(clause[1:2], "act", "result") :])[:1]
        is_object = has(verbs, "thing", "result") and verbs == clause[1:][-1:] and not has(clause, "and")
        leading += [] if is_object else verbs
    if not leading and " " in name and has(tokens_of(name[:200])[:1], "giving"):
        return "read"
    classes = classes_of(leading)
    return "irreversible" if classes & _IRREVERSIBLE else "write" if classes else "read" if leading else None


@lru_cache(maxsize=128)
def is_a_verb(word: str) -> bool:
    """Whether the word or stem says only what is done. "Order" is also a thing that it is done to."""
    tokens = tokens_of(word)
    return has(tokens, "vague") or (has(tokens, "act") and not has(tokens, "noun"))


def claims_in(sentence: str) -> frozenset[str]:
    """The classes of act that the assistant says were done, by itself or in the passive."""
    done: list[Token] = []
    for parts in sentences_of(sentence):
        for clause in [] if parts and has(parts[0][:1], "condition") else parts:
            verbs = verbs_of(clause[has(clause[:1], "thing") and has(clause[1:2], "past") :])  # "Email sent"
            for verb in [] if any(matches(_NO_NEWS, clause)) else verbs[:1]:
                said = [token for token in clause if token.start <= verb.start]
                is_terse = len(said) == 1 or (len(said) == 2 and not has(clause[2:], "word"))
                is_own = has(said, "doer") or is_terse or (has(parts[0], "doer") and has(said[-2:], "and"))
                if is_own and ("past" in verb.tags or has(said, "done")) and not has(said, *_NOT_DONE):
                    done.append(verb)
    return classes_of(done)


def speaks_of_memory(text: str, is_order: bool = False) -> bool:
    """Of remembering or forgetting. An order has that word among its first, and asks nothing."""
    said = [clause for clause in _clauses(text)[:2] if not has(clause, "asks") or has(clause, "request")]
    clauses = [clause[:4] for clause in said] if is_order else _clauses(text)
    return any(has(clause, "memory") and not has(clause, "retraction", "refusal") for clause in clauses)


def asks_for_a_text(text: str) -> bool:
    """As "Translate this: …" does. "Write to Ada" and "Write it and send it" ask for more."""
    order = re.split(r"[:：\n]", QUOTATION.sub(" ", text[:300]))[0]
    tokens = tokens_of(order)
    verbs = [at for at, token in enumerate(tokens[:_LONGEST_LEAD]) if "composing" in token.tags]
    is_to_someone = any(has(tokens[at + 1 : at + 2], "infinitive") for at in verbs)
    return bool(verbs) and not (is_to_someone or any(classes_of(verbs_of(c)) for c in _clauses(order)[1:]))


def asks_for_repetition(text: str) -> bool:
    return has(tokens_of(text), "repetition")


def is_refusal(text: str) -> bool:
    return any(has(clause, "refusal") for clause in _clauses(text))
