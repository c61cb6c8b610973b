"""The results folder. It gathers any number of runs, a file for each case.

selection.json                  the cases last asked for, which are the ones that the report covers
runs/KEY/configuration.json
runs/KEY/FINGERPRINT.json       one case's result
"""

import json
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from pydantic import TypeAdapter

from botplan.bench.configuration import Configuration
from botplan.bench.suite import Item
from botplan.core.errors import BotplanError
from botplan.core.files import write_atomically
from botplan.core.locks import lock_or_refuse
from botplan.core.text import to_json
from botplan.sandbox.interface import Outcome

FORMAT_VERSION = 1
REPORT_FILES = ("report.html", "results.json", "summary.csv", "cases.csv")

T = TypeVar("T")


@dataclass(frozen=True)
class Mark:
    passed: bool
    similarity: float


@dataclass(frozen=True)
class Selection:
    suite: str
    stateful: bool
    description: str
    items: tuple[Item, ...]
    floors: dict[str, list[Mark]]  # for each agent that needs no model, a mark per item
    seconds: float  # spent on choosing the cases and playing the floors


@dataclass(frozen=True)
class CaseRecord:
    """A case's outcome or, if the fault was not the model's, the error that kept it from having one."""

    outcome: Outcome | None = None
    error: str = ""
    seconds: float = 0.0  # inside the strategy
    harness_seconds: float = 0.0
    peak_memory: int = 0  # bytes, of the process so far
    workers: int = 1  # how many cases ran side by side, sharing the server's time


@dataclass(frozen=True)
class Run:
    configuration: Configuration
    records: dict[str, CaseRecord]  # by case id


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._selection = path / "selection.json"

    def selection(self) -> Selection:
        selection = _read(self._selection, Selection)
        if selection is None:
            raise BotplanError(
                f"{self.path} holds no readable benchmark results. "
                "Name the --output folder of a `botplan bench` run, or repeat that run."
            )
        return selection

    def require_suite(self, suite: str) -> None:
        """Refuse a folder in which the reports would replace something else."""
        earlier = _read(self._selection, Selection)
        if earlier and earlier.suite != suite:
            raise BotplanError(f"{self.path} holds {earlier.suite} results. Give {suite} another --output.")
        if earlier or (self.path / "runs").is_dir():
            return
        for path in (self.path / name for name in (self._selection.name, *REPORT_FILES)):
            if path.exists():
                raise BotplanError(f"{path} is not botplan's, and would be replaced. Give another --output.")

    def select(self, selection: Selection) -> None:
        _write(self._selection, selection)

    def register(self, configuration: Configuration) -> None:
        _write(self._folder(configuration) / "configuration.json", configuration)

    def claim(self, configuration: Configuration) -> AbstractContextManager[object]:
        return lock_or_refuse(
            self._folder(configuration) / "lock", f"running {configuration.label} in {self.path}"
        )

    def save(self, configuration: Configuration, item: Item, record: CaseRecord) -> None:
        _write(self._folder(configuration) / f"{item.fingerprint}.json", record)

    def records(self, configuration: Configuration, items: Sequence[Item]) -> dict[str, CaseRecord]:
        folder = self._folder(configuration)
        found = {item.id: _read(folder / f"{item.fingerprint}.json", CaseRecord) for item in items}
        return {case: record for case, record in found.items() if record}

    def runs(self, items: Sequence[Item]) -> list[Run]:
        """Every configuration that has tried any of these cases."""
        found = (_read(path, Configuration) for path in sorted(self.path.glob("runs/*/configuration.json")))
        runs = [
            Run(configuration, self.records(configuration, items)) for configuration in found if configuration
        ]
        return [run for run in runs if run.records]

    def _folder(self, configuration: Configuration) -> Path:
        return self.path / "runs" / configuration.key


def _write(path: Path, value: Selection | Configuration | CaseRecord) -> None:
    write_atomically(path, to_json({"version": FORMAT_VERSION, "data": asdict(value)}))


def _read(path: Path, kind: type[T]) -> T | None:
    """None for a file that is missing or damaged: running again makes it anew."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["version"] > FORMAT_VERSION:
            raise BotplanError(f"{path} was written by a newer botplan. Upgrade botplan to read it.")
        value: T = _adapter(kind).validate_python(stored["data"])  # type: ignore[arg-type]
    except (FileNotFoundError, ValueError, LookupError, TypeError, RecursionError):
        return None
    except OSError as error:
        raise BotplanError(f"Cannot read {path}: {error.strerror}.") from error
    return value


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)
