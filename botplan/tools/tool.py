"""A tool: a function, and the schema of its arguments."""

import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal, overload

from botplan.core.errors import BotplanError
from botplan.core.schema import normalize
from botplan.core.schema.combining import inline, types_of
from botplan.core.waiting import wait_for
from botplan.engines.constraints import Json
from botplan.engines.engine import Engine
from botplan.engines.grammar import check_constraint
from botplan.language import kind_of_act
from botplan.tools.function_results import to_data

Effects = Literal["read", "write"]

MAX_NAME_LENGTH = 128
_MAX_VARIANTS = 16
_NAME = re.compile(rf"\w[\w.:/-]{{0,{MAX_NAME_LENGTH - 1}}}")


@dataclass(frozen=True)
class Translation:
    """What a tool's own translator gets to work from. `error` is why its last arguments failed."""

    task: str
    request: str
    observations: list[str]
    error: str | None
    model: Engine


Translator = Callable[[Translation], Mapping[str, Any] | None]


@dataclass(frozen=True)
class Background:
    """What is known of a tool but stays out of prompts. `fields` are the paths of its result's fields."""

    text: str = ""
    fields: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True, eq=False)
class Tool:
    """Make one with `@tool`, `Tool.from_function` or `Tool.from_schema`."""

    name: str
    description: str
    parameters: dict[str, Any] = field(repr=False)
    function: Callable[..., Any] = field(repr=False)
    effects: Effects = "write"
    confirm: bool | None = None  # None: the agent goes by the name
    translator: Translator | None = field(default=None, repr=False)
    # Calls the function with JSON arguments and the run's deps, where they are not simply its keywords.
    _run: Callable[[Mapping[str, Any], Any], Any] | None = field(default=None, repr=False)
    _background: Background = field(default=Background(), repr=False)
    _effects_are_declared: bool = field(default=True, repr=False)
    _needs_deps: bool = field(default=False, repr=False)

    def __post_init__(self) -> None:
        _check_name(self.name)
        if self.effects not in ("read", "write"):
            raise BotplanError(f'{self.name}: effects must be "read" or "write", not {self.effects!r}.')
        if not isinstance(self.confirm, bool | None):
            raise BotplanError(f"{self.name}: confirm must be True or False, not {self.confirm!r}.")
        if not callable(self.function):
            raise BotplanError(f"{self.name}: the function must be callable, not {self.function!r}.")
        if self.translator is not None and not callable(self.translator):
            raise BotplanError(f"{self.name}: the translator must be a function that returns the arguments.")

    @classmethod
    def from_schema(
        cls,
        name: str,
        description: str,
        parameters: Mapping[str, Any] | None,
        function: Callable[..., Any],
        *,
        effects: Effects | None = None,
        confirm: bool | None = None,
        translator: Translator | None = None,
    ) -> "Tool":
        """The function gets keyword arguments. If the schema is not an object's, it gets one: `value`."""
        schema = _parameters(parameters, name)
        made = cls(name, (description or "").strip(), schema, function, "write", confirm, translator)
        return made._with_effects(effects)

    @classmethod
    def from_function(
        cls,
        function: Callable[..., Any],
        *,
        name: str | None = None,
        description: str | None = None,
        effects: Effects | None = None,
        confirm: bool | None = None,
        translator: Translator | None = None,
    ) -> "Tool":
        """Take the schema from the signature, and the descriptions from the docstring."""
        from botplan.tools.functions import TypedFunction

        if isinstance(function, Tool) or is_langchain_tool(function):
            given = as_tool(function)
            named = replace(given, name=name or given.name, description=description or given.description)
            asks = given.confirm if confirm is None else confirm
            return replace(named, confirm=asks, translator=translator or given.translator)._with_effects(
                effects or given._declared_effects
            )
        typed = TypedFunction(function, name)
        schema = _parameters(typed.schema, typed.name)
        summary = typed.description if description is None else description.strip()
        made = cls(typed.name, summary, schema, function, "write", confirm, translator, typed.call)
        return replace(made, _needs_deps=typed.needs_deps)._with_effects(effects)

    @property
    def only_reads(self) -> bool:
        """As declared. Where nothing is, a name such as get_order counts as a read."""
        if self._effects_are_declared or self.confirm:
            return self.effects == "read"
        return kind_of_act(self.name) == "read"

    @property
    def asks_first(self) -> bool:
        """As declared. Where nothing is, a write that is named for what cannot be taken back does."""
        if self.confirm is not None:
            return self.confirm
        return not self.only_reads and kind_of_act(self.name) == "irreversible"

    @property
    def _declared_effects(self) -> Effects | None:
        return self.effects if self._effects_are_declared else None

    def _with_effects(self, effects: Effects | None) -> "Tool":
        return replace(
            self, effects="write" if effects is None else effects, _effects_are_declared=bool(effects)
        )

    def require(self, deps: Any) -> None:
        if self._needs_deps and deps is None:
            raise BotplanError(
                f"The tool {self.name} has a Deps parameter, and no deps were given. "
                "Pass deps= with each request and each approval."
            )

    def invoke(self, arguments: Mapping[str, Any], deps: Any = None) -> Any:
        """Run the tool on arguments that satisfy its schema, and return its result as JSON data."""
        self.require(deps)
        result = self._run(arguments, deps) if self._run else self.function(**arguments)
        return to_data(wait_for(result))

    @property
    def __name__(self) -> str:
        return self.name

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.function(*args, **kwargs)

    def __get__(self, instance: Any, owner: type | None = None) -> "Tool":
        """A decorated method becomes a tool of the instance that it is read from."""
        if instance is None or not _is_method(self.function):
            return self
        return Tool.from_function(
            self.function.__get__(instance, owner),
            name=self.name,
            description=self.description,
            effects=self._declared_effects,
            confirm=self.confirm,
            translator=self.translator,
        )


