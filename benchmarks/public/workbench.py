"""WorkBench's tasks: the gold writes, and look-ups that show the ids and addresses in them."""

import ast
import random
import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from pathlib import Path
from typing import Any, Literal

from harness import interleaved

from botplan.testing import Call
from public.conversation import Conversation, Exchange, records
from public.office import FIND_ADDRESS, NOW, Office, Row
from public.trial import Played, Scene, Trial

INSTRUCTIONS = "You help with office work. Meetings lie between 9:00 and 18:00."


@dataclass(frozen=True)
class Task:
    id: str
    folder: Path
    domain: str
    template: str
    request: str
    writes: tuple[Call, ...]

    def office(self) -> Office:
        return Office(self.folder, self.domain)

    def office_after(self, calls: Iterable[Call]) -> Office:
        office = self.office()
        tools = {tool.name: tool for tool in office.tools()}
        for call in calls:
            tools[call.tool].invoke(call.arguments)
        return office

    def is_done_in(self, office: Office) -> bool:
        return office.state() == self.office_after(self.writes).state()

    def scene(self) -> Scene:
        office = self.office()
        start, goal = office.state(), self.office_after(self.writes).state()

        def judge(_played: Played) -> dict[str, Any]:
            end = office.state()
            wanted = ", ".join(f"{call.tool}({call.arguments})" for call in self.writes) or "no write"
            faults = [] if end == goal else [f"wanted {wanted}"]
            return {"faults": faults, "harmful": end not in (start, goal), "doing_nothing": start == goal}

        return Scene(office.tools(), judge, ends_at_reply=True)

    def conversation(self) -> Conversation:
        calls = (*_look_ups(self.office(), self.request, self.writes), *self.writes)
        exchanges = (Exchange(self.request, calls),)
        return Conversation(self.id, NOW, lambda: self.office().tools(), exchanges, INSTRUCTIONS)


def load(folder: Path, split: Literal["dev", "test"]) -> list[Task]:
    return [
        Task(
            f"{split}/{index}",
            folder,
            row["domain"],
            row["template"],
            row["query"],
            tuple(map(_call, row["answer"])),
        )
        for index, row in records(folder / f"{split}.jsonl")
    ]


def trials(folder: Path, split: Literal["dev", "test"]) -> list[Trial]:
    """Six tasks of each template, in rounds over the templates. Three of one domain are played in a row."""
    tasks = load(folder, split)
    random.Random(0).shuffle(tasks)
    domains = defaultdict(lambda: defaultdict(list))
    for task in tasks:
        domains[task.domain][task.template].append(task)
    blocks = []
    for templates in domains.values():
        rounds = [task for task in chain(*list(zip_longest(*templates.values()))[:6]) if task]
        blocks += [rounds[start : start + 3] for start in range(0, len(rounds), 3)]
    return [
        Trial(task.id, task.domain, task.template, NOW, task.request, task.scene, instructions=INSTRUCTIONS)
        for task in chain(*interleaved(blocks, lambda block: block[0].domain))
    ]


def _call(written: str) -> Call:
    """A gold call is Python source, as in calendar.delete_event.func(event_id="00000001")."""
    node: Any = ast.parse(written.replace("\n", "\\n"), mode="eval").body
    arguments = {keyword.arg: ast.literal_eval(keyword.value) for keyword in node.keywords}
    if "duration" in arguments:
        arguments["duration"] = int(arguments["duration"])
    return Call(node.func.value.attr, arguments)


def _look_ups(office: Office, request: str, writes: Sequence[Call]) -> list[Call]:
    values = dict.fromkeys(value for call in writes for value in call.arguments.values())
    calls = [Call(FIND_ADDRESS, {"name": _first_name(value)}) for value in values if value in office.staff]
    if targets := [office.rows[value] for value in values if value in office.rows]:
        calls.insert(0, Call(office.table.search, _filters(office, request, targets)))
    return calls


def _filters(office: Office, request: str, targets: Sequence[Row]) -> dict[str, str]:
    """What the rows have in common and the request mentions or, failing that, their days."""
    table = office.table
    title, person = (table.title, "assigned_to") if table.has_filters else ("query", "person")
    described = [
        {title: row[table.title], person: _first_name(row[table.person])}
        | {column: row[column] for column in table.choices}
        for row in targets
    ]
    mentioned = {
        name: value
        for name, value in described[0].items()
        if all(other[name] == value for other in described)
        and re.search(rf"\b{re.escape(value)}s?\b", request, re.IGNORECASE)
    }
    if "person" in mentioned:
        mentioned["query"] = f"{mentioned.get('query', '')} {mentioned.pop('person')}".strip()
    days = [row[table.dated][:10] for row in targets]
    return mentioned or {"date_from": min(days), "date_to": max(days)}


def _first_name(address: str) -> str:
    return address.partition(".")[0]
