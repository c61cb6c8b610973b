"""`botplan serve`."""

import os
import warnings
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import click

from botplan.cli.options import home_option, model_options, setting_options
from botplan.core.errors import BotplanError
from botplan.core.files import read_text
from botplan.core.home import Home
from botplan.core.secrets import keep_secret
from botplan.core.text import printable

_REMOTE_WORKERS = 4
_LONGEST_KEY_FILE = 4096


@click.command()
@model_options
@setting_options
@click.option("--host", default="127.0.0.1", show_default=True, help="Any address but loopback needs a key.")
@click.option(
    "--port", default=8000, show_default=True, type=click.IntRange(0, 65535), help="0 takes a free one."
)
@click.option(
    "--key-file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="A file with the key that clients must send. Default: the value of BOTPLAN_SERVER_KEY.",
)
@click.option("--instructions", metavar="TEXT", default="", help="Put before each client's system message.")
@click.option("--max-steps", metavar="N", type=click.IntRange(min=1), help="Most calls for one user message.")
@click.option(
    "--log",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Write every role's prompt and output there, as JSON Lines.",
)
@home_option
def serve(
    model: str | None,
    planner: str | None,
    translator: str | None,
    observer: str | None,
    responder: str | None,
    relax: tuple[str, ...],
    host: str,
    port: int,
    key_file: Path | None,
    instructions: str,
    max_steps: int | None,
    log: Path | None,
    home: Home,
) -> None:
    """Serve the agent as an OpenAI-compatible model."""
    from botplan.agent.checks import relaxable
    from botplan.agent.config import ReplyStyle
    from botplan.agent.limits import Limits
    from botplan.engines.loading import load_model
    from botplan.search.embedding import load_embedder
    from botplan.server.completing import Completer
    from botplan.server.jobs import Jobs
    from botplan.server.listening import KEY_VARIABLE, Server, base_url, listen

    settings = home.settings
    relaxed = relaxable(relax or settings.relax)
    key = _read_key(key_file, KEY_VARIABLE)
    with ExitStack() as stack:
        listener = stack.enter_context(listen(host, port, key))  # first: a model takes long to load
        stack.enter_context(warnings.catch_warnings())
        warnings.showwarning = lambda message, *_, **__: click.echo(printable(str(message)), err=True)
        chosen = [own or model for own in (planner, translator, observer, responder)]
        loaded = {}
        for spec in dict.fromkeys(chosen):
            engine = load_model(spec, home=replace(home, stores_prompts=False))  # they are the clients'
            stack.callback(engine.close)
            if log:
                from botplan.engines.logged import LoggedEngine

                engine = LoggedEngine(engine, log)
            loaded[spec] = engine
        engines = [loaded[spec] for spec in chosen]
        limits = Limits(steps=max_steps) if max_steps else Limits()
        style = ReplyStyle(settings.temperature, settings.think)
        completer = Completer(
            engines, instructions, limits, relax=relaxed, planning=settings.planning, style=style
        )
        # Requests that took turns on a local model would only push each other out of its cache.
        jobs = Jobs(workers=1 if any(engine.has_logits for engine in engines) else _REMOTE_WORKERS)
        name = loaded.get(model, engines[0]).name
        click.echo(printable(f"Serving {name} at {base_url(listener)} (Ctrl-C stops it)"), err=True)
        Server(completer, name, jobs, key, load_embedder(settings)).serve_on(listener)


def _read_key(file: Path | None, variable: str) -> str | None:
    key = (read_text(file, _LONGEST_KEY_FILE) if file else os.environ.get(variable, "")).strip()
    if not key and not file:
        return None
    if not key or not all("!" <= character <= "~" for character in key):
        raise BotplanError(f"{file or variable} must hold only the key: ASCII characters, without spaces.")
    keep_secret(key)
    return key
