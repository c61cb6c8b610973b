"""Importing llama.cpp: quietly, in a way that was seen to work, and with one clear message if none does."""

import os
from collections import deque
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from typing import Any

from botplan.core.text import printable
from botplan.models.progress import StderrProgress
from botplan.models.verdict import HIDING_GPUS, Verdict, broken_install, find_verdict

_ERROR_LEVEL = 4  # GGML_LOG_LEVEL_ERROR
# By default GCC's OpenMP spins for milliseconds at each barrier, on the core that a late thread needs.
_SHORT_SPIN = {"GOMP_SPINCOUNT": "1000"}
_errors: deque[bytes] = deque(maxlen=4)
_callbacks: list[Any] = []  # llama.cpp keeps only a pointer, so the callback must stay alive here


@cache
def verdict_in_force() -> Verdict:
    """One for the life of the process, since backends start only once."""
    verdict = find_verdict()
    if verdict.notice:
        StderrProgress().note(verdict.notice)
    return verdict


@cache
def import_llama_cpp() -> Any:
    """The llama_cpp module, with its log silenced and its backends started."""
    waiting = {} if {"GOMP_SPINCOUNT", "OMP_WAIT_POLICY"} & os.environ.keys() else _SHORT_SPIN
    try:
        with _environment(waiting | ({} if verdict_in_force().gpu else HIDING_GPUS)):
            import llama_cpp

            _callbacks.append(llama_cpp.llama_log_callback(_keep_errors))
            llama_cpp.llama_log_set(_callbacks[-1], None)
            llama_cpp.llama_backend_init()
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        raise broken_install(str(error)) from error
    return llama_cpp


def take_native_errors() -> str:
    """The last errors that llama.cpp logged since the previous call, as one line."""
    lines = [_errors.popleft().decode(errors="replace").strip() for _ in range(len(_errors))]
    return printable("; ".join(lines))


def _keep_errors(level: int, text: bytes, _user_data: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text)


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    """Only for a while, so that the programs which tools start still see the GPU."""
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            os.environ.pop(name, None)
        os.environ.update(before)
