"""What training and packaging need of torch, transformers and peft."""

from pathlib import Path
from typing import Any

from botplan.core.errors import ModelError
from botplan.core.extras import import_extra
from botplan.core.text import shorten

PACKAGES = ("torch", "transformers", "peft", "accelerate")
RANK = 16


def has_fast_bfloat16(torch: Any) -> bool:
    """A CPU without instructions for it emulates bfloat16, many times slower than float32."""
    if torch.accelerator.is_available():
        return bool(torch.cuda.is_available() and torch.cuda.is_bf16_supported())
    # The test is private to torch, so a release without it trains in float32.
    return bool(getattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)())


def load_weights(folder: Path, bfloat16: bool = False) -> Any:
    torch, transformers = (import_extra(name, "tune", "Tuning") for name in ("torch", "transformers"))
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    dtype = torch.bfloat16 if bfloat16 else torch.float32
    try:
        return transformers.AutoModelForCausalLM.from_pretrained(
            folder, dtype=dtype, attn_implementation="sdpa", use_safetensors=True
        )
    except Exception as error:  # each library below has errors of its own
        raise ModelError(
            f"transformers cannot load {folder}: {shorten(str(error), 300)}. Fetch the model again."
        ) from error


def with_adapter(model: Any) -> Any:
    peft = import_extra("peft", "tune", "Tuning")
    settings = peft.LoraConfig(
        r=RANK, lora_alpha=2 * RANK, target_modules="all-linear", task_type="CAUSAL_LM"
    )
    return peft.get_peft_model(model, settings)
