import pytest

from botplan.core.errors import ModelError
from botplan.core.home import Home
from botplan.models.catalogue import parse_name
from botplan.models.install import install_weights
from botplan.models.progress import StderrProgress
from botplan.models.resolve import find_model
from botplan.models.store import ModelStore


def fetch_weights(home, offline=False):
    return install_weights(parse_name("hf:acme/tiny")[0], ModelStore(Home(home)), StderrProgress(), offline)


def test_one_download_serves_tuning_and_conversion_and_can_be_removed(hub, checkpoint, resolve, home):
    hub.repos["acme/tiny"] = checkpoint.files()
    with pytest.raises(ModelError, match="offline"):
        fetch_weights(home, offline=True)
    folder = fetch_weights(home)
    resolve("hf:acme/tiny:f16")
    assert fetch_weights(home, offline=True) == folder and (folder / "model.safetensors").exists()
    assert len(hub.downloads("model.safetensors")) == 1
    ModelStore(Home(home)).remove("hf:acme/tiny:source", StderrProgress())
    assert not folder.exists()


def test_a_repository_of_gguf_files_cannot_be_tuned(hub, gguf_bytes, home):
    hub.repos["acme/tiny"] = {"tiny-Q4_K_M.gguf": gguf_bytes}
    with pytest.raises(ModelError, match="tuning starts from"):
        fetch_weights(home)


def test_a_tuned_planner_is_found_by_name_even_beside_a_folder_of_that_name(
    place, home, tmp_path, monkeypatch
):
    path = place("shop.tuned.gguf")
    (tmp_path / "shop").mkdir()
    monkeypatch.chdir(tmp_path)
    assert find_model("shop", Home(home)).path == find_model(" Shop", Home(home)).path == path


def test_a_damaged_planner_is_reported_and_not_fetched(place, resolve, hub):
    place("shop.tuned.gguf", b"GGUF")
    with pytest.raises(ModelError, match="botplan tune shop"):
        resolve("shop")
    assert hub.requests == []
