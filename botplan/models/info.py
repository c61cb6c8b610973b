"""What a GGUF file holds, read from its header alone. The gguf package takes seconds over a vocabulary."""

import hashlib
import json
import math
import mmap
import struct
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, TypeVar

from botplan.core.errors import BotplanError, ModelError
from botplan.core.files import write_atomically
from botplan.core.home import Home
from botplan.core.text import printable
from botplan.models.tuned import PROMPT_VERSION_KEY

DIGEST_FORMAT_VERSION = 1
MAX_ITEMS = 100_000  # tensors, and metadata keys
MAX_STRINGS = 5_000_000
_MOST_LAYERS = 512
_SCALARS = dict(zip((0, 1, 2, 3, 4, 5, 6, 7, 10, 11, 12), "BbHhIif?Qqd", strict=True))
_STRING, _ARRAY = 8, 9
_LENGTH = struct.Struct("<Q")

T = TypeVar("T")


@dataclass(frozen=True)
class ModelInfo:
    size: int
    architecture: str
    quantization: str  # as the file declares it; `bits_per_weight` is what its tensors really take
    parameters: int
    bits_per_weight: float
    context_length: int
    chat_template: str | None
    bos: str
    eos: str
    prompt_version: int = 0  # above 0 in a tuned planner
    layers: int = 0
    cache_bytes_per_token: int = 0  # of the KV cache, in 16 bits


def read_info(path: Path) -> ModelInfo:
    """Describe a GGUF file, or raise ModelError if it is something else or is cut short."""
    try:
        return _read_header(path, _stamp(path))
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
    except (struct.error, OverflowError) as error:
        raise ModelError(f"{path} is cut short or damaged within its header. Download it again.") from error
    except ValueError as error:
        raise ModelError(f"{path} {error}. Download it again.") from error


@lru_cache(maxsize=16)
def _read_header(path: Path, _version: tuple[int, ...]) -> ModelInfo:
    """Choosing, checking and loading a model each ask for it, and passing over a vocabulary is slow."""
    with path.open("rb") as file:
        _check_magic(file.read(8), path)
        with mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
            return _Header(data).describe()


def _stamp(path: Path) -> tuple[int, ...]:
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def file_sha256(path: Path, home: Home) -> str:
    """The file's SHA-256, remembered in the home's cache for as long as the file stays unchanged."""
    try:
        stamp = list(_stamp(path))
        record = home.cache / "digests" / f"{hashlib.sha256(bytes(path.resolve())).hexdigest()[:32]}.json"
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads(record.read_bytes())
            if saved["version"] == DIGEST_FORMAT_VERSION and saved["stamp"] == stamp:
                return str(saved["sha256"])
        with path.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}.") from error
    with suppress(BotplanError, OSError):  # a read-only home only costs time
        write_atomically(
            record, json.dumps({"version": DIGEST_FORMAT_VERSION, "stamp": stamp, "sha256": digest})
        )
    return digest


def _check_magic(start: bytes, path: Path) -> None:
    if start.startswith(b"version "):
        raise ModelError(f"{path} is a Git LFS pointer, not the model. Fetch the model with `git lfs pull`.")
    if len(start) < 8 or not start.startswith(b"GGUF"):
        kind = "a web page, not a" if start.lstrip().startswith(b"<") else "not a"
        raise ModelError(
            f"{path} is {kind if start else 'empty, not a'} GGUF file. Download the model again."
        )
    version = int.from_bytes(start[4:], "little")
    if version not in (2, 3):
        fix = "Upgrade botplan." if version > 3 else "Download a newer file."
        raise ModelError(f"{path} is in GGUF version {version}, and versions 2 and 3 are read. {fix}")


@dataclass(frozen=True)
class _Strings:
    """Where an array of strings lies."""

    offset: int
    count: int


