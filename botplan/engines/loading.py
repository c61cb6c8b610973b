"""From a model's name to a running engine."""

import os
from dataclasses import replace

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.engines.engine import Engine
from botplan.models.address import Address, is_address


def load_model(
    model: str | os.PathLike[str] | None = None,
    *,
    home: str | os.PathLike[str] | Home | None = None,
    context_size: int | None = None,
    threads: int | None = None,
    gpu_layers: int | None = None,
) -> Engine:
    """Load `name[:quantization]`, a GGUF file or `hf:OWNER/REPO[:quantization]`, fetching it if need be.

    The name of a planner that `botplan tune` made loads that planner.
    `URL` or `URL#model` connects to an OpenAI-compatible server instead.
    Options that are left out come from the home's botplan.toml.
    """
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
    if is_address(spec := settings.model if model is None else model):
        from botplan.engines.remote.engine import RemoteEngine

        return RemoteEngine(Address.parse(spec), settings, context_size)
    from botplan.engines.llama import LlamaEngine
    from botplan.models.resolve import resolve_model

    file = resolve_model(model, located)
    return LlamaEngine(file.path, file.name, settings, located.cache / "prefixes")
