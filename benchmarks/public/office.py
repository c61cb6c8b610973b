"""WorkBench's databases, and the tools over them.

A search returns every row that matches, where the original's stop at five.
"""

import csv
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from functools import cache, partial
from pathlib import Path
from typing import Any

from botplan import Tool, ToolError
from public.conversation import Schema, day, parameters, text

NOW = datetime(2023, 11, 30)
FIND_ADDRESS = "find_email_address"
Row = dict[str, str]


@dataclass(frozen=True)
class Table:
    file: str
    noun: str
    title: str
    person: str
    dated: str
    choices: Mapping[str, tuple[str, ...]]

    @property
    def has_filters(self) -> bool:
        """Otherwise one query looks in the title and the person alike."""
        return bool(self.choices)

    @property
    def key(self) -> str:
        return f"{self.noun}_id"

    @property
    def search(self) -> str:
        return f"search_{self.noun}s"


TABLES = {
    "calendar": Table("calendar_events.csv", "event", "event_name", "participant_email", "event_start", {}),
    "email": Table("emails.csv", "email", "subject", "sender/recipient", "sent_datetime", {}),
    "project_management": Table(
        "project_tasks.csv",
        "task",
        "task_name",
        "assigned_to_email",
        "due_date",
        {
            "list_name": ("Backlog", "In Progress", "In Review", "Completed"),
            "board": ("Back end", "Front end", "Design"),
        },
    ),
    "customer_relationship_manager": Table(
        "customer_relationship_manager_data.csv",
        "customer",
        "customer_name",
        "assigned_to_email",
        "last_contact_date",
        {
            "status": ("Lead", "Qualified", "Proposal", "Won", "Lost"),
            "product_interest": ("Software", "Hardware", "Services", "Consulting", "Training"),
        },
    ),
}


@cache
def _read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


