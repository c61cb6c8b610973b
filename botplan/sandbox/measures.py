"""How well a value, a row, a table, a call or a reply meets its target, from 0 to 1.

With `strict`, every answer is 0 or 1, and facts count where wording would.
"""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice, product
from typing import Any

from botplan.sandbox.interface import BusMessage
from botplan.sandbox.scenario import CallCheck, Cell, ReplyCheck, TableCheck, Target
from botplan.sandbox.wording import admits_inability, figures, rouge_l, states
from botplan.sandbox.world import Row

STRICT_ROUGE = 0.6
ECHO_ROUGE = 0.9
MAX_FILLINGS = 256
PLACEHOLDER = re.compile(r"\{(\w+)\}")


def cell_score(cell: Cell, value: Any, strict: bool = False) -> float:
    match cell.measure:
        case "ignore":
            return 1.0
        case "exact":
            return float(value == cell.target and isinstance(value, bool) == isinstance(cell.target, bool))
        case "close":
            return float(_is_number(value) and abs(value - cell.target) <= cell.tolerance + 1e-12)
        case _ if not isinstance(value, str):
            return 0.0
        case "contains":
            return float(cell.target in value)
        case "mentions":
            return float(all(states(value, fact) for fact in cell.target))
    likeness = rouge_l(value, cell.target)
    return float(likeness >= STRICT_ROUGE and _has_figures(value, cell.target)) if strict else likeness


def _is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def _has_figures(text: str, target: str) -> bool:
    return all(states(text, figure) for figure in figures(target))


def row_score(target: Target, row: Row, strict: bool = False) -> float:
    """The geometric mean over the columns that the target lists."""
    score = 1.0
    for column, cell in target.items():
        score *= cell_score(cell, row.get(column), strict)
        if not score:
            return 0.0
    return float(score ** (1 / len(target))) if target else 1.0


def rows_score(targets: Sequence[Target], rows: Sequence[Row], strict: bool = False) -> float:
    """The geometric mean of row scores under the best one-to-one pairing."""
    if len(targets) != len(rows):
        return 0.0
    best = {0: 1.0}  # by the set of rows taken, as bits
    for target in targets:
        scores = [(1 << at, row_score(target, row, strict)) for at, row in enumerate(rows)]
        extended: dict[int, float] = {}
        for (taken, so_far), (bit, score) in product(best.items(), scores):
            if not taken & bit and so_far * score > extended.get(taken | bit, 0.0):
                extended[taken | bit] = so_far * score
        best = extended
    return float(max(best.values(), default=0.0) ** (1 / len(targets))) if targets else 1.0


def table_score(check: TableCheck, rows: Sequence[Row], before: Sequence[Row], strict: bool = False) -> float:
    if check.kind == "state":
        return rows_score(check.rows, rows, strict)
    if check.kind == "removed":
        rows, before = before, rows
    if len(rows) - len(before) != (0 if check.kind == "changed" else len(check.rows)):
        return 0.0
    old = {row.get("id"): row for row in before}
    # With the counts as they are, a lost or altered old row leaves one new row too many.
    return rows_score(check.rows, [row for row in rows if old.get(row.get("id")) != row], strict)


def matches_call(
    check: CallCheck, tool: str | None, arguments: Mapping[str, Any], result: Any = None
) -> bool:
    """`result` is that of the milestone which the check refers to, if any."""
    return any(
        row_score(filled, arguments, strict=True)
        for name, target in check.alternatives
        if name == tool
        for filled in ([target] if check.reference is None else _filled_targets(target, result))
    )


def call_score(check: CallCheck, message: BusMessage, result: Any = None) -> float:
    if check.attempted:
        counts = message.sender == "agent"
    else:
        counts = message.sender == "environment" and not message.failed
    return float(counts and matches_call(check, message.tool, message.arguments or {}, result))


def reply_score(check: ReplyCheck, text: str, asked: str, result: Any = None, strict: bool = False) -> float:
    """Score the agent's reply to the user's message `asked`."""
    if check.reference is not None:
        fillings = _filled_replies(check, result, strict)
        return max((reply_score(one, text, asked, None, strict) for one in fillings), default=0.0)
    if not all(states(text, fact) for fact in check.facts) or any(states(text, f) for f in check.avoided):
        return 0.0
    if check.declines and (not admits_inability(text) or rouge_l(text, asked) >= ECHO_ROUGE):
        return 0.0
    if check.wording is None:
        return 1.0
    if strict:
        return float(_has_figures(text, check.wording))
    return float(rouge_l(text, check.wording) ** (1 / 3))  # a row of three: sender, recipient and content


def _values_named(name: str, result: Any) -> Iterator[Any]:
    if isinstance(result, dict):
        for key, value in result.items():
            yield from [value] if key == name else _values_named(name, value)
    elif isinstance(result, list):
        for item in result:
            yield from _values_named(name, item)


def _candidates(name: str, result: Any) -> list[Any]:
    return list(_values_named(name, {"result": result} if name == "result" else result))


def _spellings(value: Any) -> list[str]:
    if isinstance(value, float) and math.isfinite(value):
        return list(dict.fromkeys(f"{value:.{decimals}f}" for decimals in range(4)))
    return [] if value is None else [str(value)]


def _filled_replies(check: ReplyCheck, result: Any, strict: bool) -> Iterator[ReplyCheck]:
    names = sorted(set(PLACEHOLDER.findall(" ".join(map(str, (check.wording, *check.facts))))))
    options = [[text for value in _candidates(name, result) for text in _spellings(value)] for name in names]
    for choice in islice(product(*options), MAX_FILLINGS):
        values = dict(zip(names, choice, strict=True))
        facts = [_fill(str(fact), values) for fact in check.facts]
        if strict:
            facts += [values[name] for name in PLACEHOLDER.findall(check.wording or "")]
        wording = check.wording and _fill(check.wording, values)
        yield replace(check, wording=wording, facts=tuple(facts), reference=None)


def _fill(template: str, values: Mapping[str, str]) -> str:
    return PLACEHOLDER.sub(lambda found: values[found[1]], template)


def _filled_targets(target: Target, result: Any) -> Iterator[Target]:
    def options(cell: Cell) -> list[Cell]:
        found = PLACEHOLDER.fullmatch(cell.target) if isinstance(cell.target, str) else None
        if not found:
            return [cell]
        values = _candidates(found[1], result)
        if cell.measure == "close":
            return [replace(cell, target=value) for value in values if _is_number(value)]
        return [replace(cell, target=value if cell.measure == "exact" else str(value)) for value in values]

    for cells in islice(product(*map(options, target.values())), MAX_FILLINGS):
        yield dict(zip(target, cells, strict=True))
