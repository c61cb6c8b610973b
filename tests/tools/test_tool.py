import asyncio
import collections
import dataclasses
import datetime
import decimal
import enum
import functools
import json
import pathlib
import sqlite3
import threading
import uuid
from typing import Annotated, Literal

import numpy as np
import pytest
from pydantic import BaseModel, Field, field_validator

from botplan import BotplanError, Tool, ToolError, tool
from botplan.core.schema import describe, problems
from botplan.tools.tool import as_tool


class Size(enum.Enum):
    SMALL = "S"
    LARGE = "L"


class Address(BaseModel):
    zip: str

    @field_validator("zip")
    @classmethod
    def is_served(cls, value):
        if value == "0000":
            raise ValueError("we do not deliver there")
        return value


def signature(source):
    parameters = as_tool(source).parameters
    return describe(parameters, parameters)


def test_arguments_arrive_as_their_annotated_types():
    received = {}

    def ship(
        size: Size, to: Address, day: datetime.date, at: datetime.time, price: decimal.Decimal, tags: set[str]
    ):
        received.update(size=size, to=to, day=day, at=at, price=price, tags=tags)

    arguments = {
        "size": "L",
        "to": {"zip": "1"},
        "day": "2027-01-02",
        "at": "09:30:00",
        "price": 1.1,
        "tags": ["a"],
    }
    with pytest.warns(UserWarning, match="uniqueItems"):
        shipping = as_tool(ship)
    assert problems(shipping.parameters, arguments) == []
    assert shipping.invoke(arguments) is None
    assert received == {
        "size": Size.LARGE,
        "to": Address(zip="1"),
        "day": datetime.date(2027, 1, 2),
        "at": datetime.time(9, 30),
        "price": decimal.Decimal("1.1"),
        "tags": {"a"},
    }
    with pytest.raises(ToolError, match=r"to\.zip: .*we do not deliver there"):
        shipping.invoke(arguments | {"to": {"zip": "0000"}})


@pytest.mark.parametrize(
    "section",
    [
        "Args:\n    city: The town's\n        name.\n\nReturns:\n    Degrees.",
        "Parameters\n----------\ncity : str\n    The town's name.",
        ":param city: The town's name.\n:returns: Degrees.",
        "@param city: The town's name.",
    ],
)
def test_each_docstring_style_gives_descriptions(section):
    def weather(city: str): ...

    weather.__doc__ = f"Get the weather\nright now.\n\n{section}"
    described = as_tool(weather)
    assert described.description == "Get the weather right now."
    assert described.parameters["properties"]["city"] == {"type": "string", "description": "The town's name."}


def test_annotations_and_fields_add_descriptions_and_bounds():
    def page(
        query: Annotated[str, "Words"],
        size: int = Field(10, ge=1, description="Hits"),
        order: Literal["new"] = "new",
    ):
        return query, size, order

    paging = as_tool(page)
    assert paging.parameters["required"] == ["query"]
    assert paging.parameters["properties"]["query"]["description"] == "Words"
    assert paging.parameters["properties"]["size"] == {
        "type": "integer",
        "minimum": 1,
        "default": 10,
        "description": "Hits",
    }
    assert paging.invoke({"query": "q"}) == ["q", 10, "new"]


def test_untyped_parameters_take_their_type_from_docstring_or_default():
    def find(what, where, limit=5, exact=False, since=None, **ignored):
        """Find.

        Args:
            where (str): A folder.
        """

    assert signature(find) == "{what: any, where: string, limit?: integer, exact?: boolean, since?: any}"


def test_every_kind_of_parameter_and_awkward_names():
    def mix(_id: int, /, schema: str = "s", *numbers: float, model_config: bool = False):
        return _id, schema, numbers, model_config

    assert (
        signature(mix) == "{_id: integer, numbers: list of number, schema?: string, model_config?: boolean}"
    )
    assert as_tool(mix).invoke({"_id": 1, "numbers": [2, 3]}) == [1, "s", [2.0, 3.0], False]


def test_hints_written_as_strings_find_local_types():
    class Local(BaseModel):
        n: int

    def use(item: "list[Local]") -> "NeverDefined":  # noqa: F821
        return item[0].n

    assert as_tool(use).invoke({"item": [{"n": 4}]}) == 4


class Counter:
    """Count things."""

    def __init__(self):
        self.total = 0

    def __call__(self, by: int):
        self.total += by
        return self.total

    def read(self):
        return self.total

    @tool(effects="read")
    def times(self, factor: int):
        return self.total * factor


def test_methods_and_callable_objects():
    counter = Counter()
    called = as_tool(counter)
    assert (called.name, called.description, called.invoke({"by": 3})) == ("Counter", "Count things.", 3)
    assert as_tool(counter.read).invoke({}) == 3
    assert (counter.times.invoke({"factor": 2}), counter.times(3), counter.times.effects) == (6, 9, "read")
    with pytest.raises(BotplanError, match="from an instance"):
        as_tool(Counter.times)


def test_fixed_values_and_credentials_stay_out_of_the_schema():
    lock = threading.Lock()

    def query(
        db: sqlite3.Connection, sql: str, user: str, guard: threading.Thread = lock, api_key: str = "hunter2"
    ):
        """Run a query."""
        return [db, sql, user, guard is lock, api_key]

    fixed = as_tool(functools.partial(query, "db", user="root"))
    assert (fixed.name, fixed.description) == ("query", "Run a query.")
    assert list(fixed.parameters["properties"]) == ["sql", "api_key"]
    assert "hunter2" not in json.dumps(fixed.parameters)
    assert fixed.invoke({"sql": "q"}) == ["db", "q", "root", True, "hunter2"]
    with pytest.raises(BotplanError, match=r"query, parameter db: .*functools\.partial"):
        as_tool(query)


