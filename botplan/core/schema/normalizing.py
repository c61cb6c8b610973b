"""Any draft of JSON Schema, and the usual slips, rewritten as self-contained draft 2020-12."""

import inspect
import json
import math
import re
import warnings
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import unquote, urldefrag, urljoin

from botplan.core.errors import SchemaError
from botplan.core.schema.combining import DEFINITIONS, TYPES, inline
from botplan.core.schema.patterns import pattern_fault
from botplan.core.text import shorten, well_formed

MAX_DEPTH = 100
MAX_VALUES = 100_000
MAX_CHARACTERS = 2_000_000
MAX_PATTERN_LENGTH = 5_000
MAX_BRANCHES = 10_000

_REFERENCE = re.compile(rf'"{re.escape(DEFINITIONS)}(\w+)"')
_ONE_SCHEMA = (
    *("items", "additionalProperties", "propertyNames", "contains", "not", "if", "then", "else"),
    *("unevaluatedItems", "unevaluatedProperties"),
)
_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_SCHEMA_MAPS = ("properties", "patternProperties", "dependentSchemas")
_NUMBERS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_COUNTS = tuple(
    end + what for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")
)
_DROPPED = ("$schema", "$id", "id", "$anchor", "$dynamicAnchor", "$recursiveAnchor", "$defs", "definitions")
_TYPE_ALIASES = {
    **{"str": "string", "text": "string", "file": "string", "int": "integer", "long": "integer"},
    **{"float": "number", "double": "number", "bool": "boolean", "none": "null"},
    **{"dict": "object", "map": "object", "list": "array", "tuple": "array"},
}


class SchemaWarning(UserWarning):
    """A schema was mended, or a part of it can be checked only after generation."""


