"""What a profiled model's own probabilities decide."""

import pytest

from botplan import Tool
from botplan.testing import Call

PROFILED = "smollm3-3b"
SILENCE = Call("cancel_alarm", {"all": True}, "Cancel the alarm.")


@pytest.mark.parametrize(("name", "runs"), [(PROFILED, 1), ("scripted", 0)])
def test_a_sure_first_write_runs_though_no_word_list_ties_it_to_the_request(desk, small_model, name, runs):
    desk.write("cancel_alarm all:boolean").run(
        "Stoppe den Wecker", engine=small_model(SILENCE, "Fertig.", name=name)
    )
    assert len(desk.calls) == runs


def test_an_unsure_write_is_sent_back_though_the_words_fit(desk, small_model):
    engine = small_model(
        Call("book_service", {"soon": True}, "Book a car."), "I can't.", name=PROFILED, of_tool=0.55
    )
    result = desk.write("book_service soon:boolean", description="Book a service for the car.").run(
        "I am off to Rome. Book a car", engine=engine
    )
    assert (desk.calls, [step.reason for step in result.held]) == ([], ["unsuited"])


def test_a_sure_write_does_not_serve_a_task_to_find_something(desk, small_model):
    engine = small_model(Call("change_pin", {"now": True}, "Find the user's PIN."), "I can't.", name=PROFILED)
    desk.write("change_pin now:boolean").run("I need to know my pin", engine=engine)
    assert desk.calls == []


def test_a_sure_write_that_the_model_adds_to_a_look_up_is_held(desk, small_model):
    engine = small_model(Call("get_time", {"local": True}), SILENCE, "It is nine.", name=PROFILED)
    desk.read("get_time local:boolean").write("cancel_alarm all:boolean").run(
        "What time is it?", engine=engine
    )
    assert desk.calls == [("get_time", True)]


@pytest.mark.parametrize(("probability", "status", "calls"), [(0.3, "needs_input", 0), (0.9, "answered", 1)])
def test_a_name_that_the_model_only_guesses_is_asked_for(desk, small_model, probability, status, calls):
    call = Call("get_weather", {"city": "Lima"}, "Get the weather.")
    engine = small_model(call, "Mild.", name=PROFILED, of_values={"Lima": probability})
    result = desk.read("get_weather city").run("How is the weather in the capital of Peru?", engine=engine)
    assert (result.status, len(desk.calls)) == (status, calls)


@pytest.mark.parametrize(
    ("request_", "probability", "held"),
    [("Show my finished jobs", 0.99, []), ("Show my jobs", 0.6, ["untraced"]), ("Show done jobs", 0.6, [])],
)
def test_a_guessed_filter_is_sent_back_once_and_never_dropped(desk, small_model, request_, probability, held):
    schema = {"properties": {"state": {"type": "string", "enum": ["open", "done"]}}}
    desk.tools.append(Tool.from_schema("list_jobs", "", schema, lambda state: [], effects="read"))
    engine = small_model(
        Call("list_jobs", {"state": "done"}), "None.", name=PROFILED, of_values={"done": probability}
    )
    result = desk.run(request_, engine=engine)
    assert ([step.reason for step in result.held], result.steps[0].arguments) == (held, {"state": "done"})


@pytest.mark.parametrize(
    ("script", "first", "is_told"),
    [
        (["Where to?"], "I need a ferry.", True),
        (["Paris."], "What is the capital of France?", False),
        ([Call("book_ferry", {"port": "Oban"}), "I booked the ferry."], "Book a ferry to Oban.", False),
    ],
)
def test_a_wish_is_pointed_out_until_a_write_has_served_it(desk, small_model, script, first, is_told):
    engine = small_model(*script, "Fine.", name=PROFILED)
    chat = desk.write("book_ferry port").agent(engine=engine).chat()
    chat.send(first)
    chat.send("Oban is good.")
    assert any("What the user wants" in prompt.prefill for prompt in engine.prompts) == is_told


@pytest.mark.parametrize(
    ("report", "runs"), [("One leaves from Oban.", 0), ("Shall I book the one from Oban?", 1)]
)
def test_after_a_reminder_a_write_needs_to_have_been_discussed(desk, small_model, report, runs):
    book = Call("book_ferry", {"port": "Oban"}, "Book the ferry.")
    engine = small_model(Call("find_ferries", {"all": True}), report, book, "Fine.", name=PROFILED)
    chat = desk.read("find_ferries all:boolean", "Oban").write("book_ferry port").agent(engine=engine).chat()
    chat.send("Is there a ferry?")
    engine.confidence = 0.1  # until it is reminded
    chat.send("That sounds good.")
    assert len(desk.called("book_ferry")) == runs


