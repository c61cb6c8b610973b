import json
import threading
from collections import deque
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest

from botplan.tools.openapi import openapi_tools


class Site:
    """A loopback server that records requests, and gives queued replies, then files, then `{}`."""

    def __init__(self):
        self.requests, self.replies, self.files = [], deque(), {}
        self.released = threading.Event()
        site = self

        class Handler(BaseHTTPRequestHandler):
            def respond(self):
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                site.requests.append(
                    SimpleNamespace(method=self.command, target=self.path, headers=self.headers, body=body)
                )
                default = (200, site.files.get(self.path, {}), {})
                status, content, headers = site.replies.popleft() if site.replies else default
                if status is None:
                    site.released.wait(10)
                    return
                if status == "trickle":
                    with suppress(OSError):
                        self.wfile.write(content)
                        while not site.released.wait(0.02):
                            self.wfile.write(b"x")
                    return
                content = content if isinstance(content, bytes) else json.dumps(content).encode()
                self.send_response(status)
                for name, value in {"Content-Type": "application/json", **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                with suppress(OSError):
                    self.wfile.write(content)

            do_GET = do_POST = do_PUT = do_DELETE = do_PATCH = respond

            def log_message(self, *args):
                pass

        self.server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server.server_port}"
        threading.Thread(target=self.server.serve_forever, args=(0.01,), daemon=True).start()

    def reply(self, status, content=b"", **headers):
        self.replies.append((status, content, {k.replace("_", "-"): v for k, v in headers.items()}))

    def close(self):
        self.released.set()
        self.server.shutdown()
        self.server.server_close()

    @property
    def last(self):
        return self.requests[-1]


@pytest.fixture
def site():
    server = Site()
    yield server
    server.close()


@pytest.fixture
def elsewhere():
    server = Site()
    yield server
    server.close()


@pytest.fixture
def load(site, tmp_path):
    """Tools by name, from a spec's paths. They can reach only `site`."""

    def load(paths, spec=None, **options):
        path = tmp_path / "spec.json"
        version = {} if "swagger" in (spec or {}) else {"openapi": "3.0.3"}
        path.write_text(json.dumps({**version, "paths": paths, **(spec or {})}))
        return {tool.name: tool for tool in openapi_tools(path, **{"base_url": site.url} | options)}

    return load


@pytest.fixture
def one(load):
    """The tool for one operation."""

    def one(label, spec=None, options=None, **operation):
        method, path = label.lower().split()
        (tool,) = load({path: {method: operation}}, spec, **options or {}).values()
        return tool

    return one
