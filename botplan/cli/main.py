"""The `botplan` command. A subcommand's module is imported only when it is needed."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any

import click

from botplan import __version__
from botplan.core.errors import BotplanError
from botplan.core.text import printable

COMMANDS = ("chat", "run", "serve", "index", "models", "doctor", "bench", "tune")  # botplan.cli.NAME:NAME
INTERRUPTED = 130


class UserError(click.ClickException):
    exit_code = 2


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = getattr(import_module(f"botplan.cli.{cmd_name}"), cmd_name)
        return command

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        own_options = {option for parameter in self.get_params(ctx) for option in parameter.opts}
        if not args or (args[0].startswith("-") and args[0] not in own_options):
            args = ["chat", *args]
        return super().parse_args(ctx, args)

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        if args[0] not in COMMANDS and not ctx.resilient_parsing:
            raise UserError(
                f"There is no command {args[0]!r}. The commands are {', '.join(COMMANDS)}. "
                'To make a request: botplan run "REQUEST"'
            )
        return super().resolve_command(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, TextIOWrapper):
                stream.reconfigure(errors="backslashreplace")  # a reply may hold what the locale lacks
        try:
            return super().invoke(ctx)
        except BotplanError as error:
            raise UserError(printable(str(error))) from error
        except KeyboardInterrupt:
            click.echo("\nStopped.", err=True)
            ctx.exit(INTERRUPTED)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(__version__, prog_name="botplan")
def main() -> None:
    """An assistant that uses tools, on a small local model.

    With no command, botplan opens a chat and takes the options of `botplan chat`:

    \b
      botplan --model smollm2-1.7b --tools my_tools.py
      botplan run "What is 15% of 240?"
    """
