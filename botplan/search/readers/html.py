"""Web pages, saved or fetched."""

import codecs
import re
import warnings
from contextlib import suppress
from copy import deepcopy
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.search.documents import Document
from botplan.search.readers.elements import element_text, parse_html
from botplan.search.readers.layout import one_line, span
from botplan.search.readers.raw import guess_encoding, is_utf8, marked_encoding, read_bytes
from botplan.search.readers.sections import is_appendix
from botplan.search.readers.text import file_document

MAX_HTML_BYTES = 20_000_000
MAX_EXTRACTED_ELEMENTS = 20_000  # trafilatura's time grows faster than a page; a larger one is read whole
_SHORTEST_EXTRACT = 250
_DECLARED = re.compile(rb"""<(?:meta|\?xml)[^<>]{0,300}?(?:charset|encoding) ?= ?["']?([\w.:-]+)""", re.I)
# Browsers read these labels as their Windows supersets, and pages rely on it.
_SUPERSETS = {
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "euc_kr": "cp949",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "shift_jis": "cp932",
    "big5": "cp950",
    "tis-620": "cp874",
}
_PAGE_CODECS = ("cp", "iso", "euc", "gb", "big5", "shift", "koi8", "mac", "tis")
_WIKI_FURNITURE = frozenset(
    """reference mw-ref references reflist mw-references-wrap mw-editsection navbox vertical-navbox sidebar
    toc noprint metadata ambox hatnote mw-jump-link catlinks printfooter zim-footer sistersitebox
    mw-cite-backlink""".split()  # noqa: SIM905
)
_KIWIX_FOOTER = re.compile(r"<!--htdig_noindex-->.{0,3000}?<!--/htdig_noindex-->", re.DOTALL)


def read_document(path: Path) -> Document:
    return file_document(path, *_title_and_text(read_bytes(path, MAX_HTML_BYTES), str(path), None))


def document_from_html(data: bytes, source: str, charset: str | None = None) -> Document:
    """A page's main text. `charset` is what its server said, if anything."""
    title, text = _title_and_text(data, source, charset)
    return Document(source, title or source, text, source)


def decode_page(data: bytes, source: str, charset: str | None = None) -> str:
    """Decode as the bytes are marked, else as UTF-8 if they are that, else as declared, else by a guess."""
    if marked := marked_encoding(data):
        return data.decode(marked, errors="replace")
    if b"\0" not in data[:1000] and b"\x1b$" not in data and is_utf8(data):  # ESC $ starts ISO-2022
        return data.decode(errors="replace")
    labels = [charset or "", *(label.decode() for label in _DECLARED.findall(data[:10_000]))]
    declared = [codec for label in labels if (codec := _codec(label))]
    # Servers say ISO-8859-1 by default, and any bytes pass for it.
    for codec in sorted(declared, key=lambda codec: codec == "cp1252"):
        with suppress(UnicodeError):
            return data.decode(codec)
    if encoding := next(iter(declared), None) or guess_encoding(data):
        return data.decode(encoding, errors="replace")
    raise BotplanError(f"{source} is not text in any known encoding.")


def wiki_text(root: Any) -> str | None:
    """The article of a MediaWiki page, whose layout is known; None for any other page."""
    content = root.get_element_by_id("mw-content-text", None)
    if content is None:
        return None
    for element in content.xpath(".//*[@class] | .//h1"):
        if element.tag == "h1" or not _WIKI_FURNITURE.isdisjoint(element.get("class").split()):
            element.drop_tree()
    for heading in content.findall(".//h2"):
        if is_appendix(heading.text_content()):
            _drop_section(heading)
    return element_text(content)


def parse_page(page: str) -> Any:
    return parse_html(_KIWIX_FOOTER.sub("", page, count=1))


def _drop_section(heading: Any) -> None:
    parent = heading.getparent()
    if parent is None:
        return
    start = parent if parent.tag == "summary" or "mw-heading" in parent.get("class", "") else heading
    section = [start]
    for sibling in start.itersiblings():
        if sibling.tag == "h2" or sibling.find(".//h2") is not None:
            break
        section.append(sibling)
    for element in section:
        element.clear()


def _codec(label: str) -> str | None:
    try:
        name = codecs.lookup(label.lower().replace("windows-", "cp").replace("x-sjis", "sjis")).name
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(name, name) if name.startswith(_PAGE_CODECS) else None


def _title_and_text(data: bytes, source: str, charset: str | None) -> tuple[str, str]:
    root = parse_page(decode_page(data, source, charset))
    titles = (one_line(root.xpath(f"string({place})")) for place in ("head/title", ".//h1", ".//title"))
    title = next(filter(None, titles), "")[:300]
    return title, wiki_text(root) or _main_text(root)


def _main_text(root: Any) -> str:
    body = root.find("body")
    whole = "" if body is None else element_text(body)
    size = root.xpath("count(.//*)") + sum(map(span, root.xpath(".//@colspan | .//@rowspan")))
    if len(whole) < 4 * _SHORTEST_EXTRACT or size > MAX_EXTRACTED_ELEMENTS:
        return whole
    warnings.filterwarnings("ignore", "SOCKS support in urllib3")  # about a downloader that is not used
    import trafilatura

    try:
        found = trafilatura.bare_extraction(deepcopy(root), include_comments=False, favor_recall=True)
    except Exception:  # whatever a page does to it, the page's whole text is still of use
        return whole
    main = element_text(found.body) if found else ""
    return main if len(main) >= _SHORTEST_EXTRACT else whole
