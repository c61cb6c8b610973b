"""A reply as it streams: Markdown in a terminal, the model's own text in a pipe.

rich's Markdown needs the whole text, and it drops tags, joins lines and renumbers lists. So a line is styled
on its own here, and is final as soon as it ends.
"""

import re
from functools import cache
from typing import TYPE_CHECKING, TextIO

from rich.console import Console, ConsoleOptions, Group, RenderableType, RenderResult
from rich.live import Live
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from botplan.core.text import printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt

REFRESHES_PER_SECOND = 10
_CODE_CONTEXT_LINES = 60  # that the highlighter sees, to know of an open string or comment
_LONGEST_STYLED = 5_000

_STYLES = {"em": "italic", "strong": "bold", "s": "strike"}
_FENCE = re.compile(r"\s*(`{3,}|~{3,})([^`]*)")
_HEADING = re.compile(r"#{1,6} +(.*)")
_MARKER = re.compile(r"\s*(?:(?:[-*+]|\d{1,9}[.)]|>) +)?")
_TABLE_RULE = re.compile(r"\s*\|(?: *:?-+:? *\|)+\s*")


class PlainReply:
    def __init__(self, file: TextIO) -> None:
        self.is_open = False
        self._file = file
        self._ends_a_line = True

    def write(self, text: str) -> None:
        self.is_open, self._ends_a_line = True, text.endswith("\n")
        print(printable(text), end="", file=self._file, flush=True)

    def close(self) -> None:
        if not self._ends_a_line:
            self.write("\n")
        self.is_open = False


class MarkdownReply:
    def __init__(self, file: TextIO) -> None:
        self._console = Console(file=file, markup=False, emoji=False, highlight=False)
        self._live: Live | None = None
        self._line = ""
        self._rows: list[str] = []  # of a table, whose widths are known only at its end
        self._fence = self._language = ""
        self._code: list[str] = []

    @property
    def is_open(self) -> bool:
        return self._live is not None

    def write(self, text: str) -> None:
        if not self._live:
            self._live = Live(
                console=self._console,
                transient=True,
                refresh_per_second=REFRESHES_PER_SECOND,
                redirect_stdout=False,
                redirect_stderr=False,
            )
            self._live.start()
        *ended, self._line = (self._line + printable(text)).split("\n")
        self._live.update("")
        for line in ended:
            self._finish(line)
        self._live.update(_Unfinished(tuple(self._rows), self._line, bool(self._fence)))

    def close(self) -> None:
        if live := self._live:
            self._live = None
            live.update("")
            live.stop()
            if self._line:
                self._finish(self._line)
            self._end_table()
            self._line = self._fence = ""

    def _finish(self, line: str) -> None:
        fence = _FENCE.fullmatch(line)
        if not self._fence and line.lstrip().startswith("|"):
            self._rows.append(line)
            return
        self._end_table()
        if fence and not self._fence:
            self._fence, self._language, self._code = fence[1], fence[2].strip(), []
            self._console.print(Text(line, "dim"))
        elif fence and fence[1].startswith(self._fence) and not fence[2].strip():
            self._fence = ""
            self._console.print(Text(line, "dim"))
        elif self._fence:
            self._console.print(self._highlighted(line), soft_wrap=True)  # so that it can be copied
        else:
            self._console.print(_Prose(line))

    def _highlighted(self, line: str) -> Text:
        from rich.syntax import Syntax

        if len(line) > _LONGEST_STYLED:
            return Text(line)
        self._code = [*self._code[-_CODE_CONTEXT_LINES:], line]
        syntax = Syntax("", self._language or "text", theme="ansi_dark", background_color="default")
        styled = syntax.highlight("\n".join(self._code) + "\n").split(allow_blank=True)[len(self._code) - 1]
        styled.justify = None
        return styled

    def _end_table(self) -> None:
        if self._rows:
            self._console.print(_table(self._rows))
            self._rows = []


class _Unfinished:
    """Rendered only when the screen is drawn. Only what fits the screen can be drawn over."""

    def __init__(self, rows: tuple[str, ...], line: str, is_code: bool) -> None:
        self._rows, self._line, self._is_code = rows, line, is_code

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        room = max(console.height - 2, 1)
        line = self._line[-room * console.width :]
        parts = Group(*map(Text, self._rows[-room:]), Text(line) if self._is_code else _Prose(line))
        for segments in console.render_lines(parts, options, pad=False)[-room:]:
            yield from (*segments, Segment.line())


class _Prose:
    def __init__(self, line: str) -> None:
        self._line = line.expandtabs(4)

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        marker = _MARKER.match(self._line)
        margin = marker[0] if marker and len(marker[0]) < options.max_width // 2 else ""
        body = _inline(self._line[len(margin) :])
        if heading := _HEADING.fullmatch(self._line):
            body = _inline(heading[1], "bold underline")
        margin = margin.replace("* ", "• ").replace("- ", "• ")
        for line in body.wrap(console, options.max_width - len(margin), overflow="fold"):
            yield Text(margin) + line
            margin = " " * len(margin)


@cache
def _inline_parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # No HTML, entities or escapes: <b>, &#27; and C:\_old are shown as they were written.
    return MarkdownIt("zero").enable(["emphasis", "strikethrough", "backticks"])


def _inline(line: str, style: str = "") -> Text:
    if len(line) > _LONGEST_STYLED:
        return Text(line, style)
    text, opened = Text(style=style), []
    for token in _inline_parser().parseInline(line)[0].children or ():
        if token.nesting > 0:
            # In 2*3*4, COUNT(*) and __init__, the marks are part of the text.
            before = text.plain[-1:]
            glued_to = before.strip(" " if token.markup == "*" else " (\"'")
            is_literal = token.markup[0] == "_" or (glued_to.isascii() and glued_to != "")
            opened.append("" if is_literal else _STYLES[token.tag])
            text.append(token.markup * is_literal)
        elif token.nesting < 0:
            text.append("" if opened.pop() else token.markup)
        else:
            text.append(token.content, " ".join([*opened, "cyan" * (token.type == "code_inline")]).strip())
    return text


def _table(lines: list[str]) -> RenderableType:
    from rich import box

    rows = [re.split(r"(?<!\\)\|", line.strip().removesuffix("|"))[1:] for line in lines]
    if len(rows) < 2 or not _TABLE_RULE.fullmatch(lines[1]) or len({len(row) for row in rows}) > 1:
        return Group(*map(_Prose, lines))
    table = Table(box=box.SIMPLE_HEAD, show_edge=False)
    for heading, rule in zip(*rows[:2], strict=True):
        is_right = rule.strip().endswith(":")
        table.add_column(_inline(heading.strip()), overflow="fold", justify="right" if is_right else "left")
    for row in rows[2:]:
        table.add_row(*(_inline(cell.strip().replace("\\|", "|")) for cell in row))
    return table
