"""`botplan run`: requests from scripts."""

import sys
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from botplan.cli.keyboard import piped_text
from botplan.cli.options import AssistantOptions, assistant_options
from botplan.cli.stdin import piped_bytes, read_stdin, refuse_late_input
from botplan.cli.stdout import reserved_stdout
from botplan.core.errors import BotplanError
from botplan.core.files import read_text

if TYPE_CHECKING:
    from botplan.agent.agent import Agent
    from botplan.agent.attachments import Attachment
    from botplan.cli.display import Display

STDIN = Path("-")
MOST_WORKERS = 100


@click.command()
@click.argument("words", metavar="[REQUEST]", nargs=-1)
@click.option("--json", "as_json", is_flag=True, help="Print the result's fields as one line of JSON.")
@click.option(
    "--file",
    metavar="REQUESTS",
    type=click.Path(path_type=Path, allow_dash=True),
    help="Run each line of a file (- for stdin) on its own, and print one JSON result a line.",
)
@click.option(
    "--workers",
    metavar="N",
    type=click.IntRange(1, MOST_WORKERS),
    help="With --file: how many requests run at once, for a server with several slots.",
)
@click.option(
    "--results",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="With --file: write the results to this file, and skip the requests that it has already.",
)
@assistant_options
def run(
    options: AssistantOptions,
    words: tuple[str, ...],
    as_json: bool,
    file: Path | None,
    workers: int | None,
    results: Path | None,
) -> None:
    """Carry out a request and print the reply.

    The reply goes to stdout; steps and progress go to stderr. Piped input is attached to REQUEST. With no
    REQUEST, it is the request.
    """
    if file and words:
        raise BotplanError("Give either a request or --file, not both.")
    if not file and (workers or results):
        raise BotplanError("--workers and --results go with --file.")
    has_own_request = words not in ((), ("-",))
    if STDIN in options.attach and (file == STDIN or not (file or has_own_request)):
        raise BotplanError("stdin cannot be both the request and an attachment. Give the request in quotes.")
    requests = _lines_of(file) if file else [_request(words)]

    from botplan.cli.assistant import AssistantSetup
    from botplan.cli.batch import Batch, fields_of, print_json
    from botplan.cli.display import Display
    from botplan.cli.turns import follow

    with (
        reserved_stdout() as stdout,
        (display := Display(None if as_json or file else stdout)).showing_warnings(),
    ):
        attached, is_idle = _attachments(options.attach, has_own_request, display.notice)
        with closing(AssistantSetup(options, display.notice)) as assistant:
            if file:
                batch = Batch(assistant.agent, attached, workers or 1, display)
                if results:
                    batch.save_results(requests, results)
                else:
                    batch.print_results(requests, stdout)
                sys.exit(0 if batch.went_well else 1)
            (request,) = requests
            if as_json:
                result = follow(partial(assistant.agent.stream, request, attach=attached), display)
                print_json(fields_of(result, request), stdout)
                if result.status == "cancelled":
                    raise KeyboardInterrupt
            went_well = as_json or _run_attended(assistant.agent, request, attached, display)
    if is_idle:
        refuse_late_input()
    sys.exit(0 if went_well else 1)


def _request(words: tuple[str, ...]) -> str:
    piped = words == ("-",) or (not words and not sys.stdin.isatty())
    request = ("".join(piped_text()) if piped else " ".join(words)).strip()
    if not request:
        raise BotplanError('There is no request. Give one, as in: botplan run "What is 15% of 240?"')
    return request


def _lines_of(file: Path) -> Iterable[str]:
    lines = piped_text() if file == STDIN else read_text(file).split("\n")
    return (line.strip() for line in lines if line.strip())


def _attachments(
    paths: tuple[Path, ...], stdin_is_free: bool, tell: Callable[[str], None]
) -> tuple[list["Attachment"], bool]:
    """Also whether stdin was left out for being idle."""
    from botplan.agent.attachments import Attachment

    attached = [Attachment.from_file(path) for path in paths if path != STDIN]
    piped = read_stdin() if STDIN in paths else piped_bytes(tell) if stdin_is_free else b""
    if STDIN in paths or (piped and piped.strip()):
        attached.append(Attachment.from_bytes("stdin", piped or b""))
    return attached, piped is None


def _run_attended(agent: "Agent", request: str, attached: list["Attachment"], display: "Display") -> bool:
    from botplan.cli.keyboard import Keyboard, is_terminal
    from botplan.cli.turns import follow

    chat = agent.chat()
    approving = chat if is_terminal() else None
    result = follow(partial(chat.stream, request, attach=attached), display, approving)
    while chat.pending:
        display.whole_call(chat.pending, agent.tools)
        if not approving:
            display.notice("The call did not run. To approve it, use a terminal and no pipe.")
            return False
        result = follow(partial(chat.stream_approval, Keyboard().confirm()), display, chat)
    if result.status == "cancelled":
        raise KeyboardInterrupt
    return result.status != "failed"
