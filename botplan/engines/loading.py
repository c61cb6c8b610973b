"""From a model's name to a running engine."""

import os
from dataclasses import replace

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.engines.engine import Engine


def load_model(
    model: str | os.PathLike[str] | None = None,
    *,
    home: str | os.PathLike[str] | Home | None = None,
    context_size: int | None = None,
    threads: int | None = None,
    gpu_layers: int | None = None,
) -> Engine:
    """Load `name[:quantization]`, a GGUF file or `hf:OWNER/REPO[:quantization]`, fetching it if need be.

    Options that are left out come from the home's botplan.toml.
    """
    from botplan.engines.llama import LlamaEngine
    from botplan.models.resolve import resolve_model

    located = Home.locate(home)
    settings = located.settings
    for option, value, least in (
        ("context_size", context_size, 64),
        ("threads", threads, 0),
        ("gpu_layers", gpu_layers, -1),
    ):
        if value is None:
            continue
        if not isinstance(value, int) or value < least:
            raise ModelError(f"{option} must be a whole number, at least {least}, not {value!r}.")
        settings = replace(settings, **{option: value})  # type: ignore[arg-type]
    file = resolve_model(model, located)
    return LlamaEngine(file.path, file.name, settings, located.cache / "prefixes")
