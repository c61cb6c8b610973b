"""What a wiki's templates would show, for the common ones that hold an article's facts.

A dump has no rendered pages. Quantities stay in the unit that the author wrote; they are not converted.
"""

import re
from collections.abc import Callable
from typing import NamedTuple


class TemplateCall(NamedTuple):
    name: str
    values: list[str]
    named: dict[str, str]
    is_block: bool = False  # its fields stand on lines of their own

    def value(self, place: int) -> str:
        return self.values[place] if place < len(self.values) else ""

    def field(self, *names: str) -> str:
        return next((self.named[name] for name in names if self.named.get(name)), "")


def _names(written: str) -> list[str]:
    return [name.strip() for name in written.split(",")]


_NAMED = re.compile(r"\s*+([\w ()-]{1,60}+)\s*+=")
_NUMBER = re.compile(r"[-−+]?[\d.,]++(?:[+/e]\d++)*+")
_MONTHS = _names(
    "January, February, March, April, May, June, July, August, September, October, November, December"
)
_SILENT = re.compile(
    r"""(?:v?cite|citation|sfn|harv|efn|refn|ref\b|rp$|r$|note|ipa|respell|pronunc|audio|flagicon|flagdeco
    |anchor|main\b|see\ also|further|legend|clarify|dead\ link|webarchive|wayback|navbox|sidebar
    |multiple|cn$|fact$|pp-|use\ |update|listen|external\ |redirect|about$|other\ uses|which$|who$
    |when$|dubious|inflation|commons|wikt?i|coord|hs$|sort\ key|clade|chart|bar\ |location\ map|portal
    |color\ box|weather\ box|.*\ icon$|.*\ needed$|.*\ image$|\#|defaultsort|displaytitle)""",
    re.VERBOSE,
)
_PRESENTATION = re.compile(
    r"image|img|logo|photo|caption|\balt\b|size|width|style|colou?r|signature|flag|map|icon|align|\brefs?\b"
    r"|footnote|label|\blink\b|class$|embed|module|upright|\blat[dms]\b|\blong[dms]\b"
)
_FILE_NAME = re.compile(r"\.(?:jpe?g|png|svg|gif|ogg|tiff?)\b", re.IGNORECASE)
_SYMBOLS = {
    **dict.fromkeys(_names("nbsp, spaces, space, thinsp, sp, nnbsp, hsp"), " "),
    **dict.fromkeys(_names("snd, spnd, spaced ndash, spaced en dash"), " – "),
    **dict.fromkeys(_names("ndash, en dash, –"), "–"),
    **dict.fromkeys(_names("mdash, mdashb, em dash, —"), "—"),
    **dict.fromkeys(_names("·, dot, •, middot, bull"), ", "),
    **dict.fromkeys(_names("!, pipe"), "&#124;"),
    **dict.fromkeys(_names("br, break, clear, -"), "\v"),
    **{"=": "&#61;", "'": "&#39;", "'s": "&#39;s", "eqm": "⇌", "pi": "π", "times": "×", "minus": "−"},
}
_RANGES = frozenset(_names("to, and, or, by, x, ×, -, –, +/-, ±, to(-), and(-), to about"))
_UNITS = {
    **{"C": "°C", "F": "°F", "C-change": "°C", "F-change": "°F", "km2": "km²", "m2": "m²", "m3": "m³"},
    **{"km3": "km³", "sqkm": "km²", "sqmi": "square miles", "sqft": "square feet", "cuft": "cubic feet"},
    **{"mi": "miles", "ft": "feet", "in": "inches", "nmi": "nautical miles", "acre": "acres", "kn": "knots"},
    **{"ha": "hectares", "oilbbl": "barrels", "USgal": "US gallons", "LT": "long tons", "ST": "short tons"},
    **{"t": "tonnes", "MT": "tonnes", "PD/sqmi": "per square mile", "PD/km2": "per km²"},
}
_MULTIPLES = {"e3": "thousand", "e6": "million", "e9": "billion", "e12": "trillion"}
_CURRENCIES = {"us$": "US$", "usd": "US$", "gbp": "£", "eur": "€", "euro": "€", "inr": "₹", "jpy": "¥"}


