"""How often the assistant answers a BEIR-layout set's questions rightly, with its search and without.

    python benchmarks/answers.py FOLDER --model smollm2-1.7b:q4_k_m --limit 50 --output answers.jsonl

The corpus is indexed as a user would index it, and the assistant has all its built-in tools but the web.
A reply is right if it holds a gold answer word for word, its list of sources aside; a yes or a no must
open it. Code's account in place of a reply counts as wrong. The same command resumes.
"""

import argparse
import json
import random
import re
import statistics
from pathlib import Path

from botplan.core.numerals import CARDINALS

from botplan import Agent, load_model, search_tools
from botplan.bench.statistics import estimate_rate
from botplan.core.home import Home
from botplan.core.words import words
from botplan.search.index import update_index
from botplan.tools.builtin import builtin_tools

TEST_SIZE = 50  # the first of the shuffled questions; --skip 50 gives others, to develop on


def plain(text: str) -> str:
    kept = [word for word in words(re.sub(r"(?<=\d),(?=\d{3})", "", text)) if word not in ("a", "an", "the")]
    return f" {' '.join(str(CARDINALS.get(word, word)) for word in kept)} "


def is_right(reply: str, answers: list[str]) -> bool:
    own = plain(re.split(r"^(?:Source: |I ran )", reply, flags=re.MULTILINE)[0])
    return any(
        own.startswith(gold) if gold in (" yes ", " no ") else gold in own for gold in map(plain, answers)
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--model", required=True)
    parser.add_argument("--limit", type=int, default=TEST_SIZE)
    parser.add_argument("--skip", type=int, default=0)
    parser.add_argument("--output", type=Path, required=True)
    parser.add_argument("--arms", default="search,memory")
    options = parser.parse_args()

    queries = [json.loads(line) for line in (options.folder / "queries.jsonl").read_text().splitlines()]
    random.Random(0).shuffle(queries)
    queries = queries[options.skip : options.skip + options.limit]
    model = load_model(options.model)
    library = Home(Home.locate().cache / "answers" / options.folder.name)
    update_index(library, options.folder.name, [options.folder / "corpus.jsonl"])
    agents = {
        "search": Agent(model, [*builtin_tools(), *search_tools(library, offline=True)]),
        "memory": Agent(model),
    }
    options.output.touch()
    done = {(r["arm"], r["id"]): r for r in map(json.loads, options.output.read_text().splitlines())}
    for arm in options.arms.split(","):
        list(agents[arm].warm())
        for query in queries:
            if (arm, query["_id"]) not in done:
                done[arm, query["_id"]] = record = {"arm": arm, **ask(agents[arm], query)}
                with options.output.open("a") as file:
                    print(json.dumps(record), file=file)
        report(arm, [done[arm, query["_id"]] for query in queries])


def ask(agent: Agent, query: dict) -> dict:
    result = agent.run(query["text"])
    return {
        "id": query["_id"],
        "question": query["text"],
        "answers": query["answers"],
        "reply": result.text,
        "steps": [[s.task, s.tool, s.arguments, s.observation] for s in (*result.held, *result.steps)],
        "tokens_read": result.usage.tokens_read,
        "seconds": result.usage.seconds,
    }


def report(arm: str, records: list[dict]) -> None:
    right = estimate_rate([is_right(r["reply"], r["answers"]) for r in records], [r["id"] for r in records])
    tokens = [record["tokens_read"] for record in records]
    print(
        f"{arm}: {right.mean:.0%} right ({right.low:.0%} to {right.high:.0%}) of {len(records)}; "
        f"tokens read: median {statistics.median(tokens):.0f}, most {max(tokens)}; "
        f"median {statistics.median(record['seconds'] for record in records):.1f} s; "
        f"{sum('Source: ' in record['reply'] for record in records)} cite a source"
    )


if __name__ == "__main__":
    main()
