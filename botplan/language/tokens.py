"""A text as tagged words, and patterns over their tags that hold for every language."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import chain
from typing import Any, NamedTuple

import regex

from botplan.core.words import fold
from botplan.language.lexicon import PIECE, Tags, languages_in, tags_of
from botplan.language.numerals import digit_tags, roles_of, spelled_numbers

LONGEST_TEXT = 20_000
_MARKS = {"+": "plus", "%": "percent", ",": "comma", ":": "colon", "?": "asks", "(": "bracket", "¿": "mark"}
_MARKS |= dict.fromkeys(".!;。\n", "stop") | dict.fromkeys("-–−—", "dash")
_HYPHEN = regex.compile(r"(?<=\p{L})-\p{L}")
_JOINT = regex.compile(r"(?<=\p{L})[-./]\d|(?<=\d)[-./]\p{L}")  # as in 11-Mar-2027
_ONE_WORD = r"(?:(?=[ ]\\S*?~\g<0>~)(?P<\g<0>>[ ]\\S++))"

Found = defaultdict[str, list[Any]]  # for each tag in a pattern, the values of the words that it matched


class Token(NamedTuple):
    start: int
    end: int
    key: str  # folded; empty where a pattern made one token of several
    tags: Tags


@lru_cache(maxsize=128)
def tokens_of(text: str) -> tuple[Token, ...]:
    """Of a text past the limit, the beginning and the end, where a request stands around pasted matter."""
    half, languages = LONGEST_TEXT // 2, languages_in(text)
    parts = [(0, len(text))] if len(text) <= LONGEST_TEXT else [(0, half), (len(text) - half, len(text))]
    pieces = [piece for part in parts for piece in PIECE.finditer(text, *part)]
    keys = [fold(piece[0]) for piece in pieces]
    spelled = spelled_numbers([piece[0] for piece in pieces], languages)
    tokens, at = [], 0
    while at < len(keys):
        end, tags = spelled.get(at) or (at + 1, digit_tags(keys[at], languages))
        for last in range(min(at + 5, len(keys)), end - 1, -1):  # the longest phrase wins
            is_torn = last > at + 1 and _HYPHEN.match(text, pieces[last - 1].end())  # "next year-end review"
            if not is_torn and (listed := tags_of(" ".join(keys[at:last]), languages)):
                end, tags = last, listed | tags if last == end else listed
                break
        key, start, stop = " ".join(keys[at:end]), pieces[at].start(), pieces[end - 1].end()
        kind = "mark" if key == "." and text[stop : stop + 1].isalnum() else _MARKS.get(key, "word")
        name = {"hyphen": key} if _HYPHEN.match(text, start) else {}
        name |= {"joint": key} if _JOINT.match(text, start) else {}
        name |= {"name": key} if at and not tags and text[start].isupper() else {}
        tokens.append(Token(start, stop, key, tags | roles_of(tags) | name | {kind: key}))
        at = end
    return tuple(tokens)


def has(tokens: Sequence[Token], *tags: str) -> bool:
    return any(tag in token.tags for token in tokens for tag in tags)


def matches(pattern: str, tokens: Sequence[Token]) -> Iterator[tuple[int, int, Found]]:
    """A pattern is a regular expression in which a tag's name stands for one word with that tag."""
    cells = [f" ~{'~'.join(token.tags)}~" for token in tokens]
    compiled, done = regex.compile(re.sub("[a-z_]+", _ONE_WORD, pattern), regex.VERBOSE), 0
    for at in range(len(tokens)):  # a window of words, since a search of all takes quadratic time
        before, ahead = "".join(cells[max(at - 4, 0) : at]), "".join(cells[at : at + 16])
        if at >= done and (match := compiled.match(before + ahead, len(before))):
            spots = {tag: match.starts(tag) for tag in compiled.groupindex}
            word = {i: tokens[max(at - 4, 0) + match.string.count(" ", 0, i)] for i in chain(*spots.values())}
            done = at + match[0].count(" ")
            yield at, done, defaultdict(list, {t: [word[i].tags[t] for i in spots[t]] for t in spots})


def rewrite(tokens: Sequence[Token], pattern: str, tag: str, read: Callable[[Found], Any]) -> list[Token]:
    """Makes one token of each match that has a reading, for later patterns to build on."""
    result, done = list[Token](), 0
    for start, end, found in matches(pattern, tokens):
        with suppress(ValueError, ArithmeticError):  # a day or an hour that does not exist
            if value := read(found):
                merged = Token(tokens[start].start, tokens[end - 1].end, "", {tag: value})
                result += [*tokens[done:start], merged]
                done = end
    return [*result, *tokens[done:]]
