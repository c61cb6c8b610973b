"""The direct planner: the model's own tool format, in which it writes either calls or the reply."""

from collections.abc import Generator
from dataclasses import replace
from typing import TYPE_CHECKING

from botplan.agent.events import Event, Planned
from botplan.agent.planning.arguments import computed, writable
from botplan.agent.planning.steering import open_point
from botplan.agent.prompt.lines import in_words
from botplan.agent.prompt.messages import tool_chat, with_note
from botplan.agent.protocols import Answer
from botplan.agent.speaking import speak
from botplan.core.transcript import Call, Reason
from botplan.engines.constraints import Calls

if TYPE_CHECKING:
    from botplan.agent.turn import Turn


class DirectPlanner:
    def next(self, turn: "Turn") -> Generator[Event, None, list[Call] | Answer]:
        view, last = turn.config.planner, turn.last
        page = yield from turn.page(view)
        tools = {tool.name: tool for tool in page.tools if tool.name in turn.usable}
        repeats = sum(step.reason == Reason.REPEATED for step in turn.steps)
        if not tools or repeats > 1:
            return Answer()
        is_repeating = last is not None and last.reason == Reason.REPEATED
        note = "That call was already made." if is_repeating else open_point(turn)
        schemas = {name: writable(tool, turn) for name, tool in tools.items()}
        calling = Calls(schemas, turn.must_call and last is None, turn.config.limits.steps)
        prompt = replace(with_note(tool_chat(view, page), note), constraint=calling, role="planner")
        # Its words are the reply only where the responder would be asked the same.
        is_shown = turn.output is None and turn.config.responder is view and not turn.blocked
        speech = yield from speak(turn, view, prompt, is_shown)
        if not speech.calls:
            return Answer(speech=speech if is_shown else None)
        calls = []
        for written in speech.calls:
            task = f"{in_words(written.name).capitalize()}."
            tool = turn.tools.get(written.name)
            calls.append(
                computed(task, tool, written.arguments)
                if tool
                else Call(task, written.name, written.arguments)
            )
        yield Planned(calls[0].task, calls[0].tool)
        return calls
