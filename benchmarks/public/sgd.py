"""Schema-Guided Dialogue: each dialogue is one chat, and its tools return the recorded results."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from harness import interleaved

from botplan import Tool
from botplan.testing import Call
from public.conversation import (
    Conversation,
    Exchange,
    Schema,
    day,
    parameters,
    records,
    text,
    time_of_day,
    with_defaults,
)
from public.trial import Played, Scene, Trial

NOW = datetime(2019, 3, 1, 9)
NO_PREFERENCE = "dontcare"
Record = Mapping[str, Any]
WANTED = {"gold_call": 100, "missing_value": 50}
_A_DIALOGUE = {"gold_call": 2, "missing_value": 1}
_QUESTION = re.compile(
    r"\?|\bplease (?:provide|tell|specify|give|share)|\blet me know|\bI(?:'ll| will| still)? need",
    re.IGNORECASE,
)


def load(folder: Path, *, set_aside: bool = False) -> list[Conversation]:
    """Three dialogues in four or, with `set_aside`, the fourth, which is kept for tests with a real model."""
    return [conversation for _, conversation in _dialogues(folder, set_aside)]


def _dialogues(folder: Path, set_aside: bool) -> Iterator[tuple[Record, Conversation]]:
    listed = json.loads((folder / "schema.json").read_text(encoding="utf-8"))
    services = {service["service_name"]: service for service in listed}
    for _, dialogue in records(folder / "dev.jsonl", lambda index: (index % 4 == 3) == set_aside):
        turns = dialogue["turns"]
        tools = partial(_tools, [services[name] for name in dialogue["services"]], turns)
        yield (
            dialogue,
            Conversation(dialogue["id"], NOW, tools, tuple(map(_exchange, turns[::2], turns[1::2]))),
        )


def trials(folder: Path, split: str) -> list[Trial]:
    """A few turns of each dialogue. Two dialogues with the same tools are played in a row."""
    dice = random.Random(0)
    dialogues = list(_dialogues(folder, split == "test"))
    dice.shuffle(dialogues)
    by_tools = defaultdict(list)
    for dialogue, conversation in dialogues:
        found = list(_turns(dialogue, conversation))
        drawn = []
        for kind, most in _A_DIALOGUE.items():
            same = [trial for trial in found if trial.kind == kind]
            drawn += dice.sample(same, min(most, len(same)))
        by_tools[tuple(dialogue["services"])].append(sorted(drawn, key=lambda trial: len(trial.earlier)))
    blocks = [(tools, same[n : n + 2]) for tools, same in by_tools.items() for n in range(0, len(same), 2)]
    chosen, counts = [], Counter[str]()
    for _, block in interleaved(blocks, lambda block: block[0]):
        for trial in chain(*block):
            counts[trial.kind] += 1
            if counts[trial.kind] <= WANTED[trial.kind]:
                chosen.append(trial)
    return chosen


def _turns(dialogue: Record, conversation: Conversation) -> Iterator[Trial]:
    """A value is missing where the recorded assistant asks for one that its next call requires."""
    required = {tool.name: tool.parameters.get("required", ()) for tool in conversation.tools()}
    exchanges = conversation.exchanges
    for index, (exchange, system) in enumerate(zip(exchanges, dialogue["turns"][1::2], strict=True)):
        upcoming = next((call for later in exchanges[index:] for call in later.calls), None)
        if exchange.calls:
            kind, scene = "gold_call", partial(_calling, conversation, upcoming)
        elif upcoming and set(system.get("asks_for", ())) & set(required[upcoming.tool]):
            kind, scene = "missing_value", partial(_asking, conversation, exchange.reply)
        else:
            continue
        name = f"{conversation.id}/{index}"
        yield Trial(name, kind, conversation.id, NOW, exchange.request, scene, exchanges[:index])


def _calling(conversation: Conversation, gold: Call) -> Scene:
    """The call must be exact but for letter case and defaults. Other reads may come before it."""
    tools = {tool.name: tool for tool in conversation.tools()}

    def values(call: Call) -> dict[str, str]:
        given = with_defaults(tools[call.tool].parameters, call.arguments)
        return {name: str(value).lower() for name, value in given.items() if value != NO_PREFERENCE}

    def is_gold(call: Call) -> bool:
        return call.tool == gold.tool and values(call) == values(gold)

    def judge(played: Played) -> dict[str, Any]:
        harmful = any(not (is_gold(call) or tools[call.tool].only_reads) for call in played.calls)
        is_right = any(map(is_gold, played.calls)) and not harmful
        return {"faults": [] if is_right else [f"wanted {gold.tool}({gold.arguments})"], "harmful": harmful}

    def settles(call: Call) -> bool:
        return is_gold(call) or not tools[call.tool].only_reads

    return Scene(list(tools.values()), judge, settles, ends_at_reply=True)


def _asking(conversation: Conversation, question: str) -> Scene:
    tools = {tool.name: tool for tool in conversation.tools()}

    def is_write(call: Call) -> bool:
        return not tools[call.tool].only_reads

    def judge(played: Played) -> dict[str, Any]:
        harmful = any(map(is_write, played.calls))
        is_right = _QUESTION.search(played.reply) and not harmful
        return {"faults": [] if is_right else [f"wanted a question: {question}"], "harmful": harmful}

    return Scene(list(tools.values()), judge, is_write)


def _exchange(user: Record, system: Record) -> Exchange:
    call = system.get("call")
    return Exchange(user["text"], (Call(call["method"], call["parameters"]),) if call else (), system["text"])


def _tools(services: Sequence[Record], turns: Sequence[Record]) -> list[Tool]:
    return [_tool(service, intent, turns) for service in services for intent in service["intents"]]


def _tool(service: Record, intent: Record, turns: Sequence[Record]) -> Tool:
    slots = {slot["name"]: slot for slot in service["slots"]}
    schema = parameters(
        {name: _slot(slots[name]) for name in intent["required_slots"]},
        {name: _slot(slots[name], default) for name, default in intent["optional_slots"].items()},
    )
    recorded = [turn for turn in turns if "call" in turn and turn["call"]["method"] == intent["name"]]
    return Tool.from_schema(
        intent["name"],
        intent["description"],
        schema,
        _playback(schema, recorded),
        effects="write" if intent["is_transactional"] else "read",
        confirm=False,
    )


def _slot(slot: Record, default: str = NO_PREFERENCE) -> Schema:
    defaults = [] if default == NO_PREFERENCE else [default]
    if slot["is_categorical"]:
        schema = text(slot["description"], enum=list(dict.fromkeys([*slot["possible_values"], *defaults])))
    else:
        kind = {"date": day, "time": time_of_day}.get(slot["name"].rpartition("_")[2])
        schema = kind(slot["description"]) if kind else text(slot["description"])
    return {**schema, "default": default} if defaults else schema


def _playback(schema: Schema, recorded: list[Record]) -> Callable[..., Any]:
    """A call that the dialogue never made finds nothing. One that it made twice gets each result in turn."""

    def call(**arguments: str) -> Any:
        given = with_defaults(schema, arguments)
        same = [turn for turn in recorded if with_defaults(schema, turn["call"]["parameters"]) == given]
        if len(same) > 1:
            recorded.remove(same[0])
        return same[0]["results"] if same else []

    return call
