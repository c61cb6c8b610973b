"""How many JSON Schemas register as tools and yield a valid value.

    python benchmarks/schemas.py schemas.jsonl                      a seeded random walk under each grammar
    python benchmarks/schemas.py schemas.jsonl --model smollm2-135m:q8_0 --log run.jsonl --cpu-seconds 240

The data is a JSON list or JSON Lines of objects with `name` and `schema`. Values are judged by the
jsonschema package against the schema as written, not by botplan's own validator.
"""

import argparse
import json
import random
import statistics
import sys
import time
import warnings
from collections import Counter
from pathlib import Path

import jsonschema
import numpy as np
from llguidance import LLMatcher, LLTokenizer
from referencing import Registry

from botplan import BotplanError, Tool, load_model
from botplan.core.errors import EngineError, OutputError, SchemaError
from botplan.core.files import read_text, write_atomically
from botplan.engines.engine import Completion, Engine, Message, Prompt
from botplan.engines.grammar import compile_constraint
from botplan.engines.typed import generate_value

LOG_VERSION = 1
REQUEST = "Write a short, realistic example."
BYTES = LLTokenizer("byte")


class RandomWalk(Engine):
    """Writes a random byte of those that the grammar allows: the worst model there could be."""

    name = "the random walk"
    context_size = 1 << 20

    def __init__(self):
        # Punctuation is favoured so that strings, lists and objects come to an end.
        self.weights = np.full(BYTES.vocab_size, 0.02)
        self.weights[32:127] = 1
        for characters, weight in ((b'"', 30), (b"]}", 6), ([BYTES.eos_token], 10)):
            self.weights[list(characters)] = weight

    def stream(self, prompt):
        chance = random.Random(prompt.seed)
        weights = self.weights.copy()
        weights[ord(",")] = chance.choice((4, 100))  # half of the walks use up an object's optional keys
        matcher = LLMatcher(BYTES, compile_constraint(prompt.constraint), log_level=0)
        written, finish = bytearray(), "length"
        while len(written) < prompt.max_tokens:
            allowed = np.flatnonzero(np.frombuffer(matcher.compute_logit_bias(), np.uint8))
            if matcher.is_error():
                raise EngineError(f"The grammar failed after {bytes(written)!r}: {matcher.get_error()[:80]}")
            [token] = chance.choices(allowed.tolist(), weights[allowed].tolist())
            if token == BYTES.eos_token:
                finish = "stop"
                break
            matcher.consume_token(token)
            written.append(token)
        text = written.decode(errors="strict" if finish == "stop" else "ignore")
        yield text
        return Completion(text, finish)

    def count_tokens(self, text):
        return len(text.encode())


def read_cases(path):
    text = read_text(path)
    try:
        if text.lstrip().startswith("["):
            return json.loads(text)
        return [json.loads(line) for line in text.split("\n") if line.strip()]
    except ValueError as error:
        raise BotplanError(f"{path} is neither a JSON list nor JSON Lines: {error}.") from error


def independent_fault(schema, value):
    """The first thing that jsonschema finds wrong, under the schema's own draft and with formats checked."""
    draft = jsonschema.validators.validator_for(schema, jsonschema.Draft202012Validator)
    validator = draft(schema, registry=Registry(), format_checker=draft.FORMAT_CHECKER)
    # OpenAPI's `nullable` is no JSON Schema keyword, but botplan honours it.
    errors = (e for e in validator.iter_errors(value) if not (e.instance is None and _is_nullable(e.schema)))
    return next((error.message[:200] for error in errors), None)


def _is_nullable(schema):
    return isinstance(schema, dict) and schema.get("nullable") is True


def run_case(engine, case, seed, max_tokens):
    """The outcome is `valid`, `refused` (at registration), `gave up`, `crashed` or `invalid`."""
    record = {"name": case["name"], "seed": seed}
    with warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        try:
            started = time.process_time()
            Tool.from_schema("tool", "", case["schema"], dict)
            record["register_ms"] = round(1000 * (time.process_time() - started), 2)
            prompt = Prompt([Message("user", REQUEST)], max_tokens=max_tokens, seed=seed * 100)
            value = generate_value(engine, prompt, case["schema"]).value
        except SchemaError as error:
            return record | {"outcome": "refused", "detail": str(error)}
        except EngineError as error:
            return record | {"outcome": "crashed", "detail": str(error)}
        except OutputError as error:
            return record | {"outcome": "gave up", "detail": str(error)}
    record["shortened"] = any("shorter" in str(warning.message) for warning in warned)
    if fault := independent_fault(case["schema"], value):
        return record | {"outcome": "invalid", "detail": fault, "value": value}
    return record | {"outcome": "valid", "value": value}


def read_log(path, settings):
    if path is None or not path.exists():
        return []
    header, *records = read_cases(path)
    if header.get("version", LOG_VERSION) > LOG_VERSION:
        raise BotplanError(f"{path} was written by a newer botplan. Upgrade, or name another log.")
    if header != settings:
        raise BotplanError(f"{path} is the log of a run with other settings: {header}. Name another log.")
    return records


def report(records, planned):
    for record in records:
        if record["outcome"] != "valid":
            print(f"{record['outcome']}: {record['name']}, seed {record['seed']}: {record['detail']}")
    counts = Counter(record["outcome"] for record in records)
    print(f"{len(records)} of {planned} runs done")
    for outcome in ("valid", "refused", "gave up", "crashed", "invalid"):
        print(f"{outcome:>8}: {counts[outcome]:4} ({counts[outcome] / max(len(records), 1):.1%})")
    print(f"valid only under tightened bounds: {sum(record.get('shortened', False) for record in records)}")
    if times := [
        record["register_ms"] for record in records if record["seed"] == 0 and "register_ms" in record
    ]:
        print(f"registration: median {statistics.median(times):.1f} ms, slowest {max(times):.0f} ms of CPU")
    return counts["invalid"] + counts["crashed"]


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path)
    parser.add_argument("--model", help="a real model in place of the random walk")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--seeds", type=int, default=1, help="runs for each schema")
    parser.add_argument("--max-tokens", type=int, help="default: 256 for a model, 2,048 bytes for the walk")
    parser.add_argument("--cpu-seconds", type=float, default=float("inf"), help="start no run after this")
    parser.add_argument("--log", type=Path, help="keeps each result; a second run resumes from it")
    options = parser.parse_args()

    max_tokens = options.max_tokens or (256 if options.model else 2048)
    settings = {
        "version": LOG_VERSION,
        "data": options.data.name,
        "model": options.model,
        "tokens": max_tokens,
    }
    records = read_log(options.log, settings)
    runs = [(case, seed) for seed in range(options.seeds) for case in read_cases(options.data)]
    random.Random(0).shuffle(runs)  # so that a run cut short is a fair sample
    done = {(record["name"], record["seed"]) for record in records}
    engine = load_model(options.model, threads=options.threads) if options.model else RandomWalk()
    for case, seed in runs:
        if (case["name"], seed) not in done and time.process_time() < options.cpu_seconds:
            records.append(run_case(engine, case, seed, max_tokens))
            if options.log:
                write_atomically(
                    options.log, "".join(json.dumps(line) + "\n" for line in [settings, *records])
                )
    engine.close()
    return 1 if report(records, len(runs)) else 0


if __name__ == "__main__":
    try:
        sys.exit(main())
    except BotplanError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
