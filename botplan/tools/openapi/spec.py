"""A spec's documents, and the references between them."""

import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit
from urllib.request import url2pathname

import httpx

from botplan.core.decoding import decode
from botplan.core.errors import BotplanError, ToolError
from botplan.core.files import read_text
from botplan.core.network import web_address
from botplan.core.schema.normalizing import follow_pointer
from botplan.core.text import shorten
from botplan.tools.openapi.parsing import children, parse
from botplan.tools.openapi.transport import exchange, is_same_site

MAX_SPEC_BYTES = 50_000_000  # of all its documents together
MAX_DOCUMENTS = 5_000
_MOST_HOPS = 50
_SUFFIXES = (".json", ".yaml", ".yml")

Node = dict[str, Any]


def as_mapping(value: Any) -> Node:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str:
    return "" if value is None or isinstance(value, dict | list) else str(value).strip()


def is_true(value: Any) -> bool:
    return as_text(value).lower() in ("true", "yes")


class Spec:
    def __init__(self, source: str | os.PathLike[str], timeout_seconds: float = 30) -> None:
        self._timeout_seconds = timeout_seconds
        self._room = MAX_SPEC_BYTES
        self._targets: dict[str, Any] = {}
        self.is_remote = isinstance(source, str) and bool(re.match(r"(?i)\s*https?://", source))
        if self.is_remote:
            url = web_address(str(source))
            self.address, self.label = str(url), _label_of(url)
            root = self._fetch(url)
        else:
            path = Path(source).expanduser()
            self.address, self.label = path.absolute().as_uri(), str(path)
            root = self._read(path)
        self.root = as_mapping(root)
        self._documents: dict[str, Any] = {"": root, self.address: root}
        version = as_text(self.root.get("openapi") or self.root.get("swagger"))
        if not version:
            raise BotplanError(
                f'{self.label} is not an OpenAPI spec: it has no "openapi" or "swagger" field. '
                "Name the spec's JSON or YAML file, not a page that shows it."
            )
        if version.partition(".")[0] not in ("2", "3"):
            raise BotplanError(f"{self.label} is OpenAPI {shorten(version, 20)}. Convert it to 3.1.")
        self.is_swagger = version.startswith("2")

    def follow(self, node: Any) -> Node:
        """The object itself, or the one that it refers to."""
        for _ in range(_MOST_HOPS):
            if not isinstance(node, dict) or not isinstance(node.get("$ref"), str):
                return as_mapping(node)
            beside = {key: value for key, value in node.items() if key != "$ref"}
            target = self.target(node["$ref"])
            node = as_mapping(target) | beside if beside else target
        raise BotplanError("its references go round in a circle.")

    def target(self, reference: str) -> Any:
        if reference not in self._targets:
            document, _, fragment = reference.partition("#")
            node = self._document(document and _join(self.address, document))
            is_anchor = fragment and not fragment.startswith("/")
            node = _anchored(node, fragment) if is_anchor else follow_pointer(node, fragment)
            if node is None:
                raise BotplanError(f"$ref {shorten(reference, 200)!r} points to nothing.")
            self._targets[reference] = node
        return self._targets[reference]

    def _document(self, address: str) -> Any:
        if address not in self._documents:
            try:
                self._documents[address] = _with_absolute_references(self._sibling(address), address)
            except BotplanError as error:
                self._documents[address] = error
        if isinstance(document := self._documents[address], BotplanError):
            raise BotplanError(str(document))
        return document

    def _sibling(self, address: str) -> Any:
        if len(self._documents) > MAX_DOCUMENTS:
            raise BotplanError(f"the spec has more than {MAX_DOCUMENTS:,} files. Bundle it into one.")
        parts = urlsplit(address)
        if self.is_remote:
            if parts.scheme in ("http", "https") and is_same_site(
                web_address(self.address), url := web_address(address)
            ):
                return self._fetch(url)
            rule = "a spec from an address may refer only to its own origin"
        else:
            path = Path(url2pathname(parts.path))
            is_local = parts.scheme == "file" and not parts.netloc and not parts.path.startswith("//")
            if is_local and path.suffix.lower() in _SUFFIXES and "\0" not in str(path):
                return self._read(path)
            rule = "a spec in a file may refer only to local JSON and YAML files"
        raise BotplanError(f"$ref {shorten(address, 200)!r} was not read: {rule}. Bundle the spec.")

    def _read(self, path: Path) -> Any:
        return self._parse(read_text(path, MAX_SPEC_BYTES), str(path))

    def _fetch(self, url: httpx.URL) -> Any:
        request = httpx.Request("GET", url, headers={"Accept": "application/json, application/yaml, */*"})
        try:
            reply = exchange(request, self._timeout_seconds, MAX_SPEC_BYTES)
        except ToolError as error:
            raise BotplanError(f"Cannot fetch {_label_of(url)}: {error}") from None
        if not reply.is_success:
            cause = f"HTTP {reply.status_code}. Check the address, or save the spec as a file."
            raise BotplanError(f"Cannot fetch {_label_of(url)}: {cause}")
        document = self._parse(decode(reply.content, _label_of(url)), _label_of(url))
        if str(url) == self.address:
            self.address = str(reply.url)  # what is relative starts from where a redirect led
        return document

    def _parse(self, text: str, label: str) -> Any:
        self._room -= len(text)
        if self._room < 0:
            raise BotplanError(f"With {label}, the spec is past the limit of {MAX_SPEC_BYTES:,} bytes.")
        return parse(text, label)


def _label_of(url: httpx.URL) -> str:
    """Without the parts where people put keys."""
    return f"{url.scheme}://{url.netloc.decode()}{url.path}"


def _join(base: str, reference: str) -> str:
    try:
        return urljoin(base, reference)
    except ValueError:
        return "invalid:"


def _mappings_in(document: Any) -> list[Node]:
    nodes = [document]
    for node in nodes:
        nodes += [child for child in children(node) if isinstance(child, dict | list)]
    return [node for node in nodes if isinstance(node, dict)]


def _with_absolute_references(document: Any, address: str) -> Any:
    for node in _mappings_in(document):
        if isinstance(node.get("$ref"), str):
            node["$ref"] = _join(address, node["$ref"])
    return document


def _anchored(document: Any, name: str) -> Node | None:
    return next((node for node in _mappings_in(document) if node.get("$anchor") == name), None)
