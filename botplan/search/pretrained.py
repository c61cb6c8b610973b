"""Loading the search models: late, once, from disk if possible, and never fatally."""

import threading
import warnings
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from botplan.core.errors import ModelError
from botplan.core.settings import Settings
from botplan.search import onnx_encoder

ONNX = "OnnxEncoder"
_HUB_TIMEOUT_SECONDS = 5
_LOADING = threading.Lock()
_models: dict[tuple[str, str], Any] = {}
_reported: set[str] = set()


def chosen_model(setting: str, default: str) -> str | None:
    """The model that a setting asks for, or None if that is none or the extra is missing."""
    if setting.strip().lower() == "none":
        return None
    if find_spec("sentence_transformers") is None:
        if setting:
            _warn_once(
                "The search models named in botplan.toml need the 'embeddings' extra, so search goes by "
                'words alone. In botplan\'s checkout, run: pip install ".[embeddings]"'
            )
        return None
    return setting.strip() or default


def load_pretrained(kind: str, name: str, settings: Settings) -> Any:
    """An OnnxEncoder or an instance of the sentence-transformers class `kind`, or None after a warning."""
    with _LOADING:
        if (kind, name) not in _models:
            try:
                _models[kind, name] = _load(kind, name, settings)
            except ModelError as error:
                _models[kind, name] = None
                _warn_once(str(error))
        return _models[kind, name]


def _warn_once(message: str) -> None:
    if message not in _reported:
        _reported.add(message)
        warnings.warn(message, stacklevel=2)


def _load(kind: str, name: str, settings: Settings) -> Any:
    try:
        folder = Path(name).expanduser()
        if folder.is_absolute():
            return _construct(kind, str(folder), settings, download=False)
        if downloaded := _downloaded_folder(kind, name):
            with suppress(OSError, ValueError, TypeError):  # a download that was cut short
                return _construct(kind, str(downloaded), settings, download=False)
        if settings.offline or not _hub_answers():
            if kind == ONNX and find_spec("sentence_transformers"):  # the first release fetched that one
                return _load("SentenceTransformer", name, settings)
            cause = "botplan is offline" if settings.offline else "the model hub cannot be reached"
            raise ModelError(
                f"Search goes by words, without the models that are not downloaded yet, since {cause}. "
                "To fetch them, run `botplan index add NAME` and a search while online."
            )
        return _construct(kind, name, settings, download=True)
    except ModelError:
        raise
    except Exception as error:  # these libraries raise every kind
        cause = str(error).strip().partition("\n")[0]
        raise ModelError(
            f"Search goes on without the model {name}, which cannot be loaded: {cause} "
            "(see `embedder` and `reranker` in botplan.toml)."
        ) from error


def _downloaded_folder(kind: str, name: str) -> Path | None:
    """Given the name, the hub's client would go online even when told to use local files only."""
    from huggingface_hub import try_to_load_from_cache

    if kind == ONNX:
        repository, revision = onnx_encoder.REPOSITORY, onnx_encoder.REVISION
        found = [try_to_load_from_cache(repository, file, revision=revision) for file in onnx_encoder.FILES]
        return Path(found[0]).parent if isinstance(found[0], str) and isinstance(found[1], str) else None
    config = try_to_load_from_cache(name, "config.json")
    return Path(config).parent if isinstance(config, str) else None


@cache
def _hub_answers() -> bool:
    """Asked first, since the hub's own client would retry for minutes."""
    import httpx
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        return False
    try:
        return httpx.head(constants.ENDPOINT, timeout=_HUB_TIMEOUT_SECONDS).status_code < 500
    except httpx.HTTPError:
        return False


def _fetched(file: str) -> Path:
    from huggingface_hub import hf_hub_download

    return Path(hf_hub_download(onnx_encoder.REPOSITORY, file, revision=onnx_encoder.REVISION))


def _construct(kind: str, name: str, settings: Settings, download: bool) -> Any:
    if kind == ONNX:
        tokenizer, weights = (_fetched(file) if download else Path(name, file) for file in onnx_encoder.FILES)
        return onnx_encoder.OnnxEncoder(tokenizer, weights, settings.threads)
    import sentence_transformers
    import torch
    import transformers

    transformers.logging.disable_progress_bar()
    if settings.threads:
        torch.set_num_threads(settings.threads)
    return getattr(sentence_transformers, kind)(name, local_files_only=not download)
