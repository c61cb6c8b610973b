"""JSON or YAML text as plain data, within limits."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from botplan.core.errors import BotplanError

MAX_DEPTH = 150
MAX_ALIASED_VALUES = 1_000_000

_CONSTANTS = {"true": True, "false": False, "null": None, "~": None, "": None}
_YAML_HINT = "Use plain spaces, not tabs, and quote text that holds ': ' or starts with a sign"
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,3})?")


def parse(text: str, label: str) -> Any:
    try:
        data = json.loads(text, strict=False)
    except RecursionError:
        raise too_deep(label) from None
    except ValueError as error:
        try:
            data = _parse_yaml(text, label)
        except yaml.YAMLError as yaml_error:
            kind, cause = ("JSON", str(error)) if text.lstrip()[:1] == "{" else ("YAML", _cause(yaml_error))
            raise BotplanError(f"{label} is not valid {kind}: {cause}.") from None
    level = [data]
    for _ in range(MAX_DEPTH + 1):
        level = [child for node in level for child in children(node) if isinstance(child, dict | list)]
        if not level:
            return data
    raise too_deep(label)


def children(node: Any) -> Iterator[Any]:
    return iter(node.values() if isinstance(node, dict) else node if isinstance(node, list) else ())


def too_deep(label: str) -> BotplanError:
    return BotplanError(f"{label} is nested more than {MAX_DEPTH} levels deep. Flatten it with $ref.")


def _cause(error: yaml.YAMLError) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem} in line {error.problem_mark.line + 1}. {_YAML_HINT}"
    return str(error).partition("\n")[0]


class _Node(NamedTuple):
    data: Any
    size: int = 1  # with aliases expanded
    text: str = ""  # as written, for a key


def _parse_yaml(text: str, label: str) -> Any:
    """Built from events, since PyYAML's loaders bound neither nesting nor aliases, and read YAML 1.1."""
    anchors: dict[str, _Node] = {}
    starts: list[Any] = []
    levels: list[list[_Node]] = [[]]
    aliased = 0
    for event in yaml.parse(text, getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
        if isinstance(event, yaml.ScalarEvent):
            is_text = event.style or event.tag == "tag:yaml.org,2002:str"
            node = _Node(event.value if is_text else scalar(event.value), 1, event.value)
        elif isinstance(event, yaml.CollectionStartEvent):
            starts.append(event)
            levels.append([])
            if len(starts) > MAX_DEPTH:
                raise too_deep(label)
            continue
        elif isinstance(event, yaml.CollectionEndEvent):
            event, items = starts.pop(), levels.pop()
            is_list = isinstance(event, yaml.SequenceStartEvent)
            data = [item.data for item in items] if is_list else _mapping(items)
            node = _Node(data, 1 + sum(item.size for item in items))
        elif isinstance(event, yaml.AliasEvent):
            if event.anchor not in anchors:
                raise BotplanError(f"{label}: the alias *{event.anchor} has no finished anchor before it.")
            node = anchors[event.anchor]
            aliased += node.size
            if aliased > MAX_ALIASED_VALUES:
                raise BotplanError(f"{label}: its aliases hold over {MAX_ALIASED_VALUES:,} values. Use $ref.")
        else:
            continue
        if event.anchor:
            anchors[event.anchor] = node
        levels[-1].append(node)
    documents = [node.data for node in levels[0] if node.data is not None]
    if len(documents) > 1:
        raise BotplanError(f"{label} holds several YAML documents. Put each in a file of its own.")
    return documents[0] if documents else None


def _mapping(items: list[_Node]) -> dict[str, Any]:
    mapping = {key.text: value.data for key, value in zip(items[::2], items[1::2], strict=True)}
    merged = mapping.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        if isinstance(other, dict):
            mapping = other | mapping
    return mapping


def scalar(text: str) -> Any:
    """As in YAML 1.2, so that `no`, `on`, `18:40` and dates stay text."""
    if len(text) < 6 and text.lower() in _CONSTANTS:
        return _CONSTANTS[text.lower()]
    return json.loads(text) if _NUMBER.fullmatch(text) else text
