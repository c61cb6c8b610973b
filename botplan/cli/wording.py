"""Why a call did not run, for people. A step's own observation is written for the model."""

from collections.abc import Sequence

from botplan.agent.prompt.lines import in_words, listing
from botplan.core.transcript import RAN, Reason, Step

_HELD = {
    Reason.INVALID: "the model could not write a valid call. Say it in other words, or try another model.",
    Reason.MISSING: "it needs {values}. Give that in your next message.",
    Reason.UNTRACED: "{values} came neither from you nor from a result. Give the exact value.",
    Reason.AMBIGUOUS: "{values} can be read in more than one way. Say which you mean.",
    Reason.SLIP: "the model seems to have mixed up two values. Say which one goes where.",
    Reason.UNSUITED: "your request did not seem to call for it. Ask for it directly if you want it.",
    Reason.CONDITION: "your condition was not checked. Ask whether it holds, then ask again.",
    Reason.UNMET: "your condition does not seem to hold. Ask without it if you want it anyway.",
    Reason.WOULD_FAIL: "that edit does not fit the file. Say which words to change.",
    Reason.STOPPED: "the turn ended first. Ask again if you still want it.",
}
_OTHERWISE = "a check held it back. Ask for it directly if you want it."
UNFINISHED = "It did not finish, and may have had an effect. Check that before you ask again."
AFTER_FAILURE = "{tool} failed. Fix the cause shown above, then ask again."


def what_is_left(steps: Sequence[Step]) -> list[str]:
    """A line for each tool whose last call was held or failed. A call that was mended needs none."""
    lines = []
    has_result = any(step.outcome == "ok" for step in steps)
    for step in {step.tool: step for step in steps if step.reason != Reason.REPEATED}.values():
        is_settled = step.reason == Reason.DENIED or (step.reason == Reason.UNSUITED and has_result)
        if step.outcome == "error" and step is steps[-1]:
            lines.append(AFTER_FAILURE.format(tool=step.tool))
        elif step.outcome not in RAN and not is_settled:
            lines.append(f"{step.tool} did not run: {_why(step)}")
    return lines


def _why(step: Step) -> str:
    values = listing([f"the {in_words(name)}" for name in step.missing] or ["a value"])
    return (_HELD.get(step.reason, _OTHERWISE) if step.reason else _OTHERWISE).format(values=values)
