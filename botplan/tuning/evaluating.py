"""Stage 6: planners side by side on what was never trained on, with one model in the other roles."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from botplan.agent.agent import Agent
from botplan.bench.configuration import Configuration, ModelFacts
from botplan.bench.models import ServedModel
from botplan.bench.planners import planner_strategy
from botplan.bench.sampling import in_running_order, sample
from botplan.bench.sandbox_suite import SandboxSuite
from botplan.bench.suite import Item, digest
from botplan.engines.engine import Engine
from botplan.models.store import ModelFile
from botplan.sandbox import Case
from botplan.tools.builtin import builtin_tools
from botplan.tuning.exercises import play_exercise
from botplan.tuning.lessons import play_case, solve_case
from botplan.tuning.prompts import next_plan, view_of
from botplan.tuning.records import Journal
from botplan.tuning.rollout import Grade, Rollout
from botplan.tuning.simulating import trajectory_of
from botplan.tuning.trajectory import Exercise, Trajectory
from botplan.tuning.workshop import Workshop


@dataclass(frozen=True)
class Trial:
    id: str
    key: str  # changes with anything in the trial that could change its result
    group: str  # trials of one group are not independent
    play: Callable[[Rollout], Grade]
    solution: Trajectory | None


@dataclass(frozen=True)
class TrialResult:
    id: str
    key: str
    verdict: Grade
    seconds: float
    planning_seconds: float


@dataclass(frozen=True)
class StepHits:
    """For each step of a trial's solution: whether the planner, shown the steps before it, chose alike."""

    id: str
    key: str
    hits: tuple[bool, ...]


def case_trials(suite: SandboxSuite, cases: Sequence[Case], limit: int, seed: int) -> list[Trial]:
    """The sample that `botplan bench sandbox` would draw from these cases."""
    by_id = {case.id: case for case in cases}
    trials = []
    for item in in_running_order(sample([item for item in suite.items() if item.id in by_id], limit, seed)):
        case = by_id[item.id]
        solution = trajectory_of(*solve_case(case), case.family) if case.definition.solution else None
        usable = solution if solution and not solution.faults else None
        trials.append(Trial(item.id, item.fingerprint, item.group, partial(play_case, case), usable))
    return trials


def exercise_trials(held_out: Sequence[Trajectory], limit: int, seed: int) -> list[Trial]:
    exercises: dict[str, tuple[Trajectory, Exercise]] = {
        one.id: (one, one.exercise) for one in held_out if one.exercise
    }
    items = [Item(id, digest(one), one.family, one.subjects[:1]) for id, (one, _) in exercises.items()]
    return [
        Trial(item.id, item.fingerprint, item.group, partial(play_exercise, exercise), solution)
        for item in sample(items, limit, seed)
        for solution, exercise in [exercises[item.id]]
    ]


def play_trials(
    workshop: Workshop, trials: Sequence[Trial], planner: ModelFile, partner: ModelFile | str
) -> list[TrialResult]:
    journal = Journal(
        workshop.folder / "work" / f"played-{_configuration(workshop, planner, partner)}.jsonl", TrialResult
    )
    if waiting := _waiting(trials, journal.records):
        with ExitStack() as stack:
            model = stack.enter_context(workshop.engine(partner))
            own = model if planner == partner else stack.enter_context(workshop.engine(planner))
            # The demonstrations are read once, ever. An agent without tools is not shown them.
            list(Agent(model, builtin_tools()[:1], planner=own, planning="stepwise").warm())
            for trial in _counted(workshop, waiting, f"{planner.name} plans {len(waiting)} cases"):
                rollout, started = Rollout(model, own), time.perf_counter()
                verdict = trial.play(rollout)
                seconds = time.perf_counter() - started
                journal.add(TrialResult(trial.id, trial.key, verdict, seconds, rollout.planning_seconds))
    by_key = {record.key: record for record in journal.records}
    return [by_key[trial.key] for trial in trials]


def foresee_steps(workshop: Workshop, trials: Sequence[Trial], planner: ModelFile) -> list[StepHits]:
    path = workshop.folder / "work" / f"steps-{_configuration(workshop, planner, planner)}.jsonl"
    journal = Journal(path, StepHits)
    if waiting := _waiting(trials, journal.records):
        with workshop.engine(planner) as engine:
            for trial in _counted(workshop, waiting, f"{planner.name} chooses the next steps"):
                journal.add(StepHits(trial.id, trial.key, _hits(trial.solution, engine)))
    by_key = {record.key: record for record in journal.records}
    return [by_key[trial.key] for trial in trials]


def _hits(solution: Trajectory | None, planner: Engine) -> tuple[bool, ...]:
    if solution is None:
        return ()
    view = view_of(solution, planner)
    return tuple(next_plan(view, solution, step.position).tool == step.tool for step in solution.decisions)


def _configuration(workshop: Workshop, planner: ModelFile, partner: ModelFile | str) -> str:
    """As in a benchmark, results are reused only if models, settings, code and machine are unchanged."""
    model = ServedModel.at(partner, workshop.home, None) if isinstance(partner, str) else partner
    strategy = planner_strategy(planner, workshop.home)
    return Configuration.of(ModelFacts.of(model, workshop.home), strategy, None, workshop.settings).key


def _waiting(trials: Sequence[Trial], records: Sequence[TrialResult | StepHits]) -> list[Trial]:
    done = {record.key for record in records}
    return [trial for trial in trials if trial.key not in done]


def _counted(workshop: Workshop, trials: Sequence[Trial], label: str) -> Iterator[Trial]:
    with workshop.progress.task(label) as update:
        for done, trial in enumerate(trials, 1):
            yield trial
            update(done / len(trials))
