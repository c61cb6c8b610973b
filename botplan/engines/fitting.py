"""Fitting a model to the machine: the size of its context, and how many layers to try on the GPU."""

from botplan.core.errors import ModelError
from botplan.models.info import ModelInfo
from botplan.models.memory import SystemMemory
from botplan.models.progress import format_size

# Few and far apart, so that a chat's window does not move with every change in the free memory.
CONTEXT_STEPS = (4096, 8192, 16384, 32768)
MAX_CACHE_BYTES = 1_250_000_000  # the KV cache is allocated and cleared whole, at the start
WORKING_BYTES = 200_000_000


def choose_context_size(info: ModelInfo, memory: SystemMemory) -> int:
    """The largest step whose KV cache takes at most half of what the weights leave free."""
    budget = min(MAX_CACHE_BYTES, (memory.available - info.size - WORKING_BYTES) / 2)
    fitting = [size for size in CONTEXT_STEPS if size * info.cache_bytes_per_token <= budget]
    return max(fitting, default=CONTEXT_STEPS[0])


def check_memory(name: str, info: ModelInfo, context_size: int, memory: SystemMemory) -> str:
    """Refuse a model that the system would kill. Returns a notice for one that only swap makes room for."""
    needed = info.size + context_size * info.cache_bytes_per_token + WORKING_BYTES
    if needed <= memory.available:
        return ""
    facts = (
        f"{name} needs {format_size(needed)} of memory with a context of {context_size:,} tokens, "
        f"and {format_size(memory.available)} is free"
    )
    fix = "Close other programs, lower context_size, or choose a smaller model (see `botplan models list`)."
    if needed > memory.attainable:
        raise ModelError(f"{facts}. {fix}")
    return f"{facts}, so it may be slow. {fix}"


def gpu_layer_counts(wanted: int, info: ModelInfo) -> list[int]:
    """What was asked for (-1: all), then a quarter less each time. The CPU alone is not among them."""
    most = info.layers if wanted < 0 else min(wanted, info.layers)
    counts = [wanted, *(most * quarters // 4 for quarters in (3, 2, 1))]
    return [count for count in dict.fromkeys(counts) if count]
