import os
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from botplan.models import transfer
from botplan.search.web import pacing


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        self.server.requests.append(self)
        route = self.server.routes.get(self.path.partition("?")[0])
        with suppress(OSError):
            route(self) if route else self.reply(b"", 404)

    do_POST = do_CONNECT = do_GET

    def reply(self, body, status=200, **headers):
        body = body.encode() if isinstance(body, str) else body
        self.send_response(status)
        for name, value in ({"content_type": "text/html", "content_length": len(body)} | headers).items():
            if value is not None:
                self.send_header(name.replace("_", "-"), str(value))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Site(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.routes, self.requests = {}, []
        self.url = f"http://127.0.0.1:{self.server_port}"

    def add(self, path, body, status=200, **headers):
        self.routes[path] = lambda request: request.reply(body, status, **headers)
        return self.url + path

    def count(self, path):
        return sum(request.path.partition("?")[0] == path for request in self.requests)


@pytest.fixture(autouse=True)
def site(monkeypatch):
    """A loopback server, and the only thing that Python's sockets can reach, whatever the code tries."""
    server = Site()
    connect = socket.socket.connect

    def connect_to_site(self, address):
        assert address[:2] == server.server_address, f"tried to reach {address}"
        connect(self, address)

    def look_up(host, port, *_, **__):
        server.looked_up.append(host)
        if host not in ("127.0.0.1", "site.test"):
            raise socket.gaierror("unknown host")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port))]

    server.looked_up = []
    monkeypatch.setattr(socket.socket, "connect", connect_to_site)
    monkeypatch.setattr(socket, "getaddrinfo", look_up)
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)
    monkeypatch.setattr(pacing, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0)
    threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
    yield server
    server.shutdown()
    server.server_close()
