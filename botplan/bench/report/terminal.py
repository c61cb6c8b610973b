"""The report in a terminal."""

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from botplan.bench.report.advice import caveats, recommend
from botplan.bench.report.summary import Summary
from botplan.bench.report.tables import tables
from botplan.core.text import printable


def print_summary(summary: Summary) -> None:
    console = Console(markup=False, highlight=False, emoji=False)

    def say(text: str, style: str = "") -> None:
        console.print(Text(printable(text), style), soft_wrap=True)

    say(f"{summary.selection.suite}: {summary.selection.description}", "bold")
    for table in tables(summary):
        grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
        for position, heading in enumerate(table.header):
            grid.add_column(Text(heading), justify="right" if position else "left", overflow="fold")
        for row in table.rows:
            grid.add_row(*(Text(printable(cell)) for cell in row))
        say(f"\n{table.title}", "bold")
        console.print(grid)
    say(f"\nThe harness took {summary.harness_share:.1%} of the time." if summary.rows else "")
    for note in caveats(summary):
        say(note, "yellow")
    say(f"\n{recommend(summary)}", "bold")
