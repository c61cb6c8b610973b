import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.models.catalogue import CATALOGUE, parse_name, recommended_sampling
from botplan.models.memory import SystemMemory
from botplan.models.store import ModelStore

QWEN = "unsloth/Qwen3-4B-Instruct-2507-GGUF"
SMOL = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
SMOL3, SMOL3_GGUF = "HuggingFaceTB/SmolLM3-3B", "ggml-org/SmolLM3-3B-GGUF"


def test_files_by_path_or_by_name_in_the_home(resolve, place, tmp_path, monkeypatch):
    path = place("My Model.GGUF")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for spec in (
        path,
        str(path),
        "My Model.GGUF",
        "home/models/My Model.GGUF",
        "~/home/models/My Model.GGUF",
    ):
        assert resolve(spec).path == path


def test_a_folder_does_not_shadow_a_catalogue_name(resolve, place, tmp_path, monkeypatch):
    path = place("smollm2-135m.q8_0.gguf")
    (tmp_path / "smollm2-135m").mkdir()
    monkeypatch.chdir(tmp_path)
    assert resolve("smollm2-135m").path == path


def test_a_bare_name_takes_an_installed_quantization(resolve, place):
    for tag in ("f16", "q8_0", "q4_k_m"):
        place(f"smollm2-1.7b.{tag}.gguf")
        assert resolve(" SmolLM2-1.7B ").name == f"smollm2-1.7b:{tag}"


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("smolm2-1.7b", "Did you mean smollm2-1.7b"),
        ("smollm2-135m:q9", "unknown quantization.*q4_k_m"),
        ("smollm2-135m:", "unknown quantization"),
        ("acme/tiny:q8_0", "write hf:acme/tiny:q8_0"),
        ("hf:tiny", "hf:OWNER/REPO"),
        ("hf:../tiny", "hf:OWNER/REPO"),
        ("hf:a/b:../c", "unknown quantization"),
        ("missing.gguf", "no file missing.gguf"),
        ("a\0.gguf", "no file"),
        ("x" * 5000 + ".gguf", "no file"),
        (".", "is a folder"),
        ("", "one of: smollm3-3b"),
        ("http://127.0.0.1/v1", "names a server"),
    ],
    ids=lambda value: repr(value[:20]),
)
def test_a_bad_name_is_refused_without_a_request(resolve, hub, spec, message):
    with pytest.raises(ModelError, match=message):
        resolve(spec)
    assert hub.requests == []


def test_a_truncated_file_is_named_and_left_alone(resolve, place, gguf_bytes):
    path = place("mine.gguf", gguf_bytes[:-100])
    with pytest.raises(ModelError, match="cut short"):
        resolve(path)
    assert path.exists()


def test_a_truncated_catalogue_model_is_replaced(resolve, hub, place, gguf_bytes, capsys):
    place("qwen3-4b.q8_0.gguf", gguf_bytes[:-100])
    hub.repos[QWEN] = {"m-Q4_K_M.gguf": b"", "m-Q8_0.gguf": gguf_bytes}
    assert resolve("qwen3-4b").path.read_bytes() == gguf_bytes
    assert "damaged" in capsys.readouterr().err


def test_the_default_is_the_configured_model_else_the_best_installed(resolve, hub, place, home):
    for file, name in [
        ("mine.gguf", "mine.gguf"),
        ("smollm2-135m.q8_0.gguf", "smollm2-135m:q8_0"),
        ("smollm2-1.7b.q3_k_m.gguf", "smollm2-1.7b:q3_k_m"),
        ("smollm2-360m.q8_0.gguf", "smollm2-1.7b:q3_k_m"),
    ]:
        place(file)
        assert resolve(None).name == name
    place("qwen3-4b.q4_k_m.gguf", b"damaged")
    assert resolve(None).name == "smollm2-1.7b:q3_k_m"
    for configured, name in [("smollm2-135m", "smollm2-135m:q8_0"), ("models/mine.gguf", "mine.gguf")]:
        (home / "botplan.toml").write_text(f'model = "{configured}"')
        assert resolve(None).name == name
    assert hub.requests == []


def test_a_new_default_displaces_no_installed_model(resolve, hub, place):
    for name in ("smollm2-135m", "qwen3-0.6b", "smollm2-1.7b", "qwen3-4b", "granite-3.3-2b", "smollm3-3b"):
        place(f"{name}.q8_0.gguf")
        assert resolve(None).name == f"{name}:q8_0"
    assert hub.requests == []


@pytest.mark.parametrize(
    ("gibibytes", "repos", "name", "said"),
    [
        (7.6, [SMOL3_GGUF, SMOL], "smollm3-3b", "Downloading SmolLM3-Q4_K_M.gguf"),
        (3.8, [SMOL3_GGUF, SMOL], "smollm2-1.7b", "wants 8 GB"),
        (16, [SMOL3, SMOL], "smollm3-3b", f"not give {SMOL3_GGUF}, so the model is converted from {SMOL3}"),
        (16, [SMOL], "smollm2-1.7b", "refused smollm3-3b. Using smollm2-1.7b"),
    ],
)
def test_the_first_default_follows_the_memory_and_the_hub(
    resolve, hub, monkeypatch, checkpoint, gguf_bytes, capsys, gibibytes, repos, name, said
):
    monkeypatch.setattr("botplan.models.resolve.read_memory", lambda: SystemMemory(gibibytes * 2**30, 0, 0))
    files = {SMOL3_GGUF: {"SmolLM3-Q4_K_M.gguf": gguf_bytes}}
    hub.repos = {repo: files.get(repo) or checkpoint.files() for repo in repos}
    assert resolve(None).name == f"{name}:q4_k_m"
    assert said in capsys.readouterr().err


def test_a_chosen_model_is_never_swapped(resolve, home):
    (home / "botplan.toml").write_text('model = "qwen3-4b"')
    with pytest.raises(ModelError, match="refused Qwen/Qwen3-4B-Instruct-2507"):
        resolve(None)


def test_recommended_sampling_goes_by_the_catalogue_name():
    assert recommended_sampling("SmolLM3-3B:q4_k_m") == {"temperature": 0.6, "top_p": 0.95}
    assert recommended_sampling("mine.gguf") == recommended_sampling("hf:acme/smollm3-3b:q8_0") == {}
    keys = {key for name in CATALOGUE for key in recommended_sampling(name)}
    assert keys == {"temperature", "top_p", "top_k"}


PART = st.lists(st.sampled_from(["a", "B", "1.7", "x-y", "_", "-", ".", "/"]), min_size=1, max_size=3).map(
    "".join
)


@given(st.builds("hf:{}/{}{}".format, PART, PART, st.sampled_from(["", ":Q4_0", ":f16", ":.."])))
def test_an_accepted_name_is_listed_as_itself(tmp_path_factory, text):
    try:
        entry, quantization = parse_name(text)
    except ModelError:
        return
    store = ModelStore(Home(tmp_path_factory.mktemp("names")))
    model = store.place(entry, quantization or "q8_0")
    store.folder.mkdir()
    model.path.touch()
    assert store.installed() == [model]
