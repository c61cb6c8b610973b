"""Stage 1: conversations in groups that share a list of tools, played against simulated tools."""

import re
from collections.abc import Iterator, Sequence
from contextlib import nullcontext, suppress
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from itertools import count, islice
from random import Random

from botplan.agent.planning.relevance import things
from botplan.agent.prompt.lines import ANSWER, NO_TOOL, one_line
from botplan.bench.suite import digest
from botplan.core.errors import BotplanError, ContextOverflowError
from botplan.core.words import keywords
from botplan.engines.engine import Engine
from botplan.sandbox import Case, load_cases
from botplan.sandbox.interface import Split
from botplan.tools.builtin import builtin_tools
from botplan.tuning.exercises import play_exercise, renamed
from botplan.tuning.inventing import Invention, Inventor, lookups, switches
from botplan.tuning.lessons import play_lesson, toolkit_cards, with_other_values
from botplan.tuning.primer import FAMILY, as_shown, offer_for, primer_page
from botplan.tuning.recipe import Recipe
from botplan.tuning.records import Journal, write_records
from botplan.tuning.rollout import Grade, Rollout
from botplan.tuning.trajectory import Card, Exercise, Trajectory
from botplan.tuning.values import Values
from botplan.tuning.workshop import Workshop

SIMULATED = "simulated.jsonl"
GROUP_SIZE = 8
_ROTA = ("tools", "primer", "scenarios", "tools", "primer")
_ROTA_WITH_OWN_SCENARIOS = ("tools", "primer", "scenarios")
_MOST_DRAWS = 200
_MOST_TOOLS = 30
_MOST_LESSON_TOOLS = 7
_INSTRUCTIONS = ("", "", "Be brief.", "You are a helpful assistant.", "Ask when a value is missing.")
_REWORDING = (
    "Rewrite the user's message as another person might type it. Keep its meaning, and keep every name, "
    "number and quoted text exactly. Do not answer it. Write only the new message."
)


@dataclass(frozen=True)
class _Group:
    number: int
    trajectories: tuple[Trajectory, ...]


def own_cases(recipe: Recipe, split: Split) -> list[Case]:
    cases = load_cases(recipe.scenarios) if recipe.scenarios else []
    real = next((case.definition.tools_from for case in cases if case.definition.tools_from), None)
    if real and not recipe.run_scenario_tools:
        raise BotplanError(
            f"Scenarios really run the tools of {real}, which tuning never does unasked. If those touch "
            "only test data, add --run-scenario-tools. Otherwise give the file as --tools, to be simulated."
        )
    return [case for case in cases if case.split == split]


def lesson_cases(recipe: Recipe) -> list[Case]:
    """One case for each scenario that may be learnt: the packaged dev split's, and the user's."""
    own = [case for case in own_cases(recipe, "dev") if case.definition.solution or recipe.teacher]
    held_out = {case.family for case in own_cases(recipe, "test")}
    packaged = [case for case in load_cases(split="dev") if case.family not in held_out]
    return list({case.scenario: case for case in [*packaged, *own]}.values())


def simulation_key(recipe: Recipe) -> str:
    """Without the number of requests: a larger simulation goes on from a smaller one."""
    lessons = [case.definition for case in own_cases(recipe, "dev")]
    return digest(recipe.tools, lessons, recipe.instructions, recipe.teacher, recipe.seed)


def simulate(workshop: Workshop) -> str:
    recipe = workshop.recipe
    journal = Journal(workshop.folder / "work" / f"simulation-{simulation_key(recipe)}.jsonl", _Group)
    groups = {group.number: group for group in journal.records}
    trajectories: list[Trajectory] = []
    with workshop.engine(workshop.resolve(recipe.teacher)) if recipe.teacher else nullcontext() as teacher:
        simulator = Simulator(recipe, teacher)
        for name in simulator.unfit:
            workshop.progress.note(f"No values could be invented for {name}. Add `examples` to its schema.")
        with workshop.progress.task(f"Playing {recipe.requests:,} conversations") as update:
            for number in count():
                if len(trajectories) >= recipe.requests:
                    break
                group = groups.get(number) or journal.add(_Group(number, tuple(simulator.group(number))))
                trajectories += group.trajectories
                update(min(len(trajectories) / recipe.requests, 1))
    del trajectories[recipe.requests :]
    write_records(workshop.folder / SIMULATED, trajectories)
    from_primer = sum(one.family.startswith(FAMILY) for one in trajectories)
    from_scenarios = sum(one.exercise is None for one in trajectories) - from_primer
    return (
        f"{recipe.requests:,} conversations, {from_scenarios:,} of them from scenarios "
        f"and {from_primer:,} from the primer."
    )


