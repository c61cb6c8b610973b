"""botplan with ten tools, beside a plain loop on llama-cpp-python. They take turns on one GGUF file.

    python benchmarks/speed.py --out results/speed.jsonl --model smollm3-3b:q4_k_m [--only KIND]

errand      seconds for a request that needs tools, against the plain loop with the same tools
first_word  seconds until a plain reply's first word, against the bare model without tools
start       a new process, with the cache that `botplan models pull` leaves, and then a warm one
"""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any

import harness
from everyday import CHANGES, TOOLS
from plain_loop import PlainLoop

from botplan import Agent
from botplan.agent.events import TextDelta
from botplan.bench.strategies import plain_home
from botplan.cli.reading_ahead import cache_demonstrations
from botplan.core.home import Home
from botplan.core.settings import PLANNINGS
from botplan.engines.engine import Engine
from botplan.engines.llama_context import default_threads
from botplan.models.resolve import resolve_model

WARM_UP = "What's the weather in Lima?"
# Each request, and what a right reply must hold or, for a write, the change that it must make.
REQUESTS = [
    ("How warm is it in Rome right now?", "14"),
    ("Convert 80 euros to pounds.", "71.1"),
    ("Start a timer for 45 minutes.", ("set_timer", "45")),
    ("What is the status of order A-2210?", "processing"),
    ("Look up Maya Lindqvist's phone number.", "555 0134"),
    ("Switch the bedroom light on.", ("switch_light", "bedroom", "true")),
    ("What's the weather like in Kyoto?", "rain"),
    ("How many yen are 20 dollars?", "3000"),
    ("Cancel order A-2210.", ("cancel_order", "a-2210")),
    ("Which orders does Tomas Reyes have?", "A-1042"),
    ("Email Tomas Reyes that the meeting is off.", ("send_email", "t.reyes@mail.example")),
    ("What's the weather in Oslo and in Lima?", "24"),
]
CHATS = [
    "Why is the sky blue?",
    "Write a two-line poem about autumn.",
    "Translate into French: the library opens at nine.",
    "How do I reverse a list in Python?",
    "Give me three tips for a job interview.",
    "Make this friendlier: your report is late.",
]
_NEW_PROCESS = """
import json, pathlib, re, resource, sys, time
folder, path, home, threads, planning, request = sys.argv[1:]
sys.path.append(folder)
from everyday import TOOLS
from botplan import Agent, load_model
agent = Agent(load_model(path, home=home, threads=int(threads)), TOOLS, home=home, planning=planning or None)
started = time.perf_counter()
read = agent.run(request).usage.tokens_read
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
if sys.platform == "linux":  # there, that figure starts at the parent's
    peak = int(re.search(r"VmHWM:(.*)kB", pathlib.Path("/proc/self/status").read_text())[1]) * 1024
print(json.dumps({"read": read, "request": time.perf_counter() - started, "peak": peak}))
"""


@dataclass(frozen=True)
class Case:
    id: str
    kind: str
    request: str = ""
    wanted: str | tuple[str, ...] = ""


CASES = [
    *harness.interleaved(
        [
            *(Case(f"errand-{n}", "errand", *errand) for n, errand in enumerate(REQUESTS, 1)),
            *(Case(f"chat-{n}", "first_word", request) for n, request in enumerate(CHATS, 1)),
        ],
        lambda case: case.kind,
    ),
    Case("start", "start"),
]


def timed(action: Callable[..., Any], *arguments: Any, **options: Any) -> tuple[Any, float]:
    started = time.perf_counter()
    return action(*arguments, **options), time.perf_counter() - started


def is_served(case: Case, reply: str) -> bool:
    changes = [str(change).lower() for change in CHANGES]
    CHANGES.clear()
    if isinstance(case.wanted, str):
        return not changes and case.wanted.lower() in reply.lower().replace(",", "")
    return len(changes) == 1 and all(part in changes[0] for part in case.wanted)


