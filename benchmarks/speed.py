"""Everyday requests over ten tools: botplan beside smolagents' ToolCallingAgent, both warm.

    python benchmarks/speed.py [--model smollm2-1.7b:q4_k_m] [--requests N] [--cap SECONDS]

Both load the same GGUF file with the same threads, read their fixed prompt on a request that is not
timed, and then take turns. Needs `pip install smolagents`.
"""

import argparse
import json
import math
import resource
import statistics
import subprocess
import sys
import tempfile
import time
import warnings

from everyday import TOOLS

from botplan import Agent, load_model
from botplan.core.home import Home
from botplan.engines.llama_context import default_threads
from botplan.models.resolve import resolve_model

WARM_UP = "What's the weather in Lima?"
# Each request, and what a right reply must hold.
REQUESTS = [
    ("How warm is it in Rome right now?", "14"),
    ("Convert 80 euros to pounds.", "71.1"),
    ("Start a timer for 45 minutes.", "45"),
    ("What is the status of order A-2210?", "processing"),
    ("Look up Maya Lindqvist's phone number.", "555 0134"),
    ("Switch the bedroom light on.", "bedroom"),
    ("What's the weather like in Kyoto?", "rain"),
    ("How many yen are 20 dollars?", "3000"),
    ("Cancel order A-2210.", "cancel"),
    ("Which orders does Tomas Reyes have?", "A-1042"),
    ("Email Tomas Reyes that the meeting is off.", "sent"),
    ("What's the weather in Oslo and in Lima?", "24"),
]
FIRST_REQUEST = "Is it snowing in Oslo?"


def first_request(path, home, request):
    """Runs in a process of its own."""
    result = Agent(load_model(path, home=home), TOOLS).run(request)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"read": result.usage.tokens_read, "steps": len(result.steps), "peak": peak}))


def timed(action, *arguments, **options):
    started = time.perf_counter()
    value = action(*arguments, **options)
    return value, time.perf_counter() - started


def bare_rates(agent):
    """Seconds for a token read in a full batch and for one written, after a prefix like the agent's."""
    context = agent.model._context
    start, size = context.length(), context.batch_size
    _, reading = timed(context.decode, range(100, 100 + size), start, True)
    writing = [timed(context.decode, [100], start + size + n, True)[1] for n in range(9)]
    context.truncate(start)
    return reading / size, statistics.median(writing)


def peer_answer(peer, request, cap):
    """None if it was still at work after `cap` seconds."""
    from smolagents import AgentGenerationError

    peer.model.deadline = time.monotonic() + cap
    try:
        return str(peer.run(request))
    except AgentGenerationError:
        if time.monotonic() < peer.model.deadline:
            raise
        return None


def holds(reply, fact):
    return fact.lower() in reply.lower().replace(",", "")


def compare(agent, path, requests, cap):
    from smolagents_peer import make_agent

    warnings.filterwarnings("ignore", "Function .* has decorators")
    peer = make_agent(path, [tool.function for tool in TOOLS], default_threads())
    peer.run(WARM_UP, max_steps=1)
    columns = ["Request", "Tokens read", "Written", "Seconds", "Over bare cost", "Outside llama.cpp", "Right"]
    columns += ["smolagents, seconds", "Right", "Ratio"]
    print("| " + " | ".join(columns) + " |\n" + "|---" * len(columns) + "|")
    times = []
    for request, fact in requests:
        native = agent.model.native_seconds
        result, ours = timed(agent.run, request)
        outside = 1 - (agent.model.native_seconds - native) / ours
        read, written = result.usage.tokens_read, result.usage.tokens_generated
        reading, writing = bare_rates(agent)
        bare = read * reading + written * writing
        answer, theirs = timed(peer_answer, peer, request, cap)
        cells = [request, read, written, f"{ours:.1f}", f"{ours / bare:.2f}", f"{outside:.1%}"]
        cells += [holds(result.text, fact), f"{theirs:.1f}"]
        cells += ["stopped" if answer is None else holds(answer, fact), f"{theirs / ours:.1f}x"]
        print("| " + " | ".join(map(str, cells)) + " |", flush=True)
        times.append((ours, theirs, ours / bare))
    ours, theirs, over = map(statistics.median, zip(*times, strict=True))
    print(
        f"Medians: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.1f}x; {over:.2f} times the bare cost"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="smollm2-1.7b:q4_k_m")
    parser.add_argument("--requests", type=int, default=len(REQUESTS))
    parser.add_argument("--cap", type=float, default=math.inf, help="stop smolagents after so many seconds")
    parser.add_argument("--first-request", nargs=3, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.first_request:
        first_request(*options.first_request)
        return

    command = [sys.executable, "-m", "botplan", "--help"]
    starts = [timed(subprocess.run, command, check=True, capture_output=True)[1] for _ in range(9)]
    print(f"botplan --help: median {statistics.median(starts):.2f} s")

    path = resolve_model(options.model, Home.locate()).path
    with tempfile.TemporaryDirectory() as home:
        for cache, request in (("empty", WARM_UP), ("warm", FIRST_REQUEST)):
            command = [sys.executable, __file__, "--first-request", str(path), home, request]
            output, seconds = timed(subprocess.run, command, check=True, capture_output=True)
            figures = json.loads(output.stdout)
            print(
                f"A new process, {cache} disk cache: {figures['read']} tokens read, {figures['steps']} call, "
                f"{seconds:.1f} s from start to exit, peak memory {figures['peak'] / 1e9:.2f} GB",
                flush=True,
            )
        agent = Agent(load_model(path, home=home), TOOLS)
        agent.run(WARM_UP)
        compare(agent, path, REQUESTS[: options.requests], options.cap)


if __name__ == "__main__":
    main()
