"""How much memory this process may use."""

import ctypes
import mmap
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

CGROUP = Path("/sys/fs/cgroup")


@dataclass(frozen=True)
class SystemMemory:
    total: int
    available: int
    attainable: int  # by pushing other programs out to swap


def read_memory() -> SystemMemory:
    import psutil

    machine = psutil.virtual_memory()
    # macOS and Windows grow their swap on demand.
    swap = psutil.swap_memory().free if sys.platform == "linux" else machine.total
    total, available = machine.total, machine.available
    if container := _container():
        total, available = min(total, container[0]), min(available, container[1])
    return SystemMemory(total, available, available + swap)


def release_mapped(path: Path) -> None:
    """Give up the pages of a file that llama.cpp has mapped. Those that it still uses come back."""
    with suppress(OSError):  # only Linux has this list
        for line in Path("/proc/self/maps").read_bytes().splitlines():
            span, access, *_, name = line.split(maxsplit=5)
            if access == b"r--s" and name == os.fsencode(path.resolve()):
                start, end = (int(address, 16) for address in span.split(b"-"))
                ctypes.CDLL(None).madvise(
                    ctypes.c_void_p(start), ctypes.c_size_t(end - start), mmap.MADV_DONTNEED
                )


def _container() -> tuple[int, int] | None:
    """A container's limit and what is left of it, which psutil does not see. Cached files count as free."""
    try:
        limit = int((CGROUP / "memory.max").read_bytes())
        used = dict(line.split() for line in (CGROUP / "memory.stat").read_bytes().splitlines())
        return limit, max(0, limit - int(used[b"anon"]))
    except (OSError, ValueError, KeyError):
        return None
