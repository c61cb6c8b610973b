import contextlib
import copy
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from botplan import Tool
from botplan.core.errors import SchemaError
from botplan.core.schema import SchemaWarning, describe, normalize, problems, resolve

TEXT = {"type": "string"}


def messages(schema, value):
    return [problem.message for problem in problems(normalize(schema, "test"), value)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ({"minimum": 0, "exclusiveMinimum": True}, {"exclusiveMinimum": 0}),
        ({"maximum": 1, "exclusiveMaximum": False}, {"maximum": 1}),
        ({"items": [TEXT], "additionalItems": False}, {"prefixItems": [TEXT], "items": False}),
        ({"properties": {"a": {"required": True}}}, {"properties": {"a": {}}, "required": ["a"]}),
        ({"dependencies": {"a": ["b"]}}, {"dependentRequired": {"a": ["b"]}}),
        ({**TEXT, "nullable": True, "title": "T"}, {"anyOf": [TEXT, {"type": "null"}], "title": "T"}),
        ({"properties": {"id": TEXT, "$ref": TEXT}, "id": "x"}, {"properties": {"id": TEXT, "$ref": TEXT}}),
        ({"const": {"$ref": "elsewhere.json"}}, {"const": {"$ref": "elsewhere.json"}}),
    ],
)
def test_older_dialects_are_rewritten_silently(old, new):
    before = copy.deepcopy(old)
    with warnings.catch_warnings(action="error"):
        assert normalize(old, "test") == new
    assert old == before


def test_slips_are_mended_with_one_warning():
    written = {
        "type": "dict",
        "properties": {"n": {"type": "float", "maximum": "9"}, "s": "string"},
        "required": "n",
    }
    with pytest.warns(SchemaWarning, match="owner: mended") as caught:
        assert normalize(written, "owner") == {
            "type": "object",
            "properties": {"n": {"type": "number", "maximum": 9}, "s": TEXT},
            "required": ["n"],
        }
    assert len(caught) == 1


@pytest.mark.parametrize(
    "reference",
    ["#/definitions/a~1b%20c", "#word", "https://example.invalid/s.json#/definitions/a~1b c", "w.json"],
)
def test_references_within_the_document(reference):
    word = {**TEXT, "$id": "w.json"} if reference == "w.json" else {**TEXT, "$anchor": "word"}
    schema = {
        "$id": "https://example.invalid/s.json",
        "items": {"$ref": reference},
        "definitions": {"a/b c": word},
    }
    assert messages(schema, ["a", 1]) == ["[1] must be string, not 1"]


def nested(depth):
    schema = TEXT
    for _ in range(depth):
        schema = {"type": "array", "items": schema}
    return schema


def doubling(levels):
    definitions = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$ref": "#/$defs/d0", "$defs": definitions | {f"d{levels}": {}}}


