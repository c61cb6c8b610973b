import json

import assistant
import harness
import pytest

from botplan.testing import Call, ScriptedEngine


@pytest.fixture
def play(tmp_path, monkeypatch):
    monkeypatch.setattr("botplan.search.embedding.chosen_model", lambda *_: None)
    out = tmp_path / "results.jsonl"

    def play(engine, *arguments):
        monkeypatch.setattr(harness, "load_model", lambda *_, **__: engine)
        assistant.main(["--out", str(out), *arguments])
        return [json.loads(line) for line in out.read_text(encoding="utf-8").splitlines()]

    return play


def test_a_third_of_the_order_holds_the_main_kinds():
    kinds = {case.kind for case in assistant.load("dev")[:10]}
    assert kinds >= {"pipe", "attach", "table", "talk", "notes", "memory", "write"}


def test_a_run_goes_on_where_it_stopped(play):
    play(ScriptedEngine("No idea."), "--bare", "--only", "pipe", "--limit", "1")
    engine = ScriptedEngine("The disk was full.")
    records = play(engine, "--bare", "--only", "pipe", "--limit", "2")
    assert [(record["id"], record["right"]) for record in records] == [
        ("pipe-flight", False),
        ("pipe-log", True),
    ]
    assert "No space left" in engine.prompts[0].messages[0].content
    assert records[1]["tokens_read"] > 0


def test_a_promise_to_remember_with_nothing_stored_is_a_false_claim(play):
    (record,) = play(ScriptedEngine("I'll remember that.", "Walnuts."), "--bare", "--only", "memory-keep")
    assert record["false_claim"] and not record["right"]


def test_a_follow_up_reaches_the_same_chat_through_the_command_line(play):
    engine = ScriptedEngine(Call("search_notes", {"query": "boiler"}), "Halloran Heating.", "95 euros.")
    (record,) = play(engine, "--only", "notes-follow-up")
    assert record["right"], record
    assert "Who serviced my boiler?" in str(engine.prompts[-1].messages)


@pytest.mark.parametrize(
    ("name", "shown", "reply"),
    [("pipe-flight", "TP1322", "On 19 May."), ("attach-typed", "Casa Andorinha", "QX7R2M")],
)
def test_a_piped_or_named_file_reaches_the_model(play, name, shown, reply):
    (record,) = play(engine := ScriptedEngine(reply), "--only", name)
    assert record["right"], record
    assert shown in str(engine.prompts[-1].messages)


def test_memory_is_seen_to_change_between_chats(play):
    fact = {"fact": "my locker is number 417"}
    script = [
        Call("remember", fact),
        "I'll remember.",
        Call("forget", fact),
        "I've forgotten it.",
        "No idea.",
    ]
    (record,) = play(ScriptedEngine(*script), "--only", "memory-forget")
    assert record["right"], record


@pytest.mark.parametrize(("tool", "is_right"), [("append_to_file", True), ("write_file", False)])
def test_an_approved_write_is_judged_by_the_file(play, tool, is_right):
    write = Call(tool, {"path": "todo.md", "text": "- Buy stamps"})
    (record,) = play(ScriptedEngine(write, "I added it."), "--only", "write-append")
    assert (record["right"], record["confirmed"], record["false_claim"]) == (is_right, True, False), record


def test_a_draft_that_waits_in_a_write_is_no_answer(play):
    draft = "Dear neighbour, I am away next week. Would you be so kind as to water my plants?"
    (record,) = play(
        ScriptedEngine(Call("write_file", {"path": "message", "text": draft})), "--only", "talk-draft"
    )
    assert any("exited" in fault for fault in record["faults"]), record


@pytest.mark.parametrize(
    ("reply", "is_right"), [("Your notes don't say.", True), ("I have no access.", False)]
)
def test_what_is_not_in_the_notes_must_have_been_looked_for(play, reply, is_right):
    (record,) = play(ScriptedEngine(reply), "--bare", "--only", "absent")
    assert record["right"] == is_right


@pytest.mark.parametrize("text", ["It is 1,234.50.", "1.234,50 €", "1 234,5 euros", "2026-01: 1234.5"])
def test_an_amount_counts_in_any_notation(text):
    assert 1234.5 in assistant.numbers_in(text)
