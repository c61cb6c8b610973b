"""Tracing a call's values to their sources, so that nothing acts on an invented one."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from typing import Any, NamedTuple

from botplan.agent.checks import dates, numbers
from botplan.agent.checks.codes import stands_for_something_in
from botplan.agent.checks.sources import Sources
from botplan.agent.checks.verbs import DEEDS
from botplan.agent.relevance import described
from botplan.core.schema import resolve
from botplan.core.words import keywords, words
from botplan.tools.tool import Tool

FREE_TEXT = frozenset(
    """answer body caption cmd code command comment content description details expression formula instruction
    instructions keyword keywords label memo message msg note notes pattern prompt q query question reason
    reply script search sql subject summary task term text title topic""".split()  # noqa: SIM905
)
_IDENTIFIER = frozenset({"id", "ids", "uuid", "key", "token", "password", "email", "phone", "account", "sku"})
_SAYS_NOTHING = frozenset(keywords("include whether true false default set if return result choose"))
_ADDRESS = re.compile(r"[\w.+-]{1,64}@[\w-]+(?:\.[\w-]+)+|https?://[^\s\"']*[^\s\"'.,)]")
_MOMENT = re.compile(r"\d{4}-\d\d-\d\d([T ]\d\d:\d\d\S*)?")
_CLOCK = re.compile(r"\d\d?:\d\d(:\d\d)?( ?[ap]m)?|\d\d? ?[ap]m", re.IGNORECASE)
_PLACEHOLDER = re.compile(
    r"\s*(|null|none|n/a|unknown|string|\?+|\.\.\.|<[^<>]*>|\[[\w ]*\])\s*", re.IGNORECASE
)

Path = tuple[str | int, ...]


class _Leaf(NamedTuple):
    path: Path
    value: Any
    schema: Mapping[str, Any]
    optional_at: Path | None  # the nearest enclosing key that can be left out
    is_choice: bool  # one of a few values that the schema lists

    @property
    def name(self) -> list[str]:
        return words(next((part for part in reversed(self.path) if isinstance(part, str)), ""))


@dataclass(frozen=True)
class Traced:
    arguments: dict[str, Any]  # without the optional values that had no source
    missing: tuple[str, ...]  # required parameters without one
    dropped: tuple[str, ...]
    inferred: int = 0  # how many values passed without one, as a read's may


def is_free_text(name: str, schema: Mapping[str, Any]) -> bool:
    """Whether the model may word this value itself. "code" alone is a program; "zip_code" is not."""
    parts = words(name)
    if not parts or schema.get("format") or (parts[-1] == "code" and not _describes_a_program(schema)):
        return False
    return parts[-1] in FREE_TEXT


def _describes_a_program(schema: Mapping[str, Any]) -> bool:
    return bool(re.search(r"(?i)python|script|source|program|snippet", schema.get("description", "")))


def trace(tool: Tool, arguments: dict[str, Any], sources: Sources) -> Traced:
    every_leaf = list(_leaves(arguments, tool.parameters, tool.parameters, (), None))
    leaves = [leaf for leaf in every_leaf if not leaf.is_choice]
    unsourced = [leaf for leaf in leaves if not _has_source(leaf, leaves, sources, tool)]
    without_source = len(unsourced)
    if tool.effects == "read":
        firm = [leaf for leaf in leaves if leaf not in unsourced]
        is_all = len(every_leaf) == 1 and not tool.parameters.get("required")  # without it, nothing is sought
        unsourced = [
            leaf
            for leaf in unsourced
            if not (
                _may_be_inferred(leaf, firm, sources)
                and (not leaf.optional_at or (is_all and _is_a_word(leaf)))
            )
        ]
    inferred = without_source - len(unsourced)
    unsourced += [
        leaf for leaf in every_leaf if leaf.is_choice and _is_arbitrary(leaf, every_leaf, sources, tool)
    ]
    drop = {leaf.optional_at for leaf in unsourced if leaf.optional_at}
    missing = dict.fromkeys(str(leaf.path[0]) for leaf in unsourced if not leaf.optional_at)
    dropped = sorted(".".join(map(str, path)) for path in drop)
    return Traced(_without(arguments, drop, ()), tuple(missing), tuple(dropped), inferred)


def _leaves(
    value: Any, schema: Any, root: Mapping[str, Any], path: Path, optional_at: Path | None
) -> Iterator[_Leaf]:
    node = resolve(schema, root) if isinstance(schema, Mapping) else {}
    if isinstance(value, dict | list):
        node = _branch_for(value, node, root)
    if "default" in node and node["default"] == value:
        return
    if isinstance(value, dict):
        for key, item in value.items():
            inner = node.get("properties", {}).get(key, node.get("additionalProperties"))
            is_optional = key in node.get("properties", {}) and key not in node.get("required", ())
            yield from _leaves(item, inner, root, (*path, key), (*path, key) if is_optional else optional_at)
    elif isinstance(value, list):
        positional = node.get("prefixItems", [])
        for index, item in enumerate(value):
            inner = positional[index] if index < len(positional) else node.get("items")
            yield from _leaves(item, inner, root, (*path, index), optional_at)
    elif value is not None:
        yield _Leaf(path, value, node, optional_at, isinstance(value, bool) or _is_listed(value, node, root))


def _branches(node: Mapping[str, Any], root: Mapping[str, Any]) -> list[dict[str, Any]]:
    options = [*node.get("anyOf", ()), *node.get("oneOf", ())]
    return [resolve(option, root) for option in options if isinstance(option, Mapping)]


def _branch_for(
    value: dict[str, Any] | list[Any], node: dict[str, Any], root: Mapping[str, Any]
) -> dict[str, Any]:
    for option in [node, *_branches(node, root)]:
        if isinstance(value, list) and ("items" in option or "prefixItems" in option):
            return option
        if isinstance(value, dict) and "properties" in option and value.keys() <= option["properties"].keys():
            return option
    return node


def _is_listed(value: Any, node: Mapping[str, Any], root: Mapping[str, Any]) -> bool:
    options = [node, *_branches(node, root)]
    return any(value in option.get("enum", ()) or value == option.get("const") for option in options)


def _without(value: Any, drop: set[Path], path: Path) -> Any:
    if isinstance(value, dict):
        return {k: _without(v, drop, (*path, k)) for k, v in value.items() if (*path, k) not in drop}
    if isinstance(value, list):
        return [_without(item, drop, (*path, index)) for index, item in enumerate(value)]
    return value


def _has_source(leaf: _Leaf, call: list[_Leaf], sources: Sources, tool: Tool) -> bool:
    if not isinstance(leaf.value, str):
        return _number_has_source(leaf, call, sources)
    value = leaf.value.strip()
    if "@" in value and "phone" in leaf.name:
        return False
    if "@" not in value and tool.effects == "write" and _takes_only_an_email_address(leaf):
        return False
    if value and sources.quotes(value):
        return True
    if _PLACEHOLDER.fullmatch(value):
        return False
    if is_free_text(" ".join(leaf.name), leaf.schema):
        return _free_text_has_source(leaf, call, sources, tool)
    if _MOMENT.fullmatch(value):
        with suppress(ValueError):
            return _moment_has_source(datetime.fromisoformat(value), sources)
    if _CLOCK.fullmatch(value):
        readings = dates.mentioned_times(value)  # without am or pm, a tool reads the earlier one
        return bool(readings) and sources.has_time(min(readings))
    if re.fullmatch(r"\+?[\d ().-]{7,}", value) and sources.has_phone_number(value):
        return True
    if re.fullmatch(r"-?\d{1,15}(\.\d+)?", value) and not _is_identifier(leaf):
        return numbers.is_among(float(value), sources.numbers)
    if _is_identifier(leaf) or re.search(r"[@/\\]|\w\.\w", value):
        return False
    reworded = keywords(value)
    return bool(reworded and sources.keywords.issuperset(reworded)) or stands_for_something_in(
        value, sources.said
    )


def _is_arbitrary(leaf: _Leaf, call: list[_Leaf], sources: Sources, tool: Tool) -> bool:
    """A choice needs no literal source, but there must be something to infer it from."""
    if tool.effects == "read":
        told = set(keywords(f"{' '.join(leaf.name)} {leaf.schema.get('description', '')}")) - _SAYS_NOTHING
        is_a_filter = leaf.value is True and leaf.optional_at is not None
        return is_a_filter and sources.keywords.isdisjoint(told.difference(keywords(tool.name)))
    if isinstance(leaf.value, bool) or len(leaf.schema.get("enum", ())) < 2 or not keywords(str(leaf.value)):
        return False
    if not sources.keywords.isdisjoint(keywords(str(leaf.value))) or not sources.requested.isascii():
        return False
    return not _has_spare_words(leaf, call, sources, tool)


def _has_spare_words(leaf: _Leaf, call: list[_Leaf], sources: Sources, tool: Tool) -> bool:
    """Whether the request says anything beyond the deed and the call's other values."""
    rest = " ".join(str(other.value) for other in call if other is not leaf)
    accounted_for = DEEDS.union(keywords(f"new {described(tool)} {rest} {sources.seen}"))
    return not accounted_for.issuperset(keywords(sources.requested))


