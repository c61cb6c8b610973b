"""Tools from Python files."""

import ast
import hashlib
import inspect
import linecache
import os
import re
import sys
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.files import read_text
from botplan.tools.tool import Tool, as_tool, is_langchain_tool

MAX_SOURCE_BYTES = 2_000_000


def load_tools(path: str | os.PathLike[str]) -> list[Tool]:
    """A file's `@tool` functions or, where it has none, the public functions that it defines.

    A folder gives the tools of its Python files, but for those whose names start with `_` or a dot.
    """
    location = Path(path).expanduser()
    files = tool_files(location) if location.is_dir() else [location]
    if not location.exists():
        raise BotplanError(f"{location} does not exist. Give a Python file of tools, or a folder of them.")
    if location.is_file() and location.suffix.lower() not in (".py", ""):
        raise BotplanError(f"{location} is not a Python file. Tools are functions in a .py file.")
    found: dict[str, tuple[Tool, Path]] = {}
    for file in files:
        for tool in _load_file(file):
            if tool.name in found:
                places = " and ".join(dict.fromkeys([str(found[tool.name][1]), str(file)]))
                raise BotplanError(f"Two tools are named {tool.name}, in {places}. Rename one.")
            found[tool.name] = (tool, file)
    if not found and not location.is_dir():
        raise BotplanError(f"{location} defines no tools. Add a function, or mark one with @tool.")
    return [tool for tool, _ in found.values()]


def tool_files(folder: Path) -> list[Path]:
    try:
        entries = sorted(folder.iterdir())
    except OSError as error:
        raise BotplanError(f"Cannot read {folder}: {error.strerror}.") from error
    return [e for e in entries if e.suffix.lower() == ".py" and e.name[0] not in "_." and not e.is_dir()]


def _load_file(path: Path) -> list[Tool]:
    source, filename = read_text(path, MAX_SOURCE_BYTES), str(path.resolve())
    try:
        tree = ast.parse(source, filename)
        module = _execute(tree, source, filename)
    except (Exception, SystemExit) as error:
        raise BotplanError(_explain(error, path, filename)) from error
    lines = {
        node.name: node.lineno
        for node in tree.body
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef)
    }
    tools = []
    for name, member in _chosen(module, tree, set(lines)).items():
        try:
            if isinstance(member, Tool) or is_langchain_tool(member):
                tools.append(as_tool(member))
            else:
                tools.append(Tool.from_function(member, name=name))
        except BotplanError as error:
            raise BotplanError(f"{_place(path, lines.get(name))}: {error}") from error
    return tools


def _execute(tree: ast.Module, source: str, filename: str) -> ModuleType:
    # A name of its own lets a file be called calendar.py or email.py.
    stem = re.sub(r"\W", "_", Path(filename).stem)
    module = ModuleType(f"botplan_tools_{stem}_{hashlib.sha256(os.fsencode(filename)).hexdigest()[:8]}")
    module.__file__ = filename
    linecache.cache[filename] = (len(source), None, source.splitlines(keepends=True), filename)
    # Last on the path, the file's neighbours can be imported yet shadow nothing.
    if (folder := str(Path(filename).parent)) not in sys.path:
        sys.path.append(folder)
    sys.modules[module.__name__] = module
    try:
        exec(compile(tree, filename, "exec", dont_inherit=True), vars(module))
    except BaseException:
        sys.modules.pop(module.__name__, None)
        raise
    return module


def _chosen(module: ModuleType, tree: ast.Module, defined: set[str]) -> dict[str, Any]:
    origins = (
        sys.modules.get(node.module or "") for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)
    )
    seen = {id(member) for origin in origins if origin for member in vars(origin).values()}
    marked, public = {}, {}
    for name, member in vars(module).items():
        is_tool = isinstance(member, Tool) or is_langchain_tool(member)
        if id(member) in seen or (name.startswith("_") and not is_tool):
            continue
        seen.add(id(member))
        is_own = inspect.isfunction(member) and member.__module__ == module.__name__
        if is_tool:
            marked[name] = member
        elif name in getattr(module, "__all__", [name]) and (
            is_own or (name in defined and callable(member))
        ):
            public[name] = member
    return marked or public


def _explain(error: BaseException, path: Path, filename: str) -> str:
    if isinstance(error, SyntaxError) and error.filename == filename:
        return f"{_place(path, error.lineno)}: {type(error).__name__}: {error.msg}."
    frames = traceback.extract_tb(error.__traceback__)
    line = next((frame.lineno for frame in reversed(frames) if frame.filename == filename), None)
    if isinstance(error, BotplanError):
        cause = str(error)
    elif isinstance(error, SystemExit):
        cause = 'it exits while being loaded. Put its script part under `if __name__ == "__main__":`.'
    elif isinstance(error, ModuleNotFoundError):
        cause = f"{error}. Install it where botplan runs: {sys.executable} -m pip install PACKAGE"
    else:
        cause = f"{type(error).__name__}: {error}"
    return f"{_place(path, line)}: {cause}"


def _place(path: Path, line: int | None) -> str:
    return f"{path}, line {line}" if line else str(path)
