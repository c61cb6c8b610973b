import re
from collections import Counter
from pathlib import Path
from random import Random

import pytest
from rapidfuzz.fuzz import ratio

from botplan.agent.prompt.lines import ANSWER
from botplan.core.transcript import Step
from botplan.sandbox import load_cases
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.testing import ScriptedEngine
from botplan.tools.builtin import builtin_tools
from botplan.tuning.phrasing import MOST_TASK_CHARACTERS
from botplan.tuning.primer import as_shown, fields, offer_for, primer_page
from botplan.tuning.prompts import questions_of
from botplan.tuning.trajectory import Card

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
EVERY = [one for field in fields() for one in field.conversations]


def conversation(request):
    return next((f, one) for f in fields() for one in f.conversations if one.requests[0] == request)


@pytest.mark.parametrize("field", fields(), ids=lambda field: field.conversations[0].family)
def test_every_step_fits_its_tool_and_becomes_an_example(field):
    for one in field.conversations:
        assert len(list(questions_of(one, ScriptedEngine()))) == len(one.decisions) > 0, one.requests
        assert all(len(decision.task) <= MOST_TASK_CHARACTERS for decision in one.decisions)
        for step in (e for e in one.entries if isinstance(e, Step) and e.outcome != "unsourced"):
            card = field.cards[step.tool]
            assert set(card.required) <= set(step.arguments) <= set(card.parameters["properties"]), step


def test_it_has_no_tool_or_request_of_a_benchmark():
    sources = " ".join(path.read_text("utf-8") for path in BENCHMARKS.rglob("*.py"))
    theirs = {*PHONE_TOOLS, *re.findall(r"def (\w+)", sources)} - {tool.name for tool in builtin_tools()}
    assert theirs.isdisjoint(name for field in fields() for name in field.cards)
    scenario_files = [
        path
        for path in sorted(BENCHMARKS.glob("*/*.yaml"))
        if "assistant" not in str(path.relative_to(BENCHMARKS))
    ]
    cases = [*load_cases(), *load_cases(scenario_files)]
    requests = {case.definition.request for case in cases}
    alike = [
        one.requests[0]  # only ours are shown, so that a failure tells little of a test set
        for one in EVERY
        if any(ratio(one.requests[0], request, processor=str.lower) >= 80 for request in requests)
    ]
    assert alike == []


def test_a_held_back_call_is_followed_by_no_decision_to_answer():
    _, one = conversation("Start the mill.")
    assert [decision.tool for decision in one.decisions] == ["queue_job", "none", "queue_job", ANSWER]
    assert [entry.outcome for entry in one.entries if isinstance(entry, Step)] == ["unsourced", "ok"]


def test_no_conversation_comes_twice_before_all_have_come():
    seen, number = Counter(), 0
    while seen.total() < len(EVERY):
        seen.update((one.family, one.entries[0].text) for one in primer_page(number, 8, 0)[1])
        number += 1
    assert len(seen) == seen.total() == len(EVERY)


def test_tools_go_by_the_names_shown_and_a_request_without_its_tool_is_declined():
    field, one = conversation("Pepper weighs 12.4 kg now.")
    masked = {name: Card(f"fn{len(name)}", "", {}, "read") for name in ("find_pets", "update_pet")}
    (shown,) = as_shown([one], field, masked, "Be brief.")
    assert [decision.tool for decision in shown.decisions] == ["fn9", "fn10", ANSWER]
    assert [entry.tool for entry in shown.entries[1:]] == ["fn9", "fn10"]
    (declined,) = as_shown([one], field, {"find_pets": masked["find_pets"]}, "")
    assert [decision.tool for decision in declined.decisions] == ["none"]
    assert list(as_shown([one], field, {"update_pet": masked["update_pet"]}, "")) == []


def test_an_offer_lacks_at_most_one_tool_that_is_asked_for():
    field, conversations = primer_page(0, 8, 0)
    used = {decision.tool for one in conversations for decision in one.decisions} - {ANSWER, "none"}
    offers = [offer_for(field, conversations, Random(seed)) for seed in range(30)]
    assert {len(used - {card.name for card in offer}) for offer in offers} == {0, 1}
