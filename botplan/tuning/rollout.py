"""Playing a conversation through the real agent, by script or with models, and noting what was planned."""

import json
import time
from collections.abc import Callable, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from botplan.agent.prompt.lines import ANSWER, NO_TOOL, one_line
from botplan.bench.strategies import plain_home
from botplan.core.transcript import Entry, Reason, Reply, Step
from botplan.engines.constraints import Json
from botplan.engines.engine import Completion, Engine, Prompt, Reading
from botplan.sandbox.assistants import AgentAssistant, Scene
from botplan.sandbox.interface import Assistant, Turn
from botplan.testing import Call, NoTool, ScriptedEngine
from botplan.tuning.trajectory import Card, Decision, Script


@dataclass(frozen=True)
class Grade:
    faults: tuple[str, ...]
    completed: bool
    steps: int
    bad_steps: int


class _TimedPlanner(Engine):
    """Tells `on_plan` what the planner was asked and answered, and times it."""

    def __init__(self, engine: Engine, on_plan: Callable[[Prompt, str], None]) -> None:
        self.engine, self._on_plan = engine, on_plan
        self.name, self.context_size = engine.name, engine.context_size
        self.has_logits, self.is_tuned = engine.has_logits, engine.is_tuned
        self.seconds = 0.0

    def count_tokens(self, text: str) -> int:
        return self.engine.count_tokens(text)

    def stream(self, prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        started = time.perf_counter()
        completion = yield from self.engine.stream(prompt)
        self.seconds += time.perf_counter() - started
        if prompt.role == "planner":
            self._on_plan(prompt, completion.text)
        return completion


class Rollout:
    """One conversation. Without a model, it follows `scripts`, one for each message of the user."""

    def __init__(
        self, model: Engine | None = None, planner: Engine | None = None, scripts: Sequence[Script] = ()
    ) -> None:
        self._model = model
        self._planner = _TimedPlanner(planner or model or ScriptedEngine(), self._note)
        self._scripts = iter(scripts)
        self._tasks: dict[int, str] = {}  # by the length of the transcript when the planner was asked

    def start(self, scene: Scene) -> Assistant:
        self.instructions, self.cards = scene.instructions, tuple(map(Card.of, scene.tools))
        model = self._model or self._planner
        self._assistant = AgentAssistant(model, scene, planner=self._planner, home=plain_home())
        return self

    def respond(self, text: str) -> Turn:
        if self._model is None:
            script = next(self._scripts, Script((), "Done."))
            moves = [
                NoTool(move.task) if move.tool == NO_TOOL else Call(move.tool, move.arguments, move.task)
                for move in script.moves
            ]
            self._planner.engine = ScriptedEngine(*moves, script.reply)
        return self._assistant.respond(text)

    @property
    def planning_seconds(self) -> float:
        return self._planner.seconds

    @property
    def entries(self) -> tuple[Entry, ...]:
        """Without the tools' whole results, which the planner never sees."""
        entries = self._assistant.chat.transcript
        return tuple(replace(entry, result=None) if isinstance(entry, Step) else entry for entry in entries)

    @property
    def decisions(self) -> tuple[Decision, ...]:
        """The planner's own choices, but for those that the checks showed to be mistakes."""
        entries, decisions = self._assistant.chat.transcript, []
        for position, task in self._tasks.items():
            last = position
            # Where only the arguments were sent back, the choice stands or falls with the new ones.
            while last + 1 not in self._tasks and _is_rewritten(entries[last : last + 2]):
                last += 1
            entry = entries[last]
            if not isinstance(entry, Step):
                decisions.append(Decision(position, task, NO_TOOL if task else ANSWER))
            elif entry.outcome in ("ok", "error") or _led_to_a_question(entry, entries[last + 1 :]):
                decisions.append(Decision(position, one_line(entry.task), entry.tool))
        return tuple(decisions)

    def _note(self, prompt: Prompt, text: str) -> None:
        position = len(self._assistant.chat.transcript)
        self._tasks.setdefault(position, "")
        if prompt.prefill.endswith("\nTool:"):
            self._tasks[position] = one_line(prompt.prefill.splitlines()[-2].removeprefix("Task:"))
        elif isinstance(prompt.constraint, Json):
            with suppress(ValueError, TypeError, KeyError, AttributeError):
                plan = json.loads(text)
                self._tasks[position] = "" if plan["tool"] == ANSWER else one_line(plan["task"])


def _is_rewritten(pair: Sequence[Entry]) -> bool:
    first, second = pair[0], pair[-1]
    is_held = isinstance(first, Step) and first.reason is not None
    return is_held and isinstance(second, Step) and second.reason != Reason.STOPPED


def _led_to_a_question(step: Step, later: Sequence[Entry]) -> bool:
    reply = next((entry for entry in later if isinstance(entry, Reply)), None)
    return step.outcome == "unsourced" and reply is not None and reply.status == "needs_input"
