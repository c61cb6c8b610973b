"""What constraining costs, and what the prefix cache saves, beside llama-cpp-python and outlines.

    python benchmarks/constrained.py [--model smollm2-1.7b:q4_k_m] [--threads N]

Both sides load the same GGUF file with the same threads in this process, decode greedily and take turns.
"""

import argparse
import importlib.util
import sys
import tempfile
import time
from dataclasses import dataclass
from typing import Literal
from unittest import mock

from pydantic import BaseModel, Field, ValidationError

from botplan import BotplanError, load_model
from botplan.core.home import Home
from botplan.engines.engine import Message, Prompt
from botplan.engines.llama_context import default_threads
from botplan.engines.sampling import Sampler
from botplan.engines.typed import OutputType, generate_value
from botplan.models.native import import_llama_cpp
from botplan.models.resolve import resolve_model

CONTEXT_SIZE = 2048
GENERATED_TOKENS = 48
EXTRACTION_TOKENS = 96


class Order(BaseModel, extra="forbid"):
    customer: str
    item: str
    quantity: int
    delivery: Literal["standard", "express", "pickup"]


class Story(BaseModel):
    story: str = Field(min_length=400)  # longer than the tokens allowed, so it never ends early


INSTRUCTION = """\
You work in the order office of a shop that sells furniture, kitchenware and garden supplies. Each \
message that you get is a note that a clerk took down during a telephone call. Turn the note into one \
order record, so that the warehouse can act on it without calling the customer again.

Follow these rules. The customer is the person who will receive the goods, with first and last name, \
written as in the note and without any title. The item is the kind of product, in the singular and in \
lower case, without its colour, price or brand. The quantity is a whole number; write it in digits even \
when the note spells it out, count a pair as two and a dozen as twelve, and take one where the note \
gives no number. The delivery is express when the note says that the goods are urgent, or are needed \
today or tomorrow. It is pickup when the customer will collect the goods from the shop or send somebody \
for them. In every other case it is standard.

Leave out greetings, apologies, complaints about earlier orders, and anything that the customer only \
asked about without ordering it. Never add a product that the note does not mention. If the customer \
changed their mind during the call, record only the last decision. Do not explain your answer, do not \
repeat the note, and do not ask any questions, because nobody will read them. Spelling mistakes in names \
must be kept exactly as the clerk wrote them."""

NOTES = (
    "Maria Lopez wants three oak chairs, no hurry.",
    "Urgent: two kettles for Tom Becker, needed tomorrow.",
    "Aisha Khan will collect a dozen flower pots on Friday.",
    "Send 4 pillows to Peter Novak whenever the van goes his way.",
    "Lena Fischer asked about tables, then ordered one bookshelf.",
    "Omar Haddad needs 6 wine glasses today for a party.",
    "A pair of lamps for Grace Kim; her son will fetch them.",
    "Ivan Petrov orders 10 plates, normal post.",
    "Sofia Rossi first wanted five rakes but settled on two.",
    "One mirror for David Cohen, as fast as possible.",
)
WORKLOADS = {
    "short fields": (f"Record this order: {NOTES[1]}", Order),
    "one long string": ("Tell a long story about a lighthouse keeper.", Story),
}


@dataclass
class Tally:
    tokens: int = 0
    forced: int = 0
    seconds: float = 0.0
    valid: int = 0


def timed(tally, action, *arguments, **options):
    started = time.perf_counter()
    result = action(*arguments, **options)
    tally.seconds += time.perf_counter() - started
    return result


def in_turns(round_number, *sides):
    return sides if round_number % 2 == 0 else reversed(sides)


def generation_speed(engine, llama, request, output, rounds):
    """Each side has read the prompt before the clock starts."""
    output_type = OutputType.of(output)
    text = f"{request}\n\n{output_type.description}"
    prompt = Prompt([Message("user", text)], constraint=output_type.constraint, max_tokens=GENERATED_TOKENS)
    force = Sampler.forced

    def constrained(tally):
        def counting(*arguments):
            tokens = force(*arguments)
            tally.forced += len(tokens)
            return tokens

        with mock.patch.object(Sampler, "forced", counting):
            tally.tokens += timed(tally, engine.complete, prompt).usage.tokens_generated

    def unconstrained(tally):
        messages = [{"role": "user", "content": text}]
        reply = timed(
            tally, llama.create_chat_completion, messages, max_tokens=GENERATED_TOKENS, temperature=0
        )
        tally.tokens += reply["usage"]["completion_tokens"]

    constrained(Tally())
    unconstrained(Tally())
    ours, theirs = Tally(), Tally()
    for round_number in range(rounds):
        for side, tally in in_turns(round_number, (constrained, ours), (unconstrained, theirs)):
            side(tally)
    return ours, theirs


