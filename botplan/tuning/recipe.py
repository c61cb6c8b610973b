"""All that a tuning is asked to do. It is kept in the tuning's folder, so that a later command can go on."""

import json
from dataclasses import dataclass
from pathlib import Path

from botplan.core.errors import BotplanError
from botplan.core.files import read_text, write_atomically
from botplan.tuning.records import parse_record, versioned
from botplan.tuning.trajectory import Card


@dataclass(frozen=True, kw_only=True)
class Recipe:
    model: str
    tools: tuple[Card, ...] = ()
    scenarios: tuple[str, ...] = ()
    run_scenario_tools: bool = False
    instructions: str = ""
    teacher: str = ""
    judge: str = ""  # "": the teacher, if there is one
    requests: int = 1000
    seed: int = 0
    epochs: float = 1.0
    max_steps: int = 0  # 0: no limit
    max_tokens: int = 0
    learning_rate: float = 4e-4
    prompt_masking: bool = True
    partner: str = ""  # "": the model that is tuned
    cases: int = 24

    def __post_init__(self) -> None:
        for name in ("requests", "epochs", "learning_rate", "cases", "max_steps", "max_tokens"):
            value = getattr(self, name)
            if not (0 < value < 1e12 or (value == 0 and name.startswith("max_"))):
                raise BotplanError(f"{name.replace('_', '-')} must be a number above 0, not {value}.")


def read_recipe(path: Path) -> Recipe:
    try:
        return parse_record(read_text(path), Recipe, path)
    except ValueError as error:
        raise BotplanError(f"Cannot use {path}: {error}. Delete it, and give the options again.") from error


def write_recipe(path: Path, recipe: Recipe) -> None:
    write_atomically(path, json.dumps(versioned(recipe), indent=2) + "\n")
