import json
import threading

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan import Agent, tool
from botplan.agent.observer.outline import Outline
from botplan.agent.observer.picks import PickError, grammar, parse_pick
from botplan.agent.observer.tables import tables_of
from botplan.core.errors import UnfinishedError
from botplan.engines.grammar import check_constraint
from botplan.testing import Call, Pick, ScriptedEngine

CRATES = [
    {
        "id": f"C-{n}",
        "label": f"Crate {n}",
        "kilos": (n * 37) % 1009,
        "state": ["full", "empty", "lost"][n % 3],
        "owner": {"name": f"Farm {n % 50}", "town": ["Łódź", "Oslo"][n % 2]},
        "packed": f"20{10 + n % 15}-03-01",
        "remark": "Nothing of note was written on this crate's lid, nor on its sides.",
    }
    for n in range(300)
]
YARD = {"id": 7, "page": 1, "crates": CRATES}


def run(request, *script, data=YARD, tools=(), **options):
    engine = ScriptedEngine(Call("get_yard", task="Get the yard."), *script, "I see.")
    get_yard = tool(lambda: data, name="get_yard", effects="read")
    result = Agent(engine, [get_yard, *tools], **options).run(request)
    return result, [prompt for prompt in engine.prompts if prompt.role == "observer"]


def picked(request, query, data=YARD):
    result, _ = run(request, Pick(query), data=data)
    return list(json.loads(result.steps[0].observation).values())[-1]


@pytest.mark.parametrize(
    ("request_", "query", "expected"),
    [
        ("How many are lost?", "SELECT COUNT(*) FROM crates WHERE state = 'lost'", {"count": 100}),
        (
            "How many lost in lodz?",
            "select count(*) from crates where state='LOST' and owner.town = \"Lodz\";",
            {"count": 50},
        ),
        ("How many from 2024 on?", "SELECT COUNT(*) FROM crates WHERE packed >= '2024'", {"count": 20}),
        ("How many not full?", "SELECT COUNT(*) FROM crates WHERE state <> 'full'", {"count": 200}),
        ("The total?", "SELECT SUM(kilos) FROM crates", {"sum of kilos": sum(c["kilos"] for c in CRATES)}),
        (
            "The heaviest?",
            "SELECT MAX(kilos) FROM crates",
            [{"id": "C-109", "label": "Crate 109", "kilos": 1006}],
        ),
        (
            "The lightest over 3?",
            "SELECT kilos FROM crates WHERE kilos > 3 ORDER BY kilos LIMIT 1",
            [{"id": "C-191", "label": "Crate 191", "kilos": 4}],
        ),
    ],
)
def test_code_filters_counts_and_sorts(request_, query, expected):
    assert picked(request_, query) == expected


def test_json_that_arrives_as_text_is_picked_from_too():
    assert picked("How many?", "SELECT COUNT(*) FROM crates", json.dumps(YARD)) == {"count": 300}


def test_a_nested_list_keeps_the_id_of_its_record():
    orders = [{"id": n, "lines": [{"item": f"bolt{n}", "note": "x " * 40}]} for n in range(60)]
    rows = picked("Who has bolt41?", "SELECT item FROM lines WHERE item = 'bolt41'", {"orders": orders})
    assert rows == [{"order_id": 41, "item": "bolt41"}]


def test_an_id_that_was_not_picked_survives_for_the_next_step():
    shipped = []
    ship = tool(lambda crate_id: shipped.append(crate_id), name="ship")
    pick = Pick("SELECT kilos FROM crates ORDER BY kilos DESC LIMIT 1")
    run("Ship the heaviest crate", pick, Call("ship", {"crate_id": "C-109"}), tools=[ship])
    assert shipped == ["C-109"]


@pytest.mark.parametrize(
    ("first", "reason"),
    [
        ("SELECT COUNT(*) FROM crates WHERE state = 'missing'", "no row has state = missing; it has 'full'"),
        ("SELECT weight FROM crates", "crates has no column weight"),
        ("SELECT id FROM boxes", "the tables are result, crates"),
        ("SELECT SUM(remark) FROM crates", "remark holds no numbers"),
        ("DROP TABLE crates", "use only SELECT"),
    ],
)
def test_a_failed_pick_is_tried_again_with_the_reason(first, reason):
    second = Pick("SELECT COUNT(*) FROM crates WHERE state = 'lost'")
    result, prompts = run("How many are missing?", Pick(first), second)
    assert reason in prompts[1].messages[-1].content
    assert json.loads(result.steps[0].observation) == {"crates where state = lost": {"count": 100}}


