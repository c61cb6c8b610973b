"""Fit a model's thresholds in botplan/models/profiles.py, on the sandbox's dev split.

    python benchmarks/fit_profile.py smollm2-1.7b:q4_k_m -n 40

One threshold is varied at a time. A case counts one when it passes, and minus one when it makes a wrong
change; a tie keeps the value nearer to one half. Outputs are recorded as by rounds.py, so only a decision
that comes out differently costs time.
"""

import argparse
from dataclasses import replace
from pathlib import Path

from botplan import load_model
from botplan.bench.sampling import in_running_order, sample
from botplan.bench.sandbox_suite import SandboxSuite
from botplan.bench.strategies import BotplanPlayer
from botplan.engines.recorded import RecordedEngine
from botplan.models.profiles import PROFILES, Profile

GRID = {"opening": (0.2,), "open_point": (0.2, 0.02), "next_step": (0.8,)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("model")
    parser.add_argument("-n", "--limit", type=int)
    parser.add_argument("--threads", type=int)
    parser.add_argument("--folder", type=Path, default=Path("results/rounds"))
    options = parser.parse_args()
    suite = SandboxSuite((), "dev")
    items = in_running_order(sample(suite.items(), options.limit, seed=0))
    recording = options.folder / options.model.replace(":", ".") / "outputs.jsonl"
    player = BotplanPlayer(RecordedEngine(recording, load_model(options.model, threads=options.threads)))

    def score(profile: Profile) -> int:
        PROFILES[options.model.partition(":")[0]] = profile
        outcomes = [suite.play(item, player) for item in items]
        passed, harmful = sum(one.passed for one in outcomes), sum(bool(one.side_effects) for one in outcomes)
        print(f"{profile}: {passed} of {len(items)} passed, {harmful} harmful", flush=True)
        return passed - harmful

    best, most = Profile(), score(Profile())
    for name, values in GRID.items():
        for value in values:
            if (points := score(tried := replace(best, **{name: value}))) > most:
                best, most = tried, points
    print("Best:", best)


if __name__ == "__main__":
    main()