def parse_call(inside: str) -> TemplateCall:
    head, *arguments = inside.split("|")
    name, colon, first = head.strip().partition(":")
    if name.lower() == "template":
        name, colon = first, ""
    if len(name) == 3 and name.isupper() and name.isalpha() and not arguments:
        return TemplateCall("flag", [name], {})  # a country's code
    values, named = [first.strip()] if colon else [], {}
    for argument in arguments:
        if (key := _NAMED.match(argument)) is None:
            values.append(argument.strip(" "))
        elif key[1].strip().isdecimal():
            values.append(argument[key.end() :].strip())
        else:
            named[key[1].strip().lower()] = argument[key.end() :].strip()
    return TemplateCall(name.lower().replace("_", " "), values, named, inside.count("\n") > 3)


def is_infobox(call: TemplateCall) -> bool:
    """Its name differs from wiki to wiki; its shape, many named fields on their own lines, does not."""
    if call.name.startswith("infobox") or call.name.endswith(("taxobox", "speciesbox")):
        return True
    is_known = call.name in _WRITERS or _SILENT.match(call.name)
    return call.is_block and len(call.named) > 5 and not is_known


def record(call: TemplateCall) -> str:
    """A line for each field that states a fact."""
    fields = ((name.replace("_", " "), value) for name, value in call.named.items() if value)
    return "\n".join(
        name.capitalize() + ": " + value.replace("\n", "\v")
        for name, value in fields
        if not _PRESENTATION.search(name) and not _FILE_NAME.search(value)
    )


def expand(call: TemplateCall, before: str, title: str) -> str:
    """The text that a call stands for, given the text just before it."""
    name = call.name
    if name in _WRITERS:
        return _WRITERS[name](call)
    if name in _SYMBOLS:
        return _SYMBOLS[name]
    if name in _CURRENCIES:
        return _CURRENCIES[name] + call.value(0)
    if name.startswith("lang-"):
        return call.value(0)
    if name == "pagename":
        return title
    # An unknown template that stands where a word would holds that word. Notes cling to the word before.
    if before.endswith((" ", "(", '"', "'", "|")) and len(call.values) <= 3 and not _SILENT.match(name):
        return " ".join(call.values)
    return ""


def _convert(call: TemplateCall) -> str:
    values = [value.strip() for value in call.values]
    words, place = values[:1], 1
    while place + 1 < len(values) and values[place] in _RANGES:
        words += [values[place].removesuffix("(-)").replace("-", "to"), values[place + 1]]
        place += 2
    words.append(_unit(call.value(place).strip()))
    if place + 2 < len(values) and _NUMBER.fullmatch(values[place + 1]) and values[place + 2].isalpha():
        words += [values[place + 1], _unit(values[place + 2])]  # 6 ft 4 in
    return " ".join(map(_grouped, words))


def _grouped(number: str) -> str:
    return f"{int(number):,}" if number.isdecimal() and 3 < len(number) < 20 else number


def _unit(code: str) -> str:
    for prefix, word in _MULTIPLES.items():
        if code.startswith(prefix):
            return f"{word} {_UNITS.get(code[len(prefix) :], code[len(prefix) :])}"
    return _UNITS.get(code, code)


def _date(call: TemplateCall) -> str:
    values = call.values or [call.field("year"), call.field("month"), call.field("day")]
    year, month, day = (value.strip() for value in [*values, "", ""][:3])
    if month.isdecimal() and len(month) < 3 and 1 <= int(month) <= 12:
        month = _MONTHS[int(month) - 1]
    return " ".join(filter(None, (day.lstrip("0"), month, year)))