@overload
def tool(function: Callable[..., Any], /) -> Tool: ...
@overload
def tool(
    function: Callable[..., Any],
    /,
    *,
    name: str | None = None,
    description: str | None = None,
    effects: Effects | None = None,
    confirm: bool | None = None,
    translator: Translator | None = None,
) -> Tool: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    effects: Effects | None = None,
    confirm: bool | None = None,
    translator: Translator | None = None,
) -> Callable[[Callable[..., Any]], Tool]: ...
def tool(function: Callable[..., Any] | None = None, /, **options: Any) -> Any:
    """Mark a function as a tool, bare or with the options of `Tool.from_function`."""
    if function is None:
        return lambda function: Tool.from_function(function, **options)
    if isinstance(function, str):
        raise BotplanError(f"Give a tool's name as a keyword: @tool(name={function!r}).")
    return Tool.from_function(function, **options)


def as_tool(source: Any) -> Tool:
    """Accept a Tool, a LangChain tool or any callable."""
    if isinstance(source, Tool):
        if _is_method(source.function):
            raise BotplanError(f"{source.name} is a method. Take it from an instance, not from the class.")
        return source
    if is_langchain_tool(source):
        return _from_langchain(source)
    if not callable(source):
        raise BotplanError(f"{source!r} is not a tool. Give a function, a Tool or a LangChain tool.")
    return as_tool(Tool.from_function(source))


def is_langchain_tool(source: Any) -> bool:
    return not isinstance(source, type) and all(
        hasattr(type(source), name) for name in ("invoke", "tool_call_schema")
    )


def _from_langchain(source: Any) -> Tool:
    schema = source.tool_call_schema
    if not isinstance(schema, Mapping):
        schema = schema.model_json_schema() if hasattr(schema, "model_json_schema") else schema.schema()
    # The older, single-input kind describes its one argument only here.
    if getattr(source, "args_schema", None) is None and list(source.args) == ["tool_input"]:
        schema = {"type": "object", "properties": source.args, "required": ["tool_input"]}
    only_async = getattr(source, "coroutine", None) is not None and getattr(source, "func", None) is None
    run = source.ainvoke if only_async else source.invoke
    return Tool.from_schema(source.name, source.description, schema, lambda **arguments: run(arguments))


def _is_method(function: Callable[..., Any]) -> bool:
    return inspect.isfunction(function) and next(iter(inspect.signature(function).parameters), "") == "self"


def _check_name(name: Any) -> None:
    if not isinstance(name, str) or not _NAME.fullmatch(name):
        rule = f"up to {MAX_NAME_LENGTH} letters, digits and _ . : / -"
        raise BotplanError(f"{name!r} cannot name a tool. Give it a name of {rule}, as in name='get_time'.")


def _parameters(written: Mapping[str, Any] | None, name: str) -> dict[str, Any]:
    _check_name(name)
    schema = normalize({} if written is None else written, name)
    branches = [inline(branch, schema) or {} for key in ("anyOf", "oneOf") for branch in schema.get(key, ())]
    if _is_object(schema, branches):
        schema = {**schema, "type": "object", "properties": schema.get("properties", {})}
        if not schema["properties"] and schema.get("additionalProperties", True) is True:
            schema["properties"] = _properties_of_any(branches)
    else:
        definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
        schema = {"type": "object", "properties": {"value": schema}, "required": ["value"], **definitions}
        schema["additionalProperties"] = False
    check_constraint(Json(schema, name))
    return schema


def _is_object(schema: dict[str, Any], branches: list[dict[str, Any]]) -> bool:
    if "type" not in schema and ("enum" in schema or "const" in schema):
        return False
    if types := types_of(schema):
        return "object" in types
    return all(_is_object(branch, []) for branch in branches)


def _properties_of_any(branches: list[dict[str, Any]]) -> dict[str, Any]:
    """Bring the parameters of a union's branches to the top, where prompts and checks look for them."""
    variants: dict[str, list[Any]] = {}
    for branch in branches:
        for key, part in branch.get("properties", {}).items():
            known = variants.setdefault(key, [])
            if len(known) <= _MAX_VARIANTS and part not in known:
                known.append(part)
    return {
        key: parts[0] if len(parts) == 1 else {"anyOf": parts} if len(parts) <= _MAX_VARIANTS else {}
        for key, parts in variants.items()
    }
