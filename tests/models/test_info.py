import hashlib
import struct

import gguf
import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.models.info import file_sha256, read_info


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return tmp_path_factory.mktemp("info") / "model.gguf"


def test_it_agrees_with_the_gguf_package(place, checkpoint):
    path = place("tiny.gguf")
    info, tensors = read_info(path), gguf.GGUFReader(path).tensors
    assert info.parameters == sum(tensor.n_elements for tensor in tensors)
    assert info.bits_per_weight == pytest.approx(
        8 * sum(tensor.n_bytes for tensor in tensors) / info.parameters
    )
    assert (info.size, info.architecture, info.quantization) == (path.stat().st_size, "llama", "f16")
    assert (info.bos, info.eos, info.context_length) == ("<|im_start|>", "<|im_end|>", 4096)
    assert info.chat_template == checkpoint.settings["chat_template"]


def test_a_file_from_another_converter(public_data):
    info = read_info(public_data / "vocab" / "ggml-vocab-phi-3.gguf")
    assert (info.architecture, info.parameters, info.bos, info.eos) == ("phi3", 0, "<s>", "<|endoftext|>")
    assert "<|assistant|>" in info.chat_template


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"<!DOCTYPE html>", "web page"),
        (b"version https://git-lfs", "LFS pointer"),
        (b"PK\3\4 and so on", "not a GGUF"),
        (b"GGUF" + struct.pack("<I", 4), "Upgrade botplan"),
        (b"GGUF" + struct.pack("<IQQ", 3, 2**60, 0), "claims over"),
        (b"GGUF" + struct.pack("<IQQQIIQ", 3, 0, 1, 0, 9, 8, 2**60), "claims over"),
    ],
)
def test_what_is_not_a_model_is_named(place, data, message):
    with pytest.raises(ModelError, match=message):
        read_info(place("other.gguf", data))


@given(st.integers(8, 8000) | st.integers(-8000, -1))
def test_any_truncation_is_noticed(scratch, gguf_bytes, end):
    scratch.write_bytes(gguf_bytes[:end])
    with pytest.raises(ModelError, match="cut short"):
        read_info(scratch)


@given(st.dictionaries(st.integers(0, 6000), st.integers(0, 255), min_size=1, max_size=4))
def test_a_garbled_header_is_read_or_refused(scratch, gguf_bytes, changes):
    data = bytearray(gguf_bytes)
    for offset, value in changes.items():
        data[offset] = value
    scratch.write_bytes(data)
    try:
        assert read_info(scratch).size == len(data)
    except ModelError as error:
        assert str(scratch) in str(error)


def test_the_digest_is_remembered_until_the_file_changes(place, home, monkeypatch):
    path, expected = place("a.gguf", b"one"), hashlib.sha256(b"one").hexdigest()
    assert file_sha256(path, Home(home)) == expected
    with monkeypatch.context() as patched:
        patched.delattr(hashlib, "file_digest")
        assert file_sha256(path, Home(home)) == expected
    next(home.rglob("*.json")).write_text("[")
    assert file_sha256(path, Home(home)) == expected
    path.write_bytes(b"other")
    assert file_sha256(path, Home(home)) == hashlib.sha256(b"other").hexdigest()
