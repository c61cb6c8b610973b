"""Stage 3: an example for each step, as chat JSON Lines for any trainer and as packs for our own."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from botplan.engines.engine import Message
from botplan.engines.llama import LlamaEngine
from botplan.models.tuned import PROMPT_VERSION
from botplan.tuning.packing import Example, Pack, packs_of
from botplan.tuning.prompts import Question, questions_of
from botplan.tuning.rating import HELD_OUT, KEPT
from botplan.tuning.records import read_records, write_records
from botplan.tuning.trajectory import Trajectory
from botplan.tuning.workshop import Workshop

TRAIN, TEST, PACKS = "train.jsonl", "test.jsonl", "packs.jsonl"


@dataclass(frozen=True)
class ChatExample:
    messages: list[Message]  # the last is the assistant's turn, up to the end of this step
    target: str  # the end of that turn, which is this step
    family: str
    prompt_version: int = PROMPT_VERSION


def export(workshop: Workshop) -> str:
    kept, held_out = (read_records(workshop.folder / name, Trajectory) for name in (KEPT, HELD_OUT))
    examples: list[ChatExample] = []
    packs: list[Pack] = []
    with (
        workshop.local_engine(workshop.base()) as model,
        workshop.progress.task("Writing the examples") as update,
    ):
        done = 0
        for _, group in groupby(kept, key=lambda one: (one.instructions, one.cards)):
            conversations = []
            for trajectory in group:
                steps = list(questions_of(trajectory, model))
                examples += [chat_example(questions, trajectory.family) for questions in steps]
                conversations.append(tokenized(steps, model))
                done += 1
            packs += packs_of(conversations)
            update(done / len(kept))
        tests = [chat_example(step, one.family) for one in held_out for step in questions_of(one, model)]
    write_records(workshop.folder / TRAIN, examples)
    write_records(workshop.folder / TEST, tests)
    write_records(workshop.folder / PACKS, packs)
    tokens, targets = sum(len(pack.tokens) for pack in packs), sum(len(pack.targets) for pack in packs)
    return (
        f"{len(examples):,} steps in {workshop.folder / TRAIN}. Packed, they are {len(packs):,} sequences of "
        f"{tokens:,} tokens in all, of which the planner writes {targets:,}."
    )


def chat_example(questions: Sequence[Question], family: str) -> ChatExample:
    (first, _), (last, output) = questions[0], questions[-1]
    turn = last.prefill + output
    return ChatExample([*last.messages, Message("assistant", turn)], turn[len(first.prefill) :], family)


def tokenized(steps: Sequence[Sequence[Question]], model: LlamaEngine) -> list[Example]:
    """By llama.cpp itself, so that training cannot differ from use by a single token."""
    return [model.tokens_of(prompt, output) for questions in steps for prompt, output in questions]
