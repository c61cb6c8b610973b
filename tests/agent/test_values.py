from datetime import date, datetime, time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan import Tool
from botplan.agent.checks.dates import date_hints, day_mentions, mentioned_times
from botplan.agent.checks.numbers import stated_numbers
from botplan.agent.checks.provenance import trace
from botplan.agent.checks.sources import Sources
from botplan.core.transcript import Request, Step

NOW = datetime(2027, 3, 2, 9, 30)  # a Tuesday


def missing(request, arguments, effects="write", seen="", outcome="ok"):
    schema = {"properties": {name: {} for name in arguments}, "required": list(arguments)}
    tool = Tool.from_schema("act", "", schema, print, effects=effects)
    entries = [Request(request, NOW.isoformat()), Step("", "earlier", {}, seen, outcome)]
    return trace(tool, arguments, Sources(entries, "", effects == "read")).missing


@pytest.mark.parametrize(
    ("request_", "arguments"),
    [
        ("a table for two", {"guests": 2}),
        ("send twenty-five hundred", {"amount": 2500}),
        ("pay $1,299.50", {"amount": 1299.5}),
        ("pay 12,50 euros", {"amount": 12.5}),
        ("pay $12", {"cents": 1200}),
        ("set it to minus 5", {"celsius": -5}),
        ("a timer for an hour and a half", {"minutes": 90}),
        ("wait half an hour", {"seconds": 1800}),
        ("tip 15%", {"rate": 0.15}),
        ("two dozen eggs", {"count": 24, "item": "egg"}),
        ("order a coffee", {"item": "coffee", "quantity": 1}),
        ("book it tomorrow at 7pm", {"start": "2027-03-03T19:00:00"}),
        ("Friday at 3 for an hour", {"start": "2027-03-05 15:00", "end": "2027-03-05 16:00"}),
        ("remind me in 2 hours", {"at": "2027-03-02T11:30"}),
        ("on the 4th of July", {"day": "2027-07-04"}),
        ("at half past six", {"time": "18:30"}),
        ("tomorrow at 5 pm", {"timestamp": int(datetime(2027, 3, 3, 17).timestamp())}),
        ("swap dollars for yen", {"source": "USD", "target": "JPY"}),
        ("put it into German", {"language": "de"}),
        ("ship to New York", {"state": "NY"}),
        ("call (555) 010-2233", {"phone": "5550102233"}),
        ("fly to Łódź", {"city": "Lodz"}),
        ("飞往北京", {"city": "北京"}),
        ("cancel order a-17.", {"order_id": "A-17"}),
        ("say that I am late", {"message": "Sorry, I'm running behind!"}),
    ],
)
def test_values_with_evidence_pass_even_for_a_write(request_, arguments):
    assert missing(request_, arguments) == ()


@pytest.mark.parametrize(
    ("request_", "arguments"),
    [
        ("book a table", {"guests": 1}),
        ("book a table tomorrow", {"guests": 3}),
        ("cancel my order", {"order_id": "12345"}),
        ("cancel order 123456", {"order_id": "12345"}),
        ("cancel order A-17-B", {"order_id": "A-17"}),
        ("delete 9007199254740993", {"id": 9007199254740992}),
        ("email John", {"to": "john@example.com"}),
        ("email mary.ann@mail.example", {"to": "ann@mail.example"}),
        ("invite John", {"name": "John Doe"}),
        ("call 555 010 2233", {"phone": "+15550102233"}),
        ("book it tomorrow", {"day": "2027-03-04"}),
        ("book it tomorrow", {"start": "2027-03-03T19:00"}),
        ("book it at 7 pm", {"time": "07:00"}),
        ("change 100 dollars", {"target": "EUR"}),
        ("send the link", {"message": "See https://example.com/page"}),
        ("send a message", {"message": "<your message>"}),
    ],
)
def test_invented_values_are_named(request_, arguments):
    assert missing(request_, arguments) == tuple(arguments)


def test_a_result_is_a_source_but_an_error_only_for_reads():
    assert missing("cancel it", {"id": 41}, seen='{"id": 41}') == ()
    assert missing("open it", {"path": "C:\\x.txt"}, seen='["C:\\\\x.txt"]') == ()
    assert missing("cancel 40", {"id": 41}, seen="Error: try 41", outcome="error") == ("id",)
    assert missing("show 40", {"id": 41}, "read", seen="Error: try 41", outcome="error") == ()


def test_a_read_may_infer_but_not_invent():
    assert missing("homes in Austin", {"city": "Austin", "state": "Texas"}, "read") == ()
    assert missing("weather in the capital of Peru", {"city": "Lima"}, "read") == ()
    assert missing("what's the weather?", {"city": "London"}, "read") == ("city",)
    assert missing("orders of Ann", {"name": "Ann", "user_id": "u1"}, "read") == ("user_id",)


def test_nested_values_enums_and_defaults():
    line = {"properties": {"sku": {"type": "string"}, "gift": {"type": "string"}}, "required": ["sku"]}
    properties = {"lines": {"type": "array", "items": line}, "pace": {"enum": ["slow"]}, "n": {"default": 9}}
    tool = Tool.from_schema("order", "", {"properties": properties, "required": list(properties)}, print)
    sources = Sources([Request("order K9", NOW.isoformat())], "", False)
    traced = trace(tool, {"lines": [{"sku": "K9", "gift": "Bob"}], "pace": "slow", "n": 9}, sources)
    assert (traced.arguments["lines"], traced.missing) == ([{"sku": "K9"}], ())
    assert trace(tool, {"lines": [{"sku": "K8"}], "pace": "slow", "n": 9}, sources).missing == ("lines",)


@pytest.mark.parametrize(
    ("text", "hint"),
    [
        ("the day after tomorrow", "day after tomorrow = 2027-03-04"),
        ("next Tuesday", "next tuesday = 2027-03-09"),
        ("last Friday", "last friday = 2027-02-26"),
        ("in three weeks", "in 3 weeks = 2027-03-23"),
        ("Jan 5th", "jan 5th = 2028-01-05"),
        ("at 5 pm", "today = 2027-03-02, 5 pm = 17:00"),
        ("I may go on February 30", ""),
    ],
)
def test_code_works_out_the_days_for_the_model(text, hint):
    assert date_hints(text, NOW) == hint


@given(st.integers(-(10**9), 10**9))
def test_a_written_number_is_found(number):
    assert number in stated_numbers(f"make it {number}, please") & stated_numbers(f"about {number:,} units")


@given(st.dates(date(1900, 1, 1), date(2999, 1, 1)), st.integers(0, 23), st.integers(0, 59))
def test_a_written_moment_is_found(day, hour, minute):
    text = f"on {day:%B} {day.day}, {day.year} at {time(hour, minute):%I:%M %p}"
    assert day_mentions(text, NOW)[0].days == [day]
    assert time(hour, minute) in mentioned_times(text)


WORDS = [
    "in",
    "9999",
    "years",
    "ago",
    "hundred",
    "and",
    "a",
    "half",
    "1e999",
    "at",
    "25:61",
    "may",
    "31",
    "days",
]


@given(
    st.lists(st.sampled_from(WORDS) | st.text(max_size=6)).map(" ".join),
    st.text() | st.floats() | st.integers(),
)
def test_any_text_and_value_get_a_verdict(text, value):
    assert missing(text, {"value": value}, seen=text) in ((), ("value",))
