"""`botplan bench retrieval`: how often does search find the right passages?"""

from dataclasses import asdict
from pathlib import Path

import click

from botplan.cli.index import print_warnings_plainly
from botplan.cli.options import home_option
from botplan.core.home import Home
from botplan.core.text import printable, to_json
from botplan.models.progress import StderrProgress


@click.command()
@click.argument("folders", metavar="FOLDER...", nargs=-1, required=True, type=click.Path(path_type=Path))
@click.option(
    "--limit",
    metavar="N",
    default=200,
    type=click.IntRange(min=1),
    help="Most questions a set. Default: 200.",
)
@click.option("--seed", metavar="N", default=0, help="Chooses the sample.")
@click.option("--stages", is_flag=True, help="Also show what each stage adds, and quantized beside float.")
@click.option("--embed", is_flag=True, help="Embed a large corpus too, however long it takes.")
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object a result.")
@home_option
def retrieval(
    home: Home, folders: tuple[Path, ...], limit: int, seed: int, stages: bool, embed: bool, as_json: bool
) -> None:
    """Measure the recall of search, with 95% intervals.

    Each FOLDER is in the BEIR layout (corpus.jsonl, queries.jsonl, qrels.tsv), or holds such folders.
    """
    from botplan.bench.retrieval import RetrievalBench, read_questions

    print_warnings_plainly(click.get_current_context())
    sets = [found for folder in folders for found in _data_sets(folder)]
    samples = {folder: read_questions(folder, limit, seed) for folder in sets}
    for folder, questions in samples.items():
        for result in RetrievalBench(home, folder, questions, StderrProgress()).run(stages, embed):
            if as_json:
                click.echo(to_json(asdict(result)))
                continue
            line = f"  {result.search:<25}" + "".join(
                f"  Recall@{cutoff} {rate.mean:.3f} ({rate.low:.2f}-{rate.high:.2f})"
                for cutoff, rate in result.recall.items()
            )
            if result.median_seconds is not None:
                heading = f"{len(questions)} questions, median {result.median_seconds:.3f} s a search"
                click.echo(printable(f"{result.dataset}: {heading}"))
            click.echo(line)


def _data_sets(folder: Path) -> list[Path]:
    inner = sorted(path.parent for path in folder.glob("*/corpus.jsonl"))
    return inner if inner and not (folder / "corpus.jsonl").exists() else [folder]
