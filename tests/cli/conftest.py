import pytest


@pytest.fixture(autouse=True)
def offline(monkeypatch):
    """The assistant has a web search unless it is told otherwise, and a real model might use it."""
    monkeypatch.setenv("BOTPLAN_OFFLINE", "1")