def warn(message: str, category: type[Warning] = SchemaWarning) -> None:
    """Warn at the line of the user's code that led here."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").startswith("botplan."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)


def normalize(schema: Any, label: str) -> dict[str, Any]:
    """Return an equivalent schema whose every reference is `#/$defs/NAME` and whose root is no reference."""
    if isinstance(schema, str):
        schema = _decode(schema, label)
    if not isinstance(schema, Mapping) and schema is not True:
        raise SchemaError(f"{label}: a schema must be a JSON object, not {shorten(repr(schema), 40)}.")
    rewriter = _Rewriter({} if schema is True else _plain_copy(schema, label), label)
    normal = rewriter.run()
    if rewriter.mended:
        warn(f"{label}: mended its schema: {'; '.join(list(rewriter.mended)[:5])}.")
    return normal


def names_referred_to(node: Any) -> list[str]:
    return _REFERENCE.findall(json.dumps(node))


def _decode(text: str, label: str) -> Any:
    try:
        return json.loads(text.removeprefix("\ufeff"))
    except RecursionError:
        raise SchemaError(f"{label}: the schema is nested more than {MAX_DEPTH} levels deep.") from None
    except ValueError as error:
        raise SchemaError(f"{label}: the schema is not valid JSON: {error}.") from error


def _plain_copy(schema: Mapping[str, Any], label: str) -> Any:
    values = characters = 0

    def copy(value: Any, depth: int) -> Any:
        nonlocal values, characters
        values += 1
        characters += len(value) if isinstance(value, str) else 0
        if depth > MAX_DEPTH:
            raise SchemaError(f"{label}: the schema is nested more than {MAX_DEPTH} levels deep. Flatten it.")
        if values > MAX_VALUES or characters > MAX_CHARACTERS:
            limit = f"{MAX_VALUES:,} values or {MAX_CHARACTERS:,} characters"
            raise SchemaError(f"{label}: the schema is too large (over {limit}). Split it up.")
        if isinstance(value, Mapping):
            return {copy(str(key), depth): copy(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [copy(item, depth + 1) for item in value]
        if value is None or isinstance(value, int | float):
            return value
        # YAML gives dates as objects.
        return well_formed(value if isinstance(value, str) else str(value))

    return copy(schema, 0)


class _Rewriter:
    def __init__(self, source: dict[str, Any], label: str) -> None:
        self.source = source
        self.label = label
        self.mended: dict[str, None] = {}
        self.names: dict[int, str] = {}
        self.definitions: dict[str, Any] = {}
        self.waiting: list[tuple[str, Any]] = []
        self.bases: dict[int, str] = {}
        self.identified: dict[str, Any] = {"": source}

    def run(self) -> dict[str, Any]:
        self._index(self.source, "")
        root = self._schema(self.source, "")
        while self.waiting:
            name, target = self.waiting.pop()
            self.definitions[name] = self._schema(target, name)
        if self.definitions:
            root["$defs"] = self.definitions
        refuse_endless_branching(root, self.label)
        inlined = inline(root, root)
        if inlined is None:
            raise SchemaError(
                f"{self.label}: no value can satisfy the schema, whose parts contradict each other."
            )
        used = self._used_by(inlined)
        return {**inlined, "$defs": used} if used else inlined

    def _used_by(self, root: dict[str, Any]) -> dict[str, Any]:
        used: dict[str, Any] = {}
        waiting = [root]
        while waiting:
            for name in names_referred_to(waiting.pop()):
                if name in self.definitions and name not in used:
                    used[name] = self.definitions[name]
                    waiting.append(used[name])
        return used

    def _fault(self, where: str, message: str) -> SchemaError:
        return SchemaError(f"{self.label}{f', field {where}' if where else ''}: {message}")

    def _mend(self, where: str, message: str) -> None:
        self.mended[f"{message} in {where}" if where else message] = None

    def _index(self, node: Any, base: str) -> None:
        if isinstance(node, dict):
            identifier = node.get("$id", node.get("id"))
            if isinstance(identifier, str):
                address = _join(base, identifier)
                self.identified.setdefault(address.removesuffix("#"), node)
                base = address.partition("#")[0]
            for keyword in ("$anchor", "$dynamicAnchor"):
                if isinstance(node.get(keyword), str):
                    self.identified[f"{base}#{node[keyword]}"] = node
            self.bases[id(node)] = base
        for child in node.values() if isinstance(node, dict) else node:
            if isinstance(child, dict | list):
                self._index(child, base)

    def _reference(self, reference: Any, base: str, where: str) -> str:
        if not isinstance(reference, str):
            raise self._fault(where, "$ref must be a string.")
        address = _join(base, reference)
        document, _, fragment = address.partition("#")
        target = self.identified.get(address)
        if target is None and document not in self.identified:
            raise self._fault(
                where, f"$ref {reference!r} is in another document, which is never fetched. Inline it."
            )
        # Hand-written schemas give parts an id, yet point from inside them at the root's definitions.
        for start in (self.identified.get(document), self.source):
            target = follow_pointer(start, fragment) if target is None else target
        if target is None:
            raise self._fault(where, f"$ref {reference!r} points to nothing. Add that definition.")
        if id(target) not in self.names:
            last = unquote(fragment).rpartition("/")[2] or "root"
            name = "".join(c if c.isascii() and c.isalnum() else "_" for c in last)
            while name in self.definitions:
                name += str(len(self.definitions))
            self.names[id(target)] = name
            self.definitions[name] = True
            self.waiting.append((name, target))
        return DEFINITIONS + self.names[id(target)]

    def _schema(self, source: Any, where: str) -> Any:
        if isinstance(source, bool):
            return source
        if isinstance(source, str) and source.lower() in (*TYPES, *_TYPE_ALIASES):
            self._mend(where, f"read {source!r} as a type")
            source = {"type": source}
        elif source is None or source == []:
            self._mend(where, "read an empty schema as any value")
            source = {}
        elif not isinstance(source, dict):
            raise self._fault(where, f"expected a schema, not {shorten(repr(source), 40)}.")
        node = {key: value for key, value in source.items() if key not in _DROPPED}
        for keyword in [key for key in node if node[key] is None and key not in ("const", "default")]:
            del node[keyword]
        _modernize(node)
        self._check_type(node, where)
        self._check_values(node, where)
        self._check_required(node, where)
        self._descend(node, where)
        for keyword in ("$dynamicRef", "$recursiveRef", "$ref"):
            if keyword in node:
                node["$ref"] = self._reference(node.pop(keyword), self.bases.get(id(source), ""), where)
                break
        return _or_null(node) if node.pop("nullable", False) is True else node

    def _descend(self, node: dict[str, Any], where: str) -> None:
        for keyword, value in list(node.items()):
            if keyword in _ONE_SCHEMA:
                node[keyword] = self._schema(value, f"{where}[]" if keyword == "items" else where)
            elif keyword in _SCHEMA_LISTS:
                if not isinstance(value, list):
                    raise self._fault(where, f"{keyword} must be a list of schemas.")
                node[keyword] = [self._schema(item, where) for item in value]
                if not value:
                    del node[keyword]
            elif keyword in _SCHEMA_MAPS:
                if value == []:
                    self._mend(where, f"read the empty list of {keyword} as none")
                elif not isinstance(value, dict):
                    raise self._fault(where, f"{keyword} must be an object that maps names to schemas.")
                prefix = f"{where}." if where else ""
                node[keyword] = {key: self._schema(item, prefix + key) for key, item in dict(value).items()}

    def _check_type(self, node: dict[str, Any], where: str) -> None:
        if "type" not in node:
            return
        types = []
        for written in node["type"] if isinstance(node["type"], list) else [node["type"]]:
            name = _TYPE_ALIASES.get(str(written).lower(), str(written).lower())
            if name not in (*TYPES, "any"):
                raise self._fault(
                    where, f"unknown type {shorten(repr(written), 40)}. Use {', '.join(TYPES)}."
                )
            if name != written:
                self._mend(where, f"read type {written!r} as {name!r}")
            types.append(name)
        types = list(dict.fromkeys(types))
        if not types or "any" in types:
            del node["type"]
        else:
            node["type"] = types if len(types) > 1 else types[0]

    def _check_values(self, node: dict[str, Any], where: str) -> None:
        for keyword in [key for key in node if key in _NUMBERS or key in _COUNTS]:
            self._check_number(node, keyword, where)
        for keyword in ("description", "title", "format"):
            if not isinstance(node.get(keyword, ""), str):
                self._mend(where, f"dropped a {keyword} that is not text")
                del node[keyword]
        if "enum" in node and not isinstance(node["enum"], list):
            raise self._fault(where, "enum must be a list of values.")
        keyed = node.get("patternProperties")
        for pattern in [node.get("pattern", ""), *(keyed if isinstance(keyed, dict) else ())]:
            if not isinstance(pattern, str) or len(pattern) > MAX_PATTERN_LENGTH:
                raise self._fault(
                    where, f"a pattern must be text of at most {MAX_PATTERN_LENGTH:,} characters."
                )
            if pattern and (fault := pattern_fault(pattern)):
                raise self._fault(where, f"the pattern {shorten(pattern, 60)!r} cannot be used: {fault}.")

    def _check_number(self, node: dict[str, Any], keyword: str, where: str) -> None:
        value = node[keyword]
        if isinstance(value, str):
            try:
                value = json.loads(value)
            except (ValueError, RecursionError):
                value = None
            self._mend(where, f"read {keyword} as a number")
        if isinstance(value, bool) or not isinstance(value, int | float) or value != value:
            raise self._fault(where, f"{keyword} must be a number, not {shorten(repr(node[keyword]), 40)}.")
        if abs(value) == math.inf:
            del node[keyword]
        elif keyword == "multipleOf" and value <= 0:
            raise self._fault(where, "multipleOf must be above zero.")
        elif keyword in _COUNTS and (value < 0 or value != int(value)):
            raise self._fault(where, f"{keyword} must be a whole number, zero or more.")
        else:
            node[keyword] = int(value) if keyword in _COUNTS else value

    def _check_required(self, node: dict[str, Any], where: str) -> None:
        required = node.pop("required", False)
        if isinstance(required, str):
            self._mend(where, "read required as a list")
            required = [required]
        names = [] if isinstance(required, bool) else required
        dependent = node.get("dependentRequired", {})
        for listed in [names, *(dependent.values() if isinstance(dependent, dict) else [None])]:
            if not isinstance(listed, list) or not all(isinstance(name, str) for name in listed):
                raise self._fault(where, "required properties must be given as a list of names.")
        properties = node.get("properties")
        if isinstance(properties, dict):  # draft 3 marks each required property itself
            names = names + [
                k for k, v in properties.items() if isinstance(v, dict) and v.get("required") is True
            ]
        if names or required == []:
            node["required"] = list(dict.fromkeys(names))


def refuse_endless_branching(root: dict[str, Any], label: str) -> None:
    """A validator follows these keywords without moving into the value, so they must run out soon."""
    definitions = root.get("$defs", {})
    sizes: dict[str, int] = {}

    def size(node: Any, depth: int) -> int:
        if not isinstance(node, dict):
            return 1
        if depth > MAX_DEPTH // 2:
            raise SchemaError(f"{label}: its references go round in a circle, or are nested too deeply.")
        total = 1 + sum(size(branch, depth + 1) for branch in _branches(node))
        if reference := node.get("$ref"):
            if reference not in sizes:
                sizes[reference] = size(definitions[reference.removeprefix(DEFINITIONS)], depth + 1)
            total += sizes[reference]
        if total > MAX_BRANCHES:
            raise SchemaError(
                f"{label}: the schema is too large (over {MAX_BRANCHES:,} branches for one value)."
            )
        return total

    for node in (root, *definitions.values()):
        size(node, 0)


def _branches(node: dict[str, Any]) -> Iterator[Any]:
    for keyword in ("allOf", "anyOf", "oneOf"):
        yield from node.get(keyword, ())
    yield from (node[keyword] for keyword in ("not", "if", "then", "else") if keyword in node)
    yield from node.get("dependentSchemas", {}).values()


def _join(base: str, reference: str) -> str:
    try:
        return urldefrag(base).url + reference if reference.startswith("#") else urljoin(base, reference)
    except ValueError:
        return reference


def follow_pointer(node: Any, fragment: str) -> Any:
    """None where the JSON pointer leads nowhere."""
    for part in unquote(fragment).removeprefix("/").split("/") if fragment else ():
        part = part.replace("~1", "/").replace("~0", "~")
        if isinstance(node, list):
            node = {str(index): item for index, item in enumerate(node)}
        node = node.get(part) if isinstance(node, dict) else None
    return node


def _modernize(node: dict[str, Any]) -> None:
    for exclusive, inclusive in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if isinstance(node.get(exclusive), bool) and node.pop(exclusive) and inclusive in node:
            node[exclusive] = node.pop(inclusive)
    further = node.pop("additionalItems", True)
    if isinstance(node.get("items"), list):
        node["prefixItems"] = node.pop("items")
        if further is not True:
            node["items"] = further
    dependencies = node.pop("dependencies", None)
    for key, needs in dependencies.items() if isinstance(dependencies, dict) else ():
        keyword = "dependentRequired" if isinstance(needs, list | str) else "dependentSchemas"
        if isinstance(present := node.get(keyword, {}), dict):
            node[keyword] = {**present, key: [needs] if isinstance(needs, str) else needs}


def _or_null(node: dict[str, Any]) -> dict[str, Any]:
    notes: dict[str, Any] = {key: node.pop(key) for key in ("title", "description", "default") if key in node}
    return {"anyOf": [node, {"type": "null"}], **notes}
