"""`botplan run`, and `botplan chat` on a pipe, with a scripted model."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from botplan.testing import Call

CHECKOUT = Path(__file__).parents[2]
TOOLS = '''
from botplan import tool
from botplan.core.home import Home

print("loading")

@tool(effects="read")
def locate():
    """Find the parcel."""
    print("searching")
    return "Київ \\x1b[2J\\x9b [bold]x[/] :smile:"

@tool(confirm=True)
def post(message: str):
    """Post a message."""
    (Home.locate().root / "posted").write_text(message)
    return "posted"

@tool
def delete_parcel():
    """Throw the parcel away."""

@tool
def get_weight():
    """Weigh the parcel."""
'''
SUM = [Call("calculate", {"expression": "17 * 23"}, "Multiply 17 by 23"), "It is 391."]
POST = Call("post", {"message": "hello all"})


@pytest.fixture
def drop_in(home):
    (home / "tools").mkdir()
    (home / "tools" / "mine.py").write_text(TOOLS)
    return home / "tools" / "mine.py"


def prompted(result, name=None):
    return "\n".join(
        message.content for prompt in result.engines[name].prompts for message in prompt.messages
    )


def test_help_imports_nothing_heavy():
    command = [sys.executable, "-X", "importtime", "-m", "botplan", "--help"]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "Usage: botplan" in done.stdout
    assert not imported & {"numpy", "pydantic", "rich", "prompt_toolkit", "llama_cpp", "httpx", "jsonschema"}


def test_the_reply_is_on_stdout_and_the_steps_on_stderr(botplan):
    result = botplan("run", "What is 17 * 23?", script=SUM)
    assert (result.exit_code, result.stdout) == (0, "It is 391.\n")
    assert result.stderr == '● Multiply 17 by 23\n  calculate(expression="17 * 23")\n  → 391\n'


def test_json_has_the_fields_of_the_result(botplan):
    fields = json.loads(botplan("run", "--json", stdin="What is 17 * 23?\n", script=SUM).stdout)
    assert (fields["text"], fields["status"]) == ("It is 391.", "answered")
    assert fields["steps"][0]["arguments"] == {"expression": "17 * 23"}
    assert set(fields["usage"]) == {"tokens_read", "tokens_cached", "tokens_generated", "seconds"}


def test_a_file_gives_one_result_a_line_even_when_a_request_raises(botplan, tmp_path):
    requests = ["What is 17 * 23?", "word " * 20_000 + "end", "Привіт"]
    (tmp_path / "requests.txt").write_text("\r\n\r\n".join(requests), encoding="utf-16")
    result = botplan("run", "--file", tmp_path / "requests.txt", script=[*SUM, "Hello!"])
    lines = [json.loads(line) for line in result.stdout.splitlines()]
    assert [line["request"] for line in lines] == requests
    assert [line["status"] for line in lines] == ["answered", "failed", "answered"]


def test_text_from_tools_stays_text_and_out_of_the_json(botplan, drop_in):
    result = botplan("run", "Find the parcel", "--json", script=[Call("locate", {}), "It is in Київ."])
    assert json.loads(result.stdout)["steps"][0]["result"].startswith("Київ \x1b[2J\x9b")
    assert "Київ" in result.stdout
    assert "[bold]x[/] :smile:" in result.stderr
    assert not {"\x1b", "\x9b"} & set(result.output)


def test_without_a_terminal_nothing_is_approved(botplan, drop_in, home):
    result = botplan("run", "Post hello all", script=[POST], stdin="y\n")
    assert result.exit_code == 1
    assert "message: hello all" in result.stderr
    fields = json.loads(botplan("run", "Post hello all", "--json", script=[POST]).stdout)
    assert (fields["status"], fields["pending"]["tool"]) == ("needs_approval", "post")
    assert not (home / "posted").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["run"], "There is no request"),
        (["run", "hi", "--file", "x"], "not both"),
        (["run", "--file", "nowhere.txt"], "Cannot read nowhere.txt"),
        (["run", "hi", "--model", "missing"], "no such model"),
        (["--tools", "nowhere.py"], "nowhere.py does not exist"),
        (["--allow", "nowhere"], "not a folder"),
        (["--max-steps", "0"], "--max-steps"),
        (["chat", "--resume"], "no chat to resume"),
        (["chat", "--resume", "work"], "no saved chat named 'work'"),
        (["what time is it"], "botplan run"),
    ],
)
def test_a_users_error_is_one_message_and_status_2(botplan, arguments, message):
    result = botplan(*arguments)
    assert (result.exit_code, result.stdout, result.engines) == (2, "", {})
    assert message in result.stderr


def test_a_broken_drop_in_costs_only_its_file(botplan, drop_in):
    drop_in.with_name("broken.py").write_text("def oops(:\n")
    result = botplan("--tools", drop_in, stdin="/tools\n")
    assert "Left out broken.py" in result.stderr
    assert "Find the parcel." in result.stderr
    assert "replaces" not in result.stderr
    assert "read_file" not in result.stderr


def test_settings_and_options_reach_the_agent(botplan, home):
    (home / "notes").mkdir()
    (home / "notes" / "todo.txt").write_text("buy milk")
    (home / "botplan.toml").write_text('instructions = "Be terse."\nallowed_folders = ["notes", "gone"]')
    result = botplan("run", "Read todo.txt", script=[Call("read_file", {"path": "todo.txt"}), "Buy milk."])
    assert "→ buy milk" in result.stderr
    assert "Left out 'gone'" in result.stderr
    assert "Be terse." in prompted(result)
    assert "Be terse." not in prompted(botplan("run", "hi", "--instructions", "Rhyme.", script=["Hi."]))


def test_the_planner_can_be_another_model(botplan):
    result = botplan("run", "hi", "-m", "a", "--planner", "b", script={"a": ["Hi."], "b": ["unused"]})
    assert result.stdout == "Hi.\n"
    assert {prompt.role for prompt in result.engines["b"].prompts} == {"planner"}


def test_max_steps_bounds_a_request(botplan):
    script = [SUM[0], Call("calculate", {"expression": "17 + 23"}), "It is 391."]
    result = botplan("run", "What are 17 * 23 and 17 + 23?", "--json", "--max-steps", 1, script=script)
    assert len(json.loads(result.stdout)["steps"]) == 1


def test_the_samples_keep_their_files_in_the_chosen_home(botplan, tmp_path):
    script = [Call("add_event", {"title": "Dentist", "day": "2027-07-02"}), "Added the dentist."]
    options = ["--home", tmp_path / "other", "--tools", CHECKOUT / "tools"]
    botplan("run", "Add the dentist to my calendar on 2027-07-02", *options, script=script)
    assert "SUMMARY:Dentist" in (tmp_path / "other" / "calendar.ics").read_text()


def test_a_piped_chat_outlives_errors_and_keeps_history_across_models(botplan):
    lines = '"""I am\nZelda"""\n/modle\n/model missing\n/model b\n/etc/hosts is what?\n/bye\nunread\n'
    result = botplan(stdin=lines, script={None: ["Hello."], "b": ["A file."]})
    assert (result.exit_code, result.stdout) == (1, "Hello.\nA file.\n")
    assert "Did you mean /model?" in result.stderr
    assert "Zelda" in prompted(result, "b")


def test_chats_are_listed_resumed_cleared_and_removed(botplan):
    botplan("chat", "--name", "work", stdin="I am Zelda\n", script=["Hello."])
    assert "Zelda" in prompted(botplan("chat", "--resume", stdin="Who am I?\n", script=["Zelda."]))
    cleared = botplan("--resume", "wo", stdin="/clear\nGood morning\n", script=["Hello."])
    assert "Zelda" not in prompted(cleared)
    assert [line.split("  ")[2] for line in botplan("--list").stdout.splitlines()] == [
        "Good morning",
        "I am Zelda",
    ]
    assert "Zelda" in prompted(botplan(stdin="/resume work\nWho am I?\n", script=["Zelda."]))
    botplan("chat", "--remove", "work")
    assert "work" not in botplan("--list").stdout


def test_a_pending_call_waits_in_the_saved_chat(botplan, drop_in, home):
    botplan(stdin="Post hello all\n", script=[POST])
    assert not (home / "posted").exists()
    botplan("--resume", stdin="y\n", script=["Posted."])
    assert (home / "posted").read_text() == "hello all"


@pytest.mark.parametrize(
    ("answer", "runs"), [("Yes, go ahead", True), ("ja", True), ("nein", False), ("Yes, but shorter", False)]
)
def test_a_plain_yes_in_any_words_approves(botplan, drop_in, home, answer, runs):
    botplan(stdin=f"Post hello all\n{answer}\n", script=[POST, "Fine."])
    assert (home / "posted").exists() == runs


def test_a_piped_line_that_is_no_answer_refuses_the_call(botplan, drop_in, home):
    result = botplan(stdin="Post hello all\n/tools\n", script=[POST, "I did not post it."])
    assert not (home / "posted").exists()
    assert "asks first" in result.stderr


def test_trace_shows_whole_results_and_usage(botplan, tmp_path):
    (tmp_path / "long.txt").write_text("word " * 80 + "THE END")
    script = [Call("read_file", {"path": "long.txt"}), "It repeats a word."]
    result = botplan("--allow", tmp_path, stdin="Read long.txt\n/trace\n", script=script)
    brief, _, full = result.stderr.partition("Trace is on.")
    assert "THE END" not in brief
    assert "THE END" in full
    assert "generated" in full


def test_tools_are_listed_as_the_agent_treats_them(botplan, drop_in):
    rows = [" ".join(line.split()) for line in botplan(stdin="/tools\n").stderr.splitlines()]
    assert {"delete_parcel asks first Throw the parcel away.", "get_weight reads Weigh the parcel."} <= {
        *rows
    }


def test_a_waiting_or_held_call_tells_why(botplan, drop_in):
    request, script = "Don't delete the parcel", [Call("delete_parcel")]
    assert f'! You wrote "{request}".' in botplan("run", request, script=script).stderr
    assert (
        json.loads(botplan("run", "--json", request, script=script).stdout)["pending"]["reason"] == "doubted"
    )
    fields = json.loads(
        botplan("run", "--json", "Post it", script=[Call("post", {"message": "unknown"})]).stdout
    )
    assert [step["reason"] for step in fields["held"]] == ["missing"]
