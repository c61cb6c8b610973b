"""Keeps what tools print out of the replies."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import TextIO


@contextmanager
def reserved_stdout() -> Iterator[TextIO]:
    """The only way to stdout. What Python, native code or a child process prints goes to stderr."""
    stdout = sys.stdout
    with redirect_stdout(sys.stderr):
        if sys.__stdout__ is None or sys.__stderr__ is None or stdout is not sys.__stdout__:
            yield stdout
            return
        stdout.flush()
        with open(os.dup(stdout.fileno()), "w", encoding=stdout.encoding, errors=stdout.errors) as own:  # noqa: PTH123
            os.dup2(sys.__stderr__.fileno(), stdout.fileno())
            try:
                yield own
            finally:
                stdout.flush()
                os.dup2(own.fileno(), stdout.fileno())
