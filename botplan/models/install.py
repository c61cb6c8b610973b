"""Getting a model into the home: a published GGUF file if there is one, else converted and quantized."""

import re
import shutil
from collections.abc import Mapping
from contextlib import ExitStack, suppress
from functools import cached_property
from pathlib import Path

from botplan.core.errors import ModelError
from botplan.core.files import replacing
from botplan.models.catalogue import QUANTIZATIONS, CatalogueEntry
from botplan.models.hub import Hub, HubAnswerError, HubRefusedError, RemoteFile, connect
from botplan.models.info import read_info
from botplan.models.native import import_llama_cpp
from botplan.models.progress import Reporter, format_size
from botplan.models.quantize import quantize
from botplan.models.store import SOURCE, ModelFile, ModelStore

_TAG = re.compile(r"(?:^|[-._/])(ud-)?((?:i?q|tq)\d\w*|b?f16|f32|fp16|mxfp4\w*)(?=[-.])", re.ASCII)
_DRAFT_HEAD = r"(?:mtp|dflash|eagle3|dspark)-[^/]*$"  # for speculative decoding
_NOT_A_WHOLE_MODEL = re.compile(r"mmproj|imatrix\.gguf|-\d{5}-of-\d{5}\.gguf|(?:^|/)" + _DRAFT_HEAD)


def install(
    entry: CatalogueEntry,
    quantization: str | None,
    store: ModelStore,
    progress: Reporter,
    offline: bool = False,
) -> ModelFile:
    with store.changing(entry.name, progress), ExitStack() as cleanup:
        return _Installation(entry, store, progress, cleanup, offline).run(quantization)


def install_weights(
    entry: CatalogueEntry, store: ModelStore, progress: Reporter, offline: bool = False
) -> Path:
    """The folder of the model's safetensors checkpoint, which is kept for tuning."""
    folder = store.weights(entry)
    with store.changing(entry.name, progress), ExitStack() as cleanup:
        if not folder.is_dir():
            _Installation(entry, store, progress, cleanup, offline).keep_checkpoint(folder)
    return folder


def published_quantizations(files: Mapping[str, RemoteFile]) -> dict[str, RemoteFile]:
    """A repository's single-file GGUF models by quantization. Of several, the plainest name wins."""
    published: dict[str, RemoteFile] = {}
    paths = [p for p in files if p.lower().endswith(".gguf") and not _NOT_A_WHOLE_MODEL.search(p.lower())]
    # Further into a name the word marks a head too, unless it is part of the name of the model itself.
    paths = [path for path in paths if not re.search(_DRAFT_HEAD, path)] or paths
    for path in sorted(paths, key=lambda path: ("ud-" in path.lower(), len(path), path)):
        mixture, tag = (_TAG.findall(path.lower()) or [("", "untagged")])[-1]
        tag = "f16" if tag == "fp16" else tag[:24]
        published.setdefault(tag, files[path])
        published.setdefault(mixture + tag, files[path])
    return published


