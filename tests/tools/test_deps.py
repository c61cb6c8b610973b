import functools
from dataclasses import dataclass
from typing import Annotated

import pytest
from typing_extensions import TypeAliasType

from botplan import BotplanError, Deps, tool


@dataclass
class User:
    name: str


Caller = TypeAliasType("Caller", Deps[User])


@pytest.mark.parametrize(
    "hint", [Deps, Deps[User], "Deps[User]", Deps[User] | None, Annotated[Deps[User], "Who asks."], Caller]
)
def test_a_deps_parameter_is_left_out_of_the_schema_and_gets_the_object_itself(hint):
    user, got = User("ada"), []

    @tool
    def find(who: hint, text: str) -> str:
        got.append(who)
        return text

    assert list(find.parameters["properties"]) == find.parameters["required"] == ["text"]
    assert find.invoke({"text": "x"}, user) == "x"
    assert got[0] is user


def test_deps_reach_methods_partials_async_functions_and_positional_parameters():
    class Desk:
        @tool
        def greet(self, word: str, user: Deps[User]) -> str:
            return f"{word} {user.name}"

    async def later(word: str, *, user: Deps[User]) -> str:
        return f"{word} {user.name}"

    def placed(user: Deps[User], /, word: str, end: str = "") -> str:
        return f"{word} {user.name}{end}"

    tools = [Desk().greet, tool(later), tool(functools.partial(placed, end="")), tool(tool(placed), name="x")]
    assert [one.invoke({"word": "hi"}, User("ada")) for one in tools] == ["hi ada"] * 4


def test_deps_are_required_unless_the_parameter_has_a_default():
    @tool
    def strict(limit: Deps[int]) -> int:
        return limit

    @tool
    def lenient(limit: Deps[int] = 5) -> int:
        return limit

    assert (lenient.invoke({}), lenient.invoke({}, 0), strict.invoke({}, 0)) == (5, 0, 0)
    with pytest.raises(BotplanError, match=r"strict has a Deps parameter.*deps="):
        strict.invoke({})
