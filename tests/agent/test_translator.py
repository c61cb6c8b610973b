"""What the translator is told, and what it is told again."""

import pytest

from botplan import Tool, ToolError
from botplan.testing import Call, Pick

DAY = {"type": "string", "format": "date"}
VISITS = [
    {"visit_id": "V-1", "starts": "2027-03-05 10:00"},
    {"visit_id": "V-2", "starts": "2027-03-09 10:00"},
]


def reader(desk, name, properties, required=()):
    schema = {"properties": properties, "required": list(required)}
    desk.tools.append(Tool.from_schema(name, "", schema, lambda **_: "ok", effects="read"))


def test_a_few_required_parameters_are_explained_once_in_the_list_of_tools(desk):
    reader(desk, "get_rate", {"code": {"type": "string", "description": "An ISO code"}}, ["code"])
    desk.run("Get the rate of NOK", Call("get_rate", {"code": "NOK"}), "Fine.")
    [prompt] = desk.prompts("translator")
    assert ("An ISO code" in str(prompt.messages), "Parameters" in prompt.prefill) == (True, False)


@pytest.mark.parametrize(("request_", "is_offered"), [("Find my mail", False), ("Find Friday's mail", True)])
def test_an_optional_date_can_be_written_only_after_a_day_was_named(desk, request_, is_offered):
    reader(desk, "find_mail", {"query": {"type": "string"}, "since": DAY})
    desk.run(request_, Call("find_mail"), "None.")
    assert bool(desk.prompts("translator")[0].constraint.schema["properties"]["since"]) == is_offered


@pytest.mark.parametrize(("day", "status"), [("2027-03-02", "answered"), ("2023-07-15", "needs_input")])
def test_a_read_without_a_day_is_about_today_or_asks(desk, day, status):
    reader(desk, "find_ferries", {"day": DAY}, ["day"])
    assert desk.run("Find a ferry", Call("find_ferries", {"day": day}), "None.").status == status


def test_details_that_the_task_left_out_are_pointed_out(desk):
    kinds = {"type": "string", "enum": ["Flat", "House"]}
    reader(desk, "find_homes", {"area": {"type": "string"}, "kind": kinds, "bathrooms": {"type": "integer"}})
    chat = desk.agent("Where?", Call("find_homes", {}, "Find a home."), "None.").chat()
    chat.send("I want a house with two bathrooms.")
    chat.send("Somewhere in Leith.")
    assert "The user also gave: House; 2 bathrooms; Leith." in desk.prompts("translator")[0].prefill


def test_a_garbled_name_in_a_task_is_offered_beside_the_users_spelling(desk, small_model):
    engine = small_model(Call("find_person", {"name": "ilse"}, "Look up Ilsa for the user."), "Found.")
    result = desk.read("find_person name").run("look up ilse for me", engine=engine)
    assert (" Ilsa", " ilse", " Ilse") in [getattr(p.constraint, "options", ()) for p in engine.prompts]
    assert result.steps[0].task == "Look up ilse for the user."


@pytest.mark.parametrize(("error", "tries"), [("Use one of: Open, Closed.", 2), ("The board is locked.", 1)])
def test_an_error_that_offers_another_spelling_goes_back_to_the_translator(desk, small_model, error, tries):
    engine = small_model(Call("set_state", {"state": "closed"}), "It failed.")
    desk.write("set_state state", ToolError(error)).run("Set the state to closed", engine=engine)
    assert sum(prompt.prefill[-11:] == "Arguments:\n" for prompt in desk.prompts("translator")) == tries
    assert any("['Closed', 'unknown']" in str(p.constraint) for p in engine.prompts) == (tries == 2)


def test_the_new_value_of_an_address_field_is_looked_up(desk):
    def update(value):
        return Call("update_job", {"field": "email", "new_value": value})

    desk.read("find_address name", "ada@mail.example").write("update_job field new_value")
    desk.run(
        "Give the job to Ada",
        update("Ada"),
        Call("find_address", {"name": "Ada"}),
        update("ada@mail.example"),
        "Done.",
    )
    assert desk.called("update_job") == [("email", "ada@mail.example")]


