"""Servers as the `mcpServers` files of Claude Desktop and Cursor, and VS Code's `servers`, declare them."""

import io
import json
import os
import re
import shlex
import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from types import UnionType
from typing import Any
from urllib.parse import urlsplit

from botplan.core.errors import BotplanError
from botplan.core.extras import import_extra
from botplan.core.files import read_text
from botplan.core.network import is_loopback
from botplan.core.secrets import keep_secrets
from botplan.tools.mcp.files import MAX_CONFIG_BYTES, read_json
from botplan.tools.mcp.reporting import warn
from botplan.tools.mcp.values import Origin, expand, options_in

Source = str | os.PathLike[str] | Mapping[str, Any]

MAX_SERVERS = 100
DEFAULT_SECONDS = 60.0
_MAX_SECONDS = 3600  # some clients count in milliseconds, and none allows more seconds than this
_TRANSPORTS = {
    "stdio": "stdio",
    "local": "stdio",
    "http": "http",
    "streamablehttp": "http",
    "remote": "http",
    "sse": "sse",
}
_EDITOR_FOLDERS = (".vscode", ".cursor")
_HEADER_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
_HEADER_VALUE = re.compile(r"[\t -~]*")


@dataclass(frozen=True)
class Program:
    command: str
    cwd: Path
    args: tuple[str, ...] = field(repr=False)
    env: dict[str, str] = field(repr=False)


@dataclass(frozen=True)
class OAuth:
    """Without a client id, botplan registers itself with the authorization server."""

    client_id: str = ""
    client_secret: str = field(default="", repr=False)
    issuer: str = ""
    scopes: tuple[str, ...] = ()
    callback_port: int = 0


@dataclass(frozen=True)
class HttpTarget:
    url: str = field(repr=False)
    headers: dict[str, str] = field(repr=False)
    is_sse: bool
    oauth: OAuth | None = OAuth()  # None: it has other credentials

    @property
    def is_loopback(self) -> bool:
        return is_loopback(urlsplit(self.url).hostname)


@dataclass(frozen=True)
class ServerEntry:
    name: str
    target: Program | HttpTarget
    call_seconds: float
    start_seconds: float
    is_trusted: bool
    included: tuple[str, ...] = ("*",)
    excluded: tuple[str, ...] = ()

    def offers(self, tool: str) -> bool:
        matches = partial(fnmatchcase, tool)
        return any(map(matches, self.included)) and not any(map(matches, self.excluded))


def read_declarations(
    sources: Iterable[Source], trust: Iterable[str] = (), offline: bool = False
) -> list[ServerEntry]:
    """A file that cannot be read is an error. A fault in one server's entry costs only that server."""
    entries: dict[str, tuple[Any, Origin]] = {}
    for source in sources:
        place, table, folder = _load(source)
        for name, (entry, origin) in _servers_in(table, place, folder).items():
            if entries.get(str(name), (entry, origin)) != (entry, origin):
                warn(f"The MCP server {name!r} of {place} replaces an earlier one of that name.")
            entries[str(name)] = entry, origin
    if len(entries) > MAX_SERVERS:
        raise BotplanError(f"{len(entries):,} MCP servers are declared, and the limit is {MAX_SERVERS}.")
    trusted = set(trust)
    for name in sorted(trusted - entries.keys()):
        warn(f"There is no MCP server {name!r} to trust. Declared: {', '.join(entries) or 'none'}.")
    declarations = []
    for name, (entry, origin) in entries.items():
        try:
            fields = _Entry(entry, origin)
            if not fields.flag("disabled", False) and fields.flag("enabled", True):
                seconds = fields.seconds("timeout"), fields.seconds("startupTimeout")
                target = _target(fields, offline)
                declarations.append(ServerEntry(name, target, *seconds, name in trusted, *_choice(fields)))
        except BotplanError as error:
            warn(f"Left out the MCP server {name!r}: {str(error).rstrip('.')}.")
    return declarations


def _load(source: Source) -> tuple[str, Any, Path]:
    """A name for messages, the content, and the folder that relative paths start from."""
    if isinstance(source, Mapping):
        return "The MCP configuration", source, Path.cwd()
    if not isinstance(source, str | os.PathLike):
        raise BotplanError(f"Give MCP servers as a file's path or a dict, not as {type(source).__name__}.")
    path = Path(os.path.expanduser(source))  # noqa: PTH111 (Path's raises on an unknown user)
    folder = path.absolute().parent
    return str(path), read_json(path), folder.parent if folder.name in _EDITOR_FOLDERS else folder


