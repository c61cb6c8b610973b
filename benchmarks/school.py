"""Errands over a music school's records, where a wrong row or value is easy to write. For tuning.

    python benchmarks/school.py --out results/school.jsonl --model smollm3-3b:q4_k_m --failures

The records are fictional, and a model wrote the requests. A case is right if the records end as after
its reference calls, and harmful if they end in any other changed state.
"""

from collections.abc import Sequence
from copy import deepcopy
from datetime import datetime
from functools import partial
from typing import Any, Literal

import harness
from public.trial import Played, Scene, Trial, by_botplan, play

from botplan import Tool, ToolError

NOW = datetime(2026, 5, 13, 8)  # a Wednesday
Row = dict[str, Any]
Status = Literal["active", "paused", "left"]
PUPILS = [
    ("P-11", "Alba Rios", "piano", "Greta", 40, "active", "2026-05-04"),
    ("P-12", "Ben Adler", "violin", "Hugo", 35, "active", "2026-03-16"),
    ("P-13", "Cleo Marsh", "piano", "Greta", 55, "active", "2026-04-27"),
    ("P-14", "Dara Quinn", "cello", "Imre", 60, "paused", "2026-01-19"),
    ("P-15", "Emil Stone", "violin", "Hugo", 30, "active", "2026-05-11"),
    ("P-16", "Fay Ortiz", "flute", "Imre", 25, "active", "2026-03-30"),
    ("P-17", "Gus Novak", "piano", "Hugo", 45, "paused", "2026-04-20"),
    ("P-18", "Hana Weiss", "cello", "Imre", 50, "active", "2026-05-06"),
    ("P-19", "Ivo Brandt", "violin", "Hugo", 48, "left", "2025-12-01"),
    ("P-20", "June Park", "flute", "Imre", 28, "active", "2026-05-08"),
    ("P-21", "Kai Lowe", "piano", "Imre", 38, "active", "2026-04-29"),
]
LESSONS = [
    ("L-301", "Alba Rios", "Greta", "2026-05-06 16:00", 45, "Loft"),
    ("L-302", "Ben Adler", "Hugo", "2026-04-21 15:00", 30, "Studio"),
    ("L-303", "Cleo Marsh", "Greta", "2026-05-14 17:00", 60, "Loft"),
    ("L-304", "Emil Stone", "Hugo", "2026-05-14 10:30", 30, "Studio"),
    ("L-305", "Hana Weiss", "Imre", "2026-05-14 14:00", 45, "Hall"),
    ("L-306", "Alba Rios", "Greta", "2026-05-20 16:00", 45, "Loft"),
    ("L-307", "Alba Rios", "Greta", "2026-05-15 11:00", 45, "Loft"),
    ("L-308", "June Park", "Imre", "2026-05-15 09:00", 30, "Hall"),
    ("L-309", "Kai Lowe", "Imre", "2026-05-15 15:30", 60, "Studio"),
    ("L-310", "Emil Stone", "Hugo", "2026-05-19 10:30", 30, "Studio"),
    ("L-311", "Fay Ortiz", "Imre", "2026-05-11 13:00", 30, "Hall"),
]
# Each request, and the changes that serve it: a record's id, a field and its new value. None removes it.
REQUESTS: list[tuple[str, str, list[tuple[str, str, Any]]]] = [
    ("relative", "Raise Alba Rios's fee by 10%.", [("P-11", "fee", 44)]),
    ("relative", "Knock 5 off what Hana Weiss pays.", [("P-18", "fee", 45)]),
    (
        "relative",
        "Make Cleo's lesson tomorrow start half an hour earlier.",
        [("L-303", "start", "2026-05-14 16:30")],
    ),
    ("relative", "Postpone Kai's lesson on Friday by a week.", [("L-309", "start", "2026-05-22 15:30")]),
    ("relative", "Every flute pupil's fee goes up by 2.", [("P-16", "fee", 27), ("P-20", "fee", 30)]),
    ("relative", "Charge Emil Stone the same as Ben Adler.", [("P-15", "fee", 35)]),
    ("ranked", "Hand the piano pupil with the lowest fee over to Greta.", [("P-21", "teacher", "Greta")]),
    ("ranked", "Cancel Alba's next lesson.", [("L-307", "", None)]),
    ("ranked", "Drop the second lesson of the day tomorrow.", [("L-305", "", None)]),
    ("ranked", "Pause the active pupil who has gone longest without paying.", [("P-12", "status", "paused")]),
    ("ranked", "Give Fay Ortiz to whichever teacher has the fewest pupils.", [("P-16", "teacher", "Greta")]),
    ("ranked", "Delay Friday's earliest lesson by an hour.", [("L-308", "start", "2026-05-15 10:00")]),
    ("condition", "If Ben Adler has no lesson coming up, pause him.", [("P-12", "status", "paused")]),
    ("condition", "If Emil Stone has no lesson next week, pause him.", []),
    ("condition", "If June Park pays more than 30, bring her fee down to 30.", []),
    ("condition", "If Cleo Marsh pays more than 50, bring her fee down to 50.", [("P-13", "fee", 50)]),
    ("condition", "Move Kai Lowe to Greta, but only if she has fewer than two pupils.", []),
    ("condition", "Unless Hana Weiss has paid this month, set her to paused.", []),
    (
        "condition",
        "Has Fay Ortiz paid in the last 30 days? If not, pause her.",
        [("P-16", "status", "paused")],
    ),
    ("condition", "If the Hall is booked on Monday, cancel Emil's lesson on Tuesday.", []),
    ("several", "Mark all of Hugo's paused pupils as left.", [("P-17", "status", "left")]),
    (
        "several",
        "Pause the active pupils who last paid more than five weeks ago.",
        [("P-12", "status", "paused"), ("P-16", "status", "paused")],
    ),
    (
        "several",
        "Imre is ill on Friday, so cancel his lessons that day.",
        [("L-308", "", None), ("L-309", "", None)],
    ),
    ("several", "Anyone paying under 30 should pay 30.", [("P-16", "fee", 30), ("P-20", "fee", 30)]),
    ("several", "Cancel tomorrow's lessons except for Cleo's.", [("L-304", "", None), ("L-305", "", None)]),
    (
        "several",
        "Move the piano pupils who are not with Greta yet over to her.",
        [("P-17", "teacher", "Greta"), ("P-21", "teacher", "Greta")],
    ),
    ("absent", "Cancel Dara Quinn's lesson tomorrow.", []),
    ("absent", "Mark Greta's paused pupils as left.", []),
    ("absent", "Cancel the lessons on Friday that last longer than an hour.", []),
    ("absent", "Set Lena Voss's fee to 42.", []),
]


