"""The grammar of the JSON values that a normalised schema allows.

The text is one line with fixed separators, so that the engine can feed much of it in unasked.
Every lexeme is a whole JSON token, as llguidance's lexer is greedy and never backs up.
"""

import json
import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

from botplan.core.errors import SchemaError
from botplan.core.schema import problems
from botplan.core.schema.combining import ANNOTATIONS, TYPES, Node, both, property_schema, types_of
from botplan.core.text import to_json
from botplan.engines.grammar.branching import alternatives
from botplan.engines.grammar.rules import EMPTY, Rule, Rules, literal, repeat
from botplan.engines.grammar.scalars import number_symbol, string_terminal

MAX_PARTS = 20_000
MAX_CHOICES = 640  # at any one point; llguidance gives up at 2,000 while decoding
BITS = 64
_BUDGET = "x-botplan-budget"
_COMMA = literal(", ")
_UNENFORCED = ("not", "contains", "allOf", "unevaluatedItems")
_KINDS = {"string": str, "integer": int, "number": int, "boolean": bool}


@dataclass(frozen=True)
class Budget:
    """Bounds on size beyond the schema's own. They give way where the schema demands more."""

    characters: int
    items: int
    optional_keys: int

    def applied_to(self, schema: Mapping[str, Any]) -> dict[str, Any]:
        return {**schema, _BUDGET: asdict(self)}


