"""Running an assistant's calls against the world, and putting them on the bus."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import permutations
from typing import TYPE_CHECKING, Any

from botplan.core.errors import CancelledError, EngineError, ToolError
from botplan.core.schema import problems
from botplan.core.text import shorten, to_json
from botplan.sandbox.bus import Bus, Write
from botplan.sandbox.interface import ToolCall, ToolReply
from botplan.sandbox.phone import PHONE_TOOLS
from botplan.sandbox.scenario import Case
from botplan.sandbox.toolkit import SandboxTool, load_toolkit
from botplan.sandbox.variants import offer_tools
from botplan.sandbox.world import World, changes_between

if TYPE_CHECKING:
    from botplan.tools.tool import Tool

MAX_EXHAUSTIVE_BATCH = 4
_OVER = ToolReply("The conversation has reached its limit.", ok=False)


@dataclass(frozen=True)
class _CheckedCall:
    """A call with its defaults filled in or, if `tool` is None, the reason why it cannot run."""

    real_name: str
    arguments: dict[str, Any]
    tool: SandboxTool | None = None
    fault: str = ""


@dataclass(frozen=True)
class _BatchRun:
    world: World
    replies: dict[int, ToolReply]  # by position in the batch, in the order run
    writes: list[Write]

    @property
    def ok(self) -> bool:
        return all(reply.ok for reply in self.replies.values())


class SandboxEnvironment:
    def __init__(self, case: Case, bus: Bus) -> None:
        self._scenario = scenario = case.definition
        self._bus = bus
        self._world = World(scenario.tables, scenario.now)
        self._is_phone = scenario.tools_from is None
        toolkit = load_toolkit(scenario.tools_from) if scenario.tools_from else PHONE_TOOLS
        self._offers = {offer.name: offer for offer in offer_tools(scenario, case.variant, toolkit)}
        self.calls = 0
        self.rejected_calls = 0

    @property
    def instructions(self) -> str:
        return self._scenario.instructions

    @property
    def now(self) -> datetime:
        return self._scenario.now

    @property
    def exhausted(self) -> bool:
        return self._room < 2

    @property
    def _room(self) -> int:
        return self._scenario.max_messages - (len(self._bus.messages) - self._bus.opening - 1)

    @cached_property
    def tools(self) -> "list[Tool]":
        from botplan.tools.tool import Tool

        return [
            Tool.from_schema(
                offer.name,
                offer.description,
                offer.parameters,
                self._function_for(offer.name),
                effects=offer.tool.effects,
                confirm=False,
                translator=offer.tool.translator,
            )
            for offer in self._offers.values()
        ]

    def _function_for(self, name: str) -> Callable[..., Any]:
        def call(**arguments: Any) -> Any:
            (reply,) = self.call_many([ToolCall(name, arguments)])
            if not reply.ok:
                raise ToolError(reply.text)
            return reply.value

        return call

    def call_many(self, calls: Sequence[ToolCall]) -> list[ToolReply]:
        batch = [self._check(call) for call in calls[: max(self._room, 0) // 2]]
        self.calls += len(batch)
        self.rejected_calls += sum(call.tool is None for call in batch)
        for written, call in zip(calls, batch, strict=False):
            text = f"{written.name}({to_json(written.arguments)})"
            self._bus.post("agent", "environment", text, tool=call.real_name, arguments=call.arguments)
        trial = self._settle(batch)
        self._world = trial.world
        self._bus.writes += trial.writes
        replies = [trial.replies[position] for position in range(len(batch))]
        for call, reply in zip(batch, replies, strict=True):
            details = {"tool": call.real_name, "arguments": call.arguments, "result": reply.value}
            self._bus.post(
                "environment", "agent", reply.text, tables=trial.world.tables, failed=not reply.ok, **details
            )
        return replies + [_OVER] * (len(calls) - len(batch))

    def _check(self, call: ToolCall) -> _CheckedCall:
        name = str(call.name)
        given = call.arguments if isinstance(call.arguments, dict) else None
        if name not in self._offers:
            return _CheckedCall(name, given or {}, fault=f"There is no tool named {shorten(name, 60)!r}.")
        tool = self._offers[name].tool
        if given is None:
            return _CheckedCall(tool.name, {}, fault="The arguments must be a JSON object.")
        schema = tool.parameters
        # Models often write null for an optional argument that they do not use.
        unused = {fault.path[0] for fault in problems(schema, given) if len(fault.path) == 1}
        unused -= set(schema.get("required", ()))
        arguments = {key: value for key, value in given.items() if value is not None or key not in unused}
        if faults := problems(schema, arguments):
            return _CheckedCall(
                tool.name, arguments, fault="; ".join(fault.message for fault in faults) + "."
            )
        properties = schema["properties"].items()
        defaults = {
            key: node["default"] for key, node in properties if node is not True and "default" in node
        }
        return _CheckedCall(tool.name, {**defaults, **arguments}, tool)

    def _settle(self, batch: Sequence[_CheckedCall]) -> _BatchRun:
        """Calls made together must work in any order. If an order fails, that is the one that happened."""
        requested = self._run(batch, range(len(batch)))
        # A user's own tools keep their state where it cannot be copied, so they run just once.
        if not (self._is_phone and requested.ok and requested.writes):
            return requested
        trials = (self._run(batch, order) for order in _other_orders(len(batch)))
        return next((trial for trial in trials if not trial.ok), requested)

    def _run(self, batch: Sequence[_CheckedCall], order: Sequence[int]) -> _BatchRun:
        trial = _BatchRun(self._world.copy(), {}, [])
        for position in order:
            call, before = batch[position], trial.world.tables
            reply = trial.replies[position] = _execute(call, trial.world)
            if reply.ok and call.tool and call.tool.effects == "write":
                changes = tuple(changes_between(before, trial.world.tables)) if self._is_phone else None
                trial.writes.append(Write(call.real_name, call.arguments, changes))
        return trial


def _execute(call: _CheckedCall, world: World) -> ToolReply:
    if call.tool is None:
        return ToolReply(call.fault, ok=False)
    try:
        value = call.tool.run(world, call.arguments)
    except (EngineError, CancelledError):
        raise
    except ToolError as error:
        return ToolReply(str(error), ok=False)
    except Exception as error:
        return ToolReply(f"{type(error).__name__}: {error}", ok=False)
    return ToolReply(to_json(value), ok=True, value=value)


def _other_orders(size: int) -> Iterator[Sequence[int]]:
    """Every order of a small batch. Of a large one: each pair of calls first, and each call last."""
    positions = range(size)
    if size <= MAX_EXHAUSTIVE_BATCH:
        yield from list(permutations(positions))[1:]
        return
    for pair in permutations(positions, 2):
        yield [*pair, *(position for position in positions if position not in pair)]
    for last in positions:
        yield [*(position for position in positions if position != last), last]
