"""The bounds on one turn."""

from dataclasses import dataclass, fields

from botplan.core.errors import BotplanError


@dataclass(frozen=True, kw_only=True)
class Limits:
    steps: int = 8
    seconds: float = 600.0
    tool_seconds: float = 120.0
    observation_tokens: int = 300
    reply_tokens: int = 4096
    attachment_tokens: int = 3000

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            if not isinstance(value, int | float) or not value > 0:
                raise BotplanError(f"Limits.{field.name} must be a number above 0, not {value!r}.")
