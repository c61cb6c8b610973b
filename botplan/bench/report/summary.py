"""From the results of single cases to a row for each configuration."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean, median

from botplan.bench.configuration import Configuration
from botplan.bench.results import Mark, Run, Selection
from botplan.bench.statistics import Estimate, estimate_difference, estimate_rate
from botplan.bench.suite import Item
from botplan.sandbox.interface import VARIANTS

Marks = Mapping[Item, Mark]


@dataclass(frozen=True)
class Share:
    passed: int
    count: int
    similarity: float


@dataclass(frozen=True)
class Score:
    label: str
    passed: Estimate
    similarity: Estimate
    categories: dict[str, Share]
    variants: dict[str, Share]


@dataclass(frozen=True)
class SummaryRow(Score):
    """Seconds, tokens and turns are means over the cases; the rates lie in 0..1."""

    configuration: Configuration
    errors: int
    side_effect_rate: float
    completion_rate: float
    bad_step_rate: float
    turns: float
    seconds: float
    median_seconds: float
    tokens_read: float
    tokens_cached: float
    tokens_generated: float
    peak_memory: int
    workers: int  # above 1, the seconds are of cases that shared a server


@dataclass(frozen=True)
class Difference:
    """`first` minus `second`, on the cases that both have a score for."""

    first: str
    second: str
    passed: Estimate
    similarity: Estimate
    wins: int
    losses: int


@dataclass(frozen=True)
class Summary:
    selection: Selection
    runs: dict[str, Run]  # by label, with those that have nothing but errors
    marks: dict[str, Marks]  # by label, with the floors
    rows: list[SummaryRow]  # best first
    floors: list[Score]

    def difference(self, first: str, second: str) -> Difference | None:
        ours, theirs = self.marks[first], self.marks[second]
        shared = [item for item in ours if item in theirs]
        if not shared:
            return None
        groups = [item.group for item in shared]
        passes = [ours[item].passed - theirs[item].passed for item in shared]
        similarities = [ours[item].similarity - theirs[item].similarity for item in shared]
        estimates = estimate_difference(passes, groups), estimate_difference(similarities, groups)
        return Difference(first, second, *estimates, passes.count(1), passes.count(-1))

    @property
    def differences(self) -> list[Difference]:
        pairs = (self.difference(first.label, second.label) for first, second in combinations(self.rows, 2))
        return [difference for difference in pairs if difference]

    @property
    def harness_share(self) -> float:
        records = [record for run in self.runs.values() for record in run.records.values()]
        harness = self.selection.seconds + sum(record.harness_seconds for record in records)
        return harness / (harness + sum(record.seconds for record in records) or 1.0)


def summarize(selection: Selection, runs: Sequence[Run]) -> Summary:
    labelled = dict(zip(_labels([run.configuration for run in runs]), runs, strict=True))
    marks: dict[str, Marks] = {
        name: dict(zip(selection.items, floor, strict=True)) for name, floor in selection.floors.items()
    }
    floors = [_score(name, floor) for name, floor in marks.items()]
    for label, run in labelled.items():
        marks[label] = {
            item: Mark(outcome.passed, outcome.similarity)
            for item in selection.items
            if item.id in run.records and (outcome := run.records[item.id].outcome)
        }
    rows = [_row(_score(label, marks[label]), run) for label, run in labelled.items() if marks[label]]
    rows.sort(key=lambda row: (-row.passed.mean, -row.similarity.mean, local_size(row), row.label))
    labelled = {row.label: labelled[row.label] for row in rows} | labelled
    return Summary(selection, labelled, marks, rows, floors)


def local_size(row: SummaryRow) -> float:
    """A model on a server never counts as the smaller one."""
    model = row.configuration.model
    return math.inf if model.is_remote else model.size


def _labels(configurations: Sequence[Configuration]) -> list[str]:
    """Model and strategy, and whatever else it takes to tell two configurations apart."""
    details = [
        {
            "file": configuration.model.sha256[:8],
            "user": f"{user.name} {user.sha256[:8]}" if (user := configuration.user) else "scripted",
            **configuration.settings,
            **configuration.software,
            "on": configuration.hardware,
        }
        for configuration in configurations
    ]
    labels = []
    for configuration, own in zip(configurations, details, strict=True):
        twins = [d for c, d in zip(configurations, details, strict=True) if c.label == configuration.label]
        differing = [
            f"{key} {value}" for key, value in own.items() if any(t.get(key) != value for t in twins)
        ]
        labels.append(configuration.label + (f" ({', '.join(differing)})" if differing else ""))
    return labels


def _score(label: str, marks: Marks) -> Score:
    groups = [item.group for item in marks]
    return Score(
        label,
        estimate_rate([float(mark.passed) for mark in marks.values()], groups),
        estimate_rate([mark.similarity for mark in marks.values()], groups),
        _shares(marks, sorted({name for item in marks for name in item.categories}), lambda i: i.categories),
        _shares(marks, VARIANTS, lambda item: [item.variant]),
    )


def _shares(marks: Marks, names: Sequence[str], tags: Callable[[Item], Sequence[str]]) -> dict[str, Share]:
    shares = {}
    for name in names:
        if tagged := [mark for item, mark in marks.items() if name in tags(item)]:
            passed = sum(mark.passed for mark in tagged)
            shares[name] = Share(passed, len(tagged), fmean(mark.similarity for mark in tagged))
    return shares


def _row(score: Score, run: Run) -> SummaryRow:
    scored = [record for record in run.records.values() if record.outcome]
    outcomes = [record.outcome for record in scored if record.outcome]
    return SummaryRow(
        **vars(score),
        configuration=run.configuration,
        errors=len(run.records) - len(scored),
        side_effect_rate=fmean(bool(outcome.side_effects) for outcome in outcomes),
        completion_rate=fmean(outcome.completed for outcome in outcomes),
        bad_step_rate=sum(o.bad_steps for o in outcomes) / max(1, sum(o.steps for o in outcomes)),
        turns=fmean(outcome.turn_count for outcome in outcomes),
        seconds=fmean(record.seconds for record in scored),
        median_seconds=median(record.seconds for record in scored),
        tokens_read=fmean(outcome.usage.tokens_read for outcome in outcomes),
        tokens_cached=fmean(outcome.usage.tokens_cached for outcome in outcomes),
        tokens_generated=fmean(outcome.usage.tokens_generated for outcome in outcomes),
        peak_memory=max(record.peak_memory for record in scored),
        workers=max(record.workers for record in scored),
    )
