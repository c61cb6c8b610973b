"""The six stages in order. Each runs only if what it is made from has changed since it last did."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from botplan.bench.sandbox_suite import SandboxSuite
from botplan.bench.suite import digest
from botplan.core.errors import BotplanError, ModelError
from botplan.core.extras import import_extra
from botplan.core.locks import lock_or_refuse
from botplan.models.address import Address, is_address
from botplan.models.info import read_info
from botplan.models.progress import format_size
from botplan.models.resolve import find_model
from botplan.models.store import RECIPE
from botplan.models.tuned import PROMPT_VERSION
from botplan.tuning.evaluating import case_trials, exercise_trials, foresee_steps, play_trials
from botplan.tuning.exporting import PACKS, TEST, TRAIN, export
from botplan.tuning.lora import PACKAGES
from botplan.tuning.packaging import package
from botplan.tuning.rating import HELD_OUT, KEPT, rate
from botplan.tuning.recipe import write_recipe
from botplan.tuning.records import Journal, content_digest, read_records, write_records
from botplan.tuning.report import Report, gain_of, row_of
from botplan.tuning.simulating import SIMULATED, own_cases, simulate, simulation_key
from botplan.tuning.training import ADAPTER, process_rank, train, training_key
from botplan.tuning.trajectory import Trajectory
from botplan.tuning.workshop import Workshop, parse_base

REPORT = "report.jsonl"
_ADAPTER_FILE = f"{ADAPTER}/adapter_model.safetensors"


@dataclass(frozen=True)
class _Stage:
    run: Callable[[Workshop], str]
    key: Callable[[Workshop], str]  # of all that it is made from
    files: tuple[str, ...] = ()


@dataclass(frozen=True)
class _Done:
    stage: str
    key: str
    summary: str


def _package(workshop: Workshop) -> str:
    package(
        workshop.weights(),
        workshop.folder / ADAPTER,
        workshop.tuned,
        workshop.quantization,
        workshop.progress,
    )
    tuned = workshop.tuned
    return f"{tuned.path} ({format_size(tuned.size)}). Use it as: botplan --planner {workshop.name}"


def _evaluate(workshop: Workshop) -> str:
    recipe = workshop.recipe
    if cases := own_cases(recipe, "test"):
        suite = SandboxSuite(tuple(map(Path, recipe.scenarios)), "test")
        trials, kind = case_trials(suite, cases, recipe.cases, recipe.seed), "Your test scenarios"
    else:
        held_out = read_records(workshop.folder / HELD_OUT, Trajectory)
        trials, kind = (
            exercise_trials(held_out, recipe.cases, recipe.seed),
            "Simulated requests of held-out families",
        )
    if not trials:
        (workshop.folder / REPORT).unlink(missing_ok=True)
        return "Not evaluated, since no family could be held out. Raise --requests, or add test scenarios."
    base = workshop.base()
    partner = workshop.resolve(recipe.partner) if recipe.partner else base
    played = {planner: play_trials(workshop, trials, planner, partner) for planner in (base, workshop.tuned)}
    before, after = (
        row_of(planner.name, trials, results, foresee_steps(workshop, trials, planner))
        for planner, results in played.items()
    )
    gain = gain_of(trials, played[workshop.tuned], played[base])
    report = Report(
        f"{kind} (cases: {len(trials)})", getattr(partner, "name", recipe.partner), before, after, gain
    )
    write_records(workshop.folder / REPORT, [report])
    return str(report)


def _made_from(workshop: Workshop, files: Sequence[str], *options: object) -> str:
    return digest([content_digest(workshop.folder / name) for name in files], options)


STAGES = {
    "simulate": _Stage(simulate, lambda s: digest(simulation_key(s.recipe), s.recipe.requests), (SIMULATED,)),
    "rate": _Stage(
        rate,
        lambda s: _made_from(s, [SIMULATED], s.recipe.judge or s.recipe.teacher, s.recipe.seed),
        (KEPT, HELD_OUT),
    ),
    "export": _Stage(
        export,
        lambda s: _made_from(s, [KEPT, HELD_OUT], s.recipe.model, PROMPT_VERSION),
        (TRAIN, TEST, PACKS),
    ),
    "train": _Stage(train, training_key, (_ADAPTER_FILE,)),
    "package": _Stage(_package, lambda s: _made_from(s, [_ADAPTER_FILE], s.recipe.model, PROMPT_VERSION)),
    "evaluate": _Stage(_evaluate, lambda _: ""),  # it keeps each case's result itself
}


def run_stages(workshop: Workshop, names: Sequence[str] = tuple(STAGES)) -> Iterator[tuple[str, str]]:
    """Yield each stage's name and summary as it ends."""
    rank, processes = process_rank()
    if processes > 1 and list(names) != ["train"]:
        raise BotplanError("Only training runs in several processes. Add --stage train.")
    _check(workshop, names)
    if rank:
        train(workshop)
        return
    with _claimed(workshop):
        write_recipe(workshop.folder / RECIPE, workshop.recipe)
        journal = Journal(workshop.folder / "work" / "stages.jsonl", _Done)
        for number, (name, stage) in enumerate(STAGES.items(), 1):
            if set(names).isdisjoint(list(STAGES)[number - 1 :]):
                return
            key = stage.key(workshop)
            last = next((done for done in reversed(journal.records) if done.stage == name), None)
            is_done = last and key and last.key == key and _is_there(workshop, name)
            if name not in names:
                if not is_done:
                    raise BotplanError(
                        f"The stage {name} has to run first: botplan tune {workshop.name} --stage {name}"
                    )
            elif last and is_done and processes == 1:
                workshop.progress.note(f"[{number}/{len(STAGES)}] {name}: done before")
                yield name, last.summary
            else:
                if name == "simulate" and "train" in names:  # a model that cannot be tuned should show first
                    workshop.weights()
                    workshop.base()
                workshop.progress.note(f"[{number}/{len(STAGES)}] {name}")
                journal.add(_Done(name, "", ""))  # from here on its files may be of either run
                yield name, journal.add(_Done(name, key, stage.run(workshop))).summary


def _is_there(workshop: Workshop, name: str) -> bool:
    if name == "package":
        try:
            read_info(workshop.tuned.path)
        except ModelError:
            return False
    return all((workshop.folder / file).exists() for file in STAGES[name].files)


def _check(workshop: Workshop, names: Sequence[str]) -> None:
    """Whatever can be known to fail must do so now, rather than after hours."""
    recipe = workshop.recipe
    parse_base(recipe.model)
    for spec in filter(None, (recipe.teacher, recipe.judge, recipe.partner)):
        if is_address(spec):
            Address.parse(spec)
        else:
            find_model(spec, workshop.home)
    if not (own_cases(recipe, "dev") or recipe.tools):
        raise BotplanError("There is nothing to teach. Give --tools PATH, or --scenarios with a dev split.")
    for module in PACKAGES if {"train", "package"} & {*names} else ():
        if find_spec(module) is None:
            import_extra(module, "tune", "Tuning")


@contextmanager
def _claimed(workshop: Workshop) -> Iterator[None]:
    try:
        lock = lock_or_refuse(workshop.folder / "work" / "lock", f"tuning {workshop.name}")
    except OSError as error:
        raise BotplanError(f"Cannot write in {workshop.folder}: {error.strerror}.") from error
    with lock:
        for scratch in workshop.folder.glob("cache-*"):  # left by a process that was killed
            shutil.rmtree(scratch, ignore_errors=True)
        yield
