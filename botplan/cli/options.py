"""Options that several commands share."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from botplan.core.home import HOME_VARIABLE, Home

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


_ASSISTANT_OPTIONS = (
    click.option(
        "-m", "--model", metavar="MODEL", help="NAME[:QUANTIZATION], a .gguf file or hf:OWNER/REPO."
    ),
    click.option("--planner", metavar="MODEL", help="Another model to choose the tools."),
    click.option(
        "-t",
        "--tools",
        metavar="PATH",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Add the tools of a Python file, or of a folder of them. Can be repeated.",
    ),
    click.option("--instructions", metavar="TEXT", help="Standing instructions for the assistant."),
    click.option(
        "--allow",
        metavar="FOLDER",
        multiple=True,
        type=click.Path(path_type=Path),
        help="Let the assistant read the files in a folder. Can be repeated.",
    ),
    click.option("--max-steps", metavar="N", type=click.IntRange(min=1), help="Most steps for one request."),
    home_option,
)


def assistant_options(command: Command) -> Command:
    """Give a command an `options: AssistantOptions` argument."""

    @wraps(command)
    def gather(**arguments: Any) -> Any:
        values = {field.name: arguments.pop(field.name) for field in fields(AssistantOptions)}
        return command(options=AssistantOptions(**values), **arguments)

    decorated: Command = gather
    for option in reversed(_ASSISTANT_OPTIONS):
        decorated = option(decorated)
    return decorated
