"""The planners and the check that keep the loop to what a client asks for."""

from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from botplan.agent.events import Event
from botplan.agent.planning.planner import plan
from botplan.agent.planning.steering import Brief
from botplan.agent.prompt.lines import parameter_list
from botplan.agent.prompt.messages import plain_chat, with_note
from botplan.agent.protocols import Answer, Pass, Planner, SendBack, Verdict
from botplan.agent.turn import Turn
from botplan.agent.values import UNKNOWN, values_in
from botplan.core.errors import EngineError
from botplan.core.schema import problems
from botplan.core.transcript import Call, Reason, Step
from botplan.engines.engine import Engine, Prompt
from botplan.engines.typed import OutputType
from botplan.server.offers import is_record
from botplan.server.questions import plain_task
from botplan.tools.tool import Tool

# Any text that does not start with the placeholder. Grammars have no look-ahead.
_NO_PLACEHOLDER = "^(?:{})$".format(
    "|".join(
        "".join(f"[{c}{c.upper()}]" for c in UNKNOWN[:at]) + rf"(?:[^{letter}{letter.upper()}][\s\S]*)?"
        for at, letter in enumerate(UNKNOWN)
    )
)


class Offered:
    """A model behind a server can name a tool that `tool_choice` rules out."""

    name = "offered"

    def review(self, call: Call, turn: Turn) -> Verdict:
        if turn.offered is None or call.tool in turn.offered:
            return Pass()
        return SendBack(Reason.INVALID, f"{call.tool} is not on offer.")


@dataclass
class Continuing:
    """Takes up the rest of a step, of which the client got only the first call."""

    planner: Planner
    following: Sequence[Call]

    def next(self, turn: Turn) -> Generator[Event, None, list[Call] | Answer]:
        calls, self.following = list(self.following), ()
        return calls or (yield from self.planner.next(turn))


class NoCallError(Exception):
    """The planner would answer, where the client takes only a call."""


@dataclass(frozen=True)
class Insisting:
    planner: Planner

    def next(self, turn: Turn) -> Generator[Event, None, list[Call] | Answer]:
        decision = yield from self.planner.next(turn)
        if isinstance(decision, Answer):
            raise NoCallError
        return decision


@dataclass
class Answering:
    """The reply must be a call of one of `tools`. The model picks which, once it is ready to answer."""

    planner: Planner
    tools: Sequence[Tool]
    chosen: Tool | None = None

    def next(self, turn: Turn) -> Generator[Event, None, list[Call] | Answer]:
        decision = yield from self.planner.next(turn)
        if isinstance(decision, Answer):
            turn.output = self.tool_for(turn).parameters
        return decision

    def tool_for(self, turn: Turn) -> Tool:
        if self.chosen is None and len(self.tools) > 1:
            tools = {tool.name: tool for tool in self.tools}
            forms = (f"{name}: {tool.description} {parameter_list(tool, 80)}" for name, tool in tools.items())
            prompt = _asking(turn, "\n".join(["Which of these forms fits the answer?", *forms]))
            self.chosen = tools[turn.session.generate(turn.config.responder.engine, prompt, [*tools]).value]
        return self.chosen or self.tools[0]


def forced_answer(turn: Turn, tool: Tool, value: Any, account: str) -> dict[str, Any]:
    """A typed answer for a client that takes nothing else. `account` says what kept the loop from one."""
    return _arguments(turn, turn.config.responder.engine, _asking(turn, account), tool, value)


def forced_call(turn: Turn, held: Sequence[Step]) -> Generator[Event, None, Step]:
    """For a client that must have a call, when none passed: the model's last try at what it first wanted."""
    offered = turn.offered or frozenset()
    # The model has turned to answering. Where a tool is the form of an answer, that is how it can.
    offered = frozenset(filter(is_record, offered)) - {step.tool for step in turn.done} or offered
    if tries := [step for step in held if step.tool in offered]:
        own = [step for step in tries if step.tool == tries[0].tool and step.reason != Reason.STOPPED]
        step = own[-1] if own else tries[0]
        return made_whole(turn, step, is_written=bool(step.arguments) or step.reason != Reason.INVALID)
    if len(offered) == 1:
        (name,) = offered
        task = plain_task(name)
    else:
        view, brief = turn.config.planner, Brief(offered, may_decline=False)
        chosen = yield from plan(view, view.page(turn.entries), brief, turn.session)
        task, name = chosen.task, chosen.tool
    if name not in offered:
        raise EngineError("The model named no tool, though 'tool_choice' requires a call. Name a function.")
    return made_whole(turn, Step(task, name, {}), is_written=False)


def made_whole(turn: Turn, step: Step, is_written: bool = True) -> Step:
    """The step. The model writes its arguments anew if they break the schema or hold the placeholder."""
    view, tool = turn.config.translator, turn.tools[step.tool]
    prompt = view.page(turn.entries).prompt
    lines = f"Task: {step.task}\nTool: {tool.name}\nParameters: {parameter_list(tool, 80)}\nArguments:\n"
    prompt = replace(prompt, prefill=prompt.prefill + lines, max_tokens=view.output_tokens, role="translator")
    arguments = _arguments(turn, view.engine, prompt, tool, step.arguments if is_written else None)
    return step if arguments is step.arguments else Step(step.task, step.tool, arguments)


def has_placeholder(turn: Turn, tool: Tool, arguments: Mapping[str, Any]) -> bool:
    """The word is a value like any other where the schema lists it, or the user or a result gave it."""
    written = (str(v.value).strip().lower() for v in values_in(arguments, tool.parameters) if not v.is_listed)
    is_given = turn.seen.was_typed(UNKNOWN) or f'"{UNKNOWN}"' in turn.seen.results.lower()
    return UNKNOWN in written and not is_given


def _arguments(turn: Turn, engine: Engine, prompt: Prompt, tool: Tool, written: Any) -> dict[str, Any]:
    if written is None or problems(tool.parameters, written):
        written = turn.session.generate(engine, prompt, tool.parameters).value
    if has_placeholder(turn, tool, written):
        described = OutputType.of(tool.parameters).description
        barring = replace(OutputType.of(_barring(tool.parameters)), description=described)
        written = turn.session.generate(engine, prompt, barring).value
    arguments: dict[str, Any] = written
    return arguments


def _barring(schema: Any) -> Any:
    """The schema, with the placeholder ruled out wherever it takes any text."""
    if isinstance(schema, list):
        return [*map(_barring, schema)]
    if not isinstance(schema, Mapping) or isinstance(schema.get("enum"), list) or "const" in schema:
        return schema
    node = {key: value if key == "default" else _barring(value) for key, value in schema.items()}
    kind = schema.get("type")
    is_text = kind == "string" or (isinstance(kind, list) and "string" in kind)
    return {"pattern": _NO_PLACEHOLDER, **node} if is_text and "format" not in schema else node


def _asking(turn: Turn, note: str) -> Prompt:
    view = turn.config.responder
    prompt = with_note(plain_chat(view, view.page(turn.entries)), note)
    return replace(prompt, max_tokens=view.output_tokens, role="responder")