class _Header:
    def __init__(self, data: mmap.mmap) -> None:
        self._data = data
        self._offset = 8
        self._strings_left = MAX_STRINGS

    def describe(self) -> ModelInfo:
        tensor_count, key_count = self._number("Q"), self._number("Q")
        if max(tensor_count, key_count) > MAX_ITEMS:
            raise ValueError(f"is damaged: it claims over {MAX_ITEMS:,} tensors or keys")
        keys = {self._string(): self._value() for _ in range(key_count)}
        tensors = [self._tensor() for _ in range(tensor_count)]
        alignment = max(1, _typed(keys, "general.alignment", 32))
        start = -(-self._offset // alignment) * alignment
        end = max((start + offset + size for offset, size, _ in tensors), default=0)
        if end > len(self._data):
            raise ValueError(f"is cut short: it has {len(self._data):,} of {end:,} bytes")
        parameters = sum(count for _, _, count in tensors)
        architecture = printable(_typed(keys, "general.architecture", ""))
        return ModelInfo(
            size=len(self._data),
            architecture=architecture,
            quantization=_file_type(_typed(keys, "general.file_type", -1)),
            parameters=parameters,
            bits_per_weight=8 * (len(self._data) - start) / parameters if parameters else 0.0,
            context_length=_typed(keys, f"{architecture}.context_length", 0),
            chat_template=_typed(keys, "tokenizer.chat_template", "") or None,
            bos=self._token(keys, "bos"),
            eos=self._token(keys, "eos"),
            prompt_version=_typed(keys, PROMPT_VERSION_KEY, 0),
            layers=_typed(keys, f"{architecture}.block_count", 0),
            cache_bytes_per_token=_cache_bytes_per_token(keys, architecture),
        )

    def _number(self, code: str) -> Any:
        (value,) = struct.unpack_from("<" + code, self._data, self._offset)
        self._offset += struct.calcsize("<" + code)
        return value

    def _string(self) -> str:
        length = self._number("Q")
        if self._offset + length > len(self._data) or length > MAX_STRINGS:
            raise OverflowError
        self._offset += length
        return self._data[self._offset - length : self._offset].decode(errors="replace")

    def _skip_strings(self, count: int) -> None:
        data, offset, unpack = self._data, self._offset, _LENGTH.unpack_from
        for _ in range(count):
            offset += 8 + unpack(data, offset)[0]
        self._offset = offset

    def _value(self) -> Any:
        kind = self._number("I")
        if kind == _STRING:
            return self._string()
        if kind != _ARRAY:
            return self._number(_scalar_code(kind))
        kind, count = self._number("I"), self._number("Q")
        if kind != _STRING:
            if count <= _MOST_LAYERS:  # may be a value for each layer
                return [self._number(_scalar_code(kind)) for _ in range(count)]
            self._offset += count * struct.calcsize("<" + _scalar_code(kind))
            return None
        self._strings_left -= count
        if self._strings_left < 0:
            raise ValueError(f"is damaged: it claims over {MAX_STRINGS:,} strings")
        strings = _Strings(self._offset, count)
        self._skip_strings(count)
        return strings

    def _tensor(self) -> tuple[int, int, int]:
        """Offset, bytes and number of weights."""
        from gguf import GGML_QUANT_SIZES

        self._skip_strings(1)
        dimensions = self._number("I")
        if dimensions > 4:
            raise ValueError("is damaged: a tensor has more than four dimensions")
        count = math.prod(self._number("Q") for _ in range(dimensions))
        # llama.cpp may know types that the gguf package does not; it then checks their size itself.
        block, block_bytes = GGML_QUANT_SIZES.get(self._number("I"), (1, 0))
        return self._number("Q"), count // block * block_bytes, count

    def _token(self, keys: dict[str, Any], role: str) -> str:
        tokens = _typed(keys, "tokenizer.ggml.tokens", _Strings(0, 0))
        index = _typed(keys, f"tokenizer.ggml.{role}_token_id", -1)
        if not 0 <= index < tokens.count:
            return ""
        self._offset = tokens.offset
        self._skip_strings(index)
        return self._string()


def _cache_bytes_per_token(keys: dict[str, Any], architecture: str) -> int:
    """Exact for plain attention. Layers that share a cache or keep a narrower one make it an upper bound."""

    def number(name: str, default: int = 0) -> int:
        return max(0, _typed(keys, f"{architecture}.{name}", default))

    heads = number("attention.head_count")
    each_layer: list[Any] = _typed(keys, f"{architecture}.attention.head_count_kv", [])
    attending = number("block_count") // (number("full_attention_interval") or 1)
    cached_heads = sum(count for count in each_layer if isinstance(count, int) and count > 0)
    cached_heads = cached_heads or attending * number("attention.head_count_kv", heads)
    width = number("embedding_length") // heads if heads else 0
    return (
        2 * cached_heads * (number("attention.key_length", width) + number("attention.value_length", width))
    )


def _scalar_code(kind: int) -> str:
    if kind not in _SCALARS:
        raise ValueError("is damaged: a metadata value has an unknown type")
    return _SCALARS[kind]


def _typed(keys: dict[str, Any], key: str, default: T) -> T:
    value = keys.get(key)
    return value if isinstance(value, type(default)) else default


def _file_type(number: int) -> str:
    from gguf import LlamaFileType

    names = {kind.value: kind.name for kind in LlamaFileType}
    return names.get(number, "unknown").removeprefix("MOSTLY_").removeprefix("ALL_").lower()
