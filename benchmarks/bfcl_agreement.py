"""Does botplan's BFCL checker give the verdicts of BFCL's own?

    pip download --no-deps bfcl-eval
    python benchmarks/bfcl_agreement.py bfcl_eval-*.whl

Both judge right answers drawn from the ground truth, and random mutations of them. BFCL's checker is
imported from the wheel, which is not installed.
"""

import argparse
import json
import random
import sys
from collections import Counter, defaultdict
from pathlib import Path
from types import SimpleNamespace

from botplan.bench.bfcl.checker import find_faults
from botplan.bench.bfcl.data import read_entries
from botplan.sandbox.interface import ToolCall

CATEGORIES = [
    "simple_python",
    "multiple",
    "parallel",
    "parallel_multiple",
    "simple_java",
    "simple_javascript",
]


def import_their_checker(wheel):
    sys.path.insert(0, str(wheel))
    # The real table imports every vendor's client, and the checker reads only this flag from it.
    models = defaultdict(lambda: SimpleNamespace(underscore_to_dot=False))
    sys.modules["bfcl_eval.constants.model_config"] = SimpleNamespace(MODEL_CONFIG_MAPPING=models)
    from bfcl_eval.constants.enums import Language
    from bfcl_eval.eval_checker.ast_eval.ast_checker import ast_checker

    def accepts(entry, calls):
        functions = [declared.model_dump() for declared in entry.declarations]
        output = [{call.name: call.arguments} for call in calls]
        language = Language[entry.language.upper()]
        return ast_checker(functions, output, entry.expected, language, entry.category, "model")["valid"]

    return accepts


def draw(option, rng):
    """One value out of an allowed one, whose objects list the allowed values of each key."""
    if isinstance(option, list):
        return [draw(item, rng) for item in option]
    if not isinstance(option, dict):
        return option
    chosen = {key: rng.choice(v) if v and isinstance(v, list) else v for key, v in option.items()}
    return {key: draw(value, rng) for key, value in chosen.items() if value != ""}


def as_source(value, parameter, language, rng):
    kind = parameter.get("type")
    if isinstance(value, str):
        return json.dumps(value) if rng.random() < 0.1 else value
    if language == "javascript" or not isinstance(value, list | dict):
        return json.dumps(value) + ("L" if kind == "long" and rng.random() < 0.9 else "")
    if isinstance(value, dict):
        puts = " ".join(f"put({json.dumps(key)}, {json.dumps(item)});" for key, item in value.items())
        return f"new HashMap<String, Object>() {{{{ {puts} }}}}"
    inner = parameter.get("items", {})
    items = ", ".join(
        json.dumps(item) if rng.random() < 0.5 else as_source(item, inner, language, rng) for item in value
    )
    return f"new Object[]{{{items}}}" if kind == "Array" else f"new ArrayList<>(Arrays.asList({items}))"


def mutate_value(value, rng):
    options = [None, "", 0, True, [], {}, str(value), [value]]
    if isinstance(value, str):
        options += [value.upper(), value.replace(" ", "_"), f" {value}.", value + "x", value[:-1]] * 2
    elif isinstance(value, int | float):
        options += [value + 1, float(value), int(value), -value] * 2
    elif value and isinstance(value, list):
        at = rng.randrange(len(value))
        changed = [*value[:at], mutate_value(value[at], rng), *value[at + 1 :]]
        options += [value[::-1], value[1:], *[changed] * 8]
    elif value and isinstance(value, dict):
        key = rng.choice(list(value))
        without = {other: item for other, item in value.items() if other != key}
        options += [without, value | {"extra": 1}, *[value | {key: mutate_value(value[key], rng)}] * 6]
    return rng.choice(options)


def make_answer(entry, rng, mutations):
    calls = [(name, draw(allowed, rng)) for expected in entry.expected for name, allowed in expected.items()]
    rng.shuffle(calls)
    for _ in range(mutations):
        at = rng.randrange(len(calls))
        name, arguments = calls[at]
        other = rng.choice(entry.declarations)
        roll = rng.random()
        if roll < 0.05:
            calls.append(calls[at])
        elif roll < 0.1 and len(calls) > 1:
            del calls[at]
        elif roll < 0.15:
            calls[at] = (rng.choice([other.name, name.upper()]), arguments)
        elif roll < 0.25:
            key = rng.choice([*other.parameters["properties"], "extra"])
            calls[at] = (name, arguments | {key: mutate_value(arguments.get(key, 1), rng)})
        elif isinstance(changed := mutate_value(arguments, rng), dict):
            calls[at] = (name, changed)
    if entry.language != "python":
        types = entry.declarations[0].parameters["properties"]
        calls = [
            (name, {k: as_source(v, types.get(k, {}), entry.language, rng) for k, v in arguments.items()})
            for name, arguments in calls
        ]
    return [ToolCall(name, arguments) for name, arguments in calls]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("wheel", type=Path)
    parser.add_argument("--answers", type=int, default=50, help="for each case")
    options = parser.parse_args()
    they_accept = import_their_checker(options.wheel)
    rng = random.Random(0)
    disagreements = 0
    for category in CATEGORIES:
        counts = Counter({"accepted by both": 0, "rejected by both": 0, "disagreed": 0})
        for entry in read_entries(options.wheel, category):
            for number in range(options.answers):
                calls = make_answer(entry, rng, mutations=(0, 1, 1, 1, 2)[number % 5])
                ours = not find_faults(entry, calls)
                try:
                    theirs = they_accept(entry, calls)
                except (AttributeError, TypeError):
                    theirs = False
                    counts["crashed BFCL's checker, taken as rejected"] += 1
                if ours == theirs:
                    counts["accepted by both" if ours else "rejected by both"] += 1
                else:
                    counts["disagreed"] += 1
                    print(f"{entry.id}: botplan {ours}, BFCL {theirs}: {calls}", file=sys.stderr)
        print(f"{category}: " + ", ".join(f"{count:,} {label}" for label, count in counts.items()))
        disagreements += counts["disagreed"]
    sys.exit(1 if disagreements else 0)


if __name__ == "__main__":
    main()