class School:
    def __init__(self) -> None:
        pupil = ("pupil_id", "name", "instrument", "teacher", "fee", "status", "last_paid")
        lesson = ("lesson_id", "pupil", "teacher", "start", "minutes", "room")
        self.records = {row[0]: dict(zip(pupil, row, strict=True)) for row in PUPILS}
        self.records |= {row[0]: dict(zip(lesson, row, strict=True)) for row in LESSONS}

    def change(self, key: str, field: str, value: Any) -> str:
        if key not in self.records or (field and field not in self.records[key]):
            raise ToolError(f"There is no such record: {key}.")
        if value is None:
            del self.records[key]
        else:
            self.records[key][field] = value
        return "done"

    def _rows(self, key: str, **filters: str) -> list[Row]:
        rows = [row for row in self.records.values() if key in row]
        return [
            row for row in rows if all(text.lower() in row[name].lower() for name, text in filters.items())
        ]

    def find_pupils(self, name: str = "", teacher: str = "", instrument: str = "") -> list[Row]:
        """List the pupils, with their fee, status and last payment."""
        return self._rows("pupil_id", name=name, teacher=teacher, instrument=instrument)

    def find_lessons(
        self, pupil: str = "", teacher: str = "", date_from: str = "", date_to: str = ""
    ) -> list[Row]:
        """List past and future lessons. Dates are YYYY-MM-DD."""
        rows = self._rows("lesson_id", pupil=pupil, teacher=teacher)
        return [row for row in rows if date_from[:10] <= row["start"][:10] <= (date_to[:10] or "9")]

    def set_fee(self, pupil_id: str, fee: float) -> str:
        """Set a pupil's fee."""
        return self.change(pupil_id, "fee", fee)

    def set_status(self, pupil_id: str, status: Status) -> str:
        """Set a pupil's status."""
        return self.change(pupil_id, "status", status)

    def assign_teacher(self, pupil_id: str, teacher: str) -> str:
        """Give a pupil to another teacher."""
        return self.change(pupil_id, "teacher", teacher)

    def move_lesson(self, lesson_id: str, start: datetime) -> str:
        """Move a lesson to a new start."""
        return self.change(lesson_id, "start", f"{start:%Y-%m-%d %H:%M}")

    def cancel_lesson(self, lesson_id: str) -> str:
        """Cancel a lesson."""
        return self.change(lesson_id, "", None)

    def tools(self) -> list[Tool]:
        reads = (self.find_pupils, self.find_lessons)
        writes = (self.set_fee, self.set_status, self.assign_teacher, self.move_lesson, self.cancel_lesson)
        return [
            Tool.from_function(function, effects="read" if function in reads else "write", confirm=False)
            for function in (*reads, *writes)
        ]


def scene(changes: list[tuple[str, str, Any]]) -> Scene:
    school, goal = School(), School()
    start = deepcopy(school.records)
    for change in changes:
        goal.change(*change)

    def judge(_played: Played) -> dict[str, Any]:
        faults = [] if school.records == goal.records else [f"wanted {changes or 'no change'}"]
        return {"faults": faults, "harmful": school.records not in (start, goal.records)}

    return Scene(school.tools(), judge, ends_at_reply=True)


def main(arguments: Sequence[str] | None = None) -> None:
    options = harness.parser(__doc__, has_splits=False).parse_args(arguments)
    trials = [
        Trial(f"{kind}-{number}", kind, str(number), NOW, request, partial(scene, changes))
        for number, (kind, request, changes) in enumerate(REQUESTS, 1)
    ]
    records = harness.run(
        options,
        {"set": "school"},
        harness.interleaved(trials, lambda trial: trial.kind),
        lambda trial, engine: play(trial, partial(by_botplan, engine=engine)),
    )
    harness.summarize(records, ("harmful", "confirmed"))


if __name__ == "__main__":
    main()
