"""Keeping the environment's secrets out of what tools hand back."""

import os
import re
from typing import Any

_SECRET_NAME = re.compile(r"(?:^|_)(?:KEYS?|APIKEY|TOKEN|SECRET|PASSWORD|PASSWD)(?:_|$)", re.IGNORECASE)
_SHORTEST = 8  # a shorter value would also be found in innocent text
_HIDDEN = "[secret]"
_known: set[str] = set()


def keep_secret(value: str) -> None:
    """Blank this value out too, wherever it came from."""
    _known.add(value)


def without_secrets(data: Any) -> Any:
    """JSON data with the values of variables such as API_KEY blanked out."""
    named = (value for name, value in os.environ.items() if _SECRET_NAME.search(name))
    secrets = sorted(
        (value for value in (*named, *_known.copy()) if len(value) >= _SHORTEST), key=len, reverse=True
    )
    return _blank(data, secrets) if secrets else data


def _blank(data: Any, secrets: list[str]) -> Any:
    if isinstance(data, str):
        for secret in secrets:
            data = data.replace(secret, _HIDDEN)
    elif isinstance(data, list):
        data = [_blank(item, secrets) for item in data]
    elif isinstance(data, dict):
        data = {_blank(key, secrets): _blank(item, secrets) for key, item in data.items()}
    return data
