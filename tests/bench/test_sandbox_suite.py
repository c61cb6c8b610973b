import json
import shutil

import pytest
from click.testing import CliRunner

from botplan.bench.native import NativePlayer
from botplan.bench.report.page import render_page
from botplan.bench.report.summary import summarize
from botplan.bench.results import ResultsFolder
from botplan.bench.sampling import sample
from botplan.bench.sandbox_suite import SandboxSuite
from botplan.cli.main import main
from botplan.sandbox import CATEGORIES, VARIANTS
from botplan.testing import ScriptedEngine

TOOLS = '''
def stock(item: str) -> int:
    """How many of an item are in stock."""
    print("a tool may print")
    return 17
'''
SCENARIOS = """
version: 1
tools_from: shop.py
scenarios:
  - name: bolts
    request: How many bolts are in stock?
    milestones:
      - call: {stock: {item: bolts}}
      - says: [17]
"""
OUTPUTS = ['<tool_call>{"name": "stock", "arguments": {"item": "bolts"}}</tool_call>', "There are 17."]


@pytest.fixture
def scenarios(tmp_path):
    folder = tmp_path / "shop"
    folder.mkdir()
    (folder / "shop.py").write_text(TOOLS)
    (folder / "shop.yaml").write_text(SCENARIOS)
    return folder / "shop.yaml"


def bench(*arguments):
    return CliRunner().invoke(main, ["bench", "sandbox", *map(str, arguments)], catch_exceptions=False)


def test_a_users_own_scenarios_run_in_every_variant_beside_the_floors(scenarios, puppet_model, home):
    result = bench(scenarios, "-s", "puppet", "-m", puppet_model("model", {"outputs": OUTPUTS}))
    assert result.exit_code == 0
    report = json.loads((home / "results" / "sandbox" / "results.json").read_text())
    passed = {name: share["passed"] for name, share in report["configurations"][0]["variants"].items()}
    assert passed == dict.fromkeys(VARIANTS, 1) | {"scrambled_names": 0}
    assert [floor["passed"]["mean"] for floor in report["floors"]] == [0, 0]
    assert "floor: echoes the request" in result.stdout


def test_a_case_is_the_same_in_another_folder_but_not_with_other_tools(scenarios, tmp_path):
    def fingerprints(path):
        return {item.fingerprint for item in SandboxSuite((path,)).items()}

    copy = shutil.copytree(scenarios.parent, tmp_path / "copy")
    assert fingerprints(copy) == fingerprints(scenarios)
    (copy / "shop.py").write_text(TOOLS.replace("17", "18"))
    assert not fingerprints(copy) & fingerprints(scenarios)


def test_mistakes_are_reported_before_a_model_is_fetched(scenarios, home):
    assert "No case matches" in bench(scenarios, "--category", "state_dependency").stderr
    assert "Choose from needed_tools" in bench(scenarios, "--variant", "few").stderr
    scenarios.write_text(SCENARIOS.replace("says", "sais"))
    assert "sais" in bench(scenarios).stderr
    assert not list(home.iterdir())


def test_the_default_sample_covers_every_category_and_variant():
    chosen = sample(SandboxSuite(split="test").items(), 16, seed=0)
    assert {category for item in chosen for category in item.categories} == set(CATEGORIES)
    assert {item.variant for item in chosen} == set(VARIANTS)


def test_a_baseline_that_overflows_passes_nothing():
    suite = SandboxSuite(variants=("needed_tools",))
    player = NativePlayer(ScriptedEngine(context_size=64))
    assert not [item.id for item in suite.items() if suite.play(item, player).passed]


@pytest.mark.model
def test_a_real_model_plays_both_sides(scenarios, model_path, tmp_path):
    options = ["--strategy=native", "--threads=1", "--variant=needed_tools", f"--output={tmp_path / 'out'}"]
    assert bench(scenarios, "--model", model_path, "--user-model", model_path, *options).exit_code == 0
    folder = ResultsFolder(tmp_path / "out")
    summary = summarize(folder.selection(), folder.runs(folder.selection().items))
    (row,) = summary.rows
    assert row.tokens_read > 100
    assert row.configuration.user == row.configuration.model
    assert row.peak_memory > 2 * row.configuration.model.size
    assert "Your goal" not in render_page(summary)
