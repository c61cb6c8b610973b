import os
from pathlib import Path

import pytest
from hypothesis import settings
from platformdirs import user_cache_path

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

TEST_MODEL = "smollm2-135m:q8_0"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """Each test gets an empty home."""
    path = tmp_path / "home"
    path.mkdir()
    monkeypatch.setenv("BOTPLAN_HOME", str(path))
    return path


@pytest.fixture(scope="session")
def public_data():
    """The folder of public data sets, which is not part of the project."""
    default = Path(__file__).parents[2] / "shared" / "data"
    path = Path(os.environ.get("BOTPLAN_TEST_DATA", default))
    if not path.is_dir():
        pytest.skip("BOTPLAN_TEST_DATA does not name the public data sets")
    return path


@pytest.fixture(scope="session")
def model_path():
    """The test model's GGUF file, fetched and converted once and then kept."""
    from botplan.core.home import Home
    from botplan.models.resolve import resolve_model

    root = os.environ.get("BOTPLAN_TEST_HOME") or user_cache_path("botplan") / "test-home"
    return resolve_model(TEST_MODEL, Home.locate(root)).path


@pytest.fixture(scope="session")
def model(model_path, tmp_path_factory):
    from botplan import load_model

    engine = load_model(model_path, home=tmp_path_factory.mktemp("model-home"))
    yield engine
    engine.close()
