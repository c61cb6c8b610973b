import io

import pytest
from rich.text import Text

from botplan.cli.display import Display
from botplan.events import TextDelta


def shown(reply, is_terminal=True):
    """What stays on the screen, with its styles. A character at a time, so that every mark is split."""
    screen = io.StringIO()
    screen.isatty = lambda: is_terminal
    display = Display(screen)
    for piece in reply:
        display.show(TextDelta(piece))
    display.settle()
    return screen.getvalue()


@pytest.fixture(autouse=True)
def narrow_and_not_animated(monkeypatch):
    monkeypatch.setenv("COLUMNS", "30")
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("TTY_INTERACTIVE", "0")
    monkeypatch.delenv("NO_COLOR", raising=False)


def lines_of(reply):
    return [line.rstrip() for line in Text.from_ansi(shown(reply)).plain.strip("\n").split("\n")]


def test_marks_become_styles_and_lines_break_between_words():
    reply = "# Plan\n- **Buy** the `milk` and all the other things\n\n| a | b |\n|---|--:|\n| x | 12 |"
    assert lines_of(reply)[:4] == ["Plan", "• Buy the milk and all the", "  other things", ""]
    assert [line.split() for line in lines_of(reply)[4::2]] == [["a", "b"], ["x", "12"]]
    assert "\x1b[1mBuy" in shown(reply)
    assert shown(reply, is_terminal=False) == f"{reply}\n"


@pytest.mark.parametrize(
    "reply",
    [
        "391.",
        "3. three\n7. seven",
        "Dear Bo,\nthanks.",
        "2*3*4 and 2**3**2",
        "COUNT(*) ORDER BY COUNT(*)",
        "List<String> <b>x</b>",
        "<div>\n&#27; &#x202e;",
        "__init__.py C:\\_old",
        "[bank](http://127.0.0.1/x)",
        "[1]: notes.md",
        "[red]x[/] :smile:",
        "| a |\n|---|\n| 1 | 2 |",
        "```python\n\n# a **b**\n    x = '''\n| y\n```",
    ],
)
def test_no_text_is_lost_or_changed(reply):
    assert lines_of(reply) == reply.split("\n")


def test_control_characters_are_spelled_out():
    assert lines_of("a\x1b[2J\n```\n\x1b]8;;x\x07") == ["a\\x1b[2J", "```", "\\x1b]8;;x\\x07"]
