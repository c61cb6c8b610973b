"""From what the user called a model to a GGUF file on this machine."""

import os
from contextlib import suppress
from pathlib import Path

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.models.address import is_address
from botplan.models.catalogue import CATALOGUE, CatalogueEntry, parse_name
from botplan.models.info import read_info
from botplan.models.memory import read_memory
from botplan.models.progress import Reporter, StderrProgress
from botplan.models.store import RECIPE, ModelFile, ModelStore
from botplan.models.tuned import is_tuned_name

__all__ = ["ModelFile", "default_model", "find_model", "resolve_model"]

LARGE_DEFAULT = "smollm3-3b"
SMALL_DEFAULT = "smollm2-1.7b"
LARGE_DEFAULT_MEMORY = 5.5 * 2**30  # a machine sold with 8 GB, of which its graphics may keep 2
LARGE_PARAMETERS = 2.5e9

Spec = str | os.PathLike[str]


def resolve_model(spec: Spec | None, home: Home, progress: Reporter | None = None) -> ModelFile:
    """The model's file, fetched and converted first if need be. An installed model needs no network."""
    progress = progress or StderrProgress()
    if spec is None:
        return _resolve_default(home, progress)
    if model := find_model(spec, home):
        try:
            read_info(model.path)
        except ModelError:
            if model == _find_tuned(spec, home):
                raise ModelError(
                    f"{model.path} is damaged. Make it again: botplan tune {model.name}"
                ) from None
            if _is_file_name(spec):
                raise
            progress.note(f"{model.path} is damaged, so it is being replaced")
            spec = model.name
        else:
            return model
    from botplan.models.install import install

    return install(*parse_name(os.fspath(spec)), ModelStore(home), progress, home.settings.offline)


def find_model(spec: Spec, home: Home) -> ModelFile | None:
    """The file that `spec` stands for, or None if it is yet to be fetched. Changes nothing."""
    text = os.fspath(spec)
    if is_address(text):
        raise ModelError(
            "That names a server, whose model is not kept here. For a model on Hugging Face, "
            "write hf:OWNER/REPO[:quantization]."
        )
    if tuned := _find_tuned(spec, home):
        return tuned
    if _is_file_name(spec):
        return _find_file(text, home)
    entry, quantization = parse_name(text)
    store = ModelStore(home)
    if quantization:
        return store.quantizations(entry).get(quantization)
    return _preferred(entry, store)


def default_model(home: Home) -> str:
    """The configured model, else the best installed, else the best that this machine runs well."""
    if configured := home.settings.model.strip():
        in_home = home.root / configured
        return str(in_home) if _is_file_name(configured) and os.path.isfile(in_home) else configured  # noqa: PTH113
    store = ModelStore(home)
    # By size, so that an unmeasured model is not passed over for a far smaller one.
    for entry in sorted(CATALOGUE.values(), key=lambda entry: -min(entry.parameters, LARGE_PARAMETERS)):
        if (model := _preferred(entry, store)) and _can_chat(model):
            return model.name
    others = [model for model in store.installed() if _can_chat(model)]
    if others:
        largest = max(others, key=lambda model: model.size)
        return str(largest.path) if largest.name == largest.path.name else largest.name
    return LARGE_DEFAULT if read_memory().total >= LARGE_DEFAULT_MEMORY else SMALL_DEFAULT


def _resolve_default(home: Home, progress: Reporter) -> ModelFile:
    spec = default_model(home)
    if home.settings.model.strip() or find_model(spec, home):
        return resolve_model(spec, home, progress)
    from botplan.models.hub import HubRefusedError

    if spec == SMALL_DEFAULT:
        progress.note(f"No model is installed. Fetching {spec}, as {LARGE_DEFAULT} wants 8 GB of memory.")
        return resolve_model(spec, home, progress)
    progress.note(f"No model is installed. Fetching {spec}; --model chooses another.")
    try:
        return resolve_model(spec, home, progress)
    except HubRefusedError:
        progress.note(f"The hub refused {spec}. Using {SMALL_DEFAULT} instead.")
        return resolve_model(SMALL_DEFAULT, home, progress)


def _is_file_name(spec: Spec) -> bool:
    if not isinstance(spec, str):
        return True
    text = spec.strip().lower()
    if text.startswith("hf:") or text.partition(":")[0] in CATALOGUE:
        return False
    return text.endswith(".gguf") or text.startswith((".", "/", "~")) or os.path.exists(spec)  # noqa: PTH110


def _find_tuned(spec: Spec, home: Home) -> ModelFile | None:
    if not isinstance(spec, str) or not is_tuned_name(name := spec.strip().lower()):
        return None
    model = ModelStore(home).tuned(name)
    if model.path.is_file():
        return model
    if (home.tuning / name / RECIPE).is_file():
        raise ModelError(f"The tuning of {name} is not finished. To go on with it: botplan tune {name}")
    return None


def _find_file(text: str, home: Home) -> ModelFile:
    path = Path(os.path.expanduser(text))  # noqa: PTH111
    for candidate in (path, home.models / path):
        with suppress(OSError):
            if candidate.is_file():
                return ModelFile(candidate.name, candidate.absolute())
            if candidate.is_dir():
                raise ModelError(
                    f"{candidate} is a folder. Give a .gguf file, or hf:OWNER/REPO to convert one."
                )
    raise ModelError(
        f"There is no file {path}. Check the path; `botplan models list` shows what is installed."
    )


def _preferred(entry: CatalogueEntry, store: ModelStore) -> ModelFile | None:
    installed = store.quantizations(entry)
    return installed[entry.preferred(list(installed))] if installed else None


def _can_chat(model: ModelFile) -> bool:
    """False for damaged files, and for the embedding models, adapters and tuned planners beside them."""
    try:
        info = read_info(model.path)
    except ModelError:
        return False
    return info.chat_template is not None and not info.prompt_version
