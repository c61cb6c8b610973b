"""From a spec to its tools."""

import difflib
import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.network import is_loopback, web_address
from botplan.core.schema.normalizing import warn
from botplan.core.text import printable
from botplan.tools.openapi.background import background_of
from botplan.tools.openapi.calling import ApiServer, call
from botplan.tools.openapi.credentials import ApiToken, Security
from botplan.tools.openapi.naming import description_of, names_of
from botplan.tools.openapi.operations import Operation, main_server, operations_of
from botplan.tools.openapi.schemas import FileNeededError, Schemas
from botplan.tools.openapi.signature import Signature, signature_of
from botplan.tools.openapi.spec import Spec
from botplan.tools.openapi.transport import READING_METHODS, is_same_site
from botplan.tools.tool import Tool


def openapi_tools(
    spec: str | os.PathLike[str],
    *,
    base_url: str | None = None,
    token_env: str | None = None,
    token_file: str | os.PathLike[str] | None = None,
    operations: Iterable[str] = (),
    timeout_seconds: float = 30,
) -> list[Tool]:
    """A tool for each operation of the spec in this file or at this address.

    `operations` picks some by tool name, operation id, tag or "GET /path"; `*` matches any text.
    The token is in the environment variable `token_env`, or else in `token_file`.
    """
    if not isinstance(timeout_seconds, int | float) or not 0 < timeout_seconds < 1e6:
        raise BotplanError(f"timeout_seconds must be a number above 0, not {timeout_seconds!r}.")
    token = None
    if token_env or token_file:
        token = ApiToken(token_env or "", Path(token_file).expanduser() if token_file else None)
        token.read()
    source = Spec(spec, timeout_seconds)
    endpoints = read_endpoints(source, [operations] if isinstance(operations, str) else list(operations))
    if not endpoints:
        _warn(f"{source.label} has no operation that can be called.")
        return []
    address = base_url or main_server(source) or endpoints[0].operation.own_server()
    if not address:
        raise BotplanError(f"{source.label} does not say where the API is. Give its address as base_url.")
    main = ApiServer(web_address(address), token, timeout_seconds)
    if (
        token
        and source.is_remote
        and not base_url
        and not is_same_site(web_address(source.address), main.url)
    ):
        named = main.url.copy_with(userinfo=b"", query=None, fragment=None)
        raise BotplanError(
            f"{source.label} would send your token to another origin. If that is the API you mean, set "
            f'base_url = "{named}" in openapi_tools or in an [[openapi]] table of botplan.toml.'
        )
    if token and main.url.scheme == "http" and not is_loopback(main.url.host):
        _warn(f"The token goes to {main.url.host} unencrypted. Give an https address as base_url.")
    tools = []
    for endpoint in endpoints:
        try:
            tools.append(endpoint.tool_for(main if base_url else _server_for(endpoint.operation, main)))
        except BotplanError as error:
            _leave_out(endpoint.operation.label, error)
    return tools


@dataclass(frozen=True)
class Endpoint:
    """All of a tool but its server."""

    operation: Operation
    signature: Signature
    security: Security
    template: Tool

    def tool_for(self, server: ApiServer) -> Tool:
        def run(**arguments: Any) -> Any:
            return call(server, self.operation, self.signature, self.security, arguments)

        return replace(self.template, function=run)


def read_endpoints(spec: Spec, patterns: Iterable[str] = ()) -> list[Endpoint]:
    found = list(operations_of(spec, _leave_out))
    named = dict(zip(names_of(found), found, strict=True))
    chosen = {name for pattern in patterns for name in _matching(pattern, named, spec)} or named.keys()
    endpoints, schemas = [], Schemas(spec)
    for name, operation in named.items():
        try:
            endpoints += [_endpoint(name, operation, schemas)] if name in chosen else []
        except (BotplanError, FileNeededError, RecursionError) as error:
            _leave_out(operation.label, error)
    return endpoints


def _endpoint(name: str, operation: Operation, schemas: Schemas) -> Endpoint:
    security = Security(operation)
    signature = signature_of(operation, schemas, security.is_credential)
    is_read = operation.method in READING_METHODS
    tool = Tool(  # not from_schema, which would normalise and compile the shared definitions again
        name,
        description_of(operation),
        signature.schema,
        dict,  # until it has a server
        effects="read" if is_read else "write",
        confirm=not is_read,
        _background=background_of(operation),
    )
    return Endpoint(operation, signature, security, tool)


def _matching(pattern: str, named: dict[str, Operation], spec: Spec) -> list[str]:
    wanted = " ".join(pattern.lower().split())
    names = [
        name
        for name, operation in named.items()
        if any(
            fnmatchcase(label.lower(), wanted)
            for label in (
                name,
                operation.text("operationId"),
                operation.label,
                operation.path,
                *operation.tags,
            )
        )
    ]
    if not names:
        close = difflib.get_close_matches(wanted, named, cutoff=0)
        raise BotplanError(f"{spec.label} has no operation {pattern!r}. The closest: {', '.join(close)}.")
    return names


def _server_for(operation: Operation, main: ApiServer) -> ApiServer:
    if not (own := operation.own_server()):
        return main
    url = web_address(own)
    if main.token and not is_same_site(main.url, url):
        _warn(f"{operation.label} is served by {url.netloc.decode()}, another origin, and gets no token.")
        return replace(main, url=url, token=None)
    return replace(main, url=url)


def _leave_out(label: str, error: Exception) -> None:
    cause = "it is nested too deeply." if isinstance(error, RecursionError) else str(error)
    _warn(f"Left out {label}: {cause.removeprefix(f'{label}: ')}")


def _warn(message: str) -> None:
    warn(printable(message), UserWarning)
