"""The models that botplan knows by name, and the ways of naming a model."""

import difflib
import re
from dataclasses import dataclass

from botplan.core.errors import ModelError
from botplan.core.text import shorten

# What can be made locally, with about how many bits each takes for a weight.
QUANTIZATIONS = {
    "q4_k_m": 4.9,
    "q5_k_m": 5.7,
    "q6_k": 6.6,
    "q8_0": 8.5,
    "q5_k_s": 5.6,
    "q5_0": 5.6,
    "q4_k_s": 4.7,
    "q4_0": 4.6,
    "q3_k_l": 4.4,
    "q3_k_m": 4.0,
    "q3_k_s": 3.6,
    "f16": 16.0,
    "q2_k": 3.2,
}


@dataclass(frozen=True)
class CatalogueEntry:
    """A model in all its quantizations: those in `gguf_repo` are downloaded, the others made locally."""

    name: str
    source_repo: str
    gguf_repo: str | None = None
    default_quantization: str = "q4_k_m"
    parameters: float = 0
    gguf_file: str = ""  # of the default quantization, for a hub that will not list the repository
    sampling: tuple[tuple[str, float], ...] = ()  # what the model's card recommends

    def preferred(self, quantizations: list[str]) -> str:
        """The default if it is there, else the best trade of quality for speed."""
        order = [self.default_quantization, *QUANTIZATIONS, *sorted(quantizations, key=_far_from_four_bits)]
        return min(quantizations, key=order.index)


def _far_from_four_bits(quantization: str) -> tuple[float, bool, str]:
    bits = re.search(r"q(\d)", quantization)
    return abs(int(bits[1]) - 4.4) if bits else 16, "iq" in quantization, quantization


_QWEN_WITHOUT_THINKING = (("temperature", 0.7), ("top_p", 0.8), ("top_k", 20))

# Best first among those that were measured, and then the others.
CATALOGUE = {
    entry.name: entry
    for entry in (
        CatalogueEntry(
            "smollm3-3b",
            "HuggingFaceTB/SmolLM3-3B",
            "ggml-org/SmolLM3-3B-GGUF",
            parameters=3.08e9,
            gguf_file="SmolLM3-Q4_K_M.gguf",
            sampling=(("temperature", 0.6), ("top_p", 0.95)),
        ),
        CatalogueEntry(
            "granite-3.3-2b",
            "ibm-granite/granite-3.3-2b-instruct",
            "ibm-granite/granite-3.3-2b-instruct-GGUF",
            parameters=2.53e9,
            gguf_file="granite-3.3-2b-instruct-Q4_K_M.gguf",
        ),
        CatalogueEntry("smollm2-1.7b", "HuggingFaceTB/SmolLM2-1.7B-Instruct", None, "q4_k_m", 1.71e9),
        CatalogueEntry("smollm2-360m", "HuggingFaceTB/SmolLM2-360M-Instruct", None, "q8_0", 362e6),
        CatalogueEntry("smollm2-135m", "HuggingFaceTB/SmolLM2-135M-Instruct", None, "q8_0", 135e6),
        CatalogueEntry(
            "qwen3-4b",
            "Qwen/Qwen3-4B-Instruct-2507",
            "unsloth/Qwen3-4B-Instruct-2507-GGUF",
            parameters=4e9,
            sampling=_QWEN_WITHOUT_THINKING,
        ),
        CatalogueEntry(
            "qwen3.5-4b",
            "Qwen/Qwen3.5-4B",
            "unsloth/Qwen3.5-4B-GGUF",
            parameters=4.3e9,
            sampling=_QWEN_WITHOUT_THINKING,
        ),
        CatalogueEntry(
            "qwen3-0.6b",
            "Qwen/Qwen3-0.6B",
            "Qwen/Qwen3-0.6B-GGUF",
            "q8_0",
            0.6e9,
            sampling=_QWEN_WITHOUT_THINKING,
        ),
    )
}

_REPO_PART = r"(?!.*(?:--|\.\.))\w(?:[\w.-]{0,94}\w)?"
_REPO = re.compile(f"{_REPO_PART}/{_REPO_PART}", re.ASCII)
_QUANTIZATION = re.compile(r"(?:ud-)?[a-z0-9_]{1,24}")  # UD: Unsloth's mixtures of types


def recommended_sampling(model_name: str) -> dict[str, float]:
    """The temperature, top_p and top_k that the card of `name[:quantization]` gives, as far as it does."""
    entry = CATALOGUE.get(model_name.strip().lower().partition(":")[0])
    return dict(entry.sampling) if entry else {}


def parse_name(text: str) -> tuple[CatalogueEntry, str | None]:
    """Split `name[:quantization]` or `hf:OWNER/REPO[:quantization]`."""
    text = text.strip()
    shown = repr(shorten(text, 120))
    on_hub = text.lower().startswith("hf:")
    name, colon, quantization = text[3 if on_hub else 0 :].partition(":")
    if on_hub:
        if len(name) > 200 or not _REPO.fullmatch(name):
            raise ModelError(f"{shown} is not a Hugging Face repository. Write hf:OWNER/REPO[:quantization].")
        entry = CatalogueEntry(f"hf:{name}", name, name)
    elif name.lower() in CATALOGUE:
        entry = CATALOGUE[name.lower()]
    else:
        raise ModelError(f"There is no model {shown}. {_suggestion(name[:200], text)}")
    quantization = quantization.lower()
    # A GGUF repository may publish types that cannot be made here.
    usable = _QUANTIZATION.fullmatch(quantization) if entry.gguf_repo else quantization in QUANTIZATIONS
    if colon and not usable:
        raise ModelError(f"{shown} has an unknown quantization. Use one of: {', '.join(QUANTIZATIONS)}.")
    return entry, quantization or None


def _suggestion(name: str, text: str) -> str:
    if _REPO.fullmatch(name):
        return f"For a Hugging Face repository, write hf:{shorten(text, 120)}."
    if close := difflib.get_close_matches(name.lower(), CATALOGUE, n=1):
        return f"Did you mean {close[0]}?"
    return f"Give a .gguf file, hf:OWNER/REPO, or one of: {', '.join(CATALOGUE)}."
