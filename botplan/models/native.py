"""Importing llama.cpp: quietly, and with one clear message when it is broken."""

import os
import platform
import subprocess
import sys
from collections import deque
from functools import cache
from typing import Any

from botplan.core.errors import ModelError
from botplan.core.text import printable

_BUILD = "metal" if sys.platform == "darwin" and platform.machine() == "arm64" else "cpu"
INSTALL_HINT = (
    "pip install --force-reinstall --only-binary llama-cpp-python llama-cpp-python "
    f"--extra-index-url https://abetlen.github.io/llama-cpp-python/whl/{_BUILD}"
)

_ERROR_LEVEL = 4  # GGML_LOG_LEVEL_ERROR
_errors: deque[bytes] = deque(maxlen=4)
_callbacks: list[Any] = []  # llama.cpp keeps only a pointer, so the callback must stay alive here


@cache
def import_llama_cpp() -> Any:
    """The llama_cpp module, with its log silenced and its backends started."""
    try:
        import llama_cpp

        _callbacks.append(llama_cpp.llama_log_callback(_keep_errors))
        llama_cpp.llama_log_set(_callbacks[-1], None)
        llama_cpp.llama_backend_init()
    except (ImportError, OSError, RuntimeError, AttributeError) as error:
        raise broken_install(str(error)) from error
    return llama_cpp


def child_python(*arguments: str, stdout: int = subprocess.DEVNULL) -> subprocess.Popen[str]:
    """A Python with this one's packages, for native work that may crash or must be killable."""
    return subprocess.Popen(
        [sys.executable, "-P", *arguments],
        env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        stdin=subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        errors="replace",
    )


def broken_install(cause: str) -> ModelError:
    return ModelError(
        f"llama-cpp-python cannot be loaded ({printable(cause)}). "
        f"Install a prebuilt wheel, which needs no compiler:\n  {INSTALL_HINT}"
    )


def take_native_errors() -> str:
    """The last errors that llama.cpp logged since the previous call, as one line."""
    lines = [_errors.popleft().decode(errors="replace").strip() for _ in range(len(_errors))]
    return printable("; ".join(lines))


def _keep_errors(level: int, text: bytes, _user_data: object) -> None:
    if level == _ERROR_LEVEL:
        _errors.append(text)
