"""What a spec says of an operation beyond its one line. It helps to shortlist tools, and is never shown."""

from collections import Counter, deque
from contextlib import suppress
from typing import Any

from botplan.core.errors import BotplanError
from botplan.tools.openapi.naming import without_markup
from botplan.tools.openapi.operations import Operation
from botplan.tools.openapi.parsing import children
from botplan.tools.openapi.spec import as_list, as_mapping, as_text
from botplan.tools.tool import Background

_MOST_NODES = 200
_DEEPEST = 3
_MOST_EXAMPLE_VALUES = 2000
_LABEL_LENGTH = 30


def background_of(operation: Operation) -> Background:
    texts = [operation.text("summary"), without_markup(operation.text("description")), *operation.tags]
    fields: list[tuple[str, ...]] = []
    with suppress(BotplanError):  # a faulty response does not stop a call
        fields = _fields(operation)
        texts += _labels(operation.example())
    return Background(" ".join(texts), tuple(fields))


def _fields(operation: Operation) -> list[tuple[str, ...]]:
    """The paths of the result's fields, outermost first."""
    paths: dict[tuple[str, ...], None] = {}
    waiting: deque[tuple[Any, tuple[str, ...]]] = deque([(operation.success().get("schema"), ())])
    for _ in range(_MOST_NODES):
        if not waiting:
            break
        written, path = waiting.popleft()
        node = operation.spec.follow(written)
        parts = [part for key in ("allOf", "anyOf", "oneOf") for part in as_list(node.get(key))]
        waiting.extendleft((part, path) for part in [*parts, node.get("items")] if part)
        for name, part in as_mapping(node.get("properties")).items():
            paths[*path, name] = None
            if len(path) + 1 < _DEEPEST and as_text(as_mapping(part).get("type")) in ("", "object", "array"):
                waiting.append((part, (*path, name)))
    return list(paths)


def _labels(example: Any) -> list[str]:
    """The short texts that recur in an example. They name kinds, where the others name single things."""
    values = [example]
    for value in values:
        if len(values) < _MOST_EXAMPLE_VALUES:
            values += children(value)
    seen = Counter(value for value in values if isinstance(value, str) and len(value) < _LABEL_LENGTH)
    return [text for text, times in seen.items() if times > 1 and text.replace(" ", "").isalpha()]
