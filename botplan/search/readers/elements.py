"""The text of a tree of HTML elements, or of the similar tree that trafilatura extracts."""

import re
from collections.abc import Mapping
from typing import Any

from lxml import etree, html

from botplan.search.readers.layout import TableCell, office_table_text, one_line, span, table_text, tidy
from botplan.search.readers.marks import RAISED, STRUCK, starts_with_figure

_UNSEEN = frozenset(
    "script style template svg nav iframe object select button title annotation annotation-xml".split()  # noqa: SIM905
)
_PARAGRAPHS = frozenset(
    """p h1 h2 h3 h4 h5 h6 head ul ol dl list blockquote quote pre section article header footer aside main
    figure details hr""".split()  # noqa: SIM905
)
_LINES = frozenset("div li item dt dd br lb tr td th summary figcaption caption address".split())  # noqa: SIM905
_SPACE = re.compile(r"\s+")
_HIDDEN = re.compile(r"display: ?none")
_XML_DECLARATION = re.compile(r"\A\s*<\?xml[^>]*>")
_NESTING_TAG = re.compile(r"</?(?!(?:script|style|title|head|body)\b)([a-z][\w:-]*+)[^<>]*+>", re.IGNORECASE)
_LINE_BREAKS = re.compile(r"[,;]? ?\n+")
_LONGEST_DATA_CELL = 1500
_CLASS_SELECTOR = re.compile(r"\w*\.([\w-]+)")
_STRUCK_STYLE = "line-through"
_RAISED_STYLE = re.compile(r"vertical-align: ?super|(?<![\w-])top: ?-")


def parse_html(text: str, styles: Mapping[str, str] = {}) -> Any:
    """The page's root, without comments, and with marks for struck text and raised figures.

    No entity that a page declares is expanded.
    """
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, collect_ids=False)
    text = _XML_DECLARATION.sub("", text)
    try:
        root = html.document_fromstring(text.encode(errors="replace"), parser)
        # The parser gives up at 256 levels, which a page reaches by leaving its tags open.
        if any("depth" in error.message for error in parser.error_log):
            root = html.document_fromstring(
                _NESTING_TAG.sub(_flattened, text).encode(errors="replace"), parser
            )
    except etree.ParserError:
        return html.Element("html")
    _mark(root, {**styles, **styles_by_class("".join(root.xpath(".//style/text()")))})
    return root


def styles_by_class(sheet: str) -> dict[str, str]:
    """The declarations of a style sheet's rules for a single class, where they change the meaning."""
    rules = (rule.rpartition("{") for rule in sheet.split("}"))
    return {
        match[1]: declarations
        for selectors, _, declarations in rules
        if _STRUCK_STYLE in declarations or _RAISED_STYLE.search(declarations)
        for selector in selectors.split(",")
        if (match := _CLASS_SELECTOR.fullmatch(selector.strip()))
    }


def _mark(root: Any, styles: Mapping[str, str]) -> None:
    """In the text itself, since trafilatura drops the tags."""
    styled = " | .//*[@class]" if styles else ""
    for element in root.xpath(f".//s | .//del | .//strike | .//sup | .//*[@style]{styled}"):
        classes = element.get("class", "").split()
        style = ";".join([element.get("style", ""), *(styles.get(name, "") for name in classes)])
        if element.tag in ("s", "del", "strike") or _STRUCK_STYLE in style:
            if element.text_content().strip():
                element.text = STRUCK + (element.text or "")
                if len(element):
                    element[-1].tail = (element[-1].tail or "") + STRUCK
                else:
                    element.text += STRUCK
        elif (
            element.tag == "sup" or (element.tag in ("span", "a") and _RAISED_STYLE.search(style))
        ) and starts_with_figure(element.text_content()):
            element.text = RAISED + (element.text or "")
        if element.tag in ("s", "del", "strike"):
            element.tag = "span"


def _flattened(tag: re.Match[str]) -> str:
    return "<br>" if tag[1].lower() in _PARAGRAPHS | _LINES else ""


def element_text(root: Any) -> str:
    pieces: list[str] = []
    _collect(root, pieces, keep_lines=False)
    # \v stands for a line's end, so that several in a row do not read as the end of a paragraph.
    return tidy(re.sub(r"\v[\v ]*", "\n", "".join(pieces)))


def _collect(element: Any, pieces: list[str], keep_lines: bool) -> None:
    tag = element.tag
    if not isinstance(tag, str) or tag in _UNSEEN:
        return
    if tag == "math":
        pieces.append(_formula(element))
    elif _HIDDEN.search(element.get("style", "")):
        pieces.extend(_formula(formula) for formula in element.iter("math"))  # Wikipedia shows a picture
    elif tag == "table":
        pieces.append(f"\n\n{_table(element)}\n\n")
    else:
        edge = "\n\n" if tag in _PARAGRAPHS else "\v" if tag in _LINES else ""
        keep_lines = keep_lines or tag in ("pre", "code")
        pieces.append(edge)
        if element.text:
            pieces.append(element.text if keep_lines else _SPACE.sub(" ", element.text))
        for child in element:
            _collect(child, pieces, keep_lines)
            if child.tail:
                pieces.append(child.tail if keep_lines else _SPACE.sub(" ", child.tail))
        pieces.append(edge)


def _formula(element: Any) -> str:
    tex: str = element.get("alttext") or "".join(element.itertext())
    return one_line(tex[14:-1] if tex.startswith("{\\displaystyle") else tex)


def _table(table: Any) -> str:
    rows = [
        [_cell(cell) for cell in row if cell.tag in ("td", "th", "cell")]
        for row in table.xpath("./tr | ./row | ./thead/tr | ./tbody/tr | ./tfoot/tr | ./form/tr")
    ]
    if not rows:
        return "\n".join(element_text(child) for child in table)
    if any(len(cell.text) > _LONGEST_DATA_CELL for row in rows for cell in row):  # it lays out the page
        return "\n\n".join(cell.text for row in rows for cell in row)
    captions = [element_text(caption) for caption in table.findall("caption")]
    flat = [[cell._replace(text=_LINE_BREAKS.sub(", ", cell.text)) for cell in row] for row in rows]
    # Without its columns' names, a row with an empty cell would put its values in the wrong ones.
    is_bare = all(cell.text for cell in rows[0]) and not any(cell.is_heading for row in rows for cell in row)
    has_gap = any(not cell.text for row in rows for cell in row[:-1])
    return "\n".join([*captions, office_table_text(flat, False) if is_bare and has_gap else table_text(flat)])


def _cell(cell: Any) -> TableCell:
    is_heading = cell.tag == "th" or cell.get("role") == "head"
    return TableCell(element_text(cell), is_heading, span(cell.get("rowspan")), span(cell.get("colspan")))
