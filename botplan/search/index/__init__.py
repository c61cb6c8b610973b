"""Indexes on disk: listing, building, searching and removing them. Listing imports nothing heavy."""

import shutil
import warnings
from collections.abc import Sequence
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.models.progress import Reporter, StderrProgress
from botplan.search.index.folder import IndexFolder, IndexInfo, index_folders

if TYPE_CHECKING:
    from botplan.search.index.searching import Index
    from botplan.search.index.updating import UpdateReport

__all__ = ["IndexInfo", "list_indexes", "open_index", "remove_index", "table_files", "update_index"]


def list_indexes(home: Home) -> list[IndexInfo]:
    """The indexes that can be searched. One that cannot is left out with a warning."""
    found = []
    for folder in index_folders(home):
        try:
            if info := folder.info():
                found.append(info)
        except BotplanError as error:
            warnings.warn(str(error), stacklevel=2)
    return found


def table_files(home: Home) -> list[Path]:
    """The spreadsheets and CSV files that the home's indexes hold."""
    found: list[Path] = []
    for folder in index_folders(home):
        from botplan.search.index.catalog import Catalog

        with suppress(BotplanError), folder.snapshot() as database:  # list_indexes reports a damaged one
            found += Catalog(database).tables() if database else ()
    return list(dict.fromkeys(found))


def open_index(home: Home, name: str) -> "Index":
    from botplan.search.embedding import load_embedder
    from botplan.search.index.searching import Index
    from botplan.search.reranking import load_reranker

    folder = IndexFolder(home.indexes, name)
    if folder.info() is None:
        raise folder.missing()
    return Index(folder, load_embedder(home.settings), load_reranker(home.settings))


def update_index(
    home: Home,
    name: str,
    paths: Sequence[str | PathLike[str]] = (),
    *,
    embed: bool | None = None,
    prune: bool = False,
    progress: Reporter | None = None,
) -> "UpdateReport":
    """Bring the index in line with `paths`, or with all the paths that it was given before.

    `embed=None` embeds unless that would take very long. `prune` drops also what came from paths that
    are missing.
    """
    from botplan.search.embedding import load_embedder
    from botplan.search.index.updating import update

    return update(
        IndexFolder(home.indexes, name),
        paths,
        embedder=None if embed is False else load_embedder(home.settings),
        embed_all=bool(embed),
        prune=prune,
        progress=progress or StderrProgress(),
    )


def remove_index(home: Home, name: str, progress: Reporter | None = None) -> None:
    """Delete an index, damaged or not. The files that it was built from stay."""
    folder = IndexFolder(home.indexes, name)
    if not folder.exists():
        raise folder.missing()
    home.forget_prompts()  # they quote its passages
    with folder.locked(progress or StderrProgress()), folder.writing():
        for part in sorted(folder.path.glob(f"{folder.catalog.name}*")):
            part.unlink()  # the catalog first, so that no half of an index is ever searched
        if folder.path.is_symlink():
            for part in filter(Path.exists, (folder.words, folder.vectors)):
                shutil.rmtree(part)
            folder.path.unlink()
        elif folder.path.exists():
            shutil.rmtree(folder.path)
