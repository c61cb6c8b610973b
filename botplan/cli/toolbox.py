"""The assistant's tools, from every place that the options and the home name."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from fnmatch import fnmatchcase
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from botplan.cli.indexed_tables import indexed_table_tools
from botplan.cli.options import AssistantOptions
from botplan.core.errors import BotplanError
from botplan.core.home import Home
from botplan.core.network import is_loopback
from botplan.core.settings import ApiSettings
from botplan.tools.builtin import builtin_tools
from botplan.tools.builtin.memory import Memory
from botplan.tools.loader import load_tools, tool_files
from botplan.tools.search import search_tools
from botplan.tools.tool import Tool

TOKEN_VARIABLE = "BOTPLAN_OPENAPI_TOKEN"


@dataclass(frozen=True)
class Toolbox:
    tools: dict[str, Tool]
    folders: list[Path]
    servers: dict[str, list[str]]

    def named(self, words: Iterable[str]) -> set[str]:
        """Each word is a tool's name, a pattern such as *_file, or an MCP server's name."""
        chosen: set[str] = set()
        for word in words:
            names = [name for name in self.tools if fnmatchcase(name, word)] or self.servers.get(word)
            if not names:
                raise BotplanError(f"No tool is named {word!r}. /tools lists them.")
            chosen.update(names)
        return chosen


@dataclass(frozen=True)
class _Source:
    origin: str | Path
    load: Callable[[], Sequence[Tool]]
    is_required: bool  # what the command line names must load; what the home names may fail


def gather_tools(options: AssistantOptions, warn: Callable[[str], None], opened: ExitStack) -> Toolbox:
    """Of two tools with one name, the later is kept. `opened` takes what must be closed in the end."""
    folders = [*options.allow, *_allowed_folders(options.home, warn)]
    own = [*builtin_tools(folders), *search_tools(options.home, allowed_folders=folders)]
    own += [*indexed_table_tools(options.home, folders), *Memory(options.home).tools]
    tools = {tool.name: tool for tool in own}
    origins: dict[str, str | Path] = {}
    for source in [*_apis(options, warn), *_python_files(options)]:
        try:
            loaded = source.load()
        except BotplanError as error:
            if source.is_required:
                raise
            warn(f"Left out {Path(source.origin).name}: {error}")
            continue
        for tool in loaded:
            earlier = origins.get(tool.name)
            if earlier and not Path(earlier).resolve().is_relative_to(Path(source.origin).resolve()):
                warn(f"The tool {tool.name} of {source.origin} replaces that of {earlier}.")
            tools[tool.name], origins[tool.name] = tool, source.origin
    served, servers = _mcp_tools(options, list(tools), warn, opened)
    return Toolbox(tools | {tool.name: tool for tool in served}, folders, servers)


def _in_home(home: Home, written: str) -> Path:
    return home.root / os.path.expanduser(written)  # noqa: PTH111 (Path's raises on an unknown user)


def _allowed_folders(home: Home, warn: Callable[[str], None]) -> Iterator[Path]:
    for written in home.settings.allowed_folders:
        if written and (folder := _in_home(home, written)).is_dir():
            yield folder
        else:
            warn(f"Left out {written!r} of allowed_folders in botplan.toml: there is no such folder.")


def _python_files(options: AssistantOptions) -> list[_Source]:
    drop_ins = tool_files(options.home.tools) if options.home.tools.is_dir() else []
    return [
        _Source(path, partial(load_tools, path), path in options.tools)
        for path in [*drop_ins, *options.tools]
    ]


def _apis(options: AssistantOptions, warn: Callable[[str], None]) -> Iterator[_Source]:
    home = options.home
    has_token = bool(os.environ.get(TOKEN_VARIABLE))
    if has_token and len(options.openapi) > 1:
        raise BotplanError(
            f"{TOKEN_VARIABLE} would be sent to several APIs. Give each its own token_env in botplan.toml."
        )
    flagged = [ApiSettings(spec, token_env=TOKEN_VARIABLE * has_token) for spec in options.openapi]
    for api in [*home.settings.openapi, *flagged]:
        spec = api.spec if "://" in api.spec or api in flagged else _in_home(home, api.spec)
        if home.settings.offline and not _is_on_this_machine(api):
            warn(f"Left out {Path(api.spec).name}, since botplan is offline.")
        else:
            yield _Source(spec, partial(_api_tools, spec, api, home), api in flagged)


def _is_on_this_machine(api: ApiSettings) -> bool:
    addresses = [api.base_url, *[api.spec] * ("://" in api.spec)]
    try:
        return all(is_loopback(urlsplit(address).hostname) for address in addresses)
    except ValueError:
        return False


def _api_tools(spec: str | Path, api: ApiSettings, home: Home) -> list[Tool]:
    from botplan.tools.openapi import openapi_tools

    return openapi_tools(
        spec,
        base_url=api.base_url or None,
        token_env=api.token_env or None,
        token_file=_in_home(home, api.token_file) if api.token_file else None,
        operations=api.operations,
        timeout_seconds=api.timeout_seconds,
    )


def _mcp_tools(
    options: AssistantOptions, taken: list[str], warn: Callable[[str], None], opened: ExitStack
) -> tuple[list[Tool], dict[str, list[str]]]:
    settings = options.home.settings
    paths = [*(_in_home(options.home, name) for name in settings.mcp_files), *options.mcp]
    if not paths:
        return [], {}
    from botplan.tools.mcp import mcp_tools

    trust = [*settings.trusted_mcp_servers, *options.trust]
    try:
        started = mcp_tools(
            list(dict.fromkeys(paths)),
            trust=trust,
            offline=settings.offline,
            reserved=taken,
            home=options.home,
        )
    except BotplanError as error:
        if options.mcp:
            raise
        warn(f"Left out the MCP servers: {error}")
        return [], {}
    return list(opened.enter_context(started)), started.servers
