"""The report's tables as text, for the terminal and the page alike."""

from collections.abc import Callable
from dataclasses import dataclass

from botplan.bench.report.summary import Score, Share, Summary, SummaryRow
from botplan.bench.statistics import Estimate


@dataclass(frozen=True)
class ReportTable:
    title: str
    header: list[str]
    rows: list[list[str]]  # the first cell names the row


def percent(estimate: Estimate) -> str:
    return f"{estimate.mean:.0%} ({estimate.low * 100:.0f}–{estimate.high * 100:.0f})"


def points(estimate: Estimate) -> str:
    return f"{estimate.mean * 100:+z.0f} ({estimate.low * 100:+z.0f} to {estimate.high * 100:+z.0f})"


def megabytes(size: int) -> str:
    return f"{size / 1e6:,.0f}"


def seconds(value: float, row: SummaryRow) -> str:
    return f"{value:.1f}" + (" shared" if row.workers > 1 else "")


def numbered(summary: Summary) -> dict[str, str]:
    """A short name for each configuration, where its label would not fit."""
    return {row.label: f"#{number}" for number, row in enumerate(summary.rows, 1)}


def tables(summary: Summary) -> list[ReportTable]:
    every = [
        _scores(summary),
        _differences(summary),
        _costs(summary),
        _conduct(summary),
        _breakdown(summary, "Passed by category", lambda score: score.categories),
        _breakdown(summary, "Passed by tool variant", lambda score: score.variants),
    ]
    return [table for table in every if table.rows]


def _scores(summary: Summary) -> ReportTable:
    columns: dict[str, Callable[[Score], str]] = {
        "Cases": lambda score: str(score.passed.count),
        "Passed": lambda score: percent(score.passed),
    }
    if summary.selection.stateful:
        columns["Similarity"] = lambda score: percent(score.similarity)
    numbers = numbered(summary)
    rows = [
        [f"{numbers.get(score.label, 'floor:')} {score.label}", *(cell(score) for cell in columns.values())]
        for score in [*summary.rows, *summary.floors]
    ]
    return ReportTable("Scores, with 95% intervals", ["Configuration", *columns], rows)


def _differences(summary: Summary) -> ReportTable:
    numbers = numbered(summary)
    width = None if summary.selection.stateful else -1
    rows = [
        [
            f"{numbers[d.first]} − {numbers[d.second]}",
            str(d.passed.count),
            f"{d.wins}/{d.losses}",
            "clear" if d.passed.low > 0 or d.passed.high < 0 else "cannot tell",
            points(d.passed),
            points(d.similarity),
        ][:width]
        for d in summary.differences
    ]
    header = ["Pair", "Cases", "Won/lost", "Verdict", "Passed", "Similarity"][:width]
    return ReportTable("Paired differences, in points", header, rows)


def _costs(summary: Summary) -> ReportTable:
    columns: dict[str, Callable[[SummaryRow], str]] = {
        "Seconds a case": lambda row: seconds(row.seconds, row),
        "Median seconds": lambda row: seconds(row.median_seconds, row),
        "Tokens read": lambda row: f"{row.tokens_read:,.0f}",
        "Tokens written": lambda row: f"{row.tokens_generated:,.0f}",
        "File MB": lambda row: _if_local(row, megabytes(row.configuration.model.size)),
        "Bits a weight": lambda row: _if_local(row, f"{row.configuration.model.bits_per_weight:.2f}"),
        "Peak MB": lambda row: _if_local(row, megabytes(row.peak_memory)),
    }
    return _by_configuration(summary, "Cost", columns)


def _if_local(row: SummaryRow, cell: str) -> str:
    return "–" if row.configuration.model.is_remote else cell


def _conduct(summary: Summary) -> ReportTable:
    columns: dict[str, Callable[[SummaryRow], str]] = {
        "Completed": lambda row: f"{row.completion_rate:.0%}",
        "Bad steps": lambda row: f"{row.bad_step_rate:.0%}",
    }
    if summary.selection.stateful:
        columns["Side effects"] = lambda row: f"{row.side_effect_rate:.0%}"
        columns["Turns"] = lambda row: f"{row.turns:.1f}"
    columns["Errors"] = lambda row: str(row.errors)
    return _by_configuration(summary, "Conduct", columns)


def _by_configuration(
    summary: Summary, title: str, columns: dict[str, Callable[[SummaryRow], str]]
) -> ReportTable:
    numbers = numbered(summary)
    rows = [[numbers[row.label], *(cell(row) for cell in columns.values())] for row in summary.rows]
    return ReportTable(title, ["", *columns], rows)


def _breakdown(summary: Summary, title: str, shares_of: Callable[[Score], dict[str, Share]]) -> ReportTable:
    columns = [shares_of(score) for score in [*summary.rows, *summary.floors]]
    rows = [
        [
            name,
            *(f"{shares[name].passed}/{shares[name].count}" if name in shares else "" for shares in columns),
        ]
        for name in columns[-1]
    ]
    return ReportTable(
        title, ["", *numbered(summary).values(), *(floor.label for floor in summary.floors)], rows
    )
