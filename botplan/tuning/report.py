"""The evaluation's figures, and what they say in plain words."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean

from botplan.bench.report.tables import percent, points
from botplan.bench.statistics import Estimate, estimate_difference, estimate_rate
from botplan.tuning.evaluating import StepHits, Trial, TrialResult


@dataclass(frozen=True)
class PlannerScores:
    """Seconds are means over the cases. An estimate is None where there was nothing to count."""

    planner: str
    passed: Estimate
    bad_steps: Estimate | None
    completed: Estimate
    next_step: Estimate | None
    planning_seconds: float
    seconds: float


@dataclass(frozen=True)
class Report:
    cases: str
    partner: str
    before: PlannerScores
    after: PlannerScores
    gain: Estimate  # in passes, paired by case

    @property
    def verdict(self) -> str:
        change = f"The pass rate changed by {points(self.gain)} points"
        if self.gain.high < 0:
            return f"Tuning made the planner worse. {change}. Keep the untuned one."
        if self.gain.low > 0:
            return f"Tuning made the planner better. {change}."
        if self.gain.mean < 0:
            return f"The tuned planner did worse here, though chance could explain that. {change}."
        return f"No gain is shown: chance could explain the difference. {change}. More --cases may tell."

    def __str__(self) -> str:
        title = f"{self.cases}, with {self.partner} in the other roles and 95% intervals:"
        return f"{title}\n\n{table([self.before, self.after])}\n\n{self.verdict}"


def row_of(
    planner: str, trials: Sequence[Trial], played: Sequence[TrialResult], foreseen: Sequence[StepHits]
) -> PlannerScores:
    groups, verdicts = [trial.group for trial in trials], [one.verdict for one in played]
    steps = [[step < verdict.bad_steps for step in range(verdict.steps)] for verdict in verdicts]
    return PlannerScores(
        planner,
        passed=estimate_rate([float(not verdict.faults) for verdict in verdicts], groups),
        bad_steps=step_rate(steps, groups),
        completed=estimate_rate([float(verdict.completed) for verdict in verdicts], groups),
        next_step=step_rate([one.hits for one in foreseen], groups) if foreseen else None,
        planning_seconds=fmean(one.planning_seconds for one in played),
        seconds=fmean(one.seconds for one in played),
    )


def step_rate(marks: Sequence[Sequence[bool]], groups: Sequence[str]) -> Estimate | None:
    """Over the steps of all cases. Those of one group count as one observation where they agree."""
    owners = [group for steps, group in zip(marks, groups, strict=True) for _ in steps]
    return estimate_rate([float(mark) for steps in marks for mark in steps], owners) if owners else None


def gain_of(trials: Sequence[Trial], after: Sequence[TrialResult], before: Sequence[TrialResult]) -> Estimate:
    changes = [
        bool(old.verdict.faults) - bool(new.verdict.faults) for new, old in zip(after, before, strict=True)
    ]
    return estimate_difference(changes, [trial.group for trial in trials])


def table(rows: Sequence[PlannerScores]) -> str:
    """In Markdown that reads as plain text too."""
    lines = [["Planner", "Passed", "Bad steps", "Completed", "Next step", "Planning, s", "All, s"]]
    for row in rows:
        rates = [
            percent(rate) if rate else "–"
            for rate in (row.passed, row.bad_steps, row.completed, row.next_step)
        ]
        lines.append([row.planner, *rates, f"{row.planning_seconds:.1f}", f"{row.seconds:.1f}"])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join(f"| {' | '.join(map(str.ljust, line, widths))} |" for line in lines)
