"""Importing a package that only an extra installs."""

from importlib import import_module
from types import ModuleType

from botplan.core.errors import BotplanError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise BotplanError(
            f"{purpose} needs the {extra!r} extra ({error}). "
            f'In botplan\'s checkout, run: pip install ".[{extra}]"'
        ) from error
