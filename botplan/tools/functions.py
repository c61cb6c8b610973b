"""A Python callable read as a tool: its schema, its descriptions, and calling it with JSON."""

import functools
import inspect
import sys
import typing
from collections.abc import Callable, Mapping
from inspect import Parameter
from types import GenericAlias
from typing import Annotated, Any

import docstring_parser
from pydantic import Field
from pydantic.fields import FieldInfo

from botplan.core.errors import SchemaError, ToolError
from botplan.core.schema import normalize
from botplan.core.secrets import is_secret_name
from botplan.engines.typed_python import PythonType, UnsupportedTypeError, model_of
from botplan.tools.deps import is_deps
from botplan.tools.function_results import to_data

_BY_POSITION = (Parameter.POSITIONAL_ONLY, Parameter.VAR_POSITIONAL)
_PLAIN_TYPES = {kind.__name__: kind for kind in (str, int, float, bool, list, dict)}


class TypedFunction:
    def __init__(self, function: Callable[..., Any], name: str | None = None) -> None:
        self.function = function
        inner = function
        self._fixed: set[str] = set()
        while isinstance(inner, functools.partial):
            self._fixed |= set(inner.keywords)
            inner = inner.func
        self.name = (
            name or getattr(function, "__name__", None) or getattr(inner, "__name__", type(inner).__name__)
        )
        try:
            self._signature = inspect.signature(function)
        except (TypeError, ValueError) as error:
            raise SchemaError(f"{self.name}: its signature cannot be read. Wrap it in a function.") from error
        documentation = _documentation(inner)
        self.description = _summary(documentation)
        self._documented = {entry.arg_name.lstrip("*"): entry for entry in documentation.params}
        self._namespace = _namespace(inner)
        unfilled = [p for p in self._signature.parameters.values() if self._is_unfilled(p)]
        self._for_deps = [p for p in unfilled if is_deps(self._annotation(p))]
        self.needs_deps = any(p.default is Parameter.empty for p in self._for_deps)
        self._parameters = [p for p in unfilled if p not in self._for_deps]
        self._types = self._build_types()
        self.schema = self._build_schema()

    def call(self, arguments: Mapping[str, Any], deps: Any) -> Any:
        try:
            model = self._types.convert(dict(arguments))
        except ValueError as error:
            raise ToolError(str(error)) from error
        bound = self._signature.bind_partial()
        for index, parameter in enumerate(self._parameters):
            # An absent argument leaves the function its own default object, not pydantic's copy of it.
            if parameter.name in arguments or not _has_plain_default(parameter):
                bound.arguments[parameter.name] = getattr(model, f"field_{index}")
        if deps is not None:
            bound.arguments.update({parameter.name: deps for parameter in self._for_deps})
        if any(parameter.kind in _BY_POSITION for parameter in (*self._parameters, *self._for_deps)):
            bound.apply_defaults()
            return self.function(*bound.args, **bound.kwargs)
        return self.function(**bound.arguments)

    def _is_unfilled(self, parameter: Parameter) -> bool:
        if parameter.kind is Parameter.VAR_POSITIONAL:
            return parameter.name != "args" or parameter.annotation is not Parameter.empty
        return parameter.kind is not Parameter.VAR_KEYWORD and parameter.name not in (*self._fixed, "self")

    def _build_types(self) -> PythonType:
        fields = {parameter.name: self._field(parameter) for parameter in self._parameters}
        try:
            return model_of(fields)
        except UnsupportedTypeError:
            pass
        for parameter in list(self._parameters):
            try:
                model_of({parameter.name: fields[parameter.name]})
            except UnsupportedTypeError as error:
                if parameter.default is Parameter.empty:
                    raise SchemaError(
                        f"{self.name}, parameter {parameter.name}: a model cannot write this type ({error}). "
                        "Use a type that JSON can hold, hint it as Deps[...] to fill it from the run's "
                        "deps=, or fix the value with functools.partial."
                    ) from error
                self._parameters.remove(parameter)
                del fields[parameter.name]
        return model_of(fields)

    def _field(self, parameter: Parameter) -> tuple[Any, Any]:
        annotation = self._annotation(parameter)
        if typing.get_origin(annotation) is Annotated:
            notes = [note for note in annotation.__metadata__ if isinstance(note, str)]
            annotation = Annotated[annotation, Field(description=notes[0])] if notes else annotation
        if parameter.kind is Parameter.VAR_POSITIONAL:
            return GenericAlias(list, annotation), ...
        if parameter.default is Parameter.empty:
            return annotation, ...
        return annotation, None if _has_plain_default(parameter) else parameter.default

    def _annotation(self, parameter: Parameter) -> Any:
        if parameter.annotation is Parameter.empty:
            return self._guess(parameter)
        holder = type("Holder", (), {"__annotations__": {"hint": parameter.annotation}})
        try:
            return typing.get_type_hints(holder, self._namespace, self._namespace, include_extras=True)[
                "hint"
            ]
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            raise SchemaError(
                f"{self.name}, parameter {parameter.name}: its type hint cannot be resolved ({error}). "
                "Define or import the type at the top level of the module."
            ) from error

    def _guess(self, parameter: Parameter) -> Any:
        documented = self._documented.get(parameter.name)
        if documented and (kind := _PLAIN_TYPES.get((documented.type_name or "").split(",")[0].strip())):
            return kind
        if type(parameter.default) in _PLAIN_TYPES.values():
            return type(parameter.default)
        return Any

    def _build_schema(self) -> dict[str, Any]:
        schema = normalize(self._types.schema, self.name)
        schema.pop("description", None)
        for parameter in self._parameters:
            node = schema["properties"][parameter.name]
            documented = self._documented.get(parameter.name)
            if documented and documented.description:
                node.setdefault("description", " ".join(documented.description.split()))
            if _has_plain_default(parameter):
                node.pop("default", None)
                if _may_show_default(parameter):
                    node["default"] = to_data(parameter.default)
        return schema


