"""The ways of asking a server for a constraint, from the one that binds most down to words alone."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from botplan.core.schema import describe
from botplan.core.text import shorten, to_json
from botplan.engines.constraints import Choice, Constraint, Json, Regex
from botplan.engines.remote import schemas
from botplan.engines.remote.discovery import LLAMA_SERVER, VLLM

_LONGEST_DESCRIPTION = 2_000


@dataclass(frozen=True)
class Form:
    instruction: str = ""
    fields: Mapping[str, Any] = field(default_factory=dict)  # of the request
    is_wrapped: bool = False
    is_detailed: bool = False  # a later form asks for the same with less for the server to get wrong

    @property
    def kind(self) -> str:
        response_format = self.fields.get("response_format")
        return response_format["type"] if response_format else next(iter(self.fields), "")


def forms_of(constraint: Constraint | None, owner: str) -> list[Form]:
    if constraint is None:
        return [Form()]
    if isinstance(constraint, Json):
        return _json_forms(constraint.schema)
    if isinstance(constraint, Choice):
        options = list(dict.fromkeys(option.strip() for option in constraint.options))
        instruction = f"Reply with only one of: {', '.join(options)}"
        own: dict[str, Any] = {"choice": options}
        forms = _schema_forms({"type": "string", "enum": options})
        if owner == LLAMA_SERVER:
            forms.insert(0, Form(instruction, {"grammar": f"root ::= {' | '.join(map(to_json, options))}"}))
    elif isinstance(constraint, Regex):
        instruction = f"Reply with only text that matches the pattern {constraint.pattern}"
        own = {"regex": constraint.pattern}
        pattern = schemas.portable_pattern(constraint.pattern)
        forms = _schema_forms({"type": "string", "pattern": pattern}, constraint.pattern) if pattern else []
    else:  # never sent to llama-server, which aborts on a Lark grammar unless it was built with llguidance
        instruction = f"Reply with only text that this Lark grammar accepts:\n{constraint.grammar}"
        own, forms = {"grammar": constraint.grammar}, []
    if owner == VLLM:
        forms.insert(0, Form(instruction, {"structured_outputs": own}))
    return [*forms, Form(instruction)]


def _json_forms(schema: Mapping[str, Any]) -> list[Form]:
    forms = _schema_forms(schema)
    any_object = Form(forms[0].instruction, {"response_format": {"type": "json_object"}}, forms[0].is_wrapped)
    return [*forms, any_object, Form(_instruction(schema))]


def _schema_forms(schema: Mapping[str, Any], written_pattern: str = "") -> list[Form]:
    is_wrapped = schema.get("type") != "object"
    shown = {**schema, "pattern": written_pattern} if written_pattern else schema
    if is_wrapped:
        schema, shown = schemas.wrapped(schema), schemas.wrapped(shown)
    full, plain = schemas.portable(schema), schemas.structure_only(schema)
    bodies: list[dict[str, Any]] = [{"schema": full}]
    if schemas.suits_strict_mode(full):
        bodies.insert(0, {"schema": full, "strict": True})
    if plain != full:
        bodies.append({"schema": plain})
    instruction = _instruction(shown)
    return [
        Form(
            instruction,
            {"response_format": {"type": "json_schema", "json_schema": {"name": "reply", **body}}},
            is_wrapped,
            body["schema"] != plain,
        )
        for body in bodies
    ]


def _instruction(schema: Mapping[str, Any]) -> str:
    return f"Reply with only JSON, as {shorten(describe(schema, schema), _LONGEST_DESCRIPTION)}"
