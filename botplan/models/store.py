"""The home's models folder: what is installed, what is kept beside it, and removing both.

models/NAME.QUANTIZATION.gguf     an installed model; any other .gguf file here counts as one too
models/NAME.tuned.gguf            a planner that `botplan tune` made
models/.kept/NAME/source.gguf     16-bit weights, from which further quantizations are made
models/.kept/NAME/weights/        the safetensors checkpoint, from which planners are tuned
models/.kept/NAME/*               an unfinished download
tuning/NAME/                      what a tuned planner was made from
"""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.core.locks import lock_or_wait
from botplan.models.catalogue import CatalogueEntry, parse_name
from botplan.models.progress import Reporter, format_size
from botplan.models.tuned import SUFFIX, is_tuned_name

SOURCE = "source"
RECIPE = "recipe.json"
SPARE_BYTES = 50_000_000


@dataclass(frozen=True)
class ModelFile:
    name: str
    path: Path

    @property
    def size(self) -> int:
        """Bytes on disk; for a folder of kept files, of them all."""
        paths = self.path.rglob("*") if self.path.is_dir() else [self.path]
        return sum(path.stat().st_size for path in paths if path.is_file())


class ModelStore:
    def __init__(self, home: Home) -> None:
        self.folder = home.models
        self._tuning = home.tuning

    def place(self, entry: CatalogueEntry, quantization: str) -> ModelFile:
        """Where this model goes."""
        return ModelFile(f"{entry.name}:{quantization}", self.folder / f"{_stem(entry)}.{quantization}.gguf")

    def tuned(self, name: str) -> ModelFile:
        """Where the tuned planner of this name goes."""
        return ModelFile(name, self.folder / f"{name}{SUFFIX}")

    def weights(self, entry: CatalogueEntry) -> Path:
        return self.kept_folder(entry) / "weights"

    def kept_folder(self, entry: CatalogueEntry) -> Path:
        return self.folder / ".kept" / _stem(entry).lower()

    def source(self, entry: CatalogueEntry) -> Path:
        return self.kept_folder(entry) / f"{SOURCE}.gguf"

    def installed(self) -> list[ModelFile]:
        paths = sorted(self.folder.glob("[!.]*.[gG][gG][uU][fF]"))
        return [ModelFile(_name_of(path), path) for path in paths if path.is_file()]

    def quantizations(self, entry: CatalogueEntry) -> dict[str, ModelFile]:
        prefix = f"{entry.name.lower()}:"
        return {m.name[len(prefix) :]: m for m in self.installed() if m.name.lower().startswith(prefix)}

    def kept(self) -> list[ModelFile]:
        """Sources, unfinished downloads and the work of tuning, each under the name that removes it."""
        folders = sorted(self.folder.glob(".kept/*"))
        kept = [ModelFile(f"{_unstem(path.name)}:{SOURCE}", path) for path in folders if path.is_dir()]
        tunings = sorted(path.parent for path in self._tuning.glob(f"*/{RECIPE}"))
        kept += [ModelFile(f"{path.name}:{SOURCE}", path) for path in tunings]
        return [item for item in kept if item.size]

    def remove(self, name: str, progress: Reporter) -> dict[str, int]:
        """Remove one quantization, a kept source, or all of a model. Returns the bytes freed, by name."""
        wanted = name.strip().lower()
        held = self.installed() + self.kept()
        exact = [item for item in held if name.strip() == item.name and item != self.tuned(wanted)]
        chosen = exact or [item for item in held if wanted in (item.name.lower(), _family(item).lower())]
        if not chosen:
            names = ", ".join(item.name for item in held) or "nothing"
            raise ModelError(f"{name!r} is not installed. {self.folder} holds: {names}.")
        freed = {}
        for item in chosen:
            with self.changing(_family(item), progress):
                freed[item.name] = item.size
                if item.path.is_dir():
                    shutil.rmtree(item.path)
                else:
                    item.path.unlink(missing_ok=True)
        return freed

    @contextmanager
    def changing(self, name: str, progress: Reporter) -> Iterator[None]:
        """Hold a model's lock against other processes and threads, and explain the file system's errors."""
        lock = self.folder / ".locks" / f"{_flatten(name).lower()}.lock"
        waiting = f"Waiting for another botplan that is working on {name}"
        try:
            with lock_or_wait(lock, lambda: progress.note(waiting)):
                yield
        except OSError as error:
            raise ModelError(
                f"Cannot change {self.folder}: {error.strerror or error}. "
                "Check its permissions and free space, or choose another home with --home."
            ) from error

    def require_space(self, size: float, name: str) -> None:
        free = shutil.disk_usage(self.folder).free
        if free < size + SPARE_BYTES:
            raise ModelError(
                f"{name} needs {format_size(size + SPARE_BYTES)} of disk space, and {self.folder} has "
                f"{format_size(free)}. Free some (see `botplan models list`), or give another --home."
            )


def _flatten(name: str) -> str:
    return name.replace(":", "--").replace("/", "--")  # no repository's name holds two dashes in a row


def _stem(entry: CatalogueEntry) -> str:
    return _flatten(entry.name)


def _unstem(stem: str) -> str:
    return stem.replace("--", ":", 1).replace("--", "/", 1)


def _family(item: ModelFile) -> str:
    return item.name if item.name == item.path.name else item.name.rpartition(":")[0] or item.name


def _name_of(path: Path) -> str:
    if path.name.endswith(SUFFIX) and is_tuned_name(name := path.name.removesuffix(SUFFIX)):
        return name
    stem, _, tag = path.stem.rpartition(".")
    try:
        entry, quantization = parse_name(f"{_unstem(stem)}:{tag}")
    except ModelError:
        return path.name
    return f"{entry.name}:{quantization}"
