import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from types import SimpleNamespace

import pytest

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.models.catalogue import QUANTIZATIONS
from botplan.models.children import child_python
from botplan.models.info import read_info
from botplan.models.install import published_quantizations
from botplan.models.native import import_llama_cpp
from botplan.models.progress import StderrProgress
from botplan.models.quantize import quantize
from botplan.models.resolve import resolve_model
from botplan.models.store import ModelStore
from botplan.models.transfer import ATTEMPTS

FILE = "tiny-Q4_K_M.gguf"
SPEC = "hf:acme/tiny"


@pytest.fixture(autouse=True)
def published(hub, gguf_bytes):
    hub.repos["acme/tiny"] = {FILE: gguf_bytes}


@pytest.fixture
def store(home):
    return ModelStore(Home(home))


def break_off(hub, resolve):
    hub.cuts = [100_000] + [0] * ATTEMPTS
    with pytest.raises(ModelError, match="resumes where it stopped"):
        resolve(SPEC)
    hub.cuts.clear()
    hub.requests.clear()


def test_a_download_shows_its_size_and_then_needs_no_network(hub, resolve, gguf_bytes, store, capsys):
    model = resolve(SPEC)
    assert (model.name, model.path.read_bytes()) == ("hf:acme/tiny:q4_k_m", gguf_bytes)
    output, errors = capsys.readouterr()
    assert (
        not output and f"Downloading {FILE} ({len(gguf_bytes) / 1000:.0f} kB)" in errors and "100%" in errors
    )
    hub.requests.clear()
    assert resolve(SPEC) == resolve("HF:Acme/Tiny:Q4_K_M") == model
    assert hub.requests == store.kept() == []


def test_a_dropped_connection_continues(hub, resolve, gguf_bytes):
    hub.cuts = [1000] * 6
    hub.failures = [503, 429]
    assert resolve(SPEC).path.read_bytes() == gguf_bytes
    assert hub.downloads(FILE) == [None, *(f"bytes={n}000-" for n in range(1, 7))]


@pytest.mark.parametrize("ranges", [True, False])
def test_a_later_run_resumes(hub, resolve, gguf_bytes, store, ranges):
    break_off(hub, resolve)
    assert store.installed() == []
    assert [(item.name, item.size) for item in store.kept()] == [("hf:acme/tiny:source", 100_000)]
    hub.ranges = ranges
    assert resolve(SPEC).path.read_bytes() == gguf_bytes
    assert hub.downloads(FILE) == ["bytes=100000-"]


def test_a_damaged_partial_file_is_fetched_again(hub, resolve, gguf_bytes, home):
    break_off(hub, resolve)
    next(home.rglob("*.part")).write_bytes(b"x" * 100_000)
    assert resolve(SPEC).path.read_bytes() == gguf_bytes


def test_a_file_that_changed_on_the_hub_is_not_continued(hub, resolve, gguf_bytes, store):
    break_off(hub, resolve)
    changed = hub.repos["acme/tiny"][FILE] = gguf_bytes.replace(b"tiny", b"tidy")
    assert resolve(SPEC).path.read_bytes() == changed
    assert hub.downloads(FILE) == [None] and store.kept() == []


@pytest.mark.parametrize("tamper", [lambda data: data[:-1] + b"!", lambda data: data + b"more"])
def test_wrong_bytes_are_never_installed(hub, resolve, store, tamper):
    hub.tamper = tamper
    with pytest.raises(ModelError, match=r"checksum|other than the file"):
        resolve(SPEC)
    assert store.installed() == store.kept() == []


def test_a_published_file_that_is_no_model(hub, resolve, store):
    hub.repos["acme/tiny"][FILE] = b"not a model"
    with pytest.raises(ModelError, match="not a usable GGUF"):
        resolve(SPEC)
    assert store.installed() == store.kept() == []


def test_the_token_goes_to_the_hub_alone(hub, second_host, resolve, capsys):
    hub.redirect, second_host.repos = second_host.url, hub.repos
    resolve(SPEC)
    assert {headers["authorization"] for _, headers in hub.requests} == {"Bearer hf_secret"}
    assert "hf_secret" not in f"{second_host.requests[0]}{capsys.readouterr()}"


def test_hub_faults_name_their_fix(hub, resolve, monkeypatch):
    with pytest.raises(ModelError, match=r"refused acme/other \(HTTP 403\).*HF_TOKEN"):
        resolve("hf:acme/other")
    with pytest.raises(ModelError, match=r"no q8_0 file.*Use one of: q4_k_m"):
        resolve(f"{SPEC}:q8_0")
    with pytest.raises(ModelError, match="no quantization 'q9'"):
        resolve(f"{SPEC}:q9")
    hub.repos["acme/old"] = {"pytorch_model.bin": b""}
    with pytest.raises(ModelError, match="neither"):
        resolve("hf:acme/old")
    hub.failures = [200]
    with pytest.raises(ModelError, match="not a list of files"):
        resolve(SPEC)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with pytest.raises(ModelError, match="HF_HUB_OFFLINE"):
        resolve(SPEC)


