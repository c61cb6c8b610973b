"""A profiled planner's first look at a request."""

import pytest

from botplan.testing import Call, NoTool

PROFILED = "smollm3-3b"
WEATHER = Call("get_weather", {"city": "Oslo"}, "Get the weather in Oslo.")


def written_tasks(desk):
    return [prompt for prompt in desk.prompts("planner") if prompt.constraint is None]


def test_an_obvious_step_needs_no_task_and_its_prompt_is_read_once(desk, small_model):
    engine = small_model(WEATHER, "Mild.", name=PROFILED)
    result = desk.read("get_weather city", "mild").run("How is the weather in Oslo?", engine=engine)
    assert (written_tasks(desk), result.steps[0].task) == ([], "How is the weather in Oslo?")
    assert desk.prompts("responder")[0].prefill.startswith('Tool: get_weather\nArguments:\n{"city": "Oslo"}')
    assert desk.prompts("translator")[0].prefill.startswith("Tool: get_weather\nArguments:\n")


@pytest.mark.parametrize(
    ("request_", "options"),
    [
        ("How is the weather in Oslo?", {"name": "scripted"}),
        ("How is the weather in Oslo?", {"name": PROFILED, "of_tool": 0.98}),
        ("Wie ist das Wetter in Oslo?", {"name": PROFILED}),
        ("I am off to Oslo. How is the weather there?", {"name": PROFILED}),
    ],
)
def test_any_other_step_gets_a_task(desk, small_model, request_, options):
    result = desk.read("get_weather city").run(request_, engine=small_model(WEATHER, "Mild.", **options))
    assert result.steps[0].task == WEATHER.task


@pytest.mark.parametrize(
    ("asked", "of_tool", "calls"), [("tax", 0.97, 1), ("tax", 0.9, 0), ("balance", 0.9, 1)]
)
def test_a_tool_that_the_model_doubts_and_nobody_named_is_not_called(
    desk, small_model, asked, of_tool, calls
):
    call = Call("get_balance", {"mine": True}, "Get the tax rate.")
    engine = small_model(call, "I cannot see that.", name=PROFILED, of_tool=of_tool)
    desk.read("get_balance mine:boolean").run(f"What is my {asked}?", engine=engine)
    assert len(desk.calls) == calls


@pytest.mark.parametrize(("confidence", "is_told"), [(0.7, False), (0.9, True)])
def test_finding_no_tool_takes_no_task_and_is_mentioned_only_if_one_was_wanted(
    desk, small_model, confidence, is_told
):
    engine = small_model(Call("absent", {}), "Roses are red.", name=PROFILED, confidence=confidence)
    desk.read("get_weather city").run("Three names for a rose", engine=engine)
    assert (written_tasks(desk), "no tool" in desk.shown("responder")) == ([], is_told)


def test_the_planner_reads_a_long_reply_only_once_it_wants_a_tool(desk, small_model):
    poem = f"First line. {'And so on. ' * 30}The middle. {'And so forth. ' * 30}Shall I go on?"
    chat = desk.write("save_note text").agent(engine=(engine := small_model(poem, "Thanks."))).chat()
    chat.send("Write a poem")
    chat.send("Lovely")
    assert [text in desk.shown("planner") for text in ("First", "middle", "go on?")] == [True, False, True]
    assert "middle" in desk.shown("responder")
    engine._script.extend([Call("save_note", {"text": poem}, "Save the poem."), "Saved."])
    chat.send("Save it as a note")
    assert "middle" in desk.shown("translator")
    assert desk.calls == [("save_note", poem)]


@pytest.mark.parametrize(
    ("request_", "is_noted"),
    [
        ("Traduis en anglais : je serai en retard demain matin.", False),
        ("Could you draft a short email to my boss?", False),
        ("Write to my boss that I am late", True),
        ("Write a poem and send it to Ada", True),
        ("Book a flight to Rome", True),
    ],
)
def test_a_request_for_a_text_reaches_the_model_as_it_was_typed(desk, request_, is_noted):
    desk.read("get_weather city").run(request_, NoTool("Do it."), "Well.")
    assert (desk.prompts("responder")[0].messages[-1].content != request_) == is_noted
