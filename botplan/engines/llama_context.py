"""The calls into llama.cpp: one model, one context, one live sequence."""

import ctypes
import os
import time
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from botplan.core.errors import EngineError, ModelError
from botplan.engines.fitting import check_memory, choose_context_size, gpu_layer_counts
from botplan.models.info import ModelInfo, read_info
from botplan.models.memory import read_memory, release_mapped
from botplan.models.native import import_llama_cpp, take_native_errors, verdict_in_force
from botplan.models.probe import computes, model_options
from botplan.models.progress import StderrProgress
from botplan.models.tuned import PROMPT_VERSION_KEY

Logits = NDArray[np.float32]
State = NDArray[np.uint8]

_LIVE, _TRANSFER = 0, 1  # the second sequence only carries ranges of state in and out
_CPU_BATCH, _GPU_BATCH = 64, 512  # a batch is also the longest wait for a cancellation


def default_threads() -> int:
    """One for each physical core that this process may use: more only fight over the same units."""
    import psutil

    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(usable, psutil.cpu_count(logical=False) or usable, 16))


class LlamaContext:
    def __init__(self, path: Path, context_size: int, threads: int, gpu_layers: int) -> None:
        """A `context_size` of 0 is chosen from the model and the free memory."""
        self._llama = llama = import_llama_cpp()
        self.native_seconds = 0.0
        info, memory = read_info(path), read_memory()
        wanted = context_size or choose_context_size(info, memory)
        self.size: int = min(wanted, info.context_length or wanted)
        self._threads = threads or default_threads()

        has_gpu = gpu_layers != 0 and verdict_in_force().gpu and llama.llama_supports_gpu_offload()
        layers = self._open_on_gpu(path, info, gpu_layers) if has_gpu else 0
        if not layers:
            if notice := check_memory(path.name, info, self.size, memory):
                StderrProgress().note(notice)
            self._open(path, 0)
        if has_gpu and layers != gpu_layers:
            place = f"only {layers} of its {info.layers} layers run there" if layers else "it runs on the CPU"
            StderrProgress().note(
                f"{path.name} does not fit the GPU, so {place}. "
                "A smaller model or context_size would be faster."
            )

        self._memory = llama.llama_get_memory(self._context)
        self._batch = llama.llama_batch_init(self.batch_size, 0, 1)
        self._vocabulary_size = llama.llama_vocab_n_tokens(llama.llama_model_get_vocab(self.model))
        self.close = weakref.finalize(self, _free, llama, self._batch, self._context, self.model)

        file, options = path.stat(), self._context_options(layers)
        self.identity = f"{path.resolve()}|{file.st_size}|{file.st_mtime_ns}|{llama.__version__}|" + (
            f"{layers}|{options.flash_attn_type}|{options.type_k}|{options.type_v}"
        )

    def _open_on_gpu(self, path: Path, info: ModelInfo, wanted: int) -> int:
        """The number of layers with which the model opened; 0 if it did not."""
        for layers in gpu_layer_counts(wanted, info):
            try:
                self._open(path, layers)
            except ModelError:
                continue
            # Metal allocates more than it has, and owns up only at the batch after the one that failed.
            if computes(self._llama, self._context, (1, 1)):
                return layers
            self._llama.llama_free(self._context)
            self._llama.llama_model_free(self.model)
        return 0

    def _open(self, path: Path, gpu_layers: int) -> None:
        llama = self._llama
        take_native_errors()
        options = model_options(llama, gpu_layers, verdict_in_force().repack)
        self.model = llama.llama_model_load_from_file(os.fsencode(path), options)
        if not self.model:
            raise ModelError(
                f"llama.cpp cannot load {path} ({take_native_errors() or 'no reason'}). Fetch it again, "
                "choose a smaller model, or for a new architecture upgrade llama-cpp-python."
            )
        if not gpu_layers:
            release_mapped(path)
        self.rewindable: bool = not (
            llama.llama_model_is_recurrent(self.model)
            or llama.llama_model_is_hybrid(self.model)
            or llama.llama_model_n_swa(self.model) > 0
        )
        self.batch_size = _GPU_BATCH if gpu_layers else _CPU_BATCH
        self._context = llama.llama_init_from_model(self.model, self._context_options(gpu_layers))
        if not self._context:
            llama.llama_model_free(self.model)
            raise ModelError(f"There is no memory for a context of {self.size} tokens. Lower context_size.")

    def _context_options(self, gpu_layers: int) -> Any:
        options = self._llama.llama_context_default_params()
        options.n_ctx = self.size
        options.n_batch = options.n_ubatch = self.batch_size
        options.n_seq_max = 2 if self.rewindable else 1
        options.kv_unified = True
        if not gpu_layers:  # on a CPU it nearly halves the speed of short batches after a long prefix
            options.flash_attn_type = self._llama.LLAMA_FLASH_ATTN_TYPE_DISABLED
        options.n_threads = options.n_threads_batch = self._threads
        return options

    @property
    def chat_template(self) -> str | None:
        template = self._llama.llama_model_chat_template(self.model, None)
        return template.decode(errors="replace") if template else None

    @property
    def prompt_version(self) -> int:
        """Of the planner's prompt that the model was tuned for; 0 if it was not."""
        value = ctypes.create_string_buffer(16)
        self._llama.llama_model_meta_val_str(self.model, PROMPT_VERSION_KEY.encode(), value, len(value))
        return int(value.value) if value.value.isdigit() else 0

    def length(self) -> int:
        return int(self._llama.llama_memory_seq_pos_max(self._memory, _LIVE)) + 1

    def decode(self, tokens: Sequence[int], position: int, want_logits: bool) -> Logits | None:
        batch = self._batch
        batch.n_tokens = len(tokens)
        for index, token in enumerate(tokens):
            batch.token[index] = token
            batch.pos[index] = position + index
            batch.n_seq_id[index] = 1
            batch.seq_id[index][0] = _LIVE
            batch.logits[index] = False
        batch.logits[len(tokens) - 1] = want_logits
        with self._timed():
            status = self._llama.llama_decode(self._context, batch)
            if status != 0:
                raise EngineError(f"llama.cpp failed to decode (status {status}). Is memory short?")
            if not want_logits:
                return None
            pointer = self._llama.llama_get_logits_ith(self._context, -1)
        return np.ctypeslib.as_array(pointer, (self._vocabulary_size,)).copy()

    def truncate(self, length: int) -> bool:
        """Forget everything from `length` on. False if the model's state cannot go back there."""
        if length and not self.rewindable:
            return False
        return bool(self._llama.llama_memory_seq_rm(self._memory, _LIVE, length or -1, -1))

    def export_state(self, start: int, end: int) -> State:
        """The state of a range of positions, which must be all of them where there is no rewinding."""
        with self._timed(), self._carrier() as sequence:
            if sequence != _LIVE:
                self._llama.llama_memory_seq_cp(self._memory, _LIVE, sequence, start, end)
            state = np.empty(self._llama.llama_state_seq_get_size(self._context, sequence), np.uint8)
            self._llama.llama_state_seq_get_data(self._context, _pointer(state), len(state), sequence)
        return state

    def import_state(self, state: State) -> bool:
        """Append an exported range to the live sequence, which must end where the range starts."""
        with self._timed(), self._carrier() as sequence:
            read = self._llama.llama_state_seq_set_data(self._context, _pointer(state), len(state), sequence)
            if read and sequence != _LIVE:
                self._llama.llama_memory_seq_cp(self._memory, sequence, _LIVE, -1, -1)
        return bool(read)

    @contextmanager
    def _carrier(self) -> Iterator[int]:
        try:
            yield _TRANSFER if self.rewindable else _LIVE
        finally:
            if self.rewindable:
                self._llama.llama_memory_seq_rm(self._memory, _TRANSFER, -1, -1)

    @contextmanager
    def _timed(self) -> Iterator[None]:
        started = time.perf_counter()
        try:
            yield
        finally:
            self.native_seconds += time.perf_counter() - started


def _pointer(state: State) -> Any:
    return state.ctypes.data_as(ctypes.POINTER(ctypes.c_uint8))


def _free(llama: Any, batch: Any, context: Any, model: Any) -> None:
    llama.llama_batch_free(batch)
    llama.llama_free(context)
    llama.llama_model_free(model)
