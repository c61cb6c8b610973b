"""Each language's word classes, from its file under words/ and from Unicode's CLDR."""

import re
import tomllib
from collections.abc import Iterator
from decimal import Decimal
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from babel import Locale

from botplan.core.words import fold, stem

Tags = dict[str, Any]  # the classes that a word is in, each with the word's value there

FOLDER = Path(__file__).with_name("words")
LANGUAGES = ("en", *sorted({path.stem for path in FOLDER.glob("*.toml")} - {"en"}))
_SHARED = {"currency", "country", "zone"}  # no sign of a language
PIECE = re.compile(
    r"\d{1,4}([./-])\d\d?\1\d{1,4}(?!\d)|\d\d?/\d\d?(?![\d/])|\d\d?(?:[:：]\d\d){1,2}(?!\d)"
    r"|\d{1,3}(?:[ \xa0\u202f]\d{3}){1,6}(?![\d-])(?:[.,]\d+)?|\d+(?:[.,'’]\d+)*"
    r"|[\u3040-\u9fff]|[^\W\d_\u3040-\u9fff]+|[^\s'’_]|\n"
)


def key_of(phrase: str) -> str:
    return " ".join(fold(piece[0]) for piece in PIECE.finditer(phrase))


@cache
def lexicon(language: str) -> dict[str, Tags]:
    entries: dict[str, Tags] = {}
    for tag, value, phrase in _entries(language):
        key = fold(phrase) if "*" in phrase else key_of(phrase)
        tags = {tag: value, f"act.{value}": value} if tag == "act" else {tag: value}
        for form in [key, "~" + stem(key)] if language == "en" and tag in ("act", "noun") else [key]:
            entries.setdefault(form, {}).update(tags)
    return entries


def _entries(language: str) -> Iterator[tuple[str, Any, str]]:
    data = Locale(language)._data  # Babel has no public name for "yesterday" or "next week"
    for tag, names in (("month", data["months"]["format"]), ("weekday", data["days"]["format"])):
        yield from ((tag, number, name) for number, name in names["wide"].items())
        yield from ((f"short_{tag}", n, name.rstrip(".")) for n, name in names["abbreviated"].items())
    for unit in ("second", "minute", "hour", "day", "week", "month", "year"):
        for name in map(data["unit_patterns"][f"duration-{unit}"]["long"].get, ("one", "other")):
            yield "unit", f"{unit}s", (name or "").replace("{0}", "")
    for unit in ("day", "week", "month", "year"):
        for steps, name in data["date_fields"][unit]["relative"].items():
            yield ("today", steps, name) if unit == "day" else ("relative", (f"{unit}s", steps), name)
    for tag, entry in tomllib.loads((FOLDER / f"{language}.toml").read_text(encoding="utf-8")).items():
        for name, phrases in entry.items() if isinstance(entry, dict) else [("", entry)]:
            yield from ((tag, Decimal(name) if name[-1:].isdigit() else name, p) for p in phrases.split())


def tags_of(key: str, languages: tuple[str, ...]) -> Tags:
    """The classes of a word or phrase, in the first of the languages that has it."""
    if any(map(str.isdigit, key)):  # such keys seldom recur, and would crowd the words out of the caches
        return next((entries[key] for entries in map(lexicon, languages) if key in entries), {})
    return _look_up(key, languages)


@lru_cache(maxsize=8192)
def _look_up(key: str, languages: tuple[str, ...]) -> Tags:
    cuts = range(2, len(key) + 1) if key.isalpha() and len(key) < 30 else ()
    forms = [*(f"*{key[at:]}" for at in cuts), "~" + stem(key), *(f"{key[:at]}*" for at in cuts), key]
    for entries in map(lexicon, languages):
        tags = {tag: value for form in forms if form in entries for tag, value in entries[form].items()}
        if any(form in entries for form in forms[len(cuts) :]):  # an ending alone makes no word
            return tags
    return {}


@lru_cache(maxsize=128)
def languages_in(text: str) -> tuple[str, ...]:
    """The languages that know most of the text's words, and any that knows three others."""
    sample = set(filter(str.isalpha, key_of(text[:1000] + " " + text[-500:]).split()))
    known = {code: {key for key in sample if tags_of(key, (code,)).keys() - _SHARED} for code in LANGUAGES}
    if known["en"] and "_" in text and " " not in text:  # a tool's name
        return ("en",)
    most = max(known.values(), key=len)
    best = [code for code in LANGUAGES if len(known[code]) == len(most)]
    return (*best, *(code for code in LANGUAGES if code not in best and len(known[code] - most) > 2))
