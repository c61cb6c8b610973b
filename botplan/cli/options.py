"""Options that several commands share."""

import math
from collections.abc import Callable, Reversible
from dataclasses import dataclass, fields, replace
from functools import wraps
from pathlib import Path
from typing import Any

import click

from botplan.core.home import HOME_VARIABLE, Home
from botplan.core.settings import HIGHEST_TEMPERATURE, LEAST_CONTEXT, PLANNINGS

Command = Callable[..., Any]

home_option = click.option(
    "--home",
    metavar="FOLDER",
    callback=lambda _context, _parameter, value: Home.locate(value),
    help=f"Folder of models, tools, settings and chats. Default: {HOME_VARIABLE}, else your data folder.",
)


@dataclass(frozen=True)
class AssistantOptions:
    home: Home
    model: str | None = None
    planner: str | None = None
    tools: tuple[Path, ...] = ()
    instructions: str | None = None
    allow: tuple[Path, ...] = ()
    max_steps: int | None = None
    translator: str | None = None
    observer: str | None = None
    responder: str | None = None
    openapi: tuple[str, ...] = ()
    mcp: tuple[Path, ...] = ()
    trust: tuple[str, ...] = ()
    log: Path | None = None
    relax: tuple[str, ...] = ()
    attach: tuple[Path, ...] = ()
    no_tools: bool = False


_MODEL_OPTIONS = (
    click.option(
        "-m", "--model", metavar="MODEL", help="NAME[:QUANTIZATION], a .gguf file, hf:OWNER/REPO or a URL."
    ),
    click.option("--planner", metavar="MODEL", help="Another model to choose the tools."),
    click.option("--translator", metavar="MODEL", help="Another model to write the calls."),
    click.option("--observer", metavar="MODEL", help="Another model to pick from long results."),
    click.option("--responder", metavar="MODEL", help="Another model to word the reply."),
    click.option(
        "--relax",
        metavar="CHECK",
        multiple=True,
        help="Do without: sources, suitability, conditions, repairs, replies, steering or all.",
    ),
)


def _a_number(_context: click.Context, _parameter: click.Parameter, value: float | None) -> float | None:
    if value is not None and math.isnan(value):  # which no range rules out
        raise click.BadParameter("it must be a number.")
    return value


_SETTING_OPTIONS = {
    "planning": click.option(
        "--planning",
        type=click.Choice(PLANNINGS),
        help="Plan each step in words, or use the model's own tool format. Default: what suits the model.",
    ),
    "threads": click.option(
        "--threads", metavar="N", type=click.IntRange(min=1), help="CPU threads. Default: one for each core."
    ),
    "context_size": click.option(
        "--context-size",
        metavar="N",
        type=click.IntRange(min=LEAST_CONTEXT),
        help="Tokens that the model can hold. Default: from the model and the free memory.",
    ),
    "temperature": click.option(
        "--temperature",
        metavar="T",
        type=click.FloatRange(0, HIGHEST_TEMPERATURE),
        callback=_a_number,
        help="How freely replies are worded. Default: 0, always the likeliest words.",
    ),
    "think": click.option("--think/--no-think", default=None, help="Let the model think before it answers."),
}
_ASSISTANT_OPTIONS = (
    click.option(
        "-a",
        "--attach",
        metavar="FILE",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Give the model a file along with the request. Can be repeated.",
    ),
    click.option("--no-tools", is_flag=True, help="Only talk: load no tools."),
    click.option(
        "-t",
        "--tools",
        metavar="PATH",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Add the tools of a Python file, or of a folder of them. Can be repeated.",
    ),
    click.option(
        "--openapi",
        metavar="SPEC",
        multiple=True,
        help="Add the operations of an OpenAPI file or address, with the token in BOTPLAN_OPENAPI_TOKEN.",
    ),
    click.option(
        "--mcp",
        metavar="FILE",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Add the tools of the servers in an mcpServers file. Can be repeated.",
    ),
    click.option(
        "--trust", metavar="SERVER", multiple=True, help="Run this MCP server's tools without asking."
    ),
    click.option("--offline", is_flag=True, help="Leave out every tool that uses the network."),
    click.option("--instructions", metavar="TEXT", help="Standing instructions for the assistant."),
    click.option(
        "--allow",
        metavar="FOLDER",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Let the assistant read a folder's files, and change them once you approve. Can be repeated.",
    ),
    click.option("--max-steps", metavar="N", type=click.IntRange(min=1), help="Most steps for one request."),
    click.option(
        "--log",
        metavar="FILE",
        type=click.Path(path_type=Path),
        help="Add every role's prompt and output to a JSON Lines file.",
    ),
    home_option,
)


def with_options(command: Command, options: Reversible[Callable[[Command], Command]]) -> Command:
    for option in reversed(options):
        command = option(command)
    return command


def model_options(command: Command) -> Command:
    """Give a command the arguments `model`, `planner`, `translator`, `observer`, `responder` and `relax`."""
    return with_options(command, _MODEL_OPTIONS)


def setting_options(command: Command) -> Command:
    """Add the flags that override botplan.toml. They arrive in the settings of the command's `home`."""

    @wraps(command)
    def override(home: Home, **arguments: Any) -> Any:
        given = [(name, value) for name in _SETTING_OPTIONS if (value := arguments.pop(name)) is not None]
        return command(home=replace(home, overrides=tuple(given)), **arguments)

    return with_options(override, _SETTING_OPTIONS.values())


def assistant_options(command: Command) -> Command:
    """Give a command an `options: AssistantOptions` argument."""

    @wraps(command)
    def gather(**arguments: Any) -> Any:
        values = {field.name: arguments.pop(field.name) for field in fields(AssistantOptions)}
        values["home"] = replace(values["home"], offline=arguments.pop("offline"))
        return command(options=AssistantOptions(**values), **arguments)

    return model_options(setting_options(with_options(gather, _ASSISTANT_OPTIONS)))
