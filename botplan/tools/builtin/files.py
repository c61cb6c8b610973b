"""Reading files, inside the folders that the user allowed and nowhere else."""

import os
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError, ToolError
from botplan.core.text import shorten
from botplan.search.readers import read_content
from botplan.tools.tool import Tool, tool

MAX_LISTED = 200
MAX_SEARCHED = 5_000


def file_tools(allowed_folders: Iterable[str | os.PathLike[str]]) -> list[Tool]:
    """Tools that list and read the folders' files, or no tools where there is no folder."""
    folders = AllowedFolders(allowed_folders)

    @tool(effects="read")
    def list_files(folder: str = "") -> str:
        """List the files.

        Args:
            folder: leave out for the top folder
        """
        return folders.listing(folder)

    @tool(effects="read")
    def read_file(path: str) -> Any:
        """Read a file.

        Args:
            path: the file's name
        """
        return folders.content(path)

    return [list_files, read_file] if folders.roots else []


class AllowedFolders:
    def __init__(self, folders: Iterable[str | os.PathLike[str]]) -> None:
        if isinstance(folders, str | os.PathLike):  # letter by letter, "/srv" would allow "/"
            folders = [folders]
        self.roots = list(dict.fromkeys(_real(folder) for folder in folders))
        for root in self.roots:
            if not root.is_dir():
                raise BotplanError(f"Cannot allow {root}: it is not a folder. Give a folder that exists.")

    def content(self, name: str) -> Any:
        path = self.find(name)
        if path.is_dir():
            raise ToolError(f"{name} is a folder. It holds: {self.listing(str(path))}")
        try:
            content = read_content(path)
        except BotplanError as error:
            raise ToolError(str(error).replace(str(path), name)) from error
        return "The file is empty." if isinstance(content, str) and not content.strip() else content

    def listing(self, name: str) -> str:
        folders = self.roots if name.strip() in ("", ".", "./", "/") else [self.find(name)]
        names = []
        for folder in folders:
            prefix = f"{folder.name}/" if len(folders) > 1 else ""
            try:
                paths = sorted(filter(self.permits, folder.iterdir()))
            except OSError as error:
                raise ToolError(f"Cannot list {folder.name}: {error.strerror}.") from error
            names += [prefix + path.name + ("/" if path.is_dir() else "") for path in paths]
        more = f" and {len(names) - MAX_LISTED} more" if len(names) > MAX_LISTED else ""
        return ", ".join(names[:MAX_LISTED]) + more or "The folder is empty."

    def find(self, name: str) -> Path:
        """The real path that a name means: as written, else the one file or folder that is so called."""
        found = list(filter(os.path.exists, self.places(name))) or self.search(_written(name))
        if not found:
            raise ToolError(f"There is no {name}. The files are: {shorten(self.listing(''), 200)}")
        return self._only(found, name)

    def place_for(self, name: str) -> Path:
        """The real path of a file that may not exist yet. It goes where its folder already is."""
        places = self.places(name)
        if taken := list(filter(os.path.exists, places)):
            return self._only(taken, name)
        return next((place for place in places if os.path.isdir(place.parent)), places[0])  # noqa: PTH112

    def places(self, name: str) -> list[Path]:
        """The permitted paths that a name spells. It may begin with an allowed folder's own name."""
        written = _written(name)
        places = [root.parent / written for root in self.roots if written.parts[:1] == (root.name,)]
        places += [root / written for root in self.roots]
        if permitted := [_real(place) for place in places if self.permits(place)]:
            return permitted
        raise ToolError(f"{name} is hidden or outside the folders that the user allowed.")

    def _only(self, found: list[Path], name: str) -> Path:
        found = list(dict.fromkeys(found))
        if len(found) > 1:
            raise ToolError(f"{name} could be {' or '.join(map(self.label, found[:5]))}. Give one of these.")
        return found[0]

    def search(self, written: Path) -> list[Path]:
        """Matches in any subfolder, in any letter case, and with the extension left out."""
        ending = "/" + written.as_posix().casefold()
        return [
            _real(path)
            for path in islice(self.walk(), MAX_SEARCHED)
            if any(form.as_posix().casefold().endswith(ending) for form in (path, path.parent / path.stem))
            and self.permits(path)
        ]

    def walk(self) -> Iterator[Path]:
        for root in self.roots:
            yield root
            for folder, subfolders, files in os.walk(root):
                subfolders[:] = sorted(name for name in subfolders if not name.startswith("."))
                yield from (Path(folder, name) for name in [*sorted(files), *subfolders])

    def permits(self, path: Path) -> bool:
        """Whether the path, with links followed, is in a folder and not hidden, as keys often are."""
        real = _real(path)
        return any(
            real.is_relative_to(root) and not any(p.startswith(".") for p in real.relative_to(root).parts)
            for root in self.roots
        )

    def label(self, path: Path) -> str:
        root = next(root for root in self.roots if path.is_relative_to(root))
        return path.relative_to(root if len(self.roots) == 1 else root.parent).as_posix()


def _written(name: str) -> Path:
    if "\0" in name:
        raise ToolError("That is not a file name.")
    return Path(os.path.expanduser(name.strip().strip("\"'`")))  # noqa: PTH111 (Path's raises on an unknown user)


def _real(path: str | os.PathLike[str]) -> Path:
    real = os.path.realpath(os.path.expanduser(path))  # noqa: PTH111
    # At a loop of links, realpath can give up with later links unresolved: a real path is its own real path.
    return Path(real) if os.path.realpath(real) == real else Path(os.devnull)