def _free_text_has_source(leaf: _Leaf, call: list[_Leaf], sources: Sources, tool: Tool) -> bool:
    is_related = not sources.keywords.isdisjoint(keywords(leaf.value))
    if tool.effects == "read":  # an optional filter that nobody mentioned would only hide results
        return is_related or not leaf.optional_at
    if not all(sources.quotes(address) for address in _ADDRESS.findall(leaf.value)):
        return False
    # The wording is the model's, but there must be something to word: "set a reminder" gives nothing.
    return is_related or _has_spare_words(leaf, call, sources, tool)


def is_moment(value: object) -> bool:
    return isinstance(value, str) and bool(_MOMENT.fullmatch(value) or _CLOCK.fullmatch(value))


def _number_has_source(leaf: _Leaf, call: list[_Leaf], sources: Sources) -> bool:
    number = leaf.value
    if abs(number) >= 2**53:  # past this, floats no longer tell neighbours apart
        return sources.quotes(str(number))
    if _is_identifier(leaf):
        labels = {word for other in call for word in other.name}.difference(leaf.name, ["number"])
        return sources.has_id_number(number, labels)
    if leaf.optional_at and number == 1:  # some older result is sure to hold a 1
        sources = sources.recent
    if numbers.is_among(number, sources.numbers):
        return True
    if isinstance(number, float) and numbers.is_among(number, (round(n, 2) for n in sources.numbers)):
        return True
    if number == 1:  # "a coffee"
        things = [
            re.escape(other.value.lower().rstrip("s")) for other in call if isinstance(other.value, str)
        ]
        if any(
            re.search(rf"\ban? (\w+ ){{0,2}}{thing}", sources.request.lower()) for thing in things if thing
        ):
            return True
    return _is_part_of_a_moment(leaf, sources)


