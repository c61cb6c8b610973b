"""The strict pass: the right final state, the required facts, no minefield and no change unasked for."""

from collections.abc import Iterator, Sequence

from botplan.core.text import shorten, to_json
from botplan.sandbox.bus import Bus, Write
from botplan.sandbox.interface import Match
from botplan.sandbox.measures import cell_score, matches_call, row_score, table_score
from botplan.sandbox.scenario import START, CallCheck, Cell, Scenario, TableCheck, Target
from botplan.sandbox.scorer import place_graph
from botplan.sandbox.world import Change, Row


def count_open_milestones(scenario: Scenario, bus: Bus) -> int:
    placed = place_graph(scenario.milestones, bus, strict=True)
    return sum(
        not (one.optional or score) for one, (_, score) in zip(scenario.milestones, placed, strict=True)
    )


def find_failures(
    scenario: Scenario, bus: Bus, minefields: Sequence[Match], side_effects: Sequence[str]
) -> tuple[str, ...]:
    placed = place_graph(scenario.milestones, bus, strict=True)
    missed = [
        f"Missed: {milestone.description}"
        for milestone, (_, score) in zip(scenario.milestones, placed, strict=True)
        if not (milestone.optional or score)
    ]
    return (
        *(missed or _late_damage(scenario, bus, [index for index, _ in placed])),
        *(f"Minefield: {mine.description}" for mine in minefields if mine.score),
        *(f"Side effect: {effect}" for effect in side_effects),
    )


def _late_damage(scenario: Scenario, bus: Bus, indices: Sequence[int]) -> Iterator[str]:
    """The last demand on each table, and on each setting, must still hold when the conversation ends."""
    last_checks: dict[str, TableCheck] = {}
    settings: dict[str, Cell] = {}
    for milestone in scenario.milestones:
        for check in () if milestone.optional else milestone.checks:
            if isinstance(check, TableCheck) and check.table == "settings":
                settings.update(*check.rows)
            elif isinstance(check, TableCheck):
                last_checks[check.table] = check
    final = bus.snapshots[-1]
    for column, cell in settings.items():
        if not cell_score(cell, final["settings"][0][column], strict=True):
            yield f"Late damage: the {column} setting did not stay as asked"
    for table, check in last_checks.items():
        reference = START if check.reference is None else check.reference
        before = bus.start if reference == START else bus.snapshots[indices[reference]]
        if not table_score(check, final[table], before[table], strict=True):
            yield f"Late damage: the {table} did not stay as asked"


def find_side_effects(scenario: Scenario, bus: Bus) -> tuple[str, ...]:
    """The writes that no milestone asks for, even if they were undone later."""
    expected = _ExpectedWrites(scenario, bus)
    return tuple(
        shorten(f"{write.tool} {to_json(write.arguments)}", 200)
        for position, write in enumerate(bus.writes)
        if write.tool not in scenario.allowed and not expected.cover(write, bus.writes[position:])
    )


class _ExpectedWrites:
    """What the milestones ask for. An expected call or new row accounts for only one write."""

    def __init__(self, scenario: Scenario, bus: Bus) -> None:
        checks = [(check, one.optional) for one in scenario.milestones for check in one.checks]
        self._bus = bus
        self._calls = [(check, optional) for check, optional in checks if isinstance(check, CallCheck)]
        self._tables = [check for check, _ in checks if isinstance(check, TableCheck)]
        self._new_rows = {table: self._targets(table, "added", "state") for table in bus.start}

    def _targets(self, table: str, *kinds: str) -> list[Target]:
        return [row for one in self._tables if one.table == table and one.kind in kinds for row in one.rows]

    def cover(self, write: Write, from_here_on: Sequence[Write]) -> bool:
        results = [message.result for message in self._bus.messages if message.sender == "environment"]
        for position, (check, optional) in enumerate(self._calls):
            sources = [None] if check.reference is None else results
            if any(matches_call(check, write.tool, write.arguments, result) for result in sources):
                if not optional:
                    del self._calls[position]
                return True
        later = [change for one in from_here_on for change in one.changes or ()]
        return write.changes is not None and all(self._cover_change(one, later) for one in write.changes)

    def _cover_change(self, change: Change, later: Sequence[Change]) -> bool:
        table, before, after = change.table, change.before, change.after
        if after is None:
            return before is not None and self._cover_removal(table, before)
        # A row that is put right in a later step was asked for, however clumsily it got there.
        versions = [
            one.after for one in later if one.table == table and one.after and _same_row(one.after, after)
        ]
        if before is None:
            target = next((one for one in self._new_rows[table] if _fits(one, versions)), None)
            if target is not None:
                self._new_rows[table].remove(target)
            return target is not None
        edited = {column for column in after if after[column] != before[column]}
        targets = self._targets(table, "changed", "state")
        if table == "settings":
            return self._cover_settings(targets, edited, after)
        if not any(_same_row(row, after) for row in self._bus.start[table]):
            return any(_fits(one, versions) for one in targets + self._targets(table, "added"))
        return any(edited <= one.keys() and _fits(one, versions) for one in targets)

    def _cover_removal(self, table: str, row: Row) -> bool:
        states = [one for one in self._tables if one.table == table and one.kind == "state"]
        return any(_fits(one, [row]) for one in self._targets(table, "removed")) or any(
            not any(_fits(kept, [row]) for kept in state.rows) for state in states
        )

    def _cover_settings(self, targets: Sequence[Target], edited: set[str], row: Row) -> bool:
        """Putting a switch back is no side effect, nor is what battery saver turns off."""
        return all(
            row[column] == self._bus.start["settings"][0][column]
            or any(column in one and cell_score(one[column], row[column], strict=True) for one in targets)
            for column in ({"battery_saver"} & edited or edited)
        )


def _same_row(one: Row, other: Row) -> bool:
    return one.get("id") == other.get("id")


def _fits(target: Target, rows: Sequence[Row]) -> bool:
    return any(row_score(target, row, strict=True) for row in rows)
