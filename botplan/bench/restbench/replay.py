"""A loopback server that answers each operation with the spec's own example."""

import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any
from urllib.parse import parse_qs, unquote, urlsplit

from botplan.core.text import to_json
from botplan.tools.openapi.operations import PLACEHOLDER, Operation, Parameter


class Replay:
    """`log` has an entry for each call: its operation, or None if it was refused."""

    def __init__(self, operations: Iterable[Operation]) -> None:
        # So that /movie/popular is not read as /movie/{movie_id}.
        self._operations = sorted(operations, key=lambda operation: operation.path.count("{"))
        self.log: list[str | None] = []

    def answer(self, method: str, target: str) -> tuple[int, Any]:
        address = urlsplit(target)
        status, fault = 404, "There is no such resource."
        for operation in self._operations:
            literals = map(re.escape, PLACEHOLDER.split(operation.path)[::2])
            if operation.method == method and (match := re.fullmatch("([^/]+)".join(literals), address.path)):
                values = {name: given[0] for name, given in parse_qs(address.query).items()}
                values |= zip(PLACEHOLDER.findall(operation.path), map(unquote, match.groups()), strict=True)
                faulty = [p.name for p in operation.parameters() if not _accepts(p, values.get(p.name))]
                if not faulty:
                    self.log.append(operation.label)
                    return 200, operation.example()
                status, fault = 400, f"Missing or invalid: {', '.join(faulty)}."
                break
        self.log.append(None)
        return status, {"message": fault}

    @contextmanager
    def serving(self) -> Iterator[str]:
        """Yields the address."""
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, data = answer(self.command, self.path)
                content = to_json(data).encode()
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(content)))
                self.end_headers()
                self.wfile.write(content)

            def log_message(self, format: str, *args: Any) -> None:
                pass

        with HTTPServer(("127.0.0.1", 0), Handler) as server:
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            try:
                yield f"http://127.0.0.1:{server.server_port}"
            finally:
                server.shutdown()


def _accepts(parameter: Parameter, value: str | None) -> bool:
    """Only the form of required values is checked: the examples do not fit together, so any id will do."""
    if not parameter.required:
        return True
    if value is None:
        return False
    if "enum" in parameter.schema:
        return value in map(str, parameter.schema["enum"])
    return parameter.schema.get("type") != "integer" or value.isdigit()