def extraction_time(engine, llama, backend):
    """Neither side has seen the instruction. Building outlines' generator is not timed."""
    import outlines
    from outlines.inputs import Chat

    # Left free, whitespace would make outlines write more tokens than botplan does for the same values.
    spacing = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    schema = outlines.types.JsonSchema(Order.model_json_schema() | {"x-guidance": spacing})
    generator = outlines.Generator(outlines.from_llamacpp(llama), schema, backend=backend)
    description = OutputType.of(Order).description
    ours, theirs = Tally(), Tally()

    def with_botplan(note):
        messages = [Message("system", INSTRUCTION), Message("user", note)]
        prompt = Prompt(messages, max_tokens=EXTRACTION_TOKENS, checkpoints=((0, len(INSTRUCTION)),))
        generated = timed(ours, generate_value, engine, prompt, Order)
        ours.tokens += engine.count_tokens(generated.text)
        ours.valid += isinstance(generated.value, Order)

    def with_outlines(note):
        chat = Chat([{"role": "system", "content": INSTRUCTION}])
        chat.add_user_message(f"{note}\n\n{description}")
        text = timed(theirs, generator, chat, max_tokens=EXTRACTION_TOKENS, temperature=0)
        theirs.tokens += engine.count_tokens(text)
        try:
            Order.model_validate_json(text)
        except ValidationError:
            return
        theirs.valid += 1

    for round_number, note in enumerate(NOTES):
        for side in in_turns(round_number, with_botplan, with_outlines):
            side(note)
    return ours, theirs


def report_generation(engine, llama, rounds):
    print("\nGeneration, tokens a second (target: 0.95x or more)\n")
    print(
        "| Output | llama-cpp-python, unconstrained | botplan | botplan, forced tokens not counted | Forced |"
    )
    print("|---|---|---|---|---|")
    for name, (request, output) in WORKLOADS.items():
        ours, theirs = generation_speed(engine, llama, request, output, rounds)
        baseline = theirs.tokens / theirs.seconds
        rates = (count / ours.seconds for count in (ours.tokens, ours.tokens - ours.forced))
        cells = " | ".join(f"{rate:.1f} ({rate / baseline:.2f}x)" for rate in rates)
        print(f"| {name} | {baseline:.1f} | {cells} | {ours.forced} of {ours.tokens} |", flush=True)


def report_extraction(engine, llama):
    # With llama.cpp, outlines' default backend needs numba.
    backend = "outlines_core" if importlib.util.find_spec("numba") else "llguidance"
    ours, theirs = extraction_time(engine, llama, backend)
    length = engine.count_tokens(INSTRUCTION)
    print(f"\n{len(NOTES)} extractions under one {length}-token instruction (target: 0.50x or less)\n")
    print("| | Seconds | Valid | Tokens written |\n|---|---|---|---|")
    print(f"| outlines ({backend} backend) | {theirs.seconds:.1f} | {theirs.valid} | {theirs.tokens} |")
    share = ours.seconds / theirs.seconds
    print(f"| botplan | {ours.seconds:.1f} ({share:.2f}x) | {ours.valid} | {ours.tokens} |")


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--model", default="smollm2-1.7b:q4_k_m")
    parser.add_argument("--threads", type=int, default=default_threads())
    parser.add_argument("--rounds", type=int, default=4, help="for each generation workload")
    parser.add_argument("--only", choices=("generation", "extraction"))
    options = parser.parse_args()

    file, threads = resolve_model(options.model, Home.locate()), options.threads
    llama = import_llama_cpp().Llama(
        str(file.path), n_ctx=CONTEXT_SIZE, n_threads=threads, n_threads_batch=threads, verbose=False
    )
    print(f"{file.name}, {threads} threads, on the CPU")
    with tempfile.TemporaryDirectory() as empty_home:
        engine = load_model(
            file.path, home=empty_home, context_size=CONTEXT_SIZE, threads=threads, gpu_layers=0
        )
        if options.only != "extraction":
            report_generation(engine, llama, options.rounds)
        if options.only != "generation":
            report_extraction(engine, llama)
        engine.close()
    llama.close()


if __name__ == "__main__":
    try:
        main()
    except BotplanError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
