import json
import re
import threading

import pytest
from chat_server import error, says
from click.testing import CliRunner

from botplan.cli.main import main

USAGE = {"prompt_tokens": 5000, "completion_tokens": 5}


@pytest.fixture
def bench(tmp_path):
    data = tmp_path / "bfcl_eval" / "data"
    (data / "possible_answer").mkdir(parents=True)
    parameters = {"type": "dict", "properties": {"n": {"type": "integer"}}, "required": ["n"]}
    function = {"name": "double", "description": "Double a number.", "parameters": parameters}
    cases, answers = [], []
    for n in range(6):
        question = [[{"role": "user", "content": f"Double {n}"}]]
        cases.append({"id": f"simple_python_{n}", "question": question, "function": [function]})
        answers.append({"id": f"simple_python_{n}", "ground_truth": [{"double": {"n": [n]}}]})
    for folder, rows in ((data, cases), (data / "possible_answer", answers)):
        (folder / "BFCL_v4_simple_python.json").write_text("\n".join(map(json.dumps, rows)))

    def run(output, *more):
        options = [f"--data={data}", "--category=simple_python", f"-o{tmp_path / output}", *more]
        return CliRunner().invoke(main, ["bench", "bfcl", *options], catch_exceptions=False)

    return run


def outcomes(folder):
    cases = json.loads((folder / "results.json").read_text())["cases"]
    for case in cases:
        del case["outcome"]["usage"]["seconds"]
    return {case["id"]: case["outcome"] for case in cases}


def test_workers_share_the_cases_resume_and_agree_with_one(server, bench, tmp_path, home, monkeypatch):
    monkeypatch.setenv("LAB_PASS", "the-labs-own-key")
    (home / "botplan.toml").write_text(f'[[remote]]\nurl = "{server.url}"\nkey_env = "LAB_PASS"')
    together, broken, asked = threading.Barrier(2, timeout=120), {5}, []

    def respond(body):
        text = json.dumps(body["messages"])
        n = int(re.search(r"Double (\d)", text)[1])
        if "next step" in text:
            step = {"task": "Double it.", "tool": "(answer)" if "Done." in text or n == 3 else "double"}
            if "Done." not in text:
                asked.append(n)
                if len(asked) <= 2:
                    together.wait()
            return (
                error(400, "the-labs-own-key broke it")
                if n in broken
                else says(json.dumps(step), usage=USAGE)
            )
        return says(json.dumps({"n": n}) if "response_format" in body else "Done.", usage=USAGE)

    server.respond = respond
    assert bench("many", f"-m{server.url}", "--workers=2").exit_code == 1
    stored = "".join(path.read_text() for path in (tmp_path / "many").rglob("*") if path.is_file())
    assert "[secret] broke it" in stored
    assert "the-labs-own-key" not in stored
    broken.clear()
    before = len(asked)
    shared = bench("many", f"-m{server.origin}#tiny")
    assert (shared.exit_code, asked[before:]) == (0, [5])
    alone = bench("one", f"-m{server.url}")
    assert outcomes(tmp_path / "many") == outcomes(tmp_path / "one")
    assert sum(outcome["passed"] for outcome in outcomes(tmp_path / "one").values()) == 5
    assert "seconds are shared" in shared.stdout
    assert "shared" not in alone.stdout.partition("Report:")[0]
    assert set(server.keys) == {"the-labs-own-key"}

    # As stored before there were servers and workers.
    for path in (tmp_path / "one").glob("runs/*/*.json"):
        path.write_text(re.sub(r', "(workers|is_remote)": \w+', "", path.read_text()))
    assert "83%" in CliRunner().invoke(main, ["bench", "report", str(tmp_path / "one")]).stdout


def test_a_server_can_play_the_user(server, tmp_path):
    server.serve_models({"id": "agent"}, {"id": "user"})

    def respond(body):
        if body["model"] == "user":
            return "Never mind."
        return '{"task": "", "tool": "(answer)"}' if "response_format" in body else "Which one do you mean?"

    server.respond = respond
    models = [f"--model={server.url}#agent", f"--user-model={server.url}#user"]
    result = CliRunner().invoke(main, ["bench", "sandbox", "-n1", "--split=dev", f"-o{tmp_path}", *models])
    assert result.exit_code == 0
    assert {body["model"] for body in server.bodies} == {"agent", "user"}


def test_workers_are_refused_for_a_local_model_and_quantizations_for_a_server(server, bench, tmp_path):
    for options, message in [
        (["--workers=2"], "the default model is local"),
        (["--workers=2", f"-m{server.url},smollm2-135m"], "smollm2-135m is local"),
        ([f"-m{server.url}", "-qq8_0"], "is a server"),
    ]:
        result = bench("out", *options)
        assert result.exit_code == 2
        assert message in result.stderr
    assert not (tmp_path / "out").exists()
