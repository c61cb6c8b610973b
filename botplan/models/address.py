"""A model on a server, named as URL, URL#model or ollama:model."""

import os
import re
from dataclasses import dataclass, replace
from typing import TypeGuard
from urllib.parse import unquote, urlsplit

from botplan.core.errors import ModelError
from botplan.core.network import is_loopback

_DEFAULT_PORTS = {"http": 80, "https": 443}
_FORM = "Write it as http://HOST:PORT/v1, or as http://HOST:PORT/v1#MODEL."


def is_address(spec: object) -> TypeGuard[str]:
    return isinstance(spec, str) and re.match(r"\s*(https?://|ollama:)", spec, re.IGNORECASE) is not None


@dataclass(frozen=True)
class Address:
    origin: str
    path: str = ""
    model: str = ""

    @classmethod
    def parse(cls, text: str) -> "Address":
        """No message quotes the text, which may hold a key."""
        if text.strip().lower().startswith("ollama:"):
            return replace(_ollama_server(), model=text.partition(":")[2].strip())
        url, _, model = text.strip().partition("#")
        try:
            parts = urlsplit(url)
            host, port = parts.hostname, parts.port
        except ValueError:
            raise ModelError(f"The server's URL has a faulty host or port. {_FORM}") from None
        if parts.scheme not in _DEFAULT_PORTS or not host or " " in url or not url.isprintable():
            raise ModelError(f"The server's URL cannot be read. {_FORM}")
        if host in ("huggingface.co", "hf.co") or parts.path.lower().endswith(".gguf"):
            raise ModelError(
                "That URL is a model's page or file, not a server. For a model on Hugging Face, "
                "write hf:OWNER/REPO[:quantization]."
            )
        if "@" in parts.netloc or parts.query:
            raise ModelError(
                "A server's URL cannot hold a password or a query, since it is shown and stored. "
                "Put the key in BOTPLAN_API_KEY, and the bare URL in BOTPLAN_API_URL."
            )
        origin = f"{parts.scheme}://{f'[{host}]' if ':' in host else host}"
        if port not in (None, _DEFAULT_PORTS[parts.scheme]):
            origin += f":{port}"
        path = parts.path.rstrip("/").removesuffix("/chat/completions").removesuffix("/models")
        return cls(origin, path, unquote(model).strip())

    @property
    def url(self) -> str:
        return self.origin + self.path

    @property
    def server(self) -> str:
        """The same with and without /v1."""
        return self.url.removesuffix("/v1") if self.path else self.origin

    @property
    def is_loopback(self) -> bool:
        return is_loopback(urlsplit(self.origin).hostname)

    def __str__(self) -> str:
        return f"{self.url}#{self.model.replace('%', '%25')}" if self.model else self.url


def _ollama_server() -> Address:
    """From OLLAMA_HOST, in the forms that Ollama takes: HOST, HOST:PORT, :PORT or a URL."""
    written = os.environ.get("OLLAMA_HOST", "").strip("\"' ")
    scheme, _, rest = written.rpartition("://")
    place, slash, path = rest.partition("/")
    if place.count(":") > 1 and "[" not in place:
        place = f"[{place}]"
    if not scheme and not re.search(r":[^\]]*$", place):
        place += ":11434"
    # The variable also tells the server where to listen, which may be everywhere.
    place = re.sub(r"^(0\.0\.0\.0|\[::\]|)(?=:|$)", "127.0.0.1", place)
    try:
        return Address.parse(f"{scheme or 'http'}://{place}{slash}{path}")
    except ModelError as error:
        raise ModelError(f"OLLAMA_HOST is faulty. {error}") from None