def test_what_is_not_there_is_said_to_be_missing():
    absent = Pick("SELECT kilos FROM crates WHERE id = 'C-999'")
    result, prompts = run("What does C-999 weigh?", absent, absent, absent)
    assert len(prompts) == 2
    assert result.steps[0].observation.startswith("There are no crates where id = C-999.")


def test_a_value_that_the_observer_invents_is_no_source_for_a_write():
    paid = []
    pay = tool(lambda amount: paid.append(amount), name="pay")
    pick = Pick("SELECT id FROM crates WHERE kilos < 77777 LIMIT 1")
    result, _ = run("Pay for a crate", pick, Call("pay", {"amount": 77777}), tools=[pay])
    assert "77777" not in result.steps[0].observation
    assert paid == []


def test_without_a_pick_the_rows_that_share_most_words_are_shown():
    result, _ = run("Tell me about crate 217")
    assert '[{"id": "C-217"' in result.steps[0].observation


def test_a_stop_while_the_observer_reads_leaves_the_call_on_record_as_run():
    cancel = threading.Event()
    engine = ScriptedEngine(Call("get_yard"), Pick("SELECT id FROM crates"))
    counted = engine.count_tokens

    def count_then_cancel(text):
        if "crates (300 rows)" in text:
            cancel.set()
        return counted(text)

    engine.count_tokens = count_then_cancel
    result = Agent(engine, [tool(lambda: YARD, name="get_yard")]).run("Get the yard", cancel=cancel)
    assert (result.status, result.steps[0].outcome, result.steps[0].result) == ("cancelled", "ok", YARD)


@pytest.mark.parametrize(("effects", "outcome"), [("write", "unknown"), ("read", "error")])
def test_a_call_that_got_no_answer_may_have_had_an_effect(effects, outcome):
    def post():
        raise UnfinishedError("No answer came.")

    engine = ScriptedEngine(Call("post"), "Done.")
    assert Agent(engine, [tool(post, effects=effects)]).run("Post it").steps[0].outcome == outcome


@pytest.mark.model
def test_a_megabyte_costs_at_most_600_tokens(model, tmp_path):
    data = {"crates": [{**crate, "id": f"C-{n}"} for n, crate in enumerate(CRATES * 17)]}
    assert len(json.dumps(data)) > 1_000_000
    run("How many are there?", data=data, observer=model)  # reads the fixed prompt, once for all
    log = tmp_path / "log.jsonl"
    result, _ = run("Which full crates are in Oslo?", data=data, observer=model, log=log)
    picks = [
        record for record in map(json.loads, log.read_text().splitlines()) if record["role"] == "observer"
    ]
    assert parse_pick(picks[0]["output"]).table == "crates"
    observation = result.steps[0].observation
    assert sum(pick["usage"]["tokens_read"] for pick in picks) + model.count_tokens(observation) <= 600


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=20),
    lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.text(max_size=6), inner, max_size=5),
    max_leaves=25,
)


@given(st.lists(ANY_JSON, min_size=1, max_size=4), st.text(max_size=30), st.booleans())
def test_any_result_has_a_valid_grammar_and_an_observation_within_the_budget(items, words, is_wrapped):
    data = {"rows": items * 150} if is_wrapped else items * 150
    if tables := tables_of(data):
        outline = Outline(tables, f"{words} {items}", 140, lambda text: len(text) // 4)
        check_constraint(grammar(outline))
    result, _ = run(f"Look {words}", Pick(f"SELECT * FROM {'rows' if is_wrapped else 'result'}"), data=data)
    assert result.steps[0].outcome == "ok"
    assert len(result.steps[0].observation) <= 4 * 310


PIECES = "SELECT * a , FROM t WHERE = 'x' 1 AND ORDER BY LIMIT ( ) COUNT(*)"


@given(st.lists(st.sampled_from(PIECES.split())))
def test_any_text_is_a_pick_or_gets_a_reason(pieces):
    try:
        assert parse_pick(" ".join(pieces)).table in pieces
    except PickError as error:
        assert "SELECT" in str(error)
