"""`botplan models`: list, fetch and remove models."""

from contextlib import suppress

import click

from botplan.cli.options import home_option
from botplan.core.errors import BotplanError, ModelError
from botplan.core.home import Home
from botplan.core.text import printable, to_json
from botplan.models.address import Address, is_address
from botplan.models.catalogue import CATALOGUE, QUANTIZATIONS
from botplan.models.info import read_info
from botplan.models.progress import StderrProgress, format_size
from botplan.models.resolve import default_model, find_model, resolve_model
from botplan.models.store import RECIPE, ModelFile, ModelStore
from botplan.models.tuned import PROMPT_VERSION


@click.group()
def models() -> None:
    """List, fetch and remove models."""


@models.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print what is on disk as JSON.")
@home_option
def list_models(home: Home, as_json: bool) -> None:
    """Show the installed models, what is kept for them, and the catalogue."""
    store = ModelStore(home)
    installed, kept = store.installed(), store.kept()
    if as_json:
        groups = {"installed": installed, "kept": kept}
        data = {
            group: [{"name": item.name, "path": item.path, "size": item.size} for item in items]
            for group, items in groups.items()
        }
        click.echo(to_json(data))
        return
    _print_section(f"Installed in {store.folder}", [(m.name, m.size, _describe(m)) for m in installed])
    _print_section(
        "Kept, to save downloading again (`botplan models remove NAME` frees it)",
        [(item.name, item.size, _describe_kept(item)) for item in kept],
    )
    _print_section(
        "Catalogue, with rough sizes (`botplan models pull NAME[:QUANTIZATION]`)",
        [
            (
                f"{entry.name}:{entry.default_quantization}",
                entry.parameters * QUANTIZATIONS[entry.default_quantization] / 8,
                entry.gguf_repo or f"{entry.source_repo}, converted here",
            )
            for entry in CATALOGUE.values()
        ],
    )
    click.echo(f"Quantizations: {', '.join(sorted(QUANTIZATIONS))}")
    click.echo(printable(f"Default: {_describe_default(home)}"))


@models.command()
@click.argument("names", metavar="[MODEL]...", nargs=-1)
@home_option
def pull(home: Home, names: tuple[str, ...]) -> None:
    """Fetch models, converting and quantizing where needed, and print their paths.

    MODEL is NAME[:QUANTIZATION] or hf:OWNER/REPO[:QUANTIZATION]; without one, the default model.
    Several quantizations of a model share one download.
    """
    for name in names:
        find_model(name, home)  # a misspelt last name should show before the first download
    before = {model.path for model in ModelStore(home).installed()}
    new = []
    for spec in names or (None,):
        click.echo(printable(str(path := resolve_model(spec, home).path)))
        new += [path] * (path not in before)
    with suppress(BotplanError):  # the model is installed, and a request will report why it cannot run
        if new and (default := find_model(default_model(home), home)) and default.path in new:
            from botplan.cli.reading_ahead import cache_demonstrations

            cache_demonstrations(default.path, home)


@models.command()
@click.argument("names", metavar="MODEL...", nargs=-1, required=True)
@home_option
def remove(home: Home, names: tuple[str, ...]) -> None:
    """Delete models from the home.

    NAME:QUANTIZATION deletes one file, NAME:source what is kept for making more, and NAME all of these.
    A tuned planner's NAME deletes it along with its data and checkpoints.
    """
    store = ModelStore(home)
    freed: dict[str, int] = {}
    for name in dict.fromkeys(names):
        for removed, size in store.remove(name, StderrProgress()).items():
            click.echo(printable(f"Removed {removed} ({format_size(size)})"))
            freed[removed] = size
    families = {name.rpartition(":")[0].lower() for name in freed}
    for item in store.kept():
        if item.name.rpartition(":")[0] in families:
            click.echo(
                f"Still kept: {item.name} ({format_size(item.size)}). Remove it too to free the space."
            )


def _print_section(title: str, rows: list[tuple[str, float, str]]) -> None:
    if not rows:
        return
    width = max(len(name) for name, _, _ in rows)
    lines = [f"  {name:<{width}}  {format_size(size):>7}  {remark}" for name, size, remark in rows]
    click.echo(printable("\n".join([title, *lines, ""])))


def _describe(model: ModelFile) -> str:
    try:
        info = read_info(model.path)
    except ModelError:
        return "damaged: see `botplan doctor`"
    facts = f"{info.bits_per_weight:.1f} bits a weight, context of {info.context_length:,} tokens"
    if info.prompt_version not in (0, PROMPT_VERSION):
        return f"tuned planner for another version of botplan's prompt, {facts}"
    return f"tuned planner, {facts}" if info.prompt_version else facts


def _describe_kept(item: ModelFile) -> str:
    if (item.path / RECIPE).exists():
        return "the data and checkpoints of a tuned planner"
    if (item.path / "weights").is_dir():
        return "16-bit weights for tuning and more quantizations"
    return "16-bit weights for more quantizations" if any(item.path.glob("*.gguf")) else "unfinished download"


def _describe_default(home: Home) -> str:
    try:
        spec = default_model(home)
        if is_address(spec):
            return f"{Address.parse(spec)}, on a server"
        model = find_model(spec, home)
    except BotplanError as error:
        return f"none. {error}"
    return model.name if model else f"{spec}, fetched on first use"
