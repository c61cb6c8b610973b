"""How `botplan run --file --workers N` scales, on a loopback server that takes a fixed time for a reply.

python benchmarks/workers.py [REQUESTS] [SECONDS]
"""

import json
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

WORKERS = (1, 2, 4, 8, 16)


class SlowServer(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self, delay: float) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.delay = delay
        self.spans: list[tuple[float, float]] = []


class Handler(BaseHTTPRequestHandler):
    server: SlowServer

    def do_GET(self) -> None:
        if self.path == "/v1/models":
            self.send({"data": [{"id": "slow"}]})
        else:
            self.send_error(404)

    def do_POST(self) -> None:
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        began = time.monotonic()
        time.sleep(self.server.delay)
        self.server.spans.append((began, time.monotonic()))
        message = {"role": "assistant", "content": body["messages"][-1]["content"]}
        self.send({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]})

    def send(self, value: object) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(value).encode())

    def log_message(self, *_: object) -> None:
        pass


def measure(server: SlowServer, requests: list[str], workers: int) -> float:
    """Seconds from the server's first request to its last reply, which leaves out Python's start."""
    server.spans.clear()
    with tempfile.TemporaryDirectory() as home:
        command = [sys.executable, "-m", "botplan", "run", "--file", "-", "--no-tools", "--home", home]
        command += ["--model", f"http://127.0.0.1:{server.server_port}/v1", "--workers", str(workers)]
        done = subprocess.run(command, input="\n".join(requests), capture_output=True, text=True, check=True)
    replies = [json.loads(line)["text"] for line in done.stdout.splitlines()]
    if not all(request in reply for request, reply in zip(requests, replies, strict=True)):
        sys.exit("The results are out of order.")
    return max(end for _, end in server.spans) - min(start for start, _ in server.spans)


def main(count: int = 64, delay: float = 0.5) -> None:
    server = SlowServer(delay)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    requests = [f"Repeat item {number} back." for number in range(count)]
    print("| Workers | Seconds | Requests a second | Slots busy |\n|---|---|---|---|")
    for workers in WORKERS:
        seconds = measure(server, requests, workers)
        busy = sum(end - start for start, end in server.spans) / (seconds * workers)
        print(f"| {workers} | {seconds:.1f} | {count / seconds:.1f} | {busy:.0%} |", flush=True)


if __name__ == "__main__":
    main(*(kind(given) for kind, given in zip((int, float), sys.argv[1:], strict=False)))
