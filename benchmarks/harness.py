"""What the long benchmarks share: their options, a fair order, a results file that resumes, and a summary."""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from statistics import median
from typing import Any, TypeVar
from unittest.mock import patch

from botplan import load_model
from botplan.bench.statistics import estimate_rate
from botplan.core.usage import Usage
from botplan.engines.engine import Completion, Engine, Prompt, Reading
from botplan.engines.recorded import RecordedEngine

Record = dict[str, Any]
T = TypeVar("T")


def parser(description: str | None, has_splits: bool = True) -> argparse.ArgumentParser:
    options = argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = options.add_argument
    add("--out", type=Path, required=True, help="JSON Lines, a line for each case. A run goes on from it.")
    add("--split", choices=("dev", "test") if has_splits else ("dev",), default="dev")
    add("--model")
    add("--threads", type=int)
    add("--context-size", type=int)
    add("--recording", type=Path, help="Keeps the outputs, so that only prompts that changed cost time.")
    add("--limit", type=int, help="Only the first cases of the order.")
    add("--only", type=lambda text: text.split(","), metavar="IDS", help="Ids or kinds, between commas.")
    add("--again", action="store_true", help="Also play the cases that have a result.")
    add("--report", action="store_true", help="Play nothing, and summarize the results so far.")
    add("--failures", action="store_true", help="Print the transcripts of the dev cases that failed.")
    return options


def interleaved(items: Iterable[T], stratum: Callable[[T], Any]) -> list[T]:
    """Every start of this order holds each stratum in about its share."""
    strata = defaultdict(list)
    for item in items:
        strata[stratum(item)].append(item)
    spread = [((n + 0.5) / len(same), item) for same in strata.values() for n, item in enumerate(same)]
    return [item for _, item in sorted(spread, key=lambda pair: pair[0])]


def run(
    options: argparse.Namespace,
    setup: Mapping[str, Any],
    cases: Sequence[Any],
    play: Callable[[Any, Engine], Record],
) -> list[Record]:
    """Play the cases, each with an `id` and a `kind`, that have no result under this setup."""
    chosen = [case for case in cases if not options.only or {case.id, case.kind} & set(options.only)]
    if not (chosen := chosen[: options.limit]):
        raise SystemExit("No case has such an id or kind.")
    done, setup = stored(options, setup), _whole(options, setup)
    waiting = [case for case in chosen if options.again or case.id not in done]
    if waiting and not options.report:
        options.out.parent.mkdir(parents=True, exist_ok=True)
        engine = load_model(options.model, threads=options.threads, context_size=options.context_size)
        engine = RecordedEngine(options.recording, engine) if options.recording else engine
        with closing(engine):
            for case in waiting:
                with _metered(engine) as cost:
                    record = {"id": case.id, "kind": case.kind, "setup": setup, **play(case, engine)}
                done[case.id] = record = record | cost
                with options.out.open("a", encoding="utf-8") as file:
                    file.write(f"{json.dumps(record, ensure_ascii=False)}\n")
                verdict = "right" if record["right"] else "WRONG"
                print(f"{case.id}: {verdict}, {record['seconds']:.0f} s", flush=True)
    records = [done[case.id] for case in chosen if case.id in done]
    if options.failures and options.split == "dev":
        for record in (record for record in records if not record["right"]):
            print(f"\n== {record['id']}: {'; '.join(record['faults'])}", *record["transcript"], sep="\n")
            print(*(f"  [{line}]" for line in record["outputs"]), sep="\n")
    return records


def _whole(options: argparse.Namespace, setup: Mapping[str, Any]) -> Record:
    return {**setup, "split": options.split, "model": options.model}


def stored(options: argparse.Namespace, setup: Mapping[str, Any]) -> dict[str, Record]:
    """The latest result of each case."""
    lines = options.out.read_text(encoding="utf-8").split("\n") if options.out.exists() else []
    records = [json.loads(line) for line in lines if line]
    return {record["id"]: record for record in records if record["setup"] == _whole(options, setup)}


@contextmanager
def _metered(engine: Engine) -> Iterator[Record]:
    """Yields a record that holds, after the block, what the model wrote and what that cost."""
    stream, usages, outputs = engine.stream, [], []

    def metered(prompt: Prompt) -> Generator[Reading | str, None, Completion]:
        completion = yield from stream(prompt)
        usages.append(usage := completion.usage)
        calls = "".join(f" {call.name}({call.arguments})" for call in completion.calls)
        doubts = [
            f"{completion.text[at : at + 8]!r} {p:.2f}" for at, p in completion.token_probabilities if p < 0.9
        ]
        doubts += [f"{max(completion.probabilities.values()):.2f}"] if completion.probabilities else []
        sureness = f" ({', '.join(doubts)})" * bool(doubts)
        outputs.append(f"{prompt.role}, read {usage.tokens_read}: {completion.text}{calls}{sureness}")
        return completion

    cost: Record = {}
    started = time.perf_counter()
    with patch.object(engine, "stream", metered):
        yield cost
    cost |= vars(sum(usages, Usage())) | {"seconds": round(time.perf_counter() - started, 2)}
    cost["outputs"] = outputs


def rate(records: Sequence[Record], field: str) -> str:
    """Records of one `group`, such as a template's tasks, do not count as independent."""
    values = [float(record[field]) for record in records]
    found = estimate_rate(values, [record.get("group", record["id"]) for record in records])
    return f"{sum(values):.0f}/{len(values)} = {found.mean:.0%} ({found.low:.0%} to {found.high:.0%})"


def summarize(records: Sequence[Record], also: Sequence[str]) -> None:
    if not records:
        print("There are no results yet.")
        return
    print(f"\n{records[0]['setup']}, with 95% intervals")
    for kind in sorted({record["kind"] for record in records}):
        print(f"  {kind:<15} {rate([record for record in records if record['kind'] == kind], 'right')}")
    for field in ("right", *also):
        print(f"{field.replace('_', ' '):<18}{rate(records, field)}")
    seconds, read, written = (
        median(record[field] for record in records)
        for field in ("seconds", "tokens_read", "tokens_generated")
    )
    print(f"The median case took {seconds:.1f} s, read {read:.0f} tokens and wrote {written:.0f}.")