@pytest.mark.parametrize(
    ("request_", "visit", "runs"),
    [
        ("Cancel all visits on Friday", "V-1", True),
        ("Cancel all visits on Friday", "V-2", False),
        ("Cancel all visits after Friday", "V-2", True),
    ],
)
def test_a_record_of_another_day_is_not_changed(desk, request_, visit, runs):
    desk.read("list_visits", VISITS).write("cancel_visit visit_id")
    desk.run(request_, Call("list_visits"), Call("cancel_visit", {"visit_id": visit}), "Done.")
    assert bool(desk.called("cancel_visit")) == runs


def test_the_row_that_a_query_ranked_first_is_not_ambiguous(desk):
    rows = [{"visit_id": f"V-{n}", "reason": "eye test", "starts": f"2027-04-{n:02}"} for n in range(1, 29)]
    first = Pick("* FROM result ORDER BY starts ASC LIMIT 1")
    desk.read("list_visits", rows).write("cancel_visit visit_id")
    desk.run(
        "Cancel the eye test", Call("list_visits"), first, Call("cancel_visit", {"visit_id": "V-1"}), "Done."
    )
    assert desk.called("cancel_visit") == [("V-1",)]


def test_the_rest_of_a_request_is_pointed_out_after_a_part_that_needs_no_tool(desk, small_model):
    engine = small_model(Call("none", task="Write a haiku."), "Here it is.")
    desk.write("save_note text").run("Write a haiku and save it", engine=engine)
    assert any('"save it" may still be open' in prompt.prefill for prompt in engine.prompts)


def test_a_long_request_shortens_the_shortlist_instead_of_being_refused(desk):
    for number in range(40):
        desk.read(
            f"get_part_{number} name", description="Look up a part of the engine in the catalogue. " * 4
        )
    assert desk.run("Tell me about a part. " + "word " * 1050, "Fine.").text == "Fine."


def test_a_time_is_no_word_to_search_for(desk):
    reader(desk, "find_visits", {"query": {"type": "string"}, "day": DAY})
    call = Call("find_visits", {"query": "after 3", "day": "2027-03-05"})
    assert "is a time" in desk.run("Show Friday's visits after 3", call, "None.").held[0].observation


def test_a_record_is_not_created_in_place_of_changing_one(desk, small_model):
    engine = small_model(
        Call("list_jobs", {"query": "jobs"}),
        Call("create_job", {"title": "move jobs"}, "Create a job."),
        "No.",
    )
    desk.read("list_jobs query").write("create_job title").write("update_job job_id")
    assert [step.reason for step in desk.run("Move my jobs", engine=engine).held] == ["unsuited"]


def test_a_length_of_time_is_given_in_the_parameters_unit(desk):
    reader(desk, "find_slot", {"length": {"type": "integer", "description": "In minutes"}}, ["length"])
    desk.run("Find a slot of 1.5 hours", Call("find_slot", {"length": 90}), "None.")
    assert "1.5 hours = 90 minutes" in desk.prompts("translator")[0].prefill


def test_only_the_ids_that_the_query_selected_are_offered(desk):
    desk.read("list_visits", VISITS).write("cancel_visit visit_id")
    last = Pick("* FROM result ORDER BY starts DESC LIMIT 1")
    desk.run(
        "Cancel the last visit", Call("list_visits"), last, Call("cancel_visit", {"visit_id": "V-2"}), "Done."
    )
    offered = desk.prompts("translator")[-1].constraint.schema["properties"]["visit_id"]
    assert offered == {"anyOf": [{"enum": ["V-2"]}, {"const": "unknown"}]}


def test_a_look_up_takes_only_names_that_were_seen_and_an_empty_one_is_owned_up_to(desk):
    desk.read("find_person name", []).write("invite email")
    invite = Call("invite", {"email": "unknown"})
    result = desk.run("invite ilse", invite, Call("find_person", {"name": "Ilse"}), invite, "No.")
    [names, _] = desk.prompts("translator")[1].constraint.schema["properties"]["name"]["anyOf"]
    assert {"ilse", "Ilse"} <= set(names["enum"])
    assert result.text.startswith("My search found nothing")


def test_a_name_is_no_address_where_the_description_asks_for_one(desk):
    schema = {
        "properties": {"to": {"type": "string", "description": "Their email address"}},
        "required": ["to"],
    }
    desk.tools.append(Tool.from_schema("invite", "", schema, dict, confirm=False))
    assert desk.run("invite ilse", Call("invite", {"to": "ilse"}), "No.").steps == []


