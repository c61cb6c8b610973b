"""What a model may write for a tool's arguments: ids that were seen, arithmetic, and "unknown"."""

import ast
import operator
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from fractions import Fraction
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import regex

from botplan.agent.checks.own_words import facts_to_choose
from botplan.agent.layouts import stated_pattern
from botplan.agent.planning.parameters import kept_names, offered_spellings, ruled_out
from botplan.agent.planning.progress import rows_left
from botplan.agent.planning.relevance import nouns
from botplan.agent.prompt.lines import parameter_schema
from botplan.agent.records import is_of_another_kind, lacking_words, records_in, unchanged_fields
from botplan.agent.seen import MOMENT
from botplan.agent.values import CODE, FILE_NAME, LONGEST_NAME, UNKNOWN, is_an_id
from botplan.core.schema import problems
from botplan.core.transcript import Call, Reason
from botplan.core.words import keywords
from botplan.language import counts_in, foreign_language, moments_named, role_of_name
from botplan.tools.builtin.memory import MemoryTool
from botplan.tools.tool import Tool

if TYPE_CHECKING:
    from botplan.agent.turn import Turn

_OPERAND = r"\(?-?[0-9]{1,15}(\.[0-9]{1,8})?\)?"
_EXPRESSION = rf"^{_OPERAND}( ?[-+*/] ?{_OPERAND}){{0,7}}$"
_CALCULATION = _EXPRESSION.replace("{0,7}", "{1,7}")  # no bare number
_OPERATIONS: dict[type, Callable[[Fraction, Fraction], Fraction]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.Div: operator.truediv,
}
_BOUNDS = ("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf")
_NOTES = {"description", "title", "default"}  # a schema with no more than these takes any value
_MOST_CANDIDATES, _MOST_NAMES = 200, 600
_MOST_TYPED, _MOST_SEARCHED = 1000, 8000  # characters
_PIECE = re.compile(
    r'"([^"\n]{1,200})"|“([^”\n]{1,200})”|(?<!\w)\'([^\'\n]{1,200})\'|(\+?\(?\d[\d ().-]{5,24}\d)'
)
_AMOUNT = re.compile(r"[\d.,]+%|[$€£¥][\d.,]+|\d{1,2}(st|nd|rd|th)|\d\d?:\d\d")
_SHAPES = {"email": r".+@.+", "phone": r"(?!\d+\.\d+$)\+?[\d ().-]{3,}", "id": r"\S+"}


def writable(tool: Tool, turn: "Turn") -> dict[str, Any]:
    """The schema that the model writes under. The call is then checked against the tool's own."""
    if isinstance(tool, MemoryTool):
        return {**tool.parameters, "properties": {"fact": {"enum": [*facts_to_choose(tool, turn), UNKNOWN]}}}
    own = [step for step in turn.job_steps if step.tool == tool.name]
    # Under the bounds, a model asked for 40 of at most 7 would write 4. They return once it has broken one.
    is_bounded = any(step.outcome == "invalid" for step in own)
    schema: dict[str, Any] = dict(tool.parameters) if is_bounded else _without_bounds(tool.parameters)
    # An id can be a plain word or be put together, so the list gives way once it has not served.
    is_listed = "sources" not in turn.config.relaxed and len(turn.requests) == 1
    is_listed &= not any(step.outcome == "error" for step in own)
    slips = turn.sent_back(tool.name, Reason.SLIP)
    copied = [name for step in slips for name in unchanged_fields(tool, step.arguments, turn.seen)]
    properties, left = {}, rows_left(tool.name, turn)
    for name, node in schema["properties"].items():
        plain, is_required = parameter_schema(tool, name), name in schema.get("required", ())
        kind = plain.get("type", "string" if is_an_id(name, plain) and plain.keys() <= _NOTES else None)
        branches = [node]
        if kind not in ("string", "integer", "number") or {"enum", "const"} & plain.keys():
            properties[name] = node
            continue
        if role_of_name(name) == "name" and (names := _names_for(name, tool, turn)) is not None:
            branches = [{"enum": names}] * bool(names)
        elif kind != "string" and name in copied:
            branches = [{"type": "string", "pattern": _CALCULATION}]
        elif (
            kind == "string" and not is_an_id(name, plain) and (pattern := stated_pattern(plain, is_required))
        ):
            branches = [{"type": "string", "pattern": pattern}]
        elif not is_an_id(name, plain):
            branches += [{"type": "string", "pattern": _EXPRESSION}] * (kind != "string")
        elif (
            is_listed
            and len(seen := _candidates(name, plain, schema["properties"], turn)) <= _MOST_CANDIDATES
        ):
            seen = [one for one in seen if str(one) in left.get(name, ())] or seen
            branches = [{"enum": seen}] * bool(seen)
        branches += [{"const": UNKNOWN}] * is_required
        properties[name] = {"anyOf": branches} if len(branches) > 1 else (branches or [False])[0]
    for step in own[-1:]:  # left free, a small model writes the failed call again
        properties |= {
            name: {"enum": [text, UNKNOWN]} for name, text in offered_spellings(step, turn).items()
        }
    if kept := kept_names(tool, turn):
        schema["required"] = [*schema.get("required", ()), *kept]
    return {**schema, "properties": properties | dict.fromkeys(ruled_out(tool, turn), False)}


def computed(task: str, tool: Tool, arguments: Mapping[str, Any]) -> Call:
    """The call, with the value of each expression that the model wrote for a number."""
    values, derived = dict(arguments), []
    for name, written in arguments.items():
        schema = parameter_schema(tool, name)
        is_amount = schema.get("type") in ("integer", "number") and not is_an_id(name, schema)
        if is_amount and isinstance(written, str) and re.fullmatch(_EXPRESSION, written):
            with suppress(SyntaxError, ZeroDivisionError):
                exact = _value_of(ast.parse(written, mode="eval").body, written)
                values[name] = int(exact) if exact.denominator == 1 else float(exact)
                derived.append((values[name], written))
    return Call(task, tool.name, values, tuple(derived))


