from dataclasses import replace

import ideas
import pytest
from public import trial, workbench

from botplan import Tool
from botplan.testing import Call, ScriptedEngine

RING = Call("ring_bell", {"times": 2})


def played(idea, *script):
    schema = {"properties": {"times": {"type": "integer"}}, "required": ["times"]}
    tool = Tool.from_schema("ring_bell", "Ring the bell.", schema, lambda times: "ok", effects="write")
    scene = trial.Scene([replace(tool, confirm=False)], lambda seen: {"faults": [], "calls": seen.calls})
    case = trial.Trial("1", idea, "1", workbench.NOW, "Ring the bell 2 or 3 times", lambda: scene)
    engine = ScriptedEngine(*script, context_size=16384)
    record = ideas.play(case, engine)
    last = [prompt for prompt in engine.prompts if prompt.role == "translator"][-1]
    return record, "\n".join([*(message.content for message in last.messages), last.prefill])


@pytest.mark.parametrize(
    ("idea", "script", "text"),
    [
        ("thought", [RING, " the request."], "Note: The right values follow from the request."),
        ("whole_plan", [" ring.", RING], "3 times\nPlan, in one line: first ring."),
        ("nearest_demonstration", [RING], "Fine our member in Hull"),
    ],
)
def test_an_idea_adds_its_text_to_the_prompt(idea, script, text):
    record, shown = played(idea, *script, "Done.")
    assert record["calls"] == [RING]
    assert shown.count(text) == played("plain", RING, "Done.")[1].count(text) + 1


@pytest.mark.parametrize(("times", "waits"), [(2, False), (3, True)])
def test_a_write_waits_where_the_second_way_leads_elsewhere(times, waits):
    record, _ = played("second_way", RING, Call("ring_bell", {"times": times}), "Done.")
    assert (record["confirmed"], record["calls"]) == (waits, [] if waits else [RING])