def test_a_full_disk_is_noticed_before_the_download(hub, resolve, home, monkeypatch):
    usage = shutil.disk_usage(home)._replace(free=2_000_000)
    monkeypatch.setattr(shutil, "disk_usage", lambda path: usage)
    with pytest.raises(ModelError, match=r"needs 51 MB of disk space.* has 2 MB"):
        resolve(SPEC)
    assert hub.downloads(FILE) == []


def test_a_second_process_waits_and_downloads_nothing(hub, store, home, place):
    command = [sys.executable, "-m", "botplan", "models", "pull", SPEC]
    with store.changing(SPEC, StderrProgress()):
        child = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
        assert "Waiting for another" in child.stderr.readline()
        path = place("hf--acme--tiny.q4_k_m.gguf")
    assert child.communicate()[0].strip() == str(path)
    assert hub.downloads(FILE) == []


def test_threads_share_one_download(hub, resolve):
    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(resolve, [SPEC] * 3))) == 1
    assert hub.downloads(FILE) == [None]


def test_one_download_serves_every_quantization(hub, resolve, checkpoint, store):
    hub.repos["acme/raw"] = checkpoint.files(shards=2, dtype="BF16")
    infos = {"q8_0": read_info(resolve("hf:acme/raw:q8_0").path)}
    assert [path.name for path in store.kept()[0].path.iterdir()] == ["source.gguf"]
    hub.requests.clear()
    for tag in ("f16", "q5_k_m", "q4_k_m", "q4_0", "q3_k_m", "q2_k"):
        infos[tag] = read_info(resolve(f"hf:acme/raw:{tag}").path)
    assert hub.requests == store.kept() == []
    assert [info.quantization for info in infos.values()] == list(infos)
    by_size = sorted(infos, key=lambda tag: infos[tag].bits_per_weight)
    assert by_size == ["q2_k", "q3_k_m", "q4_0", "q4_k_m", "q5_k_m", "q8_0", "f16"]


def test_llama_cpp_knows_every_quantization():
    assert all(hasattr(import_llama_cpp(), f"LLAMA_FTYPE_MOSTLY_{tag.upper()}") for tag in QUANTIZATIONS)


def test_an_unpublished_quantization_is_made_from_published_16_bit_weights(hub, resolve, gguf_bytes):
    hub.repos["acme/tiny"]["tiny-F16.gguf"] = gguf_bytes
    assert read_info(resolve(f"{SPEC}:q8_0").path).quantization == "q8_0"


def test_a_catalogue_model_falls_back_on_its_safetensors(hub, resolve, checkpoint, gguf_bytes):
    hub.repos["Qwen/Qwen3-0.6B-GGUF"] = {"Qwen3-0.6B-Q8_0.gguf": gguf_bytes}
    hub.repos["Qwen/Qwen3-0.6B"] = checkpoint.files()
    assert resolve("qwen3-0.6b").path.read_bytes() == gguf_bytes
    assert read_info(resolve("qwen3-0.6b:q4_0").path).quantization == "q4_0"


def test_an_unconvertible_model_is_refused_before_its_weights_are_fetched(hub, resolve, checkpoint, store):
    checkpoint.config["architectures"] = ["MambaForCausalLM"]
    hub.repos["acme/raw"] = checkpoint.files()
    with pytest.raises(ModelError, match="MambaForCausalLM"):
        resolve("hf:acme/raw")
    assert hub.downloads(".safetensors") == store.kept() == []


@pytest.mark.parametrize("stage", ["Converting", "Quantizing"])
def test_ctrl_c_leaves_no_model_and_loses_no_download(hub, resolve, checkpoint, store, home, stage):
    class Interrupting(StderrProgress):
        @contextmanager
        def task(self, label):
            def update(share):
                if label.startswith(stage):
                    raise KeyboardInterrupt

            yield update

    hub.repos["acme/raw"] = checkpoint.files()
    with pytest.raises(KeyboardInterrupt):
        resolve_model("hf:acme/raw", Home(home), Interrupting())
    assert store.installed() == list(home.rglob("*.tmp")) == []
    assert resolve("hf:acme/raw:f16").name == "hf:acme/raw:f16"
    assert hub.downloads(".safetensors") == [None]


def test_a_failed_quantization_gives_the_reason(place, tmp_path):
    with pytest.raises(ModelError, match=r"q4_0 failed.*failed to quantize"):
        quantize(place("bad.gguf", b"GGUF"), tmp_path / "out", "q4_0", print)


@pytest.mark.parametrize(
    ("name", "message"), [("SIGILL", "this processor refuses.*make run"), ("SIGKILL", "too little memory")]
)
def test_a_quantizer_that_dies_is_not_blamed_on_the_disk(tmp_path, monkeypatch, name, message):
    dying = f"import signal; signal.raise_signal(signal.{name})"
    monkeypatch.setattr("botplan.models.quantize.child_python", lambda *_: child_python("-c", dying))
    with pytest.raises(ModelError, match=message):
        quantize(tmp_path / "in", tmp_path / "out", "q4_0", print)


