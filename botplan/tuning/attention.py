"""Attention over a pack on a CPU. Most of a pack is hidden from each token, and is not computed."""

from functools import partial
from typing import Any

from botplan.core.extras import import_extra

_NAME = "botplan_blocks"
_BLOCK = 128  # tokens


def attend_in_blocks(model: Any) -> None:
    """The model must then be given a mask of four dimensions."""
    torch, transformers = (import_extra(name, "tune", "Training") for name in ("torch", "transformers"))
    sdpa = transformers.AttentionInterface()["sdpa"]
    transformers.AttentionInterface.register(_NAME, partial(_attend, torch, sdpa))
    model.set_attn_implementation(_NAME)


def _attend(
    torch: Any, sdpa: Any, module: Any, query: Any, key: Any, value: Any, mask: Any, **options: Any
) -> tuple[Any, None]:
    blocks = []
    with torch.autocast("cpu", enabled=False):  # this kernel is slower in bfloat16
        key, value = key.float(), value.float()
        for queries, visible in zip(query.float().split(_BLOCK, 2), mask.split(_BLOCK, 2), strict=True):
            seen = visible[0, 0].any(0).nonzero()[:, 0]
            keys, values = key.index_select(2, seen), value.index_select(2, seen)
            blocks.append(sdpa(module, queries, keys, values, visible[..., seen], **options)[0])
    return torch.cat(blocks, 1).to(query.dtype), None
