"""The sandbox as a suite: the packaged scenarios, or a user's own."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from botplan.bench.suite import Item, Player, digest
from botplan.core.files import read_text
from botplan.engines.engine import Engine
from botplan.sandbox import Case, Outcome, load_cases, play
from botplan.sandbox.interface import Split
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.sandbox.scenario import Scenario
from botplan.sandbox.variants import offer_tools


@dataclass(frozen=True)
class SandboxSuite:
    paths: tuple[Path, ...] = ()
    split: Split | None = None
    categories: tuple[str, ...] = ()
    variants: tuple[str, ...] = ()

    name = "sandbox"
    stateful = True

    @property
    def scope(self) -> str:
        split = f"{self.split} split" if self.split else "both splits"
        files = [path.name for path in self.paths]
        return ", ".join(
            [*files, *([split] if self.split or not files else []), *self.categories, *self.variants]
        )

    @cached_property
    def _cases(self) -> dict[str, Case]:
        return {
            case.id: case
            for case in load_cases(self.paths or None, self.split)
            if (not self.variants or case.variant in self.variants)
            and (not self.categories or set(self.categories) & set(case.categories))
        }

    def __reduce__(self) -> tuple[Any, ...]:
        """Loaded cases hold functions, which cannot be sent to another process."""
        return type(self), tuple(getattr(self, field.name) for field in fields(self))

    def items(self) -> Sequence[Item]:
        scenarios = {case.scenario: case.definition for case in self._cases.values()}
        fingerprints = {name: _fingerprint(scenario) for name, scenario in scenarios.items()}
        return [
            Item(
                case.id,
                digest(fingerprints[case.scenario], case.variant),
                case.scenario,
                case.categories,
                case.variant,
                _offered_tools(case),
            )
            for case in self._cases.values()
        ]

    def play(self, item: Item, player: Player, user: Engine | None = None) -> Outcome:
        return play(self._cases[item.id], player.assistant, user)


def _fingerprint(scenario: Scenario) -> str:
    """The same wherever the scenario's files lie."""
    own_tools = scenario.tools_from
    files = [] if not own_tools else sorted(own_tools.rglob("*.py")) if own_tools.is_dir() else [own_tools]
    return digest(replace(scenario, origin="", tools_from=None), *map(read_text, files))


def _offered_tools(case: Case) -> tuple[str, ...]:
    scenario = case.definition
    if scenario.tools_from:  # listing them all would run the user's file again
        return (scenario.tools_from.name, *sorted(scenario.needed))
    return tuple(offer.name for offer in offer_tools(scenario, case.variant, PHONE_TOOLS))
