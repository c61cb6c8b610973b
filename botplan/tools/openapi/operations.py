"""The operations of OpenAPI 2.0 and 3, in one form."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import urljoin, urlsplit

from botplan.core.errors import BotplanError
from botplan.tools.openapi.spec import Node, Spec, as_list, as_mapping, as_text, is_true

JSON, FORM, MULTIPART = "application/json", "application/x-www-form-urlencoded", "multipart/form-data"
PLACEHOLDER = re.compile(r"\{([^{}]+)\}")
# {+name}, {name+}, {name*} and {name=projects/*} stand for several segments of a path.
_SPANNING = re.compile(r"\{\+([^{}]+)\}|\{([^{}=]+)(?:[+*]|=[^{}]*)\}")
_SPANNING_FLAGS = ("allowReserved", "x-ms-skip-url-encoding", "x-multi-segment")
_RESOURCE_NAME = re.compile(r"(?<![\w/.-])\w+/(\{\w+\}|\*)")  # such as projects/{project}
_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace")
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}


@dataclass(frozen=True)
class Parameter:
    name: str
    place: str  # path, query, header, cookie; "field" of the body; or the whole "body"
    schema: Any = field(default_factory=dict)
    required: bool = False
    description: str = ""
    style: str = "form"  # "json": the value is written as JSON
    explode: bool = True
    deprecated: bool = False
    keeps_slashes: bool = False


@dataclass(frozen=True)
class Body:
    media_type: str
    schema: Any
    required: bool
    encoding: Node = field(default_factory=dict)


def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower().endswith(("/json", "+json"))


def styled(name: str, place: str, written: Node, **details: Any) -> Parameter:
    """`written` may say how the value is to be spelled, in the words of either version."""
    style = as_text(written.get("style")) or ("simple" if place in ("path", "header") else "form")
    explode = is_true(written["explode"]) if "explode" in written else style == "form"
    if collection := as_text(written.get("collectionFormat")):
        style, explode = _COLLECTION_STYLES.get(collection, style), collection == "multi"
    return Parameter(name, place, style=style, explode=explode, **details)


@dataclass(frozen=True, eq=False)
class Operation:
    spec: Spec
    method: str
    path: str
    node: Node
    shared: Node  # the path item
    spanning: tuple[str, ...] = ()  # the placeholders that the path marks as several segments

    @property
    def label(self) -> str:
        return f"{self.method} {self.path}"

    def text(self, key: str) -> str:
        return as_text(self.node.get(key) or self.shared.get(key))

    @property
    def tags(self) -> list[str]:
        return [as_text(tag) for tag in as_list(self.node.get("tags"))]

    @cached_property
    def _declared(self) -> list[Node]:
        listed = [*as_list(self.shared.get("parameters")), *as_list(self.node.get("parameters"))]
        declared = {}
        for written in map(self.spec.follow, listed):
            name, place = as_text(written.get("name")), as_text(written.get("in")).lower()
            if not name or place not in ("path", "query", "header", "cookie", "body", "formdata"):
                raise BotplanError('a parameter lacks its "name", or a valid "in".')
            declared[name.lower() if place == "header" else name, place] = written | {
                "name": name,
                "in": place,
            }
        return list(declared.values())

    def parameters(self) -> list[Parameter]:
        in_path = {
            name: Parameter(name, "path", {"type": "string"}, True, keeps_slashes=name in self.spanning)
            for name in PLACEHOLDER.findall(self.path)
        }
        others = []
        for written in self._declared:
            if written["in"] in ("query", "header", "cookie"):
                others.append(self._parameter(written))
            elif written["in"] == "path" and written["name"] in in_path:
                in_path[written["name"]] = self._parameter(written | {"required": True})
        return [*in_path.values(), *others]

    def _spans_segments(self, written: Node, schema: Any) -> bool:
        """Only where the spec says so: elsewhere a slash would let a value reach another operation."""
        return written["in"] == "path" and bool(
            written["name"] in self.spanning
            or any(is_true(written.get(flag)) for flag in _SPANNING_FLAGS)
            or "/" in re.sub(r"\[[^][]*\]", "", as_text(self.spec.follow(schema).get("pattern")))
            or _RESOURCE_NAME.search(as_text(written.get("description")))
        )

    def _parameter(self, written: Node) -> Parameter:
        schema = written.get("schema", _own_schema(written))
        if self.spec.is_swagger:
            written = {"collectionFormat": "csv"} | written
        for media_type, content in as_mapping(written.get("content")).items():
            schema = as_mapping(content).get("schema", {})
            written = written | {"style": "json"} if is_json(media_type) else written
        return styled(
            written["name"],
            written["in"],
            written,
            schema=schema,
            required=is_true(written.get("required")),
            description=as_text(written.get("description")),
            deprecated=is_true(written.get("deprecated")),
            keeps_slashes=self._spans_segments(written, schema),
        )

    def body(self) -> Body | None:
        if self.spec.is_swagger:
            return self._swagger_body()
        written = self.spec.follow(self.node.get("requestBody"))
        if not (content := as_mapping(written.get("content"))):
            return None
        offered, media_type = _preferred(list(content))
        chosen = as_mapping(content[offered])
        required = is_true(written.get("required"))
        return Body(media_type, chosen.get("schema", {}), required, as_mapping(chosen.get("encoding")))

    def _swagger_body(self) -> Body | None:
        consumes = [
            as_text(kind) for kind in as_list(self.node.get("consumes", self.spec.root.get("consumes")))
        ]
        for written in self._declared:
            if written["in"] == "body":
                required = is_true(written.get("required"))
                return Body(_preferred(consumes or [JSON])[1], written.get("schema", {}), required)
        fields = {written["name"]: written for written in self._declared if written["in"] == "formdata"}
        if not fields:
            return None
        schema = {
            "type": "object",
            "properties": {name: _own_schema(written) for name, written in fields.items()},
            "required": [name for name, written in fields.items() if is_true(written.get("required"))],
        }
        encoding = {name: {"collectionFormat": "csv"} | written for name, written in fields.items()}
        return Body(
            MULTIPART if MULTIPART in consumes and FORM not in consumes else FORM, schema, False, encoding
        )

    def success(self) -> Node:
        """The first successful response's JSON content: its schema and examples."""
        responses = as_mapping(self.node.get("responses"))
        status = min((status for status in responses if status.startswith("2")), default="default")
        response = self.spec.follow(responses.get(status))
        if self.spec.is_swagger:
            return {
                "schema": response.get("schema"),
                "example": as_mapping(response.get("examples")).get(JSON),
            }
        content = as_mapping(response.get("content"))
        return as_mapping(next((content[kind] for kind in content if is_json(kind) or kind == "*/*"), None))

    def example(self) -> Any:
        content = self.success()
        named = (self.spec.follow(one).get("value") for one in as_mapping(content.get("examples")).values())
        return next(named, content.get("example"))

    def own_server(self) -> str:
        return server_of(self.spec, self.node.get("servers") or self.shared.get("servers"))


