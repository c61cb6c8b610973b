"""A server on the official SDK: over stdio, or over HTTP on a socket given by its descriptor."""

import json
import os
import socket
import sys

import anyio
import uvicorn
from mcp.server.mcpserver import Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel
from starlette.responses import JSONResponse, Response

server = MCPServer("parcels", log_level="ERROR")
read = server.tool(annotations=ToolAnnotations(read_only_hint=True))


class Parcel(BaseModel):
    city: str
    kilos: float


@read
def add(a: int, b: int) -> int:
    """Add two numbers."""
    return a + b


@read
def cities(count: int) -> list[str]:
    return ["Київ" * 250] * count


@read
def label() -> Image:
    return Image(data=b"12345", format="png")


@read
def track(code: str) -> str:
    raise ToolError(f"no parcel {code}")


@server.tool()
def ship(parcel: Parcel, note: str | None = "none given") -> dict[str, object]:
    return {"city": parcel.city, "note": note}


@server.tool()
async def hang() -> None:
    await anyio.sleep(60)


@server.tool()
def die() -> None:
    os._exit(3)


def http_app():
    """/mcp is the server as it is; /old makes it speak the 2025 protocol, which has sessions."""
    streamable, sse = server.streamable_http_app(), server.sse_app()

    async def app(scope, receive, send):
        if scope["type"] != "http":
            return await streamable(scope, receive, send)
        headers = dict(scope["headers"])
        if headers.get(b"authorization") != b"Bearer parcel-token-1":
            return await Response(status_code=401)(scope, receive, send)
        if scope["path"] == "/old" and headers.get(b"mcp-method") == b"server/discover":
            error = {"code": -32601, "message": "Method not found"}
            identifier = json.loads((await receive())["body"])["id"]
            return await JSONResponse({"jsonrpc": "2.0", "id": identifier, "error": error})(
                scope, receive, send
            )
        if scope["path"] in ("/mcp", "/old"):
            return await streamable(scope | {"path": "/mcp"}, receive, send)
        return await sse(scope, receive, send)

    return app


if len(sys.argv) > 1:
    config = uvicorn.Config(http_app(), log_level="critical")
    uvicorn.Server(config).run([socket.socket(fileno=int(sys.argv[1]))])
else:
    server.run()
