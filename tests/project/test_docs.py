"""The manual's code runs, its commands exist and its links lead somewhere."""

import re
import shlex
import sys
import threading
from json import dumps
from pathlib import Path

import click
import pytest

from botplan.cli.main import main
from botplan.server.completing import Completer
from botplan.server.jobs import Jobs
from botplan.server.listening import Server, base_url, listen
from botplan.testing import Call, ScriptedEngine

ROOT = Path(__file__).parents[2]
PAGES = {path.name: path for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))}
NOTES = ("CHANGELOG.md", "CONTRIBUTING.md", "benchmarks/README.md", "botplan/language/words/README.md")
SPEC = """
openapi: 3.0.0
info: {title: Shop, version: "1"}
servers: [{url: "http://127.0.0.1:9"}]
paths: {/orders: {get: {operationId: listOrders, responses: {"200": {description: The orders}}}}}
"""
# For the code that asks a model something: its script, and what the code must then print.
# Code that has no text to print here must print nothing.
PLAYS = {
    ("README.md", 0): ([Call("add", {"a": 1204, "b": 377}), "It is 1,581."], "It is 1,581. [Step("),
    ("agent.md", 0): (
        [Call("get_weather", {"city": "Rome"}), "It is 14 degrees."],
        "It is 14 degrees. answered",
    ),
    ("agent.md", 1): (["Hello there."], "Hello there."),
    ("mcp.md", 0): ([Call("add_note", {"text": "buy milk"}), "I added the note."], "I added the note."),
    ("scenarios.md", 1): ([Call("order_status", {"order_id": 1042}), "It has shipped."], ""),
    ("server.md", 0): ([Call("get_weather", {"city": "Oslo"}), "It is 4 degrees."], "It is 4 degrees."),
    ("typed-output.md", 0): (['{"total": 42.5, "due": "2027-03-01"}'], ""),
}
# What must hold of the names that the code leaves behind.
LEAVES = {
    ("openapi.md", 0): "[tool.name for tool in agent.tools] == ['list_orders']",
    ("scenarios.md", 0): "order_status.invoke({'order_id': 1042}) == 'shipped'",
    ("scenarios.md", 1): "outcome.passed",
    ("search.md", 0): "'search_web' not in [tool.name for tool in agent.tools]",
    ("typed-output.md", 0): "invoice == Invoice(total=42.5, due='2027-03-01')",
}
NOTES_SERVER = """
from mcp.server.mcpserver import MCPServer
server = MCPServer("notes", log_level="ERROR")
@server.tool()
def add_note(text: str) -> str:
    return "added"
server.run()
"""


def text_of(page):
    return PAGES[page].read_text(encoding="utf-8")


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", text_of(page), re.DOTALL)


@pytest.fixture
def served(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    running = []

    def start(engine):
        server, listener = (
            Server(Completer([engine] * 4), engine.name, Jobs(1, 4), None),
            listen("127.0.0.1", 0, None),
        )
        running.append((server, threading.Thread(target=server.serve_on, args=(listener,))))
        running[-1][1].start()
        return base_url(listener)

    yield start
    for server, thread in running:
        server.should_exit = True
        thread.join()


@pytest.mark.parametrize(("page", "number"), [(p, n) for p in PAGES for n in range(len(blocks(p, "python")))])
def test_the_code_runs(page, number, tmp_path, monkeypatch, capsys, served):
    script, printed = PLAYS.get((page, number), ([], ""))
    engine = ScriptedEngine(*script)
    for place in ("botplan.engines.loading.load_model", "botplan.agent.agent.load_model"):
        monkeypatch.setattr(place, lambda *_, **__: engine)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("SHOP_TOKEN", "a-token")
    Path("shop.py").write_text(blocks("scenarios.md", "python")[0])
    Path("shop.yaml").write_text(blocks(page, "yaml")[0] if page == "scenarios.md" else SPEC)
    notes = {"command": sys.executable, "args": ["-c", NOTES_SERVER]}
    Path("mcp.json").write_text(dumps({"mcpServers": {"notes": notes}}))
    code = blocks(page, "python")[number]
    if page == "server.md":
        code = code.replace("http://127.0.0.1:8000/v1", served(engine))
    names = {"__name__": "example"}
    exec(compile(code, page, "exec"), names)
    output = capsys.readouterr().out
    assert printed in output if printed else output == ""
    if (page, number) in LEAVES:
        assert eval(LEAVES[page, number], names)
    assert bool(engine.prompts) == bool(script)


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_their_options_exist(page):
    for line in re.findall(r"^    (botplan .*)|`(botplan [^`]*)`", text_of(page), re.MULTILINE):
        words, command = shlex.split("".join(line), comments=True)[1:], main
        context = click.Context(main)
        words = ["chat", *words] if words[0].startswith("-") and words[0] != "--help" else words
        while isinstance(command, click.Group) and words and words[0].islower() and words[0][0] != "-":
            command = command.get_command(context, words.pop(0))
            assert command, line
        known = {
            name for option in command.get_params(context) for name in option.opts + option.secondary_opts
        }
        assert {word for word in words if word.startswith("--")} <= known, line


@pytest.mark.parametrize("page", [*(str(path.relative_to(ROOT)) for path in PAGES.values()), *NOTES])
def test_the_links_lead_somewhere(page):
    path = ROOT / page
    text = re.sub(r"`[^`]*`", "", path.read_text(encoding="utf-8"))
    for file, anchor in re.findall(r'(?:\]\(|src=")(?!https?:)([^)#"]*)#?([^)"]*)', text):
        target = path.parent / file if file else path
        headings = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
        assert anchor in [
            "",
            *(re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings),
        ]


def test_the_make_targets_exist():
    named = {
        target
        for path in (*PAGES.values(), ROOT / "CONTRIBUTING.md")
        for target in re.findall(r"(?:^    |`)make (\w+)", path.read_text(encoding="utf-8"), re.MULTILINE)
    }
    assert named == set(re.findall(r"^(\w+): ", (ROOT / "Makefile").read_text(), re.MULTILINE))


def test_the_readme_lists_every_page():
    assert [
        page for page in PAGES if page != "README.md" and f"(docs/{page})" not in text_of("README.md")
    ] == []