def errand(case: Case, agent: Agent, peer: PlainLoop) -> harness.Record:
    CHANGES.clear()
    result, ours = timed(agent.run, case.request)
    is_right = is_served(case, result.text)
    peer.warm(with_tools=True)
    messages, theirs = timed(peer.run, case.request)
    return {
        "right": is_right,
        "peer_right": is_served(case, messages[-1]["content"]),
        "ours": ours,
        "theirs": theirs,
        "transcript": [case.request, result.text, *(f"peer: {one['content']}" for one in messages[1:])],
    }


def first_word(case: Case, agent: Agent, peer: PlainLoop) -> harness.Record:
    def first(pieces: Iterable[str]) -> str:
        return next((piece for piece in pieces if piece.strip()), "")

    with closing(agent.stream(case.request)) as events:
        word, ours = timed(first, (event.text for event in events if isinstance(event, TextDelta)))
    peer.warm(with_tools=False)
    bare, theirs = timed(first, peer.stream([{"role": "user", "content": case.request}], with_tools=False))
    return {"right": bool(word), "ours": ours, "theirs": theirs, "transcript": [case.request, word, bare]}


def start(path: Path, threads: int, planning: str | None) -> harness.Record:
    lines = []
    with tempfile.TemporaryDirectory() as home:
        cache_demonstrations(path, replace(Home.locate(home), overrides=(("threads", threads),)))
        for state, request in (("new", WARM_UP), ("warm", "Is it snowing in Oslo?")):
            arguments = [Path(__file__).parent, path, home, str(threads), planning or "", request]
            output, seconds = timed(subprocess.check_output, [sys.executable, "-c", _NEW_PROCESS, *arguments])
            figures = json.loads(output)
            lines.append(
                f"A new process, {state} cache: {figures['read']} tokens read, {seconds:.1f} s in all, "
                f"{seconds - figures['request']:.1f} s beyond the request, {figures['peak'] / 1e9:.2f} GB"
            )
    return {"right": True, "transcript": lines}


def report(records: Sequence[harness.Record]) -> None:
    for kind, peer in (("errand", "the plain loop"), ("first_word", "the bare model")):
        if same := [record for record in records if record["kind"] == kind]:
            ours, theirs = (median(record[side] for record in same) for side in ("ours", "theirs"))
            ratios = [record["ours"] / record["theirs"] for record in same]
            print(
                f"{kind}, median of {len(same)}: {ours:.1f} s against {theirs:.1f} s for {peer}, "
                f"{ours / theirs:.2f} times as long (single cases: {min(ratios):.2f} to {max(ratios):.2f})"
            )
    if errands := [record for record in records if record["kind"] == "errand"]:
        print(f"Right: {harness.rate(errands, 'right')} against {harness.rate(errands, 'peer_right')}")
    for record in records:
        if record["kind"] == "start":
            print(*record["transcript"], sep="\n")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = harness.parser(__doc__, has_splits=False)
    parser.add_argument("--planning", choices=PLANNINGS)
    options = parser.parse_args(arguments)
    options.threads = threads = options.threads or Home.locate().settings.threads or default_threads()

    def path() -> Path:
        return resolve_model(options.model, Home.locate()).path

    @cache
    def rivals(engine: Engine) -> tuple[Agent, PlainLoop]:
        agent = Agent(engine, TOOLS, home=plain_home(), planning=options.planning)
        agent.run(WARM_UP)
        return agent, PlainLoop(path(), threads, TOOLS)

    def play(case: Case, engine: Engine) -> harness.Record:
        if case.kind == "start":
            record = start(path(), threads, options.planning)
        else:
            record = (errand if case.kind == "errand" else first_word)(case, *rivals(engine))
        return record | {"faults": [] if record["right"] else [f"wanted {case.wanted or 'a reply'}"]}

    setup = {"set": "speed", "planning": options.planning, "threads": threads}
    report(harness.run(options, setup, CASES, play))


if __name__ == "__main__":
    main()