def test_a_yes_to_an_offer_is_taken_up_though_a_question_follows_it(desk, small_model):
    book = Call("book_ferry", {"port": "Oban"}, "Book the ferry.")
    engine = small_model("Shall I book the ferry from Oban?", book, "Done.", name=PROFILED, confidence=0.1)
    chat = desk.write("book_ferry port").agent(engine=engine).chat()
    chat.send("Hello")
    chat.send("Yes, please. Is there a cafe on board?")
    assert desk.calls == [("book_ferry", "Oban")]


@pytest.mark.parametrize(
    ("reply", "first", "runs"),
    [
        ("Please confirm: the ferry from Oban.", "I need a ferry.", 1),
        ("Call Oban to confirm the ferry's times.", "I need a ferry.", 0),
        ("Dear Ann, shall I book the ferry from Oban?", "Draft a note about the ferry.", 0),
    ],
)
def test_a_yes_answers_a_proposal_but_not_a_remark_or_a_draft(desk, small_model, reply, first, runs):
    book = Call("book_ferry", {"port": "Oban"}, "Book the ferry.")
    engine = small_model(reply, book, "Done.", name=PROFILED, confidence=0.1)
    chat = desk.write("book_ferry port").agent(engine=engine).chat()
    chat.send(first)
    chat.send("Okay, thanks.")
    assert any("said yes" in prompt.prefill for prompt in engine.prompts) == bool(runs)


@pytest.mark.parametrize(
    ("parameter", "probability", "status"),
    [("genre", 0.3, "needs_input"), ("genre", 0.9, "answered"), ("query", 0.3, "answered")],
)
def test_a_required_term_that_the_model_only_guesses_is_asked_for(
    desk, small_model, parameter, probability, status
):
    call = Call("find_records", {parameter: "jazz"}, "Find a record.")
    engine = small_model(call, "None.", name=PROFILED, of_values={"jazz": probability})
    assert desk.read(f"find_records {parameter}").run("Find me a record", engine=engine).status == status


@pytest.mark.parametrize(("parameter", "is_offered"), [("shop", False), ("shop_id", True)])
def test_a_guessed_code_is_not_offered_again_unless_it_is_an_id(desk, small_model, parameter, is_offered):
    schema = {"properties": {parameter: {"type": "string"}}}
    desk.tools.append(Tool.from_schema("list_stock", "", schema, lambda **_: [], effects="read"))
    engine = small_model(
        Call("list_stock", {parameter: "S-4"}), "None.", name=PROFILED, of_values={"S-4": 0.1}
    )
    result = desk.run("List the stock", engine=engine)
    assert (parameter in result.held[0].guessed) != is_offered


@pytest.mark.parametrize(
    ("request_", "probability", "status"),
    [
        ("Book the ferry.", 0.6, "needs_approval"),
        ("Book the ferry.", 0.9, "answered"),
        ("Book the ferry at twenty past ten.", 0.6, "answered"),
        ("Yes, book the ferry.", 0.6, "answered"),
    ],
)
def test_a_time_that_the_model_picks_unsurely_is_confirmed(desk, small_model, request_, probability, status):
    book = Call("book_ferry", {"time": "10:20"}, "Book the ferry.")
    engine = small_model("At 10:20 or 10:50.", book, "Done.", name=PROFILED, of_values={"10:20": probability})
    chat = desk.write("book_ferry time").agent(engine=engine).chat()
    chat.send("When do ferries leave?")
    assert chat.send(request_).status == status


@pytest.mark.parametrize(("parameter", "runs"), [("remove", 1), ("add", 0)])
def test_a_tool_that_changes_a_list_deletes_by_a_parameter_named_so(desk, small_model, parameter, runs):
    engine = small_model(Call("update_menu", {parameter: "soup"}, "Delete the soup."), "Done.", name=PROFILED)
    desk.write(f"update_menu {parameter}").run("Delete soup from the menu", engine=engine)
    assert len(desk.calls) == runs


@pytest.mark.parametrize(
    ("request_", "id_", "status"),
    [
        ("Close my order", "AB-12", "needs_approval"),
        ("Close order ab-12", "AB-12", "answered"),
        ("Close my order, says room 312", "12", "needs_approval"),
        ("Close my order", 12, "needs_approval"),
        ("Close order 12", 12, "answered"),
        ("Close order AB  12", "AB 12", "answered"),
    ],
)
def test_an_id_that_the_model_picks_unsurely_is_confirmed(desk, small_model, request_, id_, status):
    calls = Call("list_orders", {"all": True}), Call("close_order", {"order_id": id_}, "Close the order.")
    engine = small_model(*calls, "Done.", name=PROFILED, of_values={str(id_): 0.6})
    desk.read("list_orders all:boolean", {"order_id": id_})
    desk.write(f"close_order order_id:{'integer' if id_ == 12 else 'string'}")
    result = desk.run(request_, engine=engine)
    assert (result.status, "not sure of the order id" in result.text) == (status, status != "answered")
    assert len(desk.called("close_order")) == (status == "answered")
