"""`botplan chat`, which is also what `botplan` alone runs."""

import sys
from contextlib import closing
from pathlib import Path

import click

from botplan.cli.options import AssistantOptions, assistant_options
from botplan.cli.stdout import reserved_stdout
from botplan.core.errors import BotplanError
from botplan.core.text import printable


@click.command()
@click.option(
    "--resume",
    metavar="[NAME]",
    is_flag=False,
    flag_value="",
    help="Go on with a chat, by default the latest.",
)
@click.option("--name", metavar="NAME", help="Start a chat with this name, or go on with it if it exists.")
@click.option("--list", "listing", is_flag=True, help="List the saved chats.")
@click.option("--remove", metavar="NAME", help="Delete a saved chat, also from the history and cache.")
@assistant_options
def chat(
    options: AssistantOptions, resume: str | None, name: str | None, listing: bool, remove: str | None
) -> None:
    """Talk with the assistant. Chats are saved in the home."""
    from botplan.agent.store import ChatStore
    from botplan.cli.saved import chat_rows, find_chat, new_chat_name, remove_chat

    if listing + sum(choice is not None for choice in (resume, name, remove)) > 1:
        raise BotplanError("Give only one of --resume, --name, --list and --remove.")
    store = ChatStore(options.home.chats)
    if listing:
        for row in chat_rows(store):
            click.echo(printable("  ".join(row)))
    elif remove is not None:
        remove_chat(options.home, remove)
    else:
        _converse(options, (name or new_chat_name()) if resume is None else find_chat(store, resume))


def _converse(options: AssistantOptions, name: str) -> None:
    from botplan.cli.assistant import AssistantSetup
    from botplan.cli.attaching import Tray
    from botplan.cli.display import Display
    from botplan.cli.repl import Repl

    if Path("-") in options.attach:
        raise BotplanError(
            'A chat reads its messages from stdin. To attach piped text: botplan run "REQUEST"'
        )
    with reserved_stdout() as stdout, (display := Display(stdout)).showing_warnings():
        tray = Tray(display)
        tray.add(options.attach)
        with closing(AssistantSetup(options, display.notice)) as assistant:
            repl = Repl(assistant, display, name, tray)
            if not repl.run() and not repl.interactive:
                sys.exit(1)
