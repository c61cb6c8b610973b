"""Vectors on disk: one bit a dimension to scan, and one byte a dimension to rescore the best.

A vector is filed under the digest of its text, so a passage that moves is not embedded again. The files
only grow, and the manifest says how many of their rows count.
"""

import json
import os
import secrets
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from botplan.core.files import write_atomically
from botplan.search.embedding import Floats

Keys = NDArray[np.int64]
Rows = tuple[NDArray[Any], ...]  # keys, bits, bytes

_SHORTLIST = 500
_BLOCK = 16_384  # rows: a block's work stays in the processor's cache


@dataclass(frozen=True)
class Manifest:
    model: str
    dimensions: int
    count: int
    prefix: str  # of the files' names


class VectorStore:
    """The store as it was when this was made. Damage is a ValueError or an OSError."""

    def __init__(self, folder: Path, empty: bool = False) -> None:
        self._folder = folder
        self._manifest_path = folder / "manifest.json"
        self.manifest: Manifest | None = None
        self._rows: Rows = ()
        if not empty and self._manifest_path.exists():
            try:
                self._open()
            except FileNotFoundError:  # a writer has just replaced the files
                self._open()

    def _open(self) -> None:
        try:
            self.manifest = manifest = Manifest(**json.loads(self._manifest_path.read_bytes()))
            self._rows = tuple(
                np.asarray(np.memmap(path, kind, "r", shape=(manifest.count, width)))
                for path, kind, width in self._files(manifest)
                if manifest.count
            )
        except TypeError as error:
            raise ValueError(f"{self._manifest_path} is not a manifest") from error

    def refreshed(self) -> "VectorStore":
        """Itself if nothing has changed, since mapping the files anew costs more than a search."""
        with suppress(OSError, ValueError):
            if self.manifest and json.loads(self._manifest_path.read_bytes()) == asdict(self.manifest):
                return self
        return VectorStore(self._folder)

    def _files(self, manifest: Manifest) -> list[tuple[Path, np.dtype[Any], int]]:
        parts = ("keys", "<i8", 1), ("bits", "<u8", -(-manifest.dimensions // 64))
        return [
            (self._folder / f"{manifest.prefix}.{suffix}", np.dtype(kind), width)
            for suffix, kind, width in (*parts, ("int8", "i1", manifest.dimensions))
        ]

    @property
    def keys(self) -> Keys:
        return self._rows[0][:, 0] if self._rows else np.empty(0, np.int64)

    def nearest(self, query: Floats, count: int) -> list[tuple[int, float]]:
        """The keys of the nearest vectors, with their cosines."""
        if not self._rows:
            return []
        rows = self._shortlist(_bits(query[None]), max(_SHORTLIST, 10 * count))
        vectors = self._rows[2][rows].astype(np.float32)
        cosines = np.einsum("ij,j->i", vectors, query) / np.maximum(np.linalg.norm(vectors, axis=1), 1)
        return [(int(self.keys[rows[i]]), float(cosines[i])) for i in np.argsort(-cosines)[:count]]

    def _shortlist(self, query_bits: NDArray[np.uint64], size: int) -> NDArray[np.intp]:
        bits = self._rows[1]
        if len(bits) <= size:
            return np.arange(len(bits))
        tiled = np.tile(query_bits, (min(_BLOCK, len(bits)), 1))  # much faster than broadcasting short rows
        distances = np.zeros(len(bits), np.uint16)
        for start in range(0, len(bits), _BLOCK):
            block = bits[start : start + _BLOCK]
            for column in np.bitwise_count(block ^ tiled[: len(block)]).T:
                distances[start : start + _BLOCK] += column
        return np.sort(np.argpartition(distances, size)[:size])

    def append(self, model: str, keys: Keys, vectors: Floats) -> None:
        manifest = self.manifest or Manifest(model, vectors.shape[1], 0, secrets.token_hex(4))
        # Rescoring is by cosine, so each vector can use the whole range and none needs calibrating.
        scales = 127 / np.maximum(np.abs(vectors).max(axis=1, keepdims=True), 1e-9)
        self._write(manifest, [(keys, _bits(vectors), np.rint(vectors * scales))])

    def keep_only(self, keys: Keys) -> None:
        wanted = np.isin(self.keys, keys)
        if self.manifest and not wanted.all():
            blocks = (
                tuple(part[start : start + _BLOCK][wanted[start : start + _BLOCK]] for part in self._rows)
                for start in range(0, len(wanted), _BLOCK)
            )
            self._write(replace(self.manifest, count=0, prefix=secrets.token_hex(4)), blocks)

    def _write(self, manifest: Manifest, blocks: Iterable[Rows]) -> None:
        self._folder.mkdir(exist_ok=True)
        files, count = self._files(manifest), manifest.count
        for block in blocks:
            for (path, kind, width), part in zip(files, block, strict=True):
                path.touch()
                with path.open("rb+") as file:
                    file.seek(count * width * kind.itemsize)  # over whatever a killed writer left
                    file.write(part.astype(kind).tobytes())
                    file.flush()
                    os.fsync(file.fileno())
            count += len(block[0])
        write_atomically(self._manifest_path, json.dumps(asdict(replace(manifest, count=count))))
        self._open()
        for path in set(self._folder.iterdir()) - {self._manifest_path, *(path for path, _, _ in files)}:
            with suppress(OSError):  # Windows keeps a file that a reader has mapped
                path.unlink()


def _bits(vectors: Floats) -> NDArray[np.uint64]:
    packed = np.packbits(vectors > 0, axis=1)
    return np.pad(packed, ((0, 0), (0, -packed.shape[1] % 8))).view("<u8")
