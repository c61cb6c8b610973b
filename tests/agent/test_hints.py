"""What code works out and tells the model, and the slips that it sends back."""

import pytest

from botplan import Agent
from botplan.testing import Call
from botplan.tools.retrieval import RetrievalTool

LAMP = [{"id": "P-1", "name": "Desk lamp", "price": 80}]


@pytest.mark.parametrize(("price", "runs"), [(88, True), ("80 * 1.1", True), (80, False), (90, False)])
def test_a_change_by_a_percentage_must_change_the_figure_by_it(desk, price, runs):
    desk.read("list_products", LAMP).write("set_price product_id price:number")
    setting = Call("set_price", {"product_id": "P-1", "price": price})
    desk.run("Make the desk lamp 10% dearer", Call("list_products"), setting, "Done.")
    assert desk.called("set_price") == [("P-1", 88)] * runs
    assert "calculation" in desk.shown("translator")


@pytest.mark.parametrize("request_", ["Raise it by 10%", "Order 3 packs", "Do it at 3 pm"])
def test_an_amount_or_a_time_is_not_offered_as_an_id(desk, request_):
    desk.write("touch_item item_id").run(request_, Call("touch_item", {"item_id": "unknown"}), "Hm.")
    assert desk.prompts("translator")[0].constraint.schema["properties"]["item_id"] == {"const": "unknown"}


@pytest.mark.parametrize(("rooms", "reason"), [(2, None), (3, "slip")])
def test_a_number_that_counts_something_else_waits(desk, rooms, reason):
    desk.write("book_stay rooms:integer")
    result = desk.run("Book 2 rooms for 3 nights", Call("book_stay", {"rooms": rooms}), "Booked.")
    assert (result.pending and result.pending.reason, len(desk.calls)) == (reason, reason is None)


@pytest.mark.parametrize(("request_", "amount"), [("Log 1.2 kg of salt", 1200), ("Log half a litre", 500)])
def test_an_amount_may_be_in_another_metric_unit(desk, request_, amount):
    desk.write("log_usage amount:number").run(request_, Call("log_usage", {"amount": amount}), "Logged.")
    assert desk.calls == [("log_usage", amount)]


@pytest.mark.parametrize(
    ("request_", "is_told"),
    [("Wie ist heute das Wetter für mich in Rom?", True), ("How is the weather in Rom?", False)],
)
def test_the_responder_is_told_the_users_language(desk, request_, is_told):
    desk.read("get_weather city", "sunny").run(request_, Call("get_weather", {"city": "Rom"}), "Gut.")
    assert ("Answer in German" in desk.shown("responder")) == is_told


def test_a_local_model_puts_the_question_into_the_users_language(desk, small_model):
    engine = small_model(Call("add_event", {"day": "unknown"}), "An welchem Tag?")
    result = desk.write("add_event day").agent(engine=engine).run("Bitte erstelle mir einen neuen Termin")
    assert (result.status, result.text) == ("needs_input", "An welchem Tag?")


def test_a_tool_at_odds_with_its_task_is_sent_back_and_the_model_still_decides(desk, small_model):
    desk.read("find_contacts name").read("find_recipes name")
    engine = small_model(Call("find_recipes", {"name": "Ada"}, "Find the contact Ada."), "None.")
    desk.agent(engine=engine).run("What is Ada's number?")
    assert any("Note: find_contacts may fit" in prompt.prefill for prompt in engine.prompts)
    assert desk.calls == [("find_recipes", "Ada")]


def test_a_name_that_was_made_up_is_then_held_to_those_seen(desk):
    desk.read("find_people name?").run("Look for Ada Vale", Call("find_people", {"name": "John"}), "None.")
    first, second = (prompt.constraint.schema["properties"]["name"] for prompt in desk.prompts("translator"))
    assert first == {"type": "string"}
    assert {"Ada Vale", "Ada", "Vale", "John"} - set(second["enum"]) == {"John"}


def test_a_web_query_with_words_of_the_instructions_waits(desk):
    from botplan.tools.retrieval import RetrievalTool

    schema = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    desk.tools.append(RetrievalTool("search_web", "", schema, lambda query: [], "read", goes_out=bool))
    searching = Call("search_web", {"query": "diabetes recipes"})
    result = desk.run("Search the web for recipes", searching, instructions="I have diabetes.")
    assert (result.status, result.pending.reason) == ("needs_approval", "private")


