"""A value that was seen, but as something else, goes back to the model. Code never mends it."""

import pytest

from botplan.testing import Call, Pick

ORDERS = [
    {"id": key, "item": item, "courier": f"van-{key}"}
    for key, item in {"o1": "red lamp", "o2": "blue lamp", "o3": "kettle"}.items()
]
FIND = Call("find_orders")


def cancel(order_id):
    return Call("cancel_order", {"order_id": order_id})


@pytest.fixture
def shop(desk):
    return desk.read("find_orders", ORDERS).write("cancel_order order_id").write("call_courier courier")


@pytest.mark.parametrize("request_", ["Cancel the blue lamp", "Cancel the last lamp", "Cancel o2"])
def test_the_record_that_the_request_picks_passes(shop, request_):
    assert shop.run(request_, FIND, cancel("o2"), "Done.").held == []
    assert shop.called("cancel_order") == [("o2",)]


def test_the_user_is_asked_when_another_record_fits_as_well(shop):
    chat = shop.agent(FIND, cancel("o2"), cancel("o2"), "Done.").chat()
    result = chat.send("Cancel the lamp")
    assert (result.status, result.held[0].reason, len(shop.calls)) == ("needs_input", "ambiguous", 1)
    assert "red lamp" in result.text
    chat.send("the blue one")
    assert shop.called("cancel_order") == [("o2",)]


@pytest.mark.parametrize("request_", ["Cancel both lamps", "Cancel all the lamps", "Cancel the lamps"])
def test_a_step_that_takes_every_fitting_record_needs_no_question(shop, request_):
    shop.run(request_, FIND, [cancel("o1"), cancel("o2")], "Done.", planning="direct")
    assert shop.called("cancel_order") == [("o1",), ("o2",)]


def test_the_wrong_record_is_sent_back_with_the_better_one(shop, planning):
    result = shop.run("Cancel the kettle", FIND, cancel("o1"), cancel("o3"), "Done.", planning=planning)
    (held,) = result.held
    assert (held.reason, "o3" in held.observation, shop.called("cancel_order")) == ("slip", True, [("o3",)])


def test_a_model_that_insists_on_its_record_needs_approval(shop, planning):
    result = shop.run("Cancel the kettle", FIND, cancel("o1"), cancel("o1"), planning=planning)
    assert (result.pending.reason, result.pending.arguments) == ("slip", {"order_id": "o1"})


def test_the_wrong_field_of_a_record_is_sent_back(shop):
    wrong, right = (Call("call_courier", {"courier": value}) for value in ("o3", "van-o3"))
    result = shop.run("Call the kettle's courier", FIND, wrong, right, "Done.")
    assert "van-o3" in result.held[0].observation
    assert shop.called("call_courier") == [("van-o3",)]


def test_a_new_value_does_not_pick_a_record(desk):
    slots = [{"slot_id": "s1", "person": "Ada"}, {"slot_id": "s2", "person": "Bo"}]
    desk.read("list_slots", slots).write("reassign slot_id person")
    reassign = Call("reassign", {"slot_id": "s2", "person": "Ada"})
    desk.run("Give Bo's slot to Ada", Call("list_slots"), reassign, "Done.")
    assert desk.called("reassign") == [("s2", "Ada")]


def test_a_write_on_a_row_that_the_models_query_left_out_waits(desk):
    rows = [{"lamp_id": "L-1", "watts": 5}, {"lamp_id": "L-2", "watts": 60}]
    desk.read("list_lamps", rows).write("remove_lamp lamp_id")
    script = Call("list_lamps"), Pick("SELECT * FROM result WHERE watts > 40")
    result = desk.run(
        "Remove all lamps over 40 watts.", *script, Call("remove_lamp", {"lamp_id": "L-1"}), "Done."
    )
    assert (result.pending.reason, desk.called("remove_lamp")) == ("slip", [])


def test_rows_that_the_query_left_out_are_no_rivals(desk):
    rows = [{"lamp_id": f"L-{n}", "name": "Desk lamp", "watts": n} for n in range(100)]
    desk.read("list_lamps", rows).write("remove_lamp lamp_id")
    script = Call("list_lamps"), Pick("SELECT * FROM result WHERE watts = 41")
    desk.run("Remove the lamp with 41 watts.", *script, Call("remove_lamp", {"lamp_id": "L-41"}), "Done.")
    assert desk.called("remove_lamp") == [("L-41",)]


def test_one_value_in_two_filters_is_sent_back_once(desk):
    both, one = Call("search_mail", {"words": "Ada", "sender": "Ada"}), Call("search_mail", {"sender": "Ada"})
    result = desk.read("search_mail words? sender?").run("Any mail from Ada?", both, one, "None.")
    assert (result.held[0].reason, desk.called("search_mail")) == ("slip", [("Ada",)])
