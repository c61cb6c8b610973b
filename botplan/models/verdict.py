"""How this build of llama.cpp can run on this machine. Found in child processes, and then remembered."""

import hashlib
import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from itertools import takewhile
from pathlib import Path

from platformdirs import user_cache_path

from botplan.core.errors import BotplanError, ModelError
from botplan.core.files import write_atomically
from botplan.core.text import printable
from botplan.models import probe
from botplan.models.children import ILLEGAL_INSTRUCTION, OUT_OF_MEMORY, cause_of_death, child_python

_BUILD = "metal" if sys.platform == "darwin" and platform.machine() == "arm64" else "cpu"
INSTALL_HINT = (
    "pip install --force-reinstall --only-binary llama-cpp-python llama-cpp-python "
    f"--extra-index-url https://abetlen.github.io/llama-cpp-python/whl/{_BUILD}"
)
# Starting a GPU backend can crash by itself, so asking for no layers on it is not enough.
HIDING_GPUS = {
    "CUDA_VISIBLE_DEVICES": "-1",
    "HIP_VISIBLE_DEVICES": "-1",
    "GGML_METAL_DEVICES": "0",
    "GGML_DISABLE_VULKAN": "1",
}
PROBE_SECONDS = 120  # a GPU's kernels may be compiled on first use
RETRY_SECONDS = 3600
_FORMAT_VERSION = 1
_WAYS = ((True, True), (False, True), (True, False), (False, False))  # with the GPU, with repacking
_DRIVER_VERSIONS = ("/proc/driver/nvidia/version", "/sys/module/amdgpu/version")


@dataclass(frozen=True)
class Verdict:
    gpu: bool  # False: the GPUs must be hidden
    repack: bool  # False: llama.cpp's extra buffer types, AMX's among them, must be off
    library: str
    fault: str = ""  # of the run with everything on

    @property
    def notice(self) -> str:
        losses = [
            *([] if self.gpu else ["the GPU (to get it back, update its driver)"]),
            *([] if self.repack else ["repacked weights (to get them back, install with `make run`)"]),
        ]
        if not losses:
            return ""
        return (
            f"llama.cpp failed a test run: {self.fault}. It works, more slowly, without "
            f"{' and '.join(losses)}. `botplan doctor` tests it again."
        )


def find_verdict(afresh: bool = False) -> Verdict:
    """The fastest way that works. Raises ModelError if none does, which is never remembered."""
    record = user_cache_path("botplan") / "verdicts" / f"{_build_and_machine()}.json"
    if not afresh:
        with suppress(OSError, ValueError, LookupError, TypeError):
            saved = json.loads(record.read_bytes())
            if saved["lasting"] or 0 <= time.time() - saved["time"] < RETRY_SECONDS:
                return Verdict(**saved["verdict"])
    with suppress(OSError):
        record.unlink()
    verdict, faults = _try_each_way()
    lasting = all(ILLEGAL_INSTRUCTION in fault for fault in faults)  # any other fault may pass
    with suppress(BotplanError, OSError):  # a read-only cache only costs time
        saved = {"verdict": asdict(verdict), "lasting": lasting, "time": time.time()}
        write_atomically(record, json.dumps(saved))
    return verdict


def broken_install(cause: str) -> ModelError:
    return ModelError(
        f"llama-cpp-python cannot be used ({printable(cause)}). Run `make run` in a clone of botplan, or "
        f"install a prebuilt wheel, which needs no compiler:\n  {INSTALL_HINT}\n"
        "A model on a server does without it, as in --model ollama:NAME."
    )


def _try_each_way() -> tuple[Verdict, list[str]]:
    faults: list[str] = []
    for gpu, repack in _WAYS:
        works, text = _try(gpu, repack)
        if works:
            return Verdict(gpu, repack, text, faults[0] if faults else ""), faults
        faults.append(text)
    if OUT_OF_MEMORY in faults[-1]:
        raise ModelError(f"llama.cpp failed a test run: {faults[-1]}. Close other programs and try again.")
    raise broken_install(faults[-1])


def _try(gpu: bool, repack: bool) -> tuple[bool, str]:
    """Whether the probe ran, and the library's description or else the fault."""
    way = ("gpu" if gpu else "cpu", "repack" if repack else "plain")
    hidden = {} if gpu else HIDING_GPUS
    with (
        tempfile.TemporaryDirectory() as folder,
        child_python(probe.__file__, folder, *way, stdout=subprocess.PIPE, variables=hidden) as child,
    ):
        try:
            output, errors = child.communicate(timeout=PROBE_SECONDS)
        except subprocess.TimeoutExpired:
            return False, f"it hung for {PROBE_SECONDS} seconds"
        finally:
            child.kill()
    if child.returncode == probe.NOT_IMPORTABLE:
        raise broken_install(output.strip()[-400:])
    if cause := cause_of_death(child.returncode):
        return False, f"it died of {cause}"
    if child.returncode:
        return False, _last_line(errors) or f"it ended with status {child.returncode}"
    return True, _last_line(output)


def _last_line(text: str) -> str:
    return printable(text.strip().rpartition("\n")[2][-400:])


def _build_and_machine() -> str:
    """Changes with the library's files, the processor, the system and the GPU's driver."""
    facts: list[object] = [_FORMAT_VERSION, platform.machine(), platform.release(), platform.version()]
    facts += [os.environ.get(name) for name in (*HIDING_GPUS, "LD_LIBRARY_PATH", "PROCESSOR_IDENTIFIER")]
    files = [Path(os.environ.get("SYSTEMROOT", "/"), "System32", "nvcuda.dll")]
    if (spec := find_spec("llama_cpp")) and spec.origin:
        libraries = Path(os.environ.get("LLAMA_CPP_LIB_PATH") or Path(spec.origin).with_name("lib"))
        files += [Path(spec.origin), *sorted(libraries.glob("*"))]
    for path in files:
        with suppress(OSError):
            status = path.stat()
            facts += [str(path), status.st_size, status.st_mtime_ns]
    for name in _DRIVER_VERSIONS:
        with suppress(OSError):
            facts.append(Path(name).read_bytes())
    with suppress(OSError), Path("/proc/cpuinfo").open("rb") as lines:
        first = takewhile(bytes.strip, lines)
        facts += [line for line in first if line.startswith((b"model", b"flags", b"Features", b"CPU"))]
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:32]
