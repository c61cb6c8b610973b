"""Finding out where a server's API is, which model it serves, and how long its context is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

from botplan.core.errors import ModelError
from botplan.core.settings import RemoteSettings
from botplan.core.text import to_json
from botplan.engines.remote.connection import Connection
from botplan.engines.remote.faults import Fault
from botplan.models.address import Address

LLAMA_SERVER = "llamacpp"
VLLM = "vllm"
_CONTEXT_KEYS = ("n_ctx", "max_model_len", "context_length", "context_window")
_MOST_LISTED = 20


@dataclass(frozen=True)
class Served:
    address: Address  # of the API itself, with the model's name
    owner: str = ""  # llama-server and vLLM give their own names here
    context_size: int = 0  # 0: the server does not say
    weights: str = ""  # whatever it tells of the model's file
    offered: str = ""  # its models, listed for a message


def settings_for(address: Address, tables: Sequence[RemoteSettings]) -> RemoteSettings:
    """The [[remote]] table for this model. One for another model of the server still gives the keys."""
    own = [
        replace(table, model=table.model.strip() or written.model)
        for table in tables
        if (written := Address.parse(table.url)).server == address.server
    ]
    if not own:
        return RemoteSettings(address.url, address.model)
    model = address.model or own[0].model
    fitting = [table for wanted in (model, "") for table in own if table.model == wanted]
    return replace(fitting[0] if fitting else replace(own[0], context_size=0), model=model)


def discover(address: Address, connection: Connection) -> Served:
    versioned = f"{address.path.removesuffix('/v1')}/v1"
    paths = list(dict.fromkeys([address.path, versioned] if address.path else [versioned, ""]))
    for path in paths:
        try:
            listed = connection.get(f"{path}/models").get("data", False)
        except Fault as fault:
            if fault.status in (200, 404, 405, 501):
                continue
            if fault.status == 403 and address.model:  # a key can be allowed to chat but not to list
                break
            raise ModelError(connection.explain(fault)) from None
        if listed is None or isinstance(listed, list):
            models = {
                m["id"]: m for m in listed or () if isinstance(m, dict) and isinstance(m.get("id"), str)
            }
            return _choose(replace(address, path=path), models, connection)
    if not address.model:
        raise ModelError(
            f"{address.url} has no list of models. Check that it is the base URL of an OpenAI-compatible "
            f"server, and if so name the model: {address.url}#MODEL."
        )
    return Served(replace(address, path=paths[0]))


def _choose(address: Address, models: Mapping[str, Mapping[str, Any]], connection: Connection) -> Served:
    names = [connection.clean(name) for name in sorted(models)[:_MOST_LISTED]]
    offered = ", ".join(names) + (f" and {len(models) - len(names)} more" if len(models) > len(names) else "")
    if not address.model and not models:
        raise ModelError(f"{address.url} serves no model. Load one there, or name it: {address.url}#MODEL.")
    if not address.model and len(models) > 1:
        raise ModelError(f"{address.url} serves several models: {offered}. Name one: {address.url}#MODEL.")
    name = address.model or next(iter(models))
    entry = models.get(name) or next((m for m in models.values() if name in _aliases(m)), {})
    owner = str((entry or next(iter(models.values()), {})).get("owned_by", ""))
    # Other servers take names that they do not list, and refuse wrong ones. This one answers to any.
    if not entry and owner == LLAMA_SERVER:
        raise ModelError(f"{address.url} does not serve {name}. It has: {offered}.")
    meta = entry["meta"] if isinstance(entry.get("meta"), dict) else {}
    size = _context_size({**entry, **meta})
    if not size and owner == LLAMA_SERVER:
        with suppress(Fault):
            properties = connection.get(f"{address.path.removesuffix('/v1')}/props")
            size = _context_size(properties.get("default_generation_settings"))
    weights = to_json([meta.get("size"), meta.get("n_params"), entry.get("root")])
    return Served(replace(address, model=name), owner, size, weights, offered)


def _aliases(entry: Mapping[str, Any]) -> list[Any]:
    aliases = entry.get("aliases")
    return [entry["id"].removesuffix(":latest"), *(aliases if isinstance(aliases, list) else ())]


def _context_size(facts: Any) -> int:
    sizes = (facts.get(key) for key in _CONTEXT_KEYS) if isinstance(facts, dict) else ()
    return next((size for size in sizes if type(size) is int and size > 0), 0)
