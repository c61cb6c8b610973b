"""Wiki markup as plain text, in time that grows only with its length.

A dump has millions of pages, and a full parser is several times slower, so this makes its own passes.
"""

import html
import re
from collections.abc import Container, Iterator

from botplan.search.readers.layout import TableCell, span, table_text, tidy
from botplan.search.readers.sections import is_appendix
from botplan.search.readers.templates import expand, is_infobox, parse_call, record

MAX_NESTING = 40
_DROPPED_TAGS = "ref|references|gallery|timeline|imagemap|score|graph|mapframe|templatedata|includeonly|hiero"
_LITERAL_TAGS = ("nowiki", "math", "chem", "ce", "pre", "source", "syntaxhighlight")
_OPAQUE = re.compile(
    rf"<(?:!--|({_DROPPED_TAGS}|{'|'.join(_LITERAL_TAGS)})(?=[\s/>])[^<>]*+>)", re.IGNORECASE
)
_ENDINGS = {
    name: re.compile(rf"</{name}\s*>", re.IGNORECASE) for name in (*_DROPPED_TAGS.split("|"), *_LITERAL_TAGS)
} | {"": re.compile("-->")}
_AS_ENTITIES = {ord(character): f"&#{ord(character)};" for character in "{}[]|<>'=*!"}
_PLAIN_LINK = re.compile(r"\[\[(?:[^\[\]{}|:\n]*+\|)?+([^\[\]{}|:\n]++)\]\]")
_BRACKETS = re.compile(r"(\{\{|\}\}|\[\[|\]\](?!\](?!\])))")
_CLOSES = {"}}": "{{", "]]": "[["}
_NOT_SHOWN = frozenset(("file", "image", "category", "media", "изображение", "картинка", "bild"))
_LANGUAGE = re.compile(r"[a-z]{2,3}(-[a-z]+)*|simple")
_EXTERNAL_LINK = re.compile(r"\[(?:https?:|ftp:)?//[^\s\[\]]*+ ?([^\[\]\n]*+)\]")
_LINE_BREAK = re.compile(r"<(?:/?br|/?li|hr)\b[^<>]*+>", re.IGNORECASE)
_POWER = re.compile(r"<sup>(?=[-−]?\d)")
_TAG = re.compile(r"</?[a-zA-Z][a-zA-Z0-9]*+(?:\s[^<>=]*+=[^<>]*+|\s*+/?)>")
_EMPHASIS = re.compile("''+")
_SWITCH = re.compile("__[A-Z]+__")
_STRAY_MARKUP = ("|", "!", "----")  # a rule, or the rows of a table that a template opened
_CELL_BREAK = re.compile(r"\|\||!!")
_ATTRIBUTES = re.compile(
    r'(?:(?:style|class|v?align|bgcolor|width|rowspan|colspan) ?= ?(?:"[^"]*+"|\S*+) *+)++'
)
_SPAN = re.compile(r"(row|col)span\s*=\s*[\"']?(\d+)", re.IGNORECASE)
# What is left of a bracket whose pronunciations were removed.
_BRACKET_START = re.compile(r"\([ ,;]++")
_BRACKET_END = re.compile(r"[,;] ?\)")
_BREAKS = re.compile(r"\v[\v ,]*+")
_LIST_MARKS = re.compile(r"\n[*#:;]*")


def plain_text(markup: str, namespaces: Container[str] = (), title: str = "") -> str:
    """An article's prose, tables and infoboxes. `namespaces` are the wiki's own, in lower case."""
    text = "".join(_PLAIN_LINK.split(_without_opaque_parts(markup)))
    text, infoboxes = _expanded(text, namespaces, title)
    text = "\n".join(_lines(_inline(text), _inline("\n\n".join(infoboxes))))
    text = tidy(_unescaped(text.replace("\v", "\n")))
    text = _BRACKET_END.sub(")", _BRACKET_START.sub("(", text))
    return text.replace(" ()", "").replace(" ,", ",").replace(" . ", ". ")


def _unescaped(text: str) -> str:
    try:
        return html.unescape(text)
    except ValueError:  # a character number of thousands of digits
        return text


def _without_opaque_parts(markup: str) -> str:
    """Drop comments and footnotes, and shield formulas and code from the later passes."""
    pieces: list[str] = []
    never_closed: set[str] = set()
    position = 0
    while opening := _OPAQUE.search(markup, position):
        pieces.append(markup[position : opening.start()])
        position, name = opening.end(), (opening[1] or "").lower()
        if opening[0].endswith("/>") or name in never_closed or name not in _ENDINGS:
            continue
        if ending := _ENDINGS[name].search(markup, position):
            if name in _LITERAL_TAGS:
                pieces.append(markup[position : ending.start()].translate(_AS_ENTITIES))
            position = ending.end()
        else:
            never_closed.add(name)
    return "".join(pieces) + markup[position:]


