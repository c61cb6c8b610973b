"""The report as files: a page, JSON and CSV."""

import csv
import io
import json
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

from botplan.bench.report.advice import caveats, recommend
from botplan.bench.report.page import render_page
from botplan.bench.report.summary import Summary, SummaryRow
from botplan.bench.results import FORMAT_VERSION, REPORT_FILES
from botplan.core.files import write_atomically
from botplan.core.text import printable, to_json

_FORMULA_STARTS = ("=", "+", "-", "@")


def write_reports(summary: Summary, folder: Path) -> None:
    contents = (render_page(summary), _json(summary), _csv(_summary_rows(summary)), _csv(_case_rows(summary)))
    for name, content in zip(REPORT_FILES, contents, strict=True):
        write_atomically(folder / name, content)


def _json(summary: Summary) -> str:
    selection = summary.selection
    document = {
        "version": FORMAT_VERSION,
        "suite": selection.suite,
        "selection": selection.description,
        "recommendation": recommend(summary),
        "caveats": caveats(summary),
        "harness_share": summary.harness_share,
        "configurations": [asdict(row) for row in summary.rows],
        "floors": [asdict(floor) for floor in summary.floors],
        "differences": [asdict(difference) for difference in summary.differences],
        "cases": [
            {"configuration": label, **asdict(item), **asdict(run.records[item.id])}
            for label, run in summary.runs.items()
            for item in selection.items
            if item.id in run.records
        ],
    }
    # A model can write an infinite number, which JSON has no spelling for.
    return json.dumps(json.loads(to_json(document), parse_constant=str), ensure_ascii=False, indent=1) + "\n"


def _summary_rows(summary: Summary) -> Iterator[dict[str, Any]]:
    for score in [*summary.rows, *summary.floors]:
        cells: dict[str, Any] = {"configuration": score.label, "cases": score.passed.count}
        for name, estimate in (("passed", score.passed), ("similarity", score.similarity)):
            cells |= {name: estimate.mean, f"{name}_low": estimate.low, f"{name}_high": estimate.high}
        if isinstance(score, SummaryRow):
            cells |= {name: value for name, value in vars(score).items() if isinstance(value, int | float)}
            cells |= {f"model_{name}": value for name, value in vars(score.configuration.model).items()}
            cells["strategy"] = score.configuration.strategy
        shares = score.categories | score.variants
        yield cells | {f"passed_{name}": share.passed / share.count for name, share in shares.items()}


def _case_rows(summary: Summary) -> Iterator[dict[str, Any]]:
    for label, run in summary.runs.items():
        for item in summary.selection.items:
            if not (record := run.records.get(item.id)):
                continue
            cells: dict[str, Any] = {"configuration": label, "case": item.id, "variant": item.variant}
            cells |= {"categories": " ".join(item.categories), "error": record.error}
            if outcome := record.outcome:
                cells |= {
                    name: value for name, value in vars(outcome).items() if isinstance(value, int | float)
                }
                cells |= vars(outcome.usage) | {"seconds": record.seconds, "workers": record.workers}
                cells |= {
                    "failures": " ".join(outcome.failures),
                    "side_effects": "; ".join(outcome.side_effects),
                }
            yield cells


def _csv(rows: Iterator[dict[str, Any]]) -> str:
    table = [{name: _cell(value) for name, value in row.items()} for row in rows]
    output = io.StringIO()
    writer = csv.DictWriter(output, list(dict.fromkeys(name for row in table for name in row)))
    writer.writeheader()
    writer.writerows(table)
    return "\ufeff" + output.getvalue()  # without the mark, Excel takes it for a legacy encoding


def _cell(value: Any) -> Any:
    if not isinstance(value, str):
        return round(value, 4) if isinstance(value, float) else int(value)
    text = printable(" ".join(value.split()))
    return "'" + text if text.startswith(_FORMULA_STARTS) else text
