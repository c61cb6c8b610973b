"""`botplan index`: build, search, list and remove indexes."""

import sys
import textwrap
import warnings
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from botplan.cli.options import home_option
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.core.text import printable, to_json
from botplan.models.progress import StderrProgress, format_size
from botplan.search.index import list_indexes, open_index, remove_index, update_index
from botplan.search.index.folder import IndexFolder

DOWNLOADS = ".downloads"  # no index can have this name
_HIT_FIELDS = ("id", "title", "text", "source", "score")


@click.group()
@click.pass_context
def index(context: click.Context) -> None:
    """Make documents and Wikipedia searchable, offline."""
    print_warnings_plainly(context)


def print_warnings_plainly(context: click.Context) -> None:
    def show(message: Warning | str, *_: Any, **__: Any) -> None:
        StderrProgress().note(f"Warning: {message}")

    context.with_resource(warnings.catch_warnings())
    warnings.showwarning = show


@index.command()
@click.argument("name")
@click.argument("paths", metavar="PATH...", nargs=-1, type=click.Path(path_type=Path, readable=False))
@click.option(
    "--embed/--no-embed", default=None, help="Embed however long it takes, or not at all. Default: if quick."
)
@click.option("--prune", is_flag=True, help="Also drop what came from a PATH that is missing.")
@home_option
def add(home: Home, name: str, paths: tuple[Path, ...], embed: bool | None, prune: bool) -> None:
    """Index files and folders under NAME, or bring that index up to date.

    Reads text, Markdown, HTML, PDF, Word, PowerPoint, OpenDocument, EPUB, mail, CSV, spreadsheets, JSON,
    MediaWiki dumps and ZIM files. Only what has changed is read again, and what was deleted is dropped.
    Without a PATH, all earlier ones are checked.
    """
    if embed:
        from botplan.search.embedding import load_embedder

        if load_embedder(home.settings) is None:
            raise BotplanError(
                "--embed needs an embedder. Remove the `embedder` line from botplan.toml to use the default. "
                'Another model needs the extra: in botplan\'s checkout, run pip install ".[embeddings]"'
            )
    _add(home, name, paths, embed, prune)


def _add(home: Home, name: str, paths: tuple[Path, ...], embed: bool | None, prune: bool) -> None:
    report = update_index(home, name, paths, embed=embed, prune=prune)
    files = {
        "read": report.files_read,
        "unchanged": report.files_unchanged,
        "dropped": report.files_dropped,
        "unreadable": len(report.unreadable),
        "of other types": report.other_files,
    }
    passages = {
        "added": report.passages_added,
        "dropped": report.passages_dropped,
        "embedded": report.passages_embedded,
    }
    for label, counts in (("Files", files), ("Passages", passages)):
        if parts := [f"{count:,} {what}" for what, count in counts.items() if count]:
            click.echo(f"{label}: {', '.join(parts)}.")
    click.echo(f'The index is ready. Try: botplan index search {name} "QUERY"')


@index.command()
@click.argument("name")
@click.argument("query")
@click.option("-k", "count", metavar="N", default=5, type=click.IntRange(1, 10_000), help="Default: 5.")
@click.option("--json", "as_json", is_flag=True, help="Print a list of id, title, text, source and score.")
@home_option
def search(home: Home, name: str, query: str, count: int, as_json: bool) -> None:
    """Print the N passages that fit QUERY best. Put -- before a query that starts with a dash."""
    opened = open_index(home, name)
    opened.refresh()
    hits = opened.search(query, count)
    if as_json:
        click.echo(to_json([{name: getattr(hit, name) for name in _HIT_FIELDS} for hit in hits]))
        return
    for rank, hit in enumerate(hits, 1):
        heading = " ".join(f"{rank}. {hit.title or hit.id} ({hit.source}) {hit.date}".split())
        click.echo(printable(f"{heading}\n{textwrap.indent(hit.text, '   ')}\n"))
    if not hits:
        click.echo("Nothing was found.")


@index.command("list")
@click.option("--json", "as_json", is_flag=True, help="Print the list as JSON.")
@home_option
def list_all(home: Home, as_json: bool) -> None:
    """Show the indexes in the home."""
    infos = list_indexes(home)
    if as_json:
        click.echo(to_json([asdict(info) for info in infos]))
        return
    width = max((len(info.name) for info in infos), default=0)
    for info in infos:
        click.echo(
            f"{info.name:<{width}}  {info.kind:<9}  {format_size(_size(home.indexes / info.name)):>7}  "
            f"passages: {info.passages:,}  documents: {info.documents:,}  files: {info.files:,}"
        )
    if not infos:
        click.echo("No indexes yet. Try `botplan index add NAME PATH` or `botplan index wikipedia`.")


def _size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # an update may be replacing files
            total += path.stat().st_size
    return total


@index.command()
@click.argument("name")
@home_option
def remove(home: Home, name: str) -> None:
    """Delete an index. The files that it was built from stay."""
    remove_index(home, name)
    click.echo(f"Removed the index {name}.")
    if size := _size(home.indexes / DOWNLOADS):
        click.echo(printable(f"Downloads are kept in {home.indexes / DOWNLOADS} ({format_size(size)})."))


@index.command()
@click.argument("edition", default="")
@click.option("--name", default="wikipedia", show_default=True, help="The index to add it to.")
@click.option("--mirror", metavar="URL", help="Another server than Kiwix's own.")
@click.option("-y", "--yes", is_flag=True, help="Download without asking, whatever the size.")
@home_option
def wikipedia(home: Home, edition: str, name: str, mirror: str | None, yes: bool) -> None:
    """Download a Wikipedia from Kiwix and make it searchable. Run it again to resume.

    EDITION is simple (Simple English, the default), a language's code such as en or de, a fuller Kiwix
    name such as en_top, or the address of a ZIM file or a dump.
    """
    from botplan.search.download import download_wikipedia

    def confirm(file: str, size: int) -> bool:
        offer = printable(f"{file}: {format_size(size)} to fetch.")
        if not yes and not sys.stdin.isatty():
            raise BotplanError(f"{offer} Add --yes to download it.")
        return yes or click.confirm(f"{offer} Download it?", default=True, err=True)

    IndexFolder(home.indexes, name).info()  # whatever would stop the indexing should show before the download
    if home.settings.offline:
        raise BotplanError(
            "botplan.toml sets offline = true. Turn that off to download, or fetch a ZIM file yourself "
            f"and run: botplan index add {name} FILE"
        )
    path = download_wikipedia(edition, home.indexes / DOWNLOADS, mirror, confirm)
    click.echo(printable(f"Wikipedia is in {path}."))
    _add(home, name, (path,), embed=None, prune=False)
