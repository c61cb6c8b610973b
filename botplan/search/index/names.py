"""Finding the titles that a text names."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from botplan.core.words import fold
from botplan.search.terms import is_common, name_words

_LONGEST_NAME = 12  # words


@dataclass(frozen=True)
class Mention:
    name: str
    start: int  # in words
    end: int


def title_key(title: str) -> str:
    return fold(" ".join(name_words(title)))


def short_name(title: str) -> str:
    """A title as a text would name it: "Mercury (planet)" is "mercury"."""
    return title_key(title.rpartition(" (")[0] if title.endswith(")") else title) or title_key(title)


def find_mentions(words: list[str], known: Callable[[Iterable[str]], set[str]]) -> list[Mention]:
    """The longest known names among `words`, without overlaps.

    An encyclopedia has an article on nearly every word, so where a text uses capitals, a name needs one.
    """
    folded = [fold(word) for word in words]
    uses_capitals = any(word[0].isupper() for word in words[1:])
    telling = [not is_common(word) and not (uses_capitals and word[0].islower()) for word in words]

    def may_be_name(start: int, end: int) -> bool:
        if end - start == len(words):
            return True
        if end - start == 1:
            return telling[start] and len(words[start]) > 1 and not words[start].isdigit()
        return any(telling[start:end]) or words[start + 1][0].isupper()  # "The Who", but not "The film"

    spans = [
        Mention(" ".join(folded[start:end]), start, end)
        for start, word in enumerate(words)
        if not (uses_capitals and word[0].islower())
        for end in range(min(len(words), start + _LONGEST_NAME), start, -1)
        if may_be_name(start, end)
    ]
    names = known({span.name for span in spans})
    mentions: list[Mention] = []
    for span in spans:
        if span.name in names and (not mentions or span.start >= mentions[-1].end):
            mentions.append(span)
    return mentions
