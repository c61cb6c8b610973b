"""The messages between user, agent and environment, with the world as it stood at each."""

from dataclasses import dataclass, field
from typing import Any

from botplan.sandbox.interface import BusMessage, Party
from botplan.sandbox.world import Change, Tables


@dataclass(frozen=True)
class Write:
    """A successful call of a tool that writes. A user's own tools have no `changes` that we can see."""

    tool: str
    arguments: dict[str, Any]
    changes: tuple[Change, ...] | None


@dataclass
class Bus:
    start: Tables
    messages: list[BusMessage] = field(default_factory=list)
    snapshots: list[Tables] = field(default_factory=list)
    writes: list[Write] = field(default_factory=list)
    opening: int = 0  # the index of the user's first real message

    def post(
        self,
        sender: Party,
        recipient: Party,
        content: str,
        *,
        visible_to: tuple[Party, ...] = (),
        tables: Tables | None = None,
        **call: Any,
    ) -> None:
        """Add a message. `tables` is the world from this message on; `call` is a call's other fields."""
        audience = visible_to or (sender, recipient)
        self.messages.append(BusMessage(len(self.messages), sender, recipient, content, audience, **call))
        self.snapshots.append(tables or (self.snapshots[-1] if self.snapshots else self.start))

    def open(self, request: str) -> None:
        self.opening = len(self.messages)
        self.post("user", "agent", request)

    def seen_by(self, party: Party) -> list[BusMessage]:
        return [message for message in self.messages if party in message.visible_to]

    @property
    def turn_count(self) -> int:
        """The messages to and from the agent after the opening request."""
        later = self.messages[self.opening + 1 :]
        return sum("agent" in (message.sender, message.recipient) for message in later)
