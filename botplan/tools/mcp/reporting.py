"""Telling the user and the model what a server, or its declaration, got wrong."""

from botplan.core.schema.normalizing import warn as warn_at_caller
from botplan.core.secrets import without_secrets
from botplan.core.text import printable, short_line


def warn(message: str) -> None:
    warn_at_caller(printable(without_secrets(message)), UserWarning)


def brief(text: str, length: int = 280) -> str:
    """One safe line. Secrets go first, since one that has been cut is no longer recognised."""
    return short_line(without_secrets(text), length)
