import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan.core.errors import ToolError
from botplan.sandbox import VARIANTS, load_cases
from botplan.sandbox.bus import Bus
from botplan.sandbox.environment import SandboxEnvironment
from botplan.sandbox.interface import ToolCall
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.sandbox.phone.fixtures import NOW, SEED
from botplan.sandbox.variants import offer_tools
from botplan.sandbox.world import World

TEXT = ("send_text", {"phone": "555-0144", "text": "The keys are under the mat"})
CELLULAR_ON = ("switch_cellular", {"enabled": True})
CELLULAR_OFF = ("switch_cellular", {"enabled": False})


def environment_of(case):
    bus = Bus(case.definition.tables)
    bus.open("Hello")
    return SandboxEnvironment(case, bus), bus


def run(case, *calls):
    environment, bus = environment_of(case)
    return environment.call_many([ToolCall(*call) for call in calls]), bus


@pytest.mark.parametrize("padding", [0, 10])
def test_a_batch_that_depends_on_its_order_fails(packaged, padding):
    reads = [("check_wifi", {})] * padding
    replies, bus = run(packaged("cellular_found_off"), CELLULAR_ON, *reads, TEXT)
    assert (replies[0].ok, replies[-1].text) == (True, "Cellular is off.")
    assert bus.snapshots[-1]["settings"][0]["cellular"]
    assert bus.snapshots[-1]["messages"] == SEED["messages"]
    assert not run(packaged("wifi_off"), TEXT, *reads, CELLULAR_OFF)[0][0].ok


def test_an_independent_batch_runs_once_and_shows_at_its_first_result(packaged):
    replies, bus = run(packaged("wifi_off"), ("check_wifi", {}), TEXT, TEXT)
    assert [reply.value for reply in replies] == [{"wifi": "on"}, {"sent": "m479"}, {"sent": "m858"}]
    assert [len(snapshot["messages"]) for snapshot in bus.snapshots] == [6, 6, 6, 6, 8, 8, 8]


def test_bad_calls_get_replies_and_count_as_bad_steps(act, packaged):
    batch = [
        ("no-such.tool", {}),
        ("check_wifi", "[oops"),
        ("switch_wifi", {"enabled": "no"}),
        ("switch_wifi", {}),
    ]
    outcome = act(packaged("wifi_off"), [], batch, ("switch_wifi", {"enabled": False}))
    assert (outcome.steps, outcome.bad_steps, outcome.passed) == (5, 4, True)


def test_null_stands_for_an_omitted_argument_and_defaults_are_recorded(packaged):
    (reply,), bus = run(packaged("wifi_off"), ("weather_forecast", {"city": None, "days_ahead": None}))
    assert reply.value["city"] == "Denver"
    assert bus.messages[-1].arguments == {"days_ahead": 0}


def test_tool_functions_go_through_the_bus(packaged):
    environment, bus = environment_of(packaged("wifi_off", "needed_tools"))
    (tool,) = environment.tools
    assert (tool.effects, tool.invoke({"enabled": False})) == ("write", {"wifi": "off"})
    with pytest.raises(ToolError, match="already off"):
        tool.invoke({"enabled": False})
    assert [message.failed for message in bus.messages if message.sender == "environment"] == [False, True]


@pytest.mark.parametrize(
    ("call", "error"),
    [
        (("find_contacts", {}), "Give a name"),
        (("edit_contact", {"contact_id": "c23"}), "at least one field"),
        (("delete_reminder", {"reminder_id": "c23"}), "No reminder has the id"),
        (
            ("create_contact", {"name": "Me", "phone": "555-0101", "relationship": "Self"}),
            "already the phone's",
        ),
        (("send_text", {"phone": "Maya", "text": "Hi"}), "not a phone number"),
        (("create_reminder", {"text": "Hi", "due": "tomorrow"}), "YYYY-MM-DDTHH:MM"),
        (("weekday_of", {"date": "1900-01-01"}), "1980 to 2050"),
        (("find_place", {"query": "cafe", "latitude": 3}), "both latitude and longitude"),
        (("address_at", {"latitude": 91, "longitude": 0}), "within ±90"),
        (("convert_units", {"amount": 1, "from_unit": "kg", "to_unit": "miles"}), "weight to a length"),
    ],
)
def test_tools_explain_what_is_wrong(packaged, call, error):
    (reply,), bus = run(packaged("wifi_off"), call)
    assert not reply.ok
    assert error in reply.text
    assert bus.snapshots[-1] == SEED


