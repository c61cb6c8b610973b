"""Scenarios in their tool variants."""

from collections.abc import Sequence
from os import PathLike

from botplan.sandbox.interface import Case, Split


def load_cases(
    paths: Sequence[str | PathLike[str]] | None = None, split: Split | None = None
) -> list[Case]:
    """The cases of the given scenario files and folders, or else the packaged ones, in a fixed order."""
    raise NotImplementedError
