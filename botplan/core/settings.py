"""botplan.toml: what it may hold, and reading it."""

import difflib
import tomllib
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.files import read_text

FORMAT_VERSION = 1
MAX_SETTINGS_BYTES = 100_000


@dataclass(frozen=True)
class Settings:
    model: str = ""
    instructions: str = ""
    context_size: int = 4096
    threads: int = 0  # 0: one for each physical core that the process may use
    gpu_layers: int = -1  # -1: all of them, where the build has a GPU backend
    memory_cache_mb: int = 384
    disk_cache_mb: int = 2048
    allowed_folders: tuple[str, ...] = ()


_MINIMUM = {"context_size": 512, "gpu_layers": -1, "version": 1}


def read_settings(path: Path) -> Settings:
    if not path.exists():
        return Settings()
    try:
        table = tomllib.loads(read_text(path, MAX_SETTINGS_BYTES))
    except tomllib.TOMLDecodeError as error:
        raise BotplanError(f"{path} is not valid TOML: {error}.") from error
    except RecursionError:
        raise BotplanError(f"{path} is nested too deeply.") from None
    if isinstance(version := table.get("version"), int) and version > FORMAT_VERSION:
        raise BotplanError(f"{path} was written for a newer botplan. Upgrade botplan to use it.")
    defaults = {field.name: field.default for field in fields(Settings)} | {"version": FORMAT_VERSION}
    values: dict[str, Any] = {}
    for written, value in table.items():
        key = written.lower().replace("-", "_")
        if key not in defaults:
            close = difflib.get_close_matches(key, defaults, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"The settings are: {', '.join(defaults)}."
            raise BotplanError(f"{path} has an unknown setting {written!r}. {hint}")
        if key in values:
            raise BotplanError(f"{path} sets {key!r} twice. Remove one.")
        values[key] = _checked(path, key, value, defaults[key])
    values.pop("version", None)
    return Settings(**values)


def _checked(path: Path, key: str, value: Any, default: Any) -> Any:
    if isinstance(default, tuple):
        items = [value] if isinstance(value, str) else value
        if isinstance(items, list) and all(isinstance(item, str) for item in items):
            return tuple(items)
        expected = "a list of quoted strings"
    elif isinstance(default, int):
        minimum = _MINIMUM.get(key, 0)
        if type(value) is int and value >= minimum:
            return value
        expected = f"a whole number, at least {minimum}"
    else:
        if isinstance(value, str):
            return value
        expected = "a quoted string"
    raise BotplanError(f"{path}: {key} must be {expected}, not {value!r}.")