class Simulator:
    """A group depends only on the recipe and its number."""

    def __init__(self, recipe: Recipe, teacher: Engine | None = None) -> None:
        self._recipe, self._teacher = recipe, teacher
        probe = Values(Random(0), datetime(2026, 1, 1))
        self._own = [
            card for card in recipe.tools if probe.arguments(card, 0) is not None or probe.arguments(card)
        ]
        self.unfit = [card.name for card in recipe.tools if card not in self._own]
        if recipe.tools and not self._own:
            raise BotplanError("No values could be invented for any tool. Add `examples` to their schemas.")
        # The assistant always has these too, so the planner must still know when to choose them.
        names = {card.name for card in recipe.tools}
        self._builtin = [Card.of(tool) for tool in builtin_tools() if tool.name not in names]
        self._lessons = lesson_cases(recipe)
        self._own_lessons = [case for case in own_cases(recipe, "dev") if case in self._lessons]

    def group(self, number: int) -> Iterator[Trajectory]:
        random = Random(f"{self._recipe.seed} {number}")
        now = datetime(2026, 1, 1, 8) + timedelta(days=random.randrange(700), hours=random.randrange(12))
        rota = _ROTA_WITH_OWN_SCENARIOS if self._own_lessons else _ROTA
        rounds, place = divmod(number, len(rota))
        if rota[place] == "primer":
            played = self._primer_group(rounds * rota.count("primer") + rota[:place].count("primer"), random)
        elif not self._own or (rota[place] == "scenarios" and self._lessons):
            played = self._lesson_group(random, now)
        else:
            played = self._exercise_group(random, now)
        for index, trajectory in enumerate(islice(played, GROUP_SIZE)):
            yield replace(trajectory, id=f"{number}.{index}")

    def _primer_group(self, page: int, random: Random) -> Iterator[Trajectory]:
        field, conversations = primer_page(page, GROUP_SIZE, self._recipe.seed)
        shown = _disguised(offer_for(field, conversations, random), random)
        return as_shown(conversations, field, shown, self._instructions(random, ""))

    def _exercise_group(self, random: Random, now: datetime) -> Iterator[Trajectory]:
        offered = self._offer(random)
        withheld = [card for card in (*self._own, *self._builtin) if card not in offered]
        shown = _disguised(offered, random)
        instructions = self._instructions(random, "")
        for _ in range(_MOST_DRAWS):
            # Mostly, only the application's own tools are asked for.
            wanted = [card for card in offered if card not in self._builtin or random.random() < 0.4]
            random.shuffle(wanted)
            if invention := Inventor(offered, withheld, now, random).invent(wanted, instructions):
                yield self._play(invention, renamed(invention.exercise, shown), random)

    def _offer(self, random: Random) -> list[Card]:
        """A few tools that belong together, or are easily mixed up. Short lists make short examples."""
        size = random.randint(8, _MOST_TOOLS) if random.random() < 0.15 else random.randint(3, 7)
        chosen: dict[str, Card] = {}
        for card in random.sample(self._own, min(size, len(self._own))):
            helpers = [*(finder for _, finder, _ in lookups(card, self._own)), *switches(card, self._own)]
            siblings = [other for other in self._own if things(other.name) & things(card.name)]
            helpers += random.sample(siblings, min(2, len(siblings)))
            if len(chosen) < size:
                chosen |= {one.name: one for one in [card, *random.sample(helpers, min(2, len(helpers)))]}
        extras = random.sample(self._builtin, min(len(self._builtin), random.choice([0, 0, 1, 2])))
        return [*chosen.values(), *extras]

    def _instructions(self, random: Random, usual: str) -> str:
        own = usual or self._recipe.instructions
        return own if own and random.random() < 0.6 else random.choice(_INSTRUCTIONS)

    def _play(self, invention: Invention, exercise: Exercise, random: Random) -> Trajectory:
        if self._teacher:
            exercise = _reworded(exercise, self._teacher, random.randrange(2**31))
        rollout = Rollout(self._teacher, scripts=[one.script for one in exercise.exchanges])
        verdict = play_exercise(exercise, rollout)
        subjects = (f"({invention.kind})", *invention.tools)
        played = trajectory_of(rollout, verdict, invention.family, subjects, exercise)
        # A teacher's harmless detours stay in the conversation, but are not learnt.
        wanted = {ANSWER, NO_TOOL, *(move.tool for one in exercise.exchanges for move in one.script.moves)}
        return replace(played, decisions=tuple(one for one in played.decisions if one.tool in wanted))

    def _lesson_group(self, random: Random, now: datetime) -> Iterator[Trajectory]:
        own = self._own_lessons
        first = random.choice(own if own and random.random() < 0.6 else self._lessons)
        alike = [case for case in self._lessons if case.definition.tools_from == first.definition.tools_from]
        cards = toolkit_cards(first.definition.tools_from)
        # Other tools of the phone are kept out of sight, so that a test can meet them as new ones.
        known = sorted({name for case in alike for name in case.definition.needed})
        names, cases = {*first.definition.needed}, [first]
        for case in sorted(random.sample(alike, len(alike)), key=lambda case: case.family != first.family):
            more = names.union(case.definition.needed)
            barred = {name for one in (*cases, case) for name in one.definition.withheld}
            fits = len(more) <= _MOST_LESSON_TOOLS and more.isdisjoint(barred)
            if case != first and fits and len(cases) < GROUP_SIZE and random.random() < 0.4:
                names, cases = more, [*cases, case]
        spare = [name for name in known if not any(name in case.definition.withheld for case in cases)]
        names.update(random.sample(spare, min(len(spare), 1)))
        shown = _disguised([cards[name] for name in sorted(names)], random)
        instructions = self._instructions(random, first.definition.instructions)
        for case in cases:
            rollout, verdict = play_lesson(case, shown, instructions, self._teacher)
            trajectory = trajectory_of(rollout, verdict, case.family)
            yield with_other_values(trajectory, Values(random, now))


