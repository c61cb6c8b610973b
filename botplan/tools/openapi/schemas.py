"""A spec's schemas as the small, self-contained ones that a tool needs."""

import json
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.schema.combining import ANNOTATIONS, DEFINITIONS, inline
from botplan.core.schema.normalizing import names_referred_to, normalize, refuse_endless_branching
from botplan.core.schema.patterns import FORMATS, pattern_fault
from botplan.engines.constraints import Json
from botplan.engines.grammar import check_constraint
from botplan.engines.grammar.values import MAX_CHOICES
from botplan.tools.openapi.naming import first_sentence
from botplan.tools.openapi.parsing import scalar
from botplan.tools.openapi.spec import Node, Spec, as_list, as_mapping, as_text, is_true

MAX_DEFINITIONS = 40  # for one tool. Further ones take any value, and the API is left to check it.
_ANY: Node = {}
_PLAIN_OBJECT = {"type", "properties", "required"}
_DESCRIPTION_LENGTH = 90
_ONE_SCHEMA = ("items", "additionalProperties", "not", "if", "then", "else")
_SCHEMA_LISTS = ("allOf", "anyOf", "oneOf", "prefixItems")
_NUMBERS_AND_FLAGS = (
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "nullable"),
    *("minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"),
)
_KEPT = ("type", "enum", "const", "default", "required", "dependentRequired")


