"""Planners that `botplan tune` made: their names, and the version of the prompt that they learnt."""

import re
from pathlib import Path

from botplan.core.errors import ModelError
from botplan.core.text import shorten
from botplan.models.catalogue import CATALOGUE

# Raise it whenever the text that agent/ shows a tuned planner changes. A test pins that text.
PROMPT_VERSION = 1
PROMPT_VERSION_KEY = "botplan.prompt_version"  # in the GGUF file's metadata
SUFFIX = ".tuned.gguf"
_NAME = re.compile(r"[a-z0-9](?:[a-z0-9_.-]{0,62}[a-z0-9])?")


def is_tuned_name(name: str) -> bool:
    return bool(_NAME.fullmatch(name)) and name not in CATALOGUE and not name.endswith(".gguf")


def tuned_name(text: str) -> str:
    name = text.strip().lower()
    if not is_tuned_name(name):
        raise ModelError(
            f"{shorten(text, 80)!r} cannot name a tuned planner. Use up to 64 letters, digits and _ . -, "
            "as in shop-planner, and neither a catalogue model's name nor a file's."
        )
    return name


def require_current_prompt(version: int, path: Path) -> None:
    if version == PROMPT_VERSION:
        return
    name = path.name.removesuffix(SUFFIX) if path.name.endswith(SUFFIX) else "NAME"
    fix = "Upgrade botplan" if version > PROMPT_VERSION else f"Tune it again: botplan tune {name}"
    raise ModelError(
        f"{path} was tuned for version {version} of the planner's prompt, and this botplan writes "
        f"version {PROMPT_VERSION}. {fix}"
    )
