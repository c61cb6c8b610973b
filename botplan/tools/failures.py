"""Results that report a failure although the call itself went through."""

import re
from typing import Any

from botplan.core.text import to_json

_ERROR = re.compile(
    r"(?:tool )?error(?::| (?=(?:executing|calling|invoking|running|while)\b))\s*"
    r"|(?=[\w.]{0,80}(?:error|exception)[:(]|an error occurred\b)"
    r"|traceback \(most recent call last\):.*\n",
    re.IGNORECASE | re.DOTALL,
)
_ENVELOPE = {"status", "code", "message", "errors"}  # with nothing else, there is no record to report on
_MOST_FIELDS = 3  # a record with more, such as a failed build's, tells of an error without being one


def failure_in(result: Any, may_be_a_document: bool = False) -> str | None:
    """The cause, if the result reports an error. A document, such as a log, may begin with one."""
    if isinstance(result, str):
        if may_be_a_document and "\n" in result.strip():
            return None
        return (result[match.end() :] or result) if (match := _ERROR.match(result)) else None
    if not isinstance(result, dict) or not _is_failure(result):
        return None
    errors = result.get("errors")
    error = result.get("error") or (errors[0] if errors and isinstance(errors, list) else None)
    told = error.get("message", error) if isinstance(error, dict) else error
    cause = " ".join(part for part in (told, result.get("message")) if isinstance(part, str))
    return cause or to_json(result)


def _is_failure(result: dict[str, Any]) -> bool:
    error, is_small = result.get("error"), len(result) <= _MOST_FIELDS
    if True in (result.get("is_error"), result.get("isError")) or error is True:
        return True
    if {key for key in result if result[key]} <= _ENVELOPE and (
        (result.get("errors") and isinstance(result["errors"], list))
        or (result.get("status") in ("error", "fail") and result.get("message"))
    ):
        return True
    went_well = result.get("ok", result.get("success"))
    if isinstance(went_well, bool):
        return not went_well and (is_small or any(map(result.get, ("error", "errors", "message"))))
    return is_small and bool(error) and isinstance(error, str | dict)
