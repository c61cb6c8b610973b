"""Ways of planning that botplan does not use, each paired with botplan itself on WorkBench's dev tasks.

    python benchmarks/ideas.py FOLDER --out results/ideas.jsonl --recording results/outputs.jsonl --tasks 12

FOLDER is that of public_sets.py. `--only` takes the names of ideas, and `plain` is botplan as it is.
"""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any
from unittest.mock import patch

import harness
from public import trial, workbench
from public_sets import print_difference

from botplan import language
from botplan.agent.config import PLANNERS, AgentConfig
from botplan.agent.loop import Loop
from botplan.agent.planning import stepwise, translator
from botplan.agent.planning.steering import Brief
from botplan.agent.planning.stepwise import StepwisePlanner
from botplan.agent.prompt.demonstrations import EXCHANGES
from botplan.agent.prompt.lines import one_line
from botplan.agent.prompt.view import Page, View
from botplan.agent.protocols import Answer, Confirm, Pass, Verdict
from botplan.agent.turn import Turn
from botplan.core.transcript import Call, Entry, Reason, Request
from botplan.engines.engine import Engine, Message
from botplan.tools.tool import Tool

Steps = Generator[Any, None, Any]
_THOUGHT_TOKENS, _PLAN_TOKENS = 32, 64


def _line(turn: Turn, before: str, start: str, tokens: int) -> Steps:
    view = turn.config.planner
    prompt = view.page(turn.entries).prompt
    writing = replace(prompt, prefill=f"{prompt.prefill}{before}{start}", stop=("\n",), max_tokens=tokens)
    return one_line(start + (yield from turn.session.ask(view.engine, writing)).text)


@contextmanager
def thought() -> Iterator[None]:
    """A short thought before a write's arguments, and before the step that follows a tool's error."""
    translate, plan, notes_for = stepwise.translate, stepwise._plan, translator.notes_for

    def translate_after_it(turn: Turn, task: str, tool: Tool) -> Steps:
        notes = [*notes_for(tool, task, turn)]
        if not tool.only_reads:
            before = f"Task: {task}\nTool: {tool.name}\nNote: "
            notes.append((yield from _line(turn, before, "The right values follow from", _THOUGHT_TOKENS)))
        with patch.object(translator, "notes_for", lambda *_: notes):
            return (yield from translate(turn, task, tool))

    def plan_after_it(brief: Brief, turn: Turn) -> Steps:
        if turn.last and turn.last.outcome == "error":
            note = yield from _line(turn, "Note: ", "That failed because", _THOUGHT_TOKENS)
            brief = replace(brief, note=note)
        return (yield from plan(brief, turn))

    with patch.multiple(stepwise, translate=translate_after_it, _plan=plan_after_it):
        yield


@contextmanager
def second_way() -> Iterator[None]:
    """The first write waits for the user unless the direct planner, on the same transcript, makes it too."""
    next_step, review = StepwisePlanner.next, Loop._review
    doubted: list[Call] = []

    def compared(planner: StepwisePlanner, turn: Turn) -> Steps:
        calls = yield from next_step(planner, turn)
        doubted.clear()
        if isinstance(calls, Answer) or turn.tools[calls[0].tool].only_reads:
            return calls
        if isinstance(review(Loop(turn), calls[0]), Pass) and not any(map(turn.is_write, turn.done)):
            own = turn.config
            engines = [own.planner.engine] * 4
            config = AgentConfig.of(engines, own.tools, own.instructions, own.limits, planning="direct")
            others = yield from PLANNERS["direct"].next(replace(turn, config=config, said=[], output=str))
            made = [] if isinstance(others, Answer) else [(other.tool, other.arguments) for other in others]
            if not any((call.tool, call.arguments) in made for call in calls):
                doubted.append(calls[0])
        return calls

    def confirming(loop: Loop, call: Call) -> Verdict:
        return Confirm(Reason.SLIP, "Another planner disagrees.") if doubted else review(loop, call)

    with patch.object(StepwisePlanner, "next", compared), patch.object(Loop, "_review", confirming):
        yield


@contextmanager
def whole_plan() -> Iterator[None]:
    """The model first lists all steps, and the list stays beside the request."""
    next_step, asked = StepwisePlanner.next, View._asked
    plans: list[str] = []

    def planned(planner: StepwisePlanner, turn: Turn) -> Steps:
        if not plans:
            plans.append((yield from _line(turn, "", "Plan, in one line: first", _PLAN_TOKENS)))
        return (yield from next_step(planner, turn))

    with (
        patch.object(StepwisePlanner, "next", planned),
        patch.object(View, "_asked", lambda *arguments: "\n".join([asked(*arguments), *plans])),
    ):
        yield


def _shape(request: str) -> set[str]:
    features = {
        "several parts": len(language.clauses(request)) > 1,
        "day": language.moments_named(request, workbench.NOW),
        "every row": language.wants_every_row(request, workbench.NOW),
    }
    return {name for name, holds in features.items() if holds}


def nearest_demonstration() -> AbstractContextManager[Any]:
    """Of the demonstrations with several steps, the nearest to the request in shape is shown again."""
    page = View.page
    alone = [exchange for before, exchange in pairwise(EXCHANGES) if not before[1].endswith("?")]
    chains = [exchange for exchange in alone if exchange[1].count("Task:") > 1]

    def with_it(view: View, entries: Sequence[Entry], is_abridged: bool = False) -> Page:
        wanted = _shape(next(entry.text for entry in entries if isinstance(entry, Request)))
        asked, done = min(chains, key=lambda one: (len(_shape(one[0]) ^ wanted), -len(one[1])))
        examples = [*view._examples, Message("user", asked), Message("assistant", done)]
        with patch.object(view, "_examples", examples):
            return page(view, entries, is_abridged)

    return patch.object(View, "page", with_it)


IDEAS: dict[str, Callable[[], AbstractContextManager[Any]]] = {
    "plain": nullcontext,
    **{idea.__name__: idea for idea in (thought, second_way, whole_plan, nearest_demonstration)},
}


def play(case: trial.Trial, engine: Engine) -> harness.Record:
    with IDEAS[case.kind]():
        return trial.play(case, partial(trial.by_botplan, engine=engine))


def main(arguments: Sequence[str] | None = None) -> None:
    parser = harness.parser(__doc__, has_splits=False)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--tasks", type=int, help="Only the first tasks of the order.")
    options = parser.parse_args(arguments)
    tasks = workbench.trials(options.folder / "workbench", "dev")[: options.tasks]
    cases = [replace(task, id=f"{task.id} {idea}", kind=idea) for task in tasks for idea in IDEAS]
    records = {record["id"]: record for record in harness.run(options, {}, cases, play)}
    for idea in IDEAS:
        ids = [(f"{task.id} {idea}", f"{task.id} plain") for task in tasks]
        pairs = [(records[one], records[plain]) for one, plain in ids if {one, plain} <= records.keys()]
        if own := [one for one, _ in pairs]:
            print(f"\n{idea}:", *(f"{f} {harness.rate(own, f)}" for f in ("right", "harmful", "confirmed")))
            written, plainly = (sum(pair[side]["tokens_generated"] for pair in pairs) for side in (0, 1))
            print_difference(f"  with {written / plainly:.2f} times the tokens written", pairs)


if __name__ == "__main__":
    main()
