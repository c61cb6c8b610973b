"""From a checkpoint and its adapter to one GGUF file."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from botplan.core.errors import BotplanError
from botplan.core.extras import import_extra
from botplan.core.files import replacing
from botplan.models.convert import convert, explaining_faults
from botplan.models.info import read_info
from botplan.models.progress import Reporter
from botplan.models.quantize import quantize
from botplan.models.store import ModelFile
from botplan.models.tokenizer import TOKENIZER_FILES
from botplan.models.tuned import PROMPT_VERSION
from botplan.tuning.lora import load_weights


def package(weights: Path, adapter: Path, target: ModelFile, quantization: str, progress: Reporter) -> None:
    progress.note("Merging the adapter into the model")
    peft = import_extra("peft", "tune", "Packaging")
    merged = peft.PeftModel.from_pretrained(load_weights(weights), str(adapter)).merge_and_unload()
    try:
        with TemporaryDirectory(prefix="cache-", dir=adapter.parent) as folder:
            merged.half().save_pretrained(folder)
            del merged
            for name in TOKENIZER_FILES:
                if (weights / name).exists():
                    shutil.copyfile(weights / name, Path(folder, name))
            write_gguf(Path(folder), target, quantization, progress, PROMPT_VERSION)
    except OSError as error:
        raise BotplanError(f"Cannot write in {adapter.parent}: {error}. Check the free space.") from error


def write_gguf(
    checkpoint: Path, target: ModelFile, quantization: str, progress: Reporter, prompt_version: int = 0
) -> None:
    with replacing(target.path) as finished:
        whole = finished if quantization == "f16" else finished.with_suffix(".f16.tmp")
        try:
            with progress.task(f"Converting {target.name} to GGUF") as update, explaining_faults(target.name):
                convert(checkpoint, whole, target.name, update, prompt_version)
            if whole != finished:
                with progress.task(f"Quantizing it to {quantization}") as update:
                    quantize(whole, finished, quantization, update)
        finally:
            if whole != finished:
                whole.unlink(missing_ok=True)
        read_info(finished)
