"""Taking back what a turn did, as far as that can be done."""

from collections.abc import Mapping, Sequence

from botplan.agent.account import call_text
from botplan.cli.display import BRIEF_LENGTH, Display
from botplan.core.errors import BotplanError
from botplan.core.text import shorten
from botplan.core.transcript import RAN, Entry, Request, Step
from botplan.tools.builtin.editing import revert
from botplan.tools.tool import Tool


def last_turn(transcript: Sequence[Entry]) -> tuple[Request, list[Step]]:
    """Its request, and the calls that ran."""
    for place in reversed(range(len(transcript))):
        if isinstance(request := transcript[place], Request):
            return request, [e for e in transcript[place:] if isinstance(e, Step) and e.outcome in RAN]
    raise BotplanError("This chat has no message yet.")


def writes_among(steps: Sequence[Step], tools: Mapping[str, Tool]) -> list[Step]:
    """A call that failed may have done part of its work, and a tool that is gone may have written."""
    return [step for step in steps if step.tool not in tools or not tools[step.tool].only_reads]


def take_back(writes: Sequence[Step], tools: Mapping[str, Tool], display: Display) -> None:
    for step in reversed(writes):
        try:
            done = revert(tools[step.tool], step) if step.tool in tools else None
        except BotplanError as error:
            display.notice(str(error))
            continue
        if done:
            display.say(done)
        elif step.outcome == "error":
            display.notice(f"{described(step)} failed. Whatever it did before that stays done.")
        else:
            display.notice(f"Cannot take back {described(step)}. What it did stays done.")


def described(step: Step) -> str:
    return shorten(call_text(step), BRIEF_LENGTH)