class _Installation:
    def __init__(
        self, entry: CatalogueEntry, store: ModelStore, progress: Reporter, cleanup: ExitStack, offline: bool
    ) -> None:
        self.offline = offline
        self.entry, self.store, self.progress, self.cleanup = entry, store, progress, cleanup
        self.kept = store.kept_folder(entry)
        self.refusal: HubAnswerError | None = None  # of the GGUF repository

    @cached_property
    def hub(self) -> Hub:
        if self.offline:
            raise ModelError(
                f"{self.entry.name} would have to be fetched, and botplan is offline. "
                "Choose an installed model, or turn offline off to fetch it."
            )
        return self.cleanup.enter_context(connect(self.progress.note))

    @cached_property
    def published(self) -> dict[str, RemoteFile]:
        entry = self.entry
        if not entry.gguf_repo:
            return {}
        try:
            return published_quantizations(self.hub.files(entry.gguf_repo, filter(None, [entry.gguf_file])))
        except HubAnswerError as error:
            self.refusal = error
            return {}

    def run(self, quantization: str | None) -> ModelFile:
        source = self._local_source()
        if quantization is None:
            offered = self.entry.name.startswith("hf:") and not source and list(self.published)
            quantization = self.entry.preferred(offered) if offered else self.entry.default_quantization
        model = self.store.quantizations(self.entry).get(quantization)
        model = model or self.store.place(self.entry, quantization)
        with suppress(ModelError):  # another process may have made it while this one waited for the lock
            read_info(model.path)
            return model
        self.kept.mkdir(parents=True, exist_ok=True)
        self.cleanup.callback(self._remove_if_empty)
        for scratch in self.kept.glob(".*.tmp"):  # left by a process that was killed
            scratch.unlink()
        if not (source and quantization in QUANTIZATIONS) and quantization in self.published:
            self._download_gguf(self.published[quantization], model.path)
        elif quantization in QUANTIZATIONS:
            self._make(model, quantization, source)
        elif self.refusal:
            raise self.refusal
        else:
            known = ", ".join(dict.fromkeys([*self.published, *QUANTIZATIONS]))
            raise ModelError(f"{self.entry.name} has no quantization {quantization!r}. Use one of: {known}.")
        self.progress.note(f"Installed {model.name} ({format_size(model.size)})")
        if self.store.source(self.entry).exists():
            name, size = self.entry.name, format_size(self.store.source(self.entry).stat().st_size)
            self.progress.note(
                f"Kept its 16-bit source ({size}), so that other quantizations need no download. "
                f"To free the space: botplan models remove {name}:{SOURCE}"
            )
        return model

    def keep_checkpoint(self, folder: Path) -> None:
        if not self._has_checkpoint():
            raise ModelError(
                f"{self.entry.source_repo} has no model.safetensors, which tuning starts from. "
                "Name the repository that its GGUF files were made from."
            )
        self._fetch_checkpoint().replace(folder)

    def _local_source(self) -> Path | None:
        installed = self.store.quantizations(self.entry)
        candidates = [installed[tag].path for tag in ("f16", "bf16") if tag in installed]
        for path in (self.store.source(self.entry), *candidates):
            with suppress(ModelError):
                read_info(path)
                return path
        return None

    def _make(self, model: ModelFile, quantization: str, source: Path | None) -> None:
        if quantization != "f16":
            import_llama_cpp()  # a broken library should show before the download, not after it
        source = source or self._fetch_source(quantization)
        info = read_info(source)
        if quantization == info.quantization == "f16" and source == self.store.source(self.entry):
            source.replace(model.path)
            return
        self.store.require_space(info.parameters * QUANTIZATIONS[quantization] / 8, model.name)
        finished = self.kept / ".quantized.tmp"
        with replacing(finished) as scratch, self.progress.task(f"Quantizing {model.name}") as update:
            quantize(source, scratch, quantization, update)
            read_info(scratch)
        finished.replace(model.path)

    def _fetch_source(self, quantization: str) -> Path:
        source = self.store.source(self.entry)
        unquantized = [self.published[tag] for tag in ("f16", "bf16", "f32") if tag in self.published]
        if unquantized:
            self._download_gguf(unquantized[0], source)
        else:
            if self.refusal and self.entry.gguf_repo != self.entry.source_repo:
                self.progress.note(
                    f"The hub does not give {self.entry.gguf_repo}, so the model is converted from "
                    f"{self.entry.source_repo}, which is a larger download."
                )
            self._convert(source, quantization)
        return source

    def _download_gguf(self, file: RemoteFile, target: Path) -> None:
        download = self.kept / f"{target.name}.download"
        self._download({download: file}, file.path)
        try:
            read_info(download)
        except ModelError as error:
            download.unlink()
            raise ModelError(
                f"{file.path} in {file.repo} is not a usable GGUF file. Choose another."
            ) from error
        download.replace(target)
        for outdated in self.kept.glob(f"{download.name}.*.part"):
            outdated.unlink()

    def _convert(self, source: Path, quantization: str) -> None:
        from botplan.models.convert import convert, explaining_faults

        repo, kept = self.entry.source_repo, self.store.weights(self.entry)
        if not (kept.is_dir() or self._has_checkpoint()):
            raise self._nothing_usable(quantization)
        folder = kept if kept.is_dir() else self._fetch_checkpoint()
        label = f"Converting {repo} to GGUF"
        with replacing(source) as scratch, self.progress.task(label) as update, explaining_faults(repo):
            convert(folder, scratch, repo, update)
        if folder != kept:
            shutil.rmtree(folder)

    def _has_checkpoint(self) -> bool:
        from botplan.models.checkpoint import SHARD_INDEX, WEIGHTS

        names = (WEIGHTS, SHARD_INDEX)
        return not self.hub.files(self.entry.source_repo, names).keys().isdisjoint(names)

    def _fetch_checkpoint(self) -> Path:
        from botplan.models.checkpoint import SHARD_INDEX, weight_files
        from botplan.models.convert import check_convertible, explaining_faults
        from botplan.models.tokenizer import TOKENIZER_FILES

        repo = self.entry.source_repo
        names = ("config.json", SHARD_INDEX, *TOKENIZER_FILES)
        files = self.hub.files(repo, names)
        folder = self.kept / "checkpoint"
        folder.mkdir(parents=True, exist_ok=True)
        self.hub.download({folder / name: files[name] for name in names if name in files}, lambda _: None)
        try:
            with explaining_faults(repo):
                check_convertible(folder, repo)
                shards = weight_files(folder)
        except ModelError:
            shutil.rmtree(folder)
            raise
        files = self.hub.files(repo, shards)
        with explaining_faults(repo):
            weights = {folder / name: files[name] for name in shards}
        size = sum(file.size for file in weights.values())
        self._download(weights, repo, room_after=size)
        return folder

    def _download(self, targets: Mapping[Path, RemoteFile], label: str, room_after: int = 0) -> None:
        total = sum(file.size for file in targets.values())
        remaining = sum(file.remaining(target) for target, file in targets.items())
        self.store.require_space(remaining + room_after, self.entry.name)
        resumed = f", {format_size(remaining)} still to go" if remaining < total else ""
        with self.progress.task(f"Downloading {label} ({format_size(total)}{resumed})") as update:
            self.hub.download(targets, update)

    def _nothing_usable(self, quantization: str) -> ModelError:
        if self.published:
            return ModelError(
                f"{self.entry.gguf_repo} has no {quantization} file, and no 16-bit weights to make one from. "
                f"Use one of: {', '.join(self.published)}."
            )
        return HubRefusedError(
            f"{self.entry.source_repo} has neither a single-file GGUF model nor model.safetensors. "
            "Choose another repository, or download a split GGUF yourself and give its first file."
        )

    def _remove_if_empty(self) -> None:
        with suppress(OSError):
            self.kept.rmdir()
