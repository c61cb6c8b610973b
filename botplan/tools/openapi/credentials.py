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
        self._undeclared = [
            Slot("", p.place, p.name, "Bearer" * (p.name.lower() == "authorization"))
            for p in operation.parameters()
            if _is_named_as_credential(p)
        ]
        required = operation.node.get("security", spec.root.get("security"))
        if required is None:  # many specs leave it unsaid
            self.choices = [[slot] for slot in (*self._slots.values(), *self._undeclared)] or [[_BEARER]]
        else:
            self.choices = [
                [self._slots.get(name, _BEARER) for name in choice]
                for choice in map(as_mapping, as_list(required))
                if choice
            ]

    def is_credential(self, parameter: Parameter) -> bool:
        return _is_named_as_credential(parameter) or any(
            (slot.place, slot.name.lower()) == (parameter.place, parameter.name.lower())
            for slot in self._slots.values()
        )


def _is_named_as_credential(parameter: Parameter) -> bool:
    is_beside_body = parameter.place in ("query", "header", "cookie")
    return is_beside_body and bool(_CREDENTIAL.fullmatch(" ".join(words(parameter.name))))


def _slot(name: str, scheme: dict[str, object]) -> Slot | None:
    kind, place = as_text(scheme.get("type")).lower(), as_text(scheme.get("in")).lower()
    if kind == "apikey" and place in ("query", "header", "cookie"):
        return Slot(name, place, as_text(scheme.get("name")))
    if kind in ("http", "basic"):
        prefix = as_text(scheme.get("scheme")) or ("basic" if kind == "basic" else "bearer")
        return Slot(name, "header", "Authorization", prefix.capitalize())
    return _BEARER._replace(scheme=name) if kind in ("oauth2", "openidconnect") else None


@dataclass(frozen=True)
class Token:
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
            usable = sorted(single, key=lambda slots: (slots[0].prefix == "Basic") != (":" in token))
        if security.choices and not usable:
            shape = json.dumps({slot.scheme: "..." for slot in security.choices[0]})
            raise BotplanError(f"This needs credentials by name. Give the token as {shape}.")
        for slot in usable[0] if usable else ():
            yield slot, _spelled(slot, token[slot.scheme] if isinstance(token, dict) else token)


def _spelled(slot: Slot, secret: str) -> str:
    if slot.place == "query":
        logging.getLogger("httpx").addFilter(_blank_secrets)  # it logs every address
    if not slot.prefix or secret.lower().startswith(f"{slot.prefix.lower()} "):
        return secret
    if slot.prefix == "Basic":
        secret = base64.b64encode((secret if ":" in secret else f"{secret}:").encode()).decode()
        keep_secret(secret)
    return f"{slot.prefix} {secret}"


def _blank_secrets(record: logging.LogRecord) -> bool:
    record.msg, record.args = without_secrets(record.getMessage()), ()
    return True
