"""The real library, behind a module that dies of a real signal where a faulty build or driver would."""

import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from botplan.core.errors import ModelError
from botplan.models import verdict
from botplan.models.children import child_python
from botplan.models.native import import_llama_cpp, verdict_in_force
from botplan.models.verdict import RETRY_SECONDS, find_verdict

FAULTY = """
import os, signal, sys
sys.path.remove(os.path.dirname(__file__))
del sys.modules["llama_cpp"]
import llama_cpp

def dying(name, number, condition):
    real = getattr(llama_cpp, name)
    def call(*arguments):
        if condition(*arguments):
            signal.raise_signal(number)
        return real(*arguments)
    setattr(llama_cpp, name, call)
"""
AMX = 'dying("llama_model_load_from_file", signal.SIGILL, lambda path, options: options.use_extra_bufts)\n'
DRIVER = 'dying("llama_backend_init", signal.SIGSEGV, lambda: os.getenv("CUDA_VISIBLE_DEVICES") != "-1")\n'
BIG_MODEL = 'dying("llama_model_load_from_file", signal.SIGKILL, lambda path, options: b"mine" in path)\n'
ANSWER = """
import os, sys, botplan
for _ in range(2):
    print(type(botplan.load_model(sys.argv[1]).generate("Is ice cold?", output=bool)).__name__)
print(os.getenv("CUDA_VISIBLE_DEVICES"))
"""


@pytest.mark.parametrize(
    ("faults", "lost"), [(AMX, ["repacked weights"]), (AMX + DRIVER, ["the GPU", "repacked weights"])]
)
def test_a_model_answers_though_the_library_would_die(python_with, place, monkeypatch, faults, lost):
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    result = python_with(FAULTY + faults, "-c", ANSWER, place("mine.gguf"))
    assert result.stdout.split() == ["bool", "bool", "None"], result.stderr
    (notice,) = result.stderr.splitlines()
    assert [loss for loss in ("the GPU", "repacked weights") if loss in notice] == lost


def test_doctor_reports_the_verdict_and_survives_the_model(python_with, place):
    place("mine.gguf")
    result = python_with(FAULTY + DRIVER + BIG_MODEL, "-m", "botplan", "doctor")
    assert result.stdout.count("without the GPU") == 1 and "repacked" not in result.stdout
    assert "mine.gguf died of a kill by the system" in result.stdout
    assert (result.returncode, result.stderr) == (1, "") and "1 fault found" in result.stdout


@pytest.fixture
def machine(monkeypatch, tmp_path):
    """Its `fates` are what the next children do; after those they succeed."""
    state = SimpleNamespace(fates=[], children=0, now=1e9)

    def start(*_arguments, **options):
        state.children += 1
        fate = state.fates.pop(0) if state.fates else "print('fine')"
        return child_python("-S", "-c", f"from signal import *; {fate}", **options)

    monkeypatch.setattr(verdict, "child_python", start)
    monkeypatch.setattr(verdict, "time", SimpleNamespace(time=lambda: state.now))
    monkeypatch.setattr(verdict, "user_cache_path", lambda name: tmp_path / "cache" / name)
    monkeypatch.setenv("LLAMA_CPP_LIB_PATH", str(tmp_path / "lib"))
    for name in ("cache", "lib"):
        (tmp_path / name).mkdir()
    return state


def test_each_build_and_driver_is_tried_once(machine, tmp_path, monkeypatch):
    driver = tmp_path / "driver"
    monkeypatch.setattr(verdict, "_DRIVER_VERSIONS", [driver])
    for count, changed in enumerate([tmp_path / "lib/libllama.so", driver, tmp_path / "lib/libggml.so"], 1):
        changed.write_text("new")
        assert find_verdict() == find_verdict() == verdict.Verdict(True, True, "fine")
        assert machine.children == count
    for record in tmp_path.rglob("*.json"):
        record.write_text("[")
    assert find_verdict().repack and machine.children == 4


@pytest.mark.parametrize(("name", "lasting"), [("SIGILL", True), ("SIGKILL", False), ("SIGABRT", False)])
def test_only_an_illegal_instruction_is_held_against_a_build_for_good(machine, name, lasting):
    machine.fates = [f"raise_signal({name})"] * 2
    first = find_verdict()
    assert (first.gpu, first.repack) == (True, False) and find_verdict() == first
    machine.now += RETRY_SECONDS
    assert (find_verdict() == first) == lasting
    assert find_verdict(afresh=True).notice == find_verdict().notice == ""


def test_a_total_failure_is_not_remembered(machine):
    machine.fates = ["raise_signal(SIGKILL)"] * 4
    with pytest.raises(ModelError, match=r"too little memory.*Close other programs"):
        find_verdict()
    assert find_verdict().notice == ""


def test_a_driver_that_hangs(machine, monkeypatch):
    def expire(*_arguments, **_options):
        monkeypatch.setattr(subprocess.Popen, "communicate", communicate)
        raise subprocess.TimeoutExpired("probe", 1)

    communicate = subprocess.Popen.communicate
    monkeypatch.setattr(subprocess.Popen, "communicate", expire)
    machine.fates = ["pause()"]
    assert "hung" in find_verdict().notice and not find_verdict().gpu


def test_the_probe_multiplies_with_repacked_weights_where_the_processor_can(tmp_path):
    def log(layout):
        with child_python(verdict.probe.__file__, str(tmp_path), "cpu", layout) as child:
            errors = child.communicate()[1]
        assert child.returncode == 0, errors
        return [line for line in errors.splitlines() if "model buffer size" in line]

    if b"AVX2 = 1" not in import_llama_cpp().llama_print_system_info() or not verdict_in_force().repack:
        pytest.skip("this build repacks nothing here")
    assert len(log("repack")) > len(log("plain")) == 1


@pytest.mark.parametrize(("given", "spins"), [({}, "1000"), ({"GOMP_SPINCOUNT": "77"}, "77")])
def test_waiting_threads_spin_briefly_unless_the_user_says_otherwise(given, spins):
    program = """
import os
from botplan.models import native, verdict
native.find_verdict = lambda: verdict.Verdict(True, True, "")
native.import_llama_cpp()
print(os.environ.get("GOMP_SPINCOUNT", ""))
"""
    variables = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    variables |= {"OMP_DISPLAY_ENV": "verbose", **given}
    run = subprocess.run(
        [sys.executable, "-c", program], env=variables, capture_output=True, text=True, check=True
    )
    if "GOMP_SPINCOUNT" not in run.stderr:
        pytest.skip("this build of llama.cpp does not use GCC's OpenMP")
    assert f"GOMP_SPINCOUNT = '{spins}'" in run.stderr
    assert run.stdout.strip() == given.get("GOMP_SPINCOUNT", "")
