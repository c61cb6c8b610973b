"""`stored/N` holds what users stored in version N of each format. These files are never made again."""

import csv
import json
import shutil
from pathlib import Path

import pytest
from click.testing import CliRunner

from botplan import Agent, Tool
from botplan.cli.main import main
from botplan.core.settings import ApiSettings, RemoteSettings, read_settings
from botplan.sandbox import load_cases
from botplan.testing import RecordedEngine, ScriptedEngine
from botplan.tuning.recipe import read_recipe
from botplan.tuning.records import read_records
from botplan.tuning.trajectory import Trajectory


@pytest.fixture(params=sorted(Path(__file__).with_name("stored").iterdir()), ids=lambda path: path.name)
def stored(request, tmp_path):
    return Path(shutil.copytree(request.param, tmp_path / "stored"))


def botplan(*arguments):
    result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


def test_stored_settings_open(stored):
    settings = read_settings(stored / "home" / "botplan.toml")
    assert (settings.context_size, settings.offline, settings.mcp_files) == (2048, True, ("mcp.json",))
    assert settings.openapi == (
        ApiSettings("shop.json", "http://127.0.0.1:8001", "SHOP_TOKEN", "token", ("orders",), 5),
    )
    assert settings.remote == (RemoteSettings("http://127.0.0.1:8080", "large", ("MODEL_KEY",), 8192, 60),)


def test_a_chat_goes_on_from_its_pending_call(stored):
    cancel = Tool.from_function(lambda order_id: "cancelled", name="cancel_order", confirm=True)
    chat = Agent(ScriptedEngine("I cancelled it."), [cancel], home=stored / "home").chat("orders")
    request, step, reply, *_ = chat.transcript
    assert (request.text, step.result, reply.text) == ("Where is order 1042?", "shipped", "It has shipped.")
    assert [(step.arguments, step.outcome) for step in chat.approve().steps] == [({"order_id": 1043}, "ok")]


def test_an_index_is_searched_and_added_to(stored):
    home = "--home", stored / "home"
    (stored / "oven.txt").write_text("The oven is cleaned in May.")
    (hit,) = json.loads(botplan("index", "search", "notes", "kettle", "--json", *home))
    assert "citric acid" in hit["text"]
    botplan("index", "add", "notes", stored / "oven.txt", *home)
    assert "cleaned in May" in botplan("index", "search", "notes", "oven", *home)


def test_stored_scenarios_open(stored):
    assert {case.definition.name for case in load_cases(stored / "shop.yaml")} == {"track", "cancel"}


def test_stored_results_give_a_report(stored):
    botplan("bench", "report", stored / "results")
    with (stored / "results" / "cases.csv").open(encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == 16
    assert "19%" in (stored / "results" / "report.html").read_text(encoding="utf-8")


def test_a_stored_recording_plays(stored):
    assert RecordedEngine(stored / "recording.jsonl").generate("Say hello") == "Hello there."


def test_a_stored_tuning_opens(stored):
    folder = stored / "home" / "tuning" / "shop"
    assert [card.name for card in read_recipe(folder / "recipe.json").tools] == [
        "order_status",
        "cancel_order",
    ]
    (trajectory,) = read_records(folder / "held_out.jsonl", Trajectory)
    assert trajectory.entries
    assert trajectory.decisions
