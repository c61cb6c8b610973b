import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
from llguidance import LLMatcher, LLTokenizer

from botplan.core.schema import normalize
from botplan.engines.constraints import Json
from botplan.engines.grammar import compile_constraint

BYTES = LLTokenizer("byte")


@pytest.fixture(scope="session")
def benchmark():
    """benchmarks/schemas.py, for its random walk and its independent judge."""
    return SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[3] / "benchmarks" / "schemas.py")))


@pytest.fixture(scope="session")
def matcher():
    def start(source):
        constraint = Json(normalize(source, "test")) if isinstance(source, dict) else source
        return LLMatcher(BYTES, compile_constraint(constraint), log_level=0)

    return start


@pytest.fixture(scope="session")
def writes(matcher):
    """Whether the grammar of a schema or constraint allows exactly this text."""

    def check(source, text):
        state = matcher(source)
        return state.consume_tokens(list(text.encode())) and state.is_accepting()

    return check


@pytest.fixture(scope="session")
def allows(writes):
    return lambda source, value: writes(source, json.dumps(value, ensure_ascii=False))