class Schemas:
    """Each named schema is rewritten and checked once, and then shared by the tools that reach it."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._names: dict[str, str] = {}  # by reference
        self._references: dict[str, str] = {}  # by name
        self._prepared: dict[str, tuple[Any, list[str]]] = {}  # by name, with the names that it refers to
        self._checked: set[str] = set()

    def prepare(self, sources: Node, label: str) -> Node:
        """A normalised object schema with these properties."""
        properties = self._normalized(sources, label)
        root = {"properties": properties, "$defs": self.reached_by(properties)}
        refuse_endless_branching(root, label)
        return root

    def reached_by(self, node: Any, among: Node | None = None) -> Node:
        """The definitions that a schema needs, nearest first. Those past the limit are empty."""
        names = self._names_in(node)
        definitions: Node = dict.fromkeys(names, _ANY)
        for place, name in enumerate(names):
            is_in_reach = place < MAX_DEFINITIONS if among is None else among.get(name, _ANY) is not _ANY
            if is_in_reach:
                definitions[name], further = self._definition(name)
                further = [other for other in further if other not in definitions]
                definitions |= dict.fromkeys(further, _ANY)
                names += further
        return definitions

    def _names_in(self, node: Any) -> list[str]:
        return [name for name in dict.fromkeys(names_referred_to(node)) if name in self._references]

    def _definition(self, name: str) -> tuple[Any, list[str]]:
        if name not in self._prepared:
            node = self._normalized({name: self._spec.target(self._references[name])}, "schemas")[name]
            self._prepared[name] = node, self._names_in(node)
        return self._prepared[name]

    def _normalized(self, sources: Node, label: str) -> Node:
        """With references left as they are, so that the work does not grow with what they lead to."""
        properties = {key: self.rewrite(source) for key, source in sources.items()}
        stand_ins: Node = {name: {} for name in names_referred_to(properties)}
        schema = normalize({"type": "object", "properties": properties, "$defs": stand_ins}, label)
        # Compiling a grammar is slow, and most fields have one of a few shapes under other names.
        shapes = {_shape(node): (key, node) for key, node in _fields(schema, "")}
        if unchecked := dict(field for shape, field in shapes.items() if shape not in self._checked):
            check_constraint(Json(schema | {"properties": unchecked}, label))
        self._checked.update(shapes)
        return dict(schema["properties"])

    def rewrite(self, source: Any) -> Any:
        if not isinstance(source, dict):
            return _unquoted(source)
        node = {key: source[key] for key in _KEPT if key in source}
        node |= {key: _unquoted(source[key]) for key in _NUMBERS_AND_FLAGS if key in source}
        for key in _ONE_SCHEMA + _SCHEMA_LISTS:
            if isinstance(source.get(key), list):
                node[key] = [self.rewrite(part) for part in source[key]]
            elif key in source:
                node[key] = self.rewrite(source[key])
        if "oneOf" in node and "anyOf" not in node:  # branches often differ only by a discriminator
            node["anyOf"] = node.pop("oneOf")
        if not isinstance(node.get("required", []), list):
            del node["required"]
        if isinstance(source.get("properties"), dict):
            self._add_properties(node, source["properties"])
        if isinstance(source.get("$ref"), str):
            node |= self._reference(source["$ref"])
        if description := first_sentence(as_text(source.get("description")), _DESCRIPTION_LENGTH):
            node["description"] = description
        if as_text(source.get("format")) in FORMATS:
            node["format"] = source["format"]
        if (pattern := source.get("pattern")) and isinstance(pattern, str) and not pattern_fault(pattern):
            node["pattern"] = pattern
        if is_true(source.get("x-nullable")):
            node["nullable"] = True
        return _with_typed_values(node)

    def is_file(self, schema: Any) -> bool:
        node = self._spec.follow(schema)
        return any(
            part.get("type") == "file"
            or part.get("format") == "binary"
            or part.get("contentMediaType") == "application/octet-stream"
            for part in (node, self._spec.follow(node.get("items")))
        )

    def _add_properties(self, node: Node, properties: Node) -> None:
        node["properties"] = {}
        for name, schema in properties.items():
            is_required = name in node.get("required", ())
            if is_true(self._spec.follow(schema).get("readOnly")):
                node["required"] = [other for other in node.get("required", ()) if other != name]
            elif self.is_file(schema):
                if is_required:
                    raise FileNeededError
            elif is_required or not is_true(as_mapping(schema).get("deprecated")):
                node["properties"][name] = self.rewrite(schema)

    def _reference(self, reference: str) -> Node:
        if reference not in self._names:
            name = "".join(c for c in reference.rpartition("/")[2] if c.isascii() and c.isalnum())
            taken = not name or name in self._references
            self._names[reference] = f"{name}_{len(self._names)}" if taken else name
            self._references[self._names[reference]] = reference
        return {"$ref": DEFINITIONS + self._names[reference]}


class FileNeededError(Exception):
    def __str__(self) -> str:
        return "it uploads a file, which a model cannot write."


def refuse_endless_nesting(schema: Node) -> None:
    """No value can be written for an object that must hold another of its kind."""
    needs: dict[str, list[str]] = {}
    waiting = [("", schema)]
    for name, node in waiting:
        if name not in needs:
            plain = inline(node, schema) or {}
            required = (plain.get("properties", {}).get(key) for key in plain.get("required", ()))
            needs[name] = [r.removeprefix(DEFINITIONS) for p in required if (r := as_mapping(p).get("$ref"))]
            waiting += [(other, schema["$defs"][other]) for other in needs[name]]
    try:
        TopologicalSorter(needs).prepare()
    except CycleError as error:
        raise BotplanError(f"a {error.args[1][0]} must hold another, without end.") from None


def _fields(node: Node, prefix: str) -> Iterator[tuple[str, Any]]:
    """The innermost fields, by their paths."""
    for key, part in node["properties"].items():
        is_plain_object = isinstance(part, dict) and part.keys() - ANNOTATIONS <= _PLAIN_OBJECT
        if is_plain_object and 0 < len(part.get("properties", ())) <= MAX_CHOICES:
            yield from _fields(part, f"{prefix}{key}.")
        else:
            yield prefix + key, part


def _shape(node: Any) -> str:
    """All that a grammar depends on."""
    if not isinstance(node, dict) or node.keys() - ANNOTATIONS == {"$ref"}:
        return ""
    return json.dumps({key: value for key, value in node.items() if key not in ANNOTATIONS})


def _unquoted(value: Any) -> Any:
    return scalar(value) if isinstance(value, str) else value


def _with_typed_values(node: Node) -> Node:
    """Specs quote numbers, and YAML leaves the quotes off text that looks like one."""
    if node.get("type") in ("integer", "number", "boolean"):
        typed = _unquoted
    elif node.get("type") == "string":
        typed = _as_string
    else:
        return node
    if "default" in node:
        node["default"] = typed(node["default"])
    if as_list(node.get("enum")):
        node["enum"] = [typed(value) for value in node["enum"]]
    return node


def _as_string(value: Any) -> Any:
    return str(value).lower() if isinstance(value, int | float) else value
