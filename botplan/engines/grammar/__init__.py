"""Constraints compiled to llguidance grammars."""

from botplan.engines.grammar.compiling import check_constraint, compile_constraint
from botplan.engines.grammar.values import Budget

__all__ = ["Budget", "check_constraint", "compile_constraint"]
