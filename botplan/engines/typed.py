"""Output types, and generating a valid value of one."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from botplan.core.errors import OutputError, SchemaError
from botplan.core.schema import describe, normalize, parse_json, problems
from botplan.core.schema.normalizing import warn
from botplan.core.schema.patterns import matches
from botplan.core.text import shorten, to_json
from botplan.core.usage import Usage
from botplan.engines.constraints import Choice, Constraint, Json, Lark, Regex
from botplan.engines.grammar import Budget, check_constraint
from botplan.engines.prompts import Completion, Message, Prompt

ATTEMPTS = 4
MAX_DESCRIPTION = 1_200
_RETRY_TEMPERATURES = (0.3, 0.6, 0.8)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


@dataclass(frozen=True)
class OutputType:
    """`description` is a sentence for a prompt. `parse` raises OutputError with the reason."""

    constraint: Constraint
    description: str
    _read: Callable[[str], Any]

    @classmethod
    def of(cls, output: Any) -> "OutputType":
        """From a JSON Schema, a Python type, a compiled pattern, a list of choices or an outlines term."""
        if isinstance(output, OutputType):
            return output
        output_type = _output_type(output)
        check_constraint(output_type.constraint)
        return output_type

    def parse(self, text: str) -> Any:
        try:
            return self._read(text)
        except ValueError as error:
            raise OutputError(str(error)) from error


@dataclass(frozen=True)
class Generated:
    value: Any
    text: str
    usage: Usage


class _Engine(Protocol):
    name: str

    def complete(self, prompt: Prompt) -> Completion: ...


def generate_value(engine: _Engine, prompt: Prompt, output: Any) -> Generated:
    """Generate and validate. Each retry is told the reason, and gets less room to go wrong."""
    output_type = OutputType.of(output)
    usage, advice, overran = Usage(), "", False
    for attempt in range(ATTEMPTS):
        request = _asking(prompt, output_type, advice)
        completion = engine.complete(_tightened(request, attempt, overran) if attempt else request)
        usage += completion.usage
        if completion.finish == "length" and not _ends_itself(output_type.constraint, completion.text):
            overran = True
            reason, fix = f"it did not end within {prompt.max_tokens} tokens", "Raise max_tokens"
            advice = "Keep it much shorter."  # a weak model would copy a longer sentence into its strings
            continue
        try:
            value = output_type.parse(completion.text)
        except OutputError as error:
            reason, fix = str(error), "Simplify the output type"
            advice = f"The last answer was invalid: {shorten(reason, 300)}."
            continue
        if isinstance(output_type.constraint, Json) and (overran or attempt > 1):
            cause = "ran out of tokens (raise max_tokens)" if overran else "was invalid"
            warn(f"The output {cause}, so a shorter one was generated.", UserWarning)
        return Generated(value, completion.text, usage)
    raise OutputError(
        f"{engine.name} gave no valid output in {ATTEMPTS} attempts; the last failed because {reason}. "
        f"{fix}, or use a larger model."
    )


def _ends_itself(constraint: Constraint, text: str) -> bool:
    """Whether text that reached the token limit is whole all the same. A bare number never tells."""
    if not isinstance(constraint, Json) or not text.endswith(("}", "]", '"')):
        return False
    try:
        parse_json(text)
    except ValueError:
        return False
    return True


def _asking(prompt: Prompt, output_type: OutputType, advice: str) -> Prompt:
    *earlier, last = prompt.messages
    content = "\n\n".join(filter(None, [last.content, output_type.description, advice]))
    return replace(
        prompt, messages=[*earlier, Message(last.role, content)], constraint=output_type.constraint
    )


def _tightened(prompt: Prompt, attempt: int, overran: bool) -> Prompt:
    room = prompt.max_tokens
    budgets = (
        Budget(characters=4 * room, items=room, optional_keys=room),  # only what could never fit is barred
        Budget(characters=max(room // 4, 24), items=max(room // 64, 3), optional_keys=6),
        Budget(characters=max(room // 16, 16), items=2, optional_keys=1),
        Budget(characters=16, items=1, optional_keys=0),
    )
    constraint = prompt.constraint
    if isinstance(constraint, Json):
        level = attempt if overran or attempt == ATTEMPTS - 1 else attempt - 1
        constraint = Json(budgets[level].applied_to(constraint.schema), constraint.label)
    temperature = max(prompt.temperature, _RETRY_TEMPERATURES[attempt - 1])
    return replace(prompt, constraint=constraint, temperature=temperature, seed=prompt.seed + attempt)


def _output_type(output: Any) -> OutputType:
    if any(kind.__module__.partition(".")[0] == "outlines" for kind in type(output).__mro__):
        output = _from_outlines(output)
    if isinstance(output, re.Pattern):
        flags = "".join(letter for letter in "ISX" if output.flags & getattr(re, letter)).lower()
        output = Regex(f"(?{flags}){output.pattern}" if flags else output.pattern)
    if isinstance(output, Regex):
        return _pattern(output)
    if isinstance(output, Lark):
        return OutputType(output, "", lambda text: text)
    if isinstance(output, Choice | list | tuple):
        return _choice(list(output.options if isinstance(output, Choice) else output))
    if isinstance(output, Json):
        return _json(output.schema, output.label)
    if isinstance(output, Mapping | str | bool):
        return _json(output, "output")
    from botplan.engines.typed_python import PythonType, UnsupportedTypeError

    label = f"output {output.__name__ if isinstance(output, type) else shorten(repr(output), 60)}"
    try:
        python_type = PythonType(output)
    except UnsupportedTypeError as error:
        kinds = "a JSON Schema, pydantic model, dataclass, TypedDict, enum or plain type"
        raise SchemaError(
            f"{label}: this is not a type that JSON can hold ({error}). Give {kinds}."
        ) from error
    return _json(python_type.schema, label, python_type.convert)


def _from_outlines(term: Any) -> Any:
    from outlines.types import dsl

    if isinstance(term, dsl.JsonSchema):
        return term.schema
    if isinstance(term, dsl.CFG):
        return Lark(term.definition)
    if isinstance(term, dsl.Choice):
        return list(term.items)
    try:
        return Regex(term.pattern if isinstance(term, dsl.Regex) else dsl.to_regex(term))
    except (TypeError, ValueError) as error:
        raise SchemaError(f"output: this outlines term cannot be used: {error}.") from error


def _pattern(constraint: Regex) -> OutputType:
    shown = shorten(constraint.pattern, 200)

    def read(text: str) -> str:
        if not matches(constraint.pattern, text, whole=True):
            raise ValueError(f"{shorten(to_json(text), 60)} does not match the pattern {shown}")
        return text

    return OutputType(constraint, f"Answer with only text that matches the pattern {shown}", read)


def _choice(values: list[Any], convert: Callable[[Any], Any] = lambda value: value) -> OutputType:
    options = {value if isinstance(value, str) else to_json(value): value for value in values}
    listed = shorten(", ".join(options), MAX_DESCRIPTION)

    def read(text: str) -> Any:
        for spelling in (text, text.strip(), text.strip().strip('"')):
            if spelling in options:
                return convert(options[spelling])
        raise ValueError(f"{shorten(to_json(text), 60)} is not one of: {shorten(listed, 200)}")

    return OutputType(Choice(tuple(options)), f"Answer with only one of: {listed}", read)


def _json(written: Any, label: str, convert: Callable[[Any], Any] = lambda value: value) -> OutputType:
    schema = normalize(written, label)
    words = schema.get("enum")
    if words and all(isinstance(word, str) and word and not problems(schema, word) for word in words):
        return _choice(words, convert)

    def read(text: str) -> Any:
        # A server that ignores the schema may also fence its answer.
        fenced = _FENCED.fullmatch(text.strip())
        value = parse_json(fenced[1] if fenced else text)
        if found := problems(schema, value):
            raise ValueError("; ".join(problem.message for problem in found[:3]))
        return convert(value)

    shape = describe(schema, schema, notes=True)
    if len(shape) > MAX_DESCRIPTION:
        shape = shorten(describe(schema, schema), MAX_DESCRIPTION)
    return OutputType(Json(schema, label), f"Answer in JSON, as {shape}", read)
