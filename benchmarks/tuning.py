"""Does tuning make a small planner as good as a large one? Every part resumes, and runs by itself.

python benchmarks/tuning.py [tune] [compare] [unseen] [masking] [--tokens N] [--home FOLDER]

tune      tunes --small on the sandbox's dev split and on the schemas of its tools
compare   the tuned planner, --small and --large on the same test cases, with --large in the other roles
unseen    the same, on the travel set, whose tools the tuning never showed
masking   tunes --tiny with and without prompt masking, and compares how often each picks the next step

`compare` and `unseen` need `tune`. Each part prints its figures, and writes them to --output.
"""

import argparse
import json
import sys
from dataclasses import asdict, replace
from pathlib import Path

from botplan.bench.report.tables import percent, points
from botplan.bench.sandbox_suite import SandboxSuite
from botplan.bench.statistics import estimate_difference
from botplan.core.errors import BotplanError
from botplan.core.files import write_atomically
from botplan.core.home import Home
from botplan.models.resolve import resolve_model
from botplan.sandbox import Case, load_cases
from botplan.tuning.evaluating import case_trials, foresee_steps, play_trials
from botplan.tuning.lessons import toolkit_cards
from botplan.tuning.recipe import Recipe
from botplan.tuning.report import gain_of, row_of, step_rate, table
from botplan.tuning.stages import run_stages
from botplan.tuning.workshop import Workshop

UP_TO_PACKAGING = ("simulate", "rate", "export", "train", "package")
SUITE = SandboxSuite(split="test")
TOKENS_A_REQUEST = 120  # fewer than there are, so that the budget ends before the data does
TRAVEL = SandboxSuite((Path(__file__).parent / "held_out" / "travel.yaml",), "test")


def workshop(name: str, model: str, tokens: int, options: argparse.Namespace) -> Workshop:
    recipe = Recipe(
        model=model,
        tools=tuple(toolkit_cards(None).values()),
        instructions=load_cases(split="dev")[0].definition.instructions,
        learning_rate=options.learning_rate,
        requests=max(24, tokens // TOKENS_A_REQUEST),
        max_tokens=tokens,
        seed=options.seed,
    )
    return Workshop(f"{options.name}{name}", recipe, Home.locate(options.home), options.threads)


def tuned(shop: Workshop) -> dict[str, str]:
    return dict(run_stages(shop, UP_TO_PACKAGING))


def tune(options: argparse.Namespace) -> tuple[str, object]:
    summaries = tuned(workshop("", options.small, options.tokens, options))
    return "\n".join(summaries.values()), summaries


def planners_on(
    suite: SandboxSuite, cases: list[Case], limit: int, options: argparse.Namespace
) -> tuple[str, object]:
    shop = workshop("", options.small, options.tokens, options)
    if not shop.tuned.path.exists():
        raise BotplanError(f"There is no planner {shop.name} in {shop.home.root}. Run the part `tune` first.")
    trials = case_trials(suite, cases, limit, options.seed)
    small, large = shop.base(), resolve_model(options.large, shop.home)
    played = {model: play_trials(shop, trials, model, large) for model in (shop.tuned, small, large)}
    rows = {model: row_of(model.name, trials, results, ()) for model, results in played.items()}
    gains = {model.name: gain_of(trials, played[shop.tuned], played[model]) for model in (small, large)}
    ratios = {
        "planning": rows[large].planning_seconds / rows[shop.tuned].planning_seconds,
        "whole case": rows[large].seconds / rows[shop.tuned].seconds,
    }
    lines = [
        f"{len(trials)} test cases, with {large.name} in the other roles and 95% intervals:\n",
        table(list(rows.values())) + "\n",
        *(f"Tuned against {name}: {points(gain)} points of strict pass" for name, gain in gains.items()),
        *(f"Time of {large.name} over tuned, {part}: {ratio:.2f}" for part, ratio in ratios.items()),
    ]
    return "\n".join(lines), {
        "rows": [asdict(row) for row in rows.values()],
        "gains": {name: asdict(gain) for name, gain in gains.items()},
        "time_ratios": ratios,
        "cases": {model.name: [asdict(one) for one in results] for model, results in played.items()},
    }


def compare(options: argparse.Namespace) -> tuple[str, object]:
    return planners_on(SUITE, load_cases(split="test"), options.cases, options)


def unseen(options: argparse.Namespace) -> tuple[str, object]:
    return planners_on(TRAVEL, load_cases(TRAVEL.paths), options.unseen_cases, options)


def masking(options: argparse.Namespace) -> tuple[str, object]:
    on = workshop("-masked", options.tiny, options.masking_tokens, options)
    off = replace(on, name=f"{options.name}-unmasked", recipe=replace(on.recipe, prompt_masking=False))
    training = {shop.name: tuned(shop)["train"] for shop in (on, off)}
    trials = case_trials(SUITE, load_cases(split="test"), options.cases, options.seed)
    groups = [trial.group for trial in trials]
    planners = {"untuned": on.base(), "masking on": on.tuned, "masking off": off.tuned}
    hits = {
        label: [one.hits for one in foresee_steps(on, trials, model)] for label, model in planners.items()
    }
    rates = {label: rate for label, marks in hits.items() if (rate := step_rate(marks, groups))}
    if not rates:
        raise BotplanError("No solution of these cases could be played. Raise --cases.")
    steps = [
        (masked - unmasked, group)
        for first, second, group in zip(hits["masking on"], hits["masking off"], groups, strict=True)
        for masked, unmasked in zip(first, second, strict=True)
    ]
    difference = estimate_difference(*zip(*steps, strict=True))
    lines = [
        f"Next-step accuracy of {on.base().name} on {len(steps)} steps of test solutions (95% intervals):",
        *(f"{label}: {percent(rate)}" for label, rate in rates.items()),
        f"On against off: {points(difference)} points",
    ]
    figures = {label: asdict(rate) for label, rate in rates.items()}
    return "\n".join(lines), {"rates": figures, "difference": asdict(difference), "training": training}


PARTS = {part.__name__: part for part in (tune, compare, unseen, masking)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("parts", nargs="*", metavar="PART", help="default: all four")
    for option, default, meaning in (
        ("--tokens", 460_000, "to train --small on"),
        ("--masking-tokens", 100_000, "to train --tiny on, each way"),
        ("--cases", 60, "for compare and masking"),
        ("--unseen-cases", 48, "for unseen"),
        ("--small", "smollm2-360m:q8_0", "the planner that is tuned"),
        ("--large", "smollm2-1.7b:q4_k_m", "the planner to match"),
        ("--learning-rate", 0.0008, "at its peak"),
        ("--tiny", "smollm2-135m:q8_0", "for masking"),
        ("--name", "sandbox-planner", "of the tuned planner"),
        ("--seed", 0, "of the data and the sample"),
        ("--output", Path("results/tuning"), "the folder for the figures"),
    ):
        parser.add_argument(option, type=type(default), default=default, help=f"{meaning} ({default})")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--home")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"there is no part {min(unknown)}; choose from {', '.join(PARTS)}")
    if min(options.tokens, options.masking_tokens, options.cases, options.unseen_cases) < 1:
        parser.error("tokens and cases must be at least 1")
    for part in options.parts or PARTS:
        try:
            text, figures = PARTS[part](options)
            record = {"version": 1, "options": vars(options), "figures": figures}
            write_atomically(options.output / f"{part}.json", json.dumps(record, indent=1, default=str))
            write_atomically(options.output / f"{part}.md", text + "\n")
        except BotplanError as error:
            sys.exit(str(error))
        print(f"\n{text}\n", flush=True)


if __name__ == "__main__":
    main()
