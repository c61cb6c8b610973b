"""RestBench's specs and queries (Song et al. 2023), as the RestGPT repository has them."""

import json
import random
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from botplan.core.errors import BotplanError
from botplan.core.files import read_text
from botplan.tools.openapi.loading import Endpoint, read_endpoints
from botplan.tools.openapi.naming import singular
from botplan.tools.openapi.operations import PLACEHOLDER
from botplan.tools.openapi.spec import Spec

TEST_QUERIES = 30
_SOURCE = "Give the folder of a clone of github.com/Yifan-Song793/RestGPT."


@dataclass(frozen=True)
class Query:
    id: str
    text: str
    gold: tuple[str, ...]  # such as "GET /search/movie"
    split: str


@dataclass(frozen=True)
class Dataset:
    endpoints: dict[str, Endpoint]  # by method and path
    queries: list[Query]


def read_dataset(folder: Path, api: str) -> Dataset:
    spec = Spec(_find(folder, f"{api}_oas.json", f"specs/{api}_oas.json"))
    endpoints = {endpoint.operation.label: endpoint for endpoint in read_endpoints(spec)}
    path = _find(folder, f"{api}_queries.json", f"datasets/{api}.json")
    rows = _rows(path)
    test = set(random.Random(0).sample(range(len(rows)), min(TEST_QUERIES, len(rows))))
    by_shape = {_shape(label): label for label in endpoints}
    queries = []
    for index, row in enumerate(rows):
        steps = [" ".join(step.split()) for step in row["solution"]]
        gold = [step if step in endpoints else by_shape.get(_shape(step)) for step in steps]
        if None in gold:
            unknown = steps[gold.index(None)]
            raise BotplanError(f"{path}: query {index} needs {unknown!r}, which {spec.label} does not have.")
        split = "test" if index in test else "dev"
        queries.append(Query(f"{api}-{index:03}", row["query"].strip(), tuple(filter(None, gold)), split))
    return Dataset(endpoints, queries)


def progress(gold: Sequence[str], answered: Sequence[str | None]) -> list[int]:
    """Where the gold steps come among the calls, as far as they do so in order."""
    positions: list[int] = []
    for position, label in enumerate(answered):
        if len(positions) < len(gold) and label == gold[len(positions)]:
            positions.append(position)
    return positions


def _shape(step: str) -> tuple[str, ...]:
    """A few gold steps misname a placeholder, or lack a plural's ending."""
    return tuple(map(singular, PLACEHOLDER.sub("{}", step).split("/")))


def _find(folder: Path, *names: str) -> Path:
    for name in names:
        if (folder / name).is_file():
            return folder / name
    raise BotplanError(f"{folder} holds no {' or '.join(names)}. {_SOURCE}")


def _rows(path: Path) -> list[Any]:
    try:
        rows = json.loads(read_text(path))
    except (ValueError, RecursionError) as error:
        raise BotplanError(f"{path} is not valid JSON: {error}. {_SOURCE}") from None
    if not isinstance(rows, list) or not all(map(_is_query, rows)):
        raise BotplanError(f'{path} must list objects with a "query" and a "solution". {_SOURCE}')
    return rows


def _is_query(row: Any) -> bool:
    match row:
        case {"query": str(text), "solution": [_, *_] as steps}:
            return bool(text.strip()) and all(isinstance(step, str) for step in steps)
    return False