class Office:
    """One domain's database in its starting state, and the staff list."""

    def __init__(self, folder: Path, domain: str) -> None:
        self.table = TABLES[domain]
        self.rows = {row[self.table.key]: dict(row) for row in _read(folder / self.table.file)}
        self.staff = (folder / "email_addresses.csv").read_text(encoding="utf-8").split()
        self._columns = list(next(iter(self.rows.values())))
        self._original = set(self.rows)

    def state(self) -> list[tuple[str, ...]]:
        """What a task is judged by. Letter case counts only among fixed choices, and new ids not at all."""
        return sorted(
            tuple(
                value if column in self.table.choices else value.lower()
                for column, value in row.items()
                if column != self.table.key or value in self._original
            )
            for row in self.rows.values()
        )

    def tools(self) -> list[Tool]:
        table = self.table
        title = table.title.replace("_", " ")
        by_column = {
            table.title: text(f"The {title}"),
            "assigned_to": text("The name or email address of the colleague"),
            **{column: text(f"The {column}", enum=list(values)) for column, values in table.choices.items()},
        }
        by_words = {"query": text(f"Words of the {title}, or a colleague's name")}
        filters = {
            **(by_column if table.has_filters else by_words),
            "date_from": day(f"The earliest {table.dated}"),
            "date_to": day(f"The latest {table.dated}"),
        }
        name = parameters({"name": text("The colleague's name")})
        read = partial(Tool.from_schema, effects="read", confirm=False)
        return [
            read(table.search, f"Search the {table.noun}s.", parameters({}, filters), self.search),
            *self._writes(),
            read(FIND_ADDRESS, "Find a colleague's email address by name.", name, self._find_address),
        ]

    def _writes(self) -> list[Tool]:
        noun, choices = self.table.noun, self.table.choices
        key = {self.table.key: text(f"The {noun}'s id")}
        address = text("A colleague's email address")
        change = {"field": text("The field", enum=self._columns[1:]), "new_value": text("Its new value")}
        delete = _write(f"delete_{noun}", f"Delete one {noun}.", key, self._delete)
        if noun == "email":
            letter = {"recipient": address, "subject": text("The subject"), "body": text("The text")}
            return [
                delete,
                _write("send_email", "Send a new email.", letter, self._compose),
                _write("forward_email", "Forward an email.", {**key, "recipient": address}, self._forward),
                _write("reply_email", "Reply to an email.", {**key, "body": text("The reply")}, self._reply),
            ]
        update = _write(f"update_{noun}", f"Change a field of one {noun}.", {**key, **change}, self._update)
        if noun == "customer":
            known = {self.table.title: text("The customer's name"), self.table.person: address}
            known["status"] = text("The status", enum=list(choices["status"]))
            others = {column: text(f"The {column}") for column in self._columns[1:] if column not in known}
            schema = parameters(known, others)
            add = Tool.from_schema("add_customer", "Add one customer.", schema, self._create, confirm=False)
            return [add, delete, update]
        fields = {self.table.title: text(f"The {noun}'s name"), self.table.person: address}
        if noun == "task":
            fields |= {column: text(f"The {column}", enum=list(values)) for column, values in choices.items()}
            fields["due_date"] = day("The day it is due")
        else:
            fields["event_start"] = text("The start, as YYYY-MM-DD HH:MM:SS")
            fields["duration"] = {"type": "integer", "description": "The length in minutes"}
        create = _write(f"create_{noun}", f"Create one {noun}.", fields, self._create)
        return [create, delete, update]

    def search(
        self, query: str = "", assigned_to: str = "", date_from: str = "", date_to: str = "9999", **cells: str
    ) -> list[Row]:
        table = self.table
        title = cells.pop(table.title, "").lower()
        found = [
            dict(row)
            for row in self.rows.values()
            if title in row[table.title].lower()
            and _is_named(f"{row[table.title]} {row[table.person]}".lower(), query)
            and _is_named(row[table.person], assigned_to)
            and date_from <= row[table.dated][:10] <= date_to
            and all(row[column] == value for column, value in cells.items())
        ]
        return sorted(found, key=lambda row: row[table.dated])

    def _find_address(self, name: str) -> list[str]:
        return [address for address in self.staff if _is_named(address, name)]

    def _row(self, arguments: Mapping[str, str]) -> Row:
        if (key := arguments[self.table.key]) not in self.rows:
            raise ToolError(f"There is no {self.table.noun} with the id {key}.")
        return self.rows[key]

    def _create(self, **fields: Any) -> Row:
        key = f"{int(max(self._original | self.rows.keys())) + 1:08}"
        fields[self.table.key] = key
        self.rows[key] = {column: str(fields.get(column, "")) for column in self._columns}
        return {self.table.key: key}

    def _delete(self, **key: str) -> str:
        del self.rows[self._row(key)[self.table.key]]
        return "deleted"

    def _update(self, field: str, new_value: str, **key: str) -> str:
        if new_value not in self.table.choices.get(field, [new_value]):
            raise ToolError(f"The {field} must be one of: {', '.join(self.table.choices[field])}.")
        self._row(key)[field] = new_value
        return "updated"

    def _forward(self, recipient: str, **key: str) -> str:
        email = self._row(key)
        return self._send({**email, self.table.person: recipient, "subject": f"FW: {email['subject']}"})

    def _compose(self, recipient: str, subject: str, body: str) -> str:
        return self._send({self.table.person: recipient, "subject": subject, "body": body})

    def _reply(self, body: str, **key: str) -> str:
        return self._send({**self._row(key), "body": body})

    def _send(self, email: Row) -> str:
        self._create(**{**email, "inbox/outbox": "outbox", "sent_datetime": str(NOW)})
        return "sent"


def _write(name: str, description: str, fields: Mapping[str, Schema], function: Callable[..., Any]) -> Tool:
    return Tool.from_schema(name, description, parameters(fields), function, confirm=False)


def _is_named(address: str, name: str) -> bool:
    return all(word in address for word in name.lower().split())
