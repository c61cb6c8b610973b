"""What a piece of work cost."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Usage:
    tokens_read: int = 0
    tokens_cached: int = 0
    tokens_generated: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            self.tokens_read + other.tokens_read,
            self.tokens_cached + other.tokens_cached,
            self.tokens_generated + other.tokens_generated,
            self.seconds + other.seconds,
        )
