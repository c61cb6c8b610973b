"""A search shows only some rows of a table. For a total, the model must be able to read the whole file."""

from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError, ToolError
from botplan.core.home import Home
from botplan.search.index import table_files
from botplan.search.readers import read_content
from botplan.tools.builtin.files import AllowedFolders
from botplan.tools.tool import Tool, tool


def indexed_table_tools(home: Home, allowed_folders: list[Path]) -> list[Tool]:
    """A `read_file` that opens the indexes' tables as well as the folders' files, if there are any tables."""
    folders = AllowedFolders(allowed_folders)

    @tool(effects="read")
    def read_file(path: str) -> Any:
        """Read a file.

        Args:
            path: the file's name
        """
        tables = table_files(home)  # anew, since a search picks up new files
        found = [table for table in tables if _is_called(table, path)]
        if folders.roots and not found:
            return folders.content(path)
        if not found:
            raise ToolError(f"There is no table {path}. Search for other documents.")
        found = list(dict.fromkeys([*(table.resolve() for table in found), *_allowed(folders, path)]))
        if len(found) > 1:
            raise ToolError(f"{path} could be {' or '.join(map(str, found[:5]))}. Give one of these.")
        try:
            return read_content(found[0])
        except BotplanError as error:
            raise ToolError(str(error)) from error

    return [read_file] if table_files(home) else []


def _is_called(table: Path, name: str) -> bool:
    ending = "/" + name.strip().strip("\"'`").replace("\\", "/").lstrip("/").casefold()
    forms = (table, table.with_suffix(""), table.resolve())
    return any(f"/{form.as_posix()}".casefold().endswith(ending) for form in forms)


def _allowed(folders: AllowedFolders, name: str) -> list[Path]:
    try:
        return [path] if (path := folders.find(name)).is_file() else []
    except ToolError:
        return []