class JsonGrammar:
    def __init__(self, schema: Node, label: str) -> None:
        self.root = schema
        self.label = label
        self.budget = Budget(**schema[_BUDGET]) if _BUDGET in schema else None
        self.unenforced: dict[str, None] = {}
        self.rules = Rules()
        self._rule_of: dict[str, str] = {}
        self._waiting: list[tuple[Rule, Any]] = []
        self._parts = 0
        self._start = self._value(schema, "")
        while self._waiting:
            self._define(*self._waiting.pop())

    def lark(self) -> str:
        finishing = self.rules.finishing()
        if self._start not in finishing:
            rule = self.rules.blame(self._start, finishing)
            endless = any(set(production.needs) - finishing for production in rule.productions)
            cause = "it must contain itself without end" if endless else "its limits exclude every value"
            raise self.fault(rule.where, f"nothing can satisfy the schema, as {cause}.")
        return self.rules.lark(self._start, finishing)

    def fault(self, where: str, message: str) -> SchemaError:
        return SchemaError(f"{self.label}{f', field {where}' if where else ''}: {message}")

    def _skip(self, what: str, where: str) -> None:
        self.unenforced[f"{what} of {where}" if where else what] = None

    def _value(self, node: Any, where: str) -> str:
        if isinstance(node, dict):
            node = {key: value for key, value in node.items() if key not in ANNOTATIONS}
        key = json.dumps(node) + (where if _has_pattern(node) else "")
        if key not in self._rule_of:
            rule = self.rules.new(where)
            self._rule_of[key] = rule.name
            self._waiting.append((rule, node))
        return self._rule_of[key]

    def _alternatives(self, node: Any, where: str) -> list[Node]:
        found = alternatives(node, self.root, lambda keyword: self._skip(f'"{keyword}"', where))
        self._parts += sum(1 + len(option.get("properties", ())) for option in found)
        if self._parts > MAX_PARTS:
            raise SchemaError(
                f"{self.label}: the schema is too large (over {MAX_PARTS:,} parts). Split it up."
            )
        return found

    def _define(self, rule: Rule, node: Any) -> None:
        listed: list[str] = []
        for option in self._alternatives(node, rule.where):
            if (constants := self._constants(option)) is not None:
                listed += constants
                continue
            for keyword in _UNENFORCED:
                if keyword in option:
                    self._skip(f'"{keyword}"', rule.where)
            for name in types_of(option) or [name for name in TYPES if name != "integer"]:
                self._add_type(rule, name, option)
        if listed:
            rule.add(self.rules.terminal(" | ".join(map(literal, listed))))
        if len(rule.productions) > MAX_CHOICES:
            raise self.fault(rule.where, "the union has too many branches. Split it up.")

    def _constants(self, node: Node) -> list[str] | None:
        """The node's values as JSON, if it lists them."""
        if "const" in node:
            listed = [node["const"]]
        elif "enum" in node:
            listed = node["enum"]
        elif node.get("type") == "boolean":
            listed = [True, False]
        else:
            return None
        source = "const" if "const" in node else "enum"
        rest = {key: value for key, value in node.items() if key not in ANNOTATIONS and key != source}
        evident = _KINDS.get(str(rest.get("type", "string"))) if set(rest) <= {"type"} else None
        rest["$defs"] = self.root.get("$defs", {})
        allowed = (value for value in listed if type(value) is evident or not problems(rest, value))
        return list(dict.fromkeys(map(to_json, allowed)))

    def _add_type(self, rule: Rule, name: str, node: Node) -> None:
        if name == "object":
            self._add_object(rule, node)
        elif name == "array":
            self._add_array(rule, node)
        elif symbol := self._scalar(name, node, rule.where):
            rule.add(symbol if symbol.startswith("%json") else self.rules.terminal(symbol))

    def _scalar(self, name: str, node: Node, where: str) -> str | None:
        def skipped(what: str) -> None:
            self._skip(what, where)

        if name == "string":
            return string_terminal(node, self.budget.characters if self.budget else math.inf, skipped)
        if name in ("integer", "number"):
            return number_symbol(node, name == "integer", self.budget is not None, skipped)
        return '"null"' if name == "null" else '"true" | "false"'

    def _add_array(self, rule: Rule, node: Node) -> None:
        where = f"{rule.where}[]"
        leading, items = node.get("prefixItems", []), node.get("items", True)
        low, high = node.get("minItems", 0), node.get("maxItems", math.inf)
        if low > high:
            return
        if self.budget:
            high = min(high, max(low, len(leading), self.budget.items))
        if low == 0:
            rule.add('"["', '"]"')
        if high == 0:
            return
        if node.get("uniqueItems"):
            if not leading and (constants := self._listed(items, where)) and len(constants) <= BITS:
                members = [(literal(constant),) for constant in constants]
                rule.add('"["', self._any_order(where, members, max(low, 1), high), '"]"')
                return
            self._skip('"uniqueItems"', rule.where)
        leading = leading[: high if high < math.inf else None] or [items]
        rest = self._more(where, (self._value(items, where),), low - len(leading), high - len(leading))
        for index in reversed(range(1, len(leading))):
            tail = self.rules.new(where).add(_COMMA, self._value(leading[index], where), rest)
            rest = (tail.add() if index >= low else tail).name
        rule.add('"["', self._value(leading[0], where), rest, '"]"')

    def _listed(self, node: Any, where: str) -> list[str] | None:
        lists = [self._constants(option) for option in self._alternatives(node, where)]
        return None if None in lists else list(dict.fromkeys(text for texts in lists for text in texts or ()))

    def _more(self, where: str, member: tuple[str, ...], low: int, high: float) -> str:
        """From `low` to `high` further members, each after a comma."""
        rule = self.rules.new(where)
        if low <= 0:
            rule.add()
        if high > 0:
            rule.add(self.rules.new(where).add(_COMMA, *member).name + repeat(max(low, 1), high))
        return rule.name

    def _any_order(self, where: str, members: Sequence[tuple[str, ...]], low: int, high: float) -> str:
        """From `low` (at least one) to `high` of the members, each once. A bit marks each one written."""
        first, rest = self.rules.new(where), self.rules.new(where, has_bits=True)
        first.least = low
        rest.add(condition=f"bit_count_gt(_, {min(low, BITS) - 1})" if low > 1 else "")
        room = f"bit_count_le(_, {min(high, len(members)) - 1})"
        # Each member brings its own comma, so that none is offered once all that can be written have been.
        for bit, member in enumerate(members):
            first.add(*member, f"{rest.name}::{1 << bit:#x}")
            rest.add(
                _COMMA, *member, f"{rest.name}::set_bit({bit})", condition=f"and(bit_clear({bit}), {room})"
            )
        return first.name

    def _add_object(self, rule: Rule, node: Node) -> None:
        declared, needed = node.get("properties", {}), set(node.get("required", ()))
        names = list(dict.fromkeys([*declared, *node.get("required", ())]))
        required = [self._member(node, name, rule.where) for name in names if name in needed]
        optional = [
            self._member(node, name, rule.where)
            for name in names
            if name not in needed and declared[name] is not False
        ]
        if len(optional) > MAX_CHOICES:
            raise self.fault(rule.where, f"over {MAX_CHOICES} optional keys are too many. Split them up.")
        low = max(node.get("minProperties", 0) - len(required), 0)
        high = node.get("maxProperties", math.inf) - len(required)
        if low > high:
            return
        further = node.get("additionalProperties", True)
        is_map = not any(part is not False for part in declared.values()) and not needed
        # A tool that declares no parameters takes none, unless its schema says that it does.
        if rule.name == self._start and "properties" in node and "additionalProperties" not in node:
            is_map = is_map and "patternProperties" in node
        extra = None
        if is_map or low > len(optional) or (isinstance(further, dict) and further):
            extra = self._undeclared_member(node, names, rule.where)
        if self.budget:
            high = min(high, max(low, self.budget.items if is_map else self.budget.optional_keys))
        head = [symbol for member in required for symbol in (_COMMA, *member)][1:]
        if low == 0:
            rule.add('"{"', *head, '"}"')
        if high > 0 and (rest := self._unrequired(rule.where, optional, extra, low, high)):
            rule.add('"{"', *head, *([_COMMA] if head else []), rest, '"}"')

    def _unrequired(
        self, where: str, optional: list[tuple[str, ...]], extra: str | None, low: int, high: float
    ) -> str | None:
        """One or more members: the optional ones in any order, then any undeclared ones."""
        groups = [optional[start : start + BITS] for start in range(0, len(optional), BITS)]
        if len(groups) == 1 and (extra is None or low > 1):
            count = low if extra is None else min(low, len(optional))
            more = self._more(where, (extra,), low - count, high - count) if extra else EMPTY
            return self.rules.new(where).add(self._any_order(where, optional, max(count, 1), high), more).name
        parts = [self._any_order(where, group, 1, high) for group in groups]
        if extra:
            more = self._more(where, (extra,), low - len(optional) - 1, high - 1)
            parts.append(self.rules.new(where).add(extra, more).name)
        if not parts:
            return None
        rest = parts.pop()
        for part in reversed(parts):
            rest = self.rules.new(where).add(part).add(rest).add(part, _COMMA, rest).name
        return rest

    def _member(self, node: Node, name: str, where: str) -> tuple[str, ...]:
        value = self._value(property_schema(node, name), f"{where}.{name}" if where else name)
        return literal(to_json(name)), '": "', value

    def _undeclared_member(self, node: Node, declared: list[str], where: str) -> str:
        inside = f"{where}.*" if where else "*"
        rule = self.rules.new(inside)
        keyed = node.get("patternProperties", {})
        kinds = [({"pattern": pattern}, value) for pattern, value in keyed.items()]
        if not keyed or isinstance(node.get("additionalProperties"), dict):
            kinds.append(({}, node.get("additionalProperties", True)))
        taken = " | ".join(literal(to_json(name)) for name in declared)
        for key_schema, value in kinds:
            for option in self._alternatives(
                both({"type": "string"}, key_schema, node.get("propertyNames", True)), inside
            ):
                constants = self._constants(option)
                key = (
                    self._scalar("string", option, inside)
                    if constants is None
                    else " | ".join(map(literal, constants))
                )
                if key:
                    key = self.rules.terminal(f"({key}) & ~({taken})" if taken else key)
                    rule.add(key, '": "', self._value(value, inside))
        return rule.name


def _has_pattern(node: Any) -> bool:
    """Such fields get a rule each, so that a warning names every one of them."""
    return isinstance(node, dict) and "pattern" in node
