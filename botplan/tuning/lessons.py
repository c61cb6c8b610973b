"""Scenarios as material: their reference solutions as scripts, scored by the sandbox."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from botplan.agent import account
from botplan.agent.planning.relevance import things
from botplan.agent.prompt.lines import NO_TOOL, one_line
from botplan.core.text import shorten
from botplan.core.transcript import Entry, Step
from botplan.core.words import keywords, words
from botplan.engines.engine import Engine
from botplan.language import kind_of_act
from botplan.sandbox import Assistant, Case, play
from botplan.sandbox.assistants import Scene
from botplan.sandbox.interface import ToolCall
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.sandbox.scenario import Scenario
from botplan.sandbox.toolkit import load_toolkit
from botplan.sandbox.variants import offer_tools
from botplan.tuning.exercises import SimulatedScene
from botplan.tuning.inventing import lookups
from botplan.tuning.phrasing import MOST_TASK_CHARACTERS, sentence, task_for
from botplan.tuning.rollout import Grade, Rollout
from botplan.tuning.trajectory import Card, Move, Script, Trajectory
from botplan.tuning.values import Values

_VARIED = {"id", "phone", "name", "email", "company"}
_PART_BREAK = re.compile(r"(?<=[.?!]) |, (?:and|so|then) ")


@cache
def toolkit_cards(tools_from: Path | None) -> dict[str, Card]:
    toolkit = load_toolkit(tools_from) if tools_from else PHONE_TOOLS
    return {
        name: Card(name, tool.description, tool.parameters, tool.effects) for name, tool in toolkit.items()
    }


def play_case(case: Case, rollout: Rollout) -> Grade:
    outcome = play(case, rollout.start)
    return Grade(outcome.failures, outcome.completed, outcome.steps, outcome.bad_steps)


def solve_case(case: Case) -> tuple[Rollout, Grade]:
    """Play the reference solution, with the tools as the case's variant shows them."""
    scenario = case.definition
    toolkit = load_toolkit(scenario.tools_from) if scenario.tools_from else PHONE_TOOLS
    names = {offer.tool.name: offer.name for offer in offer_tools(scenario, case.variant, toolkit)}
    rollout = Rollout(scripts=_scripts(scenario, names))
    return rollout, play_case(case, rollout)


def play_lesson(
    case: Case, shown: Mapping[str, Card], instructions: str, teacher: Engine | None
) -> tuple[Rollout, Grade]:
    """Play a scenario with exactly the tools in `shown`. The teacher plays those without a solution."""
    scenario = replace(case.definition, needed=tuple(shown))
    scripts = _scripts(scenario, {name: card.name for name, card in shown.items()})
    rollout = Rollout(scripts=scripts) if scenario.solution else Rollout(teacher)

    def start(scene: Scene) -> Assistant:
        real = {tool.name: tool for tool in scene.tools}
        tools = [
            replace(real[name], name=card.name, description=card.description) for name, card in shown.items()
        ]
        return rollout.start(SimulatedScene(tools, instructions, scene.now))

    outcome = play(replace(case, variant="needed_tools", definition=scenario), start)
    return rollout, Grade(outcome.failures, outcome.completed, outcome.steps, outcome.bad_steps)


def with_other_values(trajectory: Trajectory, values: Values) -> Trajectory:
    """Exchange the names, ids and addresses of its calls for others, wherever they occur."""
    calls = [entry.arguments for entry in trajectory.entries if isinstance(entry, Step)]
    swaps = {
        old: values.text(name, {}).rsplit(maxsplit=int(" " not in old))[0]
        for arguments in calls
        for name, old in arguments.items()
        if isinstance(old, str) and re.fullmatch(r"\w[\w .@-]+\w", old) and _VARIED & {*words(name)[-1:]}
        if not old.isalpha() or old.istitle()  # a lower-case word may well stand for something else too
    }
    if not swaps:
        return trajectory
    olds = re.compile(rf"(?<![\w\\-])({'|'.join(map(re.escape, sorted(swaps, key=len, reverse=True)))})\b")

    def swapped(text: str) -> str:
        return olds.sub(lambda match: swaps[match[0]], text)

    def varied(entry: Entry) -> Entry:
        if not isinstance(entry, Step):
            return replace(entry, text=swapped(entry.text))
        arguments = {name: swapped(v) if isinstance(v, str) else v for name, v in entry.arguments.items()}
        return replace(
            entry, task=swapped(entry.task), arguments=arguments, observation=swapped(entry.observation)
        )

    decisions = tuple(replace(decision, task=swapped(decision.task)) for decision in trajectory.decisions)
    return replace(trajectory, entries=tuple(map(varied, trajectory.entries)), decisions=decisions)


