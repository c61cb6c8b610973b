"""From declared servers to tools."""

import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from os import PathLike
from typing import TYPE_CHECKING, Any, Self, overload

from botplan.core.errors import BotplanError, SchemaError
from botplan.core.extras import import_extra
from botplan.core.home import Home
from botplan.core.secrets import without_secrets
from botplan.tools.mcp.config import ServerEntry, Source, read_declarations
from botplan.tools.mcp.reporting import brief, warn
from botplan.tools.mcp.results import outcome_of_call
from botplan.tools.tool import MAX_NAME_LENGTH, Tool

if TYPE_CHECKING:
    from botplan.tools.mcp.pool import ServerPool

_Offer = tuple[ServerEntry, dict[str, Any]]
_MAX_FAULTS_SHOWN = 10


class McpTools(Sequence[Tool]):
    """The tools of running servers. `close`, the end of a `with` block or Python's exit stops the servers."""

    def __init__(self, tools: Iterable[Tool] = (), close: Callable[[], None] = lambda: None) -> None:
        self._tools = list(tools)
        self._close = close
        self.servers: dict[str, list[str]] = {}  # the names of each server's tools

    @overload
    def __getitem__(self, index: int) -> Tool: ...
    @overload
    def __getitem__(self, index: slice) -> list[Tool]: ...
    def __getitem__(self, index: int | slice) -> Tool | list[Tool]:
        return self._tools[index]

    def __len__(self) -> int:
        return len(self._tools)

    def __repr__(self) -> str:
        return f"McpTools({[tool.name for tool in self._tools]})"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        self._close()


def mcp_tools(
    config: Source | Iterable[Source],
    *,
    trust: Iterable[str] = (),
    offline: bool = False,
    reserved: Iterable[str] = (),
    home: str | PathLike[str] | Home | None = None,
    sign_in: bool | None = None,
) -> McpTools:
    """Start the servers that an `mcpServers` file, its content as a dict, or a list of those declares.

    A tool that is not marked read-only needs approval, unless `trust` names its server. `offline` leaves
    out the servers at other machines' addresses. `reserved` holds names that other tools already have.
    `sign_in` lets a browser be opened, as it is in a terminal by default. The tokens are kept in `home`.
    """
    is_single = isinstance(config, str | PathLike | Mapping) or not isinstance(config, Iterable)
    sources: Any = [config] if is_single else config
    declarations = read_declarations(sources, [trust] if isinstance(trust, str) else trust, offline)
    if not declarations:
        return McpTools()
    import_extra("mcp", "mcp", "Using MCP servers")
    from botplan.tools.mcp.oauth import SignIn
    from botplan.tools.mcp.pool import ServerPool

    may_ask = bool(sys.stderr and sys.stderr.isatty()) if sign_in is None else sign_in
    pool = ServerPool(declarations, SignIn(Home.locate(home).root / "sign-ins", may_ask, offline))
    try:
        offers = _start(pool, declarations)
        started = McpTools(close=pool.close)
        for (server, entry), name in zip(offers, _names(offers, set(reserved)), strict=True):
            try:
                started._tools.append(_tool(pool, server, entry, name))
                started.servers.setdefault(server.name, []).append(name)
            except (BotplanError, RecursionError) as error:
                warn(f"MCP server {server.name!r}: left out {name!r}: {brief(str(error))}")
        return started
    except BaseException:
        pool.close()
        raise


def _start(pool: "ServerPool", declarations: list[ServerEntry]) -> list[_Offer]:
    offers: list[_Offer] = []
    for server, listing in zip(declarations, pool.start(), strict=True):
        if isinstance(listing, BotplanError):
            warn(f"Left out the MCP server {server.name!r}, which did not start: {listing}")
            continue
        entries: dict[str, dict[str, Any]] = {}
        faults = list(listing.faults)
        for entry in listing.tools:
            if entries.setdefault(entry["name"], entry) != entry:
                faults.append(f"it lists {brief(entry['name'], 60)!r} twice. The first is used.")
        if not entries:
            faults.append("it offers no tools.")
        for pattern in (*server.included, *server.excluded) if entries else ():
            if not any(fnmatchcase(name, pattern) for name in entries):
                faults.append(f"it has no tool {pattern!r}. It has {brief(', '.join(entries), 600)}.")
        for fault in list(dict.fromkeys(faults))[-_MAX_FAULTS_SHOWN:]:
            warn(f"MCP server {server.name!r}: {fault}")
        offers += [(server, entry) for name, entry in entries.items() if server.offers(name)]
    return offers


def _names(offers: list[_Offer], reserved: set[str]) -> list[str]:
    """A tool keeps its own name where nothing else has it. Otherwise its server's name goes first."""
    plain = [_mended(entry["name"]) for _, entry in offers]
    counts = Counter([*plain, *reserved])
    names, taken = [], set(counts)
    for (server, _), name in zip(offers, plain, strict=True):
        if counts[name] > 1:
            name = stem = _mended(f"{server.name}_{name}")
            number = 1
            while name in taken:
                number += 1
                name = f"{stem[: MAX_NAME_LENGTH - 8]}_{number}"
            taken.add(name)
        names.append(name)
    return names


def _mended(name: str) -> str:
    return re.sub(r"[^\w.:/-]+", "_", name.strip()).lstrip(".:/-")[:MAX_NAME_LENGTH] or "tool"


def _tool(pool: "ServerPool", server: ServerEntry, entry: dict[str, Any], name: str) -> Tool:
    schema = entry.get("inputSchema") or {}
    if not isinstance(schema, dict) or schema.get("type", "object") not in ("object", ["object"]):
        raise SchemaError("its inputSchema does not describe an object.")
    annotations = entry.get("annotations")
    hints = annotations if isinstance(annotations, dict) else {}
    is_write = hints.get("readOnlyHint") is not True
    texts = (entry.get("description"), entry.get("title"), hints.get("title"))
    description = next((text for text in texts if isinstance(text, str) and text.strip()), "")

    def call(**arguments: Any) -> Any:
        return outcome_of_call(pool.call(server.name, entry["name"], arguments, is_write), is_write)

    return Tool.from_schema(
        name,
        without_secrets(description),
        without_secrets(schema | {"type": "object"}),
        call,
        effects="write" if is_write else "read",
        confirm=is_write and not server.is_trusted,
    )
