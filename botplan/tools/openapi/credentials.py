"""The user's token, and where an operation wants it."""

import base64
import json
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from botplan.core.errors import BotplanError
from botplan.core.files import read_text
from botplan.core.secrets import keep_secret, without_secrets
from botplan.core.words import words
from botplan.tools.openapi.encoding import escaped
from botplan.tools.openapi.operations import Operation, Parameter
from botplan.tools.openapi.spec import as_list, as_mapping, as_text

_MAX_TOKEN_BYTES = 100_000
_CREDENTIAL = re.compile(r"(x )?(api ?key|(api|access|auth|oauth) token|authorization)")
# A key's scheme has no field for the word before it, so specs give that in the description.
_PREFIX = re.compile(r"""prefix ["'`]([A-Za-z]+)|\b(Bearer)\b""")


class Slot(NamedTuple):
    """Where a credential goes. `prefix` is the word before it in an Authorization header."""

    scheme: str
    place: str
    name: str
    prefix: str = ""


_BEARER = Slot("", "header", "Authorization", "Bearer")


class Security:
    """What one operation asks for."""

    def __init__(self, operation: Operation) -> None:
        spec = operation.spec
        listed = as_mapping(spec.root.get("components")).get("securitySchemes")
        schemes = as_mapping(listed or spec.root.get("securityDefinitions"))
        self._slots = {name: slot for name in schemes if (slot := _slot(name, spec.follow(schemes[name])))}
        asked = [(slot, p.required) for p in operation.parameters() if (slot := self._slot_of(p))]
        self.required_parameters = [slot for slot, is_required in asked if is_required]
        required = operation.node.get("security", spec.root.get("security"))
        if required is None:  # many specs leave it unsaid
            self.choices = [[slot] for slot in (*self._slots.values(), *dict(asked))] or [[_BEARER]]
        else:
            self.choices = [
                [self._slots.get(name, _BEARER) for name in choice]
                for choice in map(as_mapping, as_list(required))
                if choice
            ]

    def is_credential(self, parameter: Parameter) -> bool:
        return self._slot_of(parameter) is not None

    def _slot_of(self, parameter: Parameter) -> Slot | None:
        name, place = parameter.name, parameter.place
        for slot in self._slots.values():
            if (slot.place, slot.name.lower()) == (place, name.lower()):
                return slot
        if place in ("query", "header", "cookie") and _CREDENTIAL.fullmatch(" ".join(words(name))):
            return Slot(name, place, name, "Bearer" * (name.lower() == "authorization"))
        return None


def _slot(name: str, scheme: dict[str, object]) -> Slot | None:
    kind, place = as_text(scheme.get("type")).lower(), as_text(scheme.get("in")).lower()
    if kind == "apikey" and place in ("query", "header", "cookie"):
        key = as_text(scheme.get("name"))
        said = _PREFIX.search(as_text(scheme.get("description"))) if key.lower() == "authorization" else None
        return Slot(name, place, key, (said[1] or said[2]) if said else "")
    if kind in ("http", "basic"):
        prefix = as_text(scheme.get("scheme")) or ("basic" if kind == "basic" else "bearer")
        return Slot(name, "header", "Authorization", prefix.capitalize())
    return _BEARER._replace(scheme=name) if kind in ("oauth2", "openidconnect") else None


@dataclass(frozen=True)
class ApiToken:
    """Read at each call, so that it can be renewed while the agent runs."""

    variable: str = ""
    file: Path | None = None

    def read(self) -> str | dict[str, str]:
        """One secret, or one for each of the spec's security schemes."""
        text = os.environ.get(self.variable, "").strip() if self.variable else ""
        source = "the variable that token_env names"
        if re.fullmatch(r"[A-Z_][A-Z\d]{0,15}(_[A-Z\d]{1,16})*", self.variable):  # else it may be the token
            source = f"the environment variable {self.variable}"
        if not text and self.file:
            text, source = read_text(self.file, _MAX_TOKEN_BYTES).strip(), str(self.file)
        if not text:
            raise BotplanError(f"The API's token is missing. Put it in {source}.")
        try:
            token = json.loads(text) if text[0] in '{"' else text
        except (ValueError, RecursionError):
            token = None
        for secret in token.values() if isinstance(token, dict) else [token]:
            if not isinstance(secret, str) or not secret.isprintable():
                raise BotplanError(f"Put only the token in {source}, on one line.")
            for spelling in (secret, escaped(secret), secret.rpartition(" ")[2], secret.partition(":")[2]):
                keep_secret(spelling)
        return token if isinstance(token, dict) else str(token)

    def values(self, security: Security) -> Iterator[tuple[Slot, str]]:
        token = self.read()
        if isinstance(token, dict):
            usable = [slots for slots in security.choices if all(slot.scheme in token for slot in slots)]
        else:
            single = [slots for slots in security.choices if len(slots) == 1]
            usable = sorted(single, key=lambda slots: _unlikeliness(slots[0], token))
        if security.choices and not usable:
            shape = json.dumps({slot.scheme: "..." for slot in security.choices[0]})
            raise BotplanError(f"This needs credentials by name. Give the token as {shape}.")
        slots = {(slot.place, slot.name.lower()): slot for slot in usable[0]} if usable else {}
        for slot in security.required_parameters:
            if isinstance(token, str) or slot.scheme in token:
                slots.setdefault((slot.place, slot.name.lower()), slot)
        for slot in slots.values():
            yield slot, _spelled(slot, token[slot.scheme] if isinstance(token, dict) else token)


def _unlikeliness(slot: Slot, token: str) -> tuple[bool, bool]:
    """Only user:password suits basic auth, and a cookie is mostly a browser's session."""
    return (slot.prefix == "Basic") != (":" in token), slot.place == "cookie"


def _spelled(slot: Slot, secret: str) -> str:
    if slot.place == "query":
        logging.getLogger("httpx").addFilter(_blank_secrets)  # it logs every address
    has_prefix = secret.lower().startswith("basic ") if slot.prefix == "Basic" else " " in secret
    if not slot.prefix or has_prefix:
        return secret
    if slot.prefix == "Basic":
        secret = base64.b64encode((secret if ":" in secret else f"{secret}:").encode()).decode()
        keep_secret(secret)
    return f"{slot.prefix} {secret}"


def _blank_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_secrets(record.getMessage()), ()
    return True