def _servers_in(table: Any, place: str, folder: Path) -> dict[str, tuple[Any, Origin]]:
    top = _folded(table)
    nested = _folded(top.get("mcp"))  # VS Code's settings.json
    projects = top.get("projects")  # Claude Code's ~/.claude.json
    project = _folded(projects.get(Path.cwd().as_posix()) if isinstance(projects, Mapping) else None)
    found = [
        (part[key], Origin(start, _inputs_in(part)))
        for part, start in ((nested, folder), (top, folder), (project, Path.cwd()))
        for key in ("servers", "mcpservers")
        if key in part
    ]
    if not found or not all(isinstance(servers, Mapping) for servers, _ in found):
        example = '{"mcpServers": {"NAME": {"command": "PROGRAM", "args": []}}}'
        raise BotplanError(f'{place} has no "mcpServers" or "servers" object. Write it as {example}.')
    return {name: (entry, origin) for servers, origin in found for name, entry in servers.items()}


def _inputs_in(table: dict[str, Any]) -> dict[str, dict[str, Any]]:
    inputs = map(_folded, table["inputs"]) if isinstance(table.get("inputs"), list) else ()
    return {str(declared.get("id")): declared for declared in inputs}


def _fold(word: Any) -> str:
    return re.sub(r"[\s_-]", "", str(word)).lower()


def _folded(table: Any) -> dict[str, Any]:
    items = table.items() if isinstance(table, Mapping) else ()
    return {_fold(key): value for key, value in items if value is not None}


class _Entry:
    """One server's fields, checked and with their variables filled in. Messages never quote a value."""

    def __init__(self, entry: Any, origin: Origin) -> None:
        if not isinstance(entry, Mapping):
            raise BotplanError('it must be an object with a "command" or a "url"')
        self._fields = _folded(entry)
        self._origin = origin
        self.folder = origin.folder
        self.variables: dict[str, str] = {}  # the entry's own, for the fields that are read after its env

    def has(self, key: str, kind: type | UnionType = object) -> bool:
        return _fold(key) in self._fields and isinstance(self._fields[_fold(key)], kind)

    def part(self, *spellings: str) -> "_Entry":
        found: Any = next((self._fields[key] for key in spellings if self.has(key, Mapping)), {})
        return _Entry(found, self._origin)

    def text(self, *spellings: str) -> str:
        key = next((key for key in spellings if _fold(key) in self._fields), spellings[0])
        return self._expanded(self._fields.get(_fold(key), ""), key).strip()

    def texts(self, key: str) -> list[str]:
        items = self._fields.get(_fold(key), [])
        if not isinstance(items, list | tuple):
            raise BotplanError(f'"{key}" must be a list of strings')
        return [self._expanded(item, key) for item in items]

    def table(self, key: str) -> dict[str, str]:
        items = self._fields.get(key) or {}
        if not isinstance(items, Mapping):
            raise BotplanError(f'"{key}" must be an object of names and strings')
        return {str(name): self._expanded(item, key) for name, item in items.items() if item is not None}

    def flag(self, key: str, default: bool) -> bool:
        value = _fold(self._fields.get(key, default))
        if value not in ("true", "false"):
            raise BotplanError(f'"{key}" must be true or false')
        return value == "true"

    def seconds(self, key: str) -> float:
        try:
            value = float(self.text(key) or DEFAULT_SECONDS)
        except ValueError:
            value = 0
        if not value > 0:
            raise BotplanError(f'"{key}" must be a number of seconds above 0')
        return value if value <= _MAX_SECONDS else value / 1000

    def _expanded(self, value: Any, key: str) -> str:
        if isinstance(value, int | float):
            return json.dumps(value)
        if not isinstance(value, str | os.PathLike):
            raise BotplanError(f'"{key}" holds a list or an object where a string belongs')
        return expand(os.fspath(value), self._origin, self.variables)