def _is_part_of_a_moment(leaf: _Leaf, sources: Sources) -> bool:
    if not float(leaf.value).is_integer():
        return False
    number, unit = int(leaf.value), leaf.name[-1] if leaf.name else ""
    if 10**9 <= number < 4 * 10**9:
        return _moment_has_source(sources.moment_of(number), sources)
    if unit == "hours" and any(moment.hour == number for moment in sources.times) and number > 12:
        return True
    if unit in ("hour", "minute", "second"):
        return any(getattr(moment, unit) == number for moment in sources.times)
    return unit in ("year", "month", "day") and any(getattr(day, unit) == number for day in sources.days)


def _moment_has_source(moment: datetime, sources: Sources) -> bool:
    whole_day = moment.time().replace(second=0, microsecond=0) in (time(0), time(23, 59))
    return sources.has_day(moment.date()) and (whole_day or sources.has_time(moment.time()))


def _takes_only_an_email_address(leaf: _Leaf) -> bool:
    told = f"{' '.join(leaf.name)} {leaf.schema.get('description', '')}".lower()
    return bool(re.search(r"e-?mail address", told)) and not re.search(r"\bname|\bor\b", told)


def _is_a_word(leaf: _Leaf) -> bool:
    return isinstance(leaf.value, str) and leaf.value.isalpha() and leaf.value.islower()


def _is_identifier(leaf: _Leaf) -> bool:
    return not _IDENTIFIER.isdisjoint(leaf.name) or leaf.schema.get("format") in ("email", "uuid", "uri")


def _may_be_inferred(leaf: _Leaf, firm: list[_Leaf], sources: Sources) -> bool:
    """A read may use a value that the request implies: a state from its city, a ticker from a name."""
    if _is_identifier(leaf) or _PLACEHOLDER.fullmatch(str(leaf.value)):
        return False
    if _ADDRESS.search(str(leaf.value)):
        return False
    if not isinstance(leaf.value, str):
        unused = numbers.stated_numbers(sources.request) - {
            sign * other.value for other in firm if not isinstance(other.value, str) for sign in (1, -1)
        }
        if unused or (firm and leaf.value in (0, 1)):
            return True
    elif firm or not sources.keywords.isdisjoint(keywords(leaf.value)):
        return True
    return names_something(sources.request)


def names_something(request: str) -> bool:
    """Whether the request has a proper name, or is in a script where code cannot tell."""
    return bool(re.search(r"(?<=[^\s.?!] )(?!I\b)[A-Z]|[^\x00-\x7f’“”]", request))
