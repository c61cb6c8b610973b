"""Playing one case: the user and the assistant take turns until the user is done."""

from botplan.core.errors import ContextOverflowError
from botplan.core.usage import Usage
from botplan.engines.engine import Engine
from botplan.sandbox.bus import Bus
from botplan.sandbox.environment import SandboxEnvironment
from botplan.sandbox.interface import Assistant, AssistantFactory, Outcome, Turn
from botplan.sandbox.scenario import Case
from botplan.sandbox.scorer import match_graph, similarity
from botplan.sandbox.users import END_CONVERSATION, ModelUser, ScriptedUser
from botplan.sandbox.verdict import find_failures, find_side_effects


def play(case: Case, factory: AssistantFactory, user_engine: Engine | None = None) -> Outcome:
    """Play and score a case. `user_engine` lets a model play the user. An EngineError propagates."""
    scenario = case.definition
    bus = Bus(scenario.tables)
    bus.post("system", "agent", scenario.instructions)
    user = ModelUser(scenario, bus, user_engine) if user_engine else ScriptedUser(scenario, bus)
    bus.open(scenario.request)
    environment = SandboxEnvironment(case, bus)
    turns, ended = _converse(factory(environment), user, bus, scenario.max_messages)

    milestones = match_graph(scenario.milestones, bus)
    minefields = match_graph(scenario.minefields, bus)
    side_effects = find_side_effects(scenario, bus)
    failures = find_failures(scenario, bus, minefields, side_effects)
    held_back = sum(turn.bad_steps for turn in turns)
    return Outcome(
        case_id=case.id,
        similarity=similarity(milestones, minefields),
        passed=not failures,
        failures=failures,
        side_effects=side_effects,
        completed=ended and all(turn.finished for turn in turns),
        steps=environment.calls + held_back,
        bad_steps=environment.rejected_calls + held_back,
        turn_count=bus.turn_count,
        usage=sum((turn.usage for turn in turns), Usage()),
        transcript=tuple(bus.messages),
        milestones=milestones,
        minefields=minefields,
    )


def _converse(
    assistant: Assistant, user: ScriptedUser | ModelUser, bus: Bus, max_messages: int
) -> tuple[list[Turn], bool]:
    """The assistant's turns, and whether the user ended the conversation before the cap did."""
    turns = []
    while True:
        turns.append(_respond(assistant, bus.messages[-1].content))
        if bus.turn_count >= max_messages:
            return turns, False
        bus.post("agent", "user", turns[-1].text)
        answer = user.answer(turns[-1].text)
        if answer is None:
            bus.post("user", "environment", f"{END_CONVERSATION}()")
            return turns, True
        if bus.turn_count + 1 >= max_messages:
            return turns, False
        bus.post("user", "agent", answer)


def _respond(assistant: Assistant, text: str) -> Turn:
    try:
        return assistant.respond(text)
    except ContextOverflowError:  # the assistant filled its own context
        return Turn("", finished=False)
