from contextlib import nullcontext
from dataclasses import replace
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan import BotplanError
from botplan.agent.moves import ANSWER
from botplan.agent.wording import NO_TOOL
from botplan.core.home import Home
from botplan.testing import ScriptedEngine
from botplan.tuning.drills import FAMILY, drills
from botplan.tuning.prompts import questions_of
from botplan.tuning.records import read_records
from botplan.tuning.simulating import SIMULATED, simulate, simulation_key
from botplan.tuning.trajectory import Card, Trajectory
from botplan.tuning.workshop import Workshop
from botplan.tuning.writing import ROUNDS, requests_in, written_requests

STATUS = Card("order_status", "Get the status of an order.", {"type": "object", "properties": {}}, "read")


@pytest.fixture
def cards(recipe):
    return {card.name: card for card in recipe.tools}


@pytest.fixture
def shop_with(recipe, cards, home, monkeypatch):
    def make(writer):
        monkeypatch.setattr(Workshop, "resolve", lambda self, spec: spec)
        monkeypatch.setattr(Workshop, "engine", lambda self, model: nullcontext(writer))
        tools = cards["order_status"], cards["switch_till"]
        return Workshop("shop", replace(recipe, tools=tools, writer="a", requests=12), Home(home))

    return make


def test_only_whole_lines_in_a_users_words_are_kept_once_each():
    first = '1. Where is order 12?\n2. "Has my parcel left?"\nHere are more:\n3. Is [order] late?'
    second = "1. where is order 12?\n2. Call order_status now.\n3. Delete order 7.\n4. And what about the"
    assert [text.lower() for text in requests_in([first, second], STATUS)] == [
        "where is order 12?",
        "has my parcel left?",
    ]


def test_a_question_is_no_request_for_a_change(cards):
    text = "1. Is the till on?\n2. Turn the till off.\n3. Delete the till."
    assert requests_in([text], cards["switch_till"]) == ["Turn the till off."]


@given(st.lists(st.text() | st.text().map("1. {}?".format), max_size=4))
def test_whatever_a_writer_says_gives_short_single_lines(texts):
    requests = requests_in(texts, STATUS)
    assert all(0 < len(text) <= 85 and len(text.splitlines()) == 1 for text in requests)
    assert len(set(requests)) == len(requests)


def test_a_writer_is_asked_once_even_if_it_was_interrupted(shop_with):
    with pytest.raises(BotplanError):
        written_requests(shop_with(ScriptedEngine(*["1. Where is order 12?"] * ROUNDS)))
    writer = ScriptedEngine(*["1. Turn the till off."] * ROUNDS)
    written = {"order_status": ["Where is order 12?"], "switch_till": ["Turn the till off."]}
    assert written_requests(shop_with(writer)) == written
    assert all("switch_till" in prompt.messages[-1].content for prompt in writer.prompts)
    shop = shop_with(ScriptedEngine())
    assert "from the writer" in simulate(shop)
    drilled = [t for t in read_records(shop.folder / SIMULATED, Trajectory) if t.family.startswith(FAMILY)]
    assert {"Where is order 12?", "Turn the till off."} <= {one.requests[0] for one in drilled}


def test_a_writer_of_nothing_usable_is_named(shop_with):
    with pytest.raises(BotplanError, match="a wrote no usable request"):
        written_requests(shop_with(ScriptedEngine(*["As an AI, I"] * 2 * ROUNDS)))


def test_another_writer_makes_another_simulation(recipe):
    assert len({simulation_key(replace(recipe, writer=writer)) for writer in ("", "a", "b")}) == 3


def test_drills_look_an_id_up_first_and_decline_what_is_not_on_the_list(cards):
    written = {
        "refund_customer": ["Give Lena her 20 back.", "Refund c417 his 9."],
        "switch_till": ["Turn the till off."],
    }
    offered = [cards["find_customer"], cards["refund_customer"]]
    shown = {card.name: replace(card, name=f"fn{number}") for number, card in enumerate(offered)}
    made = list(drills(written, offered, [cards["switch_till"]], shown, "", "2026-05-04T09:00:00", Random(0)))
    assert {one.requests[0]: one.decisions[0].tool for one in made[:-1]} == {
        "Give Lena her 20 back.": "fn0",
        "Refund c417 his 9.": "fn1",
        "Turn the till off.": NO_TOOL,
    }
    assert made[-1].decisions[0].tool == ANSWER
    assert all(len(list(questions_of(one, ScriptedEngine()))) == 1 for one in made)
