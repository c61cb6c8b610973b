import json

import pytest
from click.testing import CliRunner

from botplan.cli.main import main
from botplan.models.verdict import INSTALL_HINT

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"
ILLEGAL = "import signal; signal.raise_signal(signal.SIGILL)"


@pytest.fixture
def run(hub):
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


def names(run):
    listing = json.loads(run("models", "list", "--json").stdout)
    return [item["name"] for item in listing["installed"] + listing["kept"]]


def faults(result):
    return [line for line in result.stdout.splitlines() if line.startswith("FAULT")]


def test_pull_list_and_remove(run, hub, checkpoint, home):
    hub.repos[SMOL] = checkpoint.files()
    pulled = run("models", "pull", "smollm2-135m", "smollm2-135m:q4_0")
    assert pulled.stdout.split() == [
        str(home / f"models/smollm2-135m.{tag}.gguf") for tag in ("q8_0", "q4_0")
    ]
    assert "botplan models remove smollm2-135m:source" in pulled.stderr
    listing = run("models", "list").stdout
    assert all(text in listing for text in ("bits a weight", "16-bit weights", "Default: smollm2-135m:q8_0"))
    assert "Still kept: smollm2-135m:source" in run("models", "remove", "smollm2-135m:Q4_0").stdout
    assert names(run) == ["smollm2-135m:q8_0", "smollm2-135m:source"]
    run("models", "remove", "smollm2-135m")
    assert names(run) == list(home.rglob("*.gguf")) == []


def test_pull_checks_every_name_first(run, hub):
    assert "Did you mean" in run("models", "pull", "smollm2-135m", "qwen3-4", status=2).stderr
    assert hub.requests == []


def test_remove_touches_only_what_is_named_in_the_home(run, place, tmp_path):
    outside = tmp_path / "outside.gguf"
    outside.touch()
    for name in ("mine.gguf", "hf--Acme--tiny.q8_0.gguf", "hf--Acme--tiny2.q8_0.gguf"):
        place(name)
    for name in (outside, "../../outside.gguf", "", "hf", "*"):
        assert "is not installed" in run("models", "remove", name, status=2).stderr
    run("models", "remove", "mine.gguf", "hf:acme/tiny")
    assert outside.exists() and names(run) == ["hf:Acme/tiny2:q8_0"]


def test_list_survives_damage_and_prints_no_control_characters(run, place, home):
    place("a\x1b]0;title\x07.gguf", b"")
    (home / "botplan.toml").write_text("model = ")
    listing = run("models", "list").stdout
    assert "damaged" in listing and "not valid TOML" in listing and "\x1b" not in listing


def test_doctor_in_an_empty_home_downloads_nothing(run, hub):
    report = run("doctor").stdout
    assert "llama-cpp-python 0." in report and "botplan models pull" in report and "No faults found" in report
    assert hub.requests == []


@pytest.mark.model
def test_doctor_tries_the_model(run, model_path):
    assert "answers under a grammar" in run("doctor", "--model", model_path).stdout


def test_doctor_names_every_fault(run, home, place, gguf_bytes, checkpoint, converted):
    place("smollm2-360m.q8_0.gguf", gguf_bytes[:9000])
    checkpoint.settings["chat_template"] = "{% for %}"
    place("mine.gguf", converted(checkpoint.files()).read_bytes())
    (home / "botplan.toml").write_text("modle = 'x'")
    (home / "tools").mkdir()
    (home / "tools/a.py").write_text("def broken(:\n")
    for name in ("b", "c"):
        (home / f"tools/{name}.py").write_text("def ping() -> str:\n    raise SystemExit\n")
    result = run("doctor", "--model", "mine.gguf", status=1)
    expected = ["Did you mean 'model'", "pull smollm2-360m:q8_0", "chat template", "a.py"]
    assert [text for text, line in zip(expected, faults(result), strict=True) if text not in line] == []
    assert "Give it a docstring" in result.stdout and "hides the ping" in result.stdout
    assert "4 faults found" in result.stdout


def test_doctor_reports_a_model_that_llama_cpp_refuses(run, place, gguf_bytes):
    place("mine.gguf", gguf_bytes.replace(b"llama", b"llamb"))
    (fault,) = faults(run("doctor", status=1))
    assert "llamb" in fault


@pytest.mark.parametrize(
    ("source", "command", "status", "cause"),
    [
        ("raise RuntimeError('Failed to load shared library')", ["doctor"], 1, "shared library"),
        (ILLEGAL, ["doctor"], 1, "this processor refuses"),
        (ILLEGAL, ["models", "pull", "smollm2-135m"], 2, "this processor refuses"),
        ("raise OSError('no libgomp')", ["models", "pull", "smollm2-135m"], 2, "libgomp"),
    ],
)
def test_a_broken_native_library_gives_one_message(hub, python_with, source, command, status, cause):
    result = python_with(source, "-m", "botplan", *command)
    output = result.stdout + result.stderr
    assert (result.returncode, output.count(INSTALL_HINT)) == (status, 1)
    assert cause in output and "Traceback" not in output and hub.requests == []