def _value_of(node: ast.expr, source: str) -> Fraction:
    """Exactly, and with a point as the only decimal mark, which the calculator cannot assume."""
    if isinstance(node, ast.BinOp):
        return _OPERATIONS[type(node.op)](_value_of(node.left, source), _value_of(node.right, source))
    if isinstance(node, ast.UnaryOp):
        return -_value_of(node.operand, source)
    return Fraction(source[node.col_offset : node.end_col_offset])


def _names_for(parameter: str, tool: Tool, turn: "Turn") -> list[str] | None:
    """The names that were seen, where a model would make one up. None leaves the spelling free."""
    written = (step.arguments.get(parameter) for step in turn.sent_back(tool.name, Reason.UNTRACED))
    is_made_up = parameter not in tool.parameters.get("required", ()) and any(
        isinstance(name, str) and name.istitle() and not turn.seen.quotes(name) for name in written
    )
    # Looking for somebody's address, it adds a surname of its own.
    is_a_look_up = tool.only_reads and any(step.missing and step.tool != tool.name for step in turn.steps)
    if not (is_made_up or is_a_look_up) or foreign_language(turn.asked) or "sources" in turn.config.relaxed:
        return None
    names = regex.findall(r"\p{Lu}[\w-]*(?: \p{Lu}[\w-]*)*", turn.seen.text[-_MOST_SEARCHED:])
    typed = re.findall(r"\w[\w&.-]*\w|\w", turn.asked[:_MOST_TYPED])
    runs = (typed[start : start + size] for start in range(len(typed)) for size in range(1, LONGEST_NAME + 1))
    spans = (" ".join(run) for run in runs if len(run) == 1 or (nouns(run[0]) and nouns(run[-1])))
    found = list(dict.fromkeys([*names, *(form for span in spans for form in (span, span.title()))]))
    return found if len(found) <= _MOST_NAMES else None


def _candidates(name: str, schema: Mapping[str, Any], siblings: Iterable[str], turn: "Turn") -> list[Any]:
    seen, role = turn.seen, role_of_name(name)
    spoken = seen.spoken
    for said in moments_named(turn.request.text, turn.now):  # the 3 of "3 pm" is no id
        spoken = re.sub(rf"(?<!\S){re.escape(said)}(?![^\s,.?!])(?!\.\w)", " ", spoken)
    counts = {str(n) for numbers, label in counts_in(turn.request.text) if nouns(label) for n in numbers}
    written = [
        piece for piece in _exact_pieces(spoken) if piece not in counts and not _AMOUNT.fullmatch(piece)
    ]
    # A plain word can be a path, or an id that is labelled as one: "customer acme".
    typed, labels = re.findall(r"\w[\w-]*", turn.asked[:_MOST_TYPED]), set(keywords(name))
    # Beside a file's name, other words only give a model that wants "docs/…" something wrong to begin with.
    takes_any_word = role == "path" and not FILE_NAME.search(turn.asked[:_MOST_TYPED])
    takes_any_word |= role == "path" and sum(role_of_name(key) == "path" for key in siblings) > 1
    for before, word in pairwise(["", *typed]):
        written += [word] * bool(keywords(word) and (takes_any_word or labels.intersection(keywords(before))))
    written += [piece for text in seen.excerpts for piece in _exact_pieces(text)]
    for step in seen.steps:
        records = list(records_in([step]))
        fields = [
            (record, cell)
            for record in records
            for key, cell in record.fields.items()
            if key == name
            or (role_of_name(key) == role and not is_of_another_kind(name, key, record, turn.tools))
            if isinstance(cell, str | int) and str(cell) in seen.results
        ]
        others = {str(cell) for record in records for cell in record.ids}
        pieces = _exact_pieces(seen.shown_by(step))
        written += [] if fields else [piece for piece in pieces if piece not in others]
        written += [
            str(cell)
            for record, cell in fields
            if step not in turn.steps or (record.is_selected and not lacking_words(record, turn.steps, seen))
        ]
    fitting = [text for text in written if re.fullmatch(_SHAPES.get(role or "", r".+"), text)]
    if schema.get("type", "string") == "string":
        values: list[Any] = fitting
    else:
        values = [int(digits) for text in fitting for digits in re.findall(r"^#?(\d{1,30})$", text)]
    values += [schema["default"]] if "default" in schema else []
    rules = {key: schema[key] for key in ("pattern", "format", "minLength", "maxLength") if key in schema}
    return [value for value in dict.fromkeys(values) if not problems(rules, value)]


def _exact_pieces(text: str) -> Iterator[str]:
    """What is quoted, what is spelt like a phone number, and each word that is no word of a language."""
    text = MOMENT.sub(lambda match: match[0] if text[match.end() :][:1] in "._" else " ", text)
    for match in _PIECE.finditer(text):
        if text[match.end() :][:1] != ":":  # a key of JSON
            yield next(filter(None, match.groups()))
    for word in text.split():
        if CODE.fullmatch(bare := word.lstrip("\"'`“([{#").rstrip("\"'`”)]},.;:!?").removesuffix("'s")):
            yield bare


def _without_bounds(schema: Any) -> Any:
    if isinstance(schema, list):
        return [_without_bounds(item) for item in schema]
    if not isinstance(schema, Mapping):
        return schema
    return {
        key: value if key in ("const", "enum", "default") else _without_bounds(value)
        for key, value in schema.items()
        if not (key in _BOUNDS and isinstance(value, int | float) and not isinstance(value, bool))
    }
