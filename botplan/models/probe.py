"""Runs a tiny quantized model, in a process that may die of it: probe.py FOLDER gpu|cpu repack|plain

It imports nothing of botplan, since the installer tries wheels with it before botplan is installed.
"""

import ctypes
import os
import sys
from pathlib import Path
from typing import Any

NOT_IMPORTABLE = 70
_WIDTH = 256  # one block of the K types
_BATCHES = (35, 1)  # kernels differ for whole tiles, for what is left over, and for a single token
_MATRICES = {
    "token_embd": "Q4_K",
    "output": "Q6_K",
    "blk.0.attn_q": "Q4_K",
    "blk.0.attn_k": "Q4_0",
    "blk.0.attn_v": "Q6_K",
    "blk.0.attn_output": "Q8_0",
    "blk.0.ffn_gate": "Q4_K",
    "blk.0.ffn_up": "Q5_K",
    "blk.0.ffn_down": "Q6_K",
}
_NO_DEVICES = (ctypes.c_void_p * 1)()


def model_options(llama: Any, gpu_layers: int, repack: bool) -> Any:
    options = llama.llama_model_default_params()
    options.n_gpu_layers = gpu_layers
    options.use_extra_bufts = repack
    if not gpu_layers:
        options.devices = ctypes.addressof(_NO_DEVICES)  # or long batches would still go to the GPU
        # The CPU backend repacks the weights. Only on Linux can the engine free the mapped copy after that.
        if sys.platform != "linux":
            options.load_mode = llama.LLAMA_LOAD_MODE_NONE
    return options


def computes(llama: Any, context: Any, batches: tuple[int, ...]) -> bool:
    """Whether batches of these lengths can be decoded. Leaves the context empty."""
    for length in batches:
        tokens = (llama.llama_token * length)()
        if llama.llama_decode(context, llama.llama_batch_get_one(tokens, length)):
            return False
        llama.llama_synchronize(context)
    llama.llama_memory_clear(llama.llama_get_memory(context), False)
    return True


def _write_model(path: Path) -> None:
    import gguf
    import numpy as np

    writer = gguf.GGUFWriter(path, "llama")
    writer.add_tokenizer_model("none")
    writer.add_vocab_size(_WIDTH)
    writer.add_context_length(_WIDTH)
    writer.add_embedding_length(_WIDTH)
    writer.add_feed_forward_length(_WIDTH)
    writer.add_block_count(1)
    writer.add_head_count(4)
    writer.add_layer_norm_rms_eps(1e-5)
    for name in ("output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"):
        writer.add_tensor(f"{name}.weight", np.ones(_WIDTH, np.float32))
    for name, kind_name in _MATRICES.items():
        kind = gguf.GGMLQuantizationType[kind_name]
        zeros = np.zeros(gguf.quant_shape_to_byte_shape((_WIDTH, _WIDTH), kind), np.uint8)
        writer.add_tensor(f"{name}.weight", zeros, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def _run(llama: Any, path: Path, gpu_layers: int, repack: bool) -> None:
    model = llama.llama_model_load_from_file(os.fsencode(path), model_options(llama, gpu_layers, repack))
    options = llama.llama_context_default_params()
    options.n_ctx = _WIDTH
    options.n_threads = options.n_threads_batch = 1
    context = model and llama.llama_init_from_model(model, options)
    if not (context and computes(llama, context, _BATCHES)):
        sys.exit(f"it cannot run a test model on the {'GPU' if gpu_layers else 'CPU'}")
    llama.llama_free(context)
    llama.llama_model_free(model)


def _main(folder: str, device: str, layout: str) -> None:
    try:
        import llama_cpp
    except Exception as error:  # a mismatched native library can raise anything
        print(error)
        sys.exit(NOT_IMPORTABLE)
    path = Path(folder, "probe.gguf")
    _write_model(path)
    llama_cpp.llama_backend_init()
    on_gpu = device == "gpu" and llama_cpp.llama_supports_gpu_offload()
    for gpu_layers in (-1, 0) if on_gpu else (0,):
        _run(llama_cpp, path, gpu_layers, layout == "repack")
    print(llama_cpp.__version__, "with GPU offload" if on_gpu else "on the CPU")


if __name__ == "__main__":
    _main(*sys.argv[1:])
