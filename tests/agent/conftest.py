from datetime import datetime

import pytest

from botplan import Agent, ToolError, tool
from botplan.testing import ScriptedEngine

NOW = datetime(2027, 3, 2, 9, 30)  # a Tuesday


class Office:
    """A few tools that record their calls."""

    def __init__(self):
        self.calls = []
        self.online = True

    @tool(effects="read")
    def find_contact(self, name: str) -> dict:
        """Look up a person's address."""
        self.calls.append(("find_contact", name))
        return {"name": name, "address": "ada@mail.example"} if name == "Ada" else {}

    @tool
    def send_email(self, address: str, body: str, cc: str | None = None) -> str:
        """Send an email."""
        if not self.online:
            raise ToolError("The network is off.")
        self.calls.append(("send_email", address, cc))
        return "sent"

    @tool
    def set_network(self, on: bool) -> None:
        """Switch the network on or off."""
        self.calls.append(("set_network", on))
        self.online = on

    @tool(effects="read")
    def network_status(self) -> bool:
        """Whether the network is on."""
        self.calls.append(("network_status",))
        return self.online

    @tool
    def book(self, day: str, guests: int) -> str:
        """Book a table."""
        self.calls.append(("book", day, guests))
        return "booked"

    @tool(confirm=True)
    def delete_file(self, path: str) -> str:
        """Delete a file."""
        self.calls.append(("delete_file", path))
        return "deleted"

    def agent(self, *script, extra=(), context_size=4096, **options):
        tools = [self.find_contact, self.send_email, self.set_network, self.network_status, self.book]
        engine = ScriptedEngine(*script, context_size=context_size)
        return Agent(engine, [*tools, self.delete_file, *extra], clock=lambda: NOW, **options)


@pytest.fixture
def office():
    return Office()