def _as_of(call: TemplateCall) -> str:
    opening = "" if call.field("bare") else "as of " if call.field("lc") else "As of "
    return call.field("alt") or opening + _date(call)


def _fraction(call: TemplateCall) -> str:
    *whole, above, below = call.values if len(call.values) > 1 else ["1", call.value(0)]
    return " ".join([*whole, f"{above}/{below}"])


def _measurement(call: TemplateCall) -> str:
    error = call.value(1) if call.value(1).startswith("(") else f"±{call.value(1)}" if call.value(1) else ""
    power = f"×10^{call.field('e')}" if call.field("e") else ""
    per = f"/{call.field('up', 'upl')}" if call.field("up", "upl") else ""
    return f"{call.value(0)}{error}{power} {call.field('u', 'ul')}{per}".strip()


def _quotation(call: TemplateCall) -> str:
    text, author = call.field("text", "quote") or call.value(0), call.field("author", "sign") or call.value(1)
    return f"\v{text}" + (f" — {author}\v" if author else "\v")


def _glossed(call: TemplateCall) -> str:
    first, *others = [value for value in call.values[:3] if value] or [""]
    return f"{first} ({', '.join(others)})" if others else first


def _marriage(call: TemplateCall) -> str:
    end = f", until {call.value(2)}" if call.value(2) else ""
    return f"{call.value(0)} (married {call.value(1)}{end})" if call.value(1) else call.value(0)


def _work(call: TemplateCall) -> str:
    """A citation outside a footnote is an entry in a list of works."""
    year = call.field("year", "date")
    return call.field("title") + (f" ({year})" if year else "")


_WRITERS: dict[str, Callable[[TemplateCall], str]] = {
    name: writer
    for names, writer in {
        "convert, cvt": _convert,
        "as of": _as_of,
        "frac, sfrac, fraction": _fraction,
        "val": _measurement,
        "quote, blockquote, cquote, quotation, quote box, bquote": _quotation,
        "nihongo": _glossed,
        "marriage": _marriage,
        "cite book": _work,
        """birth date, birth date and age, death date, death date and age, start date, start date and age,
        end date, film date, dts, date, bda, dob, birth-date, death-date""": _date,
        """nowrap, nobr, small, smaller, big, larger, nobold, noitalic, sc, smallcaps, em, strong, var, math,
        mvar, abbr, tooltip, vanchor, ill, interlanguage link, formatnum, nts, flag, flagu, flagcountry, url,
        center, sub, sup, code, keypress, vr, ipa, native name, linktext, bartable, railgauge, lc, uc,
        birth year and age, death year and age""": lambda call: call.value(0),
        """lang, transl, transliteration, script, resize, longitem, sort, color, font color, columns-list,
        rtl-lang""": lambda call: call.value(max(0, len(call.values) - 1)),
        """hlist, ubl, unbulleted list, vunblist, plainlist, plain list, flatlist, collapsible list,
        bulleted list, ordered list""": lambda call: "\v".join(call.values),
        "chem, chem2": lambda call: "".join(call.values),
        "sortname": lambda call: " ".join(call.values[:2]),
        "circa, c.": lambda call: f"c. {call.value(0)}",
        "e": lambda call: f"×10^{call.value(0)}",
        "angbr": lambda call: f"⟨{call.value(0)}⟩",
        "nuclide, nuclide2, simplenuclide, simplenuclide2": lambda call: "-".join(call.values[:2]),
        "uss, hms, ss, rms": lambda call: f"{call.name.upper()} {call.value(0)}",
        "yes, no, won, nom, n/a": lambda call: call.value(0) or call.name.replace("nom", "nominated"),
        "height": lambda call: " ".join(
            f"{call.named[unit]} {unit}" for unit in ("m", "cm", "ft", "in") if call.field(unit)
        ),
    }.items()
    for name in _names(names)
}
