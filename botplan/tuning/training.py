"""Stage 4: a LoRA, trained by transformers' Trainer on one pack a step."""

import json
import math
import os
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

from botplan.bench.suite import digest
from botplan.core.errors import BotplanError
from botplan.core.extras import import_extra
from botplan.engines.llama_context import default_threads
from botplan.tuning.attention import attend_in_blocks
from botplan.tuning.exporting import PACKS
from botplan.tuning.lora import has_fast_bfloat16, load_weights, with_adapter
from botplan.tuning.packing import ROOT, Pack
from botplan.tuning.recipe import Recipe
from botplan.tuning.records import content_digest, read_records, write_records
from botplan.tuning.workshop import Workshop

ADAPTER, TRAINING = "adapter", "training.jsonl"
CHECKPOINT_SECONDS = 120.0
_REPORTS = 20
_WARM_UP = 0.05
_MOST_SKIPS_IN_A_ROW = 3


@dataclass(frozen=True)
class Loss:
    step: int
    loss: float  # the mean since the last such record


def process_rank() -> tuple[int, int]:
    """This process's number, and how many `accelerate launch` started."""
    return int(os.environ.get("RANK", 0)), int(os.environ.get("WORLD_SIZE", 1))


def training_key(workshop: Workshop) -> str:
    recipe = workshop.recipe
    budget = recipe.epochs, recipe.max_steps, recipe.max_tokens
    manner = recipe.learning_rate, recipe.prompt_masking, recipe.seed
    return digest(content_digest(workshop.folder / PACKS), recipe.model, budget, manner)


def step_count(recipe: Recipe, packs: Sequence[Pack], processes: int = 1) -> int:
    tokens_a_step = processes * sum(len(pack.tokens) for pack in packs) / len(packs)
    limits = [math.ceil(recipe.epochs * len(packs) / processes), recipe.max_steps]
    limits.append(recipe.max_tokens and max(1, int(recipe.max_tokens / tokens_a_step)))
    return min(filter(None, limits))


def model_inputs(pack: Pack, prompt_masking: bool) -> dict[str, Any]:
    """Logits are computed only where a token is to be predicted, and `labels` are those tokens."""
    torch = import_extra("torch", "tune", "Training")
    size = len(pack.tokens)
    visible = torch.eye(size, dtype=torch.bool)
    for place, parent in enumerate(pack.parents):
        if parent != ROOT:
            visible[place] |= visible[parent]
    targets = pack.targets if prompt_masking else [at for at in range(size) if pack.parents[at] != ROOT]
    if len(targets) == 1:  # one row of logits gives NaN in bfloat16 on a CPU; the mean loss stays the same
        targets = [*targets, *targets]
    return {
        "input_ids": torch.tensor([pack.tokens]),
        "position_ids": torch.tensor([pack.depths()]),
        "attention_mask": visible[None, None],
        "logits_to_keep": torch.tensor([pack.parents[place] for place in targets]),
        "labels": torch.tensor([[pack.tokens[place] for place in targets]]),
    }


