"""`botplan bench restbench`."""

from pathlib import Path
from typing import Any

import click

from botplan.cli.bench_running import RunOptions, run_options, run_suite


@click.command()
@click.option(
    "--data",
    required=True,
    metavar="FOLDER",
    type=click.Path(path_type=Path),
    help="A clone of the RestGPT repository, or a folder with tmdb_oas.json and tmdb_queries.json.",
)
@click.option(
    "--split",
    type=click.Choice(["dev", "test", "all"], case_sensitive=False),
    default="test",
    help="test, the default, is a fixed sample of 30 queries; dev is the rest.",
)
@run_options
def restbench(data: Path, split: str, **options: Any) -> None:
    """Score the paths of API calls taken for RestBench's TMDB queries.

    A local server replays the spec's examples, so this measures paths, not answers.
    It runs 30 queries unless --limit or --all says otherwise.
    """
    from botplan.bench.restbench.data import TEST_QUERIES
    from botplan.bench.restbench.suite import RestBenchSuite

    run_suite(RestBenchSuite(data, split), RunOptions(**options), TEST_QUERIES)
