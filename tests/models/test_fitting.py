import sys
from dataclasses import replace

import gguf
import psutil
import pytest

from botplan.core.errors import ModelError
from botplan.engines import llama_context
from botplan.engines.fitting import choose_context_size
from botplan.engines.llama_context import LlamaContext
from botplan.models import memory
from botplan.models.info import read_info
from botplan.models.memory import SystemMemory, read_memory
from botplan.models.native import import_llama_cpp

SMOLLM3 = {"block_count": 36, "embedding_length": 2048, "head_count": 16, "head_count_kv": 4}
SMOLLM2 = {"block_count": 24, "embedding_length": 2048, "head_count": 32}


@pytest.fixture
def described(tmp_path):
    def describe(size=0, **keys):
        writer = gguf.GGUFWriter(tmp_path / "header.gguf", "any")
        for key, value in keys.items():
            getattr(writer, f"add_{key}")(value)
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.close()
        return replace(read_info(tmp_path / "header.gguf"), size=size)

    return describe


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (SMOLLM3, 72 * 1024),
        (SMOLLM2, 192 * 1024),
        (SMOLLM3 | {"key_length": 256, "value_length": 256, "full_attention_interval": 4}, 36 * 1024),
        (SMOLLM3 | {"block_count": 3, "head_count_kv": [0, 8, 0]}, 4 * 1024),
        ({"block_count": 24, "embedding_length": 768, "head_count": 0}, 0),
    ],
)
def test_cache_bytes_per_token(described, keys, expected):
    assert described(**keys).cache_bytes_per_token == expected


@pytest.mark.parametrize(
    ("keys", "size", "free", "expected"),
    [
        (SMOLLM3, 1.9e9, 60e9, 16384),
        (SMOLLM3, 1.9e9, 4e9, 8192),
        (SMOLLM3, 1.9e9, 1e9, 4096),
        (SMOLLM2, 1.1e9, 60e9, 4096),
        (SMOLLM3 | {"block_count": 8}, 0.5e9, 8e9, 32768),
    ],
)
def test_the_context_follows_the_model_and_the_memory(described, keys, size, free, expected):
    assert choose_context_size(described(size, **keys), SystemMemory(64e9, free, free)) == expected


def test_a_context_never_exceeds_the_trained_one(checkpoint, converted, monkeypatch):
    monkeypatch.setattr(llama_context, "read_memory", lambda: SystemMemory(8e9, 8e9, 8e9))
    checkpoint.config["max_position_embeddings"] = 6000
    path = converted(checkpoint.files())
    assert [LlamaContext(path, size, 1, 0).size for size in (0, 512, 9000)] == [6000, 512, 6000]


def test_too_little_memory_is_said_before_loading(place, monkeypatch, capsys):
    monkeypatch.setattr(llama_context, "read_memory", lambda: SystemMemory(8e9, 1e8, 8e9))
    LlamaContext(place("mine.gguf"), 0, 1, 0)
    assert "100 MB is free, so it may be slow" in capsys.readouterr().err
    monkeypatch.setattr(llama_context, "read_memory", lambda: SystemMemory(8e9, 1e8, 1e8))
    monkeypatch.delattr(import_llama_cpp(), "llama_model_load_from_file")
    with pytest.raises(ModelError, match=r"mine.gguf needs 203 MB of memory.* 100 MB is free.*smaller model"):
        LlamaContext(place("mine.gguf"), 0, 1, 0)


def test_a_containers_limit_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(memory, "CGROUP", tmp_path)
    (tmp_path / "memory.stat").write_text("anon 300\nfile 600\n")
    (tmp_path / "memory.max").write_text("1000\n")
    assert (read_memory().total, read_memory().available) == (1000, 700)
    (tmp_path / "memory.max").write_text("max\n")
    assert read_memory().available > 1000


class SmallGpu:
    """The real library, with a GPU on which one of its calls fails for more than `room` layers."""

    def __init__(self, room, failing):
        self.real, self.room, self.failing = import_llama_cpp(), room, failing
        self.tried, self.freed = [], 0

    def llama_supports_gpu_offload(self):
        return True

    def llama_model_load_from_file(self, path, options):
        self.tried.append(options.n_gpu_layers)
        return self.__getattr__("llama_model_load_from_file")(path, options)

    def __getattr__(self, name):
        self.freed += name == "llama_model_free"
        if name == self.failing and not 0 <= self.tried[-1] <= self.room:
            return lambda *arguments: -3 if name == "llama_decode" else None
        return getattr(self.real, name)


@pytest.mark.parametrize(
    ("failing", "room", "wanted", "tried", "notice"),
    [
        (None, 4, -1, [-1], ""),
        ("llama_model_load_from_file", 2, -1, [-1, 3, 2], "only 2 of its 4 layers"),
        ("llama_init_from_model", 3, 99, [99, 3], "only 3 of its 4 layers"),
        ("llama_decode", 0, 2, [2, 1, 0], "runs on the CPU"),
    ],
)
def test_a_model_too_big_for_the_gpu(
    checkpoint, converted, monkeypatch, capsys, failing, room, wanted, tried, notice
):
    checkpoint.config["num_hidden_layers"] = 4
    first = dict(checkpoint.weights)
    checkpoint.weights |= {k.replace(".0.", f".{n}."): first[k] for n in (1, 2, 3) for k in first}
    gpu = SmallGpu(room, failing)
    monkeypatch.setattr(llama_context, "import_llama_cpp", lambda: gpu)
    context = LlamaContext(converted(checkpoint.files()), 256, 1, wanted)
    assert gpu.tried == tried and context.length() == 0
    assert gpu.freed == (0 if failing == "llama_model_load_from_file" else len(tried) - 1)
    assert context.decode([1, 2, 3], 0, True).shape == (264,)
    errors = capsys.readouterr().err
    assert notice in errors and errors.count("does not fit the GPU") == bool(notice)


@pytest.mark.skipif(sys.platform != "linux", reason="weights are mapped only on Linux")
def test_the_mapped_weights_are_not_held_after_loading(place):
    path = place("mapped.gguf")
    context = LlamaContext(path, 0, 1, 0)

    def resident():
        return [area.rss for area in psutil.Process().memory_maps() if area.path == str(path.resolve())]

    assert resident() == [0]
    assert context.decode([1], 0, want_logits=True).any()
    assert resident() > [0]
