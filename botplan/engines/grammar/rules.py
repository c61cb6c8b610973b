"""A Lark grammar under construction, which sheds the rules that can never finish."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field

EMPTY = '""'
MAX_COUNTED = 1_000  # longer strings and lists are measured after generation
_RULE_NAME = re.compile(r"r\d+")


def literal(text: str) -> str:
    return json.dumps(text, ensure_ascii=False).replace("\x7f", r"\u007f")


def repeat(low: int, high: float) -> str:
    if high > MAX_COUNTED:
        return {0: "*", 1: "+"}.get(low, f"{{{min(low, MAX_COUNTED)},}}")
    return f"{{{low},{high}}}"


@dataclass
class Production:
    symbols: tuple[str, ...]
    condition: str = ""

    @property
    def needs(self) -> list[str]:
        return [match[0] for symbol in self.symbols if (match := _RULE_NAME.match(symbol))]


@dataclass
class Rule:
    name: str
    where: str
    has_bits: bool = False  # whether it takes llguidance's 64-bit parameter
    least: int = 1  # how many productions must be able to finish, for the rule to
    productions: list[Production] = field(default_factory=list)

    def add(self, *symbols: str, condition: str = "") -> "Rule":
        self.productions.append(Production(symbols or (EMPTY,), condition))
        return self


class Rules:
    def __init__(self) -> None:
        self.rules: dict[str, Rule] = {}
        self.terminals: dict[str, str] = {}
        self._terminal_names: dict[str, str] = {}

    def new(self, where: str, has_bits: bool = False) -> Rule:
        rule = Rule(f"r{len(self.rules)}", where, has_bits)
        self.rules[rule.name] = rule
        return rule

    def terminal(self, expression: str) -> str:
        if expression not in self._terminal_names:
            name = self._terminal_names[expression] = f"T{len(self.terminals)}"
            self.terminals[name] = expression
        return self._terminal_names[expression]

    def finishing(self) -> set[str]:
        """The rules that match some finite text."""
        users: dict[str, list[tuple[str, set[str]]]] = defaultdict(list)
        ready = []
        for rule in self.rules.values():
            for production in rule.productions:
                needs = set(production.needs)
                if not needs:
                    ready.append(rule.name)
                for name in needs:
                    users[name].append((rule.name, needs))
        done: set[str] = set()
        finished: Counter[str] = Counter()
        while ready:
            finished[name := ready.pop()] += 1
            if finished[name] != self.rules[name].least:
                continue
            done.add(name)
            for user, needs in users.pop(name, ()):
                needs.discard(name)
                if not needs:
                    ready.append(user)
        return done

    def blame(self, name: str, finishing: set[str]) -> Rule:
        """The innermost rule that keeps the named one from finishing."""
        seen = {name}
        while True:
            needs = (need for production in self.rules[name].productions for need in production.needs)
            inner = next((need for need in needs if need not in finishing and need not in seen), None)
            if inner is None:
                return self.rules[name]
            seen.add(name := inner)

    def place_of(self, is_faulty: Callable[[str], bool]) -> str:
        """The field that uses the first faulty terminal."""
        faulty = next((name for name, expression in self.terminals.items() if is_faulty(expression)), None)
        users = (r for r in self.rules.values() if any(faulty in p.symbols for p in r.productions))
        return next((rule.where for rule in users), "")

    def lark(self, start: str, finishing: set[str]) -> str:
        lines = [f"start: {start}"]
        for rule in self.rules.values():
            if rule.name in finishing:
                bodies = [
                    " ".join(production.symbols)
                    + (f" %if {production.condition}" if production.condition else "")
                    for production in rule.productions
                    if finishing.issuperset(production.needs)
                ]
                lines.append(f"{rule.name}{'::_' if rule.has_bits else ''}: " + "\n  | ".join(bodies))
        return "\n".join([*lines, *(f"{name}: {expression}" for name, expression in self.terminals.items())])
