"""A conversation as plain data. All that the agent remembers is a function of these entries."""

from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["answered", "needs_input", "needs_approval", "declined", "failed", "cancelled"]

Outcome = Literal[
    "ok",  # the tool ran and returned
    "error",  # the tool ran and raised
    "unknown",  # the tool started, and was interrupted or timed out
    "pending",  # the call awaits approval
    "denied",  # the user said no
    "invalid",  # never ran: the arguments break the schema
    "unsourced",  # never ran: a required value has no source
    "repeated",  # never ran: the same call was made before
]


@dataclass(frozen=True)
class Request:
    """What the user said. `sent_at` is local time in ISO 8601; it anchors words like "tomorrow"."""

    text: str
    sent_at: str


@dataclass(frozen=True)
class Step:
    """One call that the agent made or meant to make.

    `observation` is what the model was shown; `result` is the tool's whole return value as JSON data.
    `missing` names the parameters that lacked a usable value.
    """

    task: str
    tool: str
    arguments: dict[str, Any]
    observation: str = ""
    outcome: Outcome = "ok"
    result: Any = None
    missing: tuple[str, ...] = ()


@dataclass(frozen=True)
class Reply:
    text: str
    status: Status = "answered"


Entry = Request | Step | Reply
