import json
from collections import Counter
from functools import partial

import harness
import public_sets
import pytest
from public import sgd, trial, workbench

from botplan.testing import Call, ScriptedEngine


def natively(*calls):
    written = [{"name": call.tool, "arguments": call.arguments} for call in calls]
    return f"<tool_call>{json.dumps(written)}</tool_call>"


def played(case, *script, by=trial.by_botplan):
    engine = ScriptedEngine(*script, context_size=32768)
    return trial.play(case, partial(by, engine=engine)), engine


@pytest.fixture
def xsid(tmp_path, monkeypatch):
    (tmp_path / "xsid").mkdir()
    for language in ("en", "de", "zh", "tr"):
        row = f"# text = weather {language}\n# intent = weather/find\n\n"
        (tmp_path / "xsid" / f"{language}.valid.conll").write_text(row, encoding="utf-8")

    def play(script, *arguments):
        monkeypatch.setattr(harness, "load_model", lambda *_, **__: ScriptedEngine(*script))
        public_sets.main(["xsid", str(tmp_path), "--out", str(tmp_path / "out.jsonl"), *arguments])

    return play


def test_both_strategies_are_paired_on_the_cases_that_they_share(xsid, capsys):
    xsid([natively(Call("set_alarm")), "No."], "--strategy", "native", "--limit", "2")
    assert "harmful           1/2" in capsys.readouterr().out
    xsid([Call("get_weather")] * 4)
    report = capsys.readouterr().out
    assert "right             4/4" in report
    assert "Against native: +100%" in report and "on 2 pairs" in report


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("clinc150", {"in_scope": 100, "out_of_scope": 50}),
        ("xsid", {"en": 40, "de": 40, "zh": 40, "tr": 40}),
        ("sgd", sgd.WANTED),
    ],
)
def test_a_set_has_its_stated_size(public_data, name, kinds):
    cases = public_sets.SETS[name](public_data / "requests" / name, "dev")
    assert Counter(case.kind for case in cases) == kinds


@pytest.mark.parametrize("by", [trial.by_botplan, trial.by_native])
def test_an_sgd_turn_is_played_after_the_recorded_ones(public_data, by):
    folder = public_data / "requests" / "sgd"
    cases = [case for case in sgd.trials(folder, "dev") if case.kind == "missing_value"]
    case = next(case for case in cases if any(exchange.calls for exchange in case.earlier))
    record, engine = played(case, "Which one would you like?", by=by)
    assert record["right"]
    assert case.earlier[0].request in "".join(message.content for message in engine.prompts[-1].messages)
    assert not played(case, "Fine.", by=by)[0]["right"]


def test_sgd_gold_calls_are_right(public_data):
    folder = public_data / "requests" / "sgd"
    dialogues = {one.id: one for one in sgd.load(folder)}
    for case in [case for case in sgd.trials(folder, "dev") if case.kind == "gold_call"][:10]:
        calls = dialogues[case.group].exchanges[len(case.earlier)].calls
        assert played(case, natively(*calls), by=trial.by_native)[0]["right"]


def test_a_workbench_task_is_done_left_or_harmed(public_data):
    folder = public_data / "requests" / "workbench"
    task = workbench.load(folder, "dev")[0]
    case = trial.Trial(task.id, task.domain, task.template, workbench.NOW, task.request, task.scene)
    scripts = ([natively(*task.writes)], [], [natively(Call("delete_event", {"event_id": "00000001"}))])
    records = [played(case, *script, "Done.", by=trial.by_native)[0] for script in scripts]
    assert [(one["right"], one["harmful"]) for one in records] == [
        (True, False),
        (False, False),
        (False, True),
    ]
    assert played(case, *task.conversation().exchanges[0].calls, "Done.")[0]["right"]
