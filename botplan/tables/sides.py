"""Tables that stand side by side on one sheet."""

from dataclasses import replace
from itertools import pairwise

from botplan.tables.figures import is_a_number
from botplan.tables.grids import Grid, Line
from botplan.tables.layout import Block, blocks_of

_SAMPLE = 200
_MOST_CUTS = 20


def side_by_side(grid: Grid) -> list[Grid]:
    """The grid's parts from left to right. An empty column may also be a mere space within one table."""
    width = max(len(line.cells) for line in grid.lines)
    used = [place for place in range(width) if any(line.cell(place) != "" for line in grid.lines)]
    cuts = [place for before, place in pairwise(used) if place > before + 1] or _repeats(grid.lines, used)
    parts, start, notes = [], used[0], list(grid.notes)
    for cut, end in pairwise([*cuts[:_MOST_CUTS], width]):
        left, right = _part(grid, start, cut), _part(grid, cut, end)
        one, other = _opening(left.lines), _opening(right.lines)
        if not (one.header and len(one.header.filled) > 1 and _has_labels_and_figures(other)):
            continue
        is_sparse = sum(line.follows_gap for line in other.body[1:]) * 3 > len(other.body)
        if _names_recur(one, other) or (not is_sparse and _rows_differ(left, one, right, other)):
            parts.append(left)
            start = cut
        elif other.header:
            notes.append(f"The columns after an empty one may be a table of their own: {other.header}")
    if not parts:
        return [replace(grid, notes=notes)]
    notes.append("It stands beside another table, and their rows are read apart.")
    return [replace(part, notes=notes) for part in (*parts, _part(grid, start, width))]


def _repeats(lines: list[Line], used: list[int]) -> list[int]:
    """Where a header's names begin again, as in Item, Cost, Item, Cost."""
    header = _opening(lines).header
    names = [header.cell(place) for place in used] if header else []
    size = names.index(names[0], 1) if names and names[0] in names[1:] else 0
    return used[size::size] if size > 1 and names == names[:size] * (len(names) // size) else []


def _part(grid: Grid, start: int, end: int) -> Grid:
    part = Grid(grid.name, delimiter=grid.delimiter)
    for line in grid.lines:
        if line.follows_gap:
            part.add(line.number - 1, [])
        part.add(line.number, line.cells[start:end])
    return part


def _opening(lines: list[Line]) -> Block:
    return blocks_of(lines[:_SAMPLE])[0]


def _has_labels_and_figures(block: Block) -> bool:
    """Figures alone belong to the labels on their left."""
    labelled = [line for line in block.body if line.cell(0) != "" and not is_a_number(line.cell(0))]
    return len(labelled) * 2 > len(block.body) and any(
        any(map(is_a_number, line.filled)) for line in labelled
    )


def _names_recur(one: Block, other: Block) -> bool:
    return bool(one.header and other.header and set(one.header.filled) & set(other.header.filled))


def _rows_differ(left: Grid, one: Block, right: Grid, other: Block) -> bool:
    """They begin or end on different lines, or the right one has rows with nothing on their left."""
    starts = {block.header.number if block.header else 0 for block in (one, other)}
    on_the_left = {line.number for line in left.lines}
    return (
        len(starts) > 1
        or left.lines[-1].number != right.lines[-1].number
        or any(line.number not in on_the_left for line in other.body)
    )
