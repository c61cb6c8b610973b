"""Rows under or among the records that are no records, and would be counted twice."""

import re
from collections.abc import Sequence
from contextlib import suppress
from decimal import Decimal

from botplan.core.words import fold
from botplan.tables.balances import Figures, find_balances
from botplan.tables.dates import is_a_date
from botplan.tables.figures import is_a_number, read_numbers
from botplan.tables.grids import Line
from botplan.tables.layout import is_a_datum
from botplan.tables.readings import UnclearError

_LEFT_OUT = "and is left out of the rows"
_TAIL = 6
_SAMPLE = 200
_WORDS = (
    r"(?:sub-?)?tota(?:ls?|les?|al|lt|ux)|sum|summ[ae]|suma|somm[ae]"
    r"|(?:zwischen|end)?summe|(?:ins)?gesamt\w{0,12}|razem|toplam|итого|всего|[合小总][计計]"
)
_HAS_WORD = re.compile(rf"\b(?:{_WORDS})\b")
_ANY_WORD = re.compile(_WORDS)
_IS_WORD = re.compile(rf"(?:grand )?(?:{_WORDS})\W*")


def without_totals(body: list[Line], width: int) -> tuple[list[Line], list[str]]:
    """The records, and a note on each line that was left out or may be a total or a balance."""
    shape = _Shape(body, width)
    columns = _figures(body, shape.numbers)
    kept, remarks = _without_sums(body, shape, columns)
    balances, doubtful = find_balances(body, columns)
    remarks = dict.fromkeys(doubtful, "may be an account's balance, but is counted as a row") | remarks
    if balances:  # a total may or may not count the opening balance
        kept = [line for line in kept if line.number not in balances]
        kept, further = _without_sums(kept, shape, _figures(kept, shape.numbers))
        remarks |= further | dict.fromkeys(balances, f"is an account's balance, {_LEFT_OUT}")
    return kept, [
        f"Line {line.number} {remarks[line.number]}: {line}" for line in body if line.number in remarks
    ]


def _figures(body: list[Line], places: Sequence[int]) -> list[Figures]:
    columns: list[Figures] = []
    for place in places:
        cells = [line.cell(place) for line in body]
        with suppress(UnclearError):
            numbers = {cell for cell in set(cells) if is_a_number(cell)}
            columns += filter(None, [read_numbers([c if c in numbers else None for c in cells])])
    return columns


def _without_sums(
    body: list[Line], shape: "_Shape", columns: list[Figures]
) -> tuple[list[Line], dict[int, str]]:
    kept: list[Line] = []
    remarks: dict[int, str] = {}
    sums = _Sums(columns)
    has_ended = False
    for place, line in enumerate(body):
        is_in_tail, is_last = place >= len(body) - _TAIL, place == len(body) - 1
        if kept and (is_in_tail or shape.may_be_subtotal(line)):
            has_word = bool(_HAS_WORD.search(shape.label(line)))
            adds_up, has_gaps = sums.adds_up(place), shape.has_gaps(line)
            if shape.is_total(line, has_word, adds_up, has_gaps, is_in_tail):
                remarks[line.number] = f"is a total, {_LEFT_OUT}"
                sums.restart()
                has_ended = is_in_tail
                continue
            if is_in_tail and len(kept) > 1 and shape.is_footer(line, has_ended):
                remarks[line.number] = f"is under the table, {_LEFT_OUT}"
                has_ended = True
                continue
            if is_last and len(kept) > 2 and (adds_up or shape.lacks_date(line)):
                why = "equals the sum of the rows above" if adds_up else "has no date"
                remarks[line.number] = f"{why}, but is counted as a row"
        kept.append(line)
        sums.add(place)
        has_ended = False
    return kept, remarks


class _Shape:
    """What the columns usually hold."""

    def __init__(self, body: list[Line], width: int) -> None:
        self.numbers, self._dates, self._texts, self._usual = [], [], [], []
        sample = body[: max(min(len(body) - 1, _SAMPLE), 1)]
        for place in range(width):
            cells = [cell for line in sample if (cell := line.cell(place)) != ""]
            if sum(map(is_a_date, cells)) * 2 > len(cells):
                self._dates.append(place)
            elif sum(map(is_a_number, cells)) * 2 > len(cells):
                self.numbers.append(place)
            else:
                self._texts.append(place)
            if len(cells) * 3 >= len(sample) * 2:
                self._usual.append(place)
        self._dates = [place for place in self._dates if place in self._usual]

    def label(self, line: Line) -> str:
        """Its first words."""
        return next(
            (
                fold(c)
                for c in line.cells
                if isinstance(c, str) and any(map(str.isalpha, c)) and not is_a_datum(c)
            ),
            "",
        )

    def may_be_subtotal(self, line: Line) -> bool:
        return self._lacks_first(line) or bool(_ANY_WORD.search(fold(" ".join(map(str, line.cells)))))

    def _lacks_first(self, line: Line) -> bool:
        return any(line.cell(place) == "" for place in self._usual[:1])

    def lacks_date(self, line: Line) -> bool:
        return bool(self._dates) and not any(is_a_date(line.cell(place)) for place in self._dates)

    def has_gaps(self, line: Line) -> bool:
        return any(line.cell(place) == "" for place in self._usual) or self._has_words_for_figures(line)

    def is_total(self, line: Line, has_word: bool, adds_up: bool, has_gaps: bool, is_in_tail: bool) -> bool:
        if not any(is_a_number(line.cell(place)) for place in self.numbers):
            return False
        is_the_word = has_word and bool(_IS_WORD.fullmatch(self.label(line)))
        if self._dates and not self.lacks_date(line):  # a payment to a firm called Total has its date
            return is_the_word and adds_up and is_in_tail
        if has_word:
            return adds_up or bool(self._dates) or (is_the_word and (has_gaps or is_in_tail))
        is_unnamed = self._lacks_first(line) and not self.label(line)
        return adds_up and (
            is_unnamed
            or (
                is_in_tail
                and (
                    bool(self._dates) or self._has_words_for_figures(line) or (has_gaps and line.follows_gap)
                )
            )
        )

    def is_footer(self, line: Line, has_ended: bool) -> bool:
        is_apart = has_ended or line.follows_gap
        if self._dates:
            has_words = any(any(map(str.isalpha, str(line.cell(place)))) for place in self._dates)
            return self.lacks_date(line) and (is_apart or (has_words and len(line.filled) < len(self._usual)))
        is_a_remark = len(line.filled) == 1 < len(self._usual) and not is_a_datum(line.filled[0])
        return is_a_remark and (is_apart or self._has_words_for_figures(line))

    def _has_words_for_figures(self, line: Line) -> bool:
        return any(
            (c := line.cell(place)) != "" and not is_a_datum(c) for place in self.numbers + self._dates
        )


class _Sums:
    """Of each column of numbers, over all records so far and over those since the last total."""

    def __init__(self, columns: list[Figures]) -> None:
        self._columns = columns
        self._all = [(Decimal(), 0)] * len(self._columns)
        self.restart()

    def restart(self) -> None:
        self._recent = [(Decimal(), 0)] * len(self._columns)

    def add(self, row: int) -> None:
        for place, column in enumerate(self._columns):
            if value := column[row]:
                for sums in (self._all, self._recent):
                    sums[place] = sums[place][0] + value, sums[place][1] + 1

    def adds_up(self, row: int) -> bool:
        return any(
            (value := column[row]) is not None and count > 1 and abs(value - total) < Decimal("0.005")
            for place, column in enumerate(self._columns)
            for total, count in (self._all[place], self._recent[place])
        )
