"""The ways of asking a server for a constraint, from the one that binds most down to words alone."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from botplan.core.schema import describe
from botplan.core.text import shorten, to_json
from botplan.engines.constraints import Choice, Constraint, Json, Regex
from botplan.engines.remote import schemas
from botplan.engines.remote.discovery import LLAMA_SERVER, VLLM
from botplan.engines.remote.patterns import gbnf, schema_pattern

_LONGEST_DESCRIPTION = 2_000
_LONGEST_PATTERN = 400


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


def forms_of(constraint: Constraint | None, cue: str, owner: str) -> list[Form]:
    """`cue` is the last line of the prefill. Running text repeats it, and a value answers it."""
    start = f'(Start your reply with "{cue}")' if cue else ""
    if constraint is None:
        return [Form(start)]
    if isinstance(constraint, Regex):
        return _regex_forms(constraint.pattern, cue, start, owner)
    if isinstance(constraint, Json):
        forms = _json_forms(constraint.schema)
    elif isinstance(constraint, Choice):
        forms = _choice_forms(list(dict.fromkeys(option.strip() for option in constraint.options)), owner)
    else:  # not for llama-server, which aborts on a Lark grammar unless it was built with llguidance
        instruction = f"Reply with only text that this Lark grammar accepts:\n{constraint.grammar}"
        forms = [*_own_forms(instruction, owner, {"grammar": constraint.grammar}), Form(instruction)]
    return [replace(form, instruction=f"{cue}\n{form.instruction}".strip()) for form in forms]


def _choice_forms(options: list[str], owner: str) -> list[Form]:
    instruction = f"Reply with only one of: {', '.join(options)}"
    grammar = f"root ::= {' | '.join(map(to_json, options))}"
    own = _own_forms(instruction, owner, {"choice": options}, grammar)
    return [*own, *_schema_forms({"type": "string", "enum": options}), Form(instruction)]


def _regex_forms(pattern: str, cue: str, start: str, owner: str) -> list[Form]:
    # A long pattern says less to a model than the examples that come with it.
    if len(pattern) > _LONGEST_PATTERN:
        instruction, shown = start, {"type": "string"}
    else:
        rule = f"{'After that, write' if cue else 'Reply with'} only text that matches the pattern {pattern}"
        instruction, shown = f"{start}\n{rule}".strip(), {"type": "string", "pattern": pattern}
    whole = f"{re.escape(cue)}(?:{pattern})" if cue else pattern
    forms = _own_forms(instruction, owner, {"regex": whole}, gbnf(whole))
    if in_schema := schema_pattern(whole):
        in_json = _instruction(schemas.wrapped(shown)) + (f'. The answer starts with "{cue}"' if cue else "")
        bound = _schema_forms({"type": "string", "pattern": in_schema})
        forms += [replace(form, instruction=in_json) for form in bound if form.is_detailed]
    return [*forms, Form(instruction)]


def _own_forms(instruction: str, owner: str, for_vllm: Mapping[str, Any], grammar: str = "") -> list[Form]:
    if owner == VLLM:
        return [Form(instruction, {"structured_outputs": for_vllm})]
    return [Form(instruction, {"grammar": grammar})] if owner == LLAMA_SERVER and grammar else []


def _json_forms(schema: Mapping[str, Any]) -> list[Form]:
    forms = _schema_forms(schema)
    any_object = Form(forms[0].instruction, {"response_format": {"type": "json_object"}}, forms[0].is_wrapped)
    return [*forms, any_object, Form(_instruction(schema))]


def _schema_forms(schema: Mapping[str, Any]) -> list[Form]:
    is_wrapped = schema.get("type") != "object"
    if is_wrapped:
        schema = schemas.wrapped(schema)
    full, plain = schemas.portable(schema), schemas.structure_only(schema)
    bodies: list[dict[str, Any]] = [{"schema": full}]
    if schemas.suits_strict_mode(full):
        bodies.insert(0, {"schema": full, "strict": True})
    if plain != full:
        bodies.append({"schema": plain})
    instruction = _instruction(schema)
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
