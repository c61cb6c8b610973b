"""Faults that users of other runtimes report with schemas and grammars."""

import itertools
import warnings

import pytest
from llguidance import LLMatcher
from pydantic import BaseModel

from botplan import Tool
from botplan.core.errors import SchemaError
from botplan.core.schema import SchemaWarning, describe, problems
from botplan.engines.constraints import Json
from botplan.engines.grammar import compile_constraint


def parameters(required=None, **properties):
    schema = {"type": "object", "properties": properties, "required": required or list(properties)}
    return Tool.from_schema("probe", "", schema, dict).parameters


def test_an_unanchored_pattern_is_a_search(allows):
    schema = parameters(label={"type": "string", "pattern": "[0-9]"})
    assert allows(schema, {"label": "shelf 4b"})
    assert not allows(schema, {"label": "shelf"})


def test_shorthands_are_translated(allows):
    schema = parameters(bay={"type": "string", "pattern": r"^B\d{3}$"})
    assert allows(schema, {"bay": "B204"})
    assert not allows(schema, {"bay": "B20"})
    assert not allows(schema, {"bay": "B٢٠٤"})


def test_look_ahead_loosens_only_itself_and_says_so_once(allows):
    with pytest.warns(SchemaWarning, match="probe.*look-around.*slug") as caught:
        schema = parameters(
            slug={"type": "string", "pattern": "^(?!-)[a-z-]+$"},
            code={"type": "string", "pattern": "^[0-9]$"},
        )
    assert [warning.filename for warning in caught] == [__file__]
    with warnings.catch_warnings(action="error"):
        assert allows(Json(schema, "probe"), {"slug": "-fox", "code": "1"})
    assert not allows(schema, {"slug": "FOX", "code": "1"})
    assert not allows(schema, {"slug": "fox", "code": "x"})
    assert [(p.path, p.keyword) for p in problems(schema, {"slug": "-fox", "code": "1"})] == [
        (("slug",), "pattern")
    ]


def test_large_bounds_stay_out_of_the_grammar_and_are_checked_afterwards(allows):
    page = {"type": "object", "properties": {"body": {"type": "string", "maxLength": 50_000}}}
    schema = parameters(pages={"type": "array", "items": page})
    assert len(compile_constraint(Json(schema))) < 1_000
    assert allows(schema, {"pages": [{"body": "a" * 3_000}]})
    [problem] = problems(schema, {"pages": [{"body": "a" * 50_001}]})
    assert problem.message == "pages[0].body must have at most 50000 characters, not 50001"


def test_no_value_is_lost_to_key_order_and_no_key_repeats(allows, writes):
    number = {"type": "integer"}
    schema = parameters(["folder"], limit=number, sort=number, folder={"type": "string"}, page=number)
    for count in range(4):
        for keys in itertools.permutations(["limit", "sort", "page"], count):
            assert allows(schema, {"folder": "inbox"} | dict.fromkeys(keys, 1))
    assert not writes(schema, '{"folder": "a", "limit": 1, "sort": 1, "limit": 2}')
    assert not writes(schema, '{"folder": "a", "folder": "b"}')
    assert not allows(schema, {"limit": 1})


def test_numeric_bounds_hold_and_are_explained(allows):
    schema = parameters(celsius={"type": "integer", "minimum": -18, "maximum": 7})
    assert [n for n in range(-30, 80) if allows(schema, {"celsius": n})] == list(range(-18, 8))
    assert problems(schema, {"celsius": 40})[0].message == "celsius must be at most 7, not 40"


def test_a_list_of_types_and_an_empty_list_of_properties(allows):
    schema = parameters(room={"type": ["string", "null"]})
    assert [allows(schema, {"room": room}) for room in ("attic", None, 3)] == [True, True, False]
    with pytest.warns(SchemaWarning, match="ping.*empty list of properties"):
        ping = Tool.from_schema("ping", "", {"type": "object", "properties": []}, lambda: "pong")
    assert allows(ping.parameters, {})
    assert not allows(ping.parameters, {"x": 1})
    assert ping.invoke({}) == "pong"


class Parcel(BaseModel):
    size: int
    inside: "Parcel | None" = None


def test_references_and_cycles_give_a_flat_signature_and_absent_differs_from_null(allows):
    def ship(parcel: Parcel, note: str | None = "none given"):
        return [parcel.inside and parcel.inside.size, note]

    tool = Tool.from_function(ship)
    signature = describe(tool.parameters, tool.parameters)
    assert signature == "{parcel: {size: integer, inside?: Parcel | null}, note?: string | null}"
    nested = {"parcel": {"size": 3, "inside": {"size": 2, "inside": {"size": 1}}}}
    assert allows(tool.parameters, nested)
    assert tool.invoke(nested) == [2, "none given"]
    assert tool.invoke(nested | {"note": None}) == [2, None]


def test_the_grammar_works_on_bytes(matcher, allows):
    schema = {"enum": ["Łódź", "🦊"]}
    assert allows(schema, "Łódź")
    state = matcher(schema)
    assert state.consume_tokens(list('"🦊'.encode()[:2]))
    assert state.compute_ff_bytes() == '🦊"'.encode()[1:]


class Stop(BaseModel):
    name: str


class Trip(BaseModel):
    stop: Stop


def test_a_nested_output_type_comes_back_typed_from_any_model(benchmark):
    trip = benchmark.RandomWalk().generate("Plan a trip.", output=Trip)
    assert isinstance(trip, Trip)
    assert isinstance(trip.stop, Stop)


def test_a_grammar_that_fails_raises_with_tool_and_field(monkeypatch):
    with pytest.raises(SchemaError, match=r"probe, field range\.low: nothing can satisfy"):
        low = {"type": "integer", "minimum": 5, "maximum": 4}
        parameters(range={"type": "object", "properties": {"low": low}, "required": ["low"]})

    class Refusing:
        @staticmethod
        def validate_grammar_with_warnings(grammar):
            failed, messages = LLMatcher.validate_grammar_with_warnings(grammar)
            return (True, ["out of fuel"]) if "zebra" in grammar else (failed, messages)

    monkeypatch.setattr("llguidance.LLMatcher", Refusing)
    with pytest.raises(SchemaError, match=r"probe, field animal: .*out of fuel"):
        parameters(count={"type": "integer"}, animal={"enum": ["zebra", "yak"]})
