"""Finding out where a server's API is, which model it serves, and how long its context is."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from botplan.core.errors import ModelError
from botplan.core.settings import RemoteSettings
from botplan.core.text import to_json
from botplan.engines.remote.connection import ServerConnection
from botplan.engines.remote.faults import Fault
from botplan.engines.remote.ollama import Ollama
from botplan.models.address import Address

LLAMA_SERVER = "llamacpp"
OLLAMA = "ollama"
VLLM = "vllm"
_CONTEXT_KEYS = ("n_ctx", "max_model_len", "context_length", "context_window")
_MOST_LISTED = 20


@dataclass(frozen=True)
class Served:
    address: Address  # of the API itself, with the model's name
    owner: str = ""  # LLAMA_SERVER, OLLAMA, VLLM, or whatever another calls itself
    context_size: int = 0  # 0: the server does not say
    weights: str = ""  # whatever it tells of the model's file
    offered: str = ""  # its models, listed for a message
    takes_tools: bool | None = None  # None: the server does not say
    reads_calls: bool = True  # otherwise it leaves the model's calls in the text
    ollama: Ollama | None = None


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


def discover(address: Address, connection: ServerConnection, wanted_context: int) -> Served:
    """Only Ollama can be asked for a context."""
    versioned = f"{address.path.removesuffix('/v1')}/v1"
    paths = list(dict.fromkeys([address.path, versioned] if address.path else [versioned, ""]))
    for path in paths:
        try:
            listed = connection.ask(f"{path}/models").get("data", False)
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
            served = _choose(replace(address, path=path), models, connection)
            if served.owner == LLAMA_SERVER:
                return _from_llama_server(served, connection)
            is_ollama = listed is None or any(map(_is_ollamas, models.values()))
            return _from_ollama(served, connection, wanted_context) if is_ollama else served
    if not address.model:
        raise ModelError(
            f"{address.url} has no list of models. Check that it is the base URL of an OpenAI-compatible "
            f"server, and if so name the model: {address.url}#MODEL."
        )
    return Served(replace(address, path=paths[0]))


def _choose(
    address: Address, models: Mapping[str, Mapping[str, Any]], connection: ServerConnection
) -> Served:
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
    size = _context_size(meta if owner == LLAMA_SERVER else {**entry, **meta})
    weights = to_json([meta.get("size"), meta.get("n_params"), entry.get("root")])
    return Served(replace(address, model=name), owner, size, weights, offered)


def _from_llama_server(served: Served, connection: ServerConnection) -> Served:
    """A router loads the model for this request, and only then is its context known."""
    path = f"{served.address.path.removesuffix('/v1')}/props?model={quote(served.address.model, safe='')}"
    with suppress(Fault):
        properties = connection.ask(path)
        size = _context_size(properties.get("default_generation_settings")) or served.context_size
        abilities = properties.get("chat_template_caps")
        supports = (abilities if isinstance(abilities, dict) else {}).get
        takes_tools, reads_calls = supports("supports_tools"), supports("supports_tool_calls") is not False
        return replace(served, context_size=size, takes_tools=takes_tools, reads_calls=reads_calls)
    return served


def _is_ollamas(entry: Mapping[str, Any]) -> bool:
    """Ollama names a model NAMESPACE/NAME:TAG, and gives the namespace as its owner."""
    owner = entry.get("owned_by")
    return ":" in entry["id"] and (owner == "library" or f"{owner}/" in entry["id"])


def _from_ollama(served: Served, connection: ServerConnection, wanted_context: int) -> Served:
    if not (ollama := Ollama.find(served.address, connection, wanted_context)):
        return replace(served, owner=OLLAMA)
    try:
        running = ollama.load(connection)
    except Fault as fault:
        raise ModelError(connection.explain(fault)) from None
    return replace(
        served,
        owner=OLLAMA,
        context_size=_context_size(running),
        weights=str(running.get("digest", "")),
        takes_tools="tools" in ollama.capabilities,
        ollama=ollama,
    )


def _aliases(entry: Mapping[str, Any]) -> list[Any]:
    aliases = entry.get("aliases")
    return [entry["id"].removesuffix(":latest"), *(aliases if isinstance(aliases, list) else ())]


def _context_size(facts: Any) -> int:
    sizes = (facts.get(key) for key in _CONTEXT_KEYS) if isinstance(facts, dict) else ()
    return next((size for size in sizes if type(size) is int and size > 0), 0)
