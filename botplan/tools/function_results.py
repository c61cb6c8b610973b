"""Whatever a function returns, as JSON data."""

import dataclasses
import datetime
import enum
import itertools
import math
import numbers
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, ValuesView
from decimal import Decimal
from types import SimpleNamespace
from typing import Any

from botplan.core.text import well_formed

MAX_DEPTH = 50
MAX_YIELDED = 100_000
_MAX_INTEGER_BITS = 14_000  # Python refuses to print integers much longer
# pydantic models, named tuples, data frames, arrays
_EXPORTS = ("model_dump", "_asdict", "to_dict", "tolist")


def to_data(value: Any) -> Any:
    """An error in a generator is the tool's own. Any other comes after the tool has done its work."""
    if isinstance(value, Iterator):
        value = _taken(value)
    try:
        return _convert(value, ())
    except Exception as error:
        return f"(a {type(value).__name__} that cannot be shown: {type(error).__name__})"


def _taken(items: Iterable[Any]) -> list[Any]:
    taken = list(itertools.islice(items, MAX_YIELDED + 1))
    return taken if len(taken) <= MAX_YIELDED else [*taken[:-1], "…"]


def _convert(value: Any, parents: tuple[int, ...]) -> Any:
    if (type(value) is str and value.isascii()) or (type(value) is int and abs(value) < 2**63):
        return value  # most of a large result, for which the checks below are slow
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, str):
        return well_formed(value)
    if isinstance(value, numbers.Real | Decimal):
        return _number(value)
    if isinstance(value, bytes | bytearray | memoryview):
        return _bytes(bytes(value))
    if isinstance(value, datetime.date | datetime.time):
        return value.isoformat()
    if id(value) in parents or len(parents) >= MAX_DEPTH:
        return "…"
    parents = (*parents, id(value))
    value = _unpacked(value)
    if isinstance(value, Mapping):
        return {str(_convert(key, parents)): _convert(item, parents) for key, item in value.items()}
    if isinstance(value, Set):
        return sorted((_convert(item, parents) for item in value), key=_order)
    if isinstance(value, Iterator | range):
        value = _taken(value)
    if isinstance(value, Sequence | ValuesView) and not isinstance(value, str):
        return [_convert(item, parents) for item in value]
    return _convert(value, parents) if isinstance(value, int | float) else well_formed(str(value))


def _unpacked(value: Any) -> Any:
    kind: Any = type(value)
    if kind in (dict, list) or isinstance(value, type):
        return value
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value) if field.repr}
    for export in _EXPORTS:
        if callable(getattr(kind, export, None)):
            return getattr(value, export)()
    if hasattr(kind, "keys") and hasattr(kind, "__getitem__") and not isinstance(value, Mapping):
        return dict(value)  # database rows
    prints_address = kind.__str__ is object.__str__ and kind.__repr__ is object.__repr__
    if prints_address or kind is SimpleNamespace:
        public = {
            key: item for key, item in getattr(value, "__dict__", {}).items() if not key.startswith("_")
        }
        return public or value
    return value


def _number(value: Any) -> Any:
    if isinstance(value, numbers.Integral):
        whole = int(value)
        return whole if whole.bit_length() < _MAX_INTEGER_BITS else f"about 10^{math.log10(abs(whole)):.0f}"
    if isinstance(value, Decimal):
        return float(value) if value.is_finite() and Decimal(str(float(value))) == value else str(value)
    return float(value) if math.isfinite(value) else str(value)


def _bytes(data: bytes) -> str:
    try:
        return data.decode()
    except UnicodeDecodeError:
        return f"({len(data):,} bytes of binary data)"


def _order(item: Any) -> tuple[float, str]:
    return (item, "") if isinstance(item, int | float) else (math.inf, str(item))
