"""`botplan tune`: teach a small model to plan for an application's tools."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from botplan.cli.bench_running import list_option, require_among
from botplan.cli.options import home_option
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.core.text import printable

if TYPE_CHECKING:
    from botplan.tuning.recipe import Recipe

_PATH = click.Path(path_type=Path)
_COUNT = click.IntRange(min=1)
_CAP = click.IntRange(min=0)


@click.command()
@click.argument("name")
@click.option(
    "-m", "--model", metavar="MODEL", help="To tune: NAME[:QUANTIZATION], hf:OWNER/REPO or a folder."
)
@click.option(
    "-t", "--tools", metavar="PATH", multiple=True, type=_PATH, help="Tools to learn. None is ever run."
)
@click.option(
    "--scenarios", metavar="PATH", multiple=True, type=_PATH, help="Learn their dev split, test on the rest."
)
@click.option("--run-scenario-tools", is_flag=True, default=None, help="Let scenarios run their own tools.")
@click.option("--instructions", metavar="TEXT", help="The application's instructions. Default: the home's.")
@click.option("--teacher", metavar="MODEL", help="A model to reword and play the requests. Default: none.")
@click.option("--judge", metavar="MODEL", help="A model to rate the conversations. Default: the teacher.")
@click.option("--requests", metavar="N", type=_COUNT, help="Conversations to simulate. Default: 1000.")
@click.option("--epochs", metavar="N", type=float, help="Passes over the examples. Default: 1.")
@click.option("--max-steps", metavar="N", type=_CAP, help="Most training steps; 0 for no limit.")
@click.option("--max-tokens", metavar="N", type=_CAP, help="Most tokens to train on; 0 for no limit.")
@click.option("--learning-rate", metavar="RATE", type=float, help="Default: 0.0004.")
@click.option(
    "--prompt-masking/--no-prompt-masking",
    default=None,
    help="Learn only what the planner writes (the default), or every token.",
)
@click.option("--partner", metavar="MODEL", help="Plays the other roles in the evaluation. Default: --model.")
@click.option("--cases", metavar="N", type=_COUNT, help="Cases to evaluate on. Default: 24.")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32 - 1), help="Draw other data.")
@list_option(
    "--stage", "stages", metavar="NAME,...", help="simulate, rate, export, train, package, evaluate."
)
@click.option("--threads", metavar="N", type=_COUNT, help="Default: the home's.")
@home_option
def tune(name: str, stages: tuple[str, ...], threads: int | None, home: Home, **options: Any) -> None:
    """Teach a small model to plan for your tools.

    Options are remembered: `botplan tune NAME` goes on where the last command stopped.

    \b
      botplan tune shop --model smollm2-360m --tools shop.py
      botplan --planner shop --tools shop.py
    """
    from botplan.models.tuned import tuned_name
    from botplan.tuning.stages import STAGES, run_stages
    from botplan.tuning.workshop import Workshop

    require_among("--stage", stages, list(STAGES))
    name = tuned_name(name)
    shop = Workshop(name, _recipe(name, home, options), home, threads)
    try:
        for _, summary in run_stages(shop, stages or tuple(STAGES)):
            click.echo(printable(summary))
    except KeyboardInterrupt:
        click.echo(f"\nFinished work is kept. To go on: botplan tune {name}", err=True)
        raise


def _recipe(name: str, home: Home, options: dict[str, Any]) -> "Recipe":
    from botplan.models.store import RECIPE
    from botplan.tools.loader import load_tools
    from botplan.tuning.recipe import Recipe, read_recipe
    from botplan.tuning.trajectory import Card

    given = {key: value for key, value in options.items() if value not in (None, ())}
    if "tools" in given:
        cards = {tool.name: Card.of(tool) for path in given["tools"] for tool in load_tools(path)}
        given["tools"] = tuple(cards.values())
    if "scenarios" in given:
        given["scenarios"] = tuple(str(path.expanduser().absolute()) for path in given["scenarios"])
    for key in given.keys() & {"model", "teacher", "judge", "partner"}:
        given[key] = _absolute(given[key].strip(), is_folder=key == "model")
    if (path := home.tuning / name / RECIPE).exists():
        return replace(read_recipe(path), **given)
    if "model" not in given:
        raise BotplanError(
            f"There is no tuning named {name} to go on with. To start one: "
            f"botplan tune {name} --model smollm2-360m --tools PATH"
        )
    return Recipe(**{"instructions": home.settings.instructions, **given})


def _absolute(spec: str, is_folder: bool) -> str:
    """A later command may run in another folder."""
    path = os.path.expanduser(spec)  # noqa: PTH111 (Path's raises on an unknown user)
    is_there = os.path.isfile(os.path.join(path, "config.json") if is_folder else path)  # noqa: PTH113, PTH118
    return str(Path(path).absolute()) if spec and is_there else spec
