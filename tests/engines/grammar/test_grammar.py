import json
import re
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from botplan.core.errors import SchemaError
from botplan.core.schema import normalize, problems
from botplan.engines.constraints import Choice, Json, Lark, Regex
from botplan.engines.grammar import Budget, compile_constraint

INTEGER = {"type": "integer"}


def test_fixed_separators_let_the_engine_force_the_keys(matcher):
    state = matcher(
        {"properties": {"city": {"type": "string"}, "days": INTEGER}, "required": ["days", "city"]}
    )
    assert state.compute_ff_bytes() == b'{"city": "'
    state.consume_tokens(list(b'{"city": "Oslo"'))
    assert state.compute_ff_bytes() == b', "days": '


@pytest.mark.parametrize(
    "text",
    ["NaN", "Infinity", "1" * 21, "0." + "3" * 17, "1e999", "01", "1.", " 1", '"\\ud800"', '"a\nb"', "[1,2]"],
)
def test_what_never_comes_out(writes, text):
    assert not writes({}, text)


JSON_VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-(2**63), 2**64) | st.text(st.characters(codec="utf-8")),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.text('ab"é', max_size=2), inner, max_size=3)
    ),
    max_leaves=6,
)


@given(JSON_VALUES, st.booleans())
def test_any_value_can_be_written_with_or_without_escapes(writes, value, escaped):
    assert writes({}, json.dumps(value, ensure_ascii=escaped))


CENTS = (
    st.decimals(-1200, 1200, places=2) | st.decimals(-2, 2, places=2) | st.integers(-120, 120).map(Decimal)
)


@given(CENTS, CENTS, CENTS, st.sampled_from(["integer", "number"]), st.booleans(), st.booleans())
def test_a_number_is_allowed_exactly_when_it_is_in_range(
    writes, low, width, other, kind, open_low, open_high
):
    high = low + abs(width) + 2
    schema = {
        "type": kind,
        "exclusiveMinimum" if open_low else "minimum": float(low),
        "exclusiveMaximum" if open_high else "maximum": float(high),
    }
    for near in (low, high, other):
        for offset in ("0", "0.001", "-0.001", "0.1", "-0.1", "1", "-1"):
            number = near + Decimal(offset)
            number = int(number) if kind == "integer" else float(number)
            assert writes(schema, str(number)) == (not problems(schema, number)), (schema, number)


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"type": "number", "multipleOf": 0.01}, [19.99, 3], [0.001]),
        ({"type": "number", "multipleOf": 0.25, "minimum": 1}, [1, 1.0, 1.25, 7.5], [1.2, 0.75]),
        ({"type": "number", "multipleOf": 2.5, "minimum": 0, "maximum": 10}, [0, 2.5, 10], [3, 12.5]),
        ({"type": "integer", "multipleOf": 15}, [0, -45, 1440], [50]),
        ({"type": "integer", "multipleOf": 1000}, [0, 12000], [12500]),
        ({"type": "integer", "minimum": 0, "maximum": 2**64 - 1}, [2**64 - 1], [2**64]),
        ({"type": "string", "minLength": 2, "maxLength": 3}, ["é🦊", '"\\\n'], ["a", "abcd"]),
        ({"type": "string", "format": "date"}, ["2028-02-29", "2000-02-29"], ["2027-02-29", "2100-02-29"]),
        ({"type": "string", "format": "uri"}, ["https://a.example:8/b?c=%20#d", "urn:isbn:1"], ["a b"]),
        ({"type": "string", "pattern": r"^\p{Lu}\p{Ll}+$"}, ["Łódź"], ["łódź"]),
        ({"type": "string", "pattern": r"(?i)^ab[c-e]\s$"}, ["ABd\n"], ["abf "]),
        ({"type": "string", "pattern": r"^$|^(?<n>\d+)$"}, ["", "12"], ["a1"]),
        ({"type": "string", "pattern": r"^a|b$"}, ["ax", "xb"], ["xa", "bx"]),
        ({"type": "string", "pattern": r"^[\w-.]+$", "maxLength": 3}, ["a-."], ["a-.b", "a/"]),
        ({"type": "integer", "enum": [1, "2", 30], "maximum": 9}, [1], ["2", 30]),
        ({"prefixItems": [INTEGER, {"type": "null"}], "items": False}, [[], [1], [1, None]], [[1, None, 1]]),
        ({"items": INTEGER, "minItems": 2, "maxItems": 3}, [[1, 2], [1, 2, 3]], [[1], [1, 2, 3, 4]]),
        ({"items": {"enum": ["a", "b", 1]}, "uniqueItems": True}, [[1, "b", "a"]], [["a", "b", "a"]]),
        ({"properties": {"a": INTEGER}, "additionalProperties": True}, [{"a": 1}], []),
        ({"properties": {"a": INTEGER}, "required": ["b"]}, [{"b": [], "a": 1}], [{"a": 1}]),
        ({"properties": {"a": INTEGER}, "minProperties": 2}, [{"a": 1, "z": 1}], [{"a": 1}]),
        ({"properties": {"a": {}, "b": {}}, "maxProperties": 1}, [{"b": 1}], [{"a": 1, "b": 1}]),
        ({"properties": {"a": {}}, "additionalProperties": INTEGER}, [{"a": "x", "b": 1}], [{"b": "x"}]),
        ({"patternProperties": {"^x": INTEGER}, "additionalProperties": False}, [{"x1": 1}], [{"y": 1}]),
        ({"properties": {"a": {}, "b": {}}, "not": {"required": ["a", "b"]}}, [{"a": 1}], [{"a": 1, "b": 1}]),
        ({"properties": {"a": {}, "b": {}}, "dependencies": {"a": ["b"]}}, [{"b": 1}], [{"a": 1}]),
        (
            {"allOf": [{"properties": {"a": {"minimum": 2}}}, {"properties": {"a": INTEGER, "b": {}}}]},
            [{"b": 1, "a": 2}],
            [{"a": 1}, {"a": 2.5}],
        ),
    ],
)
def test_grammar_and_validator_agree(allows, schema, good, bad):
    normal = normalize(schema, "test")
    for value in (*good, *bad):
        expected = any(value is candidate for candidate in good)
        assert (allows(schema, value), not problems(normal, value)) == (expected, expected), value


