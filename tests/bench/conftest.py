import json
from pathlib import Path

import gguf
import numpy as np
import pytest

from botplan.bench.configuration import Configuration, ModelFacts
from botplan.bench.report.summary import summarize
from botplan.bench.results import CaseRecord, Mark, Run, Selection
from botplan.bench.strategies import STRATEGIES
from botplan.bench.suite import Item
from botplan.core.usage import Usage
from botplan.sandbox.interface import VARIANTS, BusMessage, Match, Outcome

DOUBLE = {
    "name": "math.double",
    "description": "Double a number.",
    "parameters": {
        "type": "dict",
        "properties": {"number": {"type": "integer", "description": "The number."}},
        "required": ["number"],
    },
}


@pytest.fixture
def bfcl_data(tmp_path):
    """Invented cases in BFCL's format: eight to answer, and two to leave alone."""
    folder = tmp_path / "unpacked" / "bfcl_eval" / "data"
    (folder / "possible_answer").mkdir(parents=True)

    def asked(name, text):
        return {"id": name, "question": [[{"role": "user", "content": text}]], "function": [DOUBLE]}

    files = {
        "BFCL_v4_simple_python.json": [asked(f"simple_python_{n}", f"Double {n}") for n in range(8)],
        "possible_answer/BFCL_v4_simple_python.json": [
            {"id": f"simple_python_{n}", "ground_truth": [{"math.double": {"number": [n]}}]} for n in range(8)
        ],
        "BFCL_v4_irrelevance.json": [asked(f"irrelevance_{n}", f"Sing song {n}") for n in range(2)],
    }
    for name, records in files.items():
        (folder / name).write_text("\n".join(map(json.dumps, records)))
    return folder


@pytest.fixture
def puppet_model(tmp_path, monkeypatch):
    """Adds the strategy "puppet", and makes model files for it."""
    monkeypatch.syspath_prepend(Path(__file__).parent)
    from bench_doubles import PUPPET

    monkeypatch.setitem(STRATEGIES, "puppet", PUPPET)

    def make(name, script=None):
        path = tmp_path / f"{name}.gguf"
        writer = gguf.GGUFWriter(path, "llama")
        writer.add_name(name)
        writer.add_chat_template(json.dumps(script or {}))
        writer.add_tensor("weights", np.zeros((32, 32), np.float16))
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_tensors_to_file()
        writer.close()
        return path

    return make


@pytest.fixture
def make_summary():
    """From {model: (megabytes, marks)}. A mark is "1" passed, "0" failed, "e" an error or "-" not run."""

    def record(item, mark, megabytes, text):
        if mark == "e":
            return CaseRecord(error=text)
        passed = mark == "1"
        transcript = (
            BusMessage(0, "system", "user", "the user's private brief", ("user",)),
            BusMessage(1, "user", "agent", "Switch the lamp on", ("user", "agent")),
            BusMessage(2, "agent", "user", text, ("user", "agent")),
        )
        milestones = (Match("the lamp is on", float(passed), 2 if passed else None),)
        failures = () if passed else (text,)
        outcome = Outcome(
            item.id, 0.5 + passed / 2, passed, failures, failures, True, 4, 1, 3, Usage(100, 900, 30),
            transcript, milestones, (),
        )  # fmt: skip
        return CaseRecord(outcome, "", megabytes / 100, megabytes / 9900, megabytes * 2_000_000)

    def make(models, floor=None, text="It is on."):
        count = len(next(iter(models.values()))[1])
        items = tuple(
            Item(f"case{n:03}", f"f{n}", f"g{n}", (("odd",), ("even",))[n % 2 == 0], VARIANTS[n % 8])
            for n in range(count)
        )
        floors = {"always refuses": [Mark(mark == "1", float(mark)) for mark in floor or "0" * count]}
        runs = [
            Run(
                Configuration(
                    ModelFacts(name, "ab" * 32, megabytes * 1_000_000, 4.5),
                    "botplan",
                    None,
                    {},
                    {},
                    "a laptop",
                ),
                {i.id: record(i, m, megabytes, text) for i, m in zip(items, marks, strict=True) if m != "-"},
            )
            for name, (megabytes, marks) in models.items()
        ]
        return summarize(Selection("sandbox", True, "some cases", items, floors, 0.0), runs)

    return make