def _expanded(text: str, namespaces: Container[str], title: str) -> tuple[str, list[str]]:
    """Replace templates and links from the inside out. Infoboxes are returned apart."""
    first, *rest = _BRACKETS.split(text)
    pieces = [first]
    opened: list[tuple[str, int]] = []
    infoboxes: list[str] = []
    for bracket, following in zip(rest[::2], rest[1::2], strict=True):
        if bracket not in _CLOSES:
            if len(opened) == MAX_NESTING:
                del opened[0]
            opened.append((bracket, len(pieces)))
        else:
            while bracket == "}}" and opened and opened[-1][0] == "[[":
                opened.pop()
            if opened and opened[-1][0] == _CLOSES[bracket]:
                start = opened.pop()[1]
                inside, before = "".join(pieces[start:]), pieces[start - 1]
                del pieces[start:]
                if bracket == "]]":
                    pieces.append(_link(inside, namespaces))
                elif is_infobox(call := parse_call(inside)):
                    infoboxes.append(record(call))
                    pieces.append("")
                else:
                    pieces.append(expand(call, before, title))
        pieces.append(following)
    return "".join(pieces), infoboxes


def _link(inside: str, namespaces: Container[str]) -> str:
    target, _, label = inside.partition("|")
    prefix, colon, _ = target.strip().partition(":")
    if colon and prefix:
        is_other_language = not label and _LANGUAGE.fullmatch(prefix)
        is_special = prefix.lower() in namespaces and (not label.strip() or "." in target)
        if is_other_language or is_special or prefix.lower().strip() in _NOT_SHOWN:
            return ""
    return (label or target.lstrip(":")).replace("|", " ")


def _inline(text: str) -> str:
    """Remove emphasis, tags and addresses. A line break that a table's cell may hold becomes \\v."""
    text = "".join(_EXTERNAL_LINK.split(_EMPHASIS.sub("", text)))
    return _SWITCH.sub("", _TAG.sub("", _POWER.sub("^", _LINE_BREAK.sub("\v", text))))


def _lines(text: str, infoboxes: str) -> Iterator[str]:
    """The lines to keep. Infoboxes follow the introduction; a heading needs something beneath it."""
    lines = iter(text.split("\n"))
    facts = "\n".join(_fact_lines(infoboxes))
    headings: dict[int, str] = {}
    skipped_level = 0
    for line in lines:
        line = line.strip()
        if line.startswith("=") and line.endswith("="):
            level, heading = len(line) - len(line.lstrip("=")), line.strip("= ")
            if not skipped_level or level <= skipped_level:
                skipped_level = level if is_appendix(heading) else 0
                headings = {n: above for n, above in headings.items() if n < level} | {level: heading}
            yield f"\n{facts}\n"
            facts = ""
        elif not skipped_level:
            if line.lstrip(": ").startswith("{|"):
                line = f"\n{_table(lines)}\n"
            elif line.startswith(_STRAY_MARKUP) or (line and not (line := line.lstrip("*#:; "))):
                continue
            if headings and line.strip():
                yield "\n" + "\n".join(headings.values()) + "\n"
                headings = {}
            yield line
    yield f"\n{facts}"


def _fact_lines(infoboxes: str) -> Iterator[str]:
    for line in infoboxes.split("\n"):
        name, _, value = line.partition(": ")
        if value := _on_one_line(value):
            yield f"{name}: {value}"
        elif not line:
            yield ""


def _on_one_line(text: str) -> str:
    if "\n" in text or "\v" in text:
        parts = _BREAKS.split(_LIST_MARKS.sub("\v", text))
        return ", ".join(filter(None, (part.strip(" ,*") for part in parts)))
    return text.strip()


def _table(lines: Iterator[str]) -> str:
    """Consume a table up to its end. The rows of a table within it count as its own."""
    caption, depth = "", 1
    rows: list[list[tuple[str, bool, list[str]]]] = [[]]
    for line in lines:
        line = line.strip()
        if line.startswith(("{|", "|}")):
            depth += 1 if line[0] == "{" else -1
            if not depth:
                break
            rows.append([])
        elif line.startswith("|-"):
            rows.append([])
        elif line.startswith("|+"):
            caption = line[2:].rpartition("|")[2]
        elif line.startswith(("|", "!")):
            for cell in _CELL_BREAK.split(line[1:]):
                attributes, _, content = cell.rpartition("|")
                rows[-1].append((attributes, line[0] == "!", [content]))
        elif rows[-1]:
            rows[-1][-1][2].append(line)
        if line.startswith("==") and line.endswith("=="):  # a template closed the table
            break
    return f"{caption}\n{table_text([_cell(*cell) for cell in row] for row in rows if row)}"


def _cell(attributes: str, is_heading: bool, lines: list[str]) -> TableCell:
    text = _on_one_line("\n".join(lines).replace("&nbsp;", " "))
    if styled := _ATTRIBUTES.match(text):  # a template supplied the bar that should end them
        attributes, text = attributes + styled[0], text[styled.end() :]
    spans = {kind.lower(): span(number) for kind, number in _SPAN.findall(attributes)} if attributes else {}
    return TableCell(text, is_heading, spans.get("row", 1), spans.get("col", 1))
