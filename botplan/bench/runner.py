"""Running each model with each strategy over one sample of a suite, from wherever an earlier run stopped."""

import shutil
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from botplan.bench.configuration import ENGINE_SETTINGS, Configuration, ModelFacts
from botplan.bench.models import Model, ServedModel, location
from botplan.bench.progress import Progress
from botplan.bench.results import Mark, ResultsFolder, Selection
from botplan.bench.sampling import in_running_order, sample
from botplan.bench.strategies import FLOORS
from botplan.bench.suite import Item, Strategy, Suite, digest
from botplan.bench.worker import StartError, WorkerJob, work_through
from botplan.core.errors import BotplanError
from botplan.core.files import write_atomically
from botplan.core.home import Home
from botplan.core.settings import Settings
from botplan.core.text import to_json

MAX_ERRORS_IN_A_ROW = 5


@dataclass(frozen=True, kw_only=True)
class Benchmark:
    suite: Suite
    models: Sequence[Model]
    strategies: Sequence[Strategy]
    folder: ResultsFolder
    home: Home
    settings: Settings
    user_model: Model | None = None
    workers: int = 1

    def run(self, selection: Selection) -> bool:
        """Whether every case now has a score in every configuration."""
        pairs = [(model, strategy) for model in self.models for strategy in self.strategies]
        distinct = {self._configuration(*pair).key: pair for pair in pairs}.values()
        progress = Progress(
            sum(len(self._unscored(self._configuration(*p), selection.items)) for p in distinct)
        )
        user = location(self.user_model) if self.user_model else None
        all_scored = True
        self.folder.select(selection)
        for model, strategy in distinct:
            # Described afresh: hours may have passed, and its process loads the files as they are now.
            configuration = self._configuration(model, strategy)
            self.folder.register(configuration)
            job = WorkerJob(self.suite, selection.items, strategy, location(model), user, self.home)
            with self.folder.claim(configuration), self._empty_home(configuration, model) as home:
                all_scored &= self._run_configuration(configuration, replace(job, home=home), progress)
        return all_scored

    def _configuration(self, model: Model, strategy: Strategy) -> Configuration:
        user = ModelFacts.of(self.user_model, self.home) if self.user_model else None
        size = (model.settings if isinstance(model, ServedModel) else self.settings).context_size
        settings = replace(self.settings, context_size=size)
        return Configuration.of(ModelFacts.of(model, self.home), strategy, user, settings)

    def _unscored(self, configuration: Configuration, items: Sequence[Item]) -> list[Item]:
        """Cases that met an error before come last, so that they cannot block the others again."""
        records = self.folder.records(configuration, items)
        unscored = [item for item in items if item.id not in records or not records[item.id].outcome]
        return sorted(in_running_order(unscored), key=lambda item: item.id in records)

    def _run_configuration(self, configuration: Configuration, job: WorkerJob, progress: Progress) -> bool:
        waiting = self._unscored(configuration, job.items)
        progress.start(configuration.label, len(job.items) - len(waiting), len(job.items))
        all_scored, errors_in_a_row = True, 0
        try:
            while waiting:
                with closing(work_through(replace(job, items=tuple(waiting)), self.workers)) as results:
                    for item, record in results:
                        self.folder.save(configuration, item, record)
                        progress.advance(item, record)
                        waiting.remove(item)
                        all_scored &= not record.error
                        errors_in_a_row = errors_in_a_row + 1 if record.error else 0
                        if waiting and errors_in_a_row == MAX_ERRORS_IN_A_ROW:
                            progress.give_up(f"{errors_in_a_row} cases in a row met an error.")
                            return False
        except StartError as error:
            progress.give_up(str(error))
            return False
        return all_scored

    @contextmanager
    def _empty_home(self, configuration: Configuration, model: Model) -> Iterator[Home]:
        """With these settings and no prompt cache, so that no configuration is timed with a head start."""
        root = self.home.cache / "bench" / digest(self.folder.path.resolve(), configuration.key)
        shutil.rmtree(root, ignore_errors=True)
        lines = _assignments({name: getattr(self.settings, name) for name in (*ENGINE_SETTINGS, "offline")})
        for served in (model, self.user_model):
            if isinstance(served, ServedModel):
                lines += ["[[remote]]\n", *_assignments(asdict(served.settings))]
        write_atomically(Path(root, "botplan.toml"), "".join(lines))
        try:
            yield Home(root)
        finally:
            shutil.rmtree(root, ignore_errors=True)


def _assignments(values: Mapping[str, object]) -> list[str]:
    return [f"{name} = {to_json(value)}\n" for name, value in values.items()]


def select_cases(suite: Suite, limit: int | None, seed: int) -> Selection:
    started = time.perf_counter()
    everything = suite.items()
    if not everything:
        raise BotplanError(
            "No case matches these options. Name more categories or variants, or another split."
        )
    items = sample(everything, limit, seed)
    floors = {}
    for name, player in FLOORS.items():
        outcomes = (suite.play(item, player) for item in items)
        floors[name] = [Mark(outcome.passed, outcome.similarity) for outcome in outcomes]
    description = f"{len(items):,} of {len(everything):,} cases ({suite.scope}), seed {seed}"
    return Selection(
        suite.name, suite.stateful, description, tuple(items), floors, time.perf_counter() - started
    )