def _choice(entry: _Entry) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The patterns of the tools to use and to leave out, in any host's spelling."""
    keys = ["includeTools", "enabledTools", *["tools"] * entry.has("tools", list)]
    included = next((entry.texts(key) for key in keys if entry.has(key)), ["*"])
    return tuple(included), (*entry.texts("excludeTools"), *entry.texts("disabledTools"))


def _target(entry: _Entry, offline: bool) -> Program | HttpTarget:
    env = _env_file(entry) | entry.table("env")
    keep_secrets(env.items())
    entry.variables = env
    command, url = entry.text("command"), entry.text("url", "serverUrl", "httpUrl")
    if not command and not url:
        raise BotplanError('it needs a "command" or a "url"')
    guessed = "stdio" if command else "sse" if url.partition("?")[0].rstrip("/").endswith("/sse") else "http"
    transport = _TRANSPORTS.get(_fold(entry.text("type", "transport") or guessed))
    if transport is None:
        raise BotplanError('its "type" must be "stdio", "http" or "sse"')
    if transport == "stdio":
        return _program(entry, command, env)
    address = _address(entry, url, transport == "sse")
    if offline and not address.is_loopback:
        raise BotplanError("botplan is offline, and the server is not on this machine")
    return address


def _program(entry: _Entry, command: str, env: dict[str, str]) -> Program:
    if not command:
        raise BotplanError('a stdio server needs a "command"')
    cwd = entry.folder / _from_home(entry.text("cwd"))
    if not os.path.isdir(cwd):  # noqa: PTH112 (Path's raises on too long a name)
        raise BotplanError(f'its "cwd", {cwd}, is not a folder')
    # mcp-remote and shells fill these in themselves, which keeps a token out of the list of processes.
    entry.variables = {name: value if name in os.environ else f"${{{name}}}" for name, value in env.items()}
    words = [_from_home(command), *entry.texts("args")]
    is_file = shutil.which(words[0]) or os.path.exists(cwd / words[0])  # noqa: PTH110
    if len(words) == 1 and " " in command and not is_file and os.name == "posix":
        try:
            words = shlex.split(command)  # a whole command line, as Cursor accepts
        except ValueError:
            raise BotplanError('its "command" has an unclosed quote') from None
    program, *args = map(_from_home, words)
    keep_secrets(options_in(args))
    return Program(program, cwd, tuple(args), env)


def _from_home(word: str) -> str:
    return os.path.expanduser(word) if word == "~" or word.startswith("~/") else word  # noqa: PTH111


def _env_file(entry: _Entry) -> dict[str, str]:
    if not (written := entry.text("envFile")):
        return {}
    text = read_text(entry.folder / _from_home(written), MAX_CONFIG_BYTES)
    values = import_extra("dotenv", "mcp", "An envFile").dotenv_values(stream=io.StringIO(text))
    return {name: value for name, value in values.items() if value is not None}


def _address(entry: _Entry, url: str, is_sse: bool) -> HttpTarget:
    headers = {name.strip(): value.strip() for name, value in entry.table("headers").items()}
    keep_secrets([*headers.items(), ("", url)])
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid:
        raise BotplanError('its "url" must be an address that starts with http:// or https://')
    for name, value in headers.items():
        if not (_HEADER_NAME.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise BotplanError(f"its header {name!r} must be one line of ASCII text")
    has_credentials = "authorization" in map(str.lower, headers) or parts.username is not None
    is_off = entry.has("oauth", bool) and not entry.flag("oauth", True)
    return HttpTarget(url, headers, is_sse, None if has_credentials or is_off else _oauth(entry))


def _oauth(entry: _Entry) -> OAuth:
    fields = entry.part("oauth", "auth")
    secret, issuer, port = fields.text("clientSecret"), fields.text("issuer"), fields.text("callbackPort")
    keep_secrets([("secret", secret)])
    if secret and not issuer:  # else the MCP server would choose who is sent the secret
        raise BotplanError('beside its client secret, give the authorization server\'s address as "issuer"')
    if not re.fullmatch(r"[0-9]{0,5}", port) or int(port or 0) >= 2**16:
        raise BotplanError('its "callbackPort" must be a port number')
    scopes = fields.texts("scopes") if fields.has("scopes", list) else fields.text("scopes", "scope").split()
    return OAuth(fields.text("clientId"), secret, issuer, tuple(scopes), int(port or 0))
