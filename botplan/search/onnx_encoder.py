"""The default embedding model, with 8-bit weights on ONNX Runtime, which needs no torch."""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
REVISION = "751bff37182d3f1213fa05d7196b954e230abad9"
FILES = ("tokenizer.json", "onnx/model_quantized.onnx")
_MOST_TOKENS = 256  # as in sentence-transformers, so that the vectors of both can share an index


class OnnxEncoder:
    """Has the two methods of a SentenceTransformer that botplan calls."""

    def __init__(self, tokenizer: Path, weights: Path, threads: int | None) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # else the import starts reporting to Microsoft
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()  # for older Windows builds, which ignore the variable
        self._tokenizer = Tokenizer.from_file(str(tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MOST_TOKENS)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = threads or 0
        options.add_session_config_entry(
            "session.intra_op.allow_spinning", "0"
        )  # the planner needs the cores
        self._session = onnxruntime.InferenceSession(weights, options, providers=["CPUExecutionProvider"])

    def encode_document(self, texts: Sequence[str], **_: object) -> NDArray[np.float32]:
        """One text at a time: a batch is quantized as a whole, so its texts would change each other."""
        return np.array([self._encode(text) for text in texts], np.float32)

    encode_query = encode_document

    def _encode(self, text: str) -> NDArray[np.float32]:
        ids = np.array([self._tokenizer.encode(text).ids], np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return np.asarray(mean / np.linalg.norm(mean), np.float32)