def test_the_decorator_keeps_the_function_callable():
    @tool
    def add(a: int, b: int):
        return a + b

    assert (add(1, b=2), add.name, add.effects, add.confirm) == (3, "add", "write", None)
    careful = tool(name="plus", description="Sum.", confirm=True)(add)
    assert (careful.name, careful.description, careful.confirm) == ("plus", "Sum.", True)
    assert careful.invoke({"a": 1, "b": 2}) == 3


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: as_tool(lambda x: x), "cannot name a tool"),
        (lambda: as_tool("weather"), "is not a tool"),
        (lambda: tool("weather"), "as a keyword"),
        (lambda: tool(effects="readonly")(signature), "effects must be"),
        (lambda: Tool.from_schema("a\nb", "", {}, dict), "cannot name a tool"),
        (lambda: Tool.from_schema("a", "", {}, None), "must be callable"),
    ],
)
def test_mistakes_are_explained(make, message):
    with pytest.raises(BotplanError, match=message):
        make()


def test_async_tools_keep_one_loop_and_run_inside_another():
    loops = []

    @tool
    async def double(n: int):
        await asyncio.sleep(0)
        loops.append(asyncio.get_running_loop())
        return 2 * n

    async def from_a_coroutine():
        return double.invoke({"n": 3})

    assert [double.invoke({"n": 1}), double.invoke({"n": 2}), asyncio.run(from_a_coroutine())] == [2, 4, 6]
    assert len(set(loops)) == 1


def test_an_interrupted_async_tool_does_not_resume_later():
    happened = []

    def interrupt():
        raise KeyboardInterrupt

    @tool
    async def slow():
        asyncio.get_running_loop().call_soon(interrupt)
        await asyncio.sleep(0.01)
        happened.append("effect")

    @tool
    async def ticks():
        await asyncio.sleep(0.03)
        yield "tick"

    with pytest.raises(KeyboardInterrupt):
        slow.invoke({})
    assert (ticks.invoke({}), happened) == (["tick"], [])


def test_a_schema_that_is_no_object_becomes_the_value_argument():
    total = Tool.from_schema(
        "total", "", {"type": "array", "items": {"type": "integer"}}, lambda value: sum(value)
    )
    assert signature(total) == "{value: list of integer}"
    assert total.invoke({"value": [1, 2]}) == 3


def test_a_union_at_the_root_lists_its_parameters():
    branches = [{"properties": {name: {"type": "string"}}, "required": [name]} for name in ("isbn", "title")]
    lookup = Tool.from_schema("lookup", "", {"oneOf": branches}, dict)
    assert signature(lookup) == "{isbn?: string, title?: string}"
    assert problems(lookup.parameters, {})


def test_a_langchain_tool_is_accepted():
    tools = pytest.importorskip("langchain_core.tools")

    @tools.tool
    def repeat(word: str, times: int = 2) -> str:
        """Repeat a word."""
        return word * times

    @tools.tool
    async def shout(word: str) -> str:
        """Shout a word."""
        return word.upper()

    single = as_tool(tools.Tool(name="length", description="Count letters.", func=len))
    assert (as_tool(repeat).description, signature(repeat)) == (
        "Repeat a word.",
        "{word: string, times?: integer}",
    )
    assert as_tool(repeat).invoke({"word": "ab"}) == "abab"
    assert as_tool(shout).invoke({"word": "ab"}) == "AB"
    assert single.invoke(dict.fromkeys(single.parameters["required"], "abc")) == 3


@dataclasses.dataclass
class Event:
    day: datetime.date
    token: str = dataclasses.field(default="hidden", repr=False)


class Plain:
    def __init__(self):
        self.shown, self._hidden = 1, 2


class Sealed:
    def __str__(self):
        raise RuntimeError


def circular():
    items = [1]
    items.append(items)
    return items


@pytest.mark.parametrize(
    ("result", "data"),
    [
        ({"city": "Київ", 1: (Size.SMALL,)}, {"city": "Київ", "1": ["S"]}),
        (Event(datetime.date(2027, 1, 2)), {"day": "2027-01-02"}),
        ([Address(zip="1"), Plain()], [{"zip": "1"}, {"shown": 1}]),
        (collections.namedtuple("Pair", "a b")(1, 2), {"a": 1, "b": 2}),
        ({10, 9}, [9, 10]),
        ((n for n in range(2)), [0, 1]),
        ([np.arange(2), np.float32(0.5), np.bool_(True), np.array(3)], [[0, 1], 0.5, True, 3]),
        (
            [float("nan"), decimal.Decimal("19.99"), decimal.Decimal("1." + "1" * 30)],
            ["nan", 19.99, "1." + "1" * 30],
        ),
        ([b"text", b"\xff\x00", "\ud800"], ["text", "(2 bytes of binary data)", "?"]),
        (
            [pathlib.PurePosixPath("/a"), uuid.UUID(int=0), datetime.timedelta(hours=1)],
            ["/a", str(uuid.UUID(int=0)), "1:00:00"],
        ),
        (circular(), [1, "…"]),
        (Sealed(), "(a Sealed that cannot be shown: RuntimeError)"),
        ([10**5000], ["about 10^5000"]),
    ],
)
def test_any_result_becomes_json_data(result, data):
    returned = Tool.from_schema("give", "", None, lambda: result).invoke({})
    assert returned == data
    assert json.loads(json.dumps(returned, allow_nan=False)) == data
