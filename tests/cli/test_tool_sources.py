"""The options and settings that bring in indexes, APIs, MCP servers and the log."""

import json
import runpy
import sys
from pathlib import Path

import psutil
import pytest

from botplan.testing import Call

CHECKOUT = Path(__file__).parents[2]
SPEC = CHECKOUT / "examples" / "movies" / "tmdb.yaml"
SERVER = CHECKOUT / "tests" / "tools" / "mcp_client" / "sdk_server.py"


@pytest.fixture
def online(monkeypatch):
    monkeypatch.delenv("BOTPLAN_OFFLINE")


def tools_listed(botplan, *options):
    return botplan("chat", *options, stdin="/tools\n").stderr


def test_offline_leaves_out_every_tool_that_uses_the_network(botplan, online, home):
    everything = tools_listed(botplan, "--openapi", SPEC)
    assert "search_web" in everything
    assert "search_movie" in everything
    offline = tools_listed(botplan, "--openapi", SPEC, "--offline")
    assert "search_" not in offline
    assert "Left out tmdb.yaml, since botplan is offline" in offline
    (home / "botplan.toml").write_text("offline = true")
    assert "search_" not in tools_listed(botplan)
    local = f"offline = true\n[[openapi]]\nspec = '{SPEC}'\nbase_url = 'http://127.0.0.1:9'"
    (home / "botplan.toml").write_text(local)
    assert "search_movie" in tools_listed(botplan)


def test_an_index_that_was_added_is_searched_and_cited(botplan, home, tmp_path):
    (home / "botplan.toml").write_text('embedder = "none"\nreranker = "none"')
    (tmp_path / "gate.txt").write_text("The gate code is 4417.")
    assert botplan("index", "add", "notes", tmp_path / "gate.txt").exit_code == 0
    script = [Call("search_documents", {"query": "gate code"}), "It is 4417."]
    result = botplan("run", "What is the gate code?", script=script)
    assert result.stdout == f"It is 4417.\nSource: gate ({tmp_path / 'gate.txt'})\n"


@pytest.mark.parametrize("allows", [False, True])
def test_an_indexed_table_can_be_read_whole_but_not_the_files_beside_it(botplan, home, tmp_path, allows):
    (home / "botplan.toml").write_text('embedder = "none"\nreranker = "none"')
    for name in ("a/costs.csv", "a/other.csv", "b/rent.csv", "c/rent.csv", "open/todo.csv"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("kind,amount\nfood,2\nrent,5\n")
    botplan("index", "add", "notes", tmp_path / "a/costs.csv", tmp_path / "b", tmp_path / "c")

    def read(name):
        options = ["--json", *["--allow", tmp_path / "open"] * allows]
        result = botplan("run", f"Read {name}", *options, script=[Call("read_file", {"path": name}), "Hm."])
        return json.loads(result.stdout)["steps"][0]

    assert len(read("costs.csv")["result"]) == len(read("b/rent.csv")["result"]) == 2
    assert read(str(tmp_path / "a/other.csv"))["outcome"] == "error"
    assert "could be" in read("rent.csv")["observation"]
    assert read("todo.csv")["outcome"] == ("ok" if allows else "error")


def test_an_api_in_the_settings_is_called(botplan, online, home):
    with runpy.run_path(str(SPEC.with_name("stand_in.py")))["serving"]() as address:
        (home / "movies.yaml").write_text(SPEC.read_text())
        (home / "botplan.toml").write_text(f'[[openapi]]\nspec = "movies.yaml"\nbase_url = "{address}"')
        script = [Call("search_movie", {"query": "Paper Comets"}), "I found Paper Comets."]
        result = json.loads(botplan("run", "Find Paper Comets", "--json", script=script).stdout)
    assert result["steps"][0]["result"]["results"][0]["title"] == "Paper Comets"


def test_a_faulty_source_stops_the_command_only_if_the_command_named_it(botplan, online, home):
    assert botplan("run", "hi", "--openapi", "absent.yaml").exit_code == 2
    assert botplan("run", "hi", "--mcp", "absent.json").exit_code == 2
    (home / "botplan.toml").write_text('mcp_files = ["absent.json"]\n[[openapi]]\nspec = "absent.yaml"')
    result = botplan("run", "hi", script=["Hello."])
    assert (result.stdout, result.stderr.count("Left out")) == ("Hello.\n", 2)


def test_one_token_is_not_sent_to_several_apis(botplan, online, monkeypatch):
    monkeypatch.setenv("BOTPLAN_OPENAPI_TOKEN", "0123456789")
    result = botplan("run", "hi", "--openapi", SPEC, "--openapi", "other.yaml")
    assert (result.exit_code, "token_env" in result.stderr) == (2, True)


def test_an_mcp_server_serves_the_run_and_ends_with_it(botplan, tmp_path):
    declared = tmp_path / "mcp.json"
    declared.write_text(json.dumps({"mcpServers": {"p": {"command": sys.executable, "args": [str(SERVER)]}}}))
    script = [Call("add", {"a": 2, "b": 9}), "It is 11."]
    assert (
        botplan("run", "Add 2 and 9", "--mcp", declared, "--trust", "p", script=script).stdout
        == "It is 11.\n"
    )
    children = psutil.Process().children(recursive=True)
    assert not [child for child in children if child.status() != "zombie" and str(SERVER) in child.cmdline()]


def test_one_of_an_mcp_servers_tools_is_chosen_in_the_chat(botplan, tmp_path):
    declared = tmp_path / "mcp.json"
    declared.write_text(json.dumps({"mcpServers": {"p": {"command": sys.executable, "args": [str(SERVER)]}}}))
    script, lines = [Call("add", {"a": 2, "b": 9}), "It is 11."], "/tools only add\nAdd 2 and 9\n"
    assert "No tool is named" not in botplan("--mcp", declared, stdin="/tools off p\n", script=[]).stderr
    result = botplan("--mcp", declared, "--trust", "p", stdin=lines, script=script)
    assert (result.stdout, result.stderr.startswith("1 of ")) == ("It is 11.\n", True)


def test_each_role_can_have_its_own_model_and_all_are_logged(botplan, tmp_path):
    script = {"main": [], "voice": ["Good day."]}
    log = tmp_path / "log.jsonl"
    result = botplan("run", "Hello", "-m", "main", "--responder", "voice", "--log", log, script=script)
    assert result.stdout == "Good day.\n"
    assert [prompt.role for prompt in result.engines["voice"].prompts] == ["responder"]
    assert [json.loads(line)["role"] for line in log.read_text().splitlines()] == ["planner", "responder"]