@pytest.mark.parametrize(
    ("schema", "message"),
    [
        ({"properties": {"a": {"$ref": "https://example.invalid/a.json"}}}, "field a: .*never fetched"),
        ({"properties": {"a": {"$ref": "#/$defs/Gone"}}}, "field a: .*points to nothing"),
        ({"properties": {"a": {"items": {"type": "strng"}}}}, r"field a\[\]: unknown type 'strng'"),
        ({"properties": {"a": {"pattern": "("}}}, "field a: the pattern"),
        ({"pattern": "((a{999}){999}){999}"}, "repeats too much"),
        ({"properties": ["a"]}, "properties must be an object"),
        ({"minLength": -1}, "minLength must be a whole number"),
        ({"anyOf": [TEXT, {"$ref": "#"}]}, "circle"),
        ({"allOf": [TEXT, {"type": "null"}]}, "contradict"),
        (nested(1_000), "nested more than 100 levels"),
        ('{"items": ' * 5_000 + "{}" + "}" * 5_000, "nested more than 100 levels"),
        ({"enum": list(range(200_000))}, "too large"),
        (doubling(20), "too large"),
        ([TEXT], "must be a JSON object"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_unusable_schemas_are_explained(schema, message):
    with pytest.raises(SchemaError, match=f"^owner.*{message}"):
        normalize(schema, "owner")


NAMES = """type properties required items prefixItems enum const anyOf oneOf allOf not if then else $ref $id
pattern format minimum exclusiveMaximum multipleOf minLength maxItems minProperties uniqueItems nullable
additionalProperties patternProperties propertyNames dependencies dependentRequired contains description"""
KEYWORDS = st.sampled_from(NAMES.split())
JUMBLES = st.recursive(
    st.sampled_from(
        [None, True, False, 0, 2, 0.5, "", "a", "#", "object", "string", "integer", "array", "date"]
    ),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(KEYWORDS | st.just("a"), inner, max_size=3),
    max_leaves=10,
)


@pytest.mark.filterwarnings("ignore::botplan.core.schema.SchemaWarning")
@settings(max_examples=300)
@given(st.dictionaries(KEYWORDS, JUMBLES, max_size=3), JUMBLES)
def test_a_jumble_of_keywords_works_or_raises_a_schema_error(jumble, value):
    with contextlib.suppress(SchemaError):
        schema = Tool.from_schema("jumble", "", {"properties": {"a": jumble}}, dict).parameters
        assert describe(schema, schema, notes=True)
        assert isinstance(resolve(schema["properties"]["a"], schema), dict)
        assert all(problem.path[0] == "a" for problem in problems(schema, {"a": value}))


@pytest.mark.parametrize(
    ("schema", "value", "expected"),
    [
        ({"required": ["a", "b"]}, {}, ["a is required", "b is required"]),
        ({"additionalProperties": False}, {"x": 1}, ["x is not an allowed key"]),
        (
            {"propertyNames": {"maxLength": 1}},
            {"xy": 1},
            ["the value has a key that must have at most 1 character, not 2"],
        ),
        (
            {"anyOf": [{"type": "integer", "maximum": 7}, {"type": "null"}]},
            9,
            ["the value must be at most 7, not 9"],
        ),
        ({"enum": ["Київ", 1]}, True, ['the value must be "Київ" | 1, not true']),
        ({"items": {"type": "number"}}, [float("nan")], ["[0] must be a finite number"]),
        ({"pattern": "^a$"}, "a\n", ['the value must match the pattern ^a$, not "a\\n"']),
        ({"multipleOf": 0.01}, 19.99, []),
        ({"format": "private"}, "anything", []),
        ({"format": "time"}, "7pm", ['the value must be a valid time (HH:MM:SSZ), not "7pm"']),
    ],
)
def test_a_fault_is_worded_with_its_place(schema, value, expected):
    assert messages(schema, value) == expected


@pytest.mark.parametrize(
    ("name", "good", "bad"),
    [
        ("date-time", "2027-01-02T09:00:00+01:00", "2027-01-02T09:00:00"),
        ("email", "zoë@example.org", "zoë at example.org"),
        ("uri", "https://example.org/Łódź", "example.org"),
        ("hostname", "a-b.example", "-a.example"),
        ("ipv6", "::1", ":::"),
        ("duration", "PT1H30M", "90 minutes"),
    ],
)
def test_formats_are_checked(name, good, bad):
    assert [len(messages({"format": name}, value)) for value in (good, bad)] == [0, 1]


def test_a_pattern_that_backtracks_without_end_is_a_miss(monkeypatch):
    monkeypatch.setattr("botplan.core.schema.patterns.MATCH_SECONDS", 0.05)
    assert messages({"pattern": r"^(a|aa)+\1$"}, "a" * 200 + "!")


def test_resolve_sees_through_wrappers_and_keeps_the_outer_notes():
    inner = {
        "anyOf": [{"allOf": [{"$ref": "#/definitions/Pace"}]}, {"type": "null"}],
        "description": "How fast",
    }
    pace = {"enum": ["slow"], "description": "A pace"}
    written = {"items": {"anyOf": [inner, {"type": "null"}], "default": None}, "definitions": {"Pace": pace}}
    schema = normalize(written, "test")
    assert resolve(schema["items"], schema) == {"enum": ["slow"], "description": "How fast", "default": None}


@pytest.mark.parametrize(
    ("schema", "text"),
    [
        ({"type": "integer", "minimum": -18, "maximum": 7}, "integer from -18 to 7"),
        ({"type": "number", "exclusiveMinimum": 0, "maximum": 2**53}, "number above 0"),
        ({"items": {"enum": ["S", "M"]}, "maxItems": 3}, 'list of at most 3 ("S" | "M")'),
        (
            {"properties": {"to": {"properties": {"zip": TEXT}}, "n": {}}, "required": ["n"]},
            "{n: any, to?: {zip?: string}}",
        ),
        ({"additionalProperties": {"type": "boolean"}}, "object of boolean values"),
        ({"prefixItems": [TEXT, {"format": "date"}]}, "[string, date (YYYY-MM-DD)]"),
    ],
)
def test_a_schema_is_described_in_a_few_words(schema, text):
    assert describe(schema, schema) == text


def test_a_description_of_many_shared_parts_stays_short():
    definitions = {
        f"d{n}": {"properties": {key: {"$ref": f"#/$defs/d{n + 1}"} for key in "abcdefgh"}} for n in range(30)
    }
    schema = normalize({"$ref": "#/$defs/d0", "$defs": definitions | {"d30": TEXT}}, "test")
    assert len(describe(schema, schema)) < 5_000