JOBS = [{"job_id": f"J-{n}", "state": state} for n, state in enumerate(["Draft", "Draft", "Paid"])]


@pytest.mark.parametrize(
    ("request_", "job", "runs"),
    [
        ("Archive all drafts", "J-1", True),
        ("Archive all drafts", "J-2", False),
        ("Archive all jobs that are not drafts", "J-2", True),
        ("Archive all jobs as drafts", "J-2", True),
    ],
)
def test_a_record_of_another_kind_than_was_named_is_not_changed(desk, request_, job, runs):
    desk.read("list_jobs", JOBS).write("archive_job job_id")
    desk.run(request_, Call("list_jobs"), Call("archive_job", {"job_id": job}), "Done.")
    assert bool(desk.called("archive_job")) == runs


def test_a_query_that_leaves_a_named_kind_out_is_sent_back_once(desk):
    queries = [Pick("COUNT(*) FROM result"), Pick("COUNT(*) FROM result WHERE state = 'Draft'")]
    result = desk.read("list_jobs", JOBS).run("How many drafts are there?", Call("list_jobs"), *queries, "2.")
    assert "also says state = 'Draft'" in desk.prompts("observer")[1].messages[-1].content
    assert result.steps[0].observation.endswith('[{"COUNT(*)": 2}]')


def test_a_query_without_the_total_that_was_asked_for_is_sent_back_once(desk):
    desk.read("list_bills", [{"shop": "A", "amount": 2}, {"shop": "B", "amount": 3}])
    queries = [Pick("* FROM result ORDER BY amount DESC LIMIT 1"), Pick("SUM(amount) FROM result")]
    result = desk.run("How much in total?", Call("list_bills"), *queries, "5.")
    assert result.steps[0].observation.endswith('[{"SUM(amount)": 5}]')


def test_a_second_try_keeps_what_the_user_spoke_of(desk):
    desk.read("find_flats city rooms:integer? furnished:boolean? garden:boolean?")
    first = {"city": "Bath", "rooms": 7, "furnished": True, "garden": False}
    second = {"city": "Bath", "furnished": True}
    desk.run("Find a furnished flat in Bath", Call("find_flats", first), Call("find_flats", second), "None.")
    required = [prompt.constraint.schema["required"] for prompt in desk.prompts("translator")]
    assert required == [["city"], ["city", "furnished"]]


@pytest.mark.parametrize(
    ("request_", "stay", "held"),
    [
        ("Find rooms from March 5th to March 9th", "2027-03-05 to 2027-03-09", []),
        ("Find rooms", "2027-03-05 to 2027-03-09", ["untraced"]),
        ("Find rooms for March 5th", "with cake on 2027-03-05", ["untraced"]),
    ],
)
def test_a_text_that_only_respells_the_users_days_is_not_made_up(desk, request_, stay, held):
    reader(desk, "find_rooms", {"stay": {"type": "string"}})
    result = desk.run(request_, Call("find_rooms", {"stay": stay}), "None.")
    assert [step.reason for step in result.held] == held


@pytest.mark.parametrize(("start", "runs"), [("2027-03-05", 0), ("2027-03-05T00:00", 1)])
def test_a_bare_day_in_a_result_does_not_vouch_for_midnight(desk, start, runs):
    desk.read("find_trips all:boolean", {"start": start}).write("book_taxi time")
    calls = Call("find_trips", {"all": True}), Call("book_taxi", {"time": "00:00"})
    desk.run("Book a taxi for my trip", *calls, "Done.")
    assert len(desk.called("book_taxi")) == runs


@pytest.mark.parametrize(
    ("request_", "status"), [("Any jazz on March 5th?", "needs_input"), ("Nice day, isn't it?", "answered")]
)
def test_a_value_is_asked_for_where_another_came_from_the_request(desk, request_, status):
    reader(desk, "find_concerts", {"city": {"type": "string"}, "day": DAY}, ["city"])
    call = Call("find_concerts", {"city": "unknown", "day": "2027-03-05"})
    assert desk.run(request_, call, "Yes.").status == status
