"""Stage 2: keep the conversations that went well, once each, and hold some families out."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from botplan.agent.prompt.lines import step_lines, tool_list
from botplan.bench.suite import digest
from botplan.core.errors import BotplanError, ContextOverflowError
from botplan.core.transcript import Request, Step
from botplan.core.words import words
from botplan.engines.constraints import Choice
from botplan.engines.engine import Engine, Message, Prompt
from botplan.tuning.records import Journal, read_records, write_records
from botplan.tuning.simulating import SIMULATED
from botplan.tuning.trajectory import Trajectory
from botplan.tuning.workshop import Workshop

KEPT = "kept.jsonl"
HELD_OUT = "held_out.jsonl"
_HELD_OUT_SHARE = 0.12
_JUDGING = (
    "You review an assistant's work with tools. It did well if it chose the right tools for all that the "
    "user asked, did nothing else, asked for a value that was missing, and declined what no tool can do. "
    "An error or an empty result of a tool is not its fault."
)


@dataclass(frozen=True)
class _Judgement:
    key: str
    is_good: bool


def rate(workshop: Workshop) -> str:
    played = read_records(workshop.folder / SIMULATED, Trajectory)
    passed = [one for one in played if not one.faults and one.decisions]
    distinct = without_duplicates(passed)
    judge = workshop.recipe.judge or workshop.recipe.teacher
    approved = _judged(distinct, judge, workshop) if judge else distinct
    kept, held_out = split_by_family(approved, workshop.recipe.seed)
    if not kept:
        raise BotplanError(
            f"None of the {len(played):,} conversations is fit to train on; "
            f"{workshop.folder / SIMULATED} has "
            "their faults. Raise --requests, or use a stronger teacher or judge, or none."
        )
    write_records(workshop.folder / HELD_OUT, held_out)
    write_records(workshop.folder / KEPT, kept)
    rejected = f", {len(distinct) - len(approved):,} that the judge rejected" if judge else ""
    duplicates = len(passed) - len(distinct) + len(approved) - len(kept) - len(held_out)
    return (
        f"Kept {len(kept):,} to train on, and held out {len(held_out):,} in "
        f"{len({one.family for one in held_out}):,} families. Dropped {len(played) - len(passed):,} that "
        f"failed{rejected} and {duplicates:,} duplicates."
    )


def without_duplicates(trajectories: Sequence[Trajectory]) -> list[Trajectory]:
    """The same words count again under another list of tools, since that is another choice."""
    distinct: dict[str, Trajectory] = {}
    for one in trajectories:
        key = digest(_wording(one), sorted(card.name for card in one.cards), [d.tool for d in one.decisions])
        distinct.setdefault(key, one)
    return list(distinct.values())


def split_by_family(
    trajectories: Sequence[Trajectory], seed: int
) -> tuple[list[Trajectory], list[Trajectory]]:
    """Every tool and kind of request stays in training. Scenarios bring their own split, and all stay."""
    families: defaultdict[str, list[Trajectory]] = defaultdict(list)
    for one in trajectories:
        if one.exercise:
            families[one.family].append(one)
    teaching = Counter(subject for members in families.values() for subject in members[0].subjects)
    wanted = _HELD_OUT_SHARE * sum(map(len, families.values()))
    chosen: set[str] = set()
    for family in sorted(families, key=lambda family: digest(seed, family)):
        subjects = families[family][0].subjects
        if wanted > 0 and all(teaching[subject] > 1 for subject in subjects):
            teaching.subtract(subjects)
            chosen.add(family)
            wanted -= len(families[family])
    kept = [one for one in trajectories if not (one.exercise and one.family in chosen)]
    taught = set(map(_wording, kept))
    return kept, [one for family in sorted(chosen) for one in families[family] if _wording(one) not in taught]


def is_good(trajectory: Trajectory, judge: Engine) -> bool:
    lines = [
        step_lines(entry)
        if isinstance(entry, Step)
        else f"{'User' if isinstance(entry, Request) else 'Assistant'}: {entry.text}\n"
        for entry in trajectory.entries
    ]
    question = f"{tool_list(trajectory.tools.values())}\n\n{''.join(lines)}\nDid the assistant do well?"
    messages = [Message("system", _JUDGING), Message("user", f"{question} Answer Yes or No.")]
    try:
        return judge.complete(Prompt(messages, constraint=Choice(("Yes", "No")), role="judge")).text == "Yes"
    except ContextOverflowError:
        return False


def _judged(trajectories: Sequence[Trajectory], judge: str, workshop: Workshop) -> list[Trajectory]:
    journal = Journal(workshop.folder / "work" / f"judgements-{digest(judge)}.jsonl", _Judgement)
    known = {judgement.key: judgement for judgement in journal.records}
    approved = []
    with (
        workshop.engine(workshop.resolve(judge)) as engine,
        workshop.progress.task(f"Asking {engine.name}") as update,
    ):
        for done, one in enumerate(trajectories, 1):
            key = digest(one.cards, one.entries)
            if (
                not one.exercise
                or (known.get(key) or journal.add(_Judgement(key, is_good(one, engine)))).is_good
            ):
                approved.append(one)
            update(done / len(trajectories))
    return approved


def _wording(trajectory: Trajectory) -> str:
    return " ".join(words(" ".join(trajectory.requests)))
