"""Turning passages and queries into vectors."""

import threading
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from botplan.core.settings import Settings
from botplan.search.language import may_be_english
from botplan.search.pretrained import ONNX, chosen_model, load_pretrained

DEFAULT_EMBEDDER = "sentence-transformers/all-MiniLM-L6-v2"
_BATCH_SIZE = 8
_IN_USE = threading.Lock()  # a tokenizer cannot serve two threads

Floats = NDArray[np.float32]


@dataclass(frozen=True)
class Embedder:
    name: str
    settings: Settings

    def suits(self, text: str) -> bool:
        return self.name != DEFAULT_EMBEDDER or may_be_english(text)

    def loads(self) -> bool:
        return self._model() is not None

    def _model(self) -> Any:
        """A model that the settings name is run by sentence-transformers, even the default one."""
        is_light = self.name == DEFAULT_EMBEDDER and not self.settings.embedder.strip()
        return load_pretrained(ONNX if is_light else "SentenceTransformer", self.name, self.settings)

    def embed(self, texts: Sequence[str], as_query: bool = False) -> Floats | None:
        """A unit vector for each text, or None if the model cannot be loaded."""
        model = self._model()
        if model is None:
            return None
        encode = model.encode_query if as_query else model.encode_document
        with _IN_USE:
            vectors = encode(
                list(texts), batch_size=_BATCH_SIZE, normalize_embeddings=True, show_progress_bar=False
            )
        return np.asarray(vectors, np.float32)


def load_embedder(settings: Settings) -> Embedder | None:
    """Cheap: the model itself loads on first use."""
    name = (
        chosen_model(settings.embedder, DEFAULT_EMBEDDER) if settings.embedder.strip() else DEFAULT_EMBEDDER
    )
    return Embedder(name, settings) if name else None
