"""Finding the asked-for value in a reply, and checking it, since a server may ignore any constraint."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from typing import Any

from botplan.core.schema import parse_json, problems
from botplan.core.schema.patterns import matches
from botplan.core.text import shorten, to_json
from botplan.engines.constraints import Choice, Constraint, Json, Regex
from botplan.engines.remote.schemas import WRAPPER

_FENCED = re.compile(r"```(?:\w*[ \t]*\r?\n|json)?(.*?)```", re.DOTALL)
_DECORATION = " \t\r\n\"'`*."


@dataclass(frozen=True)
class Checked:
    text: str
    fault: str = ""


def check(constraint: Constraint, reply: str, cue: str, is_wrapped: bool) -> Checked:
    """The first reading of the reply that is valid, or else the likeliest with its fault."""
    spellings = list(dict.fromkeys(_spellings(reply, cue)))
    values = list(_values(spellings, is_wrapped))
    if isinstance(constraint, Json):
        readings = [_check_json(constraint, value) for value in values] or [_not_json(reply)]
    else:
        texts = [value for value in values if isinstance(value, str)]
        ordered = [*texts, *spellings] if is_wrapped else [*spellings, *texts]
        if cue:  # the text continues it, perhaps after a space
            rests = [text.removeprefix(cue) for text in ordered]
            ordered = [spelling for rest in rests for spelling in (rest, rest.strip(), f" {rest.strip()}")]
        readings = [_check_text(constraint, text) for text in dict.fromkeys(ordered)]
    return next((reading for reading in readings if not reading.fault), readings[0])


def _spellings(reply: str, cue: str) -> Iterator[str]:
    yield reply
    yield reply.strip()
    with suppress(ValueError):
        parse_json(reply)
        return  # what looks like markup is inside its strings
    text = whole = reply.rpartition("</think>")[2]
    if cue and cue in text:
        text = text.partition(cue)[2]
    yield text.strip()
    if fenced := _FENCED.search(text) or _FENCED.search(whole):
        yield fenced[1].strip()
    # Only the first: a later one may be a part of it, or a result that the model went on to make up.
    if opening := re.search(r"[{\[]", text):
        with suppress(ValueError, RecursionError):
            yield text[opening.start() : json.JSONDecoder().raw_decode(text, opening.start())[1]]


def _values(spellings: list[str], is_wrapped: bool) -> Iterator[Any]:
    for spelling in spellings[1:] or spellings:
        with suppress(ValueError):
            value = parse_json(spelling)
            is_wrapper = is_wrapped and isinstance(value, dict) and list(value) == [WRAPPER]
            yield value[WRAPPER] if is_wrapper else value


def _not_json(reply: str) -> Checked:
    try:
        parse_json(reply)
    except ValueError as error:
        return Checked(reply, str(error))
    return Checked(reply, "it is not valid JSON")


def _check_json(constraint: Json, value: Any) -> Checked:
    found = problems(constraint.schema, value)
    return Checked(to_json(value), "; ".join(problem.message for problem in found[:3]))


def _check_text(constraint: Constraint, text: str) -> Checked:
    shown = shorten(to_json(text), 60)
    if isinstance(constraint, Choice):
        for simplify in (str, str.strip, lambda option: option.strip(_DECORATION).casefold()):
            meant = [option for option in constraint.options if simplify(option) == simplify(text)]
            if len(set(meant)) == 1:
                return Checked(meant[0])
        return Checked(text, f"{shown} is not one of the options")
    if isinstance(constraint, Regex):
        is_valid = matches(constraint.pattern, text, whole=True)
        return Checked(text, "" if is_valid else f"{shown} does not match the pattern")
    return Checked(text, "" if _in_grammar(constraint, text) else f"the grammar does not accept {shown}")


def _in_grammar(constraint: Constraint, text: str) -> bool:
    from llguidance import LLMatcher

    from botplan.engines.grammar import compile_constraint

    matcher = LLMatcher(_byte_tokenizer(), compile_constraint(constraint), log_level=0)
    return matcher.consume_tokens(list(text.encode())) and matcher.is_accepting()


@cache
def _byte_tokenizer() -> Any:
    from llguidance import LLTokenizer

    return LLTokenizer("byte")