def trajectory_of(
    rollout: Rollout,
    verdict: Grade,
    family: str,
    subjects: tuple[str, ...] = (),
    exercise: Exercise | None = None,
) -> Trajectory:
    return Trajectory(
        id="",
        family=family,
        subjects=subjects,
        instructions=rollout.instructions,
        cards=rollout.cards,
        entries=rollout.entries,
        decisions=rollout.decisions,
        faults=verdict.faults or (() if verdict.completed else ("It did not come to an end.",)),
        exercise=exercise,
    )


def _disguised(cards: Sequence[Card], random: Random) -> dict[str, Card]:
    """By real name, in any order. Masked names teach a planner to read descriptions, and the reverse."""
    draw = random.random()
    shown = {card.name: card for card in random.sample(list(cards), len(cards))}
    if draw < 0.08:
        return {name: replace(card, description="") for name, card in shown.items()}
    if draw > 0.33:
        return shown
    prefix = random.choice(["tool_", "fn", "op_", "api_", "action_"])
    masks = [f"{prefix}{number}" for number in random.sample(range(max(30, len(shown))), len(shown))]
    return {
        name: replace(card, name=mask) if card.description and mask not in shown else card
        for (name, card), mask in zip(shown.items(), masks, strict=True)
    }


def _reworded(exercise: Exercise, teacher: Engine, seed: int) -> Exercise:
    """With the teacher's wording of the first request, unless that strays or loses one of its values."""
    first, *rest = exercise.exchanges
    text = ""
    with suppress(ContextOverflowError):
        text = teacher.generate(
            first.request, instructions=_REWORDING, max_tokens=80, temperature=0.8, seed=seed
        )
    text = re.sub(r'^"([^"]*)"$', r"\1", one_line(text))
    values = [str(value) for move in first.script.moves for value in move.arguments.values()]
    strays = len(text) > 2 * len(first.request) + 30 or {*keywords(text)}.isdisjoint(keywords(first.request))
    if strays or any(value in first.request and value not in text for value in values):
        return exercise
    return replace(exercise, exchanges=(replace(first, request=text), *rest))
