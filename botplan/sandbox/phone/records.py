"""Contacts, text messages and reminders."""

from collections.abc import Iterable
from datetime import time
from itertools import islice
from operator import itemgetter
from typing import Literal

from botplan.core.errors import ToolError
from botplan.sandbox.phone.settings import require
from botplan.sandbox.phone.values import (
    TIME_FORMAT,
    best_matches,
    filled,
    format_time,
    parse_phone,
    parse_point,
    parse_time,
)
from botplan.sandbox.toolkit import ToolGroup
from botplan.sandbox.world import Row, World

contacts = ToolGroup("contacts")
messages = ToolGroup("messages")
reminders = ToolGroup("reminders")

MAX_HITS = 5
OWNER = "self"


def _shown(rows: Iterable[Row]) -> list[Row]:
    return [{key: value for key, value in row.items() if value is not None} for row in islice(rows, MAX_HITS)]


def _within(rows: Iterable[Row], column: str, start: str | None, end: str | None) -> list[Row]:
    first = format_time(parse_time(start)) if start else "0"
    last = format_time(parse_time(end, time.max)) if end else "9"
    return [row for row in rows if first <= row[column] <= last]


def _owner_ids(world: World) -> set[str]:
    return {row["id"] for row in world.tables["contacts"] if (row["relationship"] or "").lower() == OWNER}


def _refuse_second_owner(world: World, relationship: str | None, contact_id: str | None = None) -> None:
    if (relationship or "").lower() == OWNER and _owner_ids(world) - {contact_id}:
        raise ToolError("Another contact is already the phone's owner.")


@contacts.reads(
    "Search contacts by name, number or relationship.",
    name="all or part of a name",
    phone="phone number",
    relationship="such as cousin; self is the user",
)
def find_contacts(
    world: World, name: str | None = None, phone: str | None = None, relationship: str | None = None
) -> list[Row]:
    if not (name or phone or relationship):
        raise ToolError("Give a name, a phone number or a relationship.")
    rows = list(world.tables["contacts"])
    if phone:
        number = parse_phone(phone)
        rows = [row for row in rows if row["phone"] == number]
    if name:
        rows = best_matches(name, rows, itemgetter("name"), every_word=True)
    if relationship:
        rows = best_matches(relationship, rows, lambda row: row["relationship"] or "", every_word=True)
    return _shown(rows)


@contacts.writes("Save a new contact.", name="full name", phone="phone number", relationship="such as cousin")
def create_contact(world: World, name: str, phone: str, relationship: str | None = None) -> Row:
    _refuse_second_owner(world, relationship)
    values = {"name": filled(name, "name"), "phone": parse_phone(phone), "relationship": relationship or None}
    return {"created": world.add("contacts", **values)}


@contacts.writes(
    "Change a saved contact.",
    contact_id="id from a contact search",
    name="new name",
    phone="new phone number",
    relationship="new relationship",
)
def edit_contact(
    world: World,
    contact_id: str,
    name: str | None = None,
    phone: str | None = None,
    relationship: str | None = None,
) -> Row:
    _refuse_second_owner(world, relationship, contact_id)
    number = parse_phone(phone) if phone else None
    world.edit("contacts", contact_id, name=name or None, phone=number, relationship=relationship or None)
    return {"changed": contact_id}


@contacts.writes("Delete a contact.", contact_id="id from a contact search")
def delete_contact(world: World, contact_id: str) -> Row:
    world.remove("contacts", contact_id)
    return {"deleted": contact_id}


@messages.reads(
    "Search text messages, newest first.",
    words="words in the message",
    phone="the other person's phone number",
    direction="received or sent by the user",
    since="first day, YYYY-MM-DD",
    until="last day, YYYY-MM-DD",
)
def find_texts(
    world: World,
    words: str | None = None,
    phone: str | None = None,
    direction: Literal["received", "sent"] | None = None,
    since: str | None = None,
    until: str | None = None,
) -> list[Row]:
    number = parse_phone(phone) if phone else None
    rows = [
        row
        for row in _within(world.tables["messages"], "time", since, until)
        if number in (None, row["phone"]) and direction in (None, row["direction"])
    ]
    if words:
        rows = best_matches(words, rows, itemgetter("text"))
    return _shown(
        {
            "id": row["id"],
            "to" if row["direction"] == "sent" else "from": row["phone"],
            "text": row["text"],
            "time": row["time"],
        }
        for row in sorted(rows, key=itemgetter("time"))[::-1]
    )


@messages.writes(
    "Send a text message to a phone number. Needs cellular.",
    phone="the recipient's phone number",
    text="the message",
)
def send_text(world: World, phone: str, text: str) -> Row:
    values = {"phone": parse_phone(phone), "text": filled(text, "message")}
    require(world, "cellular")
    if len(_owner_ids(world)) != 1:
        raise ToolError(f"Sending needs one contact whose relationship is {OWNER!r}.")
    return {"sent": world.add("messages", direction="sent", time=format_time(world.now), **values)}


@messages.writes("Delete a text message.", message_id="id from a message search")
def delete_text(world: World, message_id: str) -> Row:
    world.remove("messages", message_id)
    return {"deleted": message_id}


@reminders.reads(
    "Search reminders, earliest first.",
    words="words in the reminder",
    since="first due day, YYYY-MM-DD",
    until="last due day, YYYY-MM-DD",
)
def find_reminders(
    world: World, words: str | None = None, since: str | None = None, until: str | None = None
) -> list[Row]:
    rows = _within(world.tables["reminders"], "due", since, until)
    if words:
        rows = best_matches(words, rows, itemgetter("text"))
    return _shown(sorted(rows, key=itemgetter("due")))


@reminders.writes(
    "Set a new reminder.",
    text="what to be reminded of",
    due=f"date and time, {TIME_FORMAT}",
    latitude="only to tie it to a place",
    longitude="only to tie it to a place",
)
def create_reminder(
    world: World, text: str, due: str, latitude: float | None = None, longitude: float | None = None
) -> Row:
    parse_point(latitude, longitude)
    values = {"text": filled(text, "reminder"), "due": format_time(parse_time(due))}
    return {"created": world.add("reminders", latitude=latitude, longitude=longitude, **values)}


@reminders.writes(
    "Change a reminder's text or time.",
    reminder_id="id from a reminder search",
    text="new text",
    due=f"new date and time, {TIME_FORMAT}",
)
def edit_reminder(world: World, reminder_id: str, text: str | None = None, due: str | None = None) -> Row:
    world.edit("reminders", reminder_id, text=text or None, due=format_time(parse_time(due)) if due else None)
    return {"changed": reminder_id}


@reminders.writes("Delete a reminder.", reminder_id="id from a reminder search")
def delete_reminder(world: World, reminder_id: str) -> Row:
    world.remove("reminders", reminder_id)
    return {"deleted": reminder_id}
