"""Send gold calls through the agent, as they are and with one value made wrong. It needs no model.

    python benchmarks/replay.py DATA_FOLDER [--only sgd,nlupp,workbench,scenarios] [--show]

benchmarks/README.md gives the method.
"""

import argparse
from collections.abc import Iterator, Sequence
from pathlib import Path

from public import nlupp, sgd, workbench
from replaying.plays import replay_conversations, replay_scenarios
from replaying.tally import Tally

from botplan.sandbox import load_cases

HERE = Path(__file__).parent
PUBLIC_SETS = ("sgd", "nlupp", "workbench")
SETS = (*PUBLIC_SETS, "scenarios")


def tallies(data: Path, sets: Sequence[str], seed: int, every: int) -> Iterator[Tally]:
    if "sgd" in sets:
        yield replay_conversations("SGD", sgd.load(data / "sgd")[::every], seed)
    if "nlupp" in sets:
        for kind in nlupp.SLOTS:
            yield replay_conversations(f"NLU++ {kind}", nlupp.load(data / "nlupp", kind)[::every], seed)
    if "workbench" in sets:
        tasks = [task for task in workbench.load(data / "workbench", "dev") if task.writes]
        yield replay_conversations("WorkBench dev", [task.conversation() for task in tasks[::every]], seed)
    if "scenarios" in sets:
        cases = [*load_cases(), *load_cases([HERE / "everyday_dev", HERE / "held_out" / "travel.yaml"])]
        cases = [case for case in cases if case.variant == "all_tools"][::every]
        for split in ("dev", "test"):
            yield replay_scenarios(f"Scenarios {split}", [one for one in cases if one.split == split], seed)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA_FOLDER", help="holds sgd, nlupp and workbench")
    parser.add_argument("--only", default=",".join(SETS), help="the sets to play, with commas between")
    parser.add_argument("--show", action="store_true", help="print each miss, except in test splits")
    parser.add_argument("--seed", type=int, default=0, help="chooses the wrong values")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play only every Nth case")
    options = parser.parse_args(arguments)
    if options.every < 1:
        parser.error("--every must be 1 or more.")
    sets = options.only.split(",")
    for name in sets:
        if name not in SETS:
            parser.error(f"There is no set named {name!r}. Choose among {', '.join(SETS)}.")
        if name in PUBLIC_SETS and not (options.data / name).is_dir():
            parser.error(f"{options.data} has no folder {name}. Add it, or leave the set out with --only.")
    for tally in tallies(options.data, sets, options.seed, options.every):
        print(*(tally.details if options.show else ()), *tally.lines(), "", sep="\n", flush=True)


if __name__ == "__main__":
    main()
