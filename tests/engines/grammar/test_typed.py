import dataclasses
import datetime
import enum
import re
import subprocess
import sys
from typing import Literal, NotRequired, TypedDict

import pytest
from pydantic import UUID4, BaseModel, Field, HttpUrl, TypeAdapter, field_validator

from botplan.core.errors import OutputError, SchemaError
from botplan.core.usage import Usage
from botplan.engines.engine import Completion, Engine, Message, Prompt
from botplan.engines.typed import ATTEMPTS, OutputType, generate_value


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclasses.dataclass
class Point:
    x: int
    y: float = 0.0


class Label(TypedDict):
    text: str
    colour: NotRequired[Colour]


class Invoice(BaseModel):
    total: float = Field(description="With tax")
    due: datetime.date

    @field_validator("total")
    @classmethod
    def is_positive(cls, total):
        if total <= 0:
            raise ValueError("must be positive")
        return total


class Replies(Engine):
    """Gives its replies whatever the constraint, as a careless server would."""

    name = "replies"

    def __init__(self, *replies):
        self.replies = iter(replies)
        self.prompts = []

    def stream(self, prompt):
        self.prompts.append(prompt)
        reply = next(self.replies)
        yield reply
        return Completion(
            reply.removesuffix("…"), "length" if reply.endswith("…") else "stop", Usage(1, 0, 2)
        )

    def count_tokens(self, text):
        return len(text)


@pytest.mark.parametrize(
    ("output", "text", "value"),
    [
        (int, "-4", -4),
        (float, "2", 2.0),
        (bool, "true", True),
        (str, '"hi"', "hi"),
        (int | None, "null", None),
        (list[int], "[1, 2]", [1, 2]),
        (tuple[str, int], '["a", 1]', ("a", 1)),
        (set[Colour], '["red"]', {Colour.RED}),
        (dict[str, Point], '{"p": {"x": 1}}', {"p": Point(1)}),
        (datetime.datetime, '"2027-01-02T09:00:00"', datetime.datetime(2027, 1, 2, 9)),
        (Literal["yes", "no"], "no", "no"),
        (Literal[1, "a"], "1", 1),
        (Colour, "blue", Colour.BLUE),
        (Point, '{"x": 1, "y": 2.5}', Point(1, 2.5)),
        (
            list[Label],
            '[{"text": "a", "colour": "red"}, {"text": "b"}]',
            [{"text": "a", "colour": Colour.RED}, {"text": "b"}],
        ),
        (Invoice, '{"total": 3, "due": "2027-01-02"}', Invoice(total=3, due=datetime.date(2027, 1, 2))),
        ({"type": "array", "items": {"type": "null"}}, "[null]", [None]),
        ('{"type": "integer"}', "7", 7),
        (["tea", 2], "2", 2),
        (re.compile(r"[a-c]\d", re.IGNORECASE), "B2", "B2"),
    ],
)
def test_output_types(writes, output, text, value):
    output_type = OutputType.of(output)
    assert writes(output_type.constraint, text)
    parsed = output_type.parse(text)
    assert (parsed, type(parsed)) == (value, type(value))


@pytest.mark.parametrize(
    ("output", "wrong"),
    [
        (dict[int, bool], '{"a": true}'),
        (UUID4, '"12345678-1234-1234-8234-123456789012"'),
        (HttpUrl, '"ftp://a"'),
    ],
)
def test_the_grammar_knows_what_pydantic_leaves_out_of_its_schemas(writes, benchmark, output, wrong):
    output_type = OutputType.of(output)
    assert not writes(output_type.constraint, wrong)
    generated = generate_value(benchmark.RandomWalk(), Prompt([Message("user", "Any.")]), output_type)
    assert TypeAdapter(output).validate_json(generated.text) == generated.value


def test_outlines_terms(writes):
    types = pytest.importorskip("outlines.types")
    for term, text, value, wrong in [
        (types.Regex(r"\d{3}"), "204", "204", "2045"),
        (types.Choice(["tea", "milk"]), "tea", "tea", "te"),
        (types.JsonSchema(Point), '{"x": 1}', {"x": 1}, "{}"),
        (types.CFG('start: "a" start? "b"'), "aabb", "aabb", "aab"),
        (types.either("on", "off") + "!", "off!", "off!", "off"),
    ]:
        output_type = OutputType.of(term)
        assert output_type.parse(text) == value
        assert writes(output_type.constraint, text)
        assert not writes(output_type.constraint, wrong)


def test_heavy_packages_wait_until_they_are_needed():
    code = (
        "import sys; from botplan import Tool; from botplan.engines.typed import OutputType;"
        "Tool.from_schema('t', '', {'type': 'object'}, dict); assert 'pydantic' not in sys.modules;"
        "OutputType.of(list[int]); assert 'outlines' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


@pytest.mark.parametrize("output", [open, re.Match, 42, "a number", []])
def test_what_is_no_output_type_is_explained(output):
    with pytest.raises(SchemaError):
        OutputType.of(output)


@pytest.mark.parametrize("text", ['{"a": 1, "a": 2}', '{"a": NaN}', '{"a": 1e999}', '{"a": 1', "[" * 5000])
def test_parsing_is_strict(text):
    with pytest.raises(OutputError):
        OutputType.of({}).parse(text)


def test_a_retry_is_told_the_reason_and_usage_adds_up():
    engine = Replies('{"total": 0, "due": "2027-01-02"}', '```json\n{"total": 5, "due": "2027-01-02"}\n```')
    generated = generate_value(
        engine, Prompt([Message("system", "Be brief."), Message("user", "Bill.")]), Invoice
    )
    first, second = engine.prompts
    asked = "Bill.\n\nAnswer in JSON, as {total: number (With tax), due: date (YYYY-MM-DD)}"
    assert [message.content for message in first.messages] == ["Be brief.", asked]
    assert second.messages[-1].content.startswith(asked)
    assert "must be positive" in second.messages[-1].content
    assert first.temperature == 0 < second.temperature
    assert (generated.value.total, generated.usage) == (5, Usage(2, 0, 4))


def test_running_out_of_tokens_tightens_the_grammar_and_says_so(allows):
    engine = Replies('["a", "a", "a…', '["a"]')
    with pytest.warns(UserWarning, match="ran out of tokens"):
        assert engine.generate("List.", output=list[str], max_tokens=64) == ["a"]
    first, second = (prompt.constraint for prompt in engine.prompts)
    for long in (["a"] * 20, ["a" * 200]):
        assert (allows(first, long), allows(second, long)) == (True, False)


def test_a_number_that_was_cut_short_is_not_returned():
    with pytest.raises(OutputError, match="Raise max_tokens"):
        Replies(*["123…"] * ATTEMPTS).generate("Count.", output=int, max_tokens=3)


def test_attempts_are_bounded():
    engine = Replies(*["9"] * 10)
    with pytest.raises(OutputError, match="must be at most 5, not 9"):
        engine.generate("Pick.", output={"type": "integer", "maximum": 5})
    assert len(engine.prompts) == ATTEMPTS


@pytest.mark.model
def test_a_real_model_fills_a_type(model):
    invoice = model.generate("The invoice totals 42.50 and is due on 2027-03-01.", output=Invoice)
    assert (invoice.total, invoice.due) == (42.5, datetime.date(2027, 3, 1))
    assert model.generate("Where do foxes live?", output={"enum": ["Łódź", "🦊", 1]}) in ("Łódź", "🦊", 1)
