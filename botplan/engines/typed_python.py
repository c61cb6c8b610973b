"""Python types as JSON Schemas, and JSON data as values of those types."""

import functools
import operator
import re
import sys
import types
import typing
from collections.abc import Mapping
from typing import Annotated, Any

import pydantic
import typing_extensions
from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue

from botplan.core.schema.patterns import OPTIONAL_OFFSET
from botplan.core.text import shorten, to_json


class UnsupportedTypeError(TypeError):
    pass


class _SchemaWriter(GenerateJsonSchema):
    ignored_warning_kinds = {"skipped-choice", "non-serializable-default"}  # noqa: RUF012

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def datetime_schema(self, schema: Any) -> JsonSchemaValue:
        return _with_optional_offset(super().datetime_schema(schema), schema)

    def time_schema(self, schema: Any) -> JsonSchemaValue:
        return _with_optional_offset(super().time_schema(schema), schema)

    def decimal_schema(self, schema: Any) -> JsonSchemaValue:
        written = super().decimal_schema(schema)
        return next((part for part in written.get("anyOf", ()) if part.get("type") == "number"), written)

    def dict_schema(self, schema: Any) -> JsonSchemaValue:
        written = super().dict_schema(schema)
        if schema.get("keys_schema", {}).get("type") == "int":
            written["propertyNames"] = {"pattern": r"^-?(0|[1-9]\d{0,19})$"}
        return written

    def url_schema(self, schema: Any) -> JsonSchemaValue:
        schemes = "|".join(map(re.escape, schema.get("allowed_schemes") or ()))
        return super().url_schema(schema) | ({"pattern": f"^({schemes})://"} if schemes else {})

    def sort(self, value: JsonSchemaValue, parent_key: str | None = None) -> JsonSchemaValue:
        return value


def _with_optional_offset(written: JsonSchemaValue, schema: Any) -> JsonSchemaValue:
    """A model made to write an offset would turn the user's "9 am" into 9 am UTC."""
    return written if schema.get("tz_constraint") == "aware" else {**written, OPTIONAL_OFFSET: True}


class PythonType:
    def __init__(self, annotation: Any) -> None:
        try:
            self._adapter: pydantic.TypeAdapter[Any] = pydantic.TypeAdapter(_portable(annotation))
            self.schema = self._adapter.json_schema(schema_generator=_SchemaWriter)
        except (pydantic.PydanticUserError, NameError, TypeError) as error:
            raise UnsupportedTypeError(_reason(error)) from error

    def convert(self, data: Any) -> Any:
        """Raises ValueError, with a message fit for a model, if the type's own validators refuse."""
        try:
            return self._adapter.validate_json(to_json(data))
        except pydantic.ValidationError as error:
            faults = (
                f"{'.'.join(map(str, e['loc'])) or 'the value'}: {e['msg']}" for e in error.errors()[:5]
            )
            raise ValueError("; ".join(faults)) from error


def model_of(fields: Mapping[str, tuple[Any, Any]]) -> PythonType:
    """An object type from (annotation, default) pairs. Its values hold them as field_0, field_1 and so on.

    The real names are only aliases, since pydantic reserves many, such as `schema` and `_id`.
    """
    definitions: dict[str, Any] = {}
    try:
        for index, (name, (annotation, default)) in enumerate(fields.items()):
            if isinstance(default, pydantic.fields.FieldInfo):
                annotation, default = Annotated[annotation, default], ...
            field = pydantic.Field(alias=name) if default is ... else pydantic.Field(default, alias=name)
            definitions[f"field_{index}"] = (_portable(annotation), field)
        config = pydantic.ConfigDict(extra="forbid")
        python_type = PythonType(pydantic.create_model("Arguments", __config__=config, **definitions))
    except (pydantic.PydanticUserError, NameError) as error:
        raise UnsupportedTypeError(_reason(error)) from error
    del python_type.schema["title"]
    return python_type


def _reason(error: Exception) -> str:
    return shorten(str(error).partition("\n")[0].partition(". ")[0], 160)


def _portable(annotation: Any, parents: tuple[Any, ...] = ()) -> Any:
    """Before Python 3.12 pydantic refuses the standard library's TypedDict, so swap in its backport."""
    if sys.version_info >= (3, 12) or annotation in parents:
        return annotation
    parents = (*parents, annotation)
    if typing.is_typeddict(annotation):
        hints = typing.get_type_hints(annotation, include_extras=True)
        fields = {
            name: _marked(_portable(hint, parents), name in annotation.__required_keys__)
            for name, hint in hints.items()
        }
        backport = typing_extensions.TypedDict(annotation.__name__, fields)  # type: ignore[misc]
        backport.__doc__ = annotation.__doc__
        return backport
    origin, arguments = typing.get_origin(annotation), typing.get_args(annotation)
    swapped = tuple(_portable(argument, parents) for argument in arguments)
    if all(new is old for new, old in zip(swapped, arguments, strict=True)):
        return annotation
    if origin in (types.UnionType, typing.Union):
        return functools.reduce(operator.or_, swapped)
    return origin[swapped if len(swapped) > 1 else swapped[0]]


def _marked(hint: Any, required: bool) -> Any:
    if typing.get_origin(hint) in (typing.Required, typing.NotRequired):
        return hint
    return hint if required else typing.NotRequired[hint]
