"""A loopback server that speaks chat completions and does what a test tells it to."""

import json
import threading
from collections import deque
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WAIT = object()  # as a chunk: send no more until the client leaves


@dataclass
class Raw:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


@dataclass
class Stream:
    chunks: list


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def says(text, finish="stop", usage=None, **fields):
    """Three characters at a time, so that every marker is split."""
    pieces = [delta(content=text[start : start + 3]) for start in range(0, len(text), 3)]
    counts = [{"choices": [], "usage": usage}] if usage else []
    return Stream(
        [delta(role="assistant", content=None, **fields), *pieces, delta(finish), *counts, "[DONE]"]
    )


def error(status, message, headers=None, **fields):
    return Raw({"error": {"message": message, **fields}}, status, headers or {})


class ChatServer(ThreadingHTTPServer):
    """Replies come from `script`, then from `respond(body)`. A string is what the model says."""

    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self.pages = {}
        self.serve_models({"id": "tiny"})
        self.script = deque()
        self.respond = lambda body: error(418, "the script has ended")
        self.bodies, self.keys, self.paths = [], [], []
        self.waiting, self.abandoned = threading.Event(), threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def serve_models(self, *models, path="/v1"):
        self.pages = {f"{path}/models": Raw({"data": list(models)})}

    def play(self, *replies):
        self.script.extend(replies)

    def last_text(self, request=-1):
        return self.bodies[request]["messages"][-1]["content"]

    def stop(self):
        self.shutdown()
        self.server_close()

    def handle_error(self, request, client_address):
        pass  # clients leave in mid-reply


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        self._send(self.server.pages.get(self.path) or error(404, "no such page"))

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.paths.append(self.path)
        if self.path in server.pages:
            return self._send(server.pages[self.path])
        server.bodies.append(body)
        server.keys.append(self.headers.get("Authorization", "").removeprefix("Bearer "))
        reply = server.script.popleft() if server.script else server.respond(body)
        return self._send(says(reply) if isinstance(reply, str) else reply)

    def _send(self, reply):
        if reply is WAIT:
            return self._wait()
        if isinstance(reply, Raw):
            self.send_response(reply.status)
            for name, value in reply.headers.items():
                self.send_header(name, value)
            self.end_headers()
            return self.wfile.write(_encoded(reply.body))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for chunk in reply.chunks:
            if chunk is WAIT:
                return self._wait()
            self.wfile.write(chunk if isinstance(chunk, bytes) else b"data: " + _encoded(chunk) + b"\r\n\r\n")
        return None

    def _wait(self):
        self.server.waiting.set()
        try:
            self.rfile.read(1)
        finally:
            self.server.abandoned.set()

    def log_message(self, *arguments):
        pass


def _encoded(body):
    return (body if isinstance(body, str) else json.dumps(body, ensure_ascii=False)).encode()