@pytest.mark.parametrize(("suffix", "tag"), [("", "q4_k_xl"), (":UD-Q4_K_XL", "ud-q4_k_xl")])
def test_the_model_is_installed_and_not_its_draft_head(hub, resolve, store, gguf_bytes, suffix, tag):
    others = dict.fromkeys(("MTP/mtp-x-Q8_0.gguf", "x-UD-IQ1_S.gguf", "x-UD-Q8_K_XL.gguf"), b"other")
    hub.repos["acme/tiny"] = {"x-UD-Q4_K_XL.gguf": gguf_bytes} | others
    assert resolve(SPEC + suffix).path.read_bytes() == gguf_bytes
    assert [model.name for model in store.installed()] == [f"{SPEC}:{tag}"]


@pytest.mark.parametrize("status", [403, 404, 500])
def test_files_are_fetched_by_name_where_there_is_no_listing(hub, resolve, checkpoint, gguf_bytes, status):
    hub.listing_status = status
    hub.repos["acme/raw"] = checkpoint.files(shards=2)
    hub.repos["ggml-org/SmolLM3-3B-GGUF"] = {"SmolLM3-Q4_K_M.gguf": gguf_bytes}
    assert read_info(resolve("hf:acme/raw:f16").path).chat_template
    with pytest.raises(ModelError, match=f"HTTP {status}"):
        resolve(SPEC)
    hub.tamper = lambda data: data[:-1] + b"!"
    with pytest.raises(ModelError, match="checksum"):
        resolve("smollm3-3b")
    hub.tamper = bytes
    assert resolve("smollm3-3b").path.read_bytes() == gguf_bytes


@pytest.fixture
def pauses(monkeypatch):
    taken = []
    monkeypatch.setattr("botplan.models.transfer.time", SimpleNamespace(sleep=taken.append))
    return taken


@pytest.mark.parametrize(
    "headers",
    [
        {"RateLimit": '"api";r=0;t=55'},
        {"Retry-After": "55"},
    ],
)
def test_a_rate_limit_is_waited_out(hub, resolve, gguf_bytes, pauses, capsys, headers):
    hub.failures, hub.failure_headers = [429], headers
    assert resolve(SPEC).path.read_bytes() == gguf_bytes
    assert pauses == [55] and "Waiting 55 s" in capsys.readouterr().err


@pytest.mark.parametrize(("retry", "when"), [("3600", "in 3,600 seconds"), ("soon", "in a few minutes")])
def test_a_rate_limit_that_lasts_is_named(hub, resolve, pauses, retry, when):
    hub.failures, hub.failure_headers = [429] * ATTEMPTS, {"Retry-After": retry}
    with pytest.raises(ModelError, match=f"rate limit.*{when}.*HF_TOKEN"):
        resolve(SPEC)
    assert sum(pauses) == 0


def test_published_files_are_told_apart():
    names = [
        "Qwen3.5-4B-UD-Q4_K_XL.gguf",
        "Qwen3.5-4B-Q4_K_M.gguf",
        "Qwen3.5-4B-extra-Q4_K_M.gguf",
        "Qwen3.5-4B-BF16.gguf",
        "mmproj-F16.gguf",
        "Q8_0/big-Q8_0-00001-of-00002.gguf",
        "old/model.iq4_xs.GGUF",
        "model.gguf",
        "README.md",
        "x-UD-Q4_K_M.gguf",
        *(f"{head}-x-Q8_0.gguf" for head in ("MTP/mtp", "DFlash", "big-eagle3", "dspark")),
    ]
    assert published_quantizations({name: name for name in names}) == {
        "q4_k_xl": names[0],
        "ud-q4_k_xl": names[0],
        "ud-q4_k_m": names[9],
        "q4_k_m": names[1],
        "bf16": names[3],
        "iq4_xs": names[6],
        "untagged": names[7],
    }
    assert published_quantizations({"x-mtp-Q8_0.gguf": "whole"}) == {"q8_0": "whole"}


KILLED = """
import os, signal, sys
from contextlib import contextmanager
from botplan.core.home import Home
from botplan.models.progress import StderrProgress
from botplan.models.resolve import resolve_model

class Killing(StderrProgress):
    @contextmanager
    def task(self, label):
        yield lambda share: label.startswith(sys.argv[1]) and share and os.kill(os.getpid(), signal.SIGKILL)

resolve_model("hf:acme/raw", Home.locate(), Killing())
"""


@pytest.mark.parametrize("stage", ["Downloading", "Converting", "Quantizing"])
def test_a_kill_leaves_no_model_and_the_next_run_no_scrap(hub, resolve, checkpoint, store, home, stage):
    hub.repos["acme/raw"] = checkpoint.files()
    assert subprocess.run([sys.executable, "-c", KILLED, stage], check=False).returncode == -9
    assert store.installed() == []
    assert read_info(resolve("hf:acme/raw").path).parameters
    assert [*home.rglob("*.tmp"), *home.rglob("*.part")] == []
