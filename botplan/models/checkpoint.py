"""Reading a Hugging Face checkpoint: its JSON files and its safetensors weights."""

import json
import math
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from botplan.core.errors import ModelError
from botplan.core.files import read_text

WEIGHTS = "model.safetensors"
SHARD_INDEX = "model.safetensors.index.json"
MAX_JSON_BYTES = 100_000_000
_CHUNK_VALUES = 1 << 20
_STORED_AS = {"F32": "<f4", "F16": "<f2", "BF16": "<u2"}


@dataclass(frozen=True)
class Tensor:
    name: str
    path: Path
    offset: int
    dtype: str
    shape: tuple[int, ...]

    def read(self, dtype: np.dtype[Any]) -> NDArray[Any]:
        """The values as `dtype`, converted piece by piece so that only the result is held whole."""
        values = np.empty(math.prod(self.shape), dtype)
        with self.path.open("rb") as file, np.errstate(over="raise"):
            file.seek(self.offset)
            for start in range(0, values.size, _CHUNK_VALUES):
                chunk = np.fromfile(file, _STORED_AS[self.dtype], min(_CHUNK_VALUES, values.size - start))
                if self.dtype == "BF16":
                    chunk = (chunk.astype(np.uint32) << 16).view(np.float32)
                try:
                    values[start : start + chunk.size] = chunk
                except FloatingPointError:
                    raise ModelError(f"{self.name} holds values too large for 16-bit floats") from None
        return values.reshape(self.shape)


def read_json(path: Path, required: bool = True) -> dict[str, Any]:
    if not path.exists():
        if required:
            raise ModelError(f"it has no {path.name}")
        return {}
    try:
        value = json.loads(read_text(path, MAX_JSON_BYTES))
    except (ValueError, RecursionError) as error:
        raise ModelError(f"{path.name} is not valid JSON ({error})") from error
    if not isinstance(value, dict):
        raise ModelError(f"{path.name} does not hold a JSON object")
    return value


def weight_files(folder: Path) -> list[str]:
    if not (folder / SHARD_INDEX).exists():
        return [WEIGHTS]
    names = sorted(set(read_json(folder / SHARD_INDEX)["weight_map"].values()))
    for name in names:
        if not name.endswith(".safetensors") or set(name) & set("/\\:\0"):
            raise ModelError(f"{SHARD_INDEX} names {name!r}, which is not a safetensors file beside it")
    return names


def read_tensors(folder: Path) -> list[Tensor]:
    return [tensor for name in weight_files(folder) for tensor in _read_header(folder / name)]


def _read_header(path: Path) -> list[Tensor]:
    with path.open("rb") as file:
        (length,) = struct.unpack("<Q", file.read(8).ljust(8, b"\xff"))
        if length > min(MAX_JSON_BYTES, path.stat().st_size - 8):
            raise ModelError(f"{path.name} is not a safetensors file")
        header = json.loads(file.read(length))
    header.pop("__metadata__", None)
    tensors = []
    for name, item in header.items():
        if item["dtype"] not in _STORED_AS:
            raise ModelError(f"{name} is stored as {item['dtype']}, and only F32, F16 and BF16 are read")
        start, end = item["data_offsets"]
        expected = math.prod(item["shape"]) * np.dtype(_STORED_AS[item["dtype"]]).itemsize
        if start < 0 or end - start != expected or 8 + length + end > path.stat().st_size:
            raise ModelError(f"{path.name} is cut short or damaged at {name}")
        tensors.append(Tensor(name, path, 8 + length + start, item["dtype"], tuple(item["shape"])))
    return tensors
