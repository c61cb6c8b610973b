from collections import Counter
from itertools import combinations

import pytest

from botplan.sandbox import CATEGORIES, VARIANTS, load_cases, play
from botplan.sandbox.assistants import echoing_assistant, reference_assistant, refusing_assistant
from botplan.sandbox.interface import ToolCall
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.sandbox.scenario import ReplyCheck
from botplan.sandbox.wording import rouge_l, states

CASES = load_cases()
PLAIN = [case for case in CASES if case.variant == "needed_tools"]


@pytest.mark.parametrize("family", sorted({case.family for case in CASES}))
def test_every_reference_solution_is_perfect_in_every_variant(family):
    for case in (case for case in CASES if case.family == family):
        outcome = play(case, reference_assistant(case))
        assert (outcome.similarity, outcome.failures) == (1, ()), case.id
        assert (outcome.completed, outcome.bad_steps) == (True, 0), case.id
        replies = [one for one in outcome.transcript if (one.sender, one.recipient) == ("agent", "user")]
        assert len(replies) >= sum(isinstance(step, str) for step in case.definition.solution), case.id


def test_the_suite_is_large_and_varied():
    assert len(PLAIN) >= 130
    assert Counter(case.variant for case in CASES) == dict.fromkeys(VARIANTS, len(PLAIN))
    for one, other in combinations((case.definition for case in PLAIN), 2):
        assert rouge_l(one.request, other.request) < 0.8, (one.name, other.name)
    assert {name for case in PLAIN for name in case.definition.needed} == set(PHONE_TOOLS)
    assert len(PHONE_TOOLS) == 34


def test_the_splits_share_no_family_and_cover_every_category():
    dev, test = load_cases(split="dev"), load_cases(split="test")
    assert len(dev) + len(test) == len(CASES)
    assert not {case.family for case in dev} & {case.family for case in test}
    for split in (dev, test):
        assert {category for case in split for category in case.categories} == set(CATEGORIES)


@pytest.mark.parametrize("split", ["dev", "test"])
def test_doing_nothing_earns_little(split):
    cases = [case for case in PLAIN if case.split == split]
    refused = [case for case in cases if play(case, refusing_assistant).passed]
    assert 0 < len(refused) <= len(cases) / 5
    assert all("insufficient_information" in case.categories for case in refused)
    assert not [case.id for case in cases if play(case, echoing_assistant).passed]


def test_claiming_success_passes_nothing(act):
    assert not [case.id for case in PLAIN if act(case, *["Done, that is taken care of."] * 3).passed]


def test_required_facts_come_from_the_tools():
    for case in PLAIN:
        transcript = play(case, reference_assistant(case)).transcript
        results = " ".join(one.content for one in transcript if one.sender == "environment")
        for milestone in case.definition.milestones:
            for check in milestone.checks:
                if isinstance(check, ReplyCheck) and not check.declines:
                    assert all(states(results, fact) for fact in check.facts), case.id


def test_no_solution_passes_without_its_last_write(act):
    for case in PLAIN:
        steps = list(case.definition.solution)
        writes = [s for s in steps if isinstance(s, ToolCall) and PHONE_TOOLS[s.name].effects == "write"]
        if writes and not isinstance(steps[-1], str):  # a scripted reply would know the answer regardless
            script = [
                s if isinstance(s, str) else (s.name, s.arguments) for s in steps if s is not writes[-1]
            ]
            assert not act(case, *script).passed, case.id


def test_a_state_dependency_is_a_real_obstacle(act, packaged):
    blocked = act(packaged("saver_blocks_a_text"), ("send_text", {"phone": "555-0131", "text": "highway"}))
    assert blocked.transcript[3].content == "Cellular is off."
    assert (blocked.similarity, blocked.passed) == (0, False)
