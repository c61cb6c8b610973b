"""From a constraint to a grammar that llguidance has accepted."""

import json
from dataclasses import dataclass
from functools import lru_cache

from botplan.core.errors import SchemaError
from botplan.core.schema.normalizing import warn
from botplan.core.text import shorten
from botplan.engines.constraints import Choice, Constraint, Json, Regex
from botplan.engines.grammar.patterns import UnreadablePatternError, translate
from botplan.engines.grammar.rules import literal
from botplan.engines.grammar.values import JsonGrammar


@dataclass(frozen=True)
class _Compiled:
    grammar: str
    unenforced: tuple[str, ...] = ()


def compile_constraint(constraint: Constraint) -> str:
    """Return the grammar for an `LLMatcher`, or raise SchemaError naming the schema's owner and field."""
    return _compile(constraint).grammar


def check_constraint(constraint: Constraint) -> None:
    """Compile now, so that a fault shows at once, and warn of what only validation can enforce."""
    if unenforced := _compile(constraint).unenforced:
        label = constraint.label if isinstance(constraint, Json) else "output"
        warn(f"{label}: these can be checked only after generation: {'; '.join(unenforced[:5])}.")


def _compile(constraint: Constraint) -> _Compiled:
    if isinstance(constraint, Json):
        return _compile_json(json.dumps(constraint.schema, default=dict), constraint.label)
    return _compile_text(constraint)


@lru_cache(maxsize=512)
def _compile_json(schema: str, label: str) -> _Compiled:
    grammar = JsonGrammar(json.loads(schema), label)
    if fault := _fault(lark := grammar.lark()):
        where = grammar.rules.place_of(lambda expression: bool(_fault(f"start: TEXT\nTEXT: {expression}")))
        raise grammar.fault(where, f"its grammar does not compile: {fault}. Simplify the schema.")
    return _Compiled(_wrap(lark), tuple(grammar.unenforced))


@lru_cache(maxsize=512)
def _compile_text(constraint: Constraint) -> _Compiled:
    unenforced: tuple[str, ...] = ()
    if isinstance(constraint, Regex):
        what = f"The pattern {shorten(constraint.pattern, 60)!r}"
        try:
            translation = translate(constraint.pattern, in_json=False)
        except UnreadablePatternError as error:
            raise SchemaError(f"{what} cannot be used: {error}.") from error
        lark, unenforced = f"start: /{translation.regex}/", translation.dropped
    elif isinstance(constraint, Choice):
        if not constraint.options:
            raise SchemaError("A choice needs at least one option.")
        what, lark = "The choice", f"start: OPTION\nOPTION: {' | '.join(map(literal, constraint.options))}"
    else:
        assert not isinstance(constraint, Json)
        what, lark = "The Lark grammar", constraint.grammar
    if fault := _fault(lark):
        raise SchemaError(f"{what} does not compile: {fault}.")
    return _Compiled(_wrap(lark), unenforced)


def _wrap(lark: str) -> str:
    return json.dumps({"grammars": [{"lark_grammar": lark}]})


def _fault(lark: str) -> str:
    from llguidance import LLMatcher

    failed, messages = LLMatcher.validate_grammar_with_warnings(_wrap(lark))
    return shorten(" ".join(messages[0].split()), 300) if failed else ""