def _has_plain_default(parameter: Parameter) -> bool:
    if parameter.default is Parameter.empty or parameter.default is ...:
        return False
    return not isinstance(parameter.default, FieldInfo)


def _may_show_default(parameter: Parameter) -> bool:
    """A sentinel means nothing to a model, and a credential must not reach its prompt."""
    if isinstance(parameter.default, str) and is_secret_name(parameter.name):
        return False
    return type(parameter.default) is not object


def _documentation(function: Any) -> docstring_parser.Docstring:
    text = inspect.getdoc(function) if inspect.isroutine(function) else function.__doc__
    if not inspect.isroutine(function) and not inspect.isclass(function):
        text = type(function).__call__.__doc__ or text
    try:
        return docstring_parser.parse(text or "")
    except (docstring_parser.ParseError, ValueError, IndexError):
        plain = docstring_parser.Docstring()
        plain.short_description = text
        return plain


def _summary(documentation: docstring_parser.Docstring) -> str:
    gap = "\n\n" if documentation.blank_after_short_description else "\n"
    text = gap.join(filter(None, [documentation.short_description, documentation.long_description]))
    return "\n".join(" ".join(paragraph.split()) for paragraph in text.split("\n\n"))


def _namespace(function: Any) -> dict[str, Any]:
    """The names that hints written as strings may use: the module's, and those local to a caller."""
    target = inspect.unwrap(function if inspect.isroutine(function) else type(function).__call__)
    module = sys.modules.get(getattr(function, "__module__", ""))
    names = dict(getattr(target, "__globals__", vars(module) if module else {}))
    scope = getattr(target, "__qualname__", "").rpartition(".<locals>.")[0]
    frame = inspect.currentframe() if scope else None
    while frame and frame.f_code.co_qualname != scope:
        frame = frame.f_back
    return names | dict(frame.f_locals) if frame else names
