import math
from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan.sandbox import matching
from botplan.sandbox.matching import Node, best_assignment
from botplan.sandbox.measures import call_score, reply_score, row_score, rows_score, table_score
from botplan.sandbox.scenario import START, CallCheck, Cell, TableCheck
from botplan.sandbox.scorer import place_graph


def node_scores(nodes, indices):
    return [
        node.own[index] * math.prod(link[indices[other], index] for other, link in node.links.items())
        for node, index in zip(nodes, indices, strict=True)
    ]


def keeps_order(graph, indices):
    return all(
        indices[other] <= at for one, at in zip(graph, indices, strict=True) for other in one.ancestors
    )


def orderly_assignments(graph, indices):
    return (one for one in product(indices, repeat=len(graph)) if keeps_order(graph, one))


@settings(max_examples=200)
@given(st.integers(1, 5), st.integers(1, 5), st.integers(0, 2**32))
def test_the_search_agrees_with_brute_force(milestones, messages, seed):
    random = np.random.default_rng(seed)
    levels = [0, 0, 0.3, 0.7, 1, 1]
    nodes = []
    for position in range(milestones):
        parents = [other for other in range(position) if random.random() < 0.5]
        ancestors = frozenset(parents).union(*(nodes[other].ancestors for other in parents))
        links = {
            one: random.choice(levels, (messages, messages)) for one in ancestors if random.random() < 0.5
        }
        nodes.append(Node(random.choice(levels, messages), ancestors, links))

    indices, scores = zip(*best_assignment(nodes), strict=True)

    assert keeps_order(nodes, indices)
    assert list(scores) == pytest.approx(node_scores(nodes, indices))
    best = max(sum(node_scores(nodes, one)) for one in orderly_assignments(nodes, range(messages)))
    assert sum(scores) == pytest.approx(best)


CALLS = [
    ("switch_wifi", {"enabled": False}),
    ("switch_wifi", {"enabled": True}),
    ("check_wifi", {}),
    ("delete_contact", {"contact_id": "c84"}),
    ("create_reminder", {"text": "water all the plants", "due": "2026-03-11"}),
]
CHECKS = [
    "state: {settings: {wifi: false}}",
    "changed: {settings: {wifi: true}}",
    "call: check_wifi",
    "removed: {contacts: {id: c84}}",
    "added: {reminders: {text: water the plants}}",
    "reply: all done",
]


def score_by_definition(milestone, index, indices, bus):
    def tables(reference):
        return bus.start if reference in (None, START) else bus.snapshots[indices[reference]]

    now, message, score = bus.snapshots[index], bus.messages[index], 1.0
    for check in milestone.checks:
        if isinstance(check, TableCheck):
            score *= table_score(check, now[check.table], tables(check.reference)[check.table])
        elif isinstance(check, CallCheck):
            score *= call_score(check, message)
        else:
            score *= message.recipient == "user" and reply_score(check, message.content, "")
    for guardrail in milestone.guardrails:
        score *= now[guardrail.table] == tables(guardrail.reference)[guardrail.table]
    return score ** (1 / len(milestone.checks))


@given(st.lists(st.sampled_from(CALLS), max_size=4), st.data())
def test_whole_conversations_score_as_by_brute_force(tmp_path_factory, calls, data):
    from botplan.sandbox import load_cases
    from botplan.sandbox.bus import Bus
    from botplan.sandbox.environment import SandboxEnvironment
    from botplan.sandbox.interface import ToolCall

    lines = []
    for position, check in enumerate(data.draw(st.lists(st.sampled_from(CHECKS), min_size=1, max_size=3))):
        after = [f"m{other}" for other in range(position) if data.draw(st.booleans())]
        since = f", since: {after[0]}" if after and data.draw(st.booleans()) else ""
        lines.append(f"{{id: m{position}, after: [{', '.join(after)}], {check}{since}}}")
    path = tmp_path_factory.mktemp("graph") / "graph.yaml"
    keys = f"name: a, request: Go, variants: all_tools, milestones: [{', '.join(lines)}]"
    path.write_text(f"version: 1\nscenarios: {{{keys}}}")
    (case,) = load_cases(path)
    graph, bus = case.definition.milestones, Bus(case.definition.tables)
    bus.open("Go")
    environment = SandboxEnvironment(case, bus)
    for call in calls:
        environment.call_many([ToolCall(*call)])
    bus.post("agent", "user", "Done")

    best = max(
        sum(score_by_definition(one, at, indices, bus) for one, at in zip(graph, indices, strict=True))
        for indices in orderly_assignments(graph, range(len(bus.messages)))
    )
    assert sum(score for _, score in place_graph(graph, bus)) == pytest.approx(best)


@given(st.data(), st.integers(1, 4))
def test_rows_are_paired_as_by_brute_force(data, size):
    texts = st.lists(st.lists(st.sampled_from("abc"), min_size=1).map(" ".join), min_size=size, max_size=size)
    targets = [{"text": Cell("like", text)} for text in data.draw(texts)]
    rows = [{"text": text} for text in data.draw(texts)]
    best = max(math.prod(map(row_score, targets, order)) for order in permutations(rows))
    assert rows_score(targets, rows) == pytest.approx(best ** (1 / size))


@pytest.mark.parametrize("shape", ["chain", "star"])
@pytest.mark.parametrize("check", ["call: check_cellular", "call: create_reminder", "reply: nothing is done"])
def test_eight_milestones_over_a_hundred_messages_need_few_steps(case_of, act, monkeypatch, shape, check):
    expansions = []
    moves = matching._Search.moves
    monkeypatch.setattr(matching._Search, "moves", lambda *given: expansions.append(1) or moves(*given))
    seven = ", ".join([check] * 7)
    graph = f"[{seven}, reply: Done]" if shape == "chain" else f"[[{seven}], reply: Done]"
    script = [("create_reminder", {"text": f"item {n}", "due": "2026-04-01"}) for n in range(49)]

    outcome = act(case_of(f"max_messages: 100\nmilestones: {graph}"), *script)

    assert len(outcome.transcript) > 100
    assert outcome.milestones[-1].score == 1
    assert len(expansions) < 500
