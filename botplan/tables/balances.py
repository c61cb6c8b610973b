"""A statement's opening and closing balances, which stand among its payments and are none."""

import re
from decimal import Decimal
from itertools import pairwise, permutations
from os.path import commonprefix

from botplan.core.words import fold
from botplan.tables.grids import Line
from botplan.tables.layout import is_a_datum

Figures = list[Decimal | None]  # of a column, by row

_SAMPLE = 200
_MOST_COLUMNS = 8
_SHORTEST_STEM = 5
# An opening balance alone has the shape of any payment, so only its label can tell.
_WORD = r"balance|saldo|solde|kontostand|[uv]e?(?:ber|or)trag|bakiye|остаток|余额"
_HAS_WORD = re.compile(_WORD)
_IS_LABEL = re.compile(
    r"(?:(?:opening|closing|starting|beginning|ending|previous|initial|final|alter|neuer|ancien|nouveau) )?"
    rf"(?:anfangs|eroffnungs|end|eind|begin|schluss)?(?:{_WORD})"
    r"(?: (?:(?:brought |carried )?forward|[bc]/[fd]|ini[ctz]iale?|finale?|anterior|pr[e]cedente?))?"
    r"(?: (?:as of|as at|on|at|am|per|au|al|a|em|op)\b.*\d)?[\W\d]*|(?:brought|carried) forward\W*"
)


def find_balances(body: list[Line], columns: list[Figures]) -> tuple[set[int], set[int]]:
    """The numbers of the lines that are balances, and of those that only may be."""
    rows = [row for row in range(len(body)) if any(column[row] is not None for column in columns)]
    if len(rows) < 2:
        return set(), set()
    ends = {rows[0], rows[-1]}
    found = {row for row in rows if _is_labelled(body[row])}
    doubtful = {row for row in ends if _HAS_WORD.search(_label(body[row]))}
    for order in (rows, rows[::-1]):  # some banks put the latest first
        if len(rows) > 3 and any(_ends_with_its_sum(column, order) for column in columns):
            if _ends_are_alike([body[row] for row in order[:_SAMPLE][:-1] + order[-1:]]):
                found |= ends
            found |= doubtful & {order[-1]}
            doubtful |= {rows[0]} & {order[-1]}
        for amounts, balances in permutations(columns[:_MOST_COLUMNS], 2):
            if _is_running_sum(amounts, balances, order[:_SAMPLE]):
                restated = {
                    b for a, b in pairwise(order) if amounts[b] and amounts[b] == balances[b] == balances[a]
                }
                opening = {row for row in order[:1] if amounts[row] and amounts[row] == balances[row]}
                found |= restated | (opening if restated else opening & doubtful)
                doubtful |= opening
    if len(found) == len(rows) or len(found) > max(2, len(rows) / 2):  # a table of balances
        return set(), set()
    return {body[row].number for row in found}, {body[row].number for row in doubtful - found}


def _is_labelled(line: Line) -> bool:
    if not _may_be_labelled(" ".join(map(str, line.cells)).lower()):
        return False
    return any(isinstance(cell, str) and _IS_LABEL.fullmatch(fold(cell)) for cell in line.filled)


_may_be_labelled = re.compile(f"{_WORD}|forward|trag").search  # folding every cell takes long


def _label(line: Line) -> str:
    return fold(" ".join(cell for cell in line.filled if not is_a_datum(cell)))


def _ends_with_its_sum(column: Figures, order: list[int]) -> bool:
    others = [value for row in order[:-1] if (value := column[row])]
    return len(others) > 2 and column[order[-1]] == sum(others)


def _ends_are_alike(lines: list[Line]) -> bool:
    """In a part of their labels or in an empty cell, as no line between them is."""
    first, *between, last = lines
    one, other = _label(first), _label(last)
    stems = commonprefix([one, other]), commonprefix([one[::-1], other[::-1]])[::-1]  # noqa: RUF071
    return any(
        len(stem.strip()) >= _SHORTEST_STEM and all(stem.strip() not in _label(line) for line in between)
        for stem in stems
    ) or any(
        first.cell(place) == "" == last.cell(place) and all(line.cell(place) != "" for line in between)
        for place in range(len(between[0].cells))
    )


def _is_running_sum(amounts: Figures, balances: Figures, order: list[int]) -> bool:
    steps = [
        abs(after - before) == abs(amount)
        for a, b in pairwise(order)
        if (amount := amounts[b])
        and (before := balances[a]) is not None
        and (after := balances[b]) is not None
    ]
    return sum(steps) >= max(2, len(steps) * 0.6)
