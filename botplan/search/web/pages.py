"""A page, text or PDF on the web as a document."""

import re
from urllib.parse import unquote, urlsplit

from botplan.core.errors import BotplanError
from botplan.core.secrets import holds_known_secret
from botplan.search.documents import Document
from botplan.search.readers.layout import one_line, unwrap
from botplan.search.web.fetch import HttpReply, fetch

MAX_DOCUMENT_BYTES = 20_000_000
DOCUMENT_SECONDS = 30.0
_HTML_START = re.compile(rb"<(!doctype html|html|head|body|p|div|h1)[\s>]", re.IGNORECASE)
_UNSTATED = ("", "application/octet-stream", "binary/octet-stream")


def fetch_document(url: str, allow_private: bool = False) -> Document:
    if holds_known_secret(url):
        raise BotplanError(
            "The address holds a password or key, so it was not fetched. Give it without that."
        )
    return document_from_reply(fetch(url, allow_private, DOCUMENT_SECONDS, MAX_DOCUMENT_BYTES))


def document_from_reply(reply: HttpReply, first_pages: int | None = None) -> Document:
    from botplan.search.readers.html import decode_page, document_from_html

    address, kind, body = reply.address, reply.media_type, reply.body
    name = one_line(unquote(urlsplit(address).path.rpartition("/")[2])) or address
    if body.startswith(b"%PDF-") or kind == "application/pdf":
        from botplan.search.readers.pdf import pdf_title_and_text

        title, text = pdf_title_and_text(body, address, first_pages)
        document = Document(address, title or name, text, address)
    elif "html" in kind or (kind in _UNSTATED and _HTML_START.search(body[:1000])):
        document = document_from_html(body, address, reply.charset)
    elif kind in _UNSTATED or kind.startswith("text/") or kind.endswith(("json", "xml", "yaml")):
        document = Document(address, name, unwrap(decode_page(body, address, reply.charset)), address)
    else:
        raise BotplanError(f"{address} is {kind}, not a page, text or PDF.")
    if not document.text:
        raise BotplanError(f"{address} holds no text. It may need a browser to run its scripts.")
    return document
