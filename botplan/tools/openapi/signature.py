"""An operation's inputs as one flat list of arguments."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.schema import resolve
from botplan.core.schema.combining import inline
from botplan.core.words import words
from botplan.tools.openapi.naming import first_sentence, singular
from botplan.tools.openapi.operations import FORM, MULTIPART, Body, Operation, Parameter, is_json, styled
from botplan.tools.openapi.schemas import FileNeededError, Schemas, refuse_endless_nesting
from botplan.tools.openapi.spec import Node, as_mapping

_DESCRIPTION_LENGTH = 90
# Whoever sets these could send the request elsewhere, or turn a read into a write.
_RESERVED_HEADER = re.compile(
    r"accept|(accept|transfer)-encoding|content-(type|length|encoding)|host|cookie|connection|upgrade|te"
    r"|(proxy-)?authorization|user-agent|x-(http-)?method(-override)?|x-forwarded-.*"
)
# Optional parameters that serve programs, never a request.
_PLUMBING = re.compile(
    r"(jsonp )?callback|jsonp|pretty( print)?|xgafv|quota user|append to response"
    r"|(x )?(request|correlation|trace) id|trace(parent|state)"
)
_PAGING = re.compile(r"page|per page|page (size|number|token)|limit|offset|cursor")


@dataclass(frozen=True)
class Signature:
    schema: Node
    parameters: dict[str, Parameter]  # by the name that the model knows
    presets: dict[str, Any]  # for required ones that the model need not give
    body: Body | None


def signature_of(
    operation: Operation, schemas: Schemas, is_credential: Callable[[Parameter], bool]
) -> Signature:
    body = operation.body()
    declared = [p for p in operation.parameters() if _is_offered(p) and not is_credential(p)]
    if body:
        _require_writable(body, schemas)
        declared.append(Parameter("body", "body", body.schema, body.required))
    root = schemas.prepare({f"{p.place} {p.name}": p.schema for p in declared}, operation.label)
    inputs = [
        replace(p, schema=schema) for p, schema in zip(declared, root["properties"].values(), strict=True)
    ]
    if body:
        inputs += [p for p in _body_inputs(inputs.pop(), body, root) if not is_credential(p)]
    parameters: dict[str, Parameter] = {}
    properties, required, presets = {}, [], {}
    for parameter in sorted(inputs, key=lambda p: (not p.required, _is_paging(p))):
        name = _free_name(parameter, operation, parameters)
        parameters[name], plain = parameter, resolve(parameter.schema, root)
        only = [plain["const"]] if "const" in plain else plain.get("enum", [])
        if parameter.required and len(only) == 1:
            presets[name] = only[0]
            continue
        if parameter.required and plain.get("default") is not None and parameter.place != "path":
            presets[name] = plain["default"]
        elif parameter.required:
            required.append(name)
        properties[name] = _described(parameter)
    schema = {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
    if definitions := schemas.reached_by(properties, among=root["$defs"]):
        schema["$defs"] = definitions
        refuse_endless_nesting(schema)
    return Signature(schema, parameters, presets, body)


def _is_offered(parameter: Parameter) -> bool:
    if parameter.place == "header" and _RESERVED_HEADER.fullmatch(parameter.name.lower()):
        return False
    is_plumbing = parameter.name == "_method" or _PLUMBING.fullmatch(" ".join(words(parameter.name)))
    return parameter.required or not (parameter.deprecated or is_plumbing)


def _is_paging(parameter: Parameter) -> bool:
    is_optional_query = parameter.place == "query" and not parameter.required
    return is_optional_query and bool(_PAGING.fullmatch(" ".join(words(parameter.name))))


def _require_writable(body: Body, schemas: Schemas) -> None:
    if schemas.is_file(body.schema):
        raise FileNeededError
    if not is_json(body.media_type) and body.media_type not in (FORM, MULTIPART, "text/plain"):
        raise BotplanError(f"its body is {body.media_type}; only JSON, forms and plain text can be sent.")


def _body_inputs(whole: Parameter, body: Body, root: Node) -> Iterator[Parameter]:
    """An object's fields stand beside the parameters. Any other body is one argument."""
    plain = resolve(whole.schema, root)
    if body.media_type == "text/plain":
        yield replace(whole, schema={"type": "string"})
    elif (
        "properties" not in plain
        or "anyOf" in plain
        or "oneOf" in plain
        or (
            not plain["properties"]
            and plain.get("additionalProperties") is not False
            and is_json(body.media_type)
        )
    ):
        yield whole
    else:
        for name, schema in plain["properties"].items():
            if inline(schema, root) is not None:
                written, required = as_mapping(body.encoding.get(name)), name in plain.get("required", ())
                yield styled(name, "field", written, schema=schema, required=required)


def _free_name(parameter: Parameter, operation: Operation, taken: dict[str, Parameter]) -> str:
    name = re.sub(r"\W+", "_", parameter.name).strip("_")[:60] or "value"
    if parameter.place == "path" and name == "id":  # "Find the album_id" says what to look for
        owner = words(operation.path.partition("{id}")[0].rpartition("}")[2])[-1:]
        name = "_".join([*map(singular, owner), name])
    if name in taken:
        name = f"{'body' if parameter.place == 'field' else parameter.place}_{name}"
    while name in taken:
        name += "_"
    return name


def _described(parameter: Parameter) -> Node:
    schema = dict(as_mapping(parameter.schema))
    if _is_paging(parameter):
        schema.pop("description", None)
    elif description := first_sentence(parameter.description, _DESCRIPTION_LENGTH):
        schema["description"] = description
    return schema
