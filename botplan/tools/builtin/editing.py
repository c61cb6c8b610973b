"""Creating and changing text files in the allowed folders, with a diff before and a way back after."""

import difflib
import hashlib
import inspect
import json
import os
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError, ToolError
from botplan.core.files import MAX_TEXT_BYTES, read_bytes, write_atomically
from botplan.core.home import Home
from botplan.core.secrets import HIDDEN
from botplan.core.text import printable
from botplan.core.transcript import Step
from botplan.tools.builtin.backups import Backups
from botplan.tools.builtin.files import AllowedFolders
from botplan.tools.builtin.text_file import LINE_END, TextFile
from botplan.tools.tool import Tool

# Takes a tool's arguments, and gives the function from a file to its new text.
Edit = Callable[..., Callable[[TextFile], str]]


def editing_tools(
    allowed_folders: Iterable[str | os.PathLike[str]], *, home: str | os.PathLike[str] | Home | None = None
) -> list[Tool]:
    """Tools that write the folders' text files, or none where there is no folder. Backups go to the home."""
    folders = AllowedFolders(allowed_folders)
    if not folders.roots:
        return []
    edits: list[tuple[str, str, Edit, Callable[[str], Path]]] = [
        ("write_file", "Save text as a file.", _written, folders.place_for),
        ("append_to_file", "Add text to the end of a file.", _appended, folders.find),
        ("replace_in_file", "Change or remove words in a file.", _replaced, folders.find),
    ]
    return [
        Tool.from_schema(
            name,
            description,
            Tool.from_function(edit).parameters,
            _Writer(edit, locate, folders, Home.locate(home)),
            effects="write",
            confirm=True,
        )
        for name, description, edit, locate in edits
    ]


def try_out(tool: Tool, arguments: Mapping[str, Any]) -> None:
    """Raise the ToolError that an edit would, and change nothing."""
    if isinstance(tool.function, _Writer):
        tool.function.planned(arguments)


def diff_for(tool: Tool, arguments: Mapping[str, Any]) -> str | None:
    """A unified diff of what the call would do, or the ToolError that it would raise. None for others."""
    if not isinstance(writer := tool.function, _Writer):
        return None
    file, text, _ = writer.planned(arguments)
    name = writer.folders.label(file.path)
    before = os.devnull if file.data is None else name
    return printable(
        "\n".join(difflib.unified_diff(_lines(file.text), _lines(text), before, name, lineterm=""))
    )


def revert(tool: Tool, step: Step) -> str | None:
    """Take back a write that ran, and say what was done. None for other tools and for calls that did not."""
    if not isinstance(writer := tool.function, _Writer) or step.outcome not in ("ok", "unknown"):
        return None
    try:
        return printable(writer.take_back(step.arguments))
    except ToolError as error:
        raise BotplanError(f"Cannot take back {tool.name}: {error}") from error


def _written(path: str, text: str) -> Callable[[TextFile], str]:
    return lambda file: file.with_own_line_ends(_ended(text))


def _appended(path: str, text: str) -> Callable[[TextFile], str]:
    return lambda file: (
        file.text + file.with_own_line_ends(_ended(file.text)[len(file.text) :] + _ended(text))
    )


def _replaced(path: str, old_text: str, new_text: str, everywhere: bool = False) -> Callable[[TextFile], str]:
    def edit(file: TextFile) -> str:
        old = LINE_END.join(map(re.escape, re.split(LINE_END, old_text)))
        if not new_text:  # a whole line goes with its line end
            old = rf"(?<![^\r\n]){old}(?<![\r\n]){LINE_END}|{old}"
        parts = re.split(old, file.text) if old_text else []
        if len(parts) < 2:
            raise ToolError(f"{path} does not hold that old_text. Read the file, and copy its words exactly.")
        if len(parts) > 2 and not everywhere:
            raise ToolError(
                f"{path} holds that old_text {len(parts) - 1} times. Give its whole line, or set everywhere."
            )
        return file.with_own_line_ends(new_text).join(parts)

    return edit


@dataclass(frozen=True)
class _Writer:
    edit: Edit
    locate: Callable[[str], Path]
    folders: AllowedFolders
    home: Home

    def __call__(self, *values: Any, **named: Any) -> str:
        arguments = inspect.signature(self.edit).bind(*values, **named).arguments
        file, _, data = self.planned(arguments)
        try:
            Backups(self.home).keep(_key(file.path, arguments, data), file.path, file.data)
            write_atomically(file.path, data)
        except BotplanError as error:
            raise ToolError(str(error)) from error
        return f"{'Created' if file.data is None else 'Changed'} {self.folders.label(file.path)}."

    def planned(self, arguments: Mapping[str, Any]) -> tuple[TextFile, str, bytes]:
        """The file as it is, and its text and bytes after the call."""
        path = self._target(arguments)
        name = self.folders.label(path)
        try:
            file = TextFile.open(path)
            text = self.edit(**arguments)(file)
            data = file.encoded(text)
        except BotplanError as error:
            raise ToolError(str(error).replace(str(path), name)) from error
        if data == file.data:
            raise ToolError(f"{name} already reads so.")
        if file.text and text.count(HIDDEN) > file.text.count(HIDDEN):
            raise ToolError(f"{HIDDEN} stands for a value that would be lost. Change only the other words.")
        return file, text, data

    def take_back(self, arguments: Mapping[str, Any]) -> str:
        path, backups = self._target(arguments), Backups(self.home)
        name = self.folders.label(path)
        copy = path.is_file() and backups.latest(_key(path, arguments, read_bytes(path, MAX_TEXT_BYTES)))
        if not copy:
            raise ToolError(f"{name} has changed since, or its backup in {backups.folder} is gone.")
        if (before := backups.content(copy)) is not None:
            write_atomically(path, before)
        else:
            try:
                path.unlink()
            except OSError as error:
                raise ToolError(f"{name} cannot be deleted: {error.strerror}.") from error
        backups.drop(copy)
        return f"Removed {name}." if before is None else f"Put {name} back as it was."

    def _target(self, arguments: Mapping[str, Any]) -> Path:
        path, home = self.locate(arguments["path"]), self.home.root.resolve()
        # It holds settings, memory and code that botplan runs, so to allow a folder above it is not enough.
        if path.is_relative_to(home) and not any(
            home in root.parents and root in path.parents for root in self.folders.roots
        ):
            raise ToolError(f"{arguments['path']} is in botplan's home, which only the user may change.")
        return path


def _key(path: Path, arguments: Mapping[str, Any], after: bytes) -> str:
    """Of a call and what it left, so that a backup is found only while the file is unchanged."""
    call = json.dumps([str(path), dict(arguments)], sort_keys=True)
    return hashlib.sha256(call.encode() + after).hexdigest()[:20]


def _ended(text: str) -> str:
    return text + "\n" if text and text[-1] not in "\r\n" else text


def _lines(text: str) -> list[str]:
    return re.split(LINE_END, _ended(text))[:-1]
