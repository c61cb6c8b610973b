"""The socket, and the server that answers on it."""

import errno
import os
import socket

import uvicorn

from botplan.core.errors import BotplanError
from botplan.core.network import is_loopback
from botplan.search.embedding import Embedder
from botplan.server.app import make_app
from botplan.server.completing import Completer
from botplan.server.jobs import Jobs

KEY_VARIABLE = "BOTPLAN_SERVER_KEY"
_GRACE_SECONDS = 3


def listen(host: str, port: int, key: str | None) -> socket.socket:
    host = host.strip("[]")
    if key is None and not is_loopback(host):
        raise BotplanError(
            f"Other machines could reach {host or 'every address'}, so it needs a key. "
            f"Set {KEY_VARIABLE}, or give --key-file."
        )
    address = "127.0.0.1" if host.lower() == "localhost" else host
    try:
        return socket.create_server(
            (address, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise BotplanError(f"Port {port} is taken. Stop what uses it, or give another --port.") from error
        cause = os.strerror(error.errno) if error.errno and error.errno > 0 else "there is no such address"
        raise BotplanError(
            f"Cannot listen on {host}, port {port}: {cause}. Check --host and --port."
        ) from error


def base_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/v1" if ":" in host else f"http://{host}:{port}/v1"


class Server(uvicorn.Server):
    def __init__(
        self,
        completer: Completer,
        name: str,
        jobs: Jobs,
        key: str | None = None,
        embedder: Embedder | None = None,
    ) -> None:
        config = uvicorn.Config(
            make_app(completer, name, jobs, key, embedder),
            lifespan="off",
            ws="none",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        super().__init__(config)
        self._jobs = jobs

    def serve_on(self, listener: socket.socket) -> None:
        """Until Ctrl-C or `should_exit`. When it ends, no model is in use."""
        try:
            self.run([listener])
        finally:
            self._jobs.close()
            self._jobs.join()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        self._jobs.close()
        await super().shutdown(sockets)
