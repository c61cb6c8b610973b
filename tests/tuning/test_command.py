import json
import subprocess
import sys
from pathlib import Path

import pytest

from botplan import Agent, BotplanError, load_model
from botplan.bench.statistics import Estimate
from botplan.core.home import Home
from botplan.models.resolve import default_model
from botplan.tuning import training
from botplan.tuning.attention import attend_in_blocks
from botplan.tuning.lora import load_weights
from botplan.tuning.packing import Pack, packs_of
from botplan.tuning.recipe import Recipe
from botplan.tuning.report import PlannerScores, Report

DATA = ("--stage", "simulate,rate,export")


@pytest.fixture
def tune(botplan, checkpoint, shop_file):
    return lambda *more: botplan("tune", "shop", "-m", checkpoint, "-t", shop_file, "--requests", 12, *more)


def lines(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def test_all_stages_give_a_planner_that_is_listed_used_and_removed(tune, botplan, home, monkeypatch):
    result = tune("--max-steps", 2, "--cases", 1)
    assert result.exit_code == 0, result.output
    assert "2 steps" in result.stdout and "| shop " in result.stdout and "pass rate" in result.stdout
    example = lines(home / "tuning/shop/train.jsonl")[0]
    assert [message["role"] for message in example["messages"]] == ["system", "user", "assistant"]
    assert example["messages"][-1]["content"].endswith(example["target"])

    again = botplan("tune", "SHOP")
    assert again.stdout == result.stdout and again.stderr.count("done before") == 5
    assert "plans" not in again.stderr

    assert "tuned planner" in botplan("models", "list").stdout
    assert default_model(Home(home)) != "shop"
    (base,) = home.glob("tuning/shop/work/base-*.gguf")
    assert load_model("shop").is_tuned and not load_model(base).is_tuned
    log = home / "log.jsonl"
    Agent(base, [ring_bell], planner="shop", log=log).run("Ring the bell")
    asked = lines(log)[0]
    assert (asked["model"], [message["role"] for message in asked["messages"]]) == (
        "shop",
        ["system", "user"],
    )

    bench = botplan("bench", "sandbox", "-m", base, "--planner", "shop", "-n", 1, "--split", "dev")
    assert bench.exit_code == 0 and "planned by shop" in bench.stderr

    for version, fix in ((2, "botplan tune shop"), (0, "Upgrade botplan")):
        monkeypatch.setattr("botplan.models.tuned.PROMPT_VERSION", version)
        with pytest.raises(BotplanError, match=fix):
            load_model("shop")

    assert botplan("models", "remove", "shop").exit_code == 0
    assert not (home / "tuning/shop").exists() and not list(home.glob("models/*.gguf"))


def ring_bell():
    """Ring the bell."""


def test_stages_run_apart_and_only_what_changed_runs_again(tune, botplan, home):
    early = tune("--stage", "export")
    assert early.exit_code == 2 and "botplan tune shop --stage simulate" in early.stderr
    with pytest.raises(BotplanError, match="not finished"):
        load_model("shop")
    for stage in ("simulate", "rate", "export"):
        assert botplan("tune", "shop", "--stage", stage).exit_code == 0
    assert botplan("tune", "shop", *DATA, "--max-steps", 5).stderr.count("done before") == 3

    simulated = home / "tuning/shop/simulated.jsonl"
    before = lines(simulated)
    assert "done before" not in botplan("tune", "shop", *DATA, "--requests", 18).stderr
    assert lines(simulated)[:12] == before and len(lines(simulated)) == 18

    simulated.write_text(simulated.read_text() + "{oops\n")
    assert "simulated.jsonl, line 19" in botplan("tune", "shop", *DATA).stderr
    simulated.write_text('{"version": 2}\n')
    assert "newer botplan" in botplan("tune", "shop", *DATA).stderr


def test_interrupted_training_ends_as_an_unbroken_one(tune, home, monkeypatch):
    stages = ("--stage", "simulate,rate,export,train", "--max-steps", 4, "--epochs", 9)
    adapter = home / "tuning/shop/adapter/adapter_model.safetensors"
    assert tune(*stages).exit_code == 0
    unbroken = adapter.read_bytes()
    adapter.unlink()

    calls, real = iter(range(100)), training._loss

    def stopping(*arguments, **options):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return real(*arguments, **options)

    monkeypatch.setattr(training, "_loss", stopping)
    assert tune(*stages).exit_code == 130
    (cut,) = home.glob("tuning/shop/work/checkpoints-*/checkpoint-3/trainer_state.json")
    cut.write_text("{")
    assert "Going on from step 2" in tune(*stages).stderr
    assert adapter.read_bytes() == unbroken


@pytest.mark.parametrize("bfloat16", [False, True])
def test_the_adapter_learns_in_full_precision_on_any_processor(tune, home, monkeypatch, bfloat16):
    import torch
    from safetensors.torch import load_file

    monkeypatch.setattr(training, "has_fast_bfloat16", lambda _: bfloat16)
    assert tune("--stage", "simulate,rate,export,train", "--max-steps", 2).exit_code == 0
    weights = load_file(home / "tuning/shop/adapter/adapter_model.safetensors")
    assert {weight.dtype for weight in weights.values()} == {torch.float32}
    assert all(weight.any() for weight in weights.values())  # half of them start at zero


def spoil_losses(monkeypatch, spoilt):
    steps, real = iter(range(1, 100)), training._loss

    def loss(*arguments, **options):
        return real(*arguments, **options) * (float("nan") if next(steps) in spoilt else 1)

    monkeypatch.setattr(training, "_loss", loss)


def test_a_step_whose_gradient_is_no_number_is_skipped(tune, home, monkeypatch):
    from safetensors.torch import load_file

    spoil_losses(monkeypatch, {2, 3, 5})
    result = tune("--stage", "simulate,rate,export,train", "--max-steps", 6, "--epochs", 9)
    assert result.exit_code == 0 and result.stderr.count("is skipped") == 3 and "nan" not in result.stdout
    weights = load_file(home / "tuning/shop/adapter/adapter_model.safetensors")
    assert all(weight.isfinite().all() for weight in weights.values())


def test_training_that_diverges_stops_at_once(tune, home, monkeypatch):
    spoil_losses(monkeypatch, range(2, 100))
    result = tune("--stage", "simulate,rate,export,train", "--max-steps", 9, "--epochs", 9)
    assert result.exit_code == 2 and "Lower --learning-rate" in result.stderr
    assert "5/9" not in result.stderr and not (home / "tuning/shop/adapter").exists()


def test_a_packed_step_is_computed_as_if_it_were_alone(checkpoint):
    import torch

    examples = [([5, 6, 7, 8], [9, 10]), ([5, 6, 20, 21, 22], [23]), ([5, 6, 7, 8, 9, 10, 11], [12])]
    (pack,) = packs_of([examples])
    model, inputs = load_weights(checkpoint), training.model_inputs(pack, prompt_masking=True)
    assert inputs.pop("labels").tolist() == [[9, 10, 23, 12]]
    alone = [
        model(torch.tensor([prompt + output])).logits[0, len(prompt) - 1 : -1] for prompt, output in examples
    ]
    assert torch.allclose(model(**inputs).logits[0], torch.cat(alone), atol=1e-4)
    assert training.model_inputs(pack, prompt_masking=False)["labels"].tolist() == [pack.tokens[1:]]


def test_attention_in_blocks_gives_the_same_logits_and_gradients(checkpoint):
    import torch

    (pack,) = packs_of([[([*range(100), *[number] * 90], [9, number]) for number in range(3)]])
    inputs, results = training.model_inputs(pack, prompt_masking=True), []
    del inputs["labels"]
    for prepare in (lambda _: None, attend_in_blocks):
        prepare(model := load_weights(checkpoint))
        logits = model(**inputs).logits
        logits.square().mean().backward()
        results.append((logits, model.get_input_embeddings().weight.grad))
    assert model.config._attn_implementation != "sdpa"
    assert all(torch.allclose(plain, blocked, atol=1e-4) for plain, blocked in zip(*results, strict=True))


def test_a_lone_target_is_given_twice():
    (pack,) = packs_of([[([5, 6, 7], [9])]])
    inputs = training.model_inputs(pack, prompt_masking=True)
    assert (inputs["labels"].tolist(), inputs["logits_to_keep"].tolist()) == ([[9, 9]], [2, 2])


@pytest.mark.parametrize(
    ("options", "steps"),
    [
        ({}, 10),
        ({"epochs": 2.5}, 25),
        ({"max_steps": 3}, 3),
        ({"max_steps": 30}, 10),
        ({"max_tokens": 450}, 4),
    ],
)
def test_training_ends_at_its_first_limit(options, steps):
    assert training.step_count(Recipe(model="m", **options), [Pack([0] * 100)] * 10) == steps


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["shop"], "no tuning named shop"),
        (["../shop", "-m", "smollm2-135m"], "cannot name"),
        (["smollm2-135m", "-m", "smollm2-135m"], "cannot name"),
        (["shop", "-m", "smollm2-135m"], "nothing to teach"),
        (["shop", "-m", "model.gguf"], "safetensors"),
        (["shop", "-m", "smollm2-135"], "Did you mean"),
        (["shop", "-m", "smollm2-135m", "--teacher", "nobody"], "no model 'nobody'"),
        (["shop", "-m", "smollm2-135m", "--epochs", "nan"], "epochs must be"),
        (["shop", "-m", "smollm2-135m", "--stage", "bake"], "simulate, rate"),
        (["shop", "-m", "smollm2-135m", "-t", "gone.py"], "does not exist"),
    ],
)
def test_a_mistake_is_named_before_anything_is_written(botplan, home, arguments, message):
    result = botplan("tune", *arguments)
    assert result.exit_code == 2 and message in result.stderr
    assert not (home / "tuning").exists()


def test_a_missing_extra_is_named_at_once(tune, home, monkeypatch):
    monkeypatch.setitem(sys.modules, "peft", None)
    result = tune()
    assert result.exit_code == 2 and 'pip install ".[tune]"' in result.stderr
    assert not (home / "tuning").exists()


def test_the_command_line_starts_without_torch():
    code = "import sys, botplan.cli.tune, botplan.tuning.stages; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], cwd=Path(__file__).parent).returncode == 0


@pytest.mark.parametrize(
    ("gain", "words"),
    [
        ((-0.3, -0.5, -0.1), "made the planner worse"),
        ((-0.1, -0.3, 0.1), "did worse here"),
        ((0.1, -0.1, 0.3), "No gain is shown"),
        ((0.3, 0.1, 0.5), "made the planner better"),
    ],
)
def test_the_report_says_plainly_what_tuning_did(gain, words):
    rate = Estimate(0.5, 0.3, 0.7, 20)
    row = PlannerScores("shop", rate, None, rate, rate, 1.0, 2.0)
    assert words in str(Report("20 cases", "big", row, row, Estimate(*gain, 20)))