def train(workshop: Workshop) -> str:
    recipe, (rank, processes) = workshop.recipe, process_rank()
    if processes == 1:
        os.environ.setdefault("CUDA_VISIBLE_DEVICES", "0")
    torch, transformers = (import_extra(name, "tune", "Training") for name in ("torch", "transformers"))
    torch.set_num_threads(workshop.settings.threads or max(1, default_threads() // processes))
    packs = read_records(workshop.folder / PACKS, Pack)
    if not packs:
        raise BotplanError(f"{workshop.folder / PACKS} holds nothing to train on. Raise --requests.")
    steps = step_count(recipe, packs, processes)
    checkpoints = workshop.folder / "work" / f"checkpoints-{training_key(workshop)}-{processes}"
    transformers.set_seed(recipe.seed)
    arguments = _arguments(transformers, torch, recipe, steps, checkpoints)
    model = load_weights(workshop.weights(), arguments.bf16)
    if arguments.use_cpu:
        attend_in_blocks(model)
    trainer = transformers.Trainer(
        model=with_adapter(model),  # the adapter stays in float32
        args=arguments,
        train_dataset=packs,
        data_collator=lambda batch: model_inputs(batch[0], recipe.prompt_masking),
        compute_loss_func=partial(_loss, torch),
    )
    if trainer.args.n_gpu > 1:
        raise BotplanError("Several GPUs need `accelerate launch`. Or name one in CUDA_VISIBLE_DEVICES.")
    tokens = round(steps * processes * sum(len(pack.tokens) for pack in packs) / len(packs))
    note = workshop.progress.note if rank == 0 else lambda _: None
    note(f"Training for {steps:,} steps, about {tokens:,} tokens, on {trainer.args.device}")
    if latest := _latest_checkpoint(checkpoints):
        note(f"Going on from step {latest.name.rpartition('-')[2]}")
    trainer.remove_callback(transformers.PrinterCallback)
    trainer.add_callback(_watcher(transformers, note, is_alone=processes == 1))
    trainer.add_callback(_guard(transformers, note, min(steps, _MOST_SKIPS_IN_A_ROW)))
    try:
        trainer.train(resume_from_checkpoint=str(latest) if latest else None)
    except torch.OutOfMemoryError as error:
        raise BotplanError("The GPU ran out of memory. Tune a smaller model.") from error
    losses = [Loss(entry["step"], entry["loss"]) for entry in trainer.state.log_history if "loss" in entry]
    trainer.save_model(str(checkpoints / ADAPTER))
    if rank == 0:
        shutil.rmtree(workshop.folder / ADAPTER, ignore_errors=True)
        (checkpoints / ADAPTER).replace(workshop.folder / ADAPTER)
        write_records(workshop.folder / TRAINING, losses)
        for folder in checkpoints.parent.glob("checkpoints-*"):
            shutil.rmtree(folder)
    quarter = max(1, len(losses) // 4)
    first, last = (fmean(one.loss for one in part) for part in (losses[:quarter], losses[-quarter:]))
    return f"{steps:,} steps, about {tokens:,} tokens. The mean loss went from {first:.2f} to {last:.2f}."


def _arguments(transformers: Any, torch: Any, recipe: Recipe, steps: int, folder: Path) -> Any:
    return transformers.TrainingArguments(
        output_dir=str(folder),
        max_steps=steps,
        per_device_train_batch_size=1,
        learning_rate=recipe.learning_rate,
        warmup_steps=int(steps * _WARM_UP),
        seed=recipe.seed,
        use_cpu=not torch.accelerator.is_available(),
        bf16=has_fast_bfloat16(torch),
        dataloader_pin_memory=torch.cuda.is_available(),
        ddp_find_unused_parameters=False,
        logging_steps=max(1, steps // _REPORTS),
        save_steps=max(1, steps // _REPORTS),
        save_total_limit=2,
        remove_unused_columns=False,
        disable_tqdm=True,
        report_to="none",
    )


def _loss(torch: Any, outputs: Any, labels: Any, num_items_in_batch: Any = None) -> Any:
    total = torch.nn.functional.cross_entropy(outputs["logits"][0].float(), labels[0], reduction="sum")
    return total / (labels.numel() if num_items_in_batch is None else num_items_in_batch)


def _watcher(transformers: Any, note: Callable[[str], None], is_alone: bool) -> Any:
    class Watcher(transformers.TrainerCallback):  # type: ignore[misc]
        def on_train_begin(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            self.first_step = state.global_step
            self.started = self.saved = time.monotonic()

        def on_step_end(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            # Several processes would not agree on the time, and keep to their count of steps.
            if is_alone and time.monotonic() - self.saved > CHECKPOINT_SECONDS:
                control.should_save = True

        def on_save(self, args: Any, state: Any, control: Any, **_: Any) -> None:
            self.saved = time.monotonic()

        def on_log(self, args: Any, state: Any, control: Any, logs: dict[str, float], **_: Any) -> None:
            if "loss" in logs:
                pace = (time.monotonic() - self.started) / (state.global_step - self.first_step)
                left = math.ceil(pace * (state.max_steps - state.global_step) / 60)
                note(f"  {state.global_step}/{state.max_steps}  loss {logs['loss']:.2f}  {left} min left")

    return Watcher()


def _guard(transformers: Any, note: Callable[[str], None], most_skips: int) -> Any:
    """One gradient that is no number would spoil every weight, and soon every checkpoint."""

    class Guard(transformers.TrainerCallback):  # type: ignore[misc]
        skips = 0

        def on_pre_optimizer_step(self, args: Any, state: Any, control: Any, model: Any, **_: Any) -> None:
            if all(one.grad.isfinite().all() for one in model.parameters() if one.grad is not None):
                self.skips = 0
                return
            model.zero_grad()
            self.skips += 1
            if self.skips == most_skips:
                raise BotplanError(
                    "Training diverged: the loss is no longer a number. Lower --learning-rate."
                )
            note(f"  Step {state.global_step + 1} is skipped: its gradient is not a number")

    return Guard()


def _latest_checkpoint(folder: Path) -> Path | None:
    """The Trainer writes its state last, so a checkpoint without a whole one was cut short."""
    whole = {}
    for path in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(OSError, ValueError, KeyError):
            whole[json.loads(path.read_bytes())["global_step"]] = path.parent
    return whole[max(whole)] if whole else None
