"""The values in a server's declaration: the variables that they name and the secrets that they hold."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.secrets import keep_secrets

_VARIABLE = re.compile(r"\$\{(?:(env|input):)?([^${}:]++)(?::-([^${}]*+))?\}")


@dataclass(frozen=True)
class Origin:
    """What an entry takes from its file: where relative paths start, and VS Code's inputs by id."""

    folder: Path
    inputs: Mapping[str, Mapping[str, Any]] = field(default_factory=dict, compare=False)


def expand(text: str, origin: Origin, own: Mapping[str, str]) -> str:
    """Fill in ${VAR}, ${env:VAR}, ${VAR:-default} and the editors' variables. `own` comes first."""
    folder = origin.folder
    editors = {
        "workspaceFolder": str(folder),
        "workspaceFolderBasename": folder.name,
        "userHome": os.path.expanduser("~"),  # noqa: PTH111 (Path's raises where there is no home)
        "CLAUDE_PROJECT_DIR": os.environ.get("CLAUDE_PROJECT_DIR", str(folder)),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def fill(match: re.Match[str]) -> str:
        scope, name, default = match.groups()
        if scope == "input":
            return _input(name, origin.inputs.get(name, {}))
        if scope is None and name in own:
            return own[name]
        if scope is None and name in editors:
            return editors[name]
        value = os.environ.get(name)
        if default is not None:
            value = value or default
        if value is None:
            raise BotplanError(f"it needs the environment variable {name}, which is not set")
        keep_secrets([(name, value)])
        return value

    return _VARIABLE.sub(fill, text)


def _input(name: str, declared: Mapping[str, Any]) -> str:
    """VS Code asks for these and keeps the answers to itself."""
    variable = "BOTPLAN_INPUT_" + re.sub(r"\W", "_", name).upper()
    value = os.environ.get(variable, declared.get("default"))
    if not isinstance(value, str):
        raise BotplanError(f"put the value of its input {name!r} in the environment variable {variable}")
    keep_secrets([("password" if declared.get("password") else name, value)])
    return value


def options_in(arguments: Iterable[str]) -> list[tuple[str, str]]:
    """Each argument with the name of its option, for both `--key VALUE` and `--key=VALUE`."""
    named, option = [], ""
    for argument in arguments:
        if argument.startswith("-"):
            option, equals, value = argument.partition("=")
            if equals:
                named.append((option, value))
                option = ""
        else:
            named.append((option, argument))
            option = ""
    return named
