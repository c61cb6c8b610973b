"""Playing one case: the user and the assistant take turns until the user is done."""

from botplan.engines.engine import Engine
from botplan.sandbox.interface import AssistantFactory, Case, Outcome


def play(case: Case, factory: AssistantFactory, user_engine: Engine | None = None) -> Outcome:
    """Play and score a case. `user_engine` lets a model play the user. An EngineError propagates."""
    raise NotImplementedError
