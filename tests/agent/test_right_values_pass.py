"""A value that the user gave in another form is not sent back, and a wrong one still is."""

import pytest

from botplan.testing import Call


@pytest.mark.parametrize(
    ("request_", "parameter", "right", "wrong"),
    [
        ("Make a pond with a radius of 5 metres", "radius:number", 5, 6),
        ("Make a loan at an annual interest rate of 5%", "interest_rate:number", 0.05, 0.07),
        ("Make two notes of 440 Hz", "note_frequency:number", 440, 441),
        ("Make 100 million shares", "shares:number", 100_000_000, 1_000_000),
        ("Make a booking of 2 rooms for 3 nights", "room_count:number", 2, 3),
        ("Make a booking for a room for 3 nights", "rooms:number", 1, 3),
        ("Make a probe with a charge of 2e-9", "charge:number", 2e-9, 2e-8),
        ("Make a plan from [200,300,400]", "first:number", 200, 250),
        ("Make a booking for July 10, 2027", "day", "07-10-2027", "07-11-2027"),
        ("Make a chart of the engine size", "column", "engine_size", "wheel_size"),
        ("Make a trip to Chicago", "location", "Chicago, IL", "Austin, TX"),
        ("Make a trip to Buffalo", "location", "Buffalo, New York", "Buffalo, 12 Main Street"),
    ],
)
def test_only_the_wrong_value_is_sent_back(desk, request_, parameter, right, wrong):
    name = parameter.partition(":")[0]
    desk.write(f"make {parameter}")
    desk.tools[0].parameters["properties"][name]["description"] = "Such as Austin, TX" * (name == "location")
    assert desk.run(request_, Call("make", {name: right}), "Done.").held == []
    assert desk.run(request_, Call("make", {name: wrong}), Call("make", {name: wrong}), "No.", "No.").held
    assert desk.called("make") == [(right,)]


def test_an_id_is_not_put_together_from_words(desk):
    call = Call("drop_table", {"table_id": "engine_size"})
    desk.write("drop_table table_id").run("Drop the engine size", call, call, "No.")
    assert desk.calls == []
