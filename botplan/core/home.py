"""The home: the folder that holds a user's tools, models, settings and chats."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.private import tighten
from botplan.core.settings import Settings, read_settings

HOME_VARIABLE = "BOTPLAN_HOME"
OFFLINE_VARIABLE = "BOTPLAN_OFFLINE"
# What botplan fills with a user's content. The root may be a checkout, and the rest is the user's own.
_PRIVATE_FILES = ("chats.sqlite", "history", "calendar.ics", "memory.md")
_PRIVATE = ("cache", "indexes", "tuning", "results", "drafts", *_PRIVATE_FILES)


@dataclass(frozen=True)
class Home:
    root: Path
    offline: bool = False  # whatever botplan.toml says
    overrides: tuple[tuple[str, Any], ...] = ()  # settings by name, from the command line
    stores_prompts: bool = True  # if not, the prompt cache on disk is only read

    @classmethod
    def locate(cls, path: "str | os.PathLike[str] | Home | None" = None) -> "Home":
        """The given folder, else BOTPLAN_HOME, else the platform's user data folder.

        What an earlier botplan or a checkout left open to other users is closed to them.
        """
        if isinstance(path, Home):
            return path
        chosen = path or os.environ.get(HOME_VARIABLE)
        if not chosen:
            from platformdirs import user_data_path

            chosen = user_data_path("botplan", appauthor=False)
        root = Path(chosen).expanduser().absolute()
        if root.exists() and not root.is_dir():
            raise BotplanError(f"The home {root} is a file. Give a folder with --home or {HOME_VARIABLE}.")
        for name in _PRIVATE:
            tighten(root / name)
        for planner in root.glob("models/*.tuned.gguf"):  # trained on the user's data
            tighten(planner)
        return cls(root)

    @property
    def tools(self) -> Path:
        return self.root / "tools"

    @property
    def models(self) -> Path:
        return self.root / "models"

    @property
    def indexes(self) -> Path:
        return self.root / "indexes"

    @property
    def tuning(self) -> Path:
        return self.root / "tuning"

    @property
    def cache(self) -> Path:
        return self.root / "cache"

    @property
    def chats(self) -> Path:
        return self.root / "chats.sqlite"

    @property
    def history(self) -> Path:
        return self.root / "history"

    @property
    def memory(self) -> Path:
        return self.root / "memory.md"

    def forget_prompts(self) -> None:
        """Empty the prompt cache on disk. Only the model that wrote a file could tell what it spells."""
        for path in self.cache.glob("prefixes/*/*"):
            try:
                path.unlink(missing_ok=True)
            except OSError as error:
                raise BotplanError(f"Cannot delete {path}: {error.strerror}. Delete it by hand.") from error

    @cached_property
    def settings(self) -> Settings:
        settings = replace(read_settings(self.root / "botplan.toml"), **dict(self.overrides))
        if not self.stores_prompts:
            settings = replace(settings, disk_cache_mb=0)
        is_offline = self.offline or os.environ.get(OFFLINE_VARIABLE, "").lower() not in (
            "",
            "0",
            "false",
            "no",
        )
        return replace(settings, offline=True) if is_offline else settings
