import hashlib
import json
import os
import struct
import subprocess
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs, unquote, urlsplit

import numpy as np
import pytest
from gguf.vocab import bytes_to_unicode

from botplan.core.home import Home
from botplan.models import transfer
from botplan.models.convert import convert
from botplan.models.resolve import resolve_model

TEMPLATE = (
    "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"
    "{% if add_generation_prompt %}<|im_start|>assistant\n{% endif %}"
)
PAGE_SIZE = 3


class Checkpoint:
    """A one-layer Llama with random weights, as the files of a repository."""

    def __init__(self):
        self.config = {
            "architectures": ["LlamaForCausalLM"],
            "hidden_size": 256,
            "intermediate_size": 256,
            "num_hidden_layers": 1,
            "num_attention_heads": 4,
            "num_key_value_heads": 2,
            "max_position_embeddings": 4096,
            "vocab_size": 264,
            "tie_word_embeddings": True,
        }
        vocabulary = [*bytes_to_unicode().values(), "hi"]
        self.tokenizer = {
            "model": {
                "type": "BPE",
                "vocab": {t: i for i, t in enumerate(vocabulary)},
                "merges": [["h", "i"]],
            },
            "pre_tokenizer": {"type": "ByteLevel", "add_prefix_space": False},
            "added_tokens": [
                {"id": 257, "content": "<|im_start|>", "special": True},
                {"id": 258, "content": "<|im_end|>", "special": True},
            ],
        }
        self.settings = {"bos_token": "<|im_start|>", "eos_token": "<|im_end|>", "chat_template": TEMPLATE}
        square = ("self_attn.q_proj", "self_attn.o_proj", "mlp.gate_proj", "mlp.up_proj", "mlp.down_proj")
        layer = dict.fromkeys(square, (256, 256))
        layer |= dict.fromkeys(("self_attn.k_proj", "self_attn.v_proj"), (128, 256))
        layer |= dict.fromkeys(("input_layernorm", "post_attention_layernorm"), (256,))
        shapes = {f"layers.0.{name}": shape for name, shape in layer.items()}
        shapes |= {"embed_tokens": (264, 256), "norm": (256,)}
        random = np.random.default_rng(0)
        self.weights = {
            f"model.{name}.weight": random.normal(len(shape) == 1, 0.1, shape).astype(np.float32)
            for name, shape in shapes.items()
        }

    def files(self, shards=1, dtype="F32"):
        documents = {
            "config.json": self.config,
            "tokenizer.json": self.tokenizer,
            "tokenizer_config.json": self.settings,
        }
        names = [f"model-{n}.safetensors" for n in range(shards)] if shards > 1 else ["model.safetensors"]
        places = {key: names[index % shards] for index, key in enumerate(self.weights)}
        if shards > 1:
            documents["model.safetensors.index.json"] = {"weight_map": places}
        files = {name: json.dumps(document).encode() for name, document in documents.items()}
        return files | {n: self._pack([key for key in places if places[key] == n], dtype) for n in names}

    def _pack(self, keys, dtype):
        header, body = {"__metadata__": {"format": "pt"}}, b""
        for key in keys:
            values = self.weights[key]
            stored = {"F16": values.astype("<f2"), "BF16": (values.view("<u4") >> 16).astype("<u2")}
            data = stored.get(dtype, values).tobytes()
            offsets = [len(body), len(body) + len(data)]
            header[key] = {"dtype": dtype, "shape": values.shape, "data_offsets": offsets}
            body += data
        encoded = json.dumps(header).encode()
        return struct.pack("<Q", len(encoded)) + encoded + body


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        hub, url = self.server, urlsplit(self.path)
        parts = unquote(url.path).removeprefix("/api/models").split("/", 5)
        repo = "/".join(parts[1:3])
        hub.requests.append((url.path, dict(self.headers)))
        if hub.failures:
            self.answer(hub.failures.pop(0), b"<html>Busy</html>", hub.failure_headers)
        elif repo not in hub.repos:
            self.answer(403, b"")
        elif parts[3] == "tree" and hub.listing_status:
            self.answer(hub.listing_status, b"")
        elif parts[3] == "tree":
            self.list_files(hub.repos[repo], int(parse_qs(url.query).get("cursor", [0])[0]))
        elif hub.redirect:
            self.answer(302, b"", {"Location": hub.redirect + self.path})
        else:
            self.send_file(hub.tamper(hub.repos[repo][parts[5]]))

    def do_HEAD(self):
        """As the hub does it: a large file's facts come with the redirect to its storage."""
        _, owner, name, _, _, path = unquote(urlsplit(self.path).path).split("/", 5)
        data = self.server.repos.get(f"{owner}/{name}", {}).get(path)
        if data is None:
            self.answer(404, b"")
        elif len(data) > 50_000:
            facts = {"X-Linked-Size": len(data), "X-Linked-ETag": f'"{hashlib.sha256(data).hexdigest()}"'}
            self.answer(302, b"", facts | {"Location": "/storage"})
        elif "?" not in self.path:
            self.answer(307, b"moved", {"Location": f"{self.path}?cached"}, limit=0)
        else:
            self.answer(200, data, {"ETag": f'"{"0" * 40}"'}, limit=0)

    def list_files(self, files, cursor):
        listing = [{"type": "directory", "path": "onnx"}]
        for path, data in list(files.items())[cursor : cursor + PAGE_SIZE]:
            blob = hashlib.sha1(b"blob %d\0" % len(data) + data).hexdigest()
            large = {"lfs": {"oid": hashlib.sha256(data).hexdigest()}} if len(data) > 50_000 else {}
            listing.append({"type": "file", "path": path, "size": len(data), "oid": blob} | large)
        link = f'<{self.server.url}{urlsplit(self.path).path}?cursor={cursor + PAGE_SIZE}>; rel="next"'
        self.answer(
            200, json.dumps(listing).encode(), {"Link": link} if cursor + PAGE_SIZE < len(files) else {}
        )

    def send_file(self, data):
        hub = self.server
        start = int(self.headers.get("range", "bytes=0-")[6:-1]) if hub.ranges else 0
        self.answer(206 if start else 200, data[start:], limit=hub.cuts.pop(0) if hub.cuts else None)

    def answer(self, status, body, headers=(), limit=None):
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body[:limit])

    def log_message(self, *arguments):
        pass


