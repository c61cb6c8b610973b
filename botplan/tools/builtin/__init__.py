"""The tools that the assistant always has."""

import os
from collections.abc import Iterable

from botplan.tools.builtin.calculator import calculate
from botplan.tools.builtin.dates import current_time, days_between, find_date
from botplan.tools.builtin.editing import editing_tools
from botplan.tools.builtin.files import AllowedFolders, file_tools
from botplan.tools.tool import Tool

__all__ = [
    "builtin_tools",
    "calculate",
    "current_time",
    "days_between",
    "editing_tools",
    "file_tools",
    "find_date",
]


def builtin_tools(allowed_folders: Iterable[str | os.PathLike[str]] = ()) -> list[Tool]:
    """The calculator, dates and times and, where a folder is allowed, reading and changing files."""
    folders = AllowedFolders(allowed_folders).roots
    return [calculate, current_time, find_date, days_between, *file_tools(folders), *editing_tools(folders)]
