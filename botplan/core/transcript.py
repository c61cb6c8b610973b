"""A conversation as plain data. All that the agent remembers is a function of these entries."""

from dataclasses import dataclass, field, fields, replace
from enum import StrEnum
from typing import Any, Literal

Status = Literal["answered", "needs_input", "needs_approval", "declined", "failed", "cancelled"]

Outcome = Literal[
    "ok",  # the tool ran and returned
    "error",  # the tool ran and raised
    "unknown",  # the tool started, and was interrupted or timed out
    "pending",  # the call awaits approval
    "denied",  # never ran: the user said no, or the turn ended first
    "invalid",  # never ran: the arguments break the schema
    "unsourced",  # never ran: another check sent it back, or asked the user
    "repeated",  # never ran: the same call was made before
]
RAN = ("ok", "error", "unknown")


class Reason(StrEnum):
    """Why a call was held, or awaits approval."""

    INVALID = "invalid"  # the arguments break the schema
    MISSING = "missing"  # a required value is unknown
    UNTRACED = "untraced"  # nobody gave a value, and no result showed it
    AMBIGUOUS = "ambiguous"  # the user's words fit several values
    SLIP = "slip"  # a value was seen, but as something else
    REPEATED = "repeated"
    UNSUITED = "unsuited"  # nothing in the request points to the tool
    CONDITION = "condition"  # the request has a condition that no result has shown to hold
    UNMET = "unmet"  # by the model's own second look, the condition does not hold
    DOUBTED = "doubted"  # the request negates the act, or only asks about it
    FOUND_TEXT = "found_text"  # the act or its target comes only from a file or a page
    PRIVATE = "private"  # it would take local content to the web
    WOULD_FAIL = "would_fail"  # a dry run of the edit failed
    ASKS_FIRST = "asks_first"  # the tool always waits for approval
    DENIED = "denied"
    STOPPED = "stopped"  # the step or the turn ended before the call's turn came

    @property
    def outcome(self) -> Outcome:
        """Of a call that is held for this reason."""
        return _OUTCOMES.get(self, "unsourced")


NEEDS_A_READ = (Reason.CONDITION, Reason.WOULD_FAIL)
_OUTCOMES: dict[Reason, Outcome] = {
    Reason.INVALID: "invalid",
    Reason.REPEATED: "repeated",
    Reason.DENIED: "denied",
    Reason.STOPPED: "denied",
}


@dataclass(frozen=True)
class Call:
    """A call as a model wrote it, but for `derived`: the arithmetic that code worked out, by its value."""

    task: str
    tool: str
    arguments: dict[str, Any]
    derived: tuple[tuple[float, str], ...] = ()
    fault: str = ""  # why there are no arguments
    is_own: bool = False  # the tool's own translator wrote them, and answers for where they came from
    probability: float | None = None  # the planner's for this tool, where it has any
    value_probabilities: tuple[tuple[str, float], ...] = ()  # the translator's, by parameter
    is_reminded: bool = False  # the planner meant to answer, until it was told that a wish may be open
    verdict: tuple[str, str] = ("", "")  # on the request's condition, and the finding that it rests on
    written_at: int = 0  # the length of the transcript that the model had seen


@dataclass(frozen=True)
class FileContent:
    """An attached file as JSON data: its text, or its records."""

    name: str
    content: Any = field(repr=False)


@dataclass(frozen=True)
class Excerpt:
    """What the model was shown of an attachment for one request, and how that was chosen."""

    name: str
    text: str
    method: Literal["whole", "query", "search", "summary"]


@dataclass(frozen=True)
class Request:
    """What the user said. `sent_at` is local time in ISO 8601; it anchors words like "tomorrow"."""

    text: str
    sent_at: str
    attachments: tuple[FileContent, ...] = field(default=(), compare=False)
    excerpts: tuple[Excerpt, ...] = field(default=(), compare=False)


@dataclass(frozen=True)
class Step:
    """One call that the agent made or meant to make.

    `observation` is what the model was shown; `result` is the tool's whole return value as JSON data.
    `missing` names the parameters that lacked a usable value. `reason` is None for a call that ran.
    While it awaits approval, `following` are the calls that were written along with it.
    """

    task: str
    tool: str
    arguments: dict[str, Any]
    observation: str = ""
    outcome: Outcome = "ok"
    result: Any = None
    missing: tuple[str, ...] = ()
    reason: Reason | None = None
    following: tuple[Call, ...] = ()
    guessed: tuple[str, ...] = ()  # the optional values that nobody gave and the model was unsure of

    # No field, so that a step stays plain data to compare, copy, pickle and write as JSON.
    @property
    def exception(self) -> BaseException | None:
        """What the tool raised, with its traceback. It is not saved."""
        return vars(self).get("_exception")

    def with_exception(self, error: BaseException) -> "Step":
        step = replace(self)
        vars(step)["_exception"] = error
        return step

    def __getstate__(self) -> dict[str, Any]:
        return {one.name: getattr(self, one.name) for one in fields(self)}


@dataclass(frozen=True)
class Reply:
    text: str
    status: Status = "answered"


Entry = Request | Step | Reply
