from dataclasses import replace
from datetime import datetime

import pytest

from botplan import Agent, Tool, ToolError, tool
from botplan.engines.constraints import Choice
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

    @tool(confirm=False)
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

    @tool(confirm=False)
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
    """A scripted model with probabilities, which is asked in parts as a local one is.

    `confidence` is its probability of a task while the script has a call left. A list of Calls of one tool
    is what its translator writes in one go. `of_tool` and `of_values` are its probabilities of what it chose.
    `verdicts` are its answers on conditions.
    """

    has_logits = True

    def __init__(self, *script, confidence=0.95, name="scripted", of_tool=1.0, of_values=None, verdicts=()):
        super().__init__(*script)
        self.confidence, self.when_told, self._together = confidence, confidence, 0
        self.name, self._of_tool, self._of_values = name, of_tool, of_values or {}
        self._verdicts = list(verdicts)

    def stream(self, prompt):
        if prompt.prefill == "Needed:":
            self.prompts.append(prompt)
            return Completion(f" it.\nShown: the price is 4.\nTrue: {self._verdicts.pop(0)}")
        options = prompt.constraint.options if isinstance(prompt.constraint, Choice) else ()
        if not options and (prompt.role != "planner" or prompt.constraint):
            written = yield from super().stream(prompt)
            starts = ((written.text.find(value), p) for value, p in self._of_values.items())
            return replace(written, token_probabilities=[(at, p) for at, p in starts if at >= 0])
        self.prompts.append(prompt)
        if self._script and isinstance(self._script[0], list) and prompt.role == "planner":
            self._together = len(self._script[0]) - 1
            self._script.extendleft(reversed(self._script.popleft()))
        upcoming = self._script[0] if self._script and isinstance(self._script[0], Call) else None
        if not options:
            return Completion(f" {upcoming.task or upcoming.tool}" if upcoming else "")
        if prompt.role == "translator":
            probabilities = dict(zip(options, [not self._together, bool(self._together)], strict=True))
            self._together = max(self._together - 1, 0)
        elif "Task" in options:
            confidence = bool(upcoming) * (self.when_told if "Note:" in prompt.prefill else self.confidence)
            probabilities = {"Task": confidence, "Answer": 1 - confidence}
        else:
            wanted = f" {upcoming.tool}\n" if upcoming else ""
            probabilities = {
                option: float(option == (wanted if wanted in options else options[-1])) for option in options
            }
            if wanted in options[:-1]:
                probabilities |= {wanted: self._of_tool, options[-1]: 1 - self._of_tool}
        return Completion(max(probabilities, key=probabilities.get), probabilities=probabilities)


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

    @tool(confirm=False)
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


class Desk:
    """Tools made on the spot, which record the calls that reach them."""

    def __init__(self):
        self.tools, self.calls = [], []

    def add(self, signature, result="done", description="", **options):
        """`signature` is like "pay account amount:number note?". An exception as `result` is raised."""
        name, *parameters = signature.split()
        typed = dict((one.replace("?", "") + ":string").split(":")[:2] for one in parameters)
        schema = {
            "type": "object",
            "properties": {key: {"type": kind} for key, kind in typed.items()},
            "required": [key for key, one in zip(typed, parameters, strict=True) if "?" not in one],
        }

        def function(**arguments):
            self.calls.append((name, *arguments.values()))
            if isinstance(result, Exception):
                raise result
            return result(**arguments) if callable(result) else result

        self.tools.append(Tool.from_schema(name, description, schema, function, **options))
        return self

    def read(self, signature, result="ok", description=""):
        return self.add(signature, result, description, effects="read")

    def write(self, signature, result="done", description=""):
        """One that does not ask first, so that only a doubt can hold it."""
        return self.add(signature, result, description, effects="write", confirm=False)

    def agent(self, *script, engine=None, **options):
        self.engine = engine or ScriptedEngine(*script)
        return Agent(self.engine, self.tools, clock=lambda: NOW, **options)

    def run(self, request, *script, **options):
        return self.agent(*script, **options).run(request)

    def called(self, name):
        return [call[1:] for call in self.calls if call[0] == name]

    def prompts(self, role):
        return [prompt for prompt in self.engine.prompts if prompt.role == role]

    def shown(self, role):
        """The text of that role's latest prompt."""
        prompt = self.prompts(role)[-1]
        return "\n".join([*(message.content for message in prompt.messages), prompt.prefill])


@pytest.fixture
def desk():
    return Desk()


@pytest.fixture(params=["stepwise", "direct"])
def planning(request):
    return request.param
