"""Shows a turn's events. Whatever a model or a tool wrote is shown as plain text, never obeyed."""

import sys
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TextIO

from rich.cells import cell_len
from rich.console import Console, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.spinner import Spinner
from rich.table import Table
from rich.text import Text

from botplan.agent.events import Calling, Event, Finished, Notice, Observed, Planned, Reading, TextDelta
from botplan.agent.result import Result
from botplan.cli.markdown import MarkdownReply, PlainReply
from botplan.cli.wording import UNFINISHED, what_is_left
from botplan.core.errors import ToolError
from botplan.core.text import printable, short_line, to_json
from botplan.core.transcript import RAN, Step
from botplan.core.usage import Usage
from botplan.tools.builtin.editing import diff_for
from botplan.tools.tool import Tool

BRIEF_LENGTH = 200
LONG_PROMPT_TOKENS = 24
REFRESHES_PER_SECOND = 4  # drawing competes with the model for the processor

_QUERY = "Query: "
_DIFF_STYLES = {"+": "green", "-": "red", "@": "dim"}


class Display:
    """Replies go to `replies`, if given; steps and progress go to stderr."""

    def __init__(self, replies: TextIO | None) -> None:
        self.console = Console(file=sys.stderr, markup=False, emoji=False, highlight=False)
        self.in_full = False
        self._reply = (MarkdownReply if replies.isatty() else PlainReply)(replies) if replies else None
        self._live: Live | None = None
        self._spinner = Spinner("dots", style="dim")
        self._call_is_shown = False
        self._task = ""
        self._steps: list[Step] = []  # of the turn so far

    def show(self, event: Event) -> None:
        match event:
            case Reading(done, total):
                self.progress(self._bar(done, total) if done < total >= LONG_PROMPT_TOKENS else None)
            case Planned(task):
                self._task = task
                self.progress(Spinner("dots", Text(short_line(task, BRIEF_LENGTH), "dim"), style="dim"))
            case Calling(tool, arguments):
                self._begin(tool, arguments, self._task)
                self._task, self._call_is_shown = "", True
                self.progress()
            case Observed(step):
                self._steps.append(step)
                if self._call_is_shown:
                    self._outcome(step)
                else:
                    self.step(step)
                self._task, self._call_is_shown = "", False
                self.progress()
            case Finished(result):
                self._sum_up(result)
            case Notice(text):
                self.notice(text)
            case TextDelta(text) if self._reply and text:
                self._stop_progress()
                self._reply.write(text)

    def progress(self, state: RenderableType | None = None) -> None:
        if not self.console.is_terminal or (self._reply and self._reply.is_open):
            return
        if self._live:
            self._live.update(state or self._spinner)
        else:
            self._live = Live(
                state or self._spinner,
                console=self.console,
                transient=True,
                refresh_per_second=REFRESHES_PER_SECOND,
            )
            self._live.start(refresh=True)

    def settle(self, is_paused: bool = False) -> None:
        """Clear the progress line and end the reply, so that the cursor is at the start of a fresh line."""
        self._stop_progress()
        self._call_is_shown = False
        if not is_paused:
            self._task, self._steps = "", []
        if self._reply:
            self._reply.close()

    def say(self, text: str, style: str = "") -> None:
        if self._reply:
            self._reply.close()
        self.console.print(Text(printable(text), style), soft_wrap=not self.console.is_terminal)

    def notice(self, text: str) -> None:
        self.say(text, "yellow")

    def error(self, text: str) -> None:
        self.say(f"Error: {text}", "red")

    def table(self, rows: list[tuple[str, ...]]) -> None:
        grid = Table.grid(padding=(0, 2))
        grid.add_column(style="bold", overflow="fold")
        for row in rows:
            grid.add_row(*(Text(printable(cell)) for cell in row))
        self.console.print(grid)

    def step(self, step: Step) -> None:
        if step.outcome in RAN or self.in_full:
            self._begin(step.tool, step.arguments, step.task)
            self._outcome(step)

    def usage(self, usage: Usage) -> None:
        self.say(
            f"{usage.seconds:.1f} s; tokens: {usage.tokens_read} read, {usage.tokens_cached} cached, "
            f"{usage.tokens_generated} generated",
            "dim",
        )

    def whole_call(self, step: Step, tools: Iterable[Tool] = ()) -> None:
        """Why a call waits, and every character of it, each line behind a margin that it cannot imitate."""
        self.say(f"{_visible(step.tool)} needs your approval:", "bold yellow")
        if step.observation:
            self._hanging("! ", _visible(step.observation), "yellow")
        tool = next((tool for tool in tools if tool.name == step.tool), None)
        try:
            diff = diff_for(tool, step.arguments) if tool else None
        except ToolError as error:
            diff = f"This would change nothing: {error}"
        for line in diff.split("\n") if diff else ():
            self._hanging("  │ ", _visible(line.expandtabs(4)), _DIFF_STYLES.get(line[:1], ""))
        for name, value in () if diff and diff.startswith("---") else step.arguments.items():
            text = value if isinstance(value, str) and value else to_json(value)
            label = f"{_visible(name)}:"
            for line in text.split("\n"):
                self._hanging(f"  {label} ", _visible(line), "")
                label = "│".rjust(cell_len(label))

    @contextmanager
    def showing_warnings(self) -> Iterator[None]:
        """As notices, without their source lines."""
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_details, **_more: self.notice(str(message))
            yield

    def _begin(self, tool: str, arguments: Mapping[str, Any], task: str = "") -> None:
        listed = ", ".join(f"{name}={to_json(value)}" for name, value in arguments.items())
        if task:
            self._line("●", task, "cyan", indent=0)
            self._line("", f"{tool}({listed})", "dim")
        else:
            self._line("●", f"{tool}({listed})", "cyan", indent=0)

    def _outcome(self, step: Step) -> None:
        if step.outcome == "ok":
            self._result(step)
        elif step.outcome == "error":
            self._line("✗", step.observation, "red")
        elif step.outcome == "unknown":
            self._line("✗", UNFINISHED, "red")
        else:
            self._line("·", step.observation or "It awaits approval.", "dim")
        whole = step.result if isinstance(step.result, str) else to_json(step.result)
        if self.in_full and step.result is not None and whole != step.observation:
            self._line("=", whole, "dim")

    def _result(self, step: Step) -> None:
        """A query is never shortened: it is how the user can tell what was counted."""
        _, has_query, rest = f"\n{step.observation}".rpartition(f"\n{_QUERY}")
        if has_query and not self.in_full and step.observation != step.result:
            query, _, found = rest.partition("\n")
            self._hanging(f"  {_QUERY}", printable(query), "dim")
            self._line("→", found, "green")
        else:
            self._line("→", step.observation or "ok", "green")

    def _sum_up(self, result: Result) -> None:
        """Held calls come after the reply, since only then is it known which of them the model mended."""
        if result.status in ("answered", "failed") and not self.in_full:  # other replies say it themselves
            for line in what_is_left(self._steps):
                self.notice(line)

    def _line(self, mark: str, text: str, style: str, indent: int = 2) -> None:
        shown = printable(text) if self.in_full else short_line(text, BRIEF_LENGTH)
        self._hanging(" " * indent + (f"{mark} " if mark else ""), shown, style)

    def _hanging(self, margin: str, text: str, style: str) -> None:
        if self._reply:
            self._reply.close()
        body = Text(text, style)
        width = max(10, self.console.width - cell_len(margin))
        lines = body.wrap(self.console, width, overflow="fold") if self.console.is_terminal else body.split()
        for line in lines or [body]:
            self.console.print(Text(margin, style) + line, soft_wrap=True)
            margin = " " * cell_len(margin)

    def _bar(self, done: int, total: int) -> Table:
        grid = Table.grid(padding=(0, 1))
        grid.add_row(
            Text("Reading", "dim"), ProgressBar(total, done, width=24), Text(f"{done}/{total} tokens", "dim")
        )
        return grid

    def _stop_progress(self) -> None:
        if self._live:
            self._live.stop()
            self._live = None


def _visible(text: str) -> str:
    """Also spell out the characters that take no room."""
    hidden = ("Cc", "Cf", "Cs", "Zl", "Zp")
    return "".join(ascii(c)[1:-1] if unicodedata.category(c) in hidden else c for c in text)
