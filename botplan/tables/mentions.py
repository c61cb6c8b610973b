"""Which names and values a request speaks of, judged by spelling alone so that any language will do."""

import re
from collections.abc import Iterable

from botplan.core.text import well_formed
from botplan.core.words import fold, words
from botplan.language import durations_in, may_pick_by_time

_ROOT = 5  # words that begin alike, as "directed" and "Director" do, count as related
_SHORTEST = 3
_MOST = 24
_ISO_DAY = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}")


class Mentions:
    def __init__(self, request: str) -> None:
        request = well_formed(request)
        self.text = fold(request)
        self._words = set(words(request))
        self._roots = {_root(word) for word in words(request)}
        self._forms = {form for word in words(request) for form in _forms(word)}
        said = [word for word in re.findall(r"\w+", self.text) if _SHORTEST <= len(word) <= 40]
        self.words = sorted(dict.fromkeys(said), key=len, reverse=True)[:_MOST]
        self.codes = _distinct(
            code for code in re.findall(r"\w[\w@.:-]*\w|\w", request) if re.search(r"[\d@]", code)
        )
        self.numbers = _distinct(
            reading
            for figure in re.findall(r"[0-9]+(?:[.,][0-9]+)*", _ISO_DAY.sub(" ", request))
            for reading in (figure.replace(",", ""), figure.replace(".", "").replace(",", "."))
            if re.fullmatch(r"[0-9]{1,15}(?:\.[0-9]{1,6})?", reading)
        )
        self.has_time = may_pick_by_time(request)
        self.lengths = durations_in(request)
        self.has_year = bool(re.search(r"(?<![0-9])(?:19|20)[0-9]{2}(?![0-9])", request))
        # What is quoted, or has a capital within a sentence.
        runs = re.findall(r"(?<=[^\s.!?] )[^\W\da-z]\w*(?: [^\W\da-z]\w*)*", request)
        quotes = re.findall(r"""(?<!\w)["'“«]([^"'”»\n]{1,60})["'”»]""", request)
        self.names = _distinct([*quotes, *(run for run in runs if run[0].isupper() and len(run) > 1)])

    def has_all(self, text: str) -> bool:
        return bool(own := words(text)) and all(map(self._has, own))

    def has_any(self, text: str) -> bool:
        return any(map(self._has, words(text)))

    def has_word(self, word: str = "") -> bool:
        return word in self._words

    def _has(self, word: str) -> bool:
        return _root(word) in self._forms or not self._roots.isdisjoint(_forms(word))


def _root(word: str) -> str:
    return word[:_ROOT] if word.isalpha() else word


def _forms(word: str) -> tuple[str, str]:
    """With and without a last letter, which is often an ending."""
    return _root(word), _root(word[:-1] if word.isalpha() and len(word) > _SHORTEST else word)


def _distinct(texts: Iterable[str]) -> list[str]:
    return [text for text in dict.fromkeys(texts) if len(text) <= 60 and text.isprintable()][:_MOST]
