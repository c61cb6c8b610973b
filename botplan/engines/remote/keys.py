"""Which keys a server gets, and taking them in turn."""

import os
import threading
import time
from collections.abc import Sequence

from botplan.core.errors import ModelError
from botplan.core.secrets import keep_secret, without_secrets
from botplan.models.address import Address

KEY_VARIABLE = "BOTPLAN_API_KEY"
URL_VARIABLE = "BOTPLAN_API_URL"
OPENAI_VARIABLE = "OPENAI_API_KEY"
OPENAI_ORIGIN = "https://api.openai.com"


def key_variables(address: Address, key_env: Sequence[str]) -> tuple[str, ...]:
    """A variable is read only for the server that it is tied to."""
    is_openai = address.origin == OPENAI_ORIGIN
    if not is_openai and OPENAI_VARIABLE in map(str.upper, key_env):
        raise ModelError(
            f"{OPENAI_VARIABLE} is sent only to {OPENAI_ORIGIN}. Name another variable in the key_env "
            f"of {address.url}."
        )
    if key_env:
        return tuple(key_env)
    if os.environ.get(KEY_VARIABLE, "").strip() and _origin_of_key() == address.origin:
        return (KEY_VARIABLE,)
    return (OPENAI_VARIABLE,) if is_openai else ()


def _origin_of_key() -> str:
    url = os.environ.get(URL_VARIABLE, "").strip()
    try:
        return url and Address.parse(url).origin
    except ModelError as error:
        raise ModelError(f"{URL_VARIABLE} is faulty. {error}") from None


class KeyRing:
    """A server without keys has one, the empty key, which rests like any other."""

    def __init__(self, address: Address, key_env: Sequence[str] = ()) -> None:
        variables = key_variables(address, key_env)
        self.source = " or ".join(variables) or (
            f"{KEY_VARIABLE}, and set {URL_VARIABLE}={address.origin} so that it goes to this server alone"
        )
        self._all = [key for variable in variables for key in _read(variable)]
        if key_env and not self._all:
            # The names are not quoted: a key itself is sometimes written there.
            raise ModelError(
                f"No variable named in the key_env of {address.url} is set. key_env takes the names of "
                "environment variables; put the key in one of them."
            )
        self._ready_at = dict.fromkeys(self._all or [""], 0.0)  # the least recently used comes first
        self._lock = threading.Lock()

    def __len__(self) -> int:
        return len(self._ready_at)

    def take(self) -> tuple[str, float]:
        """The next key, and the seconds until it may be used."""
        with self._lock:
            now = time.monotonic()
            key = min(self._ready_at, key=lambda key: max(self._ready_at[key], now))
            self._ready_at[key] = self._ready_at.pop(key)
            return key, max(0.0, self._ready_at[key] - now)

    def rest(self, key: str, seconds: float) -> None:
        with self._lock:
            if key in self._ready_at:
                self._ready_at[key] = max(self._ready_at[key], time.monotonic() + seconds)

    def drop(self, key: str) -> bool:
        """Whether another is left. The last one stays, since its refusal may pass."""
        with self._lock:
            if list(self._ready_at) == [key]:
                return False
            self._ready_at.pop(key, None)
            return True

    def blank(self, text: str) -> str:
        return str(without_secrets(text, self._all))  # however short they are


def _read(variable: str) -> list[str]:
    keys = [key for part in os.environ.get(variable, "").split(",") if (key := part.strip())]
    for key in keys:
        keep_secret(key)
    if not all(key.isascii() and key.isprintable() and " " not in key for key in keys):
        raise ModelError(
            f"{variable} holds a space or a character that no key has. Copy the key again, "
            "and put commas between several."
        )
    return keys
