"""A transcript as JSON: the entries of a saved chat, and the history that an application keeps."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any

from botplan.agent.attachments import Attachment
from botplan.core.errors import BotplanError
from botplan.core.text import to_json
from botplan.core.transcript import Entry, Reason, Reply, Request, Step

if TYPE_CHECKING:
    from pydantic import TypeAdapter

HISTORY_VERSION = 1
History = str | bytes | Mapping[str, Any]

_KINDS: dict[str, type[Entry]] = {"request": Request, "step": Step, "reply": Reply}
_NESTED = ("following", "attachments", "excerpts")
_REASON_OF_OUTCOME = {  # for steps that were saved before they had a reason
    "pending": Reason.ASKS_FIRST,
    "denied": Reason.DENIED,
    "invalid": Reason.INVALID,
    "unsourced": Reason.UNTRACED,
    "repeated": Reason.REPEATED,
}


def dump_history(entries: Sequence[Entry]) -> str:
    return to_json({"version": HISTORY_VERSION, "entries": [*map(data_of, entries)]})


def load_history(history: History) -> list[Entry]:
    try:
        data = json.loads(history) if isinstance(history, str | bytes) else history
    except (ValueError, RecursionError) as error:
        raise BotplanError(
            f"The history is not JSON ({error}). Give what chat.to_json() returned."
        ) from error
    version = data.get("version") if isinstance(data, Mapping) else None
    if isinstance(version, int) and version > HISTORY_VERSION:
        raise BotplanError("The history was written by a newer botplan. Upgrade botplan to use it.")
    if version != HISTORY_VERSION or not isinstance(data.get("entries"), list):
        raise BotplanError("The history has no version or no entries. Give what chat.to_json() returned.")
    entries: list[Entry] = []
    try:
        for item in data["entries"]:
            entries.append(entry_from(item))
    except ValueError as error:
        raise BotplanError(f"The history is damaged at entry {len(entries) + 1}: {error}.") from error
    if entries and not isinstance(entries[0], Request):
        raise BotplanError("The history is damaged: it does not begin with a request.")
    return entries


def data_of(entry: Entry) -> dict[str, Any]:
    """Not `asdict`, which would copy every result at every save."""
    values = {field.name: getattr(entry, field.name) for field in fields(entry)}
    nested = {name: [*map(vars, values[name])] for name in _NESTED if name in values}
    return {"kind": type(entry).__name__.lower(), **values, **nested}


def entry_from(data: Any) -> Entry:
    """Raises a ValueError that names the field."""
    from pydantic import ValidationError

    if not isinstance(data, dict) or str(data.get("kind")) not in _KINDS:
        raise ValueError("it is not a request, a step or a reply")
    try:
        entry = _adapter(data["kind"]).validate_python(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
    if isinstance(entry, Request):
        datetime.fromisoformat(entry.sent_at)  # every prompt will need it
        return replace(entry, attachments=tuple(Attachment(**vars(file)) for file in entry.attachments))
    if isinstance(entry, Step) and "reason" not in data:
        return replace(entry, reason=_REASON_OF_OUTCOME.get(entry.outcome))
    return entry


@cache
def _adapter(kind: str) -> "TypeAdapter[Entry]":
    from pydantic import TypeAdapter

    return TypeAdapter(_KINDS[kind])
