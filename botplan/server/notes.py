"""What the loop knows and a client's transcript lacks. It is kept in memory, and travels in a call's id."""

import base64
import secrets
import zlib
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

from pydantic import TypeAdapter

from botplan.core.text import to_json
from botplan.core.transcript import Call, Reason, Status, Step

LONGEST_ID = 512
_PREFIX = "call_bp2"  # the digit is the format's version; any other id is taken as somebody else's
_PREFIX_1 = "call_bp1"  # has no following calls, and a held step's outcome in place of its reason
_NONCE_LENGTH = 12
_MOST_UNPACKED = 20_000
_Held = tuple[str, str, dict[str, Any], str, str, tuple[str, ...]]
_PAYLOAD = TypeAdapter(tuple[str, str, list[_Held], list[Call]])
_PAYLOAD_1 = TypeAdapter(tuple[str, str, list[_Held]])


@dataclass(frozen=True)
class Note:
    """About one call or reply. `held` are the steps that the checks stopped just before it."""

    sent_at: str | None = None  # of the request that it serves
    task: str = ""
    held: tuple[Step, ...] = ()
    following: tuple[Call, ...] = ()  # written along with the call, and not yet sent
    status: Status = "answered"
    pending: Step | None = None  # the call that the reply asks the user to confirm


def id_for(note: Note) -> str:
    """A new id that holds as much of the note as fits."""
    start = _PREFIX + secrets.token_hex(_NONCE_LENGTH // 2)
    calls = [
        {name: value for name, value in vars(call).items() if value != getattr(Call, name, ...)}
        for call in note.following
    ]
    without_values = tuple(replace(step, arguments={}) for step in note.held)
    for held, following in ((note.held, calls), (note.held, []), (without_values, []), ((), [])):
        rows = [[s.task, s.tool, s.arguments, s.observation, s.reason, s.missing] for s in held]
        packed = zlib.compress(to_json([note.sent_at, note.task, rows, following]).encode(), 9)
        call_id = start + base64.urlsafe_b64encode(packed).decode().rstrip("=")
        if len(call_id) <= LONGEST_ID:
            return call_id
    return start


def note_in(call_id: str) -> Note | None:
    if not call_id.startswith((_PREFIX, _PREFIX_1)) or len(call_id) > LONGEST_ID:
        return None
    unpacker = zlib.decompressobj()
    try:
        packed = base64.urlsafe_b64decode(call_id[len(_PREFIX) + _NONCE_LENGTH :] + "==")
        payload = unpacker.decompress(packed, _MOST_UNPACKED)
        if call_id.startswith(_PREFIX):
            sent_at, task, rows, calls = _PAYLOAD.validate_json(payload)
        else:
            (sent_at, task, rows), calls = _PAYLOAD_1.validate_json(payload), []
        held = tuple(_held(*row) for row in rows)
        is_sound = unpacker.eof and 1900 < datetime.fromisoformat(sent_at).year < 3000
    except (ValueError, zlib.error):
        return None
    following = tuple(replace(call, is_own=False, written_at=0) for call in calls)
    return Note(sent_at, task, held, following) if is_sound else None


def _held(
    task: str, tool: str, arguments: dict[str, Any], text: str, why: str, missing: tuple[str, ...]
) -> Step:
    reason = Reason.UNTRACED if why == "unsourced" else Reason(why)
    return Step(task, tool, arguments, text, reason.outcome, missing=missing, reason=reason)
