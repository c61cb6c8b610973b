import ast
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions
from pathlib import Path

import botplan
from botplan import events, testing

ROOT = Path(__file__).parents[2]


def names_imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom):
            assert not node.level, f"{path} has a relative import"
            yield from (f"{node.module}.{alias.name}" for alias in node.names)
        elif isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)


def packages_imported_by(path):
    return [name.split(".")[1] for name in names_imported_by(path) if name.startswith("botplan.")]


def distribution_names(requirements):
    return {re.match(r"[\w-]+", written)[0].lower().replace("_", "-") for written in requirements}


def test_what_is_imported_is_declared_and_what_is_declared_is_used():
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    base = distribution_names(project["dependencies"])
    extras = distribution_names(
        one for extra, needs in project["optional-dependencies"].items() if extra != "dev" for one in needs
    )
    sources = [*ROOT.glob("botplan/**/*.py"), *ROOT.glob("tools/*.py")]
    modules = {name.partition(".")[0] for path in sources for name in names_imported_by(path)}
    modules -= {*sys.stdlib_module_names, "botplan", "opentelemetry"}  # the last only after its user did
    providers = packages_distributions()
    imported = distribution_names(providers.get(module, [module])[0] for module in modules)
    assert imported - base - extras == set()
    assert base - imported == {"rfc3339-validator", "tzdata"}  # jsonschema and zoneinfo look for these


def test_imports_point_down_the_list_in_the_architecture_page():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    layers = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    assert set(layers) == {path.parent.name for path in ROOT.glob("botplan/*/__init__.py")}
    beside_the_agent = {"testing": "agent", "events": "agent", "__version__": "core"}
    upward = [
        f"{path.relative_to(ROOT)} imports {package}"
        for position, layer in enumerate(layers)
        for path in (ROOT / "botplan" / layer).rglob("*.py")
        for package in packages_imported_by(path)
        if beside_the_agent.get(package, package) not in layers[position:]
    ]
    assert not upward


def test_the_public_names_are_those_that_were_released():
    """A name that is added here is kept for good."""
    names = "Agent Attachment BotplanError Chat Deps Limits Memory Result Step Tool ToolError Translation"
    assert botplan.__all__ == f"{names} load_model mcp_tools openapi_tools search_tools tool".split()
    assert all(callable(getattr(botplan, name)) for name in botplan.__all__)
    assert testing.__all__ == ["Call", "NoTool", "Pick", "RecordedEngine", "ScriptedEngine"]
    kinds = {"Calling", "Finished", "Notice", "Observed", "Planned", "Reading", "TextDelta"}
    assert set(events.__all__) == {"Event", *kinds}


def test_a_piped_run_imports_nothing_that_only_some_requests_need():
    unneeded = {"asyncio", "duckdb", "httpx", "markdown_it", "onnxruntime", "prompt_toolkit", "starlette"}
    program = f"""
import sys
from botplan.cli import assistant, batch, display, run, turns
sys.exit(", ".join({unneeded} & set(sys.modules)) or None)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == (0, "")


def test_the_command_starts_without_heavy_imports():
    heavy = {"torch", "transformers", "llama_cpp", "outlines", "tantivy", "mcp", "trafilatura", "numpy"}
    program = f"""
import sys
from botplan.cli.main import main
main(["--help"], standalone_mode=False)
sys.exit(", ".join({heavy} & set(sys.modules)) or None)
"""
    run = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=False)
    assert (run.returncode, run.stderr) == (0, "")
