"""One round of work on accuracy: play a sample, show the transcripts, and pair it with an earlier round.

The model's outputs are recorded, so a later round pays only for the prompts that changed, and with
--replay it needs no model. Times mean nothing here: `botplan bench` measures those.

    python benchmarks/rounds.py benchmarks/everyday_dev --name before
    python benchmarks/rounds.py benchmarks/everyday_dev --name after --against before
    python benchmarks/rounds.py bfcl:multiple,irrelevance --data BFCL -n 40 --name before
"""

import argparse
import json
from collections import defaultdict
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

from public.trial import LONGEST_OUTPUT

from botplan import load_model
from botplan.agent.loop import Loop
from botplan.agent.session import Session
from botplan.bench.bfcl.ids import read_ids
from botplan.bench.bfcl.suite import BfclSuite
from botplan.bench.native import NativePlayer
from botplan.bench.restbench.suite import RestBenchSuite
from botplan.bench.sampling import in_running_order, sample
from botplan.bench.sandbox_suite import SandboxSuite
from botplan.bench.statistics import Estimate, estimate_difference, estimate_rate
from botplan.bench.strategies import BotplanPlayer
from botplan.bench.suite import Item, Suite
from botplan.core.files import write_atomically
from botplan.core.text import printable, shorten, to_json
from botplan.core.transcript import Entry, Reply, Step
from botplan.engines.recorded import RecordedEngine

TEST_IDS = Path(__file__).parent / "held_out" / "bfcl_ids.json"
Verdicts = dict[str, dict[str, Any]]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("suite", help="sandbox, restbench, bfcl:CATEGORY,... or a folder of scenarios")
    parser.add_argument("--data", type=Path, help="BFCL's or RestBench's")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--model", default="smollm2-1.7b:q4_k_m")
    parser.add_argument("--native", action="store_true", help="the model's own tool calling")
    parser.add_argument("--relax", action="append", default=[], help="a check to do without")
    parser.add_argument("--planning", choices=["stepwise", "direct"])
    parser.add_argument("--threads", type=int)
    parser.add_argument("-n", "--limit", type=int)
    parser.add_argument("--only", default="", help="the cases whose ids contain one of these, by commas")
    parser.add_argument("--folder", type=Path, default=Path("results/rounds"))
    parser.add_argument("--name", default="latest", help="keep the verdicts under this name")
    parser.add_argument("--against", help="the name of an earlier round")
    parser.add_argument("--replay", action="store_true", help="load no model")
    parser.add_argument("--show", choices=["none", "failed", "all"], default="failed")
    return parser.parse_args()


def suite_for(options: argparse.Namespace) -> Suite:
    kind, _, categories = options.suite.partition(":")
    if kind == "bfcl":
        ids, names = read_ids(TEST_IDS), tuple(categories.split(","))
        is_test = options.split == "test"
        return (
            BfclSuite(options.data, names, only=ids)
            if is_test
            else BfclSuite(options.data, names, without=ids)
        )
    if kind == "restbench":
        return RestBenchSuite(options.data, options.split)
    return SandboxSuite(() if kind == "sandbox" else (Path(options.suite),), options.split)


@contextmanager
def watching(entries: list[Entry], probabilities: list[str]) -> Iterator[None]:
    """A suite's transcript has the calls alone. This adds the tasks, held calls and probabilities."""
    events, ask = Loop.events, Session.ask

    def watched_events(loop: Loop, approved: bool | None) -> Generator[Any, None, Any]:
        try:
            return (yield from events(loop, approved))
        finally:
            entries[:] = loop._turn.entries

    def watched_ask(session: Session, *arguments: Any) -> Generator[Any, None, Any]:
        completion = yield from ask(session, *arguments)
        likeliest = sorted(completion.probabilities.items(), key=lambda option: -option[1])[:2]
        probabilities.extend(
            ["/".join(f"{name.strip()} {p:.2f}" for name, p in likeliest if p > 0.02)] * bool(likeliest)
        )
        return completion

    with patch.object(Loop, "events", watched_events), patch.object(Session, "ask", watched_ask):
        yield


def without_idle_replies() -> AbstractContextManager[Any]:
    """Where only calls are scored, nobody reads the reply."""

    def briefly(*_: Any) -> Generator[Any, None, Any]:
        yield from ()
        return Reply(""), None

    return patch("botplan.agent.loop.conclude", briefly)


def line_for(entry: Entry) -> str:
    if not isinstance(entry, Step):
        return f"{type(entry).__name__}: {shorten(to_json(entry.text), 400)}"
    return f"{entry.task} > {entry.tool} {to_json(entry.arguments)} > {shorten(entry.observation, 200)}"


def percent(estimate: Estimate) -> str:
    return f"{estimate.mean:.0%} ({estimate.low:.0%} to {estimate.high:.0%}) of {estimate.count}"


def summarise(items: Sequence[Item], verdicts: Verdicts, earlier: Verdicts) -> None:
    kinds = defaultdict(list)
    for item in items:
        kinds[item.categories[0] if len(item.tools) and not item.variant else "all"].append(item)
    for kind, cases in kinds.items():
        passed = [float(verdicts[case.id]["passed"]) for case in cases]
        effects = sum(bool(verdicts[case.id]["side_effects"]) for case in cases)
        print(
            f"{kind}: {percent(estimate_rate(passed, [c.group for c in cases]))}, side effects in {effects}"
        )
    if paired := [item for item in items if item.id in earlier]:
        gains = {item.id: verdicts[item.id]["passed"] - earlier[item.id]["passed"] for item in paired}
        print("gain:", percent(estimate_difference([*gains.values()], [item.group for item in paired])))
        print("won:", *(case for case, gain in gains.items() if gain > 0))
        print("lost:", *(case for case, gain in gains.items() if gain < 0))


def main() -> None:
    options = parse_options()
    suite = suite_for(options)
    items = in_running_order(sample(suite.items(), options.limit, seed=0))
    items = [item for item in items if any(part in item.id for part in options.only.split(","))]
    folder = options.folder / options.model.replace(":", ".")
    model = None if options.replay else load_model(options.model, threads=options.threads)
    engine = RecordedEngine(folder / "outputs.jsonl", model)
    player = (
        NativePlayer(engine, LONGEST_OUTPUT)
        if options.native
        else BotplanPlayer(engine, None, options.relax, options.planning)
    )
    earlier = json.loads((folder / f"{options.against}.json").read_text()) if options.against else {}
    verdicts: Verdicts = {}
    for item in items:
        entries: list[Entry] = []
        probabilities: list[str] = []
        with ExitStack() as stack:
            stack.enter_context(watching(entries, probabilities))
            if not suite.stateful:
                stack.enter_context(without_idle_replies())
            outcome = suite.play(item, player)
        verdicts[item.id] = {"passed": outcome.passed, "side_effects": outcome.side_effects}
        write_atomically(folder / f"{options.name}.json", json.dumps(verdicts))
        lines = [f"{'pass' if outcome.passed else 'FAIL'} {item.id}"]
        if options.show == "all" or (options.show == "failed" and not outcome.passed):
            lines += [*map(line_for, entries), " | ".join(probabilities), " ".join(outcome.failures)]
        print("\n    ".join(map(printable, lines)), flush=True)
    summarise(items, verdicts, earlier)


if __name__ == "__main__":
    main()