def test_battery_saver_turns_things_off_and_restores_nothing():
    world = World(SEED, NOW)
    PHONE_TOOLS["switch_battery_saver"].run(world, {"enabled": True})
    with pytest.raises(ToolError, match="battery saver is on"):
        PHONE_TOOLS["switch_wifi"].run(world, {"enabled": True})
    PHONE_TOOLS["switch_battery_saver"].run(world, {"enabled": False})
    assert not any(world.settings[switch] for switch in ("wifi", "cellular", "location", "battery_saver"))


VALUES = {
    "string": st.sampled_from(["c23", "r12", "m14", "555-0142", "2026-03-11", "USD", "kg", "Oslo"])
    | st.text(),
    "integer": st.integers(),
    "number": st.floats(allow_nan=False, allow_infinity=False),
    "boolean": st.booleans(),
}


@settings(max_examples=200)
@given(st.sampled_from(sorted(PHONE_TOOLS)), st.data())
def test_tools_keep_to_their_declared_effects_and_fail_cleanly(name, data):
    tool, world = PHONE_TOOLS[name], World(SEED, NOW)
    values = {key: VALUES[node["type"]] for key, node in tool.parameters["properties"].items()}
    required = {key: values.pop(key) for key in tool.parameters["required"]}
    try:
        json.dumps(
            tool.run(world, data.draw(st.fixed_dictionaries(required, optional=values))), allow_nan=False
        )
    except ToolError:
        assert world.tables == SEED
    assert tool.effects == "write" or world.tables == SEED


def test_variants_offer_more_tools_but_never_a_withheld_one(packaged):
    scenario = packaged("cannot_delete_contacts").definition
    offers = {variant: offer_tools(scenario, variant, PHONE_TOOLS) for variant in VARIANTS}
    assert [len(offered) for offered in offers.values()] == [2, 5, 12, 33, 5, 5, 5, 5]
    assert all(offer.tool.name != "delete_contact" for offered in offers.values() for offer in offered)
    assert "create_contact" in [offer.name for offer in offers["3_distractors"]]


def test_variants_leak_nothing_that_they_remove():
    shown = {variant: {} for variant in VARIANTS}
    for case in load_cases():
        for offer in offer_tools(case.definition, case.variant, PHONE_TOOLS):
            shown[case.variant][offer.name] = (offer.description, json.dumps(offer.parameters["properties"]))
    assert all(len(tools) == len(PHONE_TOOLS) for tools in shown.values())
    assert not any(name in str(shown["scrambled_names"]) for name in PHONE_TOOLS)
    assert not any(description for description, _ in shown["no_tool_descriptions"].values())
    assert not any('"description"' in schema for _, schema in shown["no_argument_descriptions"].values())
    assert not any(
        '"type"' in schema or '"enum"' in schema for _, schema in shown["no_argument_types"].values()
    )


def test_scrambled_tools_answer_only_to_their_new_names_and_hidden_types_still_hold(packaged):
    off = {"enabled": False}
    replies, _ = run(packaged("wifi_off", "scrambled_names"), ("switch_wifi", off), ("settings_8", off))
    assert [reply.ok for reply in replies] == [False, True]
    assert not run(packaged("wifi_off", "no_argument_types"), ("switch_wifi", {"enabled": "false"}))[0][0].ok
