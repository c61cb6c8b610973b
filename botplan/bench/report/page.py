"""The report as one HTML page, with no script and nothing to fetch."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from importlib import resources

from jinja2 import Environment, StrictUndefined

from botplan.bench.report.advice import caveats, recommend
from botplan.bench.report.summary import Summary, SummaryRow
from botplan.bench.report.tables import numbered, percent, tables
from botplan.core.text import printable

# Shares of a chart's width and height. Points are moved apart so that each can be read.
_LINE_WIDTH, _POINT_WIDTH, _POINT_HEIGHT = 0.012, 0.045, 0.07


@dataclass(frozen=True)
class _Chart:
    """Pass rate against a cost. Positions run from 0 to 1."""

    title: str
    axis: str
    ticks: list[tuple[float, str]]
    points: list[tuple[float, SummaryRow]]


def render_page(summary: Summary) -> str:
    environment = Environment(
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters["percent"] = percent
    source = resources.files("botplan.bench.report").joinpath("page.html.jinja").read_text("utf-8")
    local = [row for row in summary.rows if not row.configuration.model.is_remote]
    shared = " (shared in some rows)" if any(row.workers > 1 for row in summary.rows) else ""
    charts = [
        _chart(summary.rows, "Quality against speed", f"Seconds a case{shared}", lambda row: row.seconds),
        _chart(
            local, "Quality against size", "File size, MB", lambda row: row.configuration.model.size / 1e6
        ),
    ]
    return environment.from_string(source).render(
        summary=summary,
        selection=summary.selection,
        recommendation=recommend(summary),
        caveats=caveats(summary),
        tables=tables(summary),
        numbers=numbered(summary),
        labels={number: label for label, number in numbered(summary).items()},
        charts=[chart for chart in charts if chart.points],
        floor=max(summary.floors, key=lambda floor: floor.passed.mean),
    )


def _chart(rows: list[SummaryRow], title: str, axis: str, cost: Callable[[SummaryRow], float]) -> _Chart:
    largest = max([1e-3, *map(cost, rows)]) * 1.08
    magnitude = 10 ** math.floor(math.log10(largest / 5))
    step = next(magnitude * factor for factor in (1, 2, 5, 10) if magnitude * factor * 5 >= largest)
    count = math.ceil(largest / step)
    points: list[tuple[float, SummaryRow]] = []
    for row in sorted(rows, key=cost):
        position = cost(row) / (step * count)
        for placed, other in points:
            level = abs(other.passed.mean - row.passed.mean) < _POINT_HEIGHT
            position = max(position, placed + (_POINT_WIDTH if level else _LINE_WIDTH))
        points.append((min(position, 1.0), row))
    return _Chart(title, axis, [(tick / count, f"{tick * step:,g}") for tick in range(count + 1)], points)
