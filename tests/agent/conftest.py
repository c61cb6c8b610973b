from datetime import datetime

import pytest

from botplan import Agent, ToolError, tool
from botplan.engines.engine import Completion
from botplan.testing import Call, ScriptedEngine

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


class SmallModel(ScriptedEngine):
    """A scripted model with odds, so that code steers it as it does a local one.

    `confidence` is its odds of a task while the script has a call left; `verdicts` answer the judge.
    """

    has_logits = True

    def __init__(self, *script, confidence=0.95, verdicts=()):
        super().__init__(*script)
        self.confidence, self.verdicts = confidence, list(verdicts)

    def stream(self, prompt):
        if prompt.role not in ("planner", "judge"):
            return (yield from super().stream(prompt))
        self.prompts.append(prompt)
        upcoming = self._script[0] if self._script and isinstance(self._script[0], Call) else None
        if prompt.role == "judge":
            odds = self.verdicts.pop(0)
        elif prompt.constraint is None:
            return Completion(f" {upcoming.task or upcoming.tool}" if upcoming else "")
        elif "Task" in prompt.constraint.options:
            odds = {"Task": self.confidence * bool(upcoming), "Answer": 1 - self.confidence * bool(upcoming)}
        else:
            wanted = f" {upcoming.tool}\n" if upcoming else " none\n"
            odds = {option: float(option == wanted) for option in prompt.constraint.options}
        return Completion(max(odds, key=odds.get), odds=odds)


@pytest.fixture
def small_model():
    return SmallModel


class Garden:
    """Tools over plants that record what they change."""

    def __init__(self):
        self.changes = []
        self.shed_is_open = True
        self.plants = {
            "P-1": {"name": "Basil", "height_cm": 12, "price": 4, "state": "wilting", "indoors": True},
            "P-2": {"name": "Fern", "height_cm": 60, "price": 19, "state": "fine", "indoors": False},
        }

    @tool(effects="read")
    def find_plants(self, name: str) -> list:
        """Search the plants by name."""
        found = (key for key, plant in self.plants.items() if plant["name"].lower() == name.lower())
        return [{"plant_id": key, "name": self.plants[key]["name"]} for key in found]

    @tool(effects="read")
    def get_plant(self, plant_id: str) -> dict:
        """Get a plant's height, price and state."""
        if plant_id not in self.plants:
            raise ToolError(f"There is no plant {plant_id}.")
        return self.plants[plant_id]

    @tool(effects="read")
    def get_rainfall(self, town: str, year: int | None = None) -> dict:
        """Get the rainfall in a town."""
        return {"mm": 7 * len(town)}

    @tool
    def water_plant(self, plant_id: str, millilitres: int) -> str:
        """Water a plant."""
        if not self.shed_is_open:
            raise ToolError("Shed B is locked. Unlock it first.")
        self.changes.append(("water", plant_id, millilitres))
        return "watered"

    @tool
    def unlock_shed(self, shed: str) -> str:
        """Unlock a shed."""
        self.shed_is_open = True
        self.changes.append(("unlock", shed))
        return "unlocked"

    @tool
    def remove_plant(self, plant_id: str) -> str:
        """Remove a plant."""
        self.changes.append(("remove", plant_id))
        return "removed"

    def agent(self, engine, **options):
        reads = [self.find_plants, self.get_plant, self.get_rainfall]
        writes = [self.water_plant, self.unlock_shed, self.remove_plant]
        return Agent(engine, [*reads, *writes], clock=lambda: NOW, **options)


@pytest.fixture
def garden():
    return Garden()
