"""The answer to an embeddings request."""

import base64
import threading
from typing import Annotated, Any, Literal

import numpy as np
from pydantic import Field, field_validator

from botplan.core.errors import CancelledError
from botplan.search.embedding import Embedder, Floats
from botplan.server.errors import ApiError
from botplan.server.request import Part, Text, read_body, validated

MAX_INPUTS = 2048
MAX_CHARACTERS = 1_000_000
_PIECE = 1000  # characters; about what a small embedder reads before it cuts a text off
_BATCH = 32


class EmbeddingRequest(Part):
    input: list[Annotated[Text, Field(min_length=1)]] = Field(min_length=1, max_length=MAX_INPUTS)
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = None

    @field_validator("input", mode="before")
    @classmethod
    def _as_texts(cls, value: Any) -> Any:
        texts = value if isinstance(value, list) else [value]
        if not all(isinstance(text, str) for text in texts):
            raise ValueError("send text, not token ids. In LangChain, set check_embedding_ctx_length=False")
        if sum(map(len, texts)) > MAX_CHARACTERS:
            raise ValueError(f"it has over {MAX_CHARACTERS:,} characters. Send fewer texts at a time")
        return texts


def embeddings(embedder: Embedder | None, body: bytes, cancel: threading.Event) -> dict[str, Any]:
    request = validated(EmbeddingRequest, read_body(body, {}))
    if embedder is None:
        raise ApiError("This server has no embedder. See `embedder` in botplan.toml.", status=501)
    pieces = [_pieces(text) for text in request.input]
    flat, rows = [piece for own in pieces for piece in own], []
    for start in range(0, len(flat), _BATCH):
        if cancel.is_set():
            raise CancelledError
        if (batch := embedder.embed(flat[start : start + _BATCH])) is None:
            why = f"The embedder {embedder.name} cannot be loaded. The server's own output has the cause."
            raise ApiError(why, status=501)
        if request.dimensions not in (None, size := batch.shape[1]):
            raise ApiError(f"{embedder.name} gives {size} dimensions.", "dimensions", "invalid_value")
        rows += list(batch)
    unread = iter(rows)
    means = (np.average([next(unread) for _ in own], 0, [*map(len, own)]) for own in pieces)
    data = [
        {"object": "embedding", "index": index, "embedding": _encoded(mean, request.encoding_format)}
        for index, mean in enumerate(means)
    ]
    tokens = sum(len(text) // 4 + 1 for text in request.input)  # an estimate
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return {"object": "list", "data": data, "model": embedder.name, "usage": usage}


def _pieces(text: str) -> list[str]:
    """Cut at spaces, where the text has any."""
    pieces, start = [], 0
    while len(text) - start > _PIECE:
        end = text.rfind(" ", start + _PIECE // 2, start + _PIECE) + 1 or start + _PIECE
        pieces.append(text[start:end])
        start = end
    return [*pieces, text[start:]]


def _encoded(vector: Floats, encoding: str) -> Any:
    unit = (vector / (np.linalg.norm(vector) or 1)).astype("<f4")
    return base64.b64encode(unit.tobytes()).decode() if encoding == "base64" else unit.tolist()
