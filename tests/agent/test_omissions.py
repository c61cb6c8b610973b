"""An optional parameter that the request speaks of is put before the model, which decides."""

import pytest

from botplan import Tool
from botplan.core.schema import problems
from botplan.testing import Call

PLAIN = {"town": "Oban"}


@pytest.fixture
def play(desk, small_model):
    def run(request, signature, fuller, end=0.6, model="smollm3-3b"):
        desk.read(f"find_cabin town {signature}")
        script = Call("find_cabin", PLAIN, request), Call("find_cabin", PLAIN | fuller)
        engine = small_model(*script[: 1 + bool(fuller)], "Done.", name=model, of_values={"}": end})
        desk.run(request, engine=engine)
        asked = [getattr(prompt.constraint, "schema", None) for prompt in desk.prompts("translator")]
        return [schema for schema in asked if schema][1:]

    return run


@pytest.mark.parametrize(
    ("request_", "signature", "fuller", "end"),
    [
        ("A cabin in Oban with a sea view", "view? floor?:integer", {"view": "sea"}, 0.6),
        ("A cabin in Oban with 3 bathrooms", "view? baths?:integer", {"baths": 3}, 0.99),
        ("A cabin in Oban that Morag lets", "owner? floor?:integer", {"owner": "Morag"}, 0.6),
    ],
)
def test_the_model_may_add_what_it_overlooked(desk, play, request_, signature, fuller, end):
    (offered,) = play(request_, signature, fuller, end)
    assert desk.called("find_cabin") == [("Oban", *fuller.values())]
    assert not problems(offered, PLAIN | fuller) and not problems(
        offered, PLAIN | dict.fromkeys(fuller, "unknown")
    )
    assert problems(offered, {"town": "Leeds"} | fuller)


@pytest.mark.parametrize("nothing", ["unknown", None, ""])
def test_the_first_call_stands_if_the_model_declines(desk, play, nothing):
    assert play("A cabin in Oban, never mind the view", "view?", {"view": nothing})
    assert desk.called("find_cabin") == [("Oban",)]


@pytest.mark.parametrize(("signature", "end"), [("tell_guests?:boolean", 0.99), ("guest_id?", 0.6)])
def test_neither_a_switch_nor_an_id_is_offered_for_a_count(play, signature, end):
    assert not play("A cabin in Oban with two guests", signature, {}, end)


def test_an_added_value_is_checked_like_any_other(desk, small_model):
    script = [Call("book_cabin", PLAIN | extra, "Book a cabin.") for extra in ({}, {"floor": 7}, {})]
    engine = small_model(*script, "Done.", name="smollm3-3b", of_values={"}": 0.6})
    result = desk.write("book_cabin town floor?:integer").run(
        "Book a cabin in Oban, any floor", engine=engine
    )
    assert ([step.reason for step in result.held], desk.calls) == (["untraced"], [("book_cabin", "Oban")])


@pytest.mark.parametrize(
    ("request_", "options"),
    [
        ("A cabin in Oban with a sea view", {"end": 0.95}),
        ("A cabin in Oban with a sea view", {"model": "scripted"}),
        ("A cabin in Oban, please", {}),
    ],
)
def test_nothing_is_offered_without_both_a_doubt_and_a_word_for_it(desk, play, request_, options):
    assert not play(request_, "view?", {}, **options)
    assert desk.called("find_cabin") == [("Oban",)]


@pytest.mark.parametrize(("effects", "asks"), [("read", 2), ("write", 1)])
def test_a_writes_switch_is_not_offered_for_a_word_of_its_description(desk, small_model, effects, asks):
    force = {"type": "boolean", "description": "Also while it is busy."}
    schema = {"properties": {"host": {"type": "string"}, "force": force}, "required": ["host"]}
    desk.tools.append(Tool.from_schema("probe", "", schema, lambda host: "ok", effects=effects))
    engine = small_model(Call("probe", {"host": "Alma"}), "Done.", name="smollm3-3b", of_values={"}": 0.6})
    desk.run("Probe Alma, it seems busy", engine=engine)
    assert sum(hasattr(prompt.constraint, "schema") for prompt in desk.prompts("translator")) == asks


@pytest.mark.parametrize(
    ("request_", "held"), [("Show all roots of it", []), ("Show its roots", ["untraced"])]
)
def test_a_listed_option_that_is_a_common_word_counts_if_the_user_typed_it(desk, request_, held):
    schema = {"properties": {"kind": {"type": "string", "description": "Either 'real' or 'all'."}}}
    desk.tools.append(Tool.from_schema("get_roots", "", schema, lambda kind: [], effects="read"))
    result = desk.run(request_, Call("get_roots", {"kind": "all"}), "None.")
    assert [step.reason for step in result.held] == held
