"""Failures as OpenAI's API words them."""

import logging
from collections.abc import Mapping
from typing import Any

from botplan.core.errors import BotplanError, ContextOverflowError
from botplan.core.secrets import without_secrets

RETRY_AFTER = {"Retry-After": "2"}
_TYPES = {401: "authentication_error", 403: "permission_error", 429: "rate_limit_error"}


class ApiError(Exception):
    def __init__(
        self,
        message: str,
        param: str | None = None,
        code: str | None = None,
        status: int = 400,
        headers: Mapping[str, str] | None = None,
    ) -> None:
        super().__init__(message)
        self.param = param
        self.code = code
        self.status = status
        self.headers = headers

    @property
    def body(self) -> dict[str, Any]:
        kind = "server_error" if self.status >= 500 else _TYPES.get(self.status, "invalid_request_error")
        return {"error": {"message": str(self), "type": kind, "param": self.param, "code": self.code}}

    @classmethod
    def missing(cls, param: str) -> "ApiError":
        return cls(f"'{param}' is required.", param, "missing_required_parameter")

    @classmethod
    def of(cls, error: BaseException) -> "ApiError":
        if isinstance(error, ApiError):
            return error
        if isinstance(error, ContextOverflowError):
            return cls(str(error), "messages", "context_length_exceeded")
        if isinstance(error, BotplanError):
            return cls(without_secrets(str(error)), code="engine_error", status=500)
        logging.getLogger("botplan.server").error("A request failed.", exc_info=error)
        return cls("The server failed on this request. Its own output has the cause.", status=500)