class LoopbackHub(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.repos, self.requests = {}, []
        self.failures = []  # statuses for the next requests
        self.failure_headers, self.listing_status = {}, None
        self.cuts = []  # the next downloads break off after so many bytes
        self.ranges, self.redirect, self.tamper = True, None, bytes

    def downloads(self, name):
        """The Range header of each request for the file."""
        return [headers.get("range") for path, headers in self.requests if path.endswith(name)]


@contextmanager
def running_hub():
    with LoopbackHub() as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def hub(monkeypatch):
    with running_hub() as server:
        monkeypatch.setenv("HF_ENDPOINT", server.url)
        monkeypatch.setenv("HF_TOKEN", "hf_secret")
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        monkeypatch.delenv("HF_HUB_OFFLINE", raising=False)
        monkeypatch.setattr(transfer, "FIRST_PAUSE_SECONDS", 0)
        yield server


@pytest.fixture
def python_with(tmp_path):
    """Run Python with a module of this source in the place of llama_cpp, and a cache of its own."""

    def run(source, *arguments):
        module = tmp_path / "llama_cpp.py"
        if not module.exists() or module.read_text() != source:
            module.write_text(source)
        variables = {
            "PYTHONPATH": os.pathsep.join([str(tmp_path), str(Path(__file__).parents[2])]),
            "XDG_CACHE_HOME": str(tmp_path / "cache"),
        }
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)

    return run


@pytest.fixture
def second_host():
    with running_hub() as server:
        yield server


@pytest.fixture
def checkpoint():
    return Checkpoint()


@pytest.fixture(scope="session")
def converted(tmp_path_factory):
    """Convert a repository's files, and return the GGUF file's path."""

    def run(files):
        folder = tmp_path_factory.mktemp("checkpoint")
        for name, data in files.items():
            (folder / name).write_bytes(data)
        convert(folder, folder / "model.gguf", "tiny", lambda share: None)
        return folder / "model.gguf"

    return run


@pytest.fixture(scope="session")
def gguf_bytes(converted):
    return converted(Checkpoint().files()).read_bytes()


@pytest.fixture
def place(home, gguf_bytes):
    """Put a file into the home's models folder."""

    def write(name, data=gguf_bytes):
        (home / "models").mkdir(exist_ok=True)
        (home / "models" / name).write_bytes(data)
        return home / "models" / name

    return write


@pytest.fixture
def resolve(home, hub):
    return lambda spec: resolve_model(spec, Home(home))
