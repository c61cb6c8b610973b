import json
import runpy
import sys
from pathlib import Path

SCRIPT = Path(__file__).parents[2] / "benchmarks" / "tuning.py"


def test_the_recipe_runs_part_by_part(checkpoint, home, tmp_path, monkeypatch):
    def run(part, *more):
        sizes = ["--tokens", 900, "--masking-tokens", 900, "--cases", 1, "--unseen-cases", 1, "--threads", 1]
        options = [*sizes, "--small", checkpoint, "--tiny", checkpoint, "--output", tmp_path, *more]
        monkeypatch.setattr(sys, "argv", ["tuning.py", part, *map(str, options)])
        runpy.run_path(str(SCRIPT), run_name="__main__")
        return json.loads((tmp_path / f"{part}.json").read_text())["figures"]

    assert "--planner sandbox-planner" in run("tune")["package"]
    (large,) = home.glob("tuning/sandbox-planner/work/base-*.gguf")
    figures = run("unseen", "--large", large)
    assert [row["passed"]["count"] for row in figures["rows"]] == [1, 1, 1]
    assert figures["time_ratios"]["planning"] > 0
    assert list(run("masking")["rates"]) == ["untuned", "masking on", "masking off"]
