"""How a turn ended."""

from dataclasses import dataclass, field
from typing import Any

from botplan.core.transcript import Status, Step
from botplan.core.usage import Usage


@dataclass(frozen=True)
class Result:
    """`steps` are the calls that ran; `held` those that a check or the user stopped before they did."""

    text: str
    status: Status
    steps: list[Step] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)
    output: Any = None
    held: list[Step] = field(default_factory=list)
    pending: Step | None = None  # the call that awaits approval