def _scripts(scenario: Scenario, names: Mapping[str, str]) -> list[Script]:
    cards = toolkit_cards(scenario.tools_from)
    steps = _as_discovered(scenario, cards)
    later = iter([*(fact.sentence for fact in scenario.knows), *scenario.follow_ups])
    known, scripts, moves = scenario.request, [], []
    for index, step in enumerate(steps):
        upcoming = [call for call in steps[index + 1 :] if isinstance(call, ToolCall)]
        if isinstance(step, ToolCall):
            moves.append(Move(_task(step, upcoming, cards, known), names[step.name], step.arguments))
            continue
        if scenario.knows and upcoming and not cards[upcoming[0].name].only_reads:
            # The agent asks for a value by trying the call, which its checks then hold back.
            call = upcoming[0]
            if call.name not in (earlier.name for earlier in steps[:index] if isinstance(earlier, ToolCall)):
                moves.append(Move(_task(call, [], cards, known), names[call.name], call.arguments))
        elif not moves and "insufficient_information" in scenario.categories and not scenario.knows:
            moves.append(Move(shorten(one_line(scenario.request), MOST_TASK_CHARACTERS), NO_TOOL))
        scripts.append(Script(tuple(moves), step))
        known, moves = f"{known} {next(later, '')}", []
    return [*scripts, Script(tuple(moves), "Done.")]


def _as_discovered(scenario: Scenario, cards: Mapping[str, Card]) -> list[ToolCall | str]:
    """A solution clears an obstacle that nobody mentioned ahead of time. A planner has to run into it."""
    steps = list(scenario.solution)
    asked = set(keywords(scenario.request))
    for index in range(len(steps) - 1) if "state_dependency" in scenario.categories else ():
        remedy, blocked = steps[index : index + 2]
        if isinstance(remedy, str) or isinstance(blocked, str) or blocked in steps[:index]:
            continue
        is_switch = all(isinstance(value, bool) for value in remedy.arguments.values())
        if is_switch and cards[remedy.name].effects == "write" and asked.isdisjoint(things(remedy.name)):
            steps[index : index + 2] = blocked, remedy  # the agent itself takes the blocked call up again
            break
    return steps


def _task(call: ToolCall, upcoming: Sequence[ToolCall], cards: Mapping[str, Card], known: str) -> str:
    card = cards[call.name]
    subject = next((str(value) for value in call.arguments.values() if str(value) in known), "")
    for later in upcoming:
        for name, _, _ in lookups(cards[later.name], [card]):
            return f"Find the {name} of {subject}." if subject else f"Find the {name}."
    is_spelled_out = all(isinstance(value, bool) or str(value) in known for value in call.arguments.values())
    is_a_means = card.only_reads and any(later.name != call.name for later in upcoming)
    in_own_words = "" if is_spelled_out or is_a_means else _asking_part(call, card, known)
    return in_own_words or task_for(card, call.arguments, known)


def _asking_part(call: ToolCall, card: Card, said: str) -> str:
    """The user's words for a call whose values need working out, which is left to the translator."""
    wanted = {*keywords(" ".join([card.name, *map(str, call.arguments.values())]))}
    parts = _PART_BREAK.split(one_line(said))
    best = max(reversed(parts), key=lambda part: (len(wanted & {*keywords(part)}), bool(kind_of_act(part))))
    is_telling = len(parts) == 1 or wanted & {*keywords(best)}
    return sentence(account.sentence(best)) if is_telling and len(best) <= MOST_TASK_CHARACTERS else ""
