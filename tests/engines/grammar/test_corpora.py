"""Whole collections. tool-schemas.jsonl is model-written; schemas.jsonl is from JSONSchemaBench."""

import json
from collections import Counter
from pathlib import Path

import pytest

from botplan import Tool
from botplan.core.schema import normalize, problems

pytestmark = pytest.mark.filterwarnings("ignore::botplan.core.schema.SchemaWarning")

TOOL_SCHEMAS = Path(__file__).with_name("tool-schemas.jsonl").read_text(encoding="utf-8").splitlines()
each_tool_schema = pytest.mark.parametrize(
    "case", [json.loads(line) for line in TOOL_SCHEMAS], ids=lambda case: case["name"]
)


@each_tool_schema
def test_valid_arguments_can_be_written_and_invalid_ones_are_caught(case, allows):
    schema = Tool.from_schema(case["name"], "", case["schema"], dict).parameters
    for value in case["valid"]:
        assert problems(schema, value) == []
        assert allows(schema, {key: value[key] for key in schema.get("required", ())} | value)
    for value in case["invalid"]:
        assert problems(schema, value)


@each_tool_schema
def test_a_random_walk_gives_valid_values(case, benchmark):
    records = [benchmark.run_case(benchmark.RandomWalk(), case, seed, 2048) for seed in range(3)]
    assert [record for record in records if record["outcome"] != "valid"] == []


def test_public_schemas(public_data, benchmark):
    cases = benchmark.read_cases(public_data / "schemas" / "schemas.jsonl")
    outcomes = Counter(benchmark.run_case(benchmark.RandomWalk(), case, 0, 1024)["outcome"] for case in cases)
    assert outcomes["invalid"] == outcomes["crashed"] == 0
    assert outcomes["valid"] >= 0.95 * len(cases)
    for case in cases:
        normal = normalize(case["schema"], case["name"])
        assert normalize(normal, case["name"]) == normal
