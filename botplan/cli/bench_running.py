"""The options and the run that the suites of `botplan bench` share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from botplan.cli.options import Command, home_option, with_options
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.core.settings import PLANNINGS
from botplan.core.text import printable
from botplan.models.address import Address, is_address

if TYPE_CHECKING:
    from botplan.bench.models import Model
    from botplan.bench.results import ResultsFolder
    from botplan.bench.suite import Strategy, Suite

QUICK_LIMIT = 16
MAX_WORKERS = 64
UNFINISHED = 1  # the exit status when a case is left without a score


def list_option(*names: str, lower: bool = True, **details: Any) -> Callable[[Command], Command]:
    """An option that can be repeated, and takes several values with commas between them."""

    def split(_context: click.Context, _parameter: click.Parameter, values: Sequence[str]) -> tuple[str, ...]:
        parts = (
            part.strip().lower() if lower else part.strip()
            for value in values
            for part in (
                [value] if value.lower().endswith(".gguf") and Path(value).exists() else value.split(",")
            )
        )
        return tuple(dict.fromkeys(filter(None, parts)))

    return click.option(*names, multiple=True, callback=split, **details)


_RUN_OPTIONS = (
    list_option(
        "-m",
        "--model",
        "models",
        lower=False,
        metavar="MODEL,...",
        help="The models to compare: names, files or URLs.",
    ),
    list_option(
        "-q", "--quant", "quants", metavar="QUANT,...", help="Run each model in these quantizations."
    ),
    list_option("-s", "--strategy", "strategies", metavar="NAME,...", help="botplan (the default), native."),
    list_option(
        "--planning",
        "plannings",
        metavar="NAME,...",
        help="A row of botplan for each: stepwise, direct. Default: what suits the model.",
    ),
    click.option(
        "-n",
        "--limit",
        metavar="N",
        type=click.IntRange(min=1),
        help=f"Cases to run. Default: {QUICK_LIMIT}.",
    ),
    click.option("--all", "everything", is_flag=True, help="Run every case."),
    click.option("--seed", metavar="N", default=0, help="Draw another sample."),
    click.option(
        "-o",
        "--output",
        metavar="FOLDER",
        type=click.Path(path_type=Path, file_okay=False),
        help="Where results gather, and runs resume from. Default: results/SUITE in the home.",
    ),
    click.option(
        "--context-size", metavar="TOKENS", type=click.IntRange(min=512), help="Default: the home's, or 4096."
    ),
    click.option("--threads", metavar="N", type=click.IntRange(min=1), help="Default: the home's."),
    click.option(
        "--workers",
        metavar="N",
        type=click.IntRange(1, MAX_WORKERS),
        default=1,
        help="Cases to run at once, on a model given by its server's URL.",
    ),
    home_option,
)


@dataclass(frozen=True)
class RunOptions:
    home: Home
    models: tuple[str, ...]
    quants: tuple[str, ...]
    strategies: tuple[str, ...]
    limit: int | None
    everything: bool
    seed: int
    output: Path | None
    context_size: int | None
    threads: int | None
    user_model: str | None = None
    workers: int = 1
    planners: tuple[str, ...] = ()
    plannings: tuple[str, ...] = ()


def run_options(command: Command) -> Command:
    return with_options(command, _RUN_OPTIONS)


def run_suite(suite: "Suite", options: RunOptions, default_limit: int) -> None:
    from botplan.bench.configuration import DEFAULT_CONTEXT_SIZE
    from botplan.bench.results import ResultsFolder
    from botplan.bench.runner import Benchmark, select_cases
    from botplan.bench.strategies import STRATEGIES

    if options.everything and options.limit:
        raise BotplanError("Give --limit or --all, not both.")
    require_among("--strategy", options.strategies, list(STRATEGIES))
    require_among("--planning", options.plannings, PLANNINGS)
    if options.workers > 1:
        _require_servers(options)
    home = options.home
    folder = ResultsFolder(options.output or home.root / "results" / suite.name)
    folder.require_suite(suite.name)
    selection = select_cases(
        suite, None if options.everything else options.limit or default_limit, options.seed
    )
    benchmark = Benchmark(
        suite=suite,
        models=_resolve_models(options),
        strategies=_strategies(options),
        folder=folder,
        home=home,
        settings=replace(
            home.settings,
            context_size=options.context_size or home.settings.context_size or DEFAULT_CONTEXT_SIZE,
            threads=options.threads or home.settings.threads,
        ),
        user_model=_resolve(options.user_model, options) if options.user_model else None,
        workers=options.workers,
    )
    try:
        finished = benchmark.run(selection)
    except KeyboardInterrupt:
        click.echo(printable(f"\nFinished cases are in {folder.path}. The same command resumes."), err=True)
        raise
    show_report(folder)
    if not finished:
        raise click.exceptions.Exit(UNFINISHED)


def _strategies(options: RunOptions) -> "list[Strategy]":
    from botplan.bench.planners import planner_strategy
    from botplan.bench.strategies import STRATEGIES, planning_strategy
    from botplan.models.resolve import resolve_model

    if any(map(is_address, options.planners)):
        raise BotplanError("--planner needs a local model. Give a server's URL as --model.")
    names = options.strategies or (() if options.planners else ("botplan",))
    planners = [resolve_model(spec, options.home) for spec in options.planners]
    return [
        *map(planning_strategy, options.plannings),
        *(STRATEGIES[name] for name in names if not (name == "botplan" and options.plannings)),
        *(planner_strategy(planner, options.home) for planner in planners),
    ]


def _require_servers(options: RunOptions) -> None:
    users = [options.user_model] if options.user_model else []
    for spec in [*(options.models or [options.home.settings.model]), *users, *options.planners]:
        if not is_address(spec):
            raise BotplanError(
                f"--workers needs models on a server, and {spec or 'the default model'} is local: one case "
                "already uses all its cores, and each worker would load a copy. Serve it, as with "
                "`llama-server --parallel N`, and give its URL."
            )


def _resolve(spec: str | None, options: RunOptions) -> "Model":
    from botplan.bench.models import ServedModel
    from botplan.models.resolve import resolve_model

    if is_address(url := spec or options.home.settings.model):
        return ServedModel.at(url, options.home, options.context_size)
    return resolve_model(spec, options.home)


def _resolve_models(options: RunOptions) -> "list[Model]":
    """Every name is checked, and every file made, before the first case runs."""
    from botplan.models.catalogue import parse_name
    from botplan.models.resolve import default_model, find_model

    specs: Sequence[str | None] = options.models or [None]
    if options.quants:
        specs = []
        for name in options.models or [default_model(options.home)]:
            if is_address(name):
                raise BotplanError(
                    f"--quant needs a local model, and {Address.parse(name)} is a server, which has its own."
                )
            if name.lower().endswith(".gguf"):
                raise BotplanError(
                    f"--quant needs a model's name, and {name} is a file. Leave one of them out."
                )
            own = parse_name(name)[1]
            base = name.rpartition(":")[0] if own else name
            specs = [
                *specs,
                *([name] if own and options.models else []),
                *(f"{base}:{q}" for q in options.quants),
            ]
    for spec in filter(None, specs):
        if is_address(spec):
            Address.parse(spec)
        else:
            find_model(spec, options.home)
    return [_resolve(spec, options) for spec in specs]


def require_among(option: str, values: Sequence[str], allowed: Sequence[str]) -> None:
    for value in values:
        if value not in allowed:
            raise BotplanError(f"{option} does not know {value!r}. Choose from {', '.join(allowed)}.")


def show_report(folder: "ResultsFolder") -> None:
    from botplan.bench.report.files import write_reports
    from botplan.bench.report.summary import summarize
    from botplan.bench.report.terminal import print_summary

    selection = folder.selection()
    summary = summarize(selection, folder.runs(selection.items))
    try:
        print_summary(summary)
    finally:  # even if stdout was closed
        write_reports(summary, folder.path)
    click.echo(printable(f"\nReport: {folder.path / 'report.html'}, with JSON and CSV beside it."))
