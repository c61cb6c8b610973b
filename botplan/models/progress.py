"""Telling the user what a slow fetch or conversion is doing."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from typing import Protocol

from botplan.core.text import printable

Update = Callable[[float], None]  # takes the finished share, from 0 to 1


class Reporter(Protocol):
    def note(self, message: str) -> None: ...

    def task(self, label: str) -> AbstractContextManager[Update]: ...


class StderrProgress:
    """A bar on a terminal; elsewhere a line for each quarter."""

    def note(self, message: str) -> None:
        print(printable(message), file=sys.stderr, flush=True)

    def task(self, label: str) -> AbstractContextManager[Update]:
        self.note(label)
        return self._bar() if sys.stderr.isatty() else self._lines()

    @contextmanager
    def _bar(self) -> Iterator[Update]:
        from rich import progress
        from rich.console import Console

        columns = progress.BarColumn(), progress.TaskProgressColumn(), progress.TimeRemainingColumn()
        console = Console(stderr=True)
        with progress.Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
            task = bar.add_task("", total=1)
            yield lambda share: bar.update(task, completed=share)

    @contextmanager
    def _lines(self) -> Iterator[Update]:
        shown = 0

        def update(share: float) -> None:
            nonlocal shown
            if int(share * 4) > shown:
                shown = int(share * 4)
                self.note(f"  {share:.0%}")

        yield update


def format_size(size: float) -> str:
    if size >= 1e9:
        return f"{size / 1e9:.1f} GB"
    return f"{size / 1e6:.0f} MB" if size >= 1e6 else f"{size / 1e3:.0f} kB"
