"""Requests from public data sets, played by botplan or by the model's own tool calling.

    python benchmarks/public_sets.py clinc150 FOLDER --out results/clinc.jsonl --model smollm3-3b:q4_k_m

FOLDER holds a folder for each set, in the layout that benchmarks/README.md describes. Tools have
confirm=False, and a turn that ends by asking for a confirmation is neither right nor harmful.
"""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import harness
from public import intents, sgd, trial, workbench

from botplan.bench.statistics import estimate_difference
from botplan.core.settings import PLANNINGS
from botplan.engines.engine import Engine

SETS = {"clinc150": intents.clinc, "xsid": intents.xsid, "sgd": sgd.trials, "workbench": workbench.trials}


def print_difference(label: str, pairs: Sequence[tuple[harness.Record, harness.Record]]) -> None:
    if pairs:
        gains = [one["right"] - other["right"] for one, other in pairs]
        found = estimate_difference(gains, [one["group"] for one, _ in pairs])
        print(f"{label}: {found.mean:+.0%} ({found.low:+.0%} to {found.high:+.0%}) on {len(pairs)} pairs")


def main(arguments: Sequence[str] | None = None) -> None:
    parser = harness.parser(__doc__)
    parser.add_argument("set", choices=SETS)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--strategy", choices=("botplan", "native"), default="botplan")
    parser.add_argument("--planning", choices=PLANNINGS)
    parser.add_argument("--relax", action="append", default=[], metavar="CHECK")
    options = parser.parse_args(arguments)

    def play(case: trial.Trial, engine: Engine) -> harness.Record:
        by_botplan = partial(trial.by_botplan, planning=options.planning, relax=options.relax)
        player = by_botplan if options.strategy == "botplan" else trial.by_native
        return trial.play(case, partial(player, engine=engine))

    baseline = {"set": options.set, "strategy": "native", "planning": None, "relax": []}
    setup = baseline if options.strategy == "native" else {key: getattr(options, key) for key in baseline}
    records = harness.run(
        options, setup, SETS[options.set](options.folder / options.set, options.split), play
    )
    harness.summarize(records, ("harmful", "confirmed", *["doing_nothing"] * (options.set == "workbench")))
    if options.set == "xsid":
        english = {record["group"]: record for record in records if record["kind"] == "en"}
        for language in intents.LANGUAGES[1:]:
            same = [record for record in records if record["kind"] == language and record["group"] in english]
            print_difference(f"{language} against en", [(one, english[one["group"]]) for one in same])
    if setup != baseline:
        native = harness.stored(options, baseline)
        print_difference(
            "Against native", [(one, native[one["id"]]) for one in records if one["id"] in native]
        )


if __name__ == "__main__":
    main()
