"""Scenarios in their tool variants."""

from collections.abc import Iterable, Sequence
from functools import cache
from os import PathLike
from pathlib import Path

from botplan.core.errors import BotplanError
from botplan.sandbox.interface import Split
from botplan.sandbox.reading.scenarios import read_scenarios
from botplan.sandbox.scenario import Case, Scenario

PACKAGED = Path(__file__).parent / "scenarios"
_Location = str | PathLike[str]


def load_cases(
    paths: _Location | Sequence[_Location] | None = None, split: Split | None = None
) -> list[Case]:
    """The cases of the given scenario files and folders, or else the packaged ones, in a fixed order."""
    if split not in (None, "dev", "test"):
        raise BotplanError(f"The split must be 'dev' or 'test', not {split!r}.")
    if isinstance(paths, str | PathLike):
        paths = [paths]
    scenarios = _read_all(Path(path).expanduser() for path in paths) if paths else _packaged()
    return [
        Case(f"{one.name}/{variant}", one.name, one.family, one.split, one.categories, variant, one)
        for one in scenarios
        if split in (None, one.split)
        for variant in one.variants
    ]


@cache
def _packaged() -> list[Scenario]:
    return _read_all([PACKAGED])


def _read_all(locations: Iterable[Path]) -> list[Scenario]:
    files = {file.resolve(): file for location in locations for file in _files(location)}
    scenarios = [scenario for file in files.values() for scenario in read_scenarios(file)]
    by_name: dict[str, Scenario] = {}
    by_family: dict[str, Scenario] = {}
    for one in scenarios:
        if (first := by_name.setdefault(one.name, one)) is not one:
            raise BotplanError(f"{one.origin}: the name {one.name!r} is taken by {first.origin}. Rename one.")
        if (first := by_family.setdefault(one.family, one)).split != one.split:
            raise BotplanError(
                f"{one.origin}: the family {one.family!r} is in the {first.split} split at {first.origin}. "
                "Keep a family in one split."
            )
    return scenarios


def _files(location: Path) -> list[Path]:
    if not location.is_dir():
        return [location]
    files = [
        file
        for file in sorted(location.rglob("*"))
        if file.suffix.lower() in (".yaml", ".yml")
        and not any(part.startswith(".") for part in file.relative_to(location).parts)
    ]
    if not files:
        raise BotplanError(f"{location} holds no scenario files. They end in .yaml or .yml.")
    return files