def test_a_word_that_only_a_read_is_about_does_not_put_a_write_at_odds(desk, small_model):
    desk.read("days_between").write("add_event title")
    adding = Call("add_event", {"title": "Haircut"}, "Add a haircut for the day after tomorrow.")
    desk.agent(engine=small_model(adding, "Added.")).run("Add a haircut for the day after tomorrow")
    assert desk.calls == [("add_event", "Haircut")]


def test_the_user_is_told_when_an_unsuited_write_was_given_up(desk, small_model):
    desk.read("check_wifi", "on").write("switch_location on:boolean")
    script = (
        Call("switch_location", {"on": True}, "Switch the location."),
        Call("check_wifi"),
        "That is in hand.",
    )
    result = desk.agent(engine=small_model(*script)).run("Is the wifi working?")
    assert (desk.calls, result.text) == ([("check_wifi",)], "That is in hand.\nI changed nothing.")


@pytest.mark.parametrize(
    ("request_", "is_writable"), [("Find my notes", False), ("Find May's notes from 3 May", True)]
)
def test_an_optional_date_that_nobody_gave_cannot_be_written_twice(desk, request_, is_writable):
    desk.read("find_notes since?").run(request_, Call("find_notes", {"since": "2023-10-01"}), "None.")
    assert bool(desk.prompts("translator")[1].constraint.schema["properties"]["since"]) == is_writable


def test_a_task_about_an_unread_file_is_pointed_to_the_reader(desk, small_model):
    desk.read("read_file path").read("calculate expression")
    engine = small_model(Call("calculate", {"expression": "1 + 2"}, "Add up bank.csv."), "3.")
    desk.agent(engine=engine).run("Add up bank.csv.")
    assert "Note: bank.csv has not been read yet. read_file may fit." in desk.prompts("planner")[3].prefill


def test_a_short_file_is_read_whole(desk):
    note = "One more line of the note, which goes on.\n" * 60 + "The end."
    result = desk.read("read_file path", note).run(
        "Read a.txt.", Call("read_file", {"path": "a.txt"}), "Done."
    )
    assert result.steps[0].observation.count("One more line") == 60


def test_an_empty_search_is_tried_again_before_the_model_answers_alone(small_model):
    schema = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    search = RetrievalTool("search_notes", "Search the notes.", schema, lambda query: [], "read")
    calls = [Call("search_notes", {"query": words}, "Find the tyres.") for words in ("tyres", "wheels")]
    result = Agent(small_model(*calls, "I found nothing."), [search]).run("Where are my tyres?")
    assert [step.arguments["query"] for step in result.steps] == ["tyres", "wheels"]
    assert result.text.endswith("the model's own knowledge.")


@pytest.mark.parametrize(
    ("asked", "may_decline"),
    [("Where are my winter tyres?", True), ("Wo sind denn meine Winterreifen?", False)],
)
def test_a_foreign_search_that_found_nothing_must_be_tried_again(small_model, asked, may_decline):
    schema = {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]}
    search = RetrievalTool("search_notes", "Search the notes.", schema, lambda query: [], "read")
    calls = [Call("search_notes", {"query": words}, "Find the tyres.") for words in ("Winterreifen", "tyres")]
    engine = small_model(*calls, "Hm.")
    Agent(engine, [search]).run(asked)
    menus = [prompt.constraint.options for prompt in engine.prompts if prompt.prefill.endswith("Tool:")]
    assert (" none\n" in menus[-1]) == may_decline


@pytest.mark.parametrize(
    ("name", "description", "asked"),
    [("make_call", "", "Call Alex."), ("cancel_timer", "Cancel or turn off a timer.", "Turn off the timer.")],
)
def test_a_write_may_be_asked_for_by_its_noun_or_its_descriptions_verb(
    desk, small_model, name, description, asked
):
    desk.write(f"{name} which?", description=description).write("set_timer")
    result = desk.agent(engine=small_model(Call(name, {}, asked), "Done.")).run(asked)
    assert (desk.calls, result.held) == ([(name,)], [])


def test_a_language_that_is_not_clear_is_named_by_the_users_words(desk):
    desk.read("get_price item", "340").run(
        "Quanto custou a bicicleta?", Call("get_price", {"item": "bicicleta"}), "340."
    )
    assert 'Answer in the language of "Quanto custou a bicicleta?"' in desk.shown("responder")


def test_a_listed_file_that_the_request_names_is_pointed_out(desk):
    desk.read("list_files", ["bank.csv", "todo.md"]).read("read_file path")
    desk.run("What is on my todo list?", Call("list_files"), "Nothing.")
    assert 'The task starts with "Read todo.md."' in desk.prompts("planner")[1].prefill