def operations_of(spec: Spec, leave_out: Callable[[str, Exception], None]) -> Iterator[Operation]:
    for path, written in as_mapping(spec.root.get("paths")).items():
        if path.startswith("x-"):
            continue
        try:
            item = spec.follow(written)
        except BotplanError as error:
            leave_out(path, error)
            continue
        spanning = tuple(map("".join, _SPANNING.findall(path)))
        plain = "/" + _SPANNING.sub(r"{\1\2}", path.strip().removeprefix("/"))
        for method in (key for key in item if key.lower() in _METHODS):
            try:
                node = spec.follow(item[method])
            except BotplanError as error:
                leave_out(f"{method.upper()} {path}", error)
            else:
                yield Operation(spec, method.upper(), plain, node, item, spanning)


def main_server(spec: Spec) -> str:
    """Where the spec says that the API is, or "" if it does not say."""
    if not spec.is_swagger:
        return server_of(spec, spec.root.get("servers") or [{"url": "/"}])
    here = urlsplit(spec.address if spec.is_remote else "https:")
    schemes = as_list(spec.root.get("schemes")) or [here.scheme]
    host = as_text(spec.root.get("host")) or here.netloc
    if "@" in here.netloc and host == here.netloc:  # the address's password must not lose its encryption
        schemes = [here.scheme]
    path = as_text(spec.root.get("basePath")).strip("/")
    return f"{'https' if 'https' in schemes else 'http'}://{host}/{path}" if host else ""


def server_of(spec: Spec, servers: Any) -> str:
    """The first of these that is a web address once its variables have their defaults."""
    for server in map(as_mapping, as_list(servers)):
        url = as_text(server.get("url"))
        for name, variable in as_mapping(server.get("variables")).items():
            if "default" in as_mapping(variable):
                url = url.replace(f"{{{name}}}", as_text(variable["default"]))
        if spec.is_remote and "[" not in url:
            url = urljoin(spec.address, url)
        url = f"https:{url}" if url.startswith("//") else url
        if re.match(r"(?i)https?://", url) and not PLACEHOLDER.search(url):
            return url
    return ""


def _own_schema(parameter: Node) -> Node:
    """In 2.0 a parameter carries its schema's keywords itself."""
    return {"type": "string"} | {key: value for key, value in parameter.items() if key != "required"}


def _preferred(media_types: list[str]) -> tuple[str, str]:
    """One of those offered, and the type to send for it."""
    plain = {offered.partition(";")[0].strip().lower(): offered for offered in media_types}
    for kind in (JSON, *filter(is_json, plain), FORM, MULTIPART, "*/*", "application/*", "text/plain"):
        if kind in plain:
            return plain[kind], JSON if "*" in kind else kind
    return media_types[0], media_types[0]
