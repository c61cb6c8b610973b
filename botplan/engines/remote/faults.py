"""What a server's errors mean. Servers agree on neither statuses nor bodies, so the words count too."""

import re
from collections.abc import Mapping
from typing import Any

from botplan.core.text import to_json

_OVERFLOW = re.compile(
    r"context.(?:length|size|window|limit)|context.{0,40}overflow|maximum model length"
    r"|(?:prompt|input) is too long",
    re.IGNORECASE,
)
_LONGEST_MESSAGE = 2_000


class Fault(Exception):
    """A request that failed. Status 0 stands for a broken connection or a reply that makes no sense."""

    def __init__(self, message: str, status: int = 0, labels: str = "", retry_after: float | None = None):
        super().__init__(message)
        self.message = message[:_LONGEST_MESSAGE]
        self.status = status
        self.retry_after = retry_after
        self._words = f"{labels} {self.message}"

    @classmethod
    def of(cls, body: Any, status: int, retry_after: float | None = None) -> "Fault":
        error = body[0] if isinstance(body, list) and body else body
        if isinstance(error, Mapping):
            error = error.get("error") or error.get("detail") or error
        if not isinstance(error, Mapping):
            return cls(error if isinstance(error, str) else to_json(error), status, "", retry_after)
        code, message = error.get("code"), error.get("message")
        labels = " ".join(str(error[key]) for key in ("type", "code", "param") if error.get(key))
        if status == 200 and isinstance(code, int) and 400 <= code < 600:
            status = code
        return cls(message if isinstance(message, str) else to_json(error), status, labels, retry_after)

    def mentions(self, pattern: str | re.Pattern[str]) -> bool:
        return re.search(pattern, self._words.lower()) is not None

    @property
    def refuses_key(self) -> bool:
        return self.status in (401, 402, 403) or self.mentions("insufficient_quota|invalid_api_key")

    @property
    def is_limit(self) -> bool:
        return self.status == 429 or (self.status == 200 and self.mentions("rate.limit"))

    @property
    def is_crowded(self) -> bool:
        """llama-server's slots have together filled the context that they share, which passes."""
        return self.status == 500 and self.mentions("context size has been exceeded")

    @property
    def is_overflow(self) -> bool:
        return not (self.is_limit or self.is_crowded) and (self.status == 413 or self.mentions(_OVERFLOW))

    @property
    def blames_request(self) -> bool:
        """llama-server reports a template or a grammar that failed as its own fault."""
        if self.status in (200, 500):
            return self.mentions("invalid_request|support|schema|grammar|failed to parse|jinja")
        return self.status in (400, 422, 501)

    @property
    def may_pass(self) -> bool:
        is_passing = self.status in (0, 200, 408, 409) or self.status >= 500
        return is_passing and not (self.is_overflow or self.blames_request)
