import sys

import pytest

from botplan import BotplanError
from botplan.tools.loader import load_tools

GREET = 'def greet(name: str):\n    """Say héllo, café style."""\n    return f"¡Olá, {name}!"\n'


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture
def write(tmp_path):
    def save(source, name="mine.py"):
        path = tmp_path / "tools" / name
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(source if isinstance(source, bytes) else source.encode())
        return path

    return save


def names(path):
    return [tool.name for tool in load_tools(path)]


def test_without_marks_the_public_functions_that_it_defines(write):
    source = """from __future__ import annotations
import dataclasses, functools
from os.path import join
from botplan.tools.builtin.calculator import *
@dataclasses.dataclass
class Box:
    width: int
def area(box: Box): return box.width ** 2
alias = area
async def later(): return 1
@functools.cache
def cached(n: int): return n
def _private(): ...
if __name__ == "__main__":
    raise SystemExit
"""
    tools = load_tools(write(source))
    assert [tool.name for tool in tools] == ["area", "later", "cached"]
    assert tools[0].invoke({"box": {"width": 3}}) == 9


def test_with_marks_only_the_marked(write):
    source = """from botplan import Tool, tool
def helper(): ...
@tool(name="renamed")
def marked(): ...
raw = Tool.from_schema("raw", "", {}, dict)
"""
    assert names(write(source)) == ["renamed", "raw"]


def test_a_folder_with_a_helper_and_a_file_named_like_a_standard_module(write):
    write("WORD = 'hi'\ndef hidden(): ...", "_loader_test_words.py")
    write(
        "import calendar\nfrom _loader_test_words import WORD\n"
        "def leap(): return WORD, calendar.isleap(2028)",
        "calendar.py",
    )
    write("CONSTANT = 1", "settings.py")
    folder = write("not Python", "notes.txt").parent
    [tool] = load_tools(folder)
    assert tool.invoke({}) == ["hi", True]
    write("def leap(): ...", "other.py")
    with pytest.raises(BotplanError, match=r"Two tools are named leap, in .*calendar\.py and .*other\.py"):
        load_tools(folder)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_file_as_windows_saves_it(write, encoding):
    [tool] = load_tools(write(GREET.replace("\n", "\r\n").encode(encoding)))
    assert (tool.description, tool.invoke({"name": "Ana"})) == ("Say héllo, café style.", "¡Olá, Ana!")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("x = 1\ndef broken(:\n", "line 2: SyntaxError"),
        ("\n\nimport no_such_package\n", "line 3: No module named 'no_such_package'.*pip install"),
        ("def f():\n    return 1 / 0\nf()\n", "line 2: ZeroDivisionError"),
        ("import sys\nsys.exit(1)\n", "line 2: it exits while being loaded"),
        ("import socket\ndef send(s: socket.socket): ...\n", "line 2: send, parameter s"),
        ("from botplan import tool\n@tool\ndef f(x: 'Gone'): ...\n", "line 2: f, parameter x: .*Gone"),
        ("VALUE = 1\n", "defines no tools"),
    ],
)
def test_a_broken_file_gets_its_line_and_cause(write, source, message):
    with pytest.raises(BotplanError, match=rf"mine\.py,? {message}"):
        load_tools(write(source))


def test_a_wrong_path_is_explained(write, tmp_path):
    with pytest.raises(BotplanError, match="does not exist"):
        load_tools(tmp_path / "gone.py")
    with pytest.raises(BotplanError, match="not a Python file"):
        load_tools(write("{}", "api.json"))