ATOMS = st.sampled_from(["a", "b", ".", r"\d", r"\w", r"\W", r"\S", "[^a]", '"', r"\\", r"[\s\"]", "/", "é"])
BODIES = st.recursive(
    ATOMS,
    lambda inner: st.builds(
        str.format, st.sampled_from(["{}{}", "({}|{})", "({})*{}", "({}){{1,2}}{}"]), inner, inner
    ),
    max_leaves=4,
)


@given(st.sampled_from(["{}", "^{}", "{}$", "^{}$", "(^{0}|{0}$)"]), BODIES, st.data())
def test_a_pattern_applies_to_the_decoded_string(allows, frame, body, data):
    pattern = frame.format(body)
    for text in data.draw(st.lists(st.text('ab1 "\\/\t', max_size=4), min_size=8, max_size=8)):
        assert allows({"type": "string", "pattern": pattern}, text) == bool(re.search(pattern, text)), text


def test_undeclared_keys_are_offered_only_by_free_form_objects(allows):
    schema = {"properties": {"a": INTEGER, "meta": {"type": "object"}}}
    assert allows(schema, {"meta": {"anything": 1}})
    assert not allows(schema, {"a": 1, "b": 1})


def test_nested_optional_keys_come_in_any_order(allows):
    inner = {"properties": {"x": INTEGER, "y": INTEGER}}
    schema = {"properties": {"one": inner, "many": {"items": inner}}}
    assert allows(schema, {"many": [{"y": 1, "x": 2}, {"x": 1, "y": 2}], "one": {"y": 1, "x": 2}})


def test_a_key_that_no_value_fits_leaves_no_dead_end(matcher):
    properties = {"a": {"const": 1}, "never": {"type": "array", "enum": ["x"]}}
    state = matcher({"properties": properties})
    state.consume_tokens(list(b'{"a": 1'))
    assert state.compute_ff_bytes() == b"}"
    with pytest.raises(SchemaError, match="nothing can satisfy"):
        matcher({"properties": properties, "minProperties": 2, "additionalProperties": False})


def test_a_word_count_beside_a_length_is_left_to_validation(allows):
    words = {"type": "string", "pattern": r"^(?:\S+\s+){0,9}\S+$"}
    assert not allows(words, "a " * 10 + "a")
    assert allows(words | {"maxLength": 30}, "a " * 10 + "a")
    assert not allows(words | {"maxLength": 30}, "a" * 31)


def test_more_optional_keys_than_one_bit_set_holds(allows, writes):
    schema = {"properties": {f"k{n}": INTEGER for n in range(150)}}
    assert allows(schema, {"k63": 1, "k0": 1, "k149": 1, "k128": 1})
    assert allows(schema, dict.fromkeys(schema["properties"], 1))
    assert not writes(schema, '{"k70": 1, "k71": 1, "k70": 1}')


def test_properties_can_be_made_nullable_after_normalising(allows):
    schema = normalize({"properties": {"a": INTEGER, "b": {"$ref": "#/properties/a"}}}, "test")
    schema["properties"]["a"] = {"anyOf": [INTEGER, {"type": "null"}]}
    assert allows(Json(schema), {"a": None, "b": 1})
    assert not allows(Json(schema), {"b": None})


def test_a_budget_gives_way_to_what_the_schema_demands(allows):
    properties = {"s": {"type": "string"}, "id": {"format": "uuid"}, "l": {"minItems": 2}, "o": INTEGER}
    schema = Json(Budget(4, 1, 0).applied_to({"properties": properties, "required": ["s", "id", "l"]}))
    value = {"s": "four", "id": "0b1c2d3e-4f50-4a6b-8c7d-9e0f1a2b3c4d", "l": [1, 2]}
    assert allows(schema, value)
    for change in ({"s": "fiver"}, {"l": [1, 2, 3]}, {"o": 1}):
        assert not allows(schema, value | change)


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"next": {"$ref": "#"}}, "required": ["next"]}, "field next.*itself without end"),
        ({"properties": {"a": {"enum": []}}, "required": ["a"]}, "field a: nothing can satisfy"),
        ({"pattern": "^a+$", "format": "date"}, "nothing can satisfy"),
        ({"properties": {f"k{n}": {} for n in range(700)}}, "optional keys are too many"),
        ({"anyOf": [{"items": {"const": n}} for n in range(700)]}, "too many branches"),
    ],
)
def test_schemas_without_a_grammar_are_explained(schema, message):
    with pytest.raises(SchemaError, match=f"owner.*{message}"):
        compile_constraint(Json(normalize(schema, "owner"), "owner"))


def test_text_constraints_match_the_whole_output(writes):
    assert [writes(Regex(r"\d+/\w+"), text) for text in ("12/Łódź", "x12/a", "12/")] == [True, False, False]
    options = ("C", "C++", 'a"b\\', "", "two\nlines")
    assert all(writes(Choice(options), option) for option in options)
    assert not writes(Choice(options), "C+")
    assert writes(Lark('start: "(" start? ")"'), "(())")


@pytest.mark.parametrize("constraint", [Regex("(a"), Choice(()), Lark("start: missing")])
def test_a_faulty_text_constraint_raises(constraint):
    with pytest.raises(SchemaError):
        compile_constraint(constraint)
